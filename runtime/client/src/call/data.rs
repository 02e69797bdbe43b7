//! A value's JSON, taken apart one level at a time.
//!
//! Going through JSON text keeps every digit of a number and the order of an object's members.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::model::support::Codec;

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
            Some(b'-' | b'0'..=b'9') => return plain_number(json).map(Self::Scalar),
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

/// A JSON number as people write it: with no exponent, no `.0` and no sign on zero.
fn plain_number(json: &str) -> Result<Cow<'_, str>, String> {
    /// More than any float has.
    const MAX_EXPONENT: usize = 400;

    let (mantissa, exponent) = json.split_once(['e', 'E']).unwrap_or((json, ""));
    let mantissa = mantissa.strip_suffix(".0").unwrap_or(mantissa);
    let (sign, unsigned) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let is_zero = unsigned.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    match exponent {
        _ if is_zero && !(sign.is_empty() && exponent.is_empty()) => return Ok("0".into()),
        "" => return Ok(mantissa.into()),
        _ => {}
    }
    let exponent = exponent.parse::<isize>().ok();
    let exponent = exponent.filter(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT);
    let exponent = exponent.ok_or("holds a number that is too long to write out")?;
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    // With enough zeros on both sides, the point falls among the digits.
    let zeros = "0".repeat(exponent.unsigned_abs());
    let digits = [&zeros, whole, fraction, &zeros].concat();
    let (whole, fraction) =
        digits.split_at((zeros.len() + whole.len()).saturating_add_signed(exponent));
    let (whole, fraction) = (
        whole.trim_start_matches('0'),
        fraction.trim_end_matches('0'),
    );
    let point = if fraction.is_empty() { "" } else { "." };
    Ok(format!("{sign}{whole:0>1}{point}{fraction}").into())
}

/// `value` as the codec `C` writes it.
pub fn coded<C: Codec<T>, T>(value: &T) -> impl Serialize {
    struct Coded<'a, C, T>(&'a T, PhantomData<C>);

    impl<C: Codec<T>, T> Serialize for Coded<'_, C, T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            C::write(self.0, serializer)
        }
    }
    Coded::<C, T>(value, PhantomData)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_plainly() {
        for (json, want) in [
            ("5.0", "5"),
            ("-8.12e-6", "-0.00000812"),
            ("1e+21", "1000000000000000000000"),
            ("12.50E1", "125"),
            ("-0.0", "0"),
            ("-0.00", "0"),
            ("0e5", "0"),
            ("1.50", "1.50"),
            ("100", "100"),
            (r#""1e5""#, "1e5"),
        ] {
            assert_eq!(Data::text(json).unwrap(), want);
        }
        assert!(Data::text("1e999999999").is_err());
    }

    #[test]
    fn a_float_keeps_its_value() {
        for step in 1..5000_u64 {
            let float = f64::from_bits(step.wrapping_mul(0x9E37_79B9_7F4A_7C15));
            if float.is_finite() {
                let json = serde_json::to_string(&float).unwrap();
                let text = Data::text(&json).unwrap();
                assert!(
                    !text.contains('e') && text.parse() == Ok(float),
                    "{json}: {text}"
                );
            }
        }
    }
}
