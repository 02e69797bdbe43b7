//! The Cargo workspace that holds the generated clients and a program that runs values through them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use nexusgen::emit::types::Printer;
use nexusgen::{Config, Runtime};
use serde_json::Value;

use crate::{Client, Result};

/// The repository's own, so that dependencies are built once for both.
const PROFILES: &str = r#"
[profile.dev]
debug = "line-tables-only"
incremental = false

[profile.dev.package."*"]
debug = false
"#;

/// The program, less the list of calls. It prints a line of JSON for each: `Ok` or `Err`.
const PROGRAM: &str = r#"
fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(json: &str) {
    let again = serde_json::from_str::<T>(json).and_then(|value| serde_json::to_string(&value));
    println!("{}", serde_json::to_string(&again.map_err(|error| error.to_string())).unwrap());
}
"#;

pub struct Workspace {
    repository: PathBuf,
    folder: PathBuf,
}

impl Workspace {
    pub fn new() -> Self {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .nth(2)
            .expect("this crate is in tests/");
        Self {
            repository: repository.to_owned(),
            folder: repository.join("target/corpus"),
        }
    }

    /// The default settings, but for where the crate goes and where it finds the runtime.
    pub fn config(&self, document: &Path, name: &str) -> Config {
        let mut runtime = Runtime::default();
        runtime.path = Some(self.repository.join("runtime"));
        let mut config = Config::new(document);
        (config.name, config.out, config.runtime) = (
            Some(name.to_owned()),
            Some(self.folder.join(name)),
            Some(runtime),
        );
        config
    }

    /// Writes the manifest. It must be there before the clients are, or each would be a workspace of its own.
    pub fn prepare(&self, names: &[String]) -> Result {
        let mut manifest = format!("[workspace]\nmembers = {names:?}\n{PROFILES}\n");
        manifest += "[package]\nname = \"round-trip\"\nedition = \"2024\"\n\n[dependencies]\nserde = \"1\"\nserde_json = \"1\"\n";
        for name in names {
            writeln!(manifest, "{name} = {{ path = {name:?} }}")?;
        }
        fs::create_dir_all(self.folder.join("src"))?;
        fs::copy(
            self.repository.join("Cargo.lock"),
            self.folder.join("Cargo.lock"),
        )?;
        Ok(fs::write(self.folder.join("Cargo.toml"), manifest)?)
    }

    /// Writes the program.
    pub fn write(&self, clients: &[Client]) -> Result {
        let mut calls = String::new();
        for client in clients.iter().filter(|client| !client.examples.is_empty()) {
            let printer = Printer::new(&client.api.types);
            writeln!(calls, "{{ use {}::types;", client.name)?;
            for example in &client.examples {
                writeln!(
                    calls,
                    "round_trip::<{}>({:?});",
                    printer.outside(&example.ty),
                    example.value.to_string()
                )?;
            }
            calls += "}\n";
        }
        Ok(fs::write(
            self.folder.join("src/main.rs"),
            format!("{PROGRAM}\nfn main() {{\n{calls}}}\n"),
        )?)
    }

    pub fn lint(&self) -> Result {
        self.cargo(
            "clippy",
            &["--workspace", "--exclude", "round-trip", "--", "-Dwarnings"],
        )
        .map(drop)
    }

    /// What each example of each client comes back as.
    pub fn round_trip(
        &self,
        clients: &[Client],
    ) -> Result<Vec<std::result::Result<Value, String>>> {
        let mut outcomes = Vec::new();
        for line in self.cargo("run", &[])?.lines() {
            outcomes.push(
                match serde_json::from_str::<std::result::Result<String, String>>(line)? {
                    Ok(json) => Ok(json.parse()?),
                    Err(why) => Err(why),
                },
            );
        }
        let expected: usize = clients.iter().map(|client| client.examples.len()).sum();
        if outcomes.len() != expected {
            return Err(format!("{} of {expected} examples were run", outcomes.len()).into());
        }
        Ok(outcomes)
    }

    fn cargo(&self, command: &str, arguments: &[&str]) -> Result<String> {
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args([command, "--quiet", "--target-dir"])
            .arg(self.repository.join("target"))
            .args(arguments)
            .current_dir(&self.folder)
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(format!("`cargo {command}` failed in {}", self.folder.display()).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}
