//! Reads JSON or YAML into one JSON tree.

pub(crate) mod pins;
pub(crate) mod text;
pub(crate) mod tree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use pins::Pins;
pub(crate) use text::Text;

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
    loader: Loader,
}

impl Document {
    /// Reads JSON or YAML that is not in a file.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostics> {
        Loader::default().parse(&Text::decode(Location::file(name), text.as_bytes())?)
    }

    /// Reads a JSON or YAML file, or standard input if `path` is `-`. Refuses a file that no longer
    /// matches its pin.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Loader::default().read(path.as_ref())
    }

    /// Reads the file named by the part of a `$ref` before its `#`, as written at `at` in this document.
    ///
    /// Refuses URLs, and files outside the main document's folder unless they are allowed.
    pub fn load_beside(&self, reference: &str, at: &Location) -> Result<Self, Diagnostics> {
        let path = self.path_beside(reference, at)?;
        let working_folder = dunce::canonicalize(".").unwrap_or_default();
        self.loader
            .read(path.strip_prefix(working_folder).unwrap_or(&path))
    }

    /// The canonical path that [`Self::load_beside`] would read: the key for reading each file once.
    pub fn path_beside(&self, reference: &str, at: &Location) -> Result<PathBuf, Diagnostic> {
        let refuse =
            |why: &str, help| Diagnostic::error(at, format!("`{reference}` {why}")).help(help);
        let has_scheme = reference
            .split('/')
            .next()
            .is_some_and(|first| first.contains(':'));
        let name = percent_decode_str(reference).decode_utf8_lossy();
        // Windows would ask that host for `\\host\file`.
        if has_scheme || name.replace('\\', "/").starts_with("//") {
            return Err(refuse(
                "is a URL, and references are never fetched",
                "save the file beside the document and refer to it by name",
            ));
        }
        let Some(own_path) = &self.path else {
            return Err(refuse(
                "is a file, but this document is not in a folder",
                "save the document and the files that it refers to, and pass its path",
            ));
        };
        let path = own_path.with_file_name(&*name);
        let Some(path) = canonical_file(&path) else {
            return Err(refuse(
                "does not exist",
                "a file is named relative to the one that refers to it",
            ));
        };
        match self.loader.may_refer_to(&path) {
            true => Ok(path),
            false => Err(refuse(
                "is outside the document's folder",
                "move it in, or set `allow-outside-references = true` in nexusgen.toml",
            )),
        }
    }

    /// Checks that this is OpenAPI 3.0 to 3.2, and makes its version numbers strings.
    pub(crate) fn expect_openapi(&mut self) -> Result<(), Diagnostic> {
        for pointer in ["/openapi", "/info/version"] {
            if let Some(version) = self
                .tree
                .pointer_mut(pointer)
                .filter(|version| version.is_number())
            {
                *version = version.to_string().into();
            }
        }
        let (at, tree) = (&self.location, &self.tree);
        let (at, message, help) = match tree["openapi"].as_str() {
            Some(version)
                if ["3.0", "3.1", "3.2"]
                    .iter()
                    .any(|minor| is_minor_version(version, minor)) =>
            {
                return Ok(());
            }
            Some(version) => (
                at.join("openapi"),
                format!("OpenAPI version `{version}` is not supported"),
                "convert the document to OpenAPI 3.0, 3.1 or 3.2",
            ),
            None if tree.get("swagger").is_some() => (
                at.join("swagger"),
                "this is a Swagger 2.0 document, not OpenAPI 3".to_owned(),
                "convert it to OpenAPI 3.0 or 3.1, for instance with swagger2openapi",
            ),
            None if tree.get("overlay").is_some() => (
                at.clone(),
                "this is an overlay, not an OpenAPI document".to_owned(),
                "pass it with `--overlay`, after the document that it applies to",
            ),
            None => (
                at.clone(),
                "this is not an OpenAPI document: it has no `openapi` version".to_owned(),
                "a document starts with a line such as `openapi: 3.1.0`; a download may have saved an error reply",
            ),
        };
        Err(Diagnostic::error(&at, message).help(help))
    }
}

fn canonical_file(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok().filter(|path| path.is_file())
}

/// Whether `version` is `minor` or one of its patch versions.
pub(crate) fn is_minor_version(version: &str, minor: &str) -> bool {
    version
        .trim()
        .strip_prefix(minor)
        .is_some_and(|patch| patch.is_empty() || patch.starts_with('.'))
}

/// Reads the files of one run, and remembers which they were. The first is the main document.
#[derive(Clone, Debug, Default)]
pub(crate) struct Loader {
    allow_outside_references: bool,
    inputs: Arc<Mutex<Vec<PathBuf>>>,
}

impl Loader {
    pub fn new(allow_outside_references: bool) -> Self {
        Self {
            allow_outside_references,
            inputs: Arc::default(),
        }
    }

    pub fn read(&self, path: &Path) -> Result<Document, Diagnostics> {
        let text = Text::read(path)?;
        let Some(canonical) = canonical_file(path) else {
            return self.parse(&text);
        };
        self.record(canonical.clone());
        let sha256 = text.sha256();
        if let Some(pins) = Pins::beside(path)? {
            self.record(pins.path.clone());
            pins.verify(path, &sha256)?;
        }
        self.document(&text, Some(canonical), sha256)
    }

    /// Reads a file that must be an OpenAPI document.
    pub fn read_openapi(&self, path: &Path) -> Result<Document, Diagnostics> {
        let mut document = self.read(path)?;
        document.expect_openapi()?;
        Ok(document)
    }

    pub fn parse(&self, text: &Text) -> Result<Document, Diagnostics> {
        self.document(text, None, text.sha256())
    }

    fn document(
        &self,
        text: &Text,
        path: Option<PathBuf>,
        sha256: String,
    ) -> Result<Document, Diagnostics> {
        Ok(Document {
            location: text.location.clone(),
            path,
            tree: tree::parse(text)?,
            sha256,
            overlay_sha256: Vec::new(),
            loader: self.clone(),
        })
    }

    /// Every file read so far.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.inputs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn record(&self, path: PathBuf) {
        let mut inputs = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        if !inputs.contains(&path) {
            inputs.push(path);
        }
    }

    fn may_refer_to(&self, path: &Path) -> bool {
        let inputs = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = inputs.first().and_then(|main| main.parent());
        self.allow_outside_references || folder.is_some_and(|folder| path.starts_with(folder))
    }
}
