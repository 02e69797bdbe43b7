//! What members tell each other. Amounts are in parts of [`WHOLE`](super::WHOLE), times in Redis's microseconds.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::limiter::LaneId;

/// All that one member has to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: u64,
    /// A digest of its API key's id. Members with the same one share the key's bucket.
    pub key: Option<u64>,
    /// No later than when this was written. Unknown in a member's first record.
    pub as_of: Option<u64>,
    /// By [`LaneId`].
    pub claims: [Claim; LaneId::ALL.len()],
}

/// A member's standing in one bucket. From now on it spends at most `room`, plus `rate` a second.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub rate: u32,
    /// Covers its calls in flight too.
    pub room: u32,
    /// What its answered calls have cost since it started.
    pub spent: u64,
    /// The part of `spent` that is about a second old or less.
    pub recent: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ask: Option<Ask>,
    /// The end of the pause after its latest 429.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_until: Option<u64>,
}

/// A place in the queue for what nobody has claimed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Ask {
    pub amount: u32,
    /// The stamp of the first record that held it, or `None` in that record.
    pub since: Option<u64>,
    /// Whether it is for a call that fits only if everyone gives up their seat.
    pub clears: bool,
}

/// A record as Redis holds it.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub stamp: u64,
    pub record: Record,
}

/// Redis's answer to a record: every live record as that one was stored, itself included.
pub(crate) struct Roster {
    pub time: u64,
    /// Whether Redis had no earlier record of this member.
    pub is_new: bool,
    pub entries: Vec<Entry>,
}

/// Redis's clock, carried forward by this host's monotonic one. It runs late by the trip of one reply.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub micros: u64,
    pub at: Instant,
}

impl Clock {
    pub fn read(self, now: Instant) -> u64 {
        let elapsed = now.saturating_duration_since(self.at);
        self.micros.saturating_add(micros(elapsed))
    }
}

pub(super) fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

/// An amount as a record holds it.
pub(super) fn parts(amount: i64) -> u32 {
    amount.max(0).try_into().unwrap_or(u32::MAX)
}
