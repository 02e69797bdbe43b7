//! What the benchmarks share.

pub mod commands;
