//! A module for each document in `documents/`, whose `x-expect` says what the tests check.

/// A value that a document lists for one of its schemas.
pub struct Example {
    /// The document and the schema.
    pub source: &'static str,
    /// The value.
    pub json: &'static str,
    /// Decodes JSON as the schema's type, and encodes it again.
    pub round_trip: fn(&str) -> serde_json::Result<String>,
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));
