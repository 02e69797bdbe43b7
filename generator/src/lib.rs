//! Generates a typed Rust client from an OpenAPI document, with each operation's rate-limit cost.
//!
//! Everything starts from a [`Config`]. In a build script, with this crate's default features off:
//!
//! ```no_run
//! fn main() -> Result<(), nexusgen::Diagnostics> {
//!     nexusgen::Config::new("specs/api.yaml").overlay("specs/fixes.yaml").build()
//! }
//! ```
//!
//! The crate then depends on `nexusgen-runtime` and has the client in a module:
//!
//! ```text
//! mod client {
//!     include!(concat!(env!("OUT_DIR"), "/client/mod.rs"));
//! }
//! ```
//!
//! Or, to write a crate as the `nexusgen` command does:
//!
//! ```no_run
//! let generated = nexusgen::Config::read("nexusgen.toml")?.generate()?;
//! generated.files.write()?;
//! # Ok::<(), nexusgen::Diagnostics>(())
//! ```

#[cfg(feature = "cli")]
pub mod cli;
mod config;
pub mod diagnostic;
#[cfg(feature = "cli")]
mod diff;
pub mod emit;
mod file_path;
mod generate;
mod hash;
pub mod ir;
pub mod load;
pub mod lower;
pub mod names;
mod nexus;
pub mod normalise;
pub mod overlay;
mod package;
pub mod settings;
mod threads;
mod write;

pub use config::{Config, Runtime, Style};
pub use diagnostic::Diagnostics;
pub use generate::Generated;
pub use write::{Change, Files};
