//! The `nexusgen` command, run as its users run it.

mod conflicts;
mod costs;
mod diff;
mod generate;
mod init;
mod input;
#[cfg(target_os = "linux")]
mod limits;
mod other_apis;
mod overlay;
mod pin;
mod project;
mod runtime;
mod server;
mod settings;
mod writing;
