//! The seam between the send loop and the network.

use std::time::SystemTime;

use crate::{BoxFuture, Error};

/// Reads the wall clock.
pub type Clock = fn() -> SystemTime;

/// Where a request finds its connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Among those of most calls.
    Main,
    /// Among connections kept for urgent calls, so that busy ones never cost them a handshake or their last descriptor.
    Reserved,
    /// A new connection each time: it takes no warm one from a call, and cannot have died while idle.
    Fresh,
}

/// The network, or a simulation of it.
pub trait Transport: Send + Sync + 'static {
    /// Sends `request`, and resolves once the status and headers are in.
    ///
    /// Take the body only at the moment of writing it, and write nothing if that fails.
    fn send(
        &self,
        request: reqwest::Request,
        pool: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>>;

    /// The clock that signatures and deadlines go by.
    fn clock(&self) -> Clock {
        SystemTime::now
    }
}
