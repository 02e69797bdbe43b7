//! A budget over a period, which holds wherever the server starts its windows.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

/// The weight that was answered within the last period.
///
/// A call arrives before its answer, so one that leaves a whole period after that answer shares no window with it.
pub(super) struct SlidingWindow {
    pub budget: u32,
    per: Duration,
    /// When each charge leaves the window, soonest first.
    charges: VecDeque<(Instant, u32)>,
    used: u64,
}

impl SlidingWindow {
    pub fn new(budget: u32, per: Duration) -> Self {
        Self {
            budget: budget.max(1),
            per,
            charges: VecDeque::new(),
            used: 0,
        }
    }

    pub fn debit(&mut self, weight: u32, at: Instant) {
        let latest = self.charges.back().map_or(at, |&(leaves, _)| leaves);
        self.charges.push_back((latest.max(at + self.per), weight));
        self.used += u64::from(weight);
    }

    pub fn advance(&mut self, now: Instant) {
        while let Some(&(_, weight)) = self.charges.front().filter(|(leaves, _)| *leaves <= now) {
            self.used -= u64::from(weight);
            self.charges.pop_front();
        }
    }

    pub fn free(&self) -> i64 {
        i64::from(self.budget) - self.used as i64
    }

    /// How long the window takes to supply `weight`, if that is spent as it comes and answered at once.
    pub fn time_to(&self, weight: u64, now: Instant) -> Duration {
        let budget = u64::from(self.budget);
        let periods = weight.saturating_sub(1) / budget;
        let mut missing = (self.used + weight - periods * budget).saturating_sub(budget);
        let mut until = now;
        for &(leaves, charge) in &self.charges {
            if missing == 0 {
                break;
            }
            (until, missing) = (leaves, missing.saturating_sub(charge.into()));
        }
        (until - now).saturating_add(
            self.per
                .saturating_mul(periods.try_into().unwrap_or(u32::MAX)),
        )
    }
}
