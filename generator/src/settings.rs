//! What shapes the generated code.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::diagnostic::Location;

/// What shapes the generated code. The keys of `nexusgen.toml` have the same names.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The operations to generate.
    pub select: Select,
    /// Rust names to use in place of the document's.
    pub rename: Rename,
    /// The user's own Rust types to use in place of generated ones.
    pub types: TypeMappings,
    /// Where the settings were written, for reporting an entry that matches nothing.
    pub origin: Location,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            select: Select::default(),
            rename: Rename::default(),
            types: TypeMappings::default(),
            origin: Location::file("settings"),
        }
    }
}

/// The operations to generate: those named here or tagged so, or all if both lists are empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Select {
    /// By `operationId`.
    pub operations: Vec<String>,
    /// By tag.
    pub tags: Vec<String>,
}

impl Select {
    /// Whether nothing is left out, in which case unused schemas are kept too.
    pub fn is_everything(&self) -> bool {
        self.operations.is_empty() && self.tags.is_empty()
    }
}

/// Rust names to use in place of the document's. Nothing changes on the wire.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rename {
    /// From `operationId` to the name of the method.
    pub operations: BTreeMap<String, String>,
    /// From the name under `components/schemas` to the name of the type.
    pub schemas: BTreeMap<String, String>,
}

/// The user's own Rust types, each written as a path such as `chrono::DateTime<chrono::Utc>`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TypeMappings {
    /// By name under `components/schemas`.
    pub schemas: BTreeMap<String, String>,
    /// By `format`.
    pub formats: BTreeMap<String, String>,
}
