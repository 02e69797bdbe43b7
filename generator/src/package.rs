//! What makes generated code a crate that builds anywhere: its manifest and its copy of the runtime.

pub(crate) mod bundled;
mod manifest;
mod parts;
pub(crate) mod workspace;

use std::collections::BTreeMap;

use toml::{Table, Value, toml};

use crate::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::file_path::{relative, resolve};
use crate::ir::Api;
use crate::write::{Files, MARK};

/// The features of the runtime that every client passes on to its users, and those that a Nexus client adds. The first
/// of each is on by default.
const TLS_FEATURES: [&str; 2] = ["aws-lc-rs", "ring"];
const NEXUS_FEATURES: [&str; 4] = ["agent", "wallet", "ws", "redis"];
/// What any other client adds, all on by default.
const HTTP_FEATURES: [&str; 2] = ["gzip", "http2"];

/// Adds `Cargo.toml` and, unless the settings name another, the runtime.
pub(crate) fn complete(
    files: &mut Files,
    name: &str,
    api: &Api,
    config: &Config,
    diagnostics: &mut Diagnostics,
) {
    let folder = resolve(&files.folder);
    let (used, unused) = parts::split(api);
    let mut runtime = match config.runtime.clone() {
        Some(mut runtime) => {
            if let Some(path) = &mut runtime.path {
                if !path.join("Cargo.toml").is_file() {
                    let at = config.location().join("runtime").join("path");
                    diagnostics.error(
                        &at,
                        format!("there is no crate in `{}`", path.display()),
                        "point it at the `runtime` folder of nexusgen",
                    );
                }
                *path = relative(path, &folder).into();
            }
            Table::try_from(runtime).expect("a dependency is a table of strings")
        }
        None => copy_runtime(files, name, api, &unused),
    };
    runtime.insert("default-features".to_owned(), false.into());
    let (mut default, mut passed_on) = (vec![TLS_FEATURES[0]], TLS_FEATURES.to_vec());
    let mut needed = Vec::from_iter(used.iter().map(|(feature, _)| *feature));
    if api.nexus {
        needed.push("nexus");
        default.insert(0, NEXUS_FEATURES[0]);
        passed_on.extend(NEXUS_FEATURES);
    } else {
        default.extend(HTTP_FEATURES);
        passed_on.extend(HTTP_FEATURES);
    }
    if !needed.is_empty() {
        runtime.insert("features".to_owned(), needed.into());
    }
    let mut features = toml! { default = default };
    for feature in passed_on {
        let turns_on = vec![format!("nexusgen-runtime/{feature}")];
        features.insert(feature.to_owned(), turns_on.into());
    }

    let description = format!("Client for {}", api.title.replace(char::is_control, " "));
    let rust_version = env!("CARGO_PKG_RUST_VERSION");
    let mut manifest = toml! {
        [package]
        name = name
        version = "0.1.0"
        description = description
        edition = "2024"
        rust-version = rust_version
        publish = false
    };
    manifest.insert("features".to_owned(), features.into());
    manifest.insert(
        "dependencies".to_owned(),
        toml! { nexusgen-runtime = runtime }.into(),
    );
    if let Some(root) = workspace::that_would_reject(&folder) {
        manifest.insert("workspace".to_owned(), Value::Table(Table::new()));
        let message = format!(
            "the workspace in {} does not list this crate, so the crate is made a workspace of its own",
            root.display()
        );
        diagnostics.push(
            Diagnostic::warning(&Location::file(files.folder.display()), message).help(
                "if you add it to that workspace, as a member or a dependency, generate again",
            ),
        );
    }
    manifest::merge(&mut manifest, &config.manifest);
    let advice = "Add to it under `[manifest]` in nexusgen.toml.";
    files.contents.insert(
        "Cargo.toml".to_owned(),
        format!("# {MARK}. {advice}\n{}", manifest::print(&manifest)),
    );
}

/// Adds the runtime's crates that the client can use, and returns the dependency on them.
fn copy_runtime(files: &mut Files, client: &str, api: &Api, unused: &[parts::Part]) -> Table {
    let is_general =
        |path: &str| bundled::GENERAL.contains(&path.split('/').next().unwrap_or(path));
    let usable = (bundled::RUNTIME.iter()).filter(|(path, _)| api.nexus || is_general(path));
    (files.contents).extend(bundled::copy(usable, "runtime", client, unused));
    let (package, path) = match api.nexus {
        true => ("nexusgen-runtime", "runtime"),
        false => ("nexusgen-client", "runtime/client"),
    };
    let package = bundled::package_name(package, client);
    toml! { package = package path = path }
}

/// The generator and the runtime, laid out as in their repository, for a project that has a build script.
pub(crate) fn for_build_script(name: &str) -> BTreeMap<String, String> {
    let mut files: BTreeMap<_, _> = bundled::copy(bundled::RUNTIME, "runtime", name, &[]).collect();
    files.extend(bundled::copy(bundled::GENERATOR, "generator", name, &[]));
    let folders = (bundled::RUNTIME.iter()).filter_map(|(path, _)| path.strip_suffix("Cargo.toml"));
    for folder in folders {
        let stem = format!("runtime-{}", folder.trim_end_matches('/'));
        for (ending, target) in [(".toml", "Cargo.toml"), ("-src", "src")] {
            files.insert(
                format!("generator/bundled/{}{ending}", stem.trim_end_matches('-')),
                format!("# {MARK}, in place of a link.\n../../runtime/{folder}{target}\n"),
            );
        }
    }
    files
}
