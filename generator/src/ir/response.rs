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

/// How an operation gives its pages.
#[derive(Clone, Debug)]
pub struct Pagination {
    /// The members that lead from the reply to its list.
    pub items: Vec<String>,
    /// Whether the document lets a page leave its list out.
    pub is_optional: bool,
    /// What leads to the next page.
    pub next: NextPage,
    /// The type of an item.
    pub item: Type,
}

/// What leads to the next page. The first string of each is a query parameter.
#[derive(Clone, Debug)]
pub enum NextPage {
    /// A cursor in this header.
    Header(String, String),
    /// A cursor that these members of the reply lead to.
    Member(String, Vec<String>),
    /// A page number, which starts at this.
    Page(String, u32),
    /// The number of items so far.
    Offset(String),
    /// A `Link` header.
    Link,
}

/// A success that comes as server-sent events or JSON lines.
#[derive(Clone, Debug)]
pub struct Events {
    /// What to ask for.
    pub media_type: String,
    /// The type of one.
    pub item: Type,
    /// What that type describes.
    pub data: EventData,
}

/// The runtime's `call::EventData` has the same variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the runtime's enum documents them")]
pub enum EventData {
    Json,
    Text,
    Whole,
}
