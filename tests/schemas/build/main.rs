//! Generates the client of `documents/shapes.yaml`, and that of a document which it makes up.

mod random;

use std::path::PathBuf;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    nexusgen::Config::read("documents/nexusgen.toml")?.build()?;

    let (seed, cases) = (setting("SCHEMA_SEED", 1)?, setting("SCHEMA_CASES", 50)?);
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let path = folder.join("document.json");
    fs::write(
        &path,
        serde_json::to_string_pretty(&random::document(seed, cases))?,
    )?;

    // `Config::build` would have Cargo watch the document, which this script rewrites.
    let (api, _) = nexusgen::Config::new(path).lower()?;
    for file in nexusgen::emit::emit(&api, nexusgen::emit::Layout::Module) {
        let path = folder.join("random").join(file.path);
        fs::create_dir_all(path.parent().ok_or("a file has a folder")?)?;
        fs::write(path, file.contents)?;
    }
    let round_trips: Vec<String> = (0..cases)
        .map(|case| format!("round_trip::<random::types::Case{case}>"))
        .collect();
    Ok(fs::write(
        folder.join("cases.rs"),
        format!("[{}]", round_trips.join(", ")),
    )?)
}

fn setting(name: &str, default: u64) -> Result<u64> {
    println!("cargo::rerun-if-env-changed={name}");
    Ok(env::var(name).map_or(Ok(default), |value| value.parse())?)
}
