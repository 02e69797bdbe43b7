//! Stands in for `fleet.rs` without the `redis` feature.

use std::{convert::Infallible, time::Duration};

use tokio::time::Instant;

use super::{Ask, Lane, Reading};
use crate::BucketSnapshot;

pub(super) type Membership = Infallible;

impl Lane {
    pub(super) fn ask_fleet(&mut self, _: &Ask, _: Instant) -> Result<(), Instant> {
        self.fleet.map_or(Ok(()), |never| match never {})
    }

    pub fn wait_for_fleet(&mut self, _: u32, _: u64, _: Instant) -> Duration {
        Duration::ZERO
    }

    pub(super) fn debit_fleet(&mut self, _: u32, _: Option<Reading>, _: Instant) {}

    pub(super) fn warn_fleet(&mut self, _: Instant) {}

    pub(super) fn read_in_fleet(&mut self, _: Reading, _: u32, _: Instant) -> Option<u32> {
        None
    }

    pub(super) fn with_fleet(&mut self, own: BucketSnapshot, _: Instant) -> BucketSnapshot {
        own
    }
}
