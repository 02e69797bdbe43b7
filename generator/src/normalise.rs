//! Reads OpenAPI 3.0 to 3.2 in one form, a piece at a time, so that each problem has its pointer.

mod identifiers;
mod node;
mod reference;
mod schema;

pub use node::Node;
pub(crate) use node::unescape;
pub use reference::Source;
pub use schema::{Branches, Kinds, Schema};
