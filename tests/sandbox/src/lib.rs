//! A loopback stand-in for the Nexus Exchange gateway.
//!
//! It verifies signatures, meters as Nexus's rate-limit guide says, keeps enough state for orders to
//! behave, serves both sockets, and injects delay and faults on request. It is the oracle of the client's
//! tests, so it shares no code with the client.
//!
//! ```
//! use nexusgen_sandbox::{Config, Delay, Fault, Sandbox, Tier};
//!
//! let sandbox = Sandbox::with(Config { tier: Tier::MarketMaker, delay: Delay::millis(5, 45), ..Config::default() });
//! sandbox.inject("createOrder", Fault::ResetAfter);
//! // Point a client at `sandbox.url()`, with `sandbox.key()`.
//! assert_eq!(sandbox.totals().refused(), 0);
//! ```

mod auth;
mod body;
mod clock;
mod command;
mod config;
mod connection;
mod control;
mod exchange;
mod fault;
mod gateway;
mod handle;
mod handlers;
mod host;
mod ledger;
mod log;
mod meter;
mod reply;
mod routes;
mod server;
mod socket;

pub use auth::{EthKey, HmacKey};
pub use command::run_command;
pub use config::{Config, Delay, SocketConfig, Tier};
pub use fault::{ANY_OPERATION, Fault, RandomFault};
pub use handle::Sandbox;
pub use host::serve_if_child;
pub use ledger::{Arrival, BucketTotals, Credential, Denial, PlacedOrder, SocketTotals, Totals};
pub use meter::Bucket;
pub use socket::Topic;
