//! What a limiter is told of its limits.

/// How much weight may be spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quota {
    /// No limit, until a [`Reading`] gives one.
    Unknown,
    /// A server's bucket, which refills by this much a second and holds as much. A heavier call is charged a full
    /// bucket. Readings move the limit.
    TokenBucket(u32),
    /// A limit of your own, per second. A heavier call is charged in full, and the next waits until that is repaid.
    Rate(u32),
    /// At most `weight` in any window of the length `per`, which is also the limit that a snapshot gives. A call is
    /// charged in full, from when it leaves until `per` after its answer. One that is heavier than `weight` never goes.
    Window {
        /// The budget.
        weight: u32,
        /// The period.
        per: std::time::Duration,
    },
}

/// How many calls of one [`Rank`](crate::Rank) may await their answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InFlight {
    /// Never more.
    AtMost(u32),
    /// This many, but when they have all [stalled](crate::STALL), a sixteenth as many go on beside them.
    Usually(u32),
}

impl InFlight {
    /// Whether another call may join `calls`, of which `stalled` have stalled.
    pub(crate) fn has_room(self, calls: u32, stalled: u32) -> bool {
        match self {
            Self::AtMost(most) => calls < most,
            Self::Usually(most) => calls < most || calls - stalled < most.div_ceil(16),
        }
    }
}

/// What the server said of a bucket, in tokens of weight 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub(crate) limit: u32,
    pub(crate) remaining: u32,
}

impl Reading {
    /// `None` for figures that no bucket can have.
    pub fn new(limit: u32, remaining: u32) -> Option<Self> {
        (limit > 0 && remaining <= limit).then_some(Self { limit, remaining })
    }

    /// The bucket's weight per second.
    pub fn limit(self) -> u32 {
        self.limit
    }
}
