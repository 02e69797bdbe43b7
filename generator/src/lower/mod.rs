//! Lowers a document to the IR.

pub mod schema;
