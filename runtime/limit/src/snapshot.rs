//! A limiter's state, for people and dashboards.

use std::time::Duration;

/// One bucket as the client sees it now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// Weight per second, or per period for a window. `None` if calls are not paced.
    pub limit: Option<u32>,
    /// Weight that could leave at once, or `None` if calls are not paced.
    pub available: Option<u32>,
    /// Calls waiting for budget.
    pub waiting: usize,
    /// Calls that have their budget and no answer yet.
    pub in_flight: u32,
    /// Weight charged so far.
    pub weight_sent: u64,
    /// Rate-limit 429s so far.
    pub refusals: u64,
    /// Stalled calls so far whose weight was let go before their answer, to keep the bucket open.
    pub presumed_arrived: u64,
    /// What is left of the pause after a 429.
    pub paused_for: Duration,
    /// Whether the client has slowed down because someone else spends from this bucket.
    pub contested: bool,
    /// The client's link to the other processes that share this bucket, if there is one.
    pub fleet: Option<FleetSnapshot>,
}

impl Snapshot {
    /// The view of calls that are counted here and must pass `other` too.
    pub fn and(self, other: Self) -> Self {
        let lower = |a: Option<u32>, b: Option<u32>| a.into_iter().chain(b).min();
        Self {
            limit: lower(self.limit, other.limit),
            available: lower(self.available, other.available),
            waiting: self.waiting + other.waiting,
            refusals: self.refusals + other.refusals,
            presumed_arrived: self.presumed_arrived.max(other.presumed_arrived),
            paused_for: self.paused_for.max(other.paused_for),
            contested: self.contested || other.contested,
            fleet: self.fleet.or(other.fleet),
            ..self
        }
    }
}

/// A client's link to the processes that share a bucket with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FleetSnapshot {
    /// Whether it is in touch with the others.
    pub state: FleetState,
}

/// Whether a client is in touch with the [`Store`](crate::Store) of its fleet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FleetState {
    /// It has made no call yet, or awaits the store's first answer.
    Joining,
    /// Its calls take their budget from the store.
    Connected,
    /// The store has failed it, and it follows the server's readings until the store is back.
    CutOff,
}
