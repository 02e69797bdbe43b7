//! Keeps the work of lowering in proportion to the document.
//!
//! What a schema says is repeated in every type that extends it, so a small document can ask for
//! types that grow with its square. Reading a schema earns steps, and repeating one spends them.

use super::Schemas;
use crate::diagnostic::Location;
use crate::ir::types::{Shape, Type, TypeId};
use crate::normalise::Schema;

/// How deeply schemas without names may nest.
pub(super) const MAX_DEPTH: usize = 64;

/// How many schemas in a row may each extend the next, or be another name for it or for a list of it.
pub(super) const MAX_CHAIN: usize = 256;

/// The steps that any document may take.
pub(super) const SPARE_STEPS: usize = 2_000_000;

/// What each schema, property, constant and branch of the document adds to that.
const STEPS_PER_ENTRY: usize = 32;

/// What it costs to write a field or a variant.
pub(super) const STEPS_PER_MEMBER: usize = 8;

/// How much text counts as one entry, or costs one step to repeat.
pub(super) const BYTES_PER_STEP: usize = 16;

impl Schemas<'_> {
    /// Adds the steps that come with `schema`, which has just been read.
    pub(super) fn earn(&mut self, schema: &Schema<'_>) {
        let keywords = schema.node.value.as_object().into_iter().flatten();
        let entries = keywords.map(|(_, value)| match value {
            serde_json::Value::String(text) => text.len() / BYTES_PER_STEP,
            serde_json::Value::Array(items) => items.len(),
            serde_json::Value::Object(entries) => entries.len(),
            _ => 0,
        });
        if let Some(steps) = &mut self.steps_left {
            *steps += STEPS_PER_ENTRY * (1 + entries.sum::<usize>());
        }
    }

    /// Takes `steps` for work on the schema `at`, and says whether lowering goes on.
    pub(super) fn spend(&mut self, steps: usize, at: &Location) -> bool {
        match self.steps_left.map(|left| left.checked_sub(steps)) {
            Some(None) => self.refuse(
                at,
                "the types would repeat the document's schemas more often than the limit allows",
                "refer to large schemas from a property instead of extending them, or select fewer operations",
            ),
            left => self.steps_left = left.flatten(),
        }
        !self.has_stopped()
    }

    /// Whether a limit was passed. From then on every schema is loose JSON, and nothing is written.
    pub(super) fn has_stopped(&self) -> bool {
        self.steps_left.is_none()
    }

    pub(super) fn refuse_chain(&mut self, at: &Location) {
        self.refuse(
            at,
            &format!("this starts a chain of references longer than the limit of {MAX_CHAIN}"),
            "refer to the schema at its end directly",
        );
    }

    /// Refuses `id` if it is an alias of an alias too many times over.
    pub(super) fn limit_aliases(&mut self, id: TypeId) {
        if self.types.cores(&Type::Named(id)).nth(MAX_CHAIN).is_some() {
            self.types[id].shape = Shape::Alias(Type::Any);
            self.refuse_chain(&self.types[id].location.clone());
        }
    }

    fn refuse(&mut self, at: &Location, message: &str, help: &str) {
        if self.steps_left.take().is_some() {
            self.diagnostics.error(at, message, help);
        }
    }
}
