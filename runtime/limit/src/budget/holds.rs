//! The weight of calls that have their budget and are not yet debited.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;

use crate::Rank;

/// A call that has had no answer for this long has stalled.
pub const STALL: Duration = Duration::from_millis(1_500);
/// How long a call that was given up stays held, since it may still be on its way to the server.
const ON_ITS_WAY: Duration = Duration::from_millis(250);
/// How long after its deadline a call may still be sent.
const UNSENT_GRACE: Duration = Duration::from_secs(5);

/// Finds a hold again: when its stage ends, and a number that makes it unique.
pub(crate) type Key = (Instant, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Unsent,
    Sent,
    GivenUp,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    weight: u32,
    rank: Rank,
    stage: Stage,
}

#[derive(Debug, Default)]
pub(super) struct Holds {
    /// The most that one call is charged, if there is a most.
    cap: Option<u32>,
    timed: BTreeMap<Key, Entry>,
    /// Oldest first. One that is presumed to have arrived moves on to `let_go`.
    stalled: BTreeMap<Key, Entry>,
    let_go: BTreeMap<Key, Entry>,
    next_number: u64,
    /// The charges of `timed` and `stalled`, and of `stalled` alone.
    held: u64,
    held_by_stalled: u64,
    /// Calls by rank, and those of them that have stalled.
    calls: [u32; Rank::COUNT],
    stalled_calls: [u32; Rank::COUNT],
}

impl Holds {
    pub fn charge(&self, weight: u32) -> u32 {
        self.cap.map_or(weight, |cap| weight.min(cap))
    }

    pub fn set_cap(&mut self, cap: Option<u32>) {
        self.cap = cap;
        let sum = |entries: &BTreeMap<Key, Entry>| -> u64 {
            (entries.values().map(|it| u64::from(self.charge(it.weight)))).sum()
        };
        let (timed, stalled) = (sum(&self.timed), sum(&self.stalled));
        (self.held, self.held_by_stalled) = (timed + stalled, stalled);
    }

    pub fn held(&self) -> u64 {
        self.held
    }

    pub fn held_by_stalled(&self) -> u64 {
        self.held_by_stalled
    }

    /// The calls of `rank` that await their answers, and those of them that have stalled.
    pub fn calls(&self, rank: Rank) -> (u32, u32) {
        (self.calls[rank as usize], self.stalled_calls[rank as usize])
    }

    pub fn in_flight(&self) -> u32 {
        self.calls.iter().sum()
    }

    /// When time alone next changes something.
    pub fn next_change(&self) -> Option<Instant> {
        Some(self.timed.first_key_value()?.0.0)
    }

    /// Holds `weight` for a call that is to be sent by `deadline`.
    pub fn reserve(&mut self, weight: u32, rank: Rank, deadline: Instant) -> Key {
        self.insert(weight, rank, Stage::Unsent, deadline + UNSENT_GRACE)
    }

    /// Starts the time after which the call has stalled.
    pub fn send(&mut self, key: Key, weight: u32, rank: Rank, now: Instant) -> Key {
        self.remove(key);
        self.insert(weight, rank, Stage::Sent, now + STALL)
    }

    pub fn give_up(&mut self, key: Key, weight: u32, rank: Rank, now: Instant) {
        // One that was presumed to have arrived must not shut the bucket again.
        let weight = if self.let_go.contains_key(&key) {
            0
        } else {
            weight
        };
        self.remove(key);
        self.insert(weight, rank, Stage::GivenUp, now + ON_ITS_WAY);
    }

    pub fn remove(&mut self, key: Key) {
        if let Some(entry) = self.timed.remove(&key) {
            self.held -= u64::from(self.charge(entry.weight));
            self.calls[entry.rank as usize] -= u32::from(entry.stage != Stage::GivenUp);
            return;
        }
        if let Some(entry) = self.stalled.remove(&key) {
            self.let_go_of(key, entry);
        }
        if let Some(entry) = self.let_go.remove(&key) {
            self.calls[entry.rank as usize] -= 1;
            self.stalled_calls[entry.rank as usize] -= 1;
        }
    }

    /// Stops holding the weight of the oldest stalled call, and returns it.
    pub fn let_go_of_oldest(&mut self) -> Option<u32> {
        let (key, entry) = self.stalled.pop_first()?;
        self.let_go_of(key, entry);
        Some(entry.weight)
    }

    /// Lets time pass, as far as the next call that was given up and must be debited: its weight, and when.
    pub fn next_debit(&mut self, now: Instant) -> Option<(u32, Instant)> {
        loop {
            let (&key, &entry) = (self.timed.first_key_value()).filter(|(key, _)| key.0 <= now)?;
            match entry.stage {
                Stage::Sent => {
                    self.timed.remove(&key);
                    self.stalled.insert(key, entry);
                    self.held_by_stalled += u64::from(self.charge(entry.weight));
                    self.stalled_calls[entry.rank as usize] += 1;
                }
                // Its task has not run since, and will find that it is too late.
                Stage::Unsent => self.remove(key),
                Stage::GivenUp => {
                    self.remove(key);
                    return Some((entry.weight, key.0));
                }
            }
        }
    }

    fn insert(&mut self, weight: u32, rank: Rank, stage: Stage, until: Instant) -> Key {
        self.next_number += 1;
        self.held += u64::from(self.charge(weight));
        self.calls[rank as usize] += u32::from(stage != Stage::GivenUp);
        let key = (until, self.next_number);
        self.timed.insert(
            key,
            Entry {
                weight,
                rank,
                stage,
            },
        );
        key
    }

    fn let_go_of(&mut self, key: Key, entry: Entry) {
        let charge = u64::from(self.charge(entry.weight));
        self.held -= charge;
        self.held_by_stalled -= charge;
        self.let_go.insert(key, entry);
    }
}
