//! What generated types are made of.
//!
//! A generated type is a plain struct or enum, followed by a macro call that lists its JSON names.
//! The macros expand to a fraction of the code that serde's derives would, since the logic is here.

// What the optional parts share with the rest is there without them too.
#![cfg_attr(not(all(feature = "decimals", feature = "unions")), allow(dead_code))]

mod codec;
mod container;
#[cfg(feature = "decimals")]
mod decimal;
#[cfg(feature = "decimals")]
mod decimal_string;
#[cfg(feature = "enums")]
mod enums;
mod fit;
mod format;
mod macros;
mod maybe;
mod object;
mod raw;
#[cfg(feature = "rows")]
mod row;
mod scalar;
#[cfg(feature = "secrets")]
mod secret;
#[cfg(feature = "unions")]
mod tag;
#[cfg(test)]
mod tests;
#[cfg(feature = "unions")]
mod union;

pub use rust_decimal::Decimal;
pub use serde_json::Value as JsonValue;
pub use uuid::Uuid;

pub use self::codec::{AsIs, Present};
#[cfg(feature = "decimals")]
pub use self::decimal::{AsNumber, AsString};
#[cfg(feature = "decimals")]
pub use self::decimal_string::DecimalString;
pub use self::maybe::Maybe;
#[cfg(feature = "secrets")]
pub use self::secret::Secret;
#[cfg(feature = "rows")]
pub use crate::__row as row;
#[cfg(feature = "unions")]
pub use crate::__union as union;
#[cfg(feature = "enums")]
pub use crate::{__integers as integers, __strings as strings};
pub use crate::{__newtype as newtype, __object as object};

/// What the macros expand to.
#[doc(hidden)]
pub mod support {
    pub use std::convert::From;
    pub use std::fmt;
    pub use std::option::Option::{None, Some};
    pub use std::result::Result::{self, Err, Ok};

    pub use serde::de::{MapAccess, SeqAccess};
    pub use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub use super::codec::{Codec, Plain};
    #[cfg(feature = "enums")]
    pub use super::enums::{read_enum, unknown_value};
    pub use super::object::*;
    #[cfg(feature = "rows")]
    pub use super::row::*;
    #[cfg(feature = "unions")]
    pub use super::tag::write_branch;
    #[cfg(feature = "unions")]
    pub use super::union::*;
}
