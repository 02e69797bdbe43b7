//! Reads `[limits]`, and the extensions that it names.

use std::collections::HashSet;

use super::cost;
use super::paths::FoundOperation;
use crate::diagnostic::Diagnostics;
use crate::ir::{Bucket, Cost, ShortName, Window};
use crate::names;
use crate::normalise::Node;
use crate::settings::{Limits, Settings};

const DAY_MILLIS: u64 = 24 * 3_600_000;

/// The buckets that the settings name.
pub(super) fn windows(
    settings: &Settings,
    root: &Node<'_>,
    operations: &[FoundOperation<'_>],
    diagnostics: &mut Diagnostics,
) -> Vec<Window> {
    let Some(limits) = &settings.limits else {
        return Vec::new();
    };
    let at = settings.origin.join("limits");
    for (key, extension) in [("weight", &limits.weight), ("bucket", &limits.bucket)] {
        let Some(extension) = extension else { continue };
        if operations
            .iter()
            .all(|found| found.node.get(extension).is_none())
        {
            let help = "spell it as the document does, or add it with an overlay";
            diagnostics.error(
                &at.join(key),
                format!("no operation has `{extension}`"),
                help,
            );
        }
        let items = root
            .get("paths")
            .into_iter()
            .flat_map(|paths| paths.entries());
        for misplaced in items
            .filter_map(|(_, item)| item.get(extension))
            .chain(root.get(extension))
        {
            let help = "put it on each operation that it applies to";
            diagnostics.error(
                &misplaced.location,
                format!("`{extension}` has no meaning here"),
                help,
            );
        }
    }
    let at = at.join("buckets");
    if limits.buckets.is_empty() {
        diagnostics.error(
            &at,
            "there is no bucket",
            r#"add one such as `All = { weight = 100, per = "1m" }`"#,
        );
    }
    let (mut windows, mut variants) = (Vec::new(), HashSet::from(["ALL".to_owned()]));
    for (name, budget) in &limits.buckets {
        let mut report =
            |message: &str, help: &str| diagnostics.error(&at.join(name), message, help);
        match (ShortName::new(name), millis(&budget.per)) {
            (None, _) => report("this cannot be the name of a bucket", ShortName::RULE),
            _ if !variants.insert(names::pascal(name)) => report(
                "another bucket has the same name in Rust",
                "rename one of them",
            ),
            _ if budget.weight == 0 => report("the budget is 0", "give a `weight` of at least 1"),
            (_, None) => report(
                &format!("`{}` is not a period of up to a year", budget.per),
                "write a whole number and `ms`, `s`, `m`, `h` or `d`, such as `10s`",
            ),
            (Some(name), Some(millis)) => windows.push(Window {
                name,
                weight: budget.weight,
                per: budget.per.clone(),
                millis,
            }),
        }
    }
    windows
}

fn millis(period: &str) -> Option<u64> {
    let (count, unit) = period.split_at(period.find(|c: char| !c.is_ascii_digit())?);
    let units = [
        ("ms", 1),
        ("s", 1_000),
        ("m", 60_000),
        ("h", 3_600_000),
        ("d", DAY_MILLIS),
    ];
    let (_, unit) = units.into_iter().find(|(name, _)| *name == unit)?;
    (count.parse::<u64>().ok()?.checked_mul(unit))
        .filter(|millis| (1..=366 * DAY_MILLIS).contains(millis))
}

/// Gives `cost` the weight and the bucket that `operation` has under `limits`.
pub(super) fn apply(
    cost: &mut Cost,
    operation: &Node<'_>,
    limits: &Limits,
    windows: &[Window],
    diagnostics: &mut Diagnostics,
) {
    let extension = |name: &Option<String>| operation.get(name.as_deref()?);
    let weight = extension(&limits.weight);
    cost.weight = (weight
        .as_ref()
        .and_then(|node| cost::weight(node, diagnostics)))
    .unwrap_or(cost.weight);
    let window = match extension(&limits.bucket) {
        None => windows.first(),
        Some(node) => {
            if !limits.buckets.keys().any(|name| node.value == name) {
                let known = Vec::from_iter(limits.buckets.keys().map(|name| format!("`{name}`")));
                let help = format!("use {}, or add it to `[limits]`", known.join(" or "));
                diagnostics.error(
                    &node.location,
                    format!("unknown bucket {}", node.value),
                    help,
                );
            }
            windows.iter().find(|it| node.value == it.name.as_str())
        }
    };
    let Some(window) = window else { return };
    cost.bucket = Bucket::Named(window.name);
    if cost.weight_for(1) > window.weight {
        diagnostics.error(
            &weight.as_ref().unwrap_or(operation).location,
            format!(
                "a weight of {} can never fit the bucket `{}`, which holds {}",
                cost.weight_for(1),
                cost.bucket,
                window.weight
            ),
            "correct the weight or the budget, or leave the operation out with `[select]`",
        );
    }
}
