//! Finds the rate-limit markers, and those that are out of place.

use crate::diagnostic::Diagnostics;
use crate::normalise::Node;

/// What the names of the rate-limit extensions start with.
pub(super) const MARKER_PREFIX: &str = "x-nexus-rate-limit-";

/// The markers of `node`, misspelt ones too: a missed marker would be a silent weight of 1.
pub(super) fn markers<'a>(node: &Node<'a>) -> impl Iterator<Item = (&'a str, Node<'a>)> + use<'a> {
    let letters = |key: &'a str| {
        key.chars()
            .filter(char::is_ascii_alphabetic)
            .map(|c| c.to_ascii_lowercase())
    };
    node.entries().filter(move |(key, _)| {
        let mut key = letters(key);
        letters(MARKER_PREFIX).all(|letter| key.next() == Some(letter))
    })
}

pub(super) fn has_marker(operation: &Node<'_>) -> bool {
    markers(operation).next().is_some()
}

/// Reports markers on something that is not an operation.
pub(super) fn refuse_markers(node: &Node<'_>, diagnostics: &mut Diagnostics) {
    for (key, marker) in markers(node) {
        let message = format!("`{key}` has no meaning here");
        diagnostics.error(
            &marker.location,
            message,
            "put it on each operation that it applies to",
        );
    }
}

/// Reports markers that a slip of indentation has put inside a part of an operation.
pub(super) fn refuse_nested_markers(operation: &Node<'_>, diagnostics: &mut Diagnostics) {
    for key in ["parameters", "requestBody", "responses"] {
        if let Some(part) = operation.get(key) {
            refuse_markers(&part, diagnostics);
            for inner in part.items().chain(part.entries().map(|(_, inner)| inner)) {
                refuse_markers(&inner, diagnostics);
            }
        }
    }
}
