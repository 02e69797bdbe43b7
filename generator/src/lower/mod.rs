//! Turns a document into the IR, reporting every problem on the way.

mod body;
mod cost;
mod expect;
mod formula;
mod markers;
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
mod selection;
mod server;
#[cfg(test)]
mod tests;

use crate::diagnostic::Diagnostics;
use crate::ir::{Api, Network};
use crate::load::Document;
use crate::nexus::Vendor;
use crate::normalise::{Node, Source};
use crate::settings::Settings;
use expect::expect_object;
use schema::{Options, Schemas};

/// Lowers `document`. The result is fit to emit only if no error was reported.
pub fn lower(document: &Document, settings: &Settings, diagnostics: &mut Diagnostics) -> Api {
    let source = Source::new(document);
    let root = source.root();
    let found = paths::operations(&source, diagnostics);
    let vendor = Vendor::of(&root);
    let metered = found.iter().any(|found| markers::has_marker(&found.node));
    if !metered {
        vendor.note_unmetered(&root, diagnostics);
    }
    markers::refuse_markers(&root, diagnostics);
    let networks = vendor.networks(&root, diagnostics);
    let servers = match networks.is_empty() {
        true => server::lower(&root, diagnostics),
        false => Vec::new(),
    };
    let (named, methods) = naming::name_operations(found, settings, diagnostics);
    let selected = selection::select(named, settings, diagnostics);

    let options = Options {
        exact_decimals: vendor.has_exact_decimals(),
        secrets: vendor.secret_properties(),
    };
    let mut lowerer = Lowerer {
        source: &source,
        schemas: Schemas::new(&source, settings, options),
        diagnostics,
        vendor,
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
        nexus: vendor.is_nexus(),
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
    vendor: Vendor,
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

/// A `description`, which the reference to a component may replace.
fn description(written: &Node<'_>, resolved: &Node<'_>) -> String {
    let text = written.text("description").or(resolved.text("description"));
    text.unwrap_or_default().to_owned()
}
