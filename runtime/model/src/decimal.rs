//! Exact decimals, as strings or as numbers.
//!
//! `rust_decimal`'s own serde support reads numbers through `f64`, and any crate in a build can
//! change what it writes by turning on a feature.

use std::borrow::Cow;

use rust_decimal::Decimal;
use serde::de::{DeserializeSeed, Error as _};
use serde::ser::Error as _;
use serde::{Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::codec::{Codec, Form};
use super::fit::{self, Misfit};
use super::format::Format;
use super::raw;

/// Marks decimals that are written as JSON strings. Numbers are read too.
pub type AsString = Form<Decimals<true>>;

/// Marks decimals that are written as JSON numbers. Strings are read too.
pub type AsNumber = Form<Decimals<false>>;

/// Decimals, in quotes or not.
pub struct Decimals<const QUOTED: bool>;

impl<const QUOTED: bool> Codec<Decimal> for Form<Decimals<QUOTED>> {
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
        Self::read_or_blank(deserializer)?.ok_or_else(|| D::Error::custom(NOT_DECIMAL))
    }

    // A decimal that is returned through memory is written in four parts and read in one, which stalls the processor.
    #[inline(always)]
    fn read_or_blank<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Decimal>, D::Error> {
        let json = read_digits(deserializer)?;
        if json.starts_with('"') != QUOTED {
            fit::note(Misfit::Loose);
        }
        match parse_short(&json) {
            None => parse(&json).map_err(D::Error::custom),
            short => Ok(short),
        }
    }

    fn write<S: Serializer>(value: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
        let (value, format) = (
            without_negative_zero(*value),
            Format::written_by(&serializer),
        );
        if QUOTED || format == Format::Binary {
            return serializer.collect_str(&value);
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
            _ if format != Format::Json => serializer.serialize_str(&text),
            _ => RawValue::from_string(text)
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}

/// Negating or rounding can leave a sign on zero.
#[inline]
pub(super) fn without_negative_zero(value: Decimal) -> Decimal {
    if value.is_zero() { value.abs() } else { value }
}

const NOT_DECIMAL: &str = "expected a decimal of at most 29 digits, 28 of them after the point";

/// Reads a decimal as JSON text. A format that has no text for a number holds a string.
#[inline]
pub(super) fn read_digits<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Cow<'de, str>, D::Error> {
    match Format::read_by(&deserializer) {
        Format::Json | Format::Text => raw::read_json(deserializer),
        Format::Csv | Format::Binary => {
            let text = raw::Text.deserialize(deserializer)?;
            Ok(Value::from(text).to_string().into())
        }
    }
}

/// A shortcut for what nearly every price and size is: plain digits that fit in 64 bits.
#[inline(always)]
fn parse_short(json: &str) -> Option<Decimal> {
    let ([b'"', text @ .., b'"'] | text) = json.as_bytes();
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if unsigned.len() > 19 || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut scale) = (0_u64, 0);
    for (index, byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + u64::from(byte - b'0'),
            b'.' if scale == 0 => scale = (unsigned.len() - index - 1) as u32,
            _ => return None,
        }
    }
    let (low, high, is_negative) = (digits as u32, (digits >> 32) as u32, text[0] == b'-');
    Some(Decimal::from_parts(low, high, 0, is_negative, scale))
}

/// Any decimal, or `None` for an empty string.
#[cold]
fn parse(json: &str) -> Result<Option<Decimal>, &'static str> {
    if json == r#""""# {
        fit::note(Misfit::Bent);
        return Ok(None);
    }
    let parsed = match json.starts_with('"') {
        true => parse_exact(&raw::unquoted(json)),
        // A JSON number often comes from a float, whose noise past the 28th place is rounded away.
        false => parse_exact(json).or_else(|| Some(parse_rounded(json)?.0)),
    };
    parsed.map(Some).ok_or(NOT_DECIMAL)
}

/// Parses plain or scientific notation, unless a digit would be lost.
pub(super) fn parse_exact(text: &str) -> Option<Decimal> {
    Decimal::from_str_exact(text).ok().or_else(|| {
        let (value, is_exact) = parse_rounded(text)?;
        is_exact.then_some(value)
    })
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
