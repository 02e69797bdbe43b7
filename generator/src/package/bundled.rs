//! The files that the generator carries with it, since neither of its crates is in a registry.

use toml::{Table, Value, toml};

use super::manifest;
use super::parts::Part;
use crate::write::MARK;

include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The runtime's crates that a client of any API uses.
pub(super) const GENERAL: [&str; 3] = ["client", "limit", "model"];

/// The name of a copy of the package `original`. One lock file cannot hold two copies under the same name.
pub(super) fn package_name(original: &str, client: &str) -> String {
    match original.strip_prefix("nexusgen-") {
        Some("runtime") => format!("{client}-runtime"),
        Some(part) => format!("{client}-runtime-{part}"),
        None => original.to_owned(),
    }
}

/// The files of a copy of bundled crates, in `folder` and named after `client`, without their `unused` parts.
pub(super) fn copy<'a>(
    files: impl IntoIterator<Item = &'a (&'a str, &'a str)>,
    folder: &str,
    client: &str,
    unused: &[Part],
) -> impl Iterator<Item = (String, String)> {
    let version = env!("CARGO_PKG_VERSION");
    // A project's own formatting rules would otherwise make the copy stale.
    let unformatted = ("rustfmt.toml", "disable_all_formatting = true\n");
    let files = files
        .into_iter()
        .copied()
        .filter(|(path, _)| *path != "src/main.rs")
        .filter(|(path, _)| !unused.iter().any(|(_, files)| files.contains(path)));
    files.chain([unformatted]).map(move |(path, content)| {
        let comment = match path.rsplit('.').next() {
            Some("rs") => "//",
            Some("lua") => "--",
            _ => "#",
        };
        let content = match path.ends_with("Cargo.toml") {
            true => &library_manifest(content, client, unused),
            false if unused.is_empty() => content,
            false => &without_modules(content, unused),
        };
        (
            format!("{folder}/{path}"),
            format!("{comment} {MARK} {version}. Do not edit.\n{content}"),
        )
    })
}

/// `source` without the lines that declare or re-export the modules of `unused` parts.
fn without_modules(source: &str, unused: &[Part]) -> String {
    let is_gate = |line: &str| {
        let feature = line
            .trim()
            .strip_prefix("#[cfg(feature = \"")
            .and_then(|it| it.strip_suffix("\")]"));
        unused.iter().any(|(name, _)| feature == Some(name))
    };
    let is_declaration = |line: &&str| {
        ["mod ", "pub mod ", "pub use "]
            .iter()
            .any(|start| line.trim().starts_with(start))
            && line.ends_with(";\n")
    };
    let (mut lines, mut kept) = (source.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next() {
        if !is_gate(line) || lines.next_if(is_declaration).is_none() {
            kept += line;
        }
    }
    kept
}

/// The manifest without the tests and programs, whose dependencies the copy does not have.
fn library_manifest(original: &str, client: &str, unused: &[Part]) -> String {
    let mut manifest: Table = original.parse().expect("Cargo has read this manifest");
    manifest
        .retain(|section, _| matches!(section, "package" | "features" | "dependencies" | "target"));
    let package = package_name(
        manifest["package"]["name"].as_str().unwrap_or_default(),
        client,
    );
    for (name, dependency) in manifest["dependencies"]
        .as_table_mut()
        .into_iter()
        .flatten()
    {
        if let Some(dependency) = dependency
            .as_table_mut()
            .filter(|it| it.contains_key("path"))
        {
            dependency.remove("version");
            dependency.insert("package".to_owned(), package_name(name, client).into());
        }
    }
    // The generator's default feature is its command.
    if package == "nexusgen" {
        manifest["features"]
            .as_table_mut()
            .map(|it| it.remove("default"));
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
    remove_features(&mut manifest, unused);
    manifest::print(&manifest)
}

/// Removes the features whose files are not in the copy, so that `--all-features` still builds it.
fn remove_features(manifest: &mut Table, unused: &[Part]) {
    let Some(Value::Table(features)) = manifest.get_mut("features").filter(|_| !unused.is_empty())
    else {
        return;
    };
    let is_kept = |name: &str| unused.iter().all(|(feature, _)| *feature != name);
    features.retain(|name, _| is_kept(name));
    let mut named = Vec::new();
    for list in features
        .iter_mut()
        .filter_map(|(_, list)| list.as_array_mut())
    {
        list.retain(|name| name.as_str().is_none_or(is_kept));
        named.extend(list.iter().cloned());
    }
    if let Some(dependencies) = manifest["dependencies"].as_table_mut() {
        dependencies.retain(|name, it| {
            it.get("optional").is_none() || named.contains(&format!("dep:{name}").into())
        });
    }
    manifest::merge(
        manifest,
        &toml! { lints = { rust = { unexpected_cfgs = "allow" } } },
    );
}
