//! The Rust types that a document's schemas become.

mod arena;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

pub use self::arena::Types;
use crate::diagnostic::Location;

/// The names that generated code takes from the standard library and the runtime. A schema may
/// still have one of them: the borrowed item is then written by its path.
pub const BORROWED_NAMES: &[&str] = &[
    "BTreeMap",
    "Box",
    "Decimal",
    "DecimalString",
    "Default",
    "File",
    "From",
    "Into",
    "JsonValue",
    "Maybe",
    "None",
    "Option",
    "Secret",
    "Some",
    "String",
    "Uuid",
    "Vec",
];

/// A place in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub(crate) usize);

/// A type as it is written where it is used.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any JSON value.
    Any,
    /// Only `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// A whole number.
    Integer(Integer),
    /// An `f64`.
    Float,
    /// A `rust_decimal::Decimal`.
    Decimal(DecimalForm),
    /// A decimal string of any length.
    DecimalString,
    /// Text.
    String,
    /// Text that `Debug` hides.
    Secret,
    /// A UUID.
    Uuid,
    /// The bytes of a file.
    File,
    /// The user's own type, by its path.
    Custom(String),
    /// A list.
    Array(Box<Type>),
    /// An object with any keys.
    Map(Box<Type>),
    /// A value or `null`. Never holds [`Type::Any`], [`Type::Null`] or itself.
    Nullable(Box<Type>),
    /// A type with a [`Definition`].
    Named(TypeId),
}

impl Type {
    /// The type without the `null` that it may allow.
    pub fn non_null(&self) -> &Self {
        match self {
            Self::Nullable(inner) => inner,
            other => other,
        }
    }

    /// The definition inside all lists, maps and options, if that is a named type.
    pub fn definition(&self) -> Option<TypeId> {
        match self.innermost() {
            Self::Named(id) => Some(*id),
            _ => None,
        }
    }

    /// What is left inside all lists, maps and options.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array(inner) | Self::Map(inner) | Self::Nullable(inner) => inner.innermost(),
            other => other,
        }
    }
}

/// The width and sign of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    /// Whether it can be negative.
    pub signed: bool,
    /// 8, 16, 32, 64 or 128.
    pub bits: u8,
}

impl Integer {
    /// What an integer is unless its schema says more.
    pub const I64: Self = Self {
        signed: true,
        bits: 64,
    };
}

impl std::fmt::Display for Integer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

/// How a decimal is written in JSON. Both forms are always read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DecimalForm {
    /// `"1.5"`.
    String,
    /// `1.5`.
    Number,
}

/// Which way values of a type travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To the server.
    Request,
    /// From the server.
    Response,
}

/// A type with a name.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The Rust name.
    pub name: String,
    /// The key under `components/schemas`, if it is one of those.
    pub component: Option<String>,
    /// Where the schema is.
    pub location: Location,
    /// The description, in Markdown.
    pub docs: String,
    /// Whether the document discourages it.
    pub deprecated: bool,
    /// Whether some request holds it.
    pub sent: bool,
    /// Whether some reply holds it.
    pub received: bool,
    /// What it is.
    pub shape: Shape,
}

impl Definition {
    /// Whether it is part of the API. Lowering may leave some behind that are not, and those get no name.
    pub fn is_used(&self) -> bool {
        self.sent || self.received
    }
}

/// What a [`Definition`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Another name for a type.
    Alias(Type),
    /// A wrapper, where an alias would contain itself or could not say how its decimals are written.
    Newtype(Type),
    /// An object with known properties.
    Struct(Struct),
    /// An array with a type for each position.
    Row(Struct),
    /// One of a list of constants, or a value that the list lacks.
    Enum(Enum),
    /// One of several types.
    Union(Union),
}

impl Shape {
    /// Every type that it is made of.
    pub fn members(&self) -> Vec<&Type> {
        match self {
            Self::Alias(ty) | Self::Newtype(ty) => vec![ty],
            Self::Struct(object) | Self::Row(object) => {
                let fields = object.fields.iter().map(|field| &field.ty);
                fields
                    .chain(object.rest.as_ref().map(|rest| &rest.ty))
                    .collect()
            }
            Self::Enum(_) => Vec::new(),
            Self::Union(union) => union.variants.iter().map(|variant| &variant.ty).collect(),
        }
    }
}

