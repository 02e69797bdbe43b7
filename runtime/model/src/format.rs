//! The serde formats that need something of their own.

use std::any::type_name;

/// A kind of format, as far as it changes how a value is read or written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// `serde_json`, which alone gives and takes the text of a number.
    Json,
    /// `csv`, where every row needs every column, and a cell has no type until one is asked for.
    Csv,
    /// TOML, YAML and the like.
    Text,
    /// One that may store neither the names of fields nor the types of values.
    Binary,
}

impl Format {
    /// The format whose errors are `E`. Serde does not say which format is at work, but adapters
    /// such as `flatten` keep its error type.
    #[inline]
    pub(super) fn of<E>(is_human_readable: bool) -> Self {
        match type_name::<E>() {
            name if name == type_name::<serde_json::Error>() => Self::Json,
            name if name.starts_with("csv::") || name.starts_with("csv_async::") => Self::Csv,
            _ if is_human_readable => Self::Text,
            _ => Self::Binary,
        }
    }

    #[inline]
    pub(super) fn read_by<'de, D: serde::Deserializer<'de>>(deserializer: &D) -> Self {
        Self::of::<D::Error>(deserializer.is_human_readable())
    }

    #[inline]
    pub(super) fn written_by<S: serde::Serializer>(serializer: &S) -> Self {
        Self::of::<S::Error>(serializer.is_human_readable())
    }
}
