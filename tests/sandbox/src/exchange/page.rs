//! Bounded histories, read newest first in cursor pages.

use serde_json::Value;

use crate::log::Log;
use crate::reply::{Incoming, Reply};

const CAPACITY: usize = 5000;

/// The latest rows of some kind, each numbered so that a cursor outlives the rows before it.
pub struct History<T>(Log<T>);

impl<T> Default for History<T> {
    fn default() -> Self {
        Self(Log::default())
    }
}

impl<T> History<T> {
    pub fn push(&mut self, row: T) {
        self.0.push(row, CAPACITY);
    }

    /// How many rows there have ever been.
    pub fn count(&self) -> u64 {
        self.0.seq
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &T> {
        self.0.after(self.0.forgotten()).rev()
    }

    /// The page that `limit` and `cursor` ask for. A malformed cursor gives the first page.
    pub fn page(
        &self,
        request: &Incoming,
        default: usize,
        max: usize,
        show: impl Fn(&T) -> Value,
    ) -> Reply {
        let (forgotten, latest) = (self.0.forgotten(), self.0.seq);
        let cursor = request
            .parameter("cursor")
            .and_then(|text| text.strip_prefix("row:")?.parse().ok());
        let end = cursor.unwrap_or(latest).clamp(forgotten, latest);
        let length = limit(request, default, max).min((end - forgotten) as usize);
        let start = end - length as u64;
        let rows = self.0.after(start).take(length).rev();
        let reply = Reply::json(200, Vec::from_iter(rows.map(show)));
        if start > forgotten {
            reply.header("x-next-cursor", format_args!("row:{start}"))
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
