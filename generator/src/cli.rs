//! The command line.

mod costs;
mod diff;
mod fetch;
mod generate;
mod init;
mod overlay_base;
mod pin;
mod project;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use project::Input;
use terminal::Verdict;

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
  nexusgen diff 0.8.1 http://localhost:9090/openapi.json --json
  nexusgen pin v0.7.3 && nexusgen diff 0.7.3 0.8.1
  nexusgen diff old.json new.json --documents-only")]
    Diff {
        /// A file, the version of a pinned document, or a URL
        old: PathBuf,
        /// The same, for the document to compare it with
        new: PathBuf,
        /// Leave out the project's overlays and settings
        #[arg(long)]
        documents_only: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Store a document in specs/ and record its version, source and checksum
    #[command(after_help = "\
Examples:
  nexusgen pin v0.8.1                              a release of the Nexus Exchange API
  nexusgen pin http://localhost:9090/openapi.json  what a gateway serves
  nexusgen pin specs/served.overlay.yaml           accept your edit of a pinned file
  nexusgen pin --keep-overlays                     let the overlays win their conflicts")]
    Pin {
        /// A release tag, a URL or a file
        #[arg(required_unless_present = "keep_overlays")]
        source: Option<PathBuf>,
        /// Keep what the overlays say wherever the project's document now says otherwise
        #[arg(long, conflicts_with = "source")]
        keep_overlays: bool,
    },
    /// Start a Cargo project with a client for the Nexus Exchange
    #[command(after_help = "\
Examples:
  nexusgen init my-bot && cd my-bot && cargo test
  nexusgen init my-bot --build-rs")]
    Init {
        /// The folder of the project; no file in it is overwritten
        dir: PathBuf,
        /// Generate the client from build.rs, not as a crate to commit
        #[arg(long)]
        build_rs: bool,
    },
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
        Command::Diff {
            old,
            new,
            documents_only,
            json,
        } => diff::run(&old, &new, documents_only, json),
        Command::Pin {
            source: Some(source),
            ..
        } => pin::run(&source),
        Command::Pin { source: None, .. } => overlay_base::keep_overlays(),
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
