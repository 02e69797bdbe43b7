//! `pins.toml`: the checksums of the files in its folder, and where releases are published.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::text::Text;
use crate::diagnostic::{Diagnostic, Location};

/// The name of the file, in the folder of the files that it pins.
pub(crate) const FILE_NAME: &str = "pins.toml";

/// Rises only if an older release would misread the file. Every release reads every earlier format.
const FORMAT: u32 = 1;

/// The content of a `pins.toml`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pins {
    #[serde(skip)]
    pub path: PathBuf,
    format: u32,
    /// By file name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Pin>,
    /// By tag.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub releases: BTreeMap<String, Release>,
}

/// What a file was when it was pinned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Pin {
    /// Its `info.version`.
    pub version: String,
    /// The URL or path that it came from; none if it was written in place.
    pub source: Option<String>,
    /// Whether it is an overlay, not a document.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overlay: bool,
    /// Of its bytes.
    pub sha256: String,
    /// Of its text, if a byte-order mark or CRLF line ends make that differ.
    pub text_sha256: Option<String>,
}

impl Pin {
    /// Whether a text with this checksum is the pinned one.
    pub fn matches(&self, text_sha256: &str) -> bool {
        self.text_sha256
            .as_ref()
            .unwrap_or(&self.sha256)
            .eq_ignore_ascii_case(text_sha256)
    }
}

/// A published document that can be fetched by its tag.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Release {
    pub url: String,
    /// Of its bytes.
    pub sha256: String,
}

impl Pins {
    /// The pins in the folder of `file`, if it has any.
    pub fn beside(file: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = file.with_file_name(FILE_NAME);
        if !path.exists() {
            return Ok(None);
        }
        let pins = Self::parse(&Text::read(&path)?)?;
        Ok(Some(Self { path, ..pins }))
    }

    pub fn parse(text: &Text) -> Result<Self, Diagnostic> {
        text.versioned_toml(FORMAT)
    }

    /// Fails if `file` is pinned and its text no longer has the pinned checksum.
    pub fn verify(&self, file: &Path, text_sha256: &str) -> Result<(), Diagnostic> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        match self.files.get(&*name) {
            Some(pin) if !pin.matches(text_sha256) => {
                let (file, pins) = (file.display(), self.path.display());
                let message = format!(
                    "the file has changed since it was pinned: its SHA-256 is {text_sha256}, and {pins} has {}",
                    pin.sha256
                );
                Err(
                    Diagnostic::error(&Location::file(&file), message).help(format!(
                        "restore it, or accept the change with `nexusgen pin {file}`"
                    )),
                )
            }
            _ => Ok(()),
        }
    }
}

#[cfg(feature = "cli")]
impl Pins {
    /// The pins of `folder`, which may have none yet.
    pub fn of_folder(folder: &Path) -> Result<Self, Diagnostic> {
        let path = folder.join(FILE_NAME);
        let found = Self::beside(&path)?;
        Ok(found.unwrap_or(Self {
            path,
            format: FORMAT,
            files: BTreeMap::new(),
            releases: BTreeMap::new(),
        }))
    }

    pub fn to_toml(&self) -> String {
        let tables = toml::to_string(self).expect("pins are tables of strings");
        format!(
            "# Written by `nexusgen pin`. A file listed here is refused once it changes.\n{tables}"
        )
    }
}
