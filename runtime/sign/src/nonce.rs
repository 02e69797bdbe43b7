//! Nonces that rise with every write, across restarts and backward steps of the clock.

use std::time::Duration;

/// How far a nonce may run ahead of the clock.
const LEAD_MS: u64 = 10;
/// A key that has used up its lead rests this much longer, so that it waits once in several writes.
const REST_MS: u64 = 4;

/// The nonces of one key on one host.
///
/// A nonce is Unix milliseconds, as in Nexus's own SDKs, so that a key can move between them and this crate. It never
/// runs more than 10 ms ahead of the clock, and a new sequence starts further ahead than that. So nonces rise across
/// restarts with nothing stored, at the price of at most 1,000 writes a second.
#[derive(Debug)]
pub struct Nonces {
    last: u64,
    /// The most that the wall clock has been seen ahead of the steady one, which makes it run forwards only.
    offset_ms: u64,
}

impl Nonces {
    /// A sequence that starts now. Count the `elapsed` of [`Self::next`] from this moment.
    pub fn new(unix_ms: u64) -> Self {
        Self {
            last: unix_ms + LEAD_MS + 1,
            offset_ms: unix_ms,
        }
    }

    /// The next nonce, and how long to wait before sending it. `elapsed` is read from a monotonic clock.
    pub fn next(&mut self, unix_ms: u64, elapsed: Duration) -> (u64, Duration) {
        let elapsed_ms = elapsed.as_millis() as u64;
        self.offset_ms = self.offset_ms.max(unix_ms.saturating_sub(elapsed_ms));
        let clock_ms = self.offset_ms + elapsed_ms;
        self.last = clock_ms.max(self.last + 1);
        let early = self.last.saturating_sub(clock_ms + LEAD_MS);
        let wait = if early > 0 { early + REST_MS } else { 0 };
        (self.last, Duration::from_millis(wait))
    }

    /// The highest nonce so far. A write with a lower one may have been overtaken.
    pub fn last(&self) -> u64 {
        self.last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    #[test]
    fn a_restart_at_any_moment_of_a_burst_starts_above_it() {
        let (mut clock, mut used) = (1_000_000, 0);
        for writes in 1..100 {
            let (mut nonces, start) = (Nonces::new(clock), clock);
            for _ in 0..writes {
                let (nonce, wait) = nonces.next(clock, ms(clock - start));
                clock += wait.as_millis() as u64;
                assert!(
                    nonce > used && nonce <= clock + LEAD_MS,
                    "{nonce} after {used} at {clock}"
                );
                used = nonce;
            }
        }
    }

    #[test]
    fn a_slow_writer_signs_the_time_and_never_waits() {
        let mut nonces = Nonces::new(0);
        for clock in [50, 51, 52, 9_000] {
            assert_eq!(nonces.next(clock, ms(clock)), (clock, Duration::ZERO));
        }
    }

    #[test]
    fn steps_back_are_ignored_and_steps_forward_followed() {
        let mut nonces = Nonces::new(50_000);
        for (wall, elapsed, want) in [
            (30_100, 100, 50_100),
            (30_200, 200, 50_200),
            (90_000, 300, 90_000),
        ] {
            assert_eq!(nonces.next(wall, ms(elapsed)), (want, Duration::ZERO));
        }
    }
}
