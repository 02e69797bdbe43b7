//! What a command works on: the document that it is given, or the project that it is run in.

use std::path::{Path, PathBuf};

use clap::Args;

use super::fetch;
use crate::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};

#[derive(Args)]
pub(super) struct Input {
    /// An OpenAPI 3.0, 3.1 or 3.2 document in JSON or YAML, or - for standard input [default: as in nexusgen.toml]
    spec: Option<PathBuf>,
    /// An OpenAPI Overlay to apply; repeat it for several
    #[arg(long = "overlay", value_name = "FILE")]
    overlays: Vec<PathBuf>,
}

impl Input {
    pub fn config(self) -> Result<Config, Diagnostics> {
        let mut config = match (self.spec, settings_file()) {
            (Some(spec), _) if spec.to_str().is_some_and(fetch::is_url) => {
                let problem = Diagnostic::error(
                    &Location::file(fetch::public_part(&spec.to_string_lossy())),
                    "this command does not use the network",
                );
                return Err(problem
                    .help("store the document with `nexusgen pin URL`, then pass the stored file")
                    .into());
            }
            (Some(spec), _) => Config::new(spec),
            (None, Some(file)) => Config::read(file)?,
            (None, None) => {
                let problem = Diagnostic::error(
                    &Location::file(Config::FILE_NAME),
                    "no document is given, and there are no settings in this folder or above",
                );
                return Err(problem.help("pass the path of an OpenAPI document, write `spec = \"PATH\"` in that file, or start a Nexus bot with `nexusgen init DIR`").into());
            }
        };
        config.overlays.extend(self.overlays);
        Ok(config)
    }
}

/// The settings of the project that the working folder is in.
pub(super) fn project() -> Result<Option<Config>, Diagnostics> {
    settings_file().map(Config::read).transpose()
}

/// The nearest settings file, in the working folder or above it.
fn settings_file() -> Option<PathBuf> {
    let levels = std::env::current_dir().map_or(1, |folder| folder.ancestors().count());
    let above = |level| {
        std::iter::repeat_n("..", level)
            .collect::<PathBuf>()
            .join(Config::FILE_NAME)
    };
    (0..levels).map(above).find(|file| file.is_file())
}

/// Where pinned documents are kept: beside the settings, or else in the working folder.
pub(super) fn specs_folder() -> PathBuf {
    settings_file()
        .as_deref()
        .unwrap_or(Path::new(""))
        .with_file_name("specs")
}
