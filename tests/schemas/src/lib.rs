//! Two clients that are compiled for their types.
//!
//! `SCHEMA_SEED` and `SCHEMA_CASES` choose another random document at build time.

/// Decodes JSON as some type, and encodes it again.
pub type RoundTrip = fn(&str) -> serde_json::Result<String>;

/// The random document.
pub const DOCUMENT: &str = include_str!(concat!(env!("OUT_DIR"), "/document.json"));

/// What was generated from it.
pub mod random {
    include!(concat!(env!("OUT_DIR"), "/random/mod.rs"));
}

/// The client of `documents/shapes.yaml`.
pub mod shapes {
    include!(concat!(env!("OUT_DIR"), "/shapes/mod.rs"));
}

/// The round trip through each of the schemas `Case0`, `Case1`...
pub const CASES: &[RoundTrip] = &include!(concat!(env!("OUT_DIR"), "/cases.rs"));

fn round_trip<T>(json: &str) -> serde_json::Result<String>
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    serde_json::to_string(&serde_json::from_str::<T>(json)?)
}
