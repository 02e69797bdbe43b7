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

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::Error;
    use crate::lower::tests::{NEXUS, lower_paths};
    use crate::settings::Settings;

    #[test]
    fn a_marker_outside_an_operation_is_an_error() {
        for paths in [
            "X-weight: 5",
            "/a: {X-weight: 5, get: {OK}}",
            "/a: {get: {responses: {'204': {}, X-weight: 5}}}",
            "/a: {get: {responses: {'204': {X-weight: 5}}}}",
            "/a: {get: {parameters: [{name: b, in: query, schema: {}, X-weight: 5}], OK}}",
            "/a: {put: {requestBody: {content: {text/plain: {}}, X-weight: 5}, OK}}",
            "/a: {get: {$ref: '#/paths/~1z/get', X-weight: 5}}",
        ] {
            let (_, diagnostics) = lower_paths(NEXUS, paths, &Settings::default());
            let error = diagnostics.iter().find(|found| found.severity == Error);
            assert!(error.expect(paths).message.contains("-weight`"), "{paths}");
        }
    }
}
