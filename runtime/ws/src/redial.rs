//! When to connect again, and how gently to behave afterwards.

use std::time::Duration;

use tokio::time::Instant;

/// The least time from one attempt to the next. Each costs a token of the request bucket.
const SPACING: Duration = Duration::from_millis(200);
/// Several attempts fit in the 10 s that cancel-on-disconnect allows.
const MAX_BACKOFF: Duration = Duration::from_secs(2);
/// Short enough that a stalled attempt leaves time for another. It doubles twice, for slow links.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(3);
/// The pause after being closed for flooding.
const PENANCE: Duration = Duration::from_secs(1);
/// How long such a close keeps the frame rate down.
const SLOWED_FOR: Duration = Duration::from_secs(600);

/// The next attempt to connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attempt {
    pub at: Instant,
    pub timeout: Duration,
}

/// How a connection, or an attempt at one, ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// It had worked, so this is the load balancer's routine.
    Cut,
    Failed,
    /// The server closed it with 1008: its frame ceiling is lower than the published one.
    Flooded,
}

#[derive(Debug)]
pub(super) struct Redial {
    jitter: fn(Duration) -> Duration,
    last_attempt: Instant,
    failures: u32,
    /// How many times the frame rate is halved, and until when.
    halvings: u32,
    slowed_until: Instant,
}

impl Redial {
    pub fn new(jitter: fn(Duration) -> Duration, now: Instant) -> Self {
        Self {
            jitter,
            last_attempt: now,
            failures: 0,
            halvings: 0,
            slowed_until: now,
        }
    }

    pub fn after(&mut self, ending: Ending, now: Instant) -> Attempt {
        self.failures = if ending == Ending::Failed {
            self.failures.saturating_add(1)
        } else {
            0
        };
        let pause = match ending {
            Ending::Cut => Duration::ZERO,
            Ending::Failed => {
                let half = (SPACING * 2u32.pow(self.failures.min(5) - 1)).min(MAX_BACKOFF) / 2;
                half + (self.jitter)(half)
            }
            Ending::Flooded => {
                self.halvings = (self.halvings_at(now) + 1).min(u32::BITS - 1);
                self.slowed_until = now + SLOWED_FOR;
                PENANCE
            }
        };
        self.last_attempt = (now + pause).max(self.last_attempt + SPACING);
        Attempt {
            at: self.last_attempt,
            timeout: ATTEMPT_TIMEOUT * 2u32.pow(self.failures.min(2)),
        }
    }

    /// The frames a second to send, where the tier allows `published`.
    pub fn frame_rate(&self, published: u32, now: Instant) -> u32 {
        (published >> self.halvings_at(now)).max(1)
    }

    fn halvings_at(&self, now: Instant) -> u32 {
        if now < self.slowed_until {
            self.halvings
        } else {
            0
        }
    }
}
