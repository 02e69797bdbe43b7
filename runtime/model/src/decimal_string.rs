//! A decimal string of any length.

use std::fmt;

use rust_decimal::Decimal;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::fit::{self, Misfit};
use super::{decimal, raw};

/// A decimal kept as the text it travels as, since the API sets no limit on its digits.
///
/// Equality is of the text: `1.0` differs from `1`. Use [`Self::to_decimal`] for arithmetic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DecimalString(String);

impl DecimalString {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The exact value, or `None` if the text is no number or has more digits than a [`Decimal`] holds.
    pub fn to_decimal(&self) -> Option<Decimal> {
        decimal::parse_exact(&self.0)
    }
}

impl From<Decimal> for DecimalString {
    fn from(value: Decimal) -> Self {
        Self(value.to_string())
    }
}

impl From<String> for DecimalString {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for DecimalString {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Display for DecimalString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Serialize for DecimalString {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for DecimalString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = raw::read_json(deserializer)?;
        match json.as_bytes().first() {
            Some(b'"') => {}
            Some(b'-' | b'0'..=b'9') => fit::note(Misfit::Loose),
            _ => return Err(D::Error::custom("expected a decimal")),
        }
        Ok(Self(raw::unquoted(&json).into_owned()))
    }
}
