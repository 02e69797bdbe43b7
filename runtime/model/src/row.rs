//! Reads and writes an array that has a type for each position.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error as _, IgnoredAny, SeqAccess, Visitor};
use serde::ser::{Error as _, SerializeSeq};
use serde::{Deserializer, Serializer};

use super::codec::{Codec, Seed, With};
use super::fit::{self, Misfit};

/// A struct that is a JSON array.
pub trait Row: Sized {
    /// Reads the items that it has fields for.
    fn read<'de, A: SeqAccess<'de>>(reader: &mut RowReader<A>) -> Result<Self, A::Error>;
}

/// Reads the row `T`, which messages call `name`.
pub fn read_row<'de, T: Row, D: Deserializer<'de>>(
    deserializer: D,
    name: &'static str,
) -> Result<T, D::Error> {
    deserializer.deserialize_seq(RowVisitor(name, PhantomData))
}

struct RowVisitor<T>(&'static str, PhantomData<T>);

impl<'de, T: Row> Visitor<'de> for RowVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array ({})", self.0)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        let mut reader = RowReader(items);
        let row = T::read(&mut reader)?;
        while reader.0.next_element::<IgnoredAny>()?.is_some() {
            fit::note(Misfit::Lost);
        }
        Ok(row)
    }
}

/// Reads items in order.
pub struct RowReader<A>(A);

impl<'de, A: SeqAccess<'de>> RowReader<A> {
    /// Reads an item that must be there.
    pub fn required<C: Codec<T>, T>(&mut self, name: &str) -> Result<T, A::Error> {
        let item = self.optional::<C, T>(name)?;
        item.ok_or_else(|| A::Error::custom(format_args!("missing item `{name}`")))
    }

    /// Reads an item unless the array has ended.
    pub fn optional<C: Codec<T>, T>(&mut self, _name: &str) -> Result<Option<T>, A::Error> {
        self.0.next_element_seed(Seed::<C, T>::NEW)
    }

    /// Reads all the items that are left.
    pub fn rest<C: Codec<T>, T>(&mut self, name: &str) -> Result<Vec<T>, A::Error> {
        std::iter::from_fn(|| self.optional::<C, T>(name).transpose()).collect()
    }
}

/// Writes items in order, keeping the first error until [`Self::end`].
pub struct RowWriter<S: Serializer> {
    items: Result<S::SerializeSeq, S::Error>,
    has_gap: bool,
}

impl<S: Serializer> RowWriter<S> {
    /// Opens an array.
    pub fn new(serializer: S) -> Self {
        Self {
            items: serializer.serialize_seq(None),
            has_gap: false,
        }
    }

    /// Writes an item. After one that was left out it would land in the wrong position, so that fails.
    pub fn required<C: Codec<T>, T>(&mut self, item: &T) {
        if self.has_gap {
            self.items = Err(S::Error::custom("an item is set after one that is not"));
        } else if let Ok(items) = &mut self.items
            && let Err(error) = items.serialize_element(&With::<C, T>::new(item))
        {
            self.items = Err(error);
        }
    }

    /// Writes an item if it is set.
    pub fn optional<C: Codec<T>, T>(&mut self, item: &Option<T>) {
        match item {
            Some(item) => self.required::<C, T>(item),
            None => self.has_gap = true,
        }
    }

    /// Writes the items that have no field of their own.
    pub fn rest<C: Codec<T>, T>(&mut self, items: &[T]) {
        items.iter().for_each(|item| self.required::<C, T>(item));
    }

    /// Closes the array.
    pub fn end(self) -> Result<S::Ok, S::Error> {
        self.items?.end()
    }
}

/// Makes a struct a JSON array. Each field is `required`, `optional` or the `rest`.
#[doc(hidden)]
#[macro_export]
macro_rules! __row {
    ($name:ident { $($field:tt: $presence:ident $(as $codec:ty)?,)* }) => {
        impl $crate::support::Row for $name {
            fn read<'de, __A: $crate::support::SeqAccess<'de>>(
                reader: &mut $crate::support::RowReader<__A>,
            ) -> $crate::support::Result<Self, __A::Error> {
                $crate::support::Ok(Self {
                    $($field: reader.$presence::<($($codec,)?), _>(stringify!($field))?,)*
                })
            }
        }

        $crate::__serde!(
            $name,
            |self, serializer| {
                let mut writer = $crate::support::RowWriter::new(serializer);
                $(writer.$presence::<($($codec,)?), _>(&self.$field);)*
                writer.end()
            },
            |deserializer| $crate::support::read_row(deserializer, stringify!($name))
        );
    };
}
