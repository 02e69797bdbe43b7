//! `Serialize` and `Deserialize` for enums of constants.

use serde::Deserializer;
use serde::de::DeserializeSeed;

use super::fit::{self, Misfit};
use super::raw::Text;

/// Reads an enum of strings.
#[inline]
pub fn read_enum<'de, T: for<'a> From<&'a str>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Text.deserialize(deserializer).map(|text| T::from(&text))
}

/// Notes a value that an enum of `listed` values does not know.
pub fn unknown_value(listed: usize) {
    fit::note(if listed == 1 {
        Misfit::Contradicted
    } else {
        Misfit::Unlisted
    });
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
