//! `nexusgen diff`.

use std::path::{Path, PathBuf};

use super::fetch;
use super::project::specs_folder;
use super::terminal::{self, BOLD, RED, Verdict, count};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, OneLine, Severity};
use crate::diff::{Difference, compare};
use crate::ir::Api;
use crate::load::pins::Pins;
use crate::load::{Loader, Text};
use crate::lower::lower;
use crate::settings::Settings;

pub(super) fn run(old: &Path, new: &Path, json: bool) -> Result<Verdict, Diagnostics> {
    let (old, new) = match (load(old), load(new)) {
        (Ok(old), Ok(new)) => (old, new),
        (old, new) => return Err(old.err().into_iter().chain(new.err()).flatten().collect()),
    };
    let differences = compare(&old, &new);
    let breaking = differences
        .iter()
        .filter(|difference| difference.breaking)
        .count();
    if json {
        terminal::print_json(&differences)?;
    } else if differences.is_empty() {
        terminal::note("No differences that a client would feel.\n");
    } else {
        let (old, new, total) = (
            OneLine(&old.version),
            OneLine(&new.version),
            count(differences.len(), "difference"),
        );
        terminal::print(&format!(
            "{}{old} → {new}: {total}, {breaking} breaking or dearer (marked !)\n",
            list(&differences)
        ))?;
    }
    Ok(if breaking == 0 {
        Verdict::Fine
    } else {
        Verdict::NeedsAttention
    })
}

fn list(differences: &[Difference]) -> String {
    let mut text = String::new();
    for group in differences.chunk_by(|a, b| a.kind == b.kind) {
        text += &format!("{BOLD}{}{BOLD:#}\n", group[0].kind.heading());
        for difference in group {
            let mark = if difference.breaking {
                format!("{RED}!{RED:#}")
            } else {
                " ".to_owned()
            };
            text += &format!("{mark} {}\n", OneLine(difference));
        }
        text.push('\n');
    }
    text
}

fn load(source: &Path) -> Result<Api, Diagnostics> {
    let loader = Loader::default();
    let mut document = match source.to_str().filter(|source| fetch::is_url(source)) {
        Some(url) => {
            let (location, bytes) = fetch::download(url)?;
            loader.parse(&Text::decode(location, &bytes)?)?
        }
        None if source.exists() || source == Path::new("-") => loader.read(source)?,
        None => loader.read(&pinned(&source.to_string_lossy())?)?,
    };
    document.expect_openapi()?;
    let mut diagnostics = Diagnostics::default();
    let api = lower(&document, &Settings::default(), &mut diagnostics);
    // Warnings are about the code that would be generated, and none is.
    let errors = diagnostics
        .into_iter()
        .filter(|found| found.severity == Severity::Error);
    errors.collect::<Diagnostics>().into_result().map(|_| api)
}

/// The pinned document with this file name or version.
fn pinned(name: &str) -> Result<PathBuf, Diagnostic> {
    let folder = specs_folder();
    let pins = Pins::of_folder(&folder)?;
    let documents = || pins.files.iter().filter(|(_, pin)| !pin.overlay);
    let found = documents().filter(|(file, pin)| {
        *file == name || pin.version.trim_start_matches('v') == name.trim_start_matches('v')
    });
    let (message, help) = match found
        .map(|(file, _)| file.as_str())
        .collect::<Vec<_>>()
        .as_slice()
    {
        [file] => return Ok(folder.join(file)),
        [] => {
            let versions: Vec<_> = documents().map(|(_, pin)| pin.version.as_str()).collect();
            let pinned = if versions.is_empty() {
                "nothing is pinned".to_owned()
            } else {
                format!("the pinned versions are {}", versions.join(", "))
            };
            (
                "there is no such file or pinned version",
                format!("{pinned}; `nexusgen pin` fetches a release"),
            )
        }
        files => (
            "several pinned documents have this version",
            format!("name one of {}", files.join(", ")),
        ),
    };
    Err(Diagnostic::error(&Location::file(name), message).help(help))
}
