//! Sequences that forget their oldest entries, so that memory stays bounded.

use std::collections::{VecDeque, vec_deque::Iter};

/// The latest entries of a sequence that counts from 1.
pub struct Log<T> {
    /// The number of the latest entry.
    pub seq: u64,
    entries: VecDeque<T>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self {
            seq: 0,
            entries: VecDeque::new(),
        }
    }
}

impl<T> Log<T> {
    pub fn push(&mut self, entry: T, depth: usize) {
        self.seq += 1;
        keep_latest(&mut self.entries, entry, depth);
    }

    /// How many entries are gone: the lowest cursor that can still be served.
    pub fn forgotten(&self) -> u64 {
        self.seq - self.entries.len() as u64
    }

    /// The entries that follow the one numbered `cursor`, which must not be below [`Self::forgotten`].
    pub fn after(&self, cursor: u64) -> Iter<'_, T> {
        self.entries.range((cursor - self.forgotten()) as usize..)
    }
}

/// Appends `item` and forgets the oldest items beyond `capacity`.
pub fn keep_latest<T>(items: &mut VecDeque<T>, item: T, capacity: usize) {
    items.push_back(item);
    while items.len() > capacity {
        items.pop_front();
    }
}
