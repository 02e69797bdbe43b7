//! What the benchmarks share.

pub mod commands;
pub mod compare;
