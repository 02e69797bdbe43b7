//! Reads the rate-limit markers.

use super::formula;
use super::markers::{MARKER_PREFIX, markers};
use super::paths::FoundOperation;
use crate::diagnostic::Diagnostics;
use crate::ir::{Bucket, Cost, Method, Scheme};
use crate::nexus::Vendor;
use crate::normalise::Node;

pub(super) fn lower(
    found: &FoundOperation<'_>,
    security: &[Vec<Scheme>],
    vendor: Vendor,
    diagnostics: &mut Diagnostics,
) -> Cost {
    let is_public = security.is_empty() || security.iter().any(Vec::is_empty);
    let usual = if is_public {
        Bucket::Ip
    } else {
        Bucket::Request
    };
    let own = vendor.unmarked_bucket(found.method, found.path);
    let mut cost = Cost {
        weight: vendor.unmarked_weight(found.method, found.path),
        formula: None,
        bucket: own.unwrap_or(usual),
    };
    for (key, marker) in markers(&found.node) {
        let Node {
            value, location, ..
        } = &marker;
        let mut report = |message: String, help: &str| diagnostics.error(location, message, help);
        match key.strip_prefix(MARKER_PREFIX) {
            Some("weight") => cost.weight = weight(&marker, diagnostics).unwrap_or(cost.weight),
            Some("weight-formula") => match value.as_str().map(formula::parse) {
                Some(Ok(formula)) => cost.formula = Some(formula),
                Some(Err(why)) => report(format!("the formula {why}"), formula::GRAMMAR),
                None => report("the formula must be a string".to_owned(), formula::GRAMMAR),
            },
            Some("class") => match value
                .as_str()
                .and_then(|class| bucket_of_class(class, found.method))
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

/// The weight that `node` holds.
pub(super) fn weight(node: &Node<'_>, diagnostics: &mut Diagnostics) -> Option<u32> {
    let weight = (node.value.as_f64()).filter(|weight| f64::from(*weight as u32) == *weight);
    if weight.is_none() {
        let message = format!(
            "the weight {} is not a whole number from 0 to {}",
            node.value,
            u32::MAX
        );
        diagnostics.error(
            &node.location,
            message,
            "write a number such as `5`, without quotes",
        );
    }
    weight.map(|weight| weight as u32)
}

/// The bucket that a class names. Orders and cancels share a class, and only the method parts them.
fn bucket_of_class(class: &str, method: Method) -> Option<Bucket> {
    match class {
        "trading" if method == Method::Delete => Some(Bucket::Cancel),
        "trading" => Some(Bucket::Order),
        "key" | "owner" => Some(Bucket::Request),
        _ => Bucket::ALL
            .into_iter()
            .find(|bucket| bucket.as_str() == class),
    }
}
