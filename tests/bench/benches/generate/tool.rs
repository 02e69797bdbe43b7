//! How each generator is run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;

/// Each tool's arguments before the document and before the output folder.
const TOOLS: [(&str, &[&str], &str); 3] = [
    ("nexusgen", &["generate"], "--out"),
    (
        "oas3-gen",
        &["generate", "client-mod", "--workspace", "-i"],
        "-o",
    ),
    ("openapi-to-rust", &["generate"], "--output-dir"),
];

pub struct Tool {
    pub name: &'static str,
    program: PathBuf,
    before_document: &'static [&'static str],
    before_folder: &'static str,
}

impl Tool {
    /// Builds ours, which comes first, and finds the peers.
    pub fn all() -> Vec<Self> {
        let mut tools = Vec::new();
        for (name, before_document, before_folder) in TOOLS {
            let program = if tools.is_empty() {
                nexusgen_bench::commands::nexusgen()
            } else {
                name.into()
            };
            match Command::new(&program).arg("--version").output() {
                Ok(version) => print!("{}", String::from_utf8_lossy(&version.stdout)),
                Err(_) => {
                    println!(
                        "{name} is left out: `cargo install --locked {name}` to compare with it"
                    );
                    continue;
                }
            }
            tools.push(Self {
                name,
                program,
                before_document,
                before_folder,
            });
        }
        tools
    }

    /// Empties `folder`, and gives the command that fills it.
    pub fn generate(&self, document: &Path, folder: &Path) -> Result<Command> {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        let mut command = Command::new(&self.program);
        command
            .args(self.before_document)
            .arg(document)
            .arg(self.before_folder)
            .arg(folder);
        Ok(command)
    }

    /// Makes the output a crate outside any workspace, and gives its root file.
    pub fn make_crate(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join("Cargo.toml");
        let (mut manifest, lib) = match fs::read_to_string(folder.join("REQUIRED_DEPS.toml")) {
            Ok(dependencies) => {
                let package =
                    "[package]\nname = \"peer\"\nedition = \"2024\"\n[lib]\npath = \"mod.rs\"\n";
                (format!("{package}{dependencies}"), "mod.rs")
            }
            Err(_) => (fs::read_to_string(&path)?, "src/lib.rs"),
        };
        if !manifest.contains("[workspace]") {
            manifest += "\n[workspace]\n";
        }
        fs::write(path, manifest)?;
        Ok(folder.join(lib))
    }
}

pub fn cargo(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(folder).args(arguments);
    command
}
