//! Reads and writes the properties of an object.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};
use serde::ser::{Error as _, SerializeMap, SerializeStruct};
use serde::{Deserializer, Serializer};

use super::codec::{Codec, With};
use super::fit::{self, Misfit};
use super::format::Format;
use super::maybe::Maybe;
use super::raw::Name;

/// A struct that is a JSON object.
pub trait Object: Sized {
    /// What messages call it.
    const NAME: &str;

    /// Every name that one of its fields is read from.
    const PROPERTIES: &[&str];

    /// Whether it keeps other properties too.
    const IS_OPEN: bool = false;

    /// Writes every property.
    fn write<S: Serializer>(&self, writer: &mut Writer<S>);

    /// Reads every property.
    fn read<'de, A: MapAccess<'de>>(reader: Reader<'de, A>) -> Result<Self, A::Error>;
}

/// Whether an object travels as a map, as it does if it keeps other properties. A binary format
/// would store a struct by position, where no field can be left out.
fn is_map(format: Format, is_open: bool) -> bool {
    is_open || format == Format::Binary
}

/// Reads the object `T`.
pub fn read_object<'de, T: Object, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let visitor = ObjectVisitor(PhantomData);
    match is_map(Format::read_by(&deserializer), T::IS_OPEN) {
        true => deserializer.deserialize_map(visitor),
        false => deserializer.deserialize_struct(T::NAME, T::PROPERTIES, visitor),
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Object> Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an object ({})", T::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::read(Reader {
            map,
            outcome: Ok(()),
        })
    }
}

/// Reads properties. It keeps the first error until [`Self::end`], which spares generated code a
/// branch for each field.
pub struct Reader<'de, A: MapAccess<'de>> {
    map: A,
    outcome: Result<(), A::Error>,
}

impl<'de, A: MapAccess<'de>> Reader<'de, A> {
    /// The name of the next property, unless the object has ended or something has failed.
    #[inline]
    pub fn key(&mut self) -> Option<Cow<'de, str>> {
        self.outcome.as_ref().ok()?;
        self.map.next_key_seed(Name).unwrap_or_else(|error| {
            self.outcome = Err(error);
            None
        })
    }

    /// Reads the property's value into `slot`. One that came under an alias gives way to the other spelling.
    #[inline]
    pub fn value<C: Codec<T>, T>(&mut self, slot: &mut Option<T>, is_alias: bool) {
        if is_alias && slot.is_some() {
            return self.pass();
        }
        if let Err(error) = self.map.next_value_seed(Slot::<C, T>(slot, PhantomData)) {
            self.outcome = Err(error);
        }
    }

    /// Keeps a property that has no field.
    pub fn other<C: Codec<T>, T>(&mut self, key: &str, others: &mut BTreeMap<String, T>) {
        fit::note(Misfit::Loose);
        let mut slot = None;
        self.value::<C, T>(&mut slot, false);
        others.extend(slot.map(|value| (key.to_owned(), value)));
    }

    /// Passes over a property that has no field.
    pub fn skip(&mut self) {
        fit::note(Misfit::Lost);
        self.pass();
    }

    fn pass(&mut self) {
        self.outcome = self.map.next_value::<IgnoredAny>().map(drop);
    }

    /// The first error, if there was one.
    pub fn end(self) -> Result<(), A::Error> {
        self.outcome
    }
}

/// Reads a value straight into its place. Handing it back through the deserializer would copy it at each step.
struct Slot<'a, C, T>(&'a mut Option<T>, PhantomData<C>);

impl<'de, C: Codec<T>, T> DeserializeSeed<'de> for Slot<'_, C, T> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        *self.0 = Some(C::read(deserializer)?);
        Ok(())
    }
}

/// The error for a required property that did not come.
pub fn missing<T, E: Error>(name: &'static str) -> Result<T, E> {
    Err(E::missing_field(name))
}

