//! The sandbox over real sockets, driven by a bare client of its own and by the official SDK.

mod auth;
mod client;
mod command;
mod faults;
mod limits;
mod orders;
mod schemas;
mod sdk;
mod sockets;
