//! The generated Nexus client against the sandbox.

mod budget;
mod every_operation;
mod faults;
mod guards;
mod host_program;
mod pagination;
mod shared_budget;
mod signing;
mod sockets;
mod subaccounts;
mod support;
mod trading;
