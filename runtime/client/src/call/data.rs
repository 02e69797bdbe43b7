//! A value's JSON, taken apart one level at a time.
//!
//! Going through JSON text keeps every digit of a number and the order of an object's members.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// One level of a JSON value. Members are JSON text, and null members are left out of a map.
pub(super) enum Data<'a> {
    Null,
    Scalar(Cow<'a, str>),
    List(Vec<&'a str>),
    Map(Vec<(String, &'a str)>),
}

impl<'a> Data<'a> {
    /// Reads the compact JSON that `serde_json` wrote.
    pub fn parse(json: &'a str) -> Result<Self, String> {
        let data = match json.as_bytes().first() {
            Some(b'n') => Ok(Self::Null),
            Some(b'"') if json.contains('\\') => {
                serde_json::from_str(json).map(|text| Self::Scalar(Cow::Owned(text)))
            }
            Some(b'"') => Ok(Self::Scalar(json.trim_matches('"').into())),
            Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(json)
                .map(|items| Self::List(items.into_iter().map(RawValue::get).collect())),
            Some(b'{') => serde_json::Deserializer::from_str(json)
                .deserialize_map(Members)
                .map(Self::Map),
            _ => Ok(Self::Scalar(json.into())),
        };
        data.map_err(|why| why.to_string())
    }

    /// The text of a scalar, or the JSON of a list or map, which no flat style can take apart.
    pub fn text(json: &'a str) -> Result<Cow<'a, str>, String> {
        if json.starts_with(['[', '{']) {
            return Ok(json.into());
        }
        match Self::parse(json)? {
            Self::Scalar(text) => Ok(text),
            _ => Err(NO_VALUE.into()),
        }
    }
}

/// Why a null cannot be written.
pub(super) const NO_VALUE: &str = "holds a null, which only JSON can carry";

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<String, Option<&RawValue>>()? {
            members.extend(value.map(|value| (key, value.get())));
        }
        Ok(members)
    }
}
