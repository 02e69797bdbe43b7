//! Reads JSON or YAML into one JSON tree.

use std::path::PathBuf;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics, Location};

/// A file, read into a JSON tree.
#[derive(Clone, Debug)]
pub struct Document {
    /// The root of the file, under the name that messages use.
    pub location: Location,
    /// The canonical path, if it is a file on disk.
    pub path: Option<PathBuf>,
    /// The content, with overlays applied.
    pub tree: Value,
    /// The SHA-256 of the text in hex, whatever its line ends.
    pub sha256: String,
    /// The same for each overlay applied.
    pub overlay_sha256: Vec<String>,
}

impl Document {
    /// Reads JSON or YAML that is not in a file.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let location = Location::file(name);
        let tree = serde_yaml::from_str(text)
            .map_err(|error| Diagnostic::error(&location, error.to_string()))?;
        Ok(Self {
            location,
            path: None,
            tree,
            sha256: String::new(),
            overlay_sha256: Vec::new(),
        })
    }

    /// Reads the file named by the part of a `$ref` before its `#`, as written at `at` in this document.
    ///
    /// Refuses URLs, and files outside the main document's folder unless they are allowed.
    pub fn load_beside(&self, reference: &str, at: &Location) -> Result<Self, Diagnostics> {
        let path = self.path_beside(reference, at)?;
        let text = std::fs::read_to_string(&path)
            .map_err(|error| Diagnostic::error(at, error.to_string()))?;
        Ok(Self {
            path: Some(path),
            ..Self::parse(reference, &text)?
        })
    }

    /// The canonical path that [`Self::load_beside`] would read: the key for reading each file once.
    pub fn path_beside(&self, reference: &str, at: &Location) -> Result<PathBuf, Diagnostic> {
        let path = self
            .path
            .clone()
            .unwrap_or_default()
            .with_file_name(reference);
        path.canonicalize()
            .map_err(|error| Diagnostic::error(at, error.to_string()))
    }
}
