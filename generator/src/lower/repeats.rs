//! Bounds what operations repeat of the parts that they share.
//!
//! A shared parameter, reply or path item is read and emitted once for each use, so a small document
//! could otherwise ask for work that grows with its square.

use std::collections::HashMap;

use serde_json::Value;

use crate::diagnostic::{Diagnostics, Location};
use crate::load::tree::{VALUE_WEIGHT, measure};
use crate::normalise::Node;

/// What any document may repeat, in the weights of [`measure`].
const ALLOWANCE: usize = 16 << 20;

/// How many times its own weight a document may repeat besides.
const TIMES_OWN_WEIGHT: usize = 4;

/// A schema becomes one type however often it is used, and is only compared again.
const SCHEMA_DISCOUNT: usize = 32;

pub(super) struct Repeats<'a> {
    /// The document, until its weight has been added to `allowed`. Few need it.
    unweighed: Option<&'a Value>,
    allowed: usize,
    spent: usize,
    /// By the identity of each part that has been used.
    weights: HashMap<usize, usize>,
}

impl<'a> Repeats<'a> {
    pub fn new(document: &'a Value) -> Self {
        Self {
            unweighed: Some(document),
            allowed: ALLOWANCE,
            spent: 0,
            weights: HashMap::new(),
        }
    }

    pub fn is_past_limit(&self) -> bool {
        self.spent > self.allowed
    }

    /// Counts a use of a part that may be shared, and says whether it may be read. The first is free.
    pub fn admit(&mut self, part: &Node<'_>, diagnostics: &mut Diagnostics) -> bool {
        match self.weights.get(&part.identity()) {
            Some(&weight) => self.spend(weight, &part.location, diagnostics),
            None => drop(self.weights.insert(part.identity(), weight(part.value))),
        }
        !self.is_past_limit()
    }

    /// Counts names that an operation's code lists, though they are written elsewhere.
    pub fn admit_names<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str>,
        at: &Location,
        diagnostics: &mut Diagnostics,
    ) {
        let weight = names.map(|name| 2 * VALUE_WEIGHT + name.len()).sum();
        self.spend(weight, at, diagnostics);
    }

    fn spend(&mut self, weight: usize, at: &Location, diagnostics: &mut Diagnostics) {
        if self.is_past_limit() {
            return;
        }
        self.spent += weight;
        if self.is_past_limit() {
            let own = self
                .unweighed
                .take()
                .map_or(0, |document| measure(document).0);
            self.allowed += TIMES_OWN_WEIGHT * own;
        }
        if self.is_past_limit() {
            let message = format!(
                "with this, what operations repeat of shared parts is past the limit of {} MiB plus {TIMES_OWN_WEIGHT} times the document",
                ALLOWANCE >> 20
            );
            let help = "shorten the shared part, or remove the operations that you do not use, with an overlay";
            diagnostics.error(at, message, help);
        }
    }
}

/// What one more use of a part costs. Its examples are never read.
fn weight(part: &Value) -> usize {
    let entry = |(key, value): (&String, &Value)| {
        key.len()
            + match key.as_str() {
                "example" | "examples" => VALUE_WEIGHT,
                "schema" => VALUE_WEIGHT + measure(value).0 / SCHEMA_DISCOUNT,
                _ => weight(value),
            }
    };
    match part {
        Value::Object(object) => VALUE_WEIGHT + object.iter().map(entry).sum::<usize>(),
        Value::Array(list) => VALUE_WEIGHT + list.iter().map(weight).sum::<usize>(),
        plain => measure(plain).0,
    }
}
