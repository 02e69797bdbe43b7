//! Paces the frames that one connection sends.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

/// The server's bucket holds this many seconds of frames.
const BURST_SECONDS: u32 = 2;
/// A frame that has had no answer for this long counts as having arrived.
const ANSWER_WITHIN: Duration = Duration::from_secs(1);

/// A token bucket that, like the REST limiter, holds a frame's token until the answer comes and debits it then.
/// Debiting on sending would let a delayed burst land on top of the frames that follow it.
#[derive(Debug)]
pub(crate) struct Pacer {
    per_frame: Duration,
    burst: u32,
    full_at: Instant,
    /// When each unanswered frame was sent. The server answers in order.
    unanswered: VecDeque<Instant>,
}

impl Pacer {
    pub fn new(per_second: u32, now: Instant) -> Self {
        Self {
            per_frame: Duration::from_secs(1) / per_second,
            burst: per_second.saturating_mul(BURST_SECONDS),
            full_at: now,
            unanswered: VecDeque::new(),
        }
    }

    /// The earliest time, from `now` on, at which it is worth asking again. `now` means that a frame may go.
    pub fn ready_at(&mut self, now: Instant) -> Instant {
        while let Some(presumed) = self.presumed_arrival().filter(|&at| at <= now) {
            self.answered(presumed);
        }
        match self.burst.checked_sub(self.unanswered.len() as u32 + 1) {
            Some(spare) => {
                now + self
                    .full_at
                    .saturating_duration_since(now + self.per_frame * spare)
            }
            None => self.presumed_arrival().unwrap_or(now),
        }
    }

    pub fn sent(&mut self, now: Instant) {
        self.unanswered.push_back(now);
    }

    pub fn answered(&mut self, now: Instant) {
        if self.unanswered.pop_front().is_some() {
            self.full_at = self.full_at.max(now) + self.per_frame;
        }
    }

    fn presumed_arrival(&self) -> Option<Instant> {
        Some(*self.unanswered.front()? + ANSWER_WITHIN)
    }
}
