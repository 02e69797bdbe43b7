//! Finds a document's operations.

use super::expect::{expect_object, resolve_object};
use super::markers;
use super::repeats::Repeats;
use crate::diagnostic::{Diagnostics, Location};
use crate::ir::{Method, ShortName};
use crate::normalise::{Node, Source};

/// An operation as the document has it.
pub(super) struct FoundOperation<'a> {
    pub path: &'a str,
    pub method: Method,
    pub node: Node<'a>,
    /// The path item's `parameters`.
    pub shared_parameters: Option<Node<'a>>,
    /// Whichever of the operation and its path item has `servers`.
    pub with_servers: Option<Node<'a>>,
}

impl<'a> FoundOperation<'a> {
    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let tags = self.node.value.get("tags").and_then(|tags| tags.as_array());
        tags.into_iter().flatten().filter_map(|tag| tag.as_str())
    }
}

/// Every operation under `paths`, in the document's order.
pub(super) fn operations<'a>(
    source: &'a Source<'a>,
    repeats: &mut Repeats<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<FoundOperation<'a>> {
    let root = source.root();
    note_incoming(&root, "webhooks", diagnostics);
    let paths = root
        .get("paths")
        .and_then(|paths| expect_object(paths, diagnostics));
    if let Some(paths) = &paths {
        markers::refuse_markers(paths, diagnostics);
    }
    let mut found = Vec::new();
    for (path, written) in paths.iter().flat_map(Node::entries) {
        if path.starts_with("x-") || written.value.is_null() {
            continue;
        }
        let Some(resolved) = resolve_object(source, &written, repeats, diagnostics) else {
            continue;
        };
        // What stands beside a `$ref` adds to the item that it refers to.
        let inherited = resolved
            .entries()
            .filter(|(key, _)| written.value.get(key).is_none());
        let holder = |key| {
            [&written, &resolved]
                .into_iter()
                .find(|item| item.get(key).is_some())
        };
        markers::refuse_markers(&written, diagnostics);
        markers::refuse_markers(&resolved, diagnostics);
        let mut methods = Vec::new();
        for (key, node) in written.entries().chain(inherited) {
            if key == "additionalOperations" {
                let all = expect_object(node, diagnostics)
                    .into_iter()
                    .flat_map(|all| all.entries());
                methods.extend(all.filter_map(|(key, node)| {
                    Some((additional_method(key, &node.location, diagnostics)?, node))
                }));
            } else {
                methods
                    .extend(method(key, &node.location, diagnostics).map(|method| (method, node)));
            }
        }
        for (method, node) in methods {
            refuse_siblings(&node, diagnostics);
            let Some(node) = resolve_object(source, &node, repeats, diagnostics) else {
                continue;
            };
            markers::refuse_nested_markers(&node, diagnostics);
            found.push(FoundOperation {
                path,
                method,
                shared_parameters: holder("parameters").and_then(|item| item.get("parameters")),
                with_servers: node
                    .get("servers")
                    .map(|_| &node)
                    .or(holder("servers"))
                    .cloned(),
                node,
            });
        }
    }
    found
}

/// Reports what stands beside the `$ref` of an operation, such as a weight that an overlay put there.
fn refuse_siblings(operation: &Node<'_>, diagnostics: &mut Diagnostics) {
    if operation.get("$ref").is_none() {
        return;
    }
    let help = "move it into the operation that `$ref` names";
    for (key, node) in operation.entries().filter(|(key, _)| *key != "$ref") {
        let message = format!("`{key}` has no effect beside `$ref`");
        match key.starts_with("x-nexus-")
            || matches!(key, "parameters" | "requestBody" | "security")
        {
            true => diagnostics.error(&node.location, message, help),
            false => diagnostics.warning(&node.location, message, help),
        }
    }
}

/// The method that a key of a path item names. Warns of a key that means nothing there.
fn method(key: &str, at: &Location, diagnostics: &mut Diagnostics) -> Option<Method> {
    let method = Method::ALL
        .into_iter()
        .find(|method| method.as_str().eq_ignore_ascii_case(key));
    let known = matches!(
        key,
        "$ref" | "summary" | "description" | "servers" | "parameters"
    );
    if method.is_none() && !known && !key.starts_with("x-") {
        let message = format!("`{key}` is not a method of OpenAPI, so nothing is generated for it");
        diagnostics.warning(at, message, "correct its spelling or its indentation");
    }
    method
}

/// The method that a key of `additionalOperations` names, as it is sent.
fn additional_method(key: &str, at: &Location, diagnostics: &mut Diagnostics) -> Option<Method> {
    let usual = Method::ALL
        .into_iter()
        .find(|method| method.as_str() == key);
    let method = usual.or(ShortName::new(key).map(Method::Other));
    if method.is_none() {
        diagnostics.error(at, format!("`{key}` cannot be a method"), ShortName::RULE);
    }
    method
}

/// Says that the requests under `key`, which the server makes, get no code.
pub(super) fn note_incoming(parent: &Node<'_>, key: &str, diagnostics: &mut Diagnostics) {
    if let Some(node) = parent
        .get(key)
        .filter(|node| node.entries().next().is_some())
    {
        let message = format!("{key} are requests that the server makes, so they get no methods");
        let help = "receive them with a server of your own; schemas under `components` have types";
        diagnostics.warning(&node.location, message, help);
    }
}
