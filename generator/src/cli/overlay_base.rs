//! Keeps the copy of the document that a project's overlays were last checked against.

use std::path::{Path, PathBuf};

use super::project::project;
use super::terminal::{self, Verdict};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::file_path::resolve;
use crate::load::{Loader, Text};
use crate::overlay::{self, base};
use crate::package::bundled;
use crate::write;

/// `nexusgen pin --keep-overlays`: makes the project's document the base, conflicts and all.
pub(super) fn keep_overlays() -> Result<Verdict, Diagnostics> {
    let config = project()?;
    let copy = config
        .as_ref()
        .and_then(|config| base::copy_path(&config.overlays));
    let (Some(config), Some(copy)) = (config, copy) else {
        let at = Location::file(Config::FILE_NAME);
        let problem = Diagnostic::error(&at, "no settings in this folder or above name an overlay");
        let help = "without them, copy the document to the overlay's path with `.base` added";
        return Err(problem.help(help).into());
    };
    let loader = Loader::default();
    let mut document = loader.read_openapi(&config.spec)?;
    let mut problems = Diagnostics::default();
    let overlays = config.read_overlays(&loader, &mut problems);
    // A base that cannot be read is about to be replaced.
    let base = base::find(&config.overlays, &document, &loader).unwrap_or_default();
    let applied = overlay::apply_all(&mut document, &overlays, base.as_ref());
    problems.extend(applied.failures);
    problems.into_result()?;

    write::replace_all([(copy, Text::read(&config.spec)?.content.as_bytes())])?;
    let kept = applied.conflicts.iter();
    let kept = kept.map(|conflict| Diagnostic::warning(&conflict.location, &conflict.message));
    terminal::report(&kept.collect());
    terminal::print(&format!(
        "The overlays are checked against {}, and win {}\n",
        config.spec.display(),
        terminal::count(applied.conflicts.iter().count(), "conflict"),
    ))?;
    Ok(Verdict::Fine)
}

/// The copy to write as the document `pinned` is pinned, which is how an upgrade starts: the project's
/// document if the overlays fit it, and otherwise the base that they have.
///
/// A project whose own files are broken gets none. `generate` says what is wrong with them.
pub(super) fn next_copy(pinned: &Path) -> Option<(PathBuf, String)> {
    let config = project().ok()??;
    let copy = base::copy_path(&config.overlays)?;
    // Not checked against its pin: it may be the file that was edited, and is being pinned again.
    let (loader, text) = (Loader::default(), Text::read(&config.spec).ok()?);
    let mut document = loader.parse(&text).ok()?;
    let is_pinned_again = resolve(pinned) == resolve(&config.spec);
    let base_text = match base::find(&config.overlays, &document, &loader).ok()? {
        Some(base) => Text::read(&base.path?).ok()?,
        None if copy.exists() => return None,
        None => match built_in(&config.spec).filter(|_| is_pinned_again) {
            Some(original) if original.sha256() == document.sha256 => return None,
            Some(original) => original,
            None => return Some((copy, text.content)),
        },
    };
    let base = loader.parse(&base_text).ok()?;
    let mut problems = Diagnostics::default();
    let overlays = config.read_overlays(&loader, &mut problems);
    let is_newer = base::is_superseded_by(&base, &document);
    let applied = overlay::apply_all(&mut document, &overlays, Some(&base));
    problems.extend(applied.failures.into_iter().chain(applied.conflicts));
    let fits = is_newer && !problems.has_errors();
    Some((copy, if fits { text } else { base_text }.content))
}

/// The document as `init` wrote it, which an edit in place has overwritten.
fn built_in(spec: &Path) -> Option<Text> {
    let name = spec.file_name()?;
    let mut files = bundled::SPECS.iter();
    let (path, content) = files.find(|(path, _)| Path::new(path).ends_with(name))?;
    Text::decode(Location::file(path), content.as_bytes()).ok()
}
