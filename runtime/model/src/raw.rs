//! Reads text, and the JSON text of a value, without copying where the input allows.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Reads an enum of strings.
#[inline]
pub fn read_enum<'de, T: for<'a> From<&'a str>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Text.deserialize(deserializer).map(|text| T::from(&text))
}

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
    deserializer.deserialize_newtype_struct("$serde_json::private::RawValue", Json)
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
        serde_json::Value::deserialize(deserializer).map(|value| Cow::Owned(value.to_string()))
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
