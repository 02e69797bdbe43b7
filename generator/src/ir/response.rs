//! Replies.

use std::fmt;

use super::types::Type;

/// A declared reply.
#[derive(Clone, Debug)]
pub struct Response {
    /// The statuses it covers.
    pub status: Status,
    /// Its variant in the enum of successes or failures.
    pub variant: String,
    /// Its body.
    pub payload: Payload,
    /// Whether a JSON payload is a single value that may also come as plain text.
    pub may_be_text: bool,
    /// For a failure, the other bodies that it has under other media types.
    pub alternatives: Vec<Alternative>,
    /// Its description.
    pub docs: String,
}

/// The body that a failure has under some of its media types.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// The media types, none of them a range.
    pub media_types: Vec<String>,
    /// Its variant in the enum of failures.
    pub variant: String,
    /// The body.
    pub payload: Payload,
}

/// A key under `responses`, ordered as they are matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// One status.
    Code(u16),
    /// The hundred statuses with this first digit.
    Range(u16),
    /// Any other.
    Default,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "{code}"),
            Self::Range(digit) => write!(f, "{digit}XX"),
            Self::Default => f.write_str("default"),
        }
    }
}

/// The body of a reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Payload {
    /// None, or one that is ignored.
    Empty,
    /// JSON of this type.
    Json(Type),
    /// JSON with no schema that holds a secret.
    SecretJson,
    /// UTF-8 text.
    Text,
    /// Anything else.
    Bytes,
}

/// How a cursor operation gives its next page.
#[derive(Clone, Debug)]
pub struct Pagination {
    /// The query parameter that takes the cursor.
    pub parameter: &'static str,
    /// The reply header that gives it.
    pub header: &'static str,
    /// The type of an item.
    pub item: Type,
}
