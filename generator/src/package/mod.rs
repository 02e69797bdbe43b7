//! What makes generated code a crate that builds anywhere: its manifest and its copy of the runtime.

pub(crate) mod bundled;
mod manifest;
pub(crate) mod workspace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use crate::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::ir::Api;
use crate::write::{Files, MARK};

/// The features of the runtime that a Nexus client passes on to its users.
const NEXUS_FEATURES: [&str; 4] = ["agent", "wallet", "ws", "redis"];

/// Adds `Cargo.toml` and, unless the settings name another, the runtime.
pub(crate) fn complete(
    files: &mut Files,
    name: &str,
    api: &Api,
    config: &Config,
    diagnostics: &mut Diagnostics,
) {
    let folder = resolve(&files.folder);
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
                let target = resolve(path);
                let relative = pathdiff::diff_paths(&target, &folder).unwrap_or(target);
                *path = relative
                    .to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/")
                    .into();
            }
            Table::try_from(runtime).expect("a dependency is a table of strings")
        }
        None => {
            let package = runtime_package(name);
            files
                .contents
                .extend(bundled::copy(bundled::RUNTIME, "runtime", &package));
            toml! { package = package path = "runtime" }
        }
    };
    let mut features = Table::new();
    if api.nexus {
        runtime.insert("features".to_owned(), vec!["nexus"].into());
        features.insert("default".to_owned(), vec!["agent"].into());
        features.extend(NEXUS_FEATURES.map(|feature| {
            (
                feature.to_owned(),
                vec![format!("nexusgen-runtime/{feature}")].into(),
            )
        }));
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
    if !features.is_empty() {
        manifest.insert("features".to_owned(), features.into());
    }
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

/// The generator and the runtime, laid out as in their repository, for a project that has a build script.
pub(crate) fn for_build_script(name: &str) -> BTreeMap<String, String> {
    let mut files: BTreeMap<_, _> =
        bundled::copy(bundled::RUNTIME, "runtime", &runtime_package(name)).collect();
    files.extend(bundled::copy(bundled::GENERATOR, "generator", "nexusgen"));
    for (link, target) in [("runtime.toml", "Cargo.toml"), ("runtime-src", "src")] {
        files.insert(
            format!("generator/bundled/{link}"),
            format!("# {MARK}, in place of a link.\n../../runtime/{target}\n"),
        );
    }
    files
}

/// Each copy has a name of its own, since one lock file cannot hold two under the same name.
fn runtime_package(client: &str) -> String {
    format!("{client}-runtime")
}

/// The canonical form of a path whose last parts may not exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute =
        std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    absolute
        .components()
        .fold(PathBuf::new(), |mut resolved, part| {
            match part {
                std::path::Component::ParentDir => drop(resolved.pop()),
                part => resolved.push(part),
            }
            match resolved.has_root() {
                true => resolved.canonicalize().unwrap_or(resolved),
                false => resolved,
            }
        })
}
