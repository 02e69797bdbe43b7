//! Nonces that rise with every write, across restarts and backward steps of the clock.
//!
//! A nonce is Unix milliseconds, as in Nexus's own SDKs, so that a key can move between them and this client.
//! It never runs more than [`LEAD_MS`] ahead of the clock, and a new sequence starts further ahead than that.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use super::{Address, signable::unix_ms};

const LEAD_MS: u64 = 10;
/// A key that has used up its lead rests this much longer, so that it sleeps once in several writes.
const REST_MS: u64 = 4;

/// The nonces of one key on one host. Locking it is the right to have a write in flight.
pub(super) type Sequence = Arc<tokio::sync::Mutex<Nonces>>;

pub(super) struct Nonces {
    last: u64,
}

impl Nonces {
    fn starting_at(clock_ms: u64) -> Self {
        Self {
            last: clock_ms + LEAD_MS + 1,
        }
    }

    /// The next nonce, and how long to wait before using it.
    fn next_at(&mut self, clock_ms: u64) -> (u64, Duration) {
        self.last = clock_ms.max(self.last + 1);
        let early = self.last.saturating_sub(clock_ms + LEAD_MS);
        (
            self.last,
            Duration::from_millis(if early > 0 { early + REST_MS } else { 0 }),
        )
    }

    pub async fn next(&mut self) -> u64 {
        let (nonce, wait) = self.next_at(clock_ms());
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
        nonce
    }
}

/// The sequence that every client in this process uses for `address` on `host`.
pub(super) fn sequence(host: &str, address: Address) -> Sequence {
    type Sequences = HashMap<(String, Address), Weak<tokio::sync::Mutex<Nonces>>>;
    static IN_USE: LazyLock<Mutex<Sequences>> = LazyLock::new(Mutex::default);
    let mut in_use = crate::sync::lock(&IN_USE);
    in_use.retain(|_, sequence| sequence.strong_count() > 0);
    let slot = in_use.entry((host.to_owned(), address)).or_default();
    let sequence = slot
        .upgrade()
        .unwrap_or_else(|| Arc::new(Nonces::starting_at(clock_ms()).into()));
    *slot = Arc::downgrade(&sequence);
    sequence
}

fn clock_ms() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static CLOCK: SteadyClock = SteadyClock(AtomicU64::new(0));
    let wall = unix_ms();
    CLOCK.read(wall, START.elapsed().as_millis() as u64)
}

/// Follows the wall clock forwards only. It holds the greatest offset seen from the monotonic clock.
struct SteadyClock(AtomicU64);

impl SteadyClock {
    fn read(&self, wall_ms: u64, monotonic_ms: u64) -> u64 {
        let offset = wall_ms.saturating_sub(monotonic_ms);
        self.0.fetch_max(offset, Ordering::Relaxed).max(offset) + monotonic_ms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_at_any_moment_of_a_burst_starts_above_it() {
        let (mut clock, mut used) = (1_000_000, 0);
        for writes in 1..100 {
            let mut nonces = Nonces::starting_at(clock);
            for _ in 0..writes {
                let (nonce, wait) = nonces.next_at(clock);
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
        let mut nonces = Nonces::starting_at(0);
        for clock in [50, 51, 52, 9_000] {
            assert_eq!(nonces.next_at(clock), (clock, Duration::ZERO));
        }
    }

    #[test]
    fn the_clock_ignores_steps_back_and_follows_steps_forward() {
        let clock = SteadyClock(AtomicU64::new(0));
        for (wall, monotonic, want) in [
            (50_000, 0, 50_000),
            (30_100, 100, 50_100),
            (30_200, 200, 50_200),
            (90_000, 300, 90_000),
        ] {
            assert_eq!(clock.read(wall, monotonic), want);
        }
    }
}
