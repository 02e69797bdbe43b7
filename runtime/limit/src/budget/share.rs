//! Sharing a bucket with a spender that this client cannot talk to.
//!
//! The client gives up one token a second for every token that the server's bucket is short of what it would hold
//! if the client were alone. The shortfall grows while the two rates add up to more than the limit, so it settles
//! where they add up to exactly the limit, and it drains away when the other spender stops.

use std::time::Duration;

use tokio::time::Instant;

use super::meter::Meter;

/// How long the full rate must go unchallenged before bursts are allowed again.
const CALM: Duration = Duration::from_secs(2);
/// How long evidence of another spender counts at all.
const MEMORY: Duration = Duration::from_secs(10);

/// This client's part of a contested bucket.
#[derive(Debug)]
pub(super) struct Share {
    pace: Meter,
    contested_at: Instant,
}

impl Share {
    /// A share of `rate` that starts at `from` with `tokens` in hand.
    pub fn new(rate: u32, tokens: u32, from: Instant) -> Self {
        Self {
            pace: Meter::new(rate, tokens.into(), from),
            contested_at: from,
        }
    }

    pub fn pace(&self) -> &Meter {
        &self.pace
    }

    pub fn pace_mut(&mut self) -> &mut Meter {
        &mut self.pace
    }

    /// Follows a reading that was `shortfall` tokens below what a sole client would have seen.
    pub fn follow(
        &mut self,
        limit: u32,
        shortfall: u32,
        remaining: u32,
        charge: u32,
        now: Instant,
    ) {
        // Never less than one such call a second, because each call brings the next reading.
        self.pace
            .set_rate(limit.saturating_sub(shortfall).max(charge), now);
        if shortfall > 0 {
            self.pace.lower_to(remaining / 2, now);
            self.contested_at = self.contested_at.max(now);
        }
    }

    /// Speeds up by about a quarter a second, where answers carry no reading to follow.
    pub fn probe(&mut self, limit: u32, settled: u64, charge: u32, now: Instant) {
        let step = (settled / 4 - settled.saturating_sub(charge.into()) / 4) as u32;
        self.pace
            .set_rate(self.pace.rate().saturating_add(step).min(limit), now);
    }

    pub fn is_over(&self, limit: u32, now: Instant) -> bool {
        now >= self.contested_at
            + if self.pace.rate() >= limit {
                CALM
            } else {
                MEMORY
            }
    }
}
