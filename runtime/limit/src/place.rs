//! The order in which waiting calls leave.

use std::sync::atomic::{AtomicU64, Ordering};

/// A call's number, in the order in which calls were made in this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

impl Ticket {
    const FIRST: u64 = 1 << 63;

    /// A number above every one given out before.
    pub fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(Ticket::FIRST);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Before every ordinary ticket, and in order among its like.
    pub fn ahead(self) -> Self {
        Self(self.0 & !Self::FIRST)
    }
}

/// Who goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Before all others, as a cancel must.
    Urgent,
    /// Costs nothing, so it need not queue behind calls that do.
    Free,
    /// Any other call.
    Normal,
}

impl Rank {
    pub(crate) const COUNT: usize = 3;
}

/// A call's place in every queue. Keep it for the call's retries, and never use it for two calls at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Decides first.
    pub rank: Rank,
    /// Decides within a rank.
    pub ticket: Ticket,
}

impl Place {
    /// The back of the line for `rank`.
    pub fn last(rank: Rank) -> Self {
        Self {
            rank,
            ticket: Ticket::next(),
        }
    }
}
