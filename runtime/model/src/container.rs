//! Lists, maps and options of whatever a codec reads. A list or map that comes as `null` is empty.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};

use super::codec::{Codec, Form, Seed, With};
use super::fit::{self, Misfit};
use super::format::Format;
use super::maybe::Maybe;

impl<V, T> Codec<Option<T>> for Form<V>
where
    Self: Codec<T>,
{
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        deserializer.deserialize_option(Nullable::<Self, T>(PhantomData))
    }

    fn write<S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value
            .as_ref()
            .map(With::<Self, T>::new)
            .serialize(serializer)
    }
}

impl<V, T> Codec<Maybe<T>> for Form<V>
where
    Self: Codec<T>,
{
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Maybe<T>, D::Error> {
        // A cell is empty for both, and to send `null` back could clear a value.
        let none = match Format::read_by(&deserializer) {
            Format::Csv => Maybe::Absent,
            _ => Maybe::Null,
        };
        Ok(<Self as Codec<Option<T>>>::read(deserializer)?.map_or(none, Maybe::Value))
    }

    fn write<S: Serializer>(value: &Maybe<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value
            .value()
            .map(With::<Self, T>::new)
            .serialize(serializer)
    }
}

impl<V, T> Codec<Vec<T>> for Form<V>
where
    Self: Codec<T>,
{
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
        let visitor = Items::<Self, T>(PhantomData);
        match Format::read_by(&deserializer) {
            Format::Json => deserializer.deserialize_any(visitor),
            _ => deserializer.deserialize_seq(visitor),
        }
    }

    fn write<S: Serializer>(items: &Vec<T>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(items.iter().map(With::<Self, T>::new))
    }
}

impl<V, T> Codec<BTreeMap<String, T>> for Form<V>
where
    Self: Codec<T>,
{
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, T>, D::Error> {
        let visitor = Entries::<Self, T>(PhantomData);
        match Format::read_by(&deserializer) {
            Format::Json => deserializer.deserialize_any(visitor),
            _ => deserializer.deserialize_map(visitor),
        }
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

struct Nullable<C, T>(PhantomData<(C, T)>);

impl<'de, C: Codec<T>, T> Visitor<'de> for Nullable<C, T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value or null")
    }

    #[inline]
    fn visit_none<E: Error>(self) -> Result<Option<T>, E> {
        Ok(None)
    }

    fn visit_unit<E: Error>(self) -> Result<Option<T>, E> {
        Ok(None)
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Option<T>, D::Error> {
        C::read_or_blank(deserializer)
    }
}

struct Items<C, T>(PhantomData<(C, T)>);

impl<'de, C: Codec<T>, T> Visitor<'de> for Items<C, T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        fit::note(Misfit::Bent);
        Ok(Vec::new())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(Seed::<C, T>::NEW)? {
            items.push(item);
        }
        Ok(items)
    }
}

struct Entries<C, T>(PhantomData<(C, T)>);

impl<'de, C: Codec<T>, T> Visitor<'de> for Entries<C, T> {
    type Value = BTreeMap<String, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        fit::note(Misfit::Bent);
        Ok(BTreeMap::new())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let mut entries = BTreeMap::new();
        while let Some((key, value)) = input.next_entry_seed(PhantomData, Seed::<C, T>::NEW)? {
            entries.insert(key, value);
        }
        Ok(entries)
    }
}
