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
/// How long the way back to the full rate takes, where there are no readings to follow.
const RECOVERY: Duration = Duration::from_secs(4);

/// This client's part of a contested bucket.
#[derive(Debug)]
pub(super) struct Share {
    pub pace: Meter,
    contested_at: Instant,
    /// The rate at `contested_at`.
    contested_rate: u32,
}

impl Share {
    /// A share of `rate` that starts at `from` with `tokens` in hand.
    pub fn new(rate: u32, tokens: u32, from: Instant) -> Self {
        Self {
            pace: Meter::new(rate, tokens.into(), from),
            contested_at: from,
            contested_rate: rate,
        }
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
            self.contested_rate = self.pace.rate();
        }
    }

    /// Speeds up with time, where answers carry no reading to follow: gently at first, since the other spender may
    /// still be there, and all the way within [`RECOVERY`], however low a storm of refusals has left the rate.
    pub fn recover(&mut self, limit: u32, now: Instant) {
        let calm = now.saturating_duration_since(self.contested_at);
        let part = calm.div_duration_f64(RECOVERY).min(1.0).powi(3);
        let lost = f64::from(limit.saturating_sub(self.contested_rate));
        let rate = self.contested_rate + (lost * part) as u32;
        self.pace.set_rate(rate.max(self.pace.rate()), now);
    }

    pub fn is_over(&self, limit: u32, now: Instant) -> bool {
        let is_at_full_rate = self.pace.rate() >= limit;
        now >= self.contested_at + if is_at_full_rate { CALM } else { MEMORY }
    }
}
