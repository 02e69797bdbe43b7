//! A decimal string of any length.

use std::fmt;

use rust_decimal::Decimal;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::codec::{Codec, Form, Usual};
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
        Self(decimal::without_negative_zero(value).to_string())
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
        let is_zero =
            |digits: &&str| digits.contains('0') && digits.trim_matches(['0', '.']).is_empty();
        let zero = self.0.strip_prefix('-').filter(is_zero);
        serializer.serialize_str(zero.unwrap_or(&self.0))
    }
}

impl<'de> Deserialize<'de> for DecimalString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = decimal::read_digits(deserializer)?;
        match json.as_bytes().first() {
            Some(b'"') => {}
            Some(b'-' | b'0'..=b'9') => fit::note(Misfit::Loose),
            _ => return Err(D::Error::custom("expected a decimal")),
        }
        Ok(Self(raw::unquoted(&json).into_owned()))
    }
}

impl Codec<DecimalString> for Form<Usual> {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DecimalString, D::Error> {
        DecimalString::deserialize(deserializer)
    }

    fn read_or_blank<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<DecimalString>, D::Error> {
        let value = DecimalString::deserialize(deserializer)?;
        if value.0.is_empty() {
            fit::note(Misfit::Bent);
            return Ok(None);
        }
        Ok(Some(value))
    }

    fn write<S: Serializer>(value: &DecimalString, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }
}
