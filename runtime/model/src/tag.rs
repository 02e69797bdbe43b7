//! Writes the constants that identify a union's branch, ahead of its other properties.

use serde::ser::{Error as _, Impossible, SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::codec::Codec;

/// A string, integer or boolean in a generated table.
pub trait Literal {
    /// The same in JSON.
    fn to_json(&self) -> Value;
}

impl<T: Copy + Into<Value>> Literal for T {
    fn to_json(&self) -> Value {
        (*self).into()
    }
}

/// Writes what a branch holds, with the properties `constants` first. They have `values` unless it gives others.
///
/// If the union has a tag, that is the first of them, and `tags` are the values that choose this branch.
pub fn write_branch<C: Codec<T>, T, S: Serializer>(
    value: &T,
    tags: &[&str],
    constants: &[&'static str],
    values: &[&dyn Literal],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    if constants.is_empty() {
        return C::write(value, serializer);
    }
    let only_constants = Filter {
        inner: serde_json::value::Serializer,
        constants,
        first: None,
        replaced: 0,
    };
    // What is not an object has no place for them.
    let Ok(Value::Object(mut held)) = C::write(value, only_constants) else {
        return C::write(value, serializer);
    };
    let replaced = held.len();
    let mut first = Vec::with_capacity(constants.len());
    for (name, constant) in constants.iter().zip(values) {
        let held = held.remove(*name).filter(|held| !held.is_null());
        let is_tag = first.is_empty() && !tags.is_empty();
        first.push(match held {
            Some(held) if !is_tag || is_among(&held, tags) => held,
            Some(held) if tags.len() > 1 => {
                return Err(S::Error::custom(format_args!(
                    "`{name}` is {held}, but this variant needs one of {tags:?}"
                )));
            }
            _ => constant.to_json(),
        });
    }
    let whole = Filter {
        inner: serializer,
        constants,
        first: Some(&first),
        replaced,
    };
    C::write(value, whole)
}

fn is_among(value: &Value, tags: &[&str]) -> bool {
    match value.as_str() {
        Some(text) => tags.contains(&text),
        None => tags.contains(&value.to_string().as_str()),
    }
}

/// A serializer of objects, or the object that it has opened.
struct Filter<'a, S> {
    inner: S,
    constants: &'a [&'static str],
    /// The values to write in place of the object's own. Without them, only its own are written.
    first: Option<&'a [Value]>,
    /// How many of the constants the object has.
    replaced: usize,
}

impl<'a, S> Filter<'a, S> {
    fn keeps(&self, name: &str) -> bool {
        self.constants.contains(&name) == self.first.is_none()
    }

    fn leading(&self) -> impl Iterator<Item = (&'static str, &'a Value)> + use<'a, S> {
        let names = self.constants.iter().copied();
        names.zip(self.first.unwrap_or_default())
    }

    fn length(&self, own: usize) -> usize {
        (own + self.leading().count()).saturating_sub(self.replaced)
    }

    fn open<O, E>(self, open: impl FnOnce(S) -> Result<O, E>) -> Result<Filter<'a, O>, E> {
        Ok(Filter {
            inner: open(self.inner)?,
            constants: self.constants,
            first: self.first,
            replaced: self.replaced,
        })
    }
}

macro_rules! not_objects {
    ($($method:ident $(<$value:ident>)? ($($argument:ty),*) -> $output:ident;)*) => {$(
        fn $method $(<$value: Serialize + ?Sized>)? (self $(, _: $argument)*) -> Result<Self::$output, S::Error> {
            Err(S::Error::custom("expected an object"))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Filter<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeMap = Entries<'a, S::SerializeMap>;
    type SerializeStruct = Filter<'a, S::SerializeStruct>;
    type SerializeSeq = Impossible<S::Ok, S::Error>;
    type SerializeTuple = Self::SerializeSeq;
    type SerializeTupleStruct = Self::SerializeSeq;
    type SerializeTupleVariant = Self::SerializeSeq;
    type SerializeStructVariant = Self::SerializeSeq;

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Self::SerializeMap, S::Error> {
        let length = length.map(|own| self.length(own));
        let mut map = self.open(|inner| inner.serialize_map(length))?;
        for (name, value) in map.leading() {
            map.inner.serialize_entry(name, &Bare(value))?;
        }
        Ok(Entries {
            map,
            is_kept: false,
        })
    }

    fn serialize_struct(
        self,
        name: &'static str,
        length: usize,
    ) -> Result<Self::SerializeStruct, S::Error> {
        let length = self.length(length);
        let mut object = self.open(|inner| inner.serialize_struct(name, length))?;
        for (name, value) in object.leading() {
            object.inner.serialize_field(name, &Bare(value))?;
        }
        Ok(object)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        value.serialize(self)
    }

    not_objects! {
        serialize_bool(bool) -> Ok;
        serialize_i8(i8) -> Ok;
        serialize_i16(i16) -> Ok;
        serialize_i32(i32) -> Ok;
        serialize_i64(i64) -> Ok;
        serialize_u8(u8) -> Ok;
        serialize_u16(u16) -> Ok;
        serialize_u32(u32) -> Ok;
        serialize_u64(u64) -> Ok;
        serialize_f32(f32) -> Ok;
        serialize_f64(f64) -> Ok;
        serialize_char(char) -> Ok;
        serialize_str(&str) -> Ok;
        serialize_bytes(&[u8]) -> Ok;
        serialize_none() -> Ok;
        serialize_some<T>(&T) -> Ok;
        serialize_unit() -> Ok;
        serialize_unit_struct(&'static str) -> Ok;
        serialize_unit_variant(&'static str, u32, &'static str) -> Ok;
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> Ok;
        serialize_seq(Option<usize>) -> SerializeSeq;
        serialize_tuple(usize) -> SerializeSeq;
        serialize_tuple_struct(&'static str, usize) -> SerializeSeq;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeSeq;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeSeq;
    }
}

impl<S: SerializeStruct> SerializeStruct for Filter<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), S::Error> {
        match self.keeps(name) {
            true => self.inner.serialize_field(name, value),
            false => Ok(()),
        }
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

struct Entries<'a, S> {
    map: Filter<'a, S>,
    /// Whether the last key was written.
    is_kept: bool,
}

impl<S: SerializeMap> SerializeMap for Entries<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), S::Error> {
        let name = serde_json::to_value(key).map_err(S::Error::custom)?;
        self.is_kept = self.map.keeps(name.as_str().unwrap_or_default());
        match self.is_kept {
            true => self.map.inner.serialize_key(key),
            false => Ok(()),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        match self.is_kept {
            true => self.map.inner.serialize_value(value),
            false => Ok(()),
        }
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.map.inner.end()
    }
}

/// Writes an integer as one, which a `Value` does not under `serde_json`'s `arbitrary_precision`.
struct Bare<'a>(&'a Value);

impl Serialize for Bare<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_i64() {
            Some(integer) => serializer.serialize_i64(integer),
            None => self.0.serialize(serializer),
        }
    }
}
