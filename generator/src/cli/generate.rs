//! `nexusgen generate`.

use std::path::PathBuf;
use std::time::Duration;

use similar::TextDiff;

use super::project::{Input, project};
use super::terminal::{self, BOLD, GREEN, RED, Verdict, count};
use crate::config::{Config, check_crate_name};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, OneLine};
use crate::file_path::resolve;
use crate::generate::Generated;
use crate::write::{Change, Files};

/// How much of each stale file's difference `--check` shows.
const LINES_SHOWN: usize = 24;

pub(super) fn run(
    input: Input,
    out: Option<PathBuf>,
    name: Option<String>,
    check: bool,
) -> Result<Verdict, Diagnostics> {
    if let Some(name) = &name {
        check_crate_name(name, &Location::file("--name"))?;
    }
    let mut config = input.config()?;
    config.out = out.or(config.out);
    config.name = name.or(config.name);
    let generated = config.generate()?;
    if config.file.is_none() && config.out.is_none() {
        keep_out_of_project(&generated)?;
    }
    if check {
        return compare(generated);
    }
    write(generated)?;
    Ok(Verdict::Fine)
}

/// A document that is given by name has none of the project's settings, so its client must not replace the project's
/// unless `--out` says so.
fn keep_out_of_project(generated: &Generated) -> Result<(), Diagnostics> {
    let Ok(Some(project)) = project() else {
        return Ok(());
    };
    let (files, own) = (&generated.files, project.generate().ok());
    let (folder, is_the_same) = match own {
        Some(own) => (own.files.folder, own.files.contents == files.contents),
        None => (project.destination(&generated.api).1, false),
    };
    if is_the_same || resolve(&folder) != resolve(&files.folder) {
        return Ok(());
    }
    let message = format!(
        "this folder is generated from {}, whose settings do not apply to a document that is given by name",
        Config::FILE_NAME
    );
    let problem = Diagnostic::error(&Location::file(files.folder.display()), message);
    Err(problem
        .help("leave out the document, after changing `spec` if need be, or name a folder with `--out`")
        .into())
}

pub(super) fn write(generated: Generated) -> Result<(), Diagnostics> {
    terminal::report(&generated.warnings);
    let (api, files) = (&generated.api, &generated.files);
    let changes = files.write()?;
    let removed = changes.iter().filter(|change| change.obsolete).count();
    let written = changes.len() - removed;
    terminal::print(&format!(
        "{BOLD}{}{BOLD:#}: {} of {} {}; {} written, {} unchanged, {removed} removed\n",
        files.folder.display(),
        count(api.operations.len(), "operation"),
        OneLine(&api.title),
        OneLine(&api.version),
        count(written, "file"),
        files.contents.len() - written,
    ))?;
    // The process is about to end, and freeing a large API piece by piece takes a while.
    std::mem::forget(generated);
    Ok(())
}

fn compare(generated: Generated) -> Result<Verdict, Diagnostics> {
    terminal::report(&generated.warnings);
    let (changes, folder) = (generated.files.changes()?, generated.files.folder.display());
    if changes.is_empty() {
        terminal::print(&format!("{BOLD}{folder}{BOLD:#}: up to date\n"))?;
        return Ok(Verdict::Fine);
    }
    let mut text: String = changes
        .iter()
        .map(|change| describe(&generated.files, change))
        .collect();
    text += &format!(
        "{BOLD}{folder}{BOLD:#}: {} out of date; run the same command without --check\n",
        count(changes.len(), "file")
    );
    terminal::print(&text)?;
    Ok(Verdict::NeedsAttention)
}

fn describe(files: &Files, change: &Change) -> String {
    let heading = |state| {
        format!(
            "{BOLD}{state}{BOLD:#}: {}\n",
            files.folder.join(&change.path).display()
        )
    };
    let (old, new) = match (&change.old, files.contents.get(&change.path)) {
        (Some(old), Some(new)) => (old.replace("\r\n", "\n"), new),
        (None, _) => return heading("missing"),
        (_, None) => return heading("no longer needed"),
    };
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(100))
        .diff_lines(&old, new);
    let diff = diff.unified_diff().context_radius(1).to_string();
    let (mut text, mut lines) = (heading("stale"), diff.lines());
    for line in lines.by_ref().take(LINES_SHOWN) {
        let style = match line.chars().next() {
            Some('-') => RED,
            Some('+') => GREEN,
            _ => Default::default(),
        };
        text += &format!("  {style}{}{style:#}\n", OneLine(line));
    }
    match lines.count() {
        0 => text,
        more => text + &format!("  ... and {}\n", count(more, "more line")),
    }
}
