//! Reads the rate-limit markers.

use super::formula;
use super::paths::Found;
use crate::diagnostic::Diagnostics;
use crate::ir::{Bucket, Cost, Scheme};
use crate::nexus::{self, MARKER_PREFIX};
use crate::normalise::Node;

/// The markers of `node`, misspelt ones too: a missed marker would be a silent weight of 1.
fn markers<'a>(node: &Node<'a>) -> impl Iterator<Item = (&'a str, Node<'a>)> + use<'a> {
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

pub(super) fn lower(
    found: &Found<'_>,
    security: &[Vec<Scheme>],
    nexus: bool,
    diagnostics: &mut Diagnostics,
) -> Cost {
    let mut cost = Cost {
        weight: u32::from(!(nexus && nexus::is_free(found.method, found.path))),
        formula: None,
        bucket: if nexus && nexus::is_login(found.method, found.path) {
            Bucket::Login
        } else if security.is_empty() || security.iter().any(Vec::is_empty) {
            Bucket::Ip
        } else {
            Bucket::Request
        },
    };
    for (
        key,
        Node {
            value, location, ..
        },
    ) in markers(&found.node)
    {
        let mut report = |message: String, help: &str| diagnostics.error(&location, message, help);
        match key.strip_prefix(MARKER_PREFIX) {
            Some("weight") => match value
                .as_f64()
                .filter(|weight| f64::from(*weight as u32) == *weight)
            {
                Some(weight) => cost.weight = weight as u32,
                None => report(
                    format!(
                        "the weight {value} is not a whole number from 0 to {}",
                        u32::MAX
                    ),
                    "write a number such as `5`, without quotes",
                ),
            },
            Some("weight-formula") => match value.as_str().map(formula::parse) {
                Some(Ok(formula)) => cost.formula = Some(formula),
                Some(Err(why)) => report(format!("the formula {why}"), formula::GRAMMAR),
                None => report("the formula must be a string".to_owned(), formula::GRAMMAR),
            },
            Some("class") => match value
                .as_str()
                .and_then(|class| nexus::bucket_of_class(class, found.method))
            {
                Some(bucket) => cost.bucket = bucket,
                None => report(
                    format!("unknown rate-limit class {value}"),
                    "use `trading`, or one of the buckets `request`, `order`, `cancel`, `ip` and `login`",
                ),
            },
            _ => report(
                format!("unknown rate-limit marker `{key}`"),
                &format!(
                    "the markers are `{MARKER_PREFIX}` with `weight`, `weight-formula` or `class`"
                ),
            ),
        }
    }
    if let Some(constant) = cost
        .formula
        .as_ref()
        .filter(|formula| formula.variable.is_none())
    {
        cost.weight = constant.weight(0);
    }
    cost
}
