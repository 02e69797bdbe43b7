//! `nexusgen diff`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::fetch;
use super::project::{project, specs_folder};
use super::terminal::{self, BOLD, RED, Verdict, count};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, Location, OneLine, Severity};
use crate::diff::{Difference, Kind, compare};
use crate::file_path::resolve;
use crate::ir::Api;
use crate::load::pins::Pins;
use crate::load::{Document, Loader, Text};
use crate::lower::lower;
use crate::overlay;

pub(super) fn run(
    old: &Path,
    new: &Path,
    documents_only: bool,
    json: bool,
) -> Result<Verdict, Diagnostics> {
    let project = if documents_only { None } else { project()? };
    let (old, new) = both(|source| load(source, project.as_ref()), old, new)?;
    let clients = |config: &Config| both(|document| client(document, config), &old, &new);
    let (old, new) = match project.as_ref().map(clients).transpose()? {
        Some((old, new)) if old.fits() || new.fits() => (old, new),
        unfit => {
            if unfit.is_some() {
                terminal::note(
                    "The project's overlays and settings fit neither document, so they are left out.\n",
                );
            }
            clients(&Config::default())?
        }
    };
    let mut differences = new.obstacles_since(&old);
    let (old, new) = (old.api, new.api);
    differences.extend(compare(&old, &new));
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

/// The results for both sides, or the problems of both.
fn both<T, R>(
    work: impl Fn(T) -> Result<R, Diagnostics>,
    old: T,
    new: T,
) -> Result<(R, R), Diagnostics> {
    match (work(old), work(new)) {
        (Ok(old), Ok(new)) => Ok((old, new)),
        (old, new) => Err(old.err().into_iter().chain(new.err()).flatten().collect()),
    }
}

/// The client that a project would get from one document.
struct ProjectClient {
    api: Api,
    /// Where the project's overlays and settings ask for something that the document does not have.
    misfits: Diagnostics,
    conflicts: Diagnostics,
}

impl ProjectClient {
    fn fits(&self) -> bool {
        !self.misfits.has_errors()
    }

    /// What would stop `generate`, and does not with the old document.
    fn obstacles_since(&self, old: &Self) -> Vec<Difference> {
        // A misfit is at a place in the project's files, and a conflict at one in either document.
        let misfits: HashSet<_> = old.misfits.iter().map(|old| &old.location).collect();
        let conflicts: HashSet<_> = (old.conflicts.iter())
            .map(|old| (&old.location.pointer, &old.message))
            .collect();
        let misfits = (self.misfits.iter()).filter(|new| !misfits.contains(&new.location));
        let conflicts = (self.conflicts.iter())
            .filter(|new| !conflicts.contains(&(&new.location.pointer, &new.message)));
        let difference = |problem: &Diagnostic| Difference {
            kind: Kind::Conflict,
            subject: problem.location.to_string(),
            change: problem.message.clone(),
            effect: None,
            breaking: true,
        };
        conflicts.chain(misfits).map(difference).collect()
    }
}

fn client(document: &Document, config: &Config) -> Result<ProjectClient, Diagnostics> {
    let (loader, mut problems) = (Loader::default(), Diagnostics::default());
    let settings = config.settings(&mut problems);
    let overlays = config.read_overlays(&loader, &mut problems);
    problems.into_result()?;
    // With no base on record, `pin` would record the project's own document.
    let has_copy = overlay::base::copy_path(&config.overlays).is_none_or(|copy| copy.exists());
    let base = overlay::base::find(&config.overlays, document, &loader)?
        .or_else(|| (!has_copy).then(|| loader.read(&config.spec).ok())?);
    let mut document = Cow::Borrowed(document);
    let applied = match overlays.is_empty() {
        true => overlay::Applied::default(),
        false => overlay::apply_all(document.to_mut(), &overlays, base.as_ref()),
    };

    let mut found = Diagnostics::default();
    let api = lower(&document, &settings, &mut found);
    let is_the_projects = |problem: &Diagnostic| {
        let mut files = overlays.iter().map(|overlay| &overlay.location);
        problem.location.file == settings.origin.file
            || files.any(|overlay| overlay.file == problem.location.file)
    };
    // Warnings are about the code that would be generated, and none is.
    let (misfits, errors): (Diagnostics, Diagnostics) = (found.into_iter())
        .filter(|found| found.severity == Severity::Error)
        .map(|error| applied.origins.relocate(error))
        .partition(is_the_projects);
    errors.into_result()?;
    Ok(ProjectClient {
        api,
        misfits: applied.failures.into_iter().chain(misfits).collect(),
        conflicts: applied.conflicts,
    })
}

fn load(source: &Path, project: Option<&Config>) -> Result<Document, Diagnostics> {
    let loader = Loader::new(project.is_some_and(|config| config.allow_outside_references));
    let mut document = match source.to_str().filter(|source| fetch::is_url(source)) {
        Some(url) => {
            let (location, bytes) = fetch::download(url)?;
            loader.parse(&Text::decode(location, &bytes)?)?
        }
        None if source.exists() || source == Path::new("-") => loader.read(source)?,
        None => loader.read(&pinned(&source.to_string_lossy())?)?,
    };
    document.expect_openapi()?;
    Ok(document)
}

/// The pinned document with this file name or version. Of several, the one that the project uses.
fn pinned(name: &str) -> Result<PathBuf, Diagnostic> {
    let folder = specs_folder();
    let pins = Pins::of_folder(&folder)?;
    let documents = || pins.files.iter().filter(|(_, pin)| !pin.overlay);
    let found = documents().filter(|(file, pin)| {
        *file == name || pin.version.trim_start_matches('v') == name.trim_start_matches('v')
    });
    let mut found: Vec<_> = found.map(|(file, _)| file.as_str()).collect();
    let used = project().ok().flatten().map(|config| resolve(&config.spec));
    if let Some(file) = (found.iter()).find(|file| Some(resolve(&folder.join(file))) == used) {
        found = vec![file];
    }
    let (message, help) = match found.as_slice() {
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
