//! An API with its names, types, costs and credentials settled: all that emitters and reports read.

mod body;
mod cost;
mod operation;
mod parameter;
mod parts;
mod response;
mod runtime_call;
mod short_name;
pub mod types;

pub use body::{Body, BodyForm, Counted, Encoding, Part, PartKind};
pub use cost::{Bucket, Cost, Formula, Operator, Term, Window};
pub use operation::{AddedMethods, Method, Names, Operation, Output, Route, Scheme, SchemeKind};
pub use parameter::{Parameter, Place, Style};
pub use parts::RuntimePart;
pub use response::{
    Alternative, EventData, Events, NextPage, Pagination, Payload, Response, Status,
};
pub use runtime_call::{Role, RuntimeCall};
pub use short_name::ShortName;

/// A whole API.
#[derive(Clone, Debug)]
pub struct Api {
    /// The document's title.
    pub title: String,
    /// The document's version.
    pub version: String,
    /// The document's description.
    pub docs: String,
    /// The SHA-256 of the document.
    pub sha256: String,
    /// The SHA-256 of each overlay.
    pub overlay_sha256: Vec<String>,
    /// Whether it is the Nexus Exchange's.
    pub nexus: bool,
    /// Whether any operation has a rate-limit marker, selected or not.
    pub metered: bool,
    /// Whether the document has a security scheme, or the settings have `[signer]`.
    pub may_sign: bool,
    /// The buckets that the settings name.
    pub windows: Vec<Window>,
    /// Where a Nexus API is served. Empty for any other.
    pub networks: Vec<Network>,
    /// Where any other API is served, with variables at their defaults.
    pub servers: Vec<String>,
    /// Every kind of credential that the document defines or a selected operation takes.
    pub schemes: Vec<Scheme>,
    /// The selected operations, in the document's order.
    pub operations: Vec<Operation>,
    /// The operations that the runtime of a Nexus client calls by itself.
    pub runtime_calls: Vec<RuntimeCall>,
    /// The named types.
    pub types: types::Types,
}

/// A deployment of the Nexus Exchange.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network {
    /// Its name in the document.
    pub name: String,
    /// Its variant of the generated `Network`.
    pub variant: String,
    /// Where requests go.
    pub base_url: String,
    /// Whether its money is real. One that does not say is taken to be.
    pub real_funds: bool,
}
