//! The base of a client's overlays: the document that they were last checked against.

use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostics;
use crate::load::pins::Pins;
use crate::load::{Document, Loader, Text};

/// Where `pin` keeps a copy of the base: beside the first overlay, unless another already has one.
pub(crate) fn copy_path(overlays: &[PathBuf]) -> Option<PathBuf> {
    let mut copies = overlays.iter().map(|overlay| {
        let mut name = overlay.clone().into_os_string();
        name.push(".base");
        PathBuf::from(name)
    });
    let existing = copies.clone().find(|copy| copy.is_file());
    existing.or_else(|| copies.next())
}

/// The base, if one is known and is not `document` itself.
pub(crate) fn find(
    overlays: &[PathBuf],
    document: &Document,
    loader: &Loader,
) -> Result<Option<Document>, Diagnostics> {
    match copy_path(overlays).filter(|copy| copy.is_file()) {
        Some(copy) if Text::read(&copy)?.sha256() == document.sha256 => Ok(None),
        Some(copy) => loader.read(&copy).map(Some),
        None => Ok((overlays.iter()).find_map(|overlay| pinned_with(overlay, document, loader))),
    }
}

/// Until there is a copy, the base of a pinned overlay is the oldest other version of the API that
/// was written in its folder, as `init` writes one.
fn pinned_with(overlay: &Path, document: &Document, loader: &Loader) -> Option<Document> {
    let pins = Pins::beside(overlay).ok()??;
    pins.files.get(overlay.file_name()?.to_str()?)?;
    let title = |document: &Document| document.tree["info"]["title"].clone();
    (pins.files.iter())
        .filter(|(_, pin)| !pin.overlay && pin.source.is_none() && !pin.matches(&document.sha256))
        .filter_map(|(name, _)| loader.read(&overlay.with_file_name(name)).ok())
        .filter(|other| title(other) == title(document))
        .min_by_key(version)
}

/// Whether `document` is another one than `base`, and does not say that it is older.
pub(crate) fn is_superseded_by(base: &Document, document: &Document) -> bool {
    let is_older =
        matches!((version(document), version(base)), (Some(own), Some(base)) if own < base);
    base.sha256 != document.sha256 && !is_older
}

/// The numbers of a version such as `0.8.1` or `v2`. Any other kind has no order.
fn version(document: &Document) -> Option<Vec<u64>> {
    let version = document.tree["info"]["version"].as_str()?;
    let numbers = version.trim_start_matches('v').split('.');
    numbers.map(|number| number.parse().ok()).collect()
}
