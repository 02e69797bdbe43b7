//! Turns a document into the IR, reporting every problem on the way.

mod body;
mod cost;
mod formula;
mod media;
mod multipart;
mod naming;
mod operation;
mod parameter;
mod paths;
mod response;
mod route;
pub mod schema;
mod security;
mod server;
#[cfg(test)]
mod tests;

use crate::diagnostic::Diagnostics;
use crate::ir::{Api, Network};
use crate::load::Document;
use crate::nexus;
use crate::normalise::{Node, Source};
use crate::settings::Settings;
use schema::Schemas;

/// The most parameters, placeholders, media types, replies or security alternatives that one
/// operation may have. Each becomes a link in a chain of calls or is compared with the others.
const MAX_ENTRIES: usize = 2000;

/// Lowers `document`. The result is fit to emit only if no error was reported.
pub fn lower(document: &Document, settings: &Settings, diagnostics: &mut Diagnostics) -> Api {
    let source = Source::new(document);
    let root = source.root();
    let found = paths::operations(&source, diagnostics);
    let metered = found.iter().any(|found| cost::has_marker(&found.node));
    let nexus = nexus::is_nexus(&root, metered);
    if nexus && !metered {
        let message =
            "this Nexus document has no rate-limit markers, so calls are not paced by default";
        let help = "use release 0.8.1 or later, or set limits with `ClientBuilder::limit`";
        diagnostics.warning(&root.location, message, help);
    }
    cost::refuse_markers(&root, diagnostics);
    let (networks, servers) = match nexus {
        true => (nexus::networks::lower(&root, diagnostics), Vec::new()),
        false => (Vec::new(), server::lower(&root, diagnostics)),
    };
    let (named, methods) = naming::name_operations(found, settings, diagnostics);
    let selected = paths::select(named, settings, diagnostics);

    let mut lowerer = Lowerer {
        source: &source,
        schemas: Schemas::new(&source, settings, nexus::schema_options(nexus)),
        diagnostics,
        nexus,
        networks: &networks,
        servers: &servers,
        methods,
    };
    let operations = selected
        .into_iter()
        .map(|named| lowerer.operation(named))
        .collect();
    let types = lowerer.schemas.finish(diagnostics);

    let info = |key| root.get("info").and_then(|info| info.text(key));
    Api {
        title: info("title").unwrap_or("API").to_owned(),
        version: info("version").unwrap_or_default().to_owned(),
        docs: info("description").unwrap_or_default().to_owned(),
        sha256: document.sha256.clone(),
        overlay_sha256: document.overlay_sha256.clone(),
        nexus,
        metered,
        networks,
        servers,
        operations,
        types,
    }
}

/// What lowering an operation needs of the whole document.
struct Lowerer<'a, 'r> {
    source: &'a Source<'a>,
    schemas: Schemas<'a>,
    diagnostics: &'r mut Diagnostics,
    nexus: bool,
    networks: &'r [Network],
    servers: &'r [String],
    /// The methods of `Client`.
    methods: crate::names::Scope,
}

impl<'a> Lowerer<'a, '_> {
    fn resolve(&mut self, node: &Node<'a>) -> Option<Node<'a>> {
        let resolved = self.source.resolve(node, self.diagnostics)?;
        expect_object(resolved, self.diagnostics)
    }

    /// The boolean under `key`. Anything else there is an error, since these change what is sent.
    fn flag(&mut self, node: &Node<'a>, key: &str) -> Option<bool> {
        let value = node.value.get(key).filter(|value| !value.is_null())?;
        if !value.is_boolean() {
            let message = format!("`{key}` must be a boolean");
            let help = "write `true` or `false`, without quotes";
            self.diagnostics
                .error(&node.location.join(key), message, help);
        }
        value.as_bool()
    }
}

fn expect_object<'a>(node: Node<'a>, diagnostics: &mut Diagnostics) -> Option<Node<'a>> {
    if !node.value.is_object() {
        diagnostics.error(
            &node.location,
            "this must be an object",
            "check its indentation and brackets",
        );
        return None;
    }
    Some(node)
}

/// `node`, unless it has more than [`MAX_ENTRIES`] items or entries.
fn expect_few<'a>(node: Node<'a>, diagnostics: &mut Diagnostics) -> Option<Node<'a>> {
    let entries = node.value.as_object().map(serde_json::Map::len);
    if entries.or(node.value.as_array().map(Vec::len)) > Some(MAX_ENTRIES) {
        let message = format!("this has more entries than the limit of {MAX_ENTRIES}");
        diagnostics.error(
            &node.location,
            message,
            "remove those that you do not use, with an overlay",
        );
        return None;
    }
    Some(node)
}

fn expect_list<'a>(node: Node<'a>, diagnostics: &mut Diagnostics) -> Option<Node<'a>> {
    if !node.value.is_array() {
        diagnostics.error(
            &node.location,
            "this must be a list",
            "put it in `[ ]`, or `-` before each entry",
        );
        return None;
    }
    expect_few(node, diagnostics)
}

/// A `description`, which the reference to a component may replace.
fn description(written: &Node<'_>, resolved: &Node<'_>) -> String {
    let text = written.text("description").or(resolved.text("description"));
    text.unwrap_or_default().to_owned()
}
