//! Decides whether a failed attempt is made again. No clock and no I/O.

use std::time::Duration;

use reqwest::StatusCode;

/// Attempts after the first, for faults and for calls that the server turned away unread.
const MAX_FAULT_RETRIES: u32 = 4;
const MAX_REFUSAL_RETRIES: u32 = 10;
/// The first back-off is between half of this and all of it, and each later one is twice the last.
const FIRST_BACKOFF: Duration = Duration::from_millis(100);

/// How an attempt failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Nothing was written to a connection.
    Unreached,
    /// The server did not act, for a reason that another attempt will not meet.
    SendAgain,
    /// The server may have acted, and a later attempt may do better.
    Interrupted {
        /// How long the server asked to be left alone.
        retry_after: Duration,
    },
    /// The server did not act, for want of budget.
    RateLimited {
        /// How long the bucket must be left alone.
        pause: Duration,
        /// Whether the limiter itself will keep the next attempt back that long.
        queued: bool,
    },
    /// Another attempt would do no better.
    Final,
}

impl Failure {
    /// For any answer but a success or a rate-limit 429.
    pub(crate) fn of_status(status: StatusCode, retry_after: Option<Duration>) -> Self {
        match status.as_u16() {
            501 | 505 => Self::Final,
            408 | 500..=599 => Self::Interrupted {
                retry_after: retry_after.unwrap_or_default(),
            },
            _ => Self::Final,
        }
    }
}

/// The retries of one call.
pub(crate) struct Retries {
    repeatable: bool,
    faults: u32,
    refusals: u32,
}

impl Retries {
    /// `repeatable` says whether doing the call twice is as good as doing it once.
    pub fn new(repeatable: bool) -> Self {
        Self {
            repeatable,
            faults: 0,
            refusals: 0,
        }
    }

    /// How long to sleep before the next attempt, or `None` to give up. `jitter` picks a time up to its argument.
    pub fn after(
        &mut self,
        failure: Failure,
        time_left: Duration,
        jitter: fn(Duration) -> Duration,
    ) -> Option<Duration> {
        let at_least = match failure {
            Failure::RateLimited { pause, queued } => {
                self.refusals += 1;
                let sleep = if queued { Duration::ZERO } else { pause };
                return (self.refusals <= MAX_REFUSAL_RETRIES && pause < time_left)
                    .then_some(sleep);
            }
            Failure::SendAgain => {
                self.refusals += 1;
                return (self.refusals <= MAX_REFUSAL_RETRIES).then_some(Duration::ZERO);
            }
            Failure::Unreached => Duration::ZERO,
            Failure::Interrupted { retry_after } if self.repeatable => retry_after,
            Failure::Interrupted { .. } | Failure::Final => return None,
        };
        let half = FIRST_BACKOFF / 2 * 2u32.pow(self.faults);
        let sleep = at_least.max(half) + jitter(half);
        self.faults += 1;
        (self.faults <= MAX_FAULT_RETRIES && sleep < time_left).then_some(sleep)
    }
}

/// A random time up to `most`.
pub fn jitter(most: Duration) -> Duration {
    use std::hash::{BuildHasher, RandomState};
    most.mul_f64(RandomState::new().hash_one(()) as f64 / u64::MAX as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sleeps(repeatable: bool, failure: Failure, time_left: u64) -> Vec<u128> {
        let mut retries = Retries::new(repeatable);
        std::iter::from_fn(|| retries.after(failure, Duration::from_millis(time_left), |most| most))
            .map(|sleep| sleep.as_millis())
            .collect()
    }

    #[test]
    fn only_what_is_safe_to_repeat_is_retried() {
        let status = |code| Failure::of_status(StatusCode::from_u16(code).unwrap(), None);
        let second = Duration::from_secs(1);
        let backoff = vec![100, 200, 400, 800];
        for (name, repeatable, failure, time_left, want) in [
            (
                "a read after a 502",
                true,
                status(502),
                60_000,
                backoff.clone(),
            ),
            (
                "a read after a 408",
                true,
                status(408),
                60_000,
                backoff.clone(),
            ),
            ("a write after a 502", false, status(502), 60_000, vec![]),
            (
                "a write that found no connection",
                false,
                Failure::Unreached,
                60_000,
                backoff,
            ),
            ("little time left", true, status(503), 300, vec![100, 200]),
            (
                "a 503 with a pause",
                true,
                Failure::Interrupted {
                    retry_after: second,
                },
                1_060,
                vec![1_050],
            ),
            (
                "a write that was overtaken",
                false,
                Failure::SendAgain,
                0,
                vec![0; 10],
            ),
            ("401", true, status(401), 60_000, vec![]),
            ("403", true, status(403), 60_000, vec![]),
            ("426", true, status(426), 60_000, vec![]),
            ("a cap", true, status(429), 60_000, vec![]),
            ("501", true, status(501), 60_000, vec![]),
            (
                "a write after a 429",
                false,
                Failure::RateLimited {
                    pause: second,
                    queued: true,
                },
                9_000,
                vec![0; 10],
            ),
            (
                "another bucket's 429",
                false,
                Failure::RateLimited {
                    pause: second,
                    queued: false,
                },
                9_000,
                vec![1_000; 10],
            ),
            (
                "a pause past the deadline",
                true,
                Failure::RateLimited {
                    pause: second,
                    queued: true,
                },
                900,
                vec![],
            ),
        ] {
            assert_eq!(sleeps(repeatable, failure, time_left), want, "{name}");
        }
    }
}
