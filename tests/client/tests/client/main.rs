//! The generated Nexus client against the sandbox.

mod budget;
mod every_operation;
mod faults;
mod guards;
mod pagination;
mod signing;
mod sockets;
mod support;
