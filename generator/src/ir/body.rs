//! Request bodies.

use super::Style;
use super::types::{DecimalForm, Type};

/// A request body.
#[derive(Clone, Debug)]
pub struct Body {
    /// Whether it is an argument or a setter.
    pub required: bool,
    /// Its description.
    pub docs: String,
    /// The ways to send it, the preferred one first. Never empty.
    pub forms: Vec<BodyForm>,
}

/// One way to send a body.
#[derive(Clone, Debug)]
pub struct BodyForm {
    /// The method of `Client` that takes it if the body is required, else the setter.
    pub method: String,
    /// The `content-type`.
    pub media_type: String,
    /// How it is written.
    pub encoding: Encoding,
    /// The list that the weight formula counts.
    pub counted: Option<Counted>,
}

/// How a body is written.
#[derive(Clone, Debug)]
pub enum Encoding {
    /// As JSON.
    Json(Type),
    /// URL-encoded, with the styles of the properties that have one.
    Form(Type, Vec<(String, Style)>),
    /// As multipart. With no parts listed, each member of the value's JSON is one.
    Multipart(Type, Vec<Part>),
    /// As multipart that the caller puts together, where the schema is not a plain object.
    Parts,
    /// The caller's text, as it is.
    Text,
    /// The caller's bytes, as they are.
    Bytes,
}

impl Encoding {
    /// The type of the body, if it has one.
    pub fn ty(&self) -> Option<&Type> {
        match self {
            Self::Json(ty) | Self::Form(ty, _) | Self::Multipart(ty, _) => Some(ty),
            Self::Parts | Self::Text | Self::Bytes => None,
        }
    }
}

/// What a multipart body is made of.
#[derive(Clone, Debug)]
pub enum Part {
    /// A field of the body.
    Field {
        /// The Rust name.
        field: String,
        /// The name of the part.
        wire_name: String,
        /// The part's `content-type`, if the document gives one.
        media_type: Option<String>,
        /// How it is written.
        kind: PartKind,
        /// How the field is written, if it holds decimals.
        decimals: Option<DecimalForm>,
    },
    /// The field for properties that have none of their own.
    Rest {
        /// The Rust name.
        field: String,
        /// Whether the members are files.
        files: bool,
        /// How the members are written, if they are decimals.
        decimals: Option<DecimalForm>,
    },
}

/// How a field of a multipart body is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// A part for each file.
    Files,
    /// A part for each pair that this style would put in a query.
    Styled(Style),
    /// One part of JSON.
    Json,
    /// Text for a scalar, JSON for an object, and a part for each item of a list.
    Value,
}

/// The list in a body whose length a formula reads.
#[derive(Clone, Debug)]
pub enum Counted {
    /// The body itself.
    Body,
    /// The field with this Rust name.
    Field(String),
}
