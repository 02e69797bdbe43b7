//! Budget held for one attempt, and how the attempt's end settles it.

use std::{fmt, sync::Arc, time::Duration};

use tokio::time::Instant;

use crate::{
    Ending, FleetState, Reading, Store, StoredHold,
    budget::{Budget, Hold, Mark},
    queue::{Queue, Resource},
};

/// What a limiter and its permits share.
#[derive(Clone)]
pub(crate) struct Shared {
    pub queue: Queue<Budget>,
    pub store: Option<Arc<dyn Store>>,
}

impl Shared {
    /// Whether a store accounts for the other spenders, so that low readings are to be expected.
    pub fn store_is_up(&self) -> bool {
        (self.store.as_ref()).is_some_and(|store| store.state() != FleetState::CutOff)
    }

    pub fn refuse(&self, weight: u32, pause: Duration) {
        (self.queue).update(|budget, now| budget.refuse(weight, pause, now));
        if let Some(store) = &self.store {
            store.pause(pause);
        }
    }
}

/// A bucket at the moment that a call left, so that what the call reports can be told from what has happened since.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint(pub(crate) Mark);

impl Checkpoint {
    /// For a call that left at `sent_at` with no checkpoint taken. Its reading can teach the limit, and no more.
    pub fn at(sent_at: Instant) -> Self {
        Self(Mark::outside(sent_at))
    }
}

/// Leave to send one call. Dropped before [`sent`](Self::sent), it costs nothing. Dropped after, it is debited.
#[must_use = "dropping a permit gives it back"]
pub struct Permit {
    shared: Shared,
    /// `None` once it has ended.
    hold: Option<Hold>,
    pub(crate) stored: Option<Box<dyn StoredHold>>,
    sent_at: Option<Instant>,
}

impl Permit {
    pub(crate) fn new(shared: Shared, hold: Hold) -> Self {
        Self {
            shared,
            hold: Some(hold),
            stored: None,
            sent_at: None,
        }
    }

    /// Whether a refusal has paused the bucket since this was granted. If so, drop it and wait for another.
    pub fn is_paused(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.weight > 0)
            && (self.shared.queue)
                .inspect(|budget, _| budget.was_ever_refused() && budget.is_paused(Instant::now()))
    }

    /// The call is about to leave.
    pub fn sent(&mut self) {
        if let Some(hold) = &mut self.hold {
            (self.shared.queue).update(|budget, now| {
                budget.send(hold, now);
                self.sent_at = Some(now);
            });
        }
    }

    /// When the call left, if it has.
    pub fn sent_at(&self) -> Option<Instant> {
        self.sent_at
    }

    /// The server answered, with anything but a refusal for want of tokens. Returns whether the limit changed.
    pub fn settle(mut self, reading: Option<Reading>) -> bool {
        let is_shared = self.shared.store_is_up();
        let settle = |budget: &mut Budget, hold, now| budget.settle(hold, reading, is_shared, now);
        self.end(Ending::Answered, settle) == Some(true)
    }

    /// The server refused the call for want of tokens in this bucket, which stops for `pause` and then goes on slowly.
    pub fn refused(self, pause: Duration) {
        let weight = self.hold.as_ref().map_or(0, |hold| hold.weight);
        self.shared.refuse(weight, pause);
        self.refund();
    }

    /// The call turned out not to have left, or not to be charged to this bucket.
    pub fn refund(mut self) {
        self.sent_at = None;
    }

    fn end<T>(
        &mut self,
        ending: Ending,
        account: impl FnOnce(&mut Budget, Hold, Instant) -> T,
    ) -> Option<T> {
        let hold = self.hold.take()?;
        let accounted = (self.shared.queue).update(|budget, now| account(budget, hold, now));
        if let Some((stored, store)) = self.stored.take().zip(self.shared.store.as_ref()) {
            // The answer may have corrected a guess.
            if let Some((_, limit)) = (self.shared.queue).inspect(|budget, _| budget.price(0)) {
                store.set_limit(limit);
            }
            stored.end(ending);
        }
        Some(accounted)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        match self.sent_at {
            Some(_) => self.end(Ending::Lost, Budget::give_up),
            None => self.end(Ending::Unused, Budget::give_back),
        };
    }
}

impl fmt::Debug for Permit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permit")
            .field("sent_at", &self.sent_at)
            .finish_non_exhaustive()
    }
}
