//! Compares what an operation costs, and works out the effect on calls per second.

use super::{Comparison, Kind};
use crate::ir::Cost;
use crate::nexus::tiers::{Rate, Tier};

/// Formulas are compared for every list up to this long.
const LONGEST_LIST: u32 = 1000;

impl Comparison<'_> {
    pub(super) fn cost(&mut self, id: &str, old: &Cost, new: &Cost) {
        let nexus = self.new.nexus;
        let rates = |count: u32| {
            let rate = |cost: &Cost| Tier::Pro.rate(cost.bucket, cost.weight_for(count));
            nexus.then(|| (rate(old), rate(new)))
        };
        let effect = |(was, is): (Rate, Rate)| format!("{was} → {is} calls/s on {}", Tier::Pro);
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
                rates(count).map_or(weights.clone(), |rates| {
                    format!("{weights}, {}", effect(rates))
                })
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
                rates(1).map(effect),
            );
        }
        // A client that charges the old bucket overspends the new one.
        if nexus && old.bucket != new.bucket {
            self.note_with_effect(
                Kind::Bucket,
                id,
                format!("{} → {}", old.bucket, new.bucket),
                true,
                rates(1).map(effect),
            );
        }
    }
}
