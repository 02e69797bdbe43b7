//! How one value is read and written.

use std::marker::PhantomData;

use serde::de::{DeserializeOwned, DeserializeSeed};
use serde::{Deserializer, Serialize, Serializer};

/// A way to read and write a `T`.
pub trait Codec<T> {
    /// Reads a value.
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>;

    /// Reads a value that may be missing, which some servers write as `""`.
    #[inline]
    fn read_or_blank<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        Self::read(deserializer).map(Some)
    }

    /// Writes a value.
    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error>;
}

/// The codec for some values, and for lists, maps and options of them.
pub struct Form<Values>(PhantomData<Values>);

/// The values whose type alone says how they are written.
pub struct Usual;

/// A type that serde's traits read and write as its schema says.
pub trait Plain: Serialize + DeserializeOwned {}

impl Plain for () {}
impl Plain for String {}
impl Plain for serde_json::Value {}
impl<T: Plain> Plain for Box<T> {}

impl<T: Plain> Codec<T> for Form<Usual> {
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }

    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }
}

/// Makes `$wrapper` the same codec as `$codec`.
macro_rules! forward {
    (<$($generic:ident),*> $wrapper:ty => $codec:ty) => {
        impl<$($generic),*> Codec<T> for $wrapper
        where
            $codec: Codec<T>,
        {
            #[inline]
            fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
                <$codec>::read(deserializer)
            }

            fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
                <$codec>::write(value, serializer)
            }
        }
    };
}

// How the macros pass a codec that may be left out.
forward!(<T> () => Form<Usual>);
forward!(<C, T> (C,) => C);

/// Marks a type from elsewhere, which is left to its own `Serialize` and `Deserialize`.
pub struct AsIs;

impl<T: Serialize + DeserializeOwned> Codec<T> for AsIs {
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }

    fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }
}

/// Marks an optional property for which `null` is a value like any other.
pub struct Present;

impl<T: Serialize + DeserializeOwned> Codec<Option<T>> for Present {
    #[inline]
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        T::deserialize(deserializer).map(Some)
    }

    fn write<S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }
}

/// Reads a `T` with the codec `C`.
pub(super) struct Seed<C, T>(PhantomData<(C, T)>);

impl<C, T> Seed<C, T> {
    pub(super) const NEW: Self = Self(PhantomData);
}

impl<'de, C: Codec<T>, T> DeserializeSeed<'de> for Seed<C, T> {
    type Value = T;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        C::read(deserializer)
    }
}

/// Writes a `T` with the codec `C`.
pub(super) struct With<'a, C, T>(&'a T, PhantomData<C>);

impl<'a, C, T> With<'a, C, T> {
    pub(super) fn new(value: &'a T) -> Self {
        Self(value, PhantomData)
    }
}

impl<C: Codec<T>, T> Serialize for With<'_, C, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        C::write(self.0, serializer)
    }
}
