//! Reads text, and the JSON text of a value, without copying where the input allows.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::format::Format;

/// Reads a string.
pub(super) struct Text;

impl<'de> DeserializeSeed<'de> for Text {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Text {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    #[inline]
    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(text))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(text.to_owned()))
    }

    /// This is how `csv` gives the name of a column.
    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        self.visit_str(str::from_utf8(bytes).map_err(E::custom)?)
    }
}

/// Reads the name of a struct's field.
pub(super) struct Name;

impl<'de> DeserializeSeed<'de> for Name {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_identifier(Text),
            false => deserializer.deserialize_str(Text),
        }
    }
}

/// Reads any value as its JSON text, so that a number keeps every digit.
///
/// This asks for the text as `serde_json`'s `RawValue` does. That type will not serve here: it
/// either allocates or cannot be read from a `Value`, and it fails inside a user's
/// `#[serde(flatten)]` or `#[serde(tag)]`.
#[inline]
pub(super) fn read_json<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Cow<'de, str>, D::Error> {
    match Format::read_by(&deserializer) {
        Format::Json => {
            deserializer.deserialize_newtype_struct("$serde_json::private::RawValue", Json)
        }
        Format::Csv | Format::Text => Json.visit_newtype_struct(deserializer),
        Format::Binary => Json.visit_newtype_struct(deserializer).map_err(|error| {
            D::Error::custom(format_args!(
                "a union needs a format that stores the type of each value: {error}"
            ))
        }),
    }
}

struct Json;

impl<'de> Visitor<'de> for Json {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        map.next_key::<IgnoredAny>()?;
        map.next_value_seed(Text)
    }

    /// Any other deserializer has no text to give.
    fn visit_newtype_struct<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Self::Value, D::Error> {
        Value::deserialize(deserializer).map(|value| Cow::Owned(value.to_string()))
    }
}

/// The content of `json` if it is a string, and otherwise `json` itself.
#[inline]
pub(super) fn unquoted(json: &str) -> Cow<'_, str> {
    match json
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(text) if text.bytes().any(|byte| byte == b'\\') => {
            serde_json::from_str(json).unwrap_or(Cow::Borrowed(text))
        }
        Some(text) => Cow::Borrowed(text),
        None => Cow::Borrowed(json),
    }
}
