//! Bounded histories, read newest first in cursor pages.

use std::collections::VecDeque;

use serde_json::Value;

use crate::ledger::keep_latest;
use crate::reply::{Incoming, Reply};

const CAPACITY: usize = 5000;

/// The latest rows of some kind, each numbered so that a cursor outlives the rows before it.
pub struct History<T> {
    rows: VecDeque<T>,
    pushed: usize,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            rows: VecDeque::new(),
            pushed: 0,
        }
    }
}

impl<T> History<T> {
    pub fn push(&mut self, row: T) {
        keep_latest(&mut self.rows, row, CAPACITY);
        self.pushed += 1;
    }

    /// How many rows there have ever been.
    pub fn count(&self) -> usize {
        self.pushed
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &T> {
        self.rows.iter().rev()
    }

    /// The page that `limit` and `cursor` ask for. A malformed cursor gives the first page.
    pub fn page(
        &self,
        request: &Incoming,
        default: usize,
        max: usize,
        show: impl Fn(&T) -> Value,
    ) -> Reply {
        let forgotten = self.pushed - self.rows.len();
        let cursor = request
            .parameter("cursor")
            .and_then(|text| text.strip_prefix("row:")?.parse().ok());
        let end = cursor.unwrap_or(self.pushed).clamp(forgotten, self.pushed) - forgotten;
        let start = end.saturating_sub(limit(request, default, max));
        let reply = Reply::json(
            200,
            self.rows
                .range(start..end)
                .rev()
                .map(show)
                .collect::<Vec<_>>(),
        );
        if start > 0 {
            reply.header("x-next-cursor", format_args!("row:{}", forgotten + start))
        } else {
            reply
        }
    }
}

/// The `limit` parameter, clamped.
pub fn limit(request: &Incoming, default: usize, max: usize) -> usize {
    request
        .parameter("limit")
        .and_then(|text| text.parse().ok())
        .unwrap_or(default)
        .clamp(1, max)
}
