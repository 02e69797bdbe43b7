//! Where a lane meets its fleet. The lane's own meter stays in force, and the allowance is one more thing to pass.

use std::time::Duration;

use tokio::time::Instant;

use super::{Ask, Lane, Reading};
use crate::{
    BucketSnapshot,
    fleet::{Allowance, Load},
};

pub(super) type Membership = Box<Allowance>;

impl Lane {
    pub fn enlist(&mut self, allowance: Allowance) {
        self.fleet = Some(Box::new(allowance));
    }

    /// The allowance as of `now`, and the load if the lane has a limit.
    pub fn allowance(&mut self, now: Instant) -> Option<(&mut Allowance, Option<Load>)> {
        self.advance(now);
        self.in_fleet()
    }

    fn in_fleet(&mut self) -> Option<(&mut Allowance, Option<Load>)> {
        self.fleet.as_ref()?;
        let load = self.limit().map(|limit| {
            // The user's ceiling caps a charge in this lane, but not at the server.
            let uncapped = (self.held_heavy.iter()).map(|&weight| weight.saturating_sub(limit));
            Load {
                held: self.held + uncapped.map(u64::from).sum::<u64>(),
                limit,
                pace: (self.share.as_ref()).map_or(limit, |share| share.pace().rate().min(limit)),
            }
        });
        Some((self.fleet.as_mut()?, load))
    }

    pub(super) fn ask_fleet(&mut self, ask: &Ask, now: Instant) -> Result<(), Instant> {
        let Some((allowance, load)) = self.in_fleet() else {
            return Ok(());
        };
        allowance.note_call();
        match load {
            Some(load) if ask.weight > 0 => allowance.admit(ask.weight, ask.rank, load, now),
            _ => Ok(()),
        }
    }

    /// What [`Lane::wait`] is to the lane's own meter.
    pub fn wait_for_fleet(&mut self, weight: u32, queued: u64, now: Instant) -> Duration {
        let charge = u64::from(self.charge(weight));
        match self.in_fleet() {
            Some((allowance, Some(load))) if weight > 0 => {
                allowance.expected_wait(queued + charge, load, now)
            }
            _ => Duration::ZERO,
        }
    }

    pub(super) fn debit_fleet(&mut self, weight: u32, reading: Option<Reading>, now: Instant) {
        if let Some((allowance, Some(load))) = self.in_fleet() {
            allowance.debit(weight, reading.map(|reading| reading.limit), load, now);
        }
    }

    pub(super) fn warn_fleet(&mut self, now: Instant) {
        if let Some(allowance) = &mut self.fleet {
            allowance.refuse(self.paused_until, now);
        }
    }

    /// Passes a reading on, and returns how far it is short by a fleet's measure.
    ///
    /// A low reading proves nothing, since the other members spend too: only a 429 shows a stranger. From then on the
    /// fleet slows as the bucket falls below half, which is about the least at which a fleet alone keeps it.
    pub(super) fn read_in_fleet(
        &mut self,
        reading: Reading,
        charge: u32,
        now: Instant,
    ) -> Option<u32> {
        (self.fleet.as_mut()?).learn(reading.limit, reading.remaining, now);
        let (Some(limit), Some(_)) = (self.limit(), &self.share) else {
            return Some(0);
        };
        let stated = u64::from(reading.limit);
        let short = stated.saturating_sub(2 * u64::from(reading.remaining) + u64::from(charge));
        Some((short * u64::from(limit) / stated) as u32)
    }

    pub(super) fn with_fleet(&mut self, own: BucketSnapshot, now: Instant) -> BucketSnapshot {
        let Some((allowance, load)) = self.in_fleet() else {
            return own;
        };
        BucketSnapshot {
            available: (own.available.zip(load))
                .map(|(own, load)| own.min(allowance.available(load, now))),
            fleet: Some(allowance.snapshot(load)),
            ..own
        }
    }
}
