//! JSON that refuses NaN and the infinities, which `serde_json` would write as `null`.

use serde::ser::{self, Serialize, Serializer};
use serde_json::{Error, Result};

/// The compact JSON of `value`.
pub(super) fn to_json(value: &(impl Serialize + ?Sized)) -> Result<String> {
    let json = serde_json::to_string(value)?;
    // Only a value that came out with a `null` pays for a second pass.
    if json.contains("null") {
        serde_path_to_error::serialize(value, Finite).map_err(<Error as ser::Error>::custom)?;
    }
    Ok(json)
}

/// Visits a value, writes nothing, and fails at a float that is not finite.
#[derive(Clone, Copy)]
struct Finite;

/// Methods that do not look at their arguments.
macro_rules! pass {
    ($result:ty = $value:expr; $($method:ident($($argument:ty),*))*) => {
        $(fn $method(self $(, _: $argument)*) -> Result<$result> {
            Ok($value)
        })*
    };
}

/// Methods that visit their last argument.
macro_rules! visit {
    ($receiver:ty; $($method:ident($($argument:ty),*))*) => {
        $(fn $method<T: Serialize + ?Sized>(self: $receiver $(, _: $argument)*, value: &T) -> Result<()> {
            value.serialize(Finite)
        })*
    };
}

impl Serializer for Finite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, value: f64) -> Result<()> {
        match value.is_finite() {
            true => Ok(()),
            false => Err(ser::Error::custom("holds a number that is not finite")),
        }
    }

    fn serialize_f32(self, value: f32) -> Result<()> {
        self.serialize_f64(value.into())
    }

    pass! { () = ();
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32, &str)
    }

    pass! { Self = Self;
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(&str, usize)
        serialize_map(Option<usize>) serialize_struct(&str, usize)
        serialize_tuple_variant(&str, u32, &str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }

    visit! { Self;
        serialize_some() serialize_newtype_struct(&str) serialize_newtype_variant(&str, u32, &str)
    }
}

macro_rules! compounds {
    ($($compound:ident { $($methods:tt)* })*) => {
        $(impl ser::$compound for Finite {
            type Ok = ();
            type Error = Error;

            visit! { &mut Self; $($methods)* }
            pass! { () = (); end() }
        })*
    };
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(&str) }
    SerializeStructVariant { serialize_field(&str) }
}
