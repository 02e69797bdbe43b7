//! Writes Rust from the IR.

pub mod types;
