//! Compares what an operation costs, and works out the effect on calls per second.

use super::{Comparison, Kind};
use crate::ir::{Api, Cost, Window};
use crate::nexus::tiers::Tier;

/// Formulas are compared for every list up to this long.
const LONGEST_LIST: u32 = 1000;

impl Comparison<'_> {
    pub(super) fn cost(&mut self, id: &str, old: &Cost, new: &Cost) {
        let (before, after) = (self.old, self.new);
        let effect = |count: u32| {
            let on_tier = |cost: &Cost| Tier::Pro.rate(cost.bucket, cost.weight_for(count));
            let in_window = |api: &Api, cost: &Cost| {
                Some(Window::find(&api.windows, cost.bucket)?.rate(cost.weight_for(count)))
            };
            Some(match after.nexus {
                true => format!(
                    "{} → {} calls/s on {}",
                    on_tier(old),
                    on_tier(new),
                    Tier::Pro
                ),
                false => format!(
                    "calls: {} → {}",
                    in_window(before, old)?,
                    in_window(after, new)?
                ),
            })
        };
        let terms = |cost: &Cost| cost.formula.as_ref().map(|formula| formula.term.clone());
        if terms(old) != terms(new) {
            let text = |cost: &Cost| {
                cost.formula
                    .as_ref()
                    .map_or(cost.weight.to_string(), |formula| {
                        format!("`{}`", formula.source)
                    })
            };
            let first = |test: fn(&u32, &u32) -> bool| {
                (1..=LONGEST_LIST)
                    .find(|&count| test(&old.weight_for(count), &new.weight_for(count)))
            };
            let dearer = first(u32::lt);
            let example = dearer.or_else(|| first(u32::ne)).map(|count| {
                let weights = format!(
                    "a list of {count} costs {} → {}",
                    old.weight_for(count),
                    new.weight_for(count)
                );
                effect(count).map_or(weights.clone(), |effect| format!("{weights}, {effect}"))
            });
            self.note_with_effect(
                Kind::Formula,
                id,
                format!("{} → {}", text(old), text(new)),
                dearer.is_some(),
                example,
            );
        } else if old.formula.is_none() && old.weight != new.weight {
            self.note_with_effect(
                Kind::Weight,
                id,
                format!("{} → {}", old.weight, new.weight),
                new.weight > old.weight,
                effect(1),
            );
        }
        // A client that charges the old bucket overspends the new one.
        if (after.nexus || !after.windows.is_empty()) && old.bucket != new.bucket {
            self.note_with_effect(
                Kind::Bucket,
                id,
                format!("{} → {}", old.bucket, new.bucket),
                true,
                effect(1),
            );
        }
    }
}
