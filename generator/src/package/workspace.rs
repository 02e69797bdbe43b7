//! Works out whether Cargo would let a crate build where it is.
//!
//! A crate below a workspace that does not list it needs a `[workspace]` of its own, and one that
//! is listed must not have it, so no one manifest suits every folder.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use toml::{Table, Value};

use crate::file_path::{relative, resolve};
use crate::load::Text;

/// The root of the workspace above `folder`, if it neither has the crate there nor excludes it.
pub(crate) fn that_would_reject(folder: &Path) -> Option<&Path> {
    let (root, workspace) = folder.ancestors().skip(1).find_map(|root| {
        let workspace = read_manifest(root)?.remove("workspace")?;
        let excluded =
            paths(&workspace, "exclude").any(|excluded| folder.starts_with(root.join(excluded)));
        (!excluded).then_some((root, workspace))
    })?;
    let (mut members, own) = (vec![root.to_owned()], relative(folder, root));
    for member in paths(&workspace, "members") {
        let pattern = relative(&root.join(member), root);
        // The folder may not exist yet, so it is matched apart from those that do.
        let options = glob::MatchOptions {
            require_literal_separator: true,
            ..glob::MatchOptions::new()
        };
        if glob::Pattern::new(&pattern).is_ok_and(|pattern| pattern.matches_with(&own, options)) {
            return None;
        }
        let found = glob::glob(&escaped(root).join(pattern).to_string_lossy());
        members.extend(found.into_iter().flatten().flatten());
    }
    // What a member depends on by path is a member too.
    let mut seen = HashSet::new();
    while let Some(member) = members.pop() {
        if member == folder {
            return None;
        }
        if member.starts_with(root) && seen.insert(member.clone()) {
            members.extend(path_dependencies(&member, root, &workspace));
        }
    }
    Some(root)
}

/// `folder` as a pattern that matches only itself. The `?` of a Windows prefix stays as it is.
fn escaped(folder: &Path) -> PathBuf {
    let parts = folder.components().map(|part| match part {
        Component::Normal(name) => glob::Pattern::escape(&name.to_string_lossy()).into(),
        other => other.as_os_str().to_owned(),
    });
    parts.collect()
}

fn read_manifest(folder: &Path) -> Option<Table> {
    Text::read(&folder.join("Cargo.toml")).ok()?.toml().ok()
}

fn paths<'a>(workspace: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    workspace
        .get(key)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn path_dependencies(member: &Path, root: &Path, workspace: &Value) -> Vec<PathBuf> {
    let manifest = read_manifest(member).unwrap_or_default();
    let targets = manifest
        .get("target")
        .and_then(Value::as_table)
        .into_iter()
        .flat_map(Table::values);
    let sections = targets
        .filter_map(Value::as_table)
        .chain([&manifest])
        .flatten();
    let dependencies = sections
        .filter(|(name, _)| name.ends_with("dependencies"))
        .filter_map(|(_, table)| table.as_table());
    dependencies
        .flatten()
        .filter_map(|(name, dependency)| {
            let (base, dependency) = match dependency.get("workspace") {
                Some(_) => (root, workspace.get("dependencies")?.get(name)?),
                None => (member, dependency),
            };
            Some(resolve(&base.join(dependency.get("path")?.as_str()?)))
        })
        .collect()
}
