//! The generated client's whole call path against a simulated server and network, in virtual time.

mod batching;
mod network;
mod random_runs;
mod scripted;
mod server;
mod settling;
mod support;
