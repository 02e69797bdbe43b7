//! Generates a typed Rust client from an OpenAPI document.

pub mod diagnostic;
pub mod emit;
pub mod ir;
pub mod load;
pub mod lower;
pub mod names;
pub mod normalise;
pub mod settings;
