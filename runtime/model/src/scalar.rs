//! Integers, floats, booleans and UUIDs, in every JSON form that has one meaning.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Error, MapAccess, Unexpected, Visitor};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use super::codec::{Codec, Form, Usual};
use super::fit::{self, Misfit};
use super::format::Format;
use super::raw::{self, Text};

/// From here on, a float has no room for a fraction, so one that looks whole may not have been.
const FIRST_COARSE: f64 = (1_u64 << (f64::MANTISSA_DIGITS - 1)) as f64;

/// From here on, a float rounds some integers.
const FIRST_INEXACT: f64 = 2.0 * FIRST_COARSE;

/// What each kind of JSON value is as this type, if it is one.
trait Scalar: DeserializeOwned {
    const EXPECTED: &str;

    /// Whether `serde_json` would round it unless asked for its text.
    const IS_WIDE: bool = false;

    fn from_text(text: &str) -> Option<Self>;

    fn from_bool(_: bool) -> Option<Self> {
        None
    }

    fn from_integer(_: i128) -> Option<Self> {
        None
    }

    fn from_float(_: f64) -> Option<Self> {
        None
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>
    where
        Self: Serialize,
    {
        self.serialize(serializer)
    }
}

macro_rules! integers {
    ($($name:ident)*) => {$(
        impl Scalar for $name {
            const EXPECTED: &str = stringify!($name);
            const IS_WIDE: bool = Self::BITS > 64;

            fn from_text(text: &str) -> Option<Self> {
                let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
                whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
            }

            #[inline]
            fn from_integer(value: i128) -> Option<Self> {
                value.try_into().ok()
            }

            fn from_float(value: f64) -> Option<Self> {
                fit::note(Misfit::Loose);
                let is_whole = value.fract() == 0.0 && value.abs() < FIRST_COARSE;
                Self::from_integer(value as i128).filter(|_| is_whole)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128);

impl Scalar for f64 {
    const EXPECTED: &str = "f64";

    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok().filter(|value: &Self| value.is_finite())
    }

    #[inline]
    fn from_integer(value: i128) -> Option<Self> {
        Self::from_float(value as Self)
    }

    /// In a union, a branch that keeps a large integer whole is the better one.
    #[inline]
    fn from_float(value: f64) -> Option<Self> {
        if value.abs() >= FIRST_INEXACT {
            fit::note(Misfit::Lost);
        }
        Some(value)
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // `serde_json` would write `null`, which may well mean "clear it".
        if !self.is_finite() && Format::written_by(&serializer) == Format::Json {
            return Err(S::Error::custom(format_args!("JSON has no number {self}")));
        }
        serializer.serialize_f64(if *self == 0.0 { 0.0 } else { *self })
    }
}

impl Scalar for bool {
    const EXPECTED: &str = "a boolean";

    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    #[inline]
    fn from_bool(value: bool) -> Option<Self> {
        Some(value)
    }
}

macro_rules! codecs {
    ($($name:ident)*) => {$(
        impl Codec<$name> for Form<Usual> {
            #[inline]
            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<$name, D::Error> {
                read(deserializer)?.ok_or_else(|| Error::invalid_value(Unexpected::Str(""), &$name::EXPECTED))
            }

            #[inline]
            fn read_or_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<$name>, D::Error> {
                read(deserializer)
            }

            fn write<S: Serializer>(value: &$name, serializer: S) -> Result<S::Ok, S::Error> {
                value.write(serializer)
            }
        }
    )*};
}

codecs!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f64 bool);

/// The value, or `None` for an empty string.
#[inline]
fn read<'de, T: Scalar, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let visitor = AnyForm(PhantomData);
    if Format::read_by(&deserializer) != Format::Json {
        return T::deserialize(deserializer).map(Some);
    }
    if !T::IS_WIDE {
        return deserializer.deserialize_any(visitor);
    }
    let json = raw::read_json(deserializer)?;
    match T::from_text(&json) {
        None => serde_json::Deserializer::from_str(&json)
            .deserialize_any(visitor)
            .map_err(|_| Error::custom(format_args!("expected {}", T::EXPECTED))),
        value => Ok(value),
    }
}

struct AnyForm<T>(PhantomData<T>);

impl<T: Scalar> AnyForm<T> {
    #[inline]
    fn found<E: Error>(self, value: Option<T>, given: Unexpected<'_>) -> Result<Option<T>, E> {
        match value {
            None => Err(E::invalid_type(given, &self)),
            value => Ok(value),
        }
    }
}

impl<'de, T: Scalar> Visitor<'de> for AnyForm<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    #[inline]
    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        self.found(T::from_bool(value), Unexpected::Bool(value))
    }

    #[inline]
    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        self.found(T::from_integer(value.into()), Unexpected::Signed(value))
    }

    #[inline]
    fn visit_u64<E: Error>(self, value: u64) -> Result<Self::Value, E> {
        self.found(T::from_integer(value.into()), Unexpected::Unsigned(value))
    }

    #[inline]
    fn visit_f64<E: Error>(self, value: f64) -> Result<Self::Value, E> {
        self.found(T::from_float(value), Unexpected::Float(value))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        fit::note(Misfit::Bent);
        match text {
            "" => Ok(None),
            _ => self.found(T::from_text(text), Unexpected::Str(text)),
        }
    }

    /// This is how a number comes if some crate turns on `serde_json`'s `arbitrary_precision`.
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let number = serde_json::Number::deserialize(MapAccessDeserializer::new(map)).ok();
        let value = number.and_then(|number| T::from_float(number.as_f64()?));
        self.found(value, Unexpected::Map)
    }
}

impl Codec<Uuid> for Form<Usual> {
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Uuid, D::Error> {
        Uuid::deserialize(deserializer)
    }

    #[inline]
    fn read_or_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Uuid>, D::Error> {
        if !deserializer.is_human_readable() {
            return Uuid::deserialize(deserializer).map(Some);
        }
        match &*Text.deserialize(deserializer)? {
            "" => {
                fit::note(Misfit::Bent);
                Ok(None)
            }
            text => Uuid::deserialize(StrDeserializer::new(text)).map(Some),
        }
    }

    fn write<S: Serializer>(value: &Uuid, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }
}
