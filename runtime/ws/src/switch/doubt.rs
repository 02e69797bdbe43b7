//! Whether an account's orders may have been cancelled, with no I/O and no clock.
//!
//! It goes by silence, and not by when a cut was noticed. A connection that dies without a word is found out seconds
//! later, and a frozen process notices nothing at all.

use std::{
    mem,
    time::{Duration, Instant, SystemTime},
};

/// The longest that a sound connection is silent: the wait before a ping, and a second for the pong.
const USUAL_SILENCE: Duration = Duration::from_secs(3);

/// A time by both clocks, since the steady one stops while the machine sleeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment(pub Instant, pub SystemTime);

impl Moment {
    pub fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    fn since(self, earlier: Self) -> Duration {
        let by_wall = self.1.duration_since(earlier.1).unwrap_or_default();
        by_wall.max(self.0 - earlier.0)
    }
}

#[derive(Debug)]
pub(crate) struct Doubt {
    patience: Duration,
    grace: Duration,
    fed_at: Moment,
    heard_at: Moment,
    /// Whether the connection has been lost since `heard_at`.
    is_cut: bool,
    /// Whether orders may have gone since the last feed.
    is_raised: bool,
}

impl Doubt {
    pub fn new(patience: Duration, grace: Duration, now: Moment) -> Self {
        Self {
            patience,
            grace,
            fed_at: now,
            heard_at: now,
            is_cut: false,
            is_raised: false,
        }
    }

    /// The switch is cancelling the orders itself.
    pub fn trip(&mut self) {
        self.is_raised = true;
    }

    pub fn cut(&mut self) {
        self.is_cut = true;
    }

    pub fn heard(&mut self, now: Moment) {
        self.is_raised |= self.has_grace_ended(now);
        (self.heard_at, self.is_cut) = (now, false);
    }

    /// Whether the orders are sure to have been left alone since the last feed.
    pub fn feed(&mut self, now: Moment) -> bool {
        // If the whole process was frozen, the switch has not had the chance to trip.
        let is_late = now.since(mem::replace(&mut self.fed_at, now)) > self.patience;
        !mem::take(&mut self.is_raised) && !is_late && !self.has_grace_ended(now)
    }

    fn has_grace_ended(&self, now: Moment) -> bool {
        let silence = now.since(self.heard_at);
        silence > self.grace && (self.is_cut || silence > USUAL_SILENCE)
    }
}