/// The properties of an object, or the positions of a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Struct {
    /// In the document's order.
    pub fields: Vec<Field>,
    /// Where further properties or items are kept, if the schema asks for them.
    pub rest: Option<Rest>,
}

impl Struct {
    /// Whether this row's fields go by number.
    pub fn is_numbered(&self) -> bool {
        self.fields.first().is_some_and(|field| field.name == "0")
    }
}

/// The field for properties or items that have none of their own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rest {
    /// The Rust name.
    pub name: String,
    /// The type of each.
    pub ty: Type,
}

/// A property of an object, or a position of a row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The Rust name. In a row whose positions have no titles, the index.
    pub name: String,
    /// The name in JSON. In a row, the index.
    pub wire_name: String,
    /// Other names that are accepted when decoding.
    pub aliases: Vec<String>,
    /// The description, in Markdown.
    pub docs: String,
    /// Whether the document discourages it.
    pub deprecated: bool,
    /// The type when it is present.
    pub ty: Type,
    /// Whether it is always present.
    pub required: bool,
    /// Which way it travels.
    pub access: Access,
    /// The value that `new` gives it, since it identifies the branch of a union.
    pub preset: Option<Value>,
    /// Whether it is boxed, to break a cycle.
    pub boxed: bool,
}

/// Which way a property travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Both ways.
    Both,
    /// Only in replies.
    ReadOnly,
    /// Only in requests, which must give it if `needed`.
    WriteOnly {
        /// Whether the schema lists it as required.
        needed: bool,
    },
}

/// A list of constants, all strings or all integers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// In the document's order.
    pub values: Vec<EnumValue>,
    /// The name of the variant for any other value.
    pub unknown: String,
}

impl Enum {
    /// Makes each alias another spelling of its value, unless it already means something.
    pub(crate) fn add_aliases(&mut self, aliases: Vec<(Constant, String)>) {
        if aliases.is_empty() {
            return;
        }
        let (mut taken, mut places) = (HashSet::new(), HashMap::new());
        for (index, known) in self.values.iter().enumerate() {
            taken.extend(
                known
                    .aliases
                    .iter()
                    .cloned()
                    .chain([known.value.to_string()]),
            );
            places.insert(known.value.clone(), index);
        }
        for (value, alias) in aliases {
            if let Some(&index) = places.get(&value)
                && taken.insert(alias.clone())
            {
                self.values[index].aliases.push(alias);
            }
        }
    }
}

/// One constant of an [`Enum`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EnumValue {
    /// The Rust name.
    pub name: String,
    /// The value in JSON.
    pub value: Constant,
    /// Other spellings that are accepted when decoding.
    pub aliases: Vec<String>,
    /// The description, in Markdown.
    pub docs: String,
}

/// The value of an [`EnumValue`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Constant {
    /// A JSON string.
    String(String),
    /// A JSON number.
    Integer(i64),
}

impl std::fmt::Display for Constant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::String(text) => text.fmt(f),
            Self::Integer(number) => number.fmt(f),
        }
    }
}

/// One of several types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Union {
    /// In the document's order.
    pub variants: Vec<Variant>,
    /// The property that tells them apart. Without one, the variant that fits best is taken.
    pub tag: Option<Tag>,
}

/// The property that tells the variants of a [`Union`] apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag {
    /// Its name in JSON.
    pub property: String,
    /// The name of the variant for any other value of it.
    pub unknown: String,
}

/// One branch of a [`Union`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The Rust name.
    pub name: String,
    /// The description, in Markdown.
    pub docs: String,
    /// What it holds.
    pub ty: Type,
    /// The values of the tag that choose it. With none, it takes every value that has no other variant.
    pub tags: Vec<String>,
    /// The properties that identify it, each with the value that is sent. With a tag, that alone.
    pub constants: Vec<(String, Value)>,
    /// Whether it is boxed, to break a cycle or because it is large.
    pub boxed: bool,
}
