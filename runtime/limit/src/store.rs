//! The seam for a bucket that several processes share.

use std::{pin::Pin, time::Duration};

use tokio::time::Instant;

use crate::{FleetState, Place};

/// One bucket, kept where every process that spends from it can reach it.
///
/// A call first passes its own process's limiter, and then takes a hold here.
pub trait Store: Send + Sync + 'static {
    /// Resolves when the call may leave, or to `None` if that will not be by its deadline.
    ///
    /// A store that is slow or gone lets the call go, and reports [`FleetState::CutOff`].
    fn hold(&self, claim: Claim) -> Holding;

    /// The weight a second as this process now knows it, which is never 0. It applies to earlier claims too.
    fn set_limit(&self, limit: u32);

    /// The server has refused a call, so no process should send for this long.
    fn pause(&self, pause: Duration);

    /// How long a claim made now would wait, as far as this process knows.
    fn expected_wait(&self) -> Duration;

    /// Whether the store is answering.
    fn state(&self) -> FleetState;

    /// Why it is not, if it is cut off.
    fn problem(&self) -> Option<String>;
}

/// The wait for a hold in a [`Store`].
pub type Holding = Pin<Box<dyn Future<Output = Option<Box<dyn StoredHold>>> + Send>>;

/// A call's request to a [`Store`].
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// What it is charged.
    pub weight: u32,
    /// Its place among this process's claims.
    pub place: Place,
    /// When it stops waiting for budget. It may have passed, for a call that goes now or never.
    pub deadline: Instant,
}

/// Budget set aside in a [`Store`].
pub trait StoredHold: Send + Sync {
    /// Debits it or gives it back.
    fn end(self: Box<Self>, ending: Ending);
}

/// What became of a call that held budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It was not sent, or the server refused it and charged nothing.
    Unused,
    /// It was answered.
    Answered,
    /// It was sent and no answer will come. It may still be on its way.
    Lost,
}
