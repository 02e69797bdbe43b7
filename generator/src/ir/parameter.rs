//! Parameters, and how values are written outside a body.

use std::fmt;

use super::types::Type;

/// Where a parameter goes, in the order that arguments take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are OpenAPI's")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

impl Place {
    /// Whether two names here are one. A header's has no case.
    pub(crate) fn is_same_name(self, one: &str, other: &str) -> bool {
        one == other || (self == Self::Header && one.eq_ignore_ascii_case(other))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        })
    }
}

/// A parameter: an argument if required, else a setter.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The Rust name.
    pub name: String,
    /// The name on the wire.
    pub wire_name: String,
    /// Where it goes.
    pub place: Place,
    /// Whether every call must give it.
    pub required: bool,
    /// How it is written.
    pub style: Style,
    /// Whether it is always a single value, never a list or an object.
    pub scalar: bool,
    /// Whether reserved characters are left unencoded.
    pub allow_reserved: bool,
    /// Its type, which is never nullable.
    pub ty: Type,
    /// Its description.
    pub docs: String,
}

/// A `style` together with `explode`. The runtime's `call::Style` has the same variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the runtime's enum documents them")]
pub enum Style {
    Simple,
    SimpleExploded,
    Label,
    LabelExploded,
    Matrix,
    MatrixExploded,
    Form,
    FormExploded,
    SpaceDelimited,
    PipeDelimited,
    DeepObject,
    Json,
    NamedJson,
}
