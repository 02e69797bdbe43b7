//! What shapes the generated code.

use std::collections::BTreeMap;

use indexmap::IndexMap;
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
    /// The rate limits of an API other than Nexus.
    pub limits: Option<Limits>,
    /// What the user's signer supplies.
    pub signer: Option<Signer>,
    /// How operations give their pages, by `operationId`. `*` stands for each other one that it fits.
    pub pages: BTreeMap<String, Pages>,
    /// Where the settings were written, for reporting an entry that matches nothing.
    pub origin: Location,
}

impl Settings {
    /// The parameters that the user's signer supplies.
    pub(crate) fn signed_parameters(&self) -> &[String] {
        self.signer.as_ref().map_or(&[], |it| &it.parameters)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            select: Select::default(),
            rename: Rename::default(),
            types: TypeMappings::default(),
            limits: None,
            signer: None,
            pages: BTreeMap::new(),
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

/// The rate limits of an API other than Nexus.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The extension that holds an operation's weight. Without it, the weight is 1.
    pub weight: Option<String>,
    /// The extension that names an operation's bucket. Without it, the bucket is the first.
    pub bucket: Option<String>,
    /// Each bucket's budget.
    pub buckets: IndexMap<String, Budget>,
}

/// The most weight in a period.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// The weight.
    pub weight: u32,
    /// The period, such as `10s`.
    pub per: String,
}

/// What the user's signer supplies.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signer {
    /// Query and header parameters. They are no arguments, and only the operations that have one are signed.
    #[serde(default)]
    pub parameters: Vec<String>,
}

/// How an operation gives its pages. A place in the reply is a JSON pointer.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pages {
    /// Where the list is, unless it is the whole reply.
    #[serde(default)]
    pub items: String,
    /// The query parameter that takes a cursor.
    pub cursor: Option<String>,
    /// Where the reply has the next cursor.
    pub next: Option<String>,
    /// Or the header that has it.
    pub next_header: Option<String>,
    /// The query parameter that takes a page's number.
    pub page: Option<String>,
    /// The number of the first page.
    pub first: Option<u32>,
    /// The query parameter that takes how many items to pass over.
    pub offset: Option<String>,
    /// Whether a `Link` header leads to the next page.
    #[serde(default)]
    pub link: bool,
}
