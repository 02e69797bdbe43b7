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
