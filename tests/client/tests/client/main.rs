//! The generated Nexus client against the sandbox.

mod every_operation;
mod pagination;
