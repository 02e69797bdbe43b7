//! The files that the generator carries with it, since neither of its crates is in a registry.

use toml::{Table, toml};

use super::manifest;
use crate::write::MARK;

include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The files of a copy of a bundled crate, in `folder` and under the name `package`.
pub(crate) fn copy(
    files: &[(&str, &str)],
    folder: &str,
    package: &str,
) -> impl Iterator<Item = (String, String)> {
    let version = env!("CARGO_PKG_VERSION");
    // A project's own formatting rules would otherwise make the copy stale.
    let unformatted = ("rustfmt.toml", "disable_all_formatting = true\n");
    let files = files
        .iter()
        .copied()
        .filter(|(path, _)| *path != "src/main.rs");
    files.chain([unformatted]).map(move |(path, content)| {
        let comment = match path.rsplit('.').next() {
            Some("rs") => "//",
            Some("lua") => "--",
            _ => "#",
        };
        let content = match path {
            "Cargo.toml" => library_manifest(content, package),
            _ => content.replace("\r\n", "\n"),
        };
        (
            format!("{folder}/{path}"),
            format!("{comment} {MARK} {version}. Do not edit.\n{content}"),
        )
    })
}

/// The manifest without the tests and programs, whose dependencies the copy does not have.
fn library_manifest(original: &str, package: &str) -> String {
    let mut manifest: Table = original.parse().expect("Cargo has read this manifest");
    manifest.retain(|section, _| matches!(section, "package" | "features" | "dependencies"));
    if let Some(features) = manifest["features"].as_table_mut() {
        features.remove("default");
    }
    if let Some(package) = manifest["package"].as_table_mut() {
        package.retain(|key, _| {
            matches!(
                key,
                "name" | "version" | "edition" | "rust-version" | "license" | "description"
            )
        });
    }
    let changes = toml! {
        [package]
        name = package
        publish = false

        [lib]
        test = false
        doctest = false
        bench = false
    };
    manifest::merge(&mut manifest, &changes);
    manifest::print(&manifest)
}
