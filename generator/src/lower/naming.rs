//! Gives operations their Rust names.

use std::collections::HashSet;

use super::expect::expect_among;
use super::paths::FoundOperation;
use crate::diagnostic::Diagnostics;
use crate::ir::Names;
use crate::names::{self, Scope};
use crate::settings::Settings;

/// Methods that `Client` has of its own, or that Rust's conventions give another meaning.
const CLIENT_METHODS: [&str; 6] = ["builder", "clone", "cmp", "from", "into", "new"];

/// What the files under `ops/` name without a path.
const OPS_NAMES: [&str; 13] = [
    "ALL", "AsRef", "Box", "Client", "Err", "Into", "None", "Ok", "Option", "Result", "Some",
    "String", "Vec",
];

/// Keeps a file's name well inside what file systems take.
const MAX_MODULE_LENGTH: usize = 60;

/// An operation with its names.
pub(super) struct NamedOperation<'a> {
    pub found: FoundOperation<'a>,
    pub id: String,
    pub names: Names,
}

/// Names every operation, selected or not, so that a selection changes no name. Also gives the
/// methods of `Client` that are now taken.
pub(super) fn name_operations<'a>(
    found: Vec<FoundOperation<'a>>,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> (Vec<NamedOperation<'a>>, Scope) {
    let ids = ids(&found, diagnostics);
    let renames = &settings.rename.operations;
    let renames_at = settings.origin.join("rename").join("operations");
    for id in renames.keys() {
        let known = ids.iter().map(String::as_str);
        expect_among(id, "operation", known, &renames_at.join(id), diagnostics);
    }

    let shared = shared_words(&found);
    let mut named: Vec<NamedOperation> = (found.into_iter().zip(ids))
        .map(|(found, id)| NamedOperation {
            names: Names {
                module: module(&found, shared),
                ..Names::default()
            },
            found,
            id,
        })
        .collect();
    // The user's names are claimed first, then the document's, then those made from a route.
    let mut order: Vec<&mut NamedOperation> = named.iter_mut().collect();
    order.sort_by_key(|named| {
        (
            !renames.contains_key(&named.id),
            declared_id(&named.found).is_none(),
        )
    });
    let (mut methods, mut items) = (Scope::with(CLIENT_METHODS), Scope::with(OPS_NAMES));
    for NamedOperation { id, names, .. } in &mut order {
        let renamed = renames.get(id).map(|name| name.trim_start_matches("r#"));
        if let Some(name) = renamed.filter(|name| methods.contains(name)) {
            let message = format!("`Client` already has a method `{name}`");
            diagnostics.error(&renames_at.join(&id), message, "choose another name");
        }
        names.method = methods.claim(&renamed.map_or_else(|| names::snake(id), str::to_owned));
        names.call = items.claim(&names::pascal(&names.method));
    }
    for NamedOperation { names, .. } in order {
        names.reply = items.claim(&format!("{}Reply", names.call.trim_end_matches('_')));
        names.error = items.claim(&format!("{}Error", names.call.trim_end_matches('_')));
    }
    (named, methods)
}

fn declared_id<'a>(found: &FoundOperation<'a>) -> Option<&'a str> {
    found
        .node
        .text("operationId")
        .filter(|id| !id.trim().is_empty())
}

/// Each `operationId`. An operation that lacks one, or repeats one, is called after its route.
fn ids(found: &[FoundOperation<'_>], diagnostics: &mut Diagnostics) -> Vec<String> {
    let mut taken = Scope::with(found.iter().filter_map(declared_id));
    let mut seen = HashSet::new();
    let id = |found: &FoundOperation<'_>| match declared_id(found) {
        Some(id) if seen.insert(id.to_owned()) => id.to_owned(),
        repeated => {
            let route = found.path.replace('{', " by ");
            let id = taken.claim(&names::snake(&format!("{} {route}", found.method)));
            if let Some(repeated) = repeated {
                let message =
                    format!("`{repeated}` names an earlier operation, so this one is `{id}`");
                let at = found.node.location.join("operationId");
                diagnostics.warning(&at, message, "give each operation its own `operationId`");
            }
            id
        }
    };
    found.iter().map(id).collect()
}

/// The segments of a path that can name a topic: no placeholder, and neither `api` nor a version.
fn words(path: &str) -> impl Iterator<Item = &str> {
    let is_version = |segment: &str| {
        let number = segment.strip_prefix(['v', 'V']);
        number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    };
    path.split(['/', '?', '#']).filter(move |segment| {
        segment.starts_with(char::is_alphabetic) && *segment != "api" && !is_version(segment)
    })
}

/// How many words of their paths do not tell the untagged operations apart.
fn shared_words(found: &[FoundOperation<'_>]) -> usize {
    let untagged = found.iter().filter(|found| found.tags().next().is_none());
    let mut paths: Vec<_> = untagged.map(|found| words(found.path)).collect();
    let mut shared = 0_usize;
    loop {
        let next: Option<HashSet<&str>> = paths.iter_mut().map(Iterator::next).collect();
        match next.map(|next| next.len()) {
            Some(1) => shared += 1,
            Some(2..) => return shared,
            // One path is the start of the others, which makes it their topic.
            _ => return shared.saturating_sub(1),
        }
    }
}

/// The file that an operation goes in: its first tag, or else the first word of its path after the
/// `shared` ones.
fn module(found: &FoundOperation<'_>, shared: usize) -> String {
    let topic = found.tags().next().or(words(found.path).nth(shared));
    let mut name = names::snake(topic.unwrap_or("root"));
    name.truncate(MAX_MODULE_LENGTH);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    // Windows keeps these names for devices.
    let is_device = matches!(stem, "aux" | "com" | "con" | "lpt" | "nul" | "prn");
    if is_device || names::is_keyword(&name) || name == "ops" {
        name += "_calls";
    }
    name
}

#[cfg(test)]
mod tests {
    use crate::lower::tests::lower_paths;
    use crate::settings::Settings;

    #[test]
    fn untagged_operations_are_grouped_by_the_word_that_tells_them_apart() {
        for (paths, want) in [
            ("/shop/boats /shop/oars/{id}", "boats oars"),
            (
                "/api/v1/boats /api/v2beta/boats /health",
                "boats boats health",
            ),
            ("/shop/pets /shop/pets/{id}/toys", "pets pets"),
            ("/{tenant}/videos /", "videos root"),
        ] {
            let paths = Vec::from_iter(
                paths
                    .split(' ')
                    .map(|path| format!("'{path}': {{get: {{OK}}}}")),
            );
            let (api, _) = lower_paths("Other", &paths.join(", "), &Settings::default());
            let modules = api
                .operations
                .iter()
                .map(|operation| &*operation.names.module);
            assert_eq!(Vec::from_iter(modules).join(" "), want);
        }
    }
}