/// A required property that may be `null`. Servers often leave one out instead.
pub fn nullable<T>(slot: Option<Option<T>>) -> Option<T> {
    slot.unwrap_or_else(|| {
        fit::note(Misfit::Contradicted);
        None
    })
}

/// An optional property. Servers often send `null` for one instead of leaving it out.
pub fn optional<T: Optional>(slot: Option<T>) -> T {
    if slot.as_ref().is_some_and(T::is_absent) {
        fit::note(Misfit::Lost);
    }
    slot.unwrap_or_default()
}

/// The type of a property that can be left out.
pub trait Optional: Default {
    /// Whether it is left out.
    fn is_absent(&self) -> bool;
}

impl<T> Optional for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Optional for Maybe<T> {
    fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

/// Writes `object`.
#[inline]
pub fn write_object<T: Object, S: Serializer>(
    object: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let format = Format::written_by(&serializer);
    let writer = |output| Writer::<S> {
        output,
        writes_absent: format == Format::Csv,
    };
    // JSON needs only to know whether there may be any.
    let mut length = T::PROPERTIES.len() + usize::from(T::IS_OPEN);
    if format != Format::Json {
        let mut counter = writer(Ok(Output::Count(0)));
        object.write(&mut counter);
        if let Ok(Output::Count(count)) = counter.output {
            length = count;
        }
    }
    let mut writer = writer(match is_map(format, T::IS_OPEN) {
        true => serializer.serialize_map(Some(length)).map(Output::Map),
        false => serializer
            .serialize_struct(T::NAME, length)
            .map(Output::Struct),
    });
    object.write(&mut writer);
    match writer.output? {
        Output::Struct(object) => object.end(),
        Output::Map(map) => map.end(),
        Output::Count(_) => unreachable!("a writer keeps its kind of output"),
    }
}

/// Writes properties. It keeps the first error, which spares generated code a branch for each field.
pub struct Writer<S: Serializer> {
    output: Result<Output<S>, S::Error>,
    /// Whether an absent property is written too, so that each row has every column.
    writes_absent: bool,
}

enum Output<S: Serializer> {
    Struct(S::SerializeStruct),
    Map(S::SerializeMap),
    /// How many would have been written.
    Count(usize),
}

impl<S: Serializer> Writer<S> {
    /// Writes a property.
    #[inline]
    pub fn required<C: Codec<T>, T>(&mut self, name: &'static str, value: &T) {
        let value = With::<C, T>::new(value);
        let outcome = match &mut self.output {
            Ok(Output::Struct(object)) => object.serialize_field(name, &value),
            Ok(Output::Map(map)) => map.serialize_entry(name, &value),
            Ok(Output::Count(count)) => return *count += 1,
            Err(_) => return,
        };
        if let Err(error) = outcome {
            self.output = Err(error);
        }
    }

    /// Writes a property, as `null` if it has no value.
    pub fn nullable<C: Codec<T>, T>(&mut self, name: &'static str, value: &T) {
        self.required::<C, T>(name, value);
    }

    /// Writes a property unless it is absent.
    #[inline]
    pub fn optional<C: Codec<T>, T: Optional>(&mut self, name: &'static str, value: &T) {
        if self.writes_absent || !value.is_absent() {
            self.required::<C, T>(name, value);
        }
    }

    /// Writes the properties that have no field. None may bear the name of one of `fields`, or the
    /// server would be left to choose between two values.
    pub fn others<C: Codec<T>, T>(&mut self, others: &BTreeMap<String, T>, fields: &[&str]) {
        let map = match &mut self.output {
            Ok(Output::Map(map)) => map,
            Ok(Output::Count(count)) => return *count += others.len(),
            _ => return,
        };
        let outcome = others.iter().try_for_each(|(name, value)| {
            if fields.contains(&name.as_str()) {
                return Err(S::Error::custom(format_args!(
                    "`{name}` has a field of its own: set that instead"
                )));
            }
            map.serialize_entry(name, &With::<C, T>::new(value))
        });
        if let Err(error) = outcome {
            self.output = Err(error);
        }
    }
}
