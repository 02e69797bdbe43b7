//! The command line.

mod costs;
mod diff;
mod fetch;
mod generate;
mod init;
mod pin;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser};

use crate::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};

/// Generates a typed Rust client from an OpenAPI document, with each operation's rate-limit cost.
#[derive(Parser)]
#[command(
    name = "nexusgen",
    version,
    after_help = "\
Examples:
  nexusgen init my-bot             start a project for the Nexus Exchange
  nexusgen generate                regenerate its client from nexusgen.toml
  nexusgen generate api.yaml       generate a client for any other API
  nexusgen pin v0.8.1              keep a release in specs/, with its checksum
  nexusgen diff old.json new.json  see what an upgrade breaks and costs

Exit status: 0 on success, 1 for stale output or a breaking difference, 2 for bad input."
)]
enum Command {
    /// Write the client crate, or check that it is up to date
    #[command(after_help = "\
Examples:
  nexusgen generate
  nexusgen generate --check
  nexusgen generate api.yaml --overlay fixes.yaml --out client --name my-client")]
    Generate {
        #[command(flatten)]
        input: Input,
        /// The folder to write to [default: the crate's name]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// The name of the crate [default: from the document's title]
        #[arg(long, value_name = "CRATE")]
        name: Option<String>,
        /// Write nothing; show what is stale and exit 1 if anything is
        #[arg(long)]
        check: bool,
    },
    /// Show each operation's weight, bucket and calls per second
    #[command(after_help = "\
Examples:
  nexusgen costs
  nexusgen costs openapi.json --json")]
    Costs {
        #[command(flatten)]
        input: Input,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a client would feel between two documents; exit 1 if something breaks or costs more
    #[command(after_help = "\
Examples:
  nexusgen diff 0.7.3 0.8.1
  nexusgen diff specs/api.json http://localhost:9090/openapi.json --json")]
    Diff {
        /// A file, the version of a pinned document, or a URL
        old: PathBuf,
        /// The same, for the document to compare it with
        new: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Store a document in specs/ and record its version, source and checksum
    #[command(after_help = "\
Examples:
  nexusgen pin v0.8.1                              a release of the Nexus Exchange API
  nexusgen pin http://localhost:9090/openapi.json  what a gateway serves
  nexusgen pin specs/served.overlay.yaml           accept your edit of a pinned file")]
    Pin {
        /// A release tag, a URL or a file
        source: PathBuf,
    },
    /// Start a Cargo project with a client for the Nexus Exchange
    #[command(after_help = "\
Examples:
  nexusgen init my-bot && cd my-bot && cargo check
  nexusgen init my-bot --build-rs")]
    Init {
        /// The folder of the project; no file in it is overwritten
        dir: PathBuf,
        /// Generate the client from build.rs, not as a crate to commit
        #[arg(long)]
        build_rs: bool,
    },
}

#[derive(Args)]
struct Input {
    /// An OpenAPI 3.0 or 3.1 document in JSON or YAML, or - for standard input [default: as in nexusgen.toml]
    spec: Option<PathBuf>,
    /// An OpenAPI Overlay to apply; repeat it for several
    #[arg(long = "overlay", value_name = "FILE")]
    overlays: Vec<PathBuf>,
}

impl Input {
    fn config(self) -> Result<Config, Diagnostics> {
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
                return Err(problem.help("pass the path of an OpenAPI document, or start a project with `nexusgen init DIR`").into());
            }
        };
        config.overlays.extend(self.overlays);
        Ok(config)
    }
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
fn specs_folder() -> PathBuf {
    settings_file()
        .as_deref()
        .unwrap_or(Path::new(""))
        .with_file_name("specs")
}

/// How a command ends when its input is good.
enum Verdict {
    Fine,
    /// The output is stale, or a difference is breaking.
    NeedsAttention,
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Generate {
            input,
            out,
            name,
            check,
        } => generate::run(input, out, name, check),
        Command::Costs { input, json } => costs::run(input, json),
        Command::Diff { old, new, json } => diff::run(&old, &new, json),
        Command::Pin { source } => pin::run(&source),
        Command::Init { dir, build_rs } => init::run(&dir, build_rs),
    };
    match outcome {
        Ok(Verdict::Fine) => ExitCode::SUCCESS,
        Ok(Verdict::NeedsAttention) => ExitCode::from(1),
        Err(problems) => {
            terminal::report(&problems);
            ExitCode::from(2)
        }
    }
}
