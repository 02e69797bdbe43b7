//! Gathers the files that the generator carries in its binary and writes out again, without their
//! tests and with LF line ends.
//!
//! `bundled/` links to the runtime and the specs, so that `cargo package` takes them along.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it"));
    let bundled = root.join("bundled");
    let mut code = table("RUNTIME", &runtime(&bundled)?)?;
    let own = ["Cargo.toml", "build.rs", "src"].map(|name| (name.to_owned(), root.join(name)));
    code += &table("GENERATOR", &own)?;
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        code += &table(
            "SPECS",
            &[("specs".to_owned(), follow(bundled.join("specs")))],
        )?;
        let sandbox = [("Cargo.toml", "sandbox-manifest"), ("src", "sandbox-src")];
        let sandbox = sandbox.map(|(name, link)| (name.to_owned(), follow(bundled.join(link))));
        code += &table("SANDBOX", &sandbox)?;
        let limits = follow(bundled.join("runtime-nexus-src")).join("limits.rs");
        println!("cargo::rustc-env=NEXUS_LIMITS={}", limits.display());
    }
    fs::write(
        Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("bundled.rs"),
        code,
    )
}

/// The manifest and the sources of each of the runtime's crates, with where each belongs in a copy.
///
/// A crate has a link to each, since `cargo package` leaves out any folder that holds a manifest.
fn runtime(bundled: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    println!("cargo::rerun-if-changed={}", bundled.display());
    let mut entries = Vec::new();
    for link in fs::read_dir(bundled)? {
        let link = link?.file_name().display().to_string();
        let Some(stem) = link.strip_suffix(".toml") else {
            continue;
        };
        let folder =
            (stem.strip_prefix("runtime-")).map_or(String::new(), |name| format!("{name}/"));
        entries.push((format!("{folder}Cargo.toml"), follow(bundled.join(&link))));
        let sources = follow(bundled.join(format!("{stem}-src")));
        entries.push((format!("{folder}src"), sources));
    }
    Ok(entries)
}

/// Where Git cannot make a link, it writes a file that holds the link's target. So does `init`.
fn follow(link: PathBuf) -> PathBuf {
    let content = fs::read_to_string(&link).unwrap_or_default();
    match content
        .lines()
        .last()
        .filter(|target| target.starts_with("../"))
    {
        Some(target) => link.with_file_name(target),
        None => link,
    }
}

fn table(name: &str, entries: &[(String, PathBuf)]) -> io::Result<String> {
    let mut rows = Vec::new();
    for (name, path) in entries {
        println!("cargo::rerun-if-changed={}", path.display());
        list(name, path, &mut rows)?;
    }
    rows.sort();
    Ok(format!(
        "pub(crate) const {name}: &[(&str, &str)] = &[{}];\n",
        rows.concat()
    ))
}

fn list(name: &str, path: &Path, rows: &mut Vec<String>) -> io::Result<()> {
    if matches!(name.rsplit('/').next(), Some("tests" | "tests.rs")) {
        return Ok(());
    }
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            let child = entry?.file_name();
            list(
                &format!("{name}/{}", child.display()),
                &path.join(child),
                rows,
            )?;
        }
    } else if [".rs", ".toml", ".yaml", ".lua"]
        .iter()
        .any(|ending| name.ends_with(ending))
    {
        let content = without_tests(&fs::read_to_string(path)?.replace("\r\n", "\n"));
        rows.push(format!("({name:?}, {content:?}),\n"));
    }
    Ok(())
}

/// Tests stand last in a file, or in a file of their own that is not bundled.
fn without_tests(source: &str) -> String {
    let (code, _) = (source.split_once("\n#[cfg(test)]\nmod tests {")).unwrap_or((source, ""));
    code.replace("#[cfg(test)]\nmod tests;\n", "")
}
