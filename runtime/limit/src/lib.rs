//! Weighted rate limits that a server is sure to accept, for any HTTP client.
//!
//! A [`Limiter`] is your copy of one of the server's token buckets. Take a [`Permit`] before each call, and settle it
//! when the answer comes:
//!
//! ```
//! use nexusgen_limit::{Limiter, Quota, Reading};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() {
//! let orders = Limiter::new(Quota::TokenBucket(20));
//!
//! let mut permit = orders.acquire(5).await;
//! permit.sent();
//! // ... make the call, and pass on `x-ratelimit-limit` and `x-ratelimit-remaining` if the answer has them.
//! permit.settle(Reading::new(20, 15));
//!
//! assert_eq!(orders.snapshot().available, Some(15));
//! # }
//! ```
//!
//! `examples/pace.rs` paces a whole volley.
//!
//! # Settling on answer
//!
//! A limiter that debits a call as it leaves gets refused: a late call lands beside a punctual one, while the server's
//! bucket sat full and lost its refill. This one holds a call's weight while it is in flight and debits it when the
//! answer arrives. That assumes the latest arrival for old calls and the earliest for a new one, so delay cannot get a
//! sole client refused, and no safety margin is needed. It costs one round trip of refill per burst.
//!
//! A call with no answer after [`STALL`] keeps its weight too, until stalled calls hold more than three quarters of the
//! bucket or leave no room for the next call. The oldest are then taken to have arrived. If they have not, a call may
//! be refused, which is the smaller harm.
//!
//! # Waiting
//!
//! Calls leave in the order of their [`Place`], so a heavy one does not starve, and urgent ones go first. A waiter that
//! is dropped costs nothing. A limiter may be used from any number of tokio runtimes.
//!
//! # Other spenders
//!
//! After [`Permit::refused`], or a [`Reading`] lower than this limiter's own calls explain, it slows down until the
//! spenders' rates add up to the limit. Processes that know of each other keep the bucket in a [`Store`] instead.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod budget;
mod limiter;
mod permit;
mod place;
pub mod queue;
mod quota;
mod snapshot;
mod store;

pub use self::{
    budget::STALL,
    limiter::Limiter,
    permit::{Checkpoint, Permit},
    place::{Place, Rank, Ticket},
    quota::{InFlight, Quota, Reading},
    snapshot::{FleetSnapshot, FleetState, Snapshot},
    store::{Claim, Ending, Holding, Store, StoredHold},
};

/// Locks a mutex and ignores poisoning, so that a panic in one call does not fail every later one.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    (mutex.lock()).unwrap_or_else(std::sync::PoisonError::into_inner)
}
