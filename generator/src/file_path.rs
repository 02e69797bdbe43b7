//! Paths that mean the same on every system.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// The canonical form of a path whose last parts may not exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    let mut resolved = PathBuf::new();
    for part in absolute.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        if resolved.has_root() {
            resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
        }
    }
    resolved
}

/// The way to `path` from the canonical `folder`, as [`with_slashes`] writes it.
pub(crate) fn relative(path: &Path, folder: &Path) -> String {
    let path = resolve(path);
    with_slashes(&pathdiff::diff_paths(&path, folder).unwrap_or(path))
}

/// `path` for a file that another system may read.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
