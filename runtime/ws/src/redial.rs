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
const PAUSE_AFTER_FLOOD: Duration = Duration::from_secs(1);
/// How long such a close keeps the frame rate down.
const SLOWED_FOR: Duration = Duration::from_secs(600);
/// A connection that lasted this long worked. What it said is no guide: a server may send an error and close.
const HEALTHY_AFTER: Duration = Duration::from_secs(5);
/// The uptime that earns one attempt ahead of waiting calls. Five sockets thus take half of the lowest limit at most.
const UPTIME_PER_URGENT: Duration = Duration::from_secs(10);
/// How many such attempts can be saved up.
const MAX_URGENT: u32 = 3;

/// The next attempt to connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Attempt {
    pub at: Instant,
    pub timeout: Duration,
    /// Whether its token goes ahead of the calls that wait for budget.
    pub is_urgent: bool,
    /// Whether the attempt before it made no connection.
    pub is_retry: bool,
}

impl Attempt {
    /// The attempt that opens a socket.
    pub fn first(now: Instant) -> Self {
        Self {
            at: now,
            timeout: Duration::MAX,
            is_urgent: false,
            is_retry: false,
        }
    }
}

/// How a connection ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub uptime: Duration,
    /// The server closed it with 1008: its frame ceiling is lower than the published one.
    pub flooded: bool,
}

#[derive(Debug)]
pub(crate) struct Redial {
    jitter: fn(Duration) -> Duration,
    last_attempt: Instant,
    /// Failed attempts and short connections since the last healthy one.
    failures: u32,
    /// Failed attempts since the last connection of any length.
    retries: u32,
    /// Uptime that has not been spent on urgent attempts.
    saved_uptime: Duration,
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
            retries: 0,
            // The first connection may be cut at any age.
            saved_uptime: UPTIME_PER_URGENT,
            halvings: 0,
            slowed_until: now,
        }
    }

    /// The attempt that follows a connection or, with no `ending`, a failed attempt.
    pub fn after(&mut self, ending: Option<Ending>, now: Instant) -> Attempt {
        let uptime = ending.map_or(Duration::ZERO, |ending| ending.uptime);
        self.retries = match ending {
            Some(_) => 0,
            None => self.retries.saturating_add(1),
        };
        let mut pause = self.back_off(uptime);
        if ending.is_some_and(|ending| ending.flooded) {
            self.halvings = (self.halvings_at(now) + 1).min(u32::BITS - 1);
            self.slowed_until = now + SLOWED_FOR;
            pause = pause.max(PAUSE_AFTER_FLOOD);
        }
        self.last_attempt = (now + pause).max(self.last_attempt + SPACING);

        let saved = (self.saved_uptime + uptime).min(UPTIME_PER_URGENT * MAX_URGENT);
        let left = saved.checked_sub(UPTIME_PER_URGENT);
        self.saved_uptime = left.unwrap_or(saved);
        Attempt {
            at: self.last_attempt,
            timeout: ATTEMPT_TIMEOUT * 2u32.pow(self.retries.min(2)),
            is_urgent: left.is_some(),
            is_retry: self.retries > 0,
        }
    }

    fn back_off(&mut self, uptime: Duration) -> Duration {
        if uptime >= HEALTHY_AFTER {
            self.failures = 0;
            return Duration::ZERO;
        }
        self.failures = self.failures.saturating_add(1);
        let half = (SPACING * 2u32.pow(self.failures.min(5) - 1)).min(MAX_BACKOFF) / 2;
        half + (self.jitter)(half)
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
