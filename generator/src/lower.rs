//! Turns a document into the IR, reporting every problem on the way.

mod body;
mod cost;
mod events;
mod expect;
mod formula;
mod limits;
mod markers;
mod media;
mod multipart;
mod naming;
mod negotiation;
mod operation;
mod pages;
mod parameter;
mod paths;
mod repeats;
mod response;
mod route;
pub mod schema;
mod scheme;
mod security;
mod selection;
mod server;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use indexmap::IndexSet;

use crate::diagnostic::Diagnostics;
use crate::ir::{Api, Network, Operation, Scheme, Window};
use crate::load::Document;
use crate::nexus::Vendor;
use crate::normalise::{Node, Source};
use crate::settings::Settings;
use expect::resolve_object;
use repeats::Repeats;
use schema::{Options, Schemas};
use scheme::Schemes;

/// Lowers `document`. The result is fit to emit only if no error was reported.
pub fn lower(document: &Document, settings: &Settings, diagnostics: &mut Diagnostics) -> Api {
    let source = Source::new(document);
    let root = source.root();
    let mut repeats = Repeats::new(&document.tree);
    let found = paths::operations(&source, &mut repeats, diagnostics);
    let vendor = Vendor::of(&root);
    let metered = found.iter().any(|found| markers::has_marker(&found.node));
    if !metered {
        vendor.note_unmetered(&root, diagnostics);
    }
    markers::refuse_markers(&root, diagnostics);
    vendor.refuse_settings(settings, diagnostics);
    let windows = limits::windows(settings, &root, &found, diagnostics);
    let networks = vendor.networks(&root, diagnostics);
    let servers = match networks.is_empty() {
        true => server::lower(&root, diagnostics),
        false => Vec::new(),
    };
    let schemes = Schemes::read(&source, vendor, diagnostics);
    let may_sign = schemes.names().next().is_some() || settings.signer.is_some();
    let unnamed_schemes = match vendor.may_omit_security() {
        true => security::unnamed(&root, &found, &schemes, diagnostics),
        false => Vec::new(),
    };
    let (named, methods) = naming::name_operations(found, settings, diagnostics);
    let ids = Vec::from_iter(named.iter().map(|named| named.id.clone()));
    let (selected, left_out) = selection::select(named, settings, diagnostics);

    let options = Options {
        exact_decimals: vendor.has_exact_decimals(),
        secrets: vendor.secret_properties(),
    };
    let mut lowerer = Lowerer {
        source: &source,
        schemas: Schemas::new(&source, settings, options),
        diagnostics,
        vendor,
        settings,
        windows: &windows,
        signed: HashSet::new(),
        networks: &networks,
        servers: &servers,
        schemes,
        unnamed_schemes,
        repeats,
        methods,
    };
    let mut operations: Vec<Operation> = selected
        .into_iter()
        .map_while(|named| (!lowerer.repeats.is_past_limit()).then(|| lowerer.operation(named)))
        .collect();
    pages::apply(
        &mut operations,
        &ids,
        lowerer.schemas.types(),
        settings,
        lowerer.diagnostics,
    );
    for name in (settings.signed_parameters().iter()).filter(|_| settings.select.is_everything()) {
        let (known, at) = (
            lowerer.signed.iter().copied(),
            settings.origin.join("signer").join("parameters"),
        );
        expect::expect_among(
            name,
            "query or header parameter",
            known,
            &at,
            lowerer.diagnostics,
        );
    }
    let runtime_calls = lowerer.runtime_calls(&operations, left_out);
    let securities = operations.iter().map(|operation| &operation.security);
    let taken = (securities.chain(runtime_calls.iter().map(|call| &call.security)))
        .flatten()
        .flatten();
    let schemes: IndexSet<Scheme> = lowerer.schemes.usable().chain(taken.cloned()).collect();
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
        may_sign,
        windows,
        networks,
        servers,
        schemes: schemes.into_iter().collect(),
        operations,
        runtime_calls,
        types,
    }
}

/// What lowering an operation needs of the whole document.
struct Lowerer<'a, 'r> {
    source: &'a Source<'a>,
    schemas: Schemas<'a>,
    diagnostics: &'r mut Diagnostics,
    vendor: Vendor,
    settings: &'r Settings,
    windows: &'r [Window],
    /// The signer's parameters that some operation has.
    signed: HashSet<&'r str>,
    networks: &'r [Network],
    servers: &'r [String],
    schemes: Schemes<'a>,
    /// The schemes that go with every call of a client that holds them.
    unnamed_schemes: Vec<Scheme>,
    repeats: Repeats<'a>,
    /// The methods of `Client`.
    methods: crate::names::Scope,
}

impl<'a> Lowerer<'a, '_> {
    fn resolve(&mut self, node: &Node<'a>) -> Option<Node<'a>> {
        resolve_object(self.source, node, &mut self.repeats, self.diagnostics)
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
