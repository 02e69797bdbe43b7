//! `Serialize` and `Deserialize` for generated types.
//!
//! Generated code may define types named `Option`, `Result` or `Ok`, so every path here is absolute.
//! A codec after `as` is optional: `($($codec,)?)` is then `()`, which stands for the usual one.

/// Implements both traits, given the body of each.
#[doc(hidden)]
#[macro_export]
macro_rules! __serde {
    ($name:ident, |$this:ident, $serializer:ident| $write:expr, |$deserializer:ident| $read:expr) => {
        impl $crate::support::Plain for $name {}

        impl $crate::support::Serialize for $name {
            fn serialize<__S: $crate::support::Serializer>(
                &$this,
                $serializer: __S,
            ) -> $crate::support::Result<__S::Ok, __S::Error> {
                $write
            }
        }

        impl<'de> $crate::support::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::support::Deserializer<'de>>(
                $deserializer: __D,
            ) -> $crate::support::Result<Self, __D::Error> {
                $read
            }
        }
    };
}

/// Makes a struct a JSON object.
///
/// Each field is `required`, `nullable` or `optional`, and has its JSON name, then any other names
/// that it is read from. A field after `..` keeps all other properties.
#[doc(hidden)]
#[macro_export]
macro_rules! __object {
    ($name:ident {
        $($field:ident: $presence:ident $wire:literal $(| $alias:literal)* $(as $codec:ty)?,)*
        $(.. $others:ident $(as $others_codec:ty)?)?
    }) => {
        impl $crate::support::Object for $name {
            const NAME: &str = stringify!($name);
            const PROPERTIES: &[&str] = &[$($wire, $($alias,)*)*];
            $(const IS_OPEN: bool = !stringify!($others).is_empty();)?

            // Each field is read into a variable of its name, which may be `foo`.
            #[allow(clippy::disallowed_names)]
            fn read<'de, __A: $crate::support::MapAccess<'de>>(
                mut reader: $crate::support::Reader<'de, __A>,
            ) -> $crate::support::Result<Self, __A::Error> {
                $(let mut $field = $crate::support::None;)*
                $(let mut $others = ::std::collections::BTreeMap::new();)?
                while let $crate::support::Some(key) = reader.key() {
                    match &*key {
                        $($wire $(| $alias)* => {
                            reader.value::<($($codec,)?), _>(&mut $field, false $(|| key == $alias)*)
                        })*
                        _ => $crate::__object!(@other reader key $($others ($($others_codec,)?))?),
                    }
                }
                reader.end()?;
                $crate::support::Ok(Self {
                    $($field: $crate::__object!(@$presence $field $wire),)*
                    $($others)?
                })
            }

            // An object may have no properties.
            #[allow(unused_variables)]
            #[inline]
            fn write<__S: $crate::support::Serializer>(&self, writer: &mut $crate::support::Writer<__S>) {
                $(writer.$presence::<($($codec,)?), _>($wire, &self.$field);)*
                $crate::__object!(@others writer [$($wire),*] $((self.$others) ($($others_codec,)?))?);
            }
        }

        $crate::__serde!(
            $name,
            |self, serializer| $crate::support::write_object(self, serializer),
            |deserializer| $crate::support::read_object(deserializer)
        );
    };
    (@required $slot:ident $wire:literal) => {
        match $slot {
            $crate::support::Some(value) => value,
            $crate::support::None => return $crate::support::missing($wire),
        }
    };
    (@other $reader:ident $key:ident) => {
        $reader.skip()
    };
    (@other $reader:ident $key:ident $others:ident $codec:ty) => {
        $reader.other::<$codec, _>(&$key, &mut $others)
    };
    (@others $writer:ident $fields:tt $($others:tt $codec:tt)?) => {
        $($writer.others::<$codec, _>(&$others, &$fields))?
    };
    (@$presence:ident $slot:ident $wire:literal) => {
        $crate::support::$presence($slot)
    };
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

/// Makes a wrapper travel as what it wraps, and dereference to it.
#[doc(hidden)]
#[macro_export]
macro_rules! __newtype {
    ($name:ident($inner:ty) $(as $codec:ty)?) => {
        impl ::std::ops::Deref for $name {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        $crate::__serde!(
            $name,
            |self, serializer| <($($codec,)?) as $crate::support::Codec<_>>::write(&self.0, serializer),
            |deserializer| <($($codec,)?) as $crate::support::Codec<_>>::read(deserializer).map(Self)
        );
    };
}

/// Makes an enum a JSON string. The variant after `..` keeps any value that is not listed.
#[doc(hidden)]
#[macro_export]
macro_rules! __strings {
    ($name:ident { $($variant:ident: $wire:literal $(| $alias:literal)*,)* .. $unknown:ident }) => {
        impl $name {
            /// The value as it is sent.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $wire,)*
                    Self::$unknown(value) => value,
                }
            }
        }

        impl $crate::support::From<&str> for $name {
            fn from(value: &str) -> Self {
                match value {
                    $($wire $(| $alias)* => Self::$variant,)*
                    _ => {
                        $crate::support::unknown_value([$($wire),*].len());
                        Self::$unknown(value.to_owned())
                    }
                }
            }
        }

        impl $crate::support::fmt::Display for $name {
            fn fmt(&self, f: &mut $crate::support::fmt::Formatter<'_>) -> $crate::support::fmt::Result {
                f.pad(self.as_str())
            }
        }

        $crate::__serde!(
            $name,
            |self, serializer| serializer.serialize_str(self.as_str()),
            |deserializer| $crate::support::read_enum(deserializer)
        );
    };
}

