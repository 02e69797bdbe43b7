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

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::Error;
    use crate::ir::Bucket::*;
    use crate::lower::tests::{NEXUS, assert_each_is_reported, lower_paths};
    use crate::settings::Settings;

    #[test]
    fn costs_follow_the_markers_and_the_route() {
        for (title, path, method, fields, want) in [
            (
                NEXUS,
                "/fills",
                "get",
                "security: [{key: []}]",
                (1, Request),
            ),
            (
                NEXUS,
                "/fills",
                "get",
                "security: [{key: []}], X-weight: 5.0",
                (5, Request),
            ),
            (NEXUS, "/fills", "get", "X-weight-formula: 2 * 3", (6, Ip)),
            (NEXUS, "/fills", "get", "security: [{key: []}, {}]", (1, Ip)),
            (NEXUS, "/orders", "delete", "X-class: trading", (1, Cancel)),
            (NEXUS, "/orders", "patch", "X-class: trading", (1, Order)),
            (
                NEXUS,
                "/orders",
                "post",
                "X-class: cancel, X-weight: 0",
                (0, Cancel),
            ),
            (NEXUS, "/auth/login", "post", "security: []", (1, Login)),
            (
                NEXUS,
                "/api/v1/account/rate-limit",
                "get",
                "security: [{key: []}]",
                (0, Request),
            ),
            ("Other", "/auth/login", "post", "security: []", (1, Ip)),
            (
                "Other",
                "/account/rate-limit",
                "get",
                "security: [{key: []}]",
                (1, Request),
            ),
        ] {
            let paths = format!("{path}: {{{method}: {{{fields}, OK}}}}");
            let (api, diagnostics) = lower_paths(title, &paths, &Settings::default());
            let cost = &api.operations[0].cost;
            assert_eq!((cost.weight, cost.bucket), want, "{paths}");
            assert_eq!(diagnostics.to_string(), "", "{paths}");
        }
    }

    #[test]
    fn each_flaw_gets_one_message_at_its_place() {
        #[rustfmt::skip]
        let flaws = [
            ("/a", "X-weight: '5'", Error, "-weight", "not a whole number"),
            ("/a", "X-weight: -1", Error, "-weight", "not a whole number"),
            ("/a", "X-weight: 1.5", Error, "-weight", "not a whole number"),
            ("/a", "X-weight: 4294967296", Error, "-weight", "not a whole number"),
            ("/a", "X-weight: null", Error, "-weight", "not a whole number"),
            ("/a", "X-class: heavy", Error, "-class", "unknown rate-limit class"),
            ("/a", "X-burst: 2", Error, "-burst", "unknown rate-limit marker"),
            ("/a", "x-nexus-ratelimit-weight: 2", Error, "-weight", "unknown rate-limit marker"),
            ("/a", "X-weight-formula: sqrt(4)", Error, "-formula", "unknown function"),
        ];
        assert_each_is_reported(&flaws);
    }
}
