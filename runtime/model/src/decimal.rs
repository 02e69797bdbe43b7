//! Exact decimals in JSON, as strings or as numbers, and floats.
//!
//! `rust_decimal`'s own serde support reads numbers through `f64`, and any crate in a build can
//! change what it writes by turning on a feature.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::codec::{Codec, With};
use super::fit::{self, Misfit};
use super::{Maybe, raw};

/// Marks decimals that are written as JSON strings. Numbers are read too.
pub type AsString = Form<true>;

/// Marks decimals that are written as JSON numbers, of which strings are read too, and floats.
pub type AsNumber = Form<false>;

/// The codec for decimals, and for lists, maps and options of them.
pub struct Form<const QUOTED: bool>;

impl<const QUOTED: bool> Codec<Decimal> for Form<QUOTED> {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
        let json = raw::read_json(deserializer)?;
        let is_string = json.starts_with('"');
        if is_string != QUOTED {
            fit::note(Misfit::Loose);
        }
        let parsed = if is_string {
            parse_exact(&raw::unquoted(&json))
        } else {
            parse_number(&json)
        };
        parsed.ok_or_else(|| D::Error::custom(NOT_DECIMAL))
    }

    fn write<S: Serializer>(value: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
        if QUOTED {
            return serializer.collect_str(value);
        }
        if let (0, Ok(whole)) = (value.scale(), i64::try_from(value.mantissa())) {
            return serializer.serialize_i64(whole);
        }
        // Every format takes a float, so use one where it prints as the same digits.
        let text = value.to_string();
        match text.parse::<f64>() {
            Ok(float) if (1e-4..1e15).contains(&float.abs()) && float.to_string() == text => {
                serializer.serialize_f64(float)
            }
            _ => RawValue::from_string(text)
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}

/// A float rounds a large integer, so in a union a branch that keeps it whole is the better one.
impl Codec<f64> for AsNumber {
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let value = f64::deserialize(deserializer)?;
        if value.abs() >= LARGEST_EXACT {
            fit::note(Misfit::Lost);
        }
        Ok(value)
    }

    fn write<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        // `serde_json` would write `null`, which may well mean "clear it".
        if !value.is_finite() {
            return Err(S::Error::custom(format_args!("JSON has no number {value}")));
        }
        serializer.serialize_f64(*value)
    }
}

const NOT_DECIMAL: &str = "expected a decimal of at most 29 digits, 28 of them after the point";

/// Parses plain or scientific notation, unless a digit would be lost.
#[inline]
pub(super) fn parse_exact(text: &str) -> Option<Decimal> {
    Decimal::from_str_exact(text).ok().or_else(|| {
        let (value, is_exact) = parse_rounded(text)?;
        is_exact.then_some(value)
    })
}

/// A JSON number often comes from a float, whose noise past the 28th place is rounded away.
#[inline]
fn parse_number(text: &str) -> Option<Decimal> {
    Decimal::from_str_exact(text)
        .ok()
        .or_else(|| Some(parse_rounded(text)?.0))
}

/// The nearest decimal to `text`, and whether it is equal to it.
fn parse_rounded(text: &str) -> Option<(Decimal, bool)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (sign, unsigned) = mantissa.split_at(usize::from(mantissa.starts_with(['-', '+'])));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let significant = digits.trim_start_matches('0');
    let zeros = digits.len() - significant.len();
    // Where the point falls among the significant digits. Past these bounds the result is the same.
    let point = whole.len() as i64 - zeros as i64 + i64::from(exponent.parse::<i32>().ok()?);
    let (significant, point) = (significant.trim_end_matches('0'), point.clamp(-32, 32));
    let places = point.unsigned_abs() as usize;
    let plain = match significant.split_at_checked(places) {
        _ if point <= 0 => format!("{sign}0.{}{significant}", "0".repeat(places)),
        Some((whole, fraction)) if !fraction.is_empty() => format!("{sign}{whole}.{fraction}"),
        _ => format!("{sign}{significant:0<places$}"),
    };
    match Decimal::from_str_exact(&plain) {
        _ if significant.is_empty() => Some((Decimal::ZERO, true)),
        Ok(value) => Some((value, true)),
        Err(_) => Some((plain.parse().ok()?, false)),
    }
}

/// A `T` that serde's own containers read with the codec of its form.
struct Inner<const QUOTED: bool, T>(T);

impl<'de, const QUOTED: bool, T> Deserialize<'de> for Inner<QUOTED, T>
where
    Form<QUOTED>: Codec<T>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Form::<QUOTED>::read(deserializer).map(Self)
    }
}

impl<const QUOTED: bool, T> Codec<Option<T>> for Form<QUOTED>
where
    Self: Codec<T>,
{
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        Ok(Option::<Inner<QUOTED, T>>::deserialize(deserializer)?.map(|inner| inner.0))
    }

    fn write<S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value
            .as_ref()
            .map(With::<Self, T>::new)
            .serialize(serializer)
    }
}

impl<const QUOTED: bool, T> Codec<Maybe<T>> for Form<QUOTED>
where
    Self: Codec<T>,
{
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Maybe<T>, D::Error> {
        <Self as Codec<Option<T>>>::read(deserializer).map(Maybe::or_null)
    }

    fn write<S: Serializer>(value: &Maybe<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value
            .value()
            .map(With::<Self, T>::new)
            .serialize(serializer)
    }
}

impl<const QUOTED: bool, T> Codec<Vec<T>> for Form<QUOTED>
where
    Self: Codec<T>,
{
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
        let items = Vec::<Inner<QUOTED, T>>::deserialize(deserializer)?;
        Ok(items.into_iter().map(|inner| inner.0).collect())
    }

    fn write<S: Serializer>(items: &Vec<T>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(items.iter().map(With::<Self, T>::new))
    }
}

impl<const QUOTED: bool, T> Codec<BTreeMap<String, T>> for Form<QUOTED>
where
    Self: Codec<T>,
{
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, T>, D::Error> {
        let entries = BTreeMap::<String, Inner<QUOTED, T>>::deserialize(deserializer)?;
        Ok(entries
            .into_iter()
            .map(|(key, inner)| (key, inner.0))
            .collect())
    }

    fn write<S: Serializer>(
        entries: &BTreeMap<String, T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            entries
                .iter()
                .map(|(key, value)| (key, With::<Self, T>::new(value))),
        )
    }
}
