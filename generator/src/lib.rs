//! Generates a typed Rust client from an OpenAPI document.

pub mod diagnostic;
pub mod load;
pub mod settings;