/// Makes an enum a JSON integer. The variant after `..` keeps any value that is not listed.
#[doc(hidden)]
#[macro_export]
macro_rules! __integers {
    ($name:ident { $($variant:ident: $wire:literal,)* .. $unknown:ident }) => {
        impl $name {
            /// The value as it is sent.
            pub fn as_i64(&self) -> i64 {
                match self {
                    $(Self::$variant => $wire,)*
                    Self::$unknown(value) => *value,
                }
            }
        }

        impl $crate::support::From<i64> for $name {
            fn from(value: i64) -> Self {
                match value {
                    $($wire => Self::$variant,)*
                    _ => {
                        $crate::support::unknown_value([$(stringify!($variant)),*].len());
                        Self::$unknown(value)
                    }
                }
            }
        }

        $crate::__serde!(
            $name,
            |self, serializer| serializer.serialize_i64(self.as_i64()),
            |deserializer| {
                <() as $crate::support::Codec<i64>>::read(deserializer).map(Self::from)
            }
        );
    };
}

/// Makes an enum travel as whatever its variant holds.
///
/// With `by "tag" else Variant`, the values after each variant choose it. Each `+ (name, value)` is
/// a constant that identifies the variant. Those are written first, and the tag leads them.
#[doc(hidden)]
#[macro_export]
macro_rules! __union {
    ($name:ident $(by $tag:literal else $unknown:ident)? {
        $($variant:ident $(: $($value:literal)|+)? $(+ ($property:literal, $constant:literal))* $(as $codec:ty)?,)*
    }) => {
        $crate::__serde!(
            $name,
            |self, serializer| match self {
                $(Self::$variant(value) => {
                    $crate::support::write_branch::<($($codec,)?), _, _>(
                        value,
                        &[$($($value),+)?],
                        &[$($property),*],
                        &[$(&$constant),*],
                        serializer,
                    )
                })*
                $(Self::$unknown(value) => $crate::support::Serialize::serialize(value, serializer),)?
            },
            |deserializer| $crate::support::read_union::<_, Self>(
                deserializer,
                &[$(($tag, Self::$unknown))?],
                &[$((stringify!($variant), &[$($($value),+)?], |json| {
                    $crate::support::read_branch::<($($codec,)?), _>(json).map(Self::$variant)
                })),*],
            )
        );
    };
}
