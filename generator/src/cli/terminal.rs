//! Output for people. The streams drop the colours unless they are terminals.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use clap::builder::styling::{AnsiColor, Style};

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Severity};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// How a command ends when its input is good.
pub(super) enum Verdict {
    Fine,
    /// The output is stale, or a difference is breaking.
    NeedsAttention,
}

/// Writes a result to standard output. A reader that has seen enough, such as `head`, is no error.
pub(super) fn print(text: &str) -> Result<(), Diagnostic> {
    let mut stdout = anstream::stdout();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Diagnostic::error(
            &Location::file("standard output"),
            format!("cannot write: {error}"),
        )),
        _ => Ok(()),
    }
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<(), Diagnostic> {
    let json = serde_json::to_string_pretty(value).expect("reports have only string keys");
    print(&(json + "\n"))
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub(super) fn note(text: impl Display) {
    drop(anstream::stderr().write_all(text.to_string().as_bytes()));
}

/// Shows the warnings, then the errors, which so stay in sight.
pub(super) fn report(diagnostics: &Diagnostics) {
    let mut text = String::new();
    for (severity, style) in [(Severity::Warning, YELLOW), (Severity::Error, RED)] {
        for diagnostic in diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == severity)
        {
            let plain = diagnostic.to_string();
            let (label, rest) = plain.split_once(':').unwrap_or_default();
            text += &format!("{style}{label}{style:#}:{rest}\n");
        }
    }
    note(text);
}

/// Such as `1 file` or `2 files`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
