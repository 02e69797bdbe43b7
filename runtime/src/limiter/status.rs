//! Learning the account's limits from the free status call.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, atomic::Ordering},
    time::Duration,
};

use serde::Deserialize;
use tokio::time::Instant;

use super::{
    LaneId, Limiter,
    lane::{Mark, Reading},
};
use crate::{Bucket, Tier};

/// How long the first calls wait for the first status before they leave on Pro figures.
const FIRST_WAIT: Duration = Duration::from_secs(2);
/// How often the status is read while the client is in use: before its connection, which cancels use, is closed as idle.
const REFRESH: Duration = Duration::from_secs(20);
/// The same after a failure, a 429 or a changed limit.
const RECHECK: Duration = Duration::from_secs(1);

/// When the status was last asked for, and what it said.
pub(super) struct Learning(Option<Mutex<Schedule>>);

#[derive(Default)]
struct Schedule {
    asked_at: Option<Instant>,
    in_doubt: bool,
    tier: Tier,
}

impl Learning {
    /// `tiered` says whether the API has a status call at all.
    pub fn new(tiered: bool) -> Self {
        Self(tiered.then(Mutex::default))
    }

    fn schedule(&self) -> Option<MutexGuard<'_, Schedule>> {
        self.0.as_ref().map(crate::sync::lock)
    }

    /// Something suggests that the limits have changed.
    pub fn doubt(&self) {
        if let Some(mut schedule) = self.schedule() {
            schedule.in_doubt = true;
        }
    }
}

/// The account's lanes as a status call left.
pub(crate) struct StatusMarks([Mark; LaneId::ACCOUNT.len()]);

#[derive(Deserialize)]
struct Status {
    tier: String,
    #[serde(flatten)]
    requests: Figures,
    buckets: Option<HashMap<String, Figures>>,
}

#[derive(Deserialize)]
struct Figures {
    limit: Option<u32>,
    remaining: Option<u32>,
}

impl Figures {
    fn reading(&self) -> Option<Reading> {
        Reading::new(self.limit?, self.remaining?)
    }
}

impl Status {
    /// Whether the server says that no such bucket meters this client.
    fn lacks(&self, id: LaneId, tier: Tier) -> bool {
        let unlisted = self
            .buckets
            .as_ref()
            .is_some_and(|buckets| !buckets.contains_key(id.label()));
        tier == Tier::Unlimited || (id == LaneId::Key && unlisted)
    }

    fn reading(&self, id: LaneId, tier: Tier) -> Option<Reading> {
        let listed = self
            .buckets
            .as_ref()
            .and_then(|buckets| buckets.get(id.label()));
        match (listed, id) {
            (Some(figures), _) => figures.reading(),
            (None, LaneId::Key) if self.buckets.is_some() => None,
            (None, LaneId::Key) => self.requests.reading(),
            // An older gateway reports one figure, for requests. The other buckets have the owner's
            // rate, which a key that predates a promotion hides behind its own default.
            (None, _) => {
                let limit = self.requests.limit?;
                let limit = if limit == Tier::Pro.limit(Bucket::Request) {
                    tier.limit(id.bucket())
                } else {
                    limit
                };
                Reading::new(limit, limit)
            }
        }
    }
}

impl Limiter {
    /// The tier that the server last reported, or Pro.
    pub fn tier(&self) -> Tier {
        self.learning
            .schedule()
            .map_or(Tier::Pro, |schedule| schedule.tier)
    }

    /// Whether the caller should read the status now. The first time, this holds back all but cancels until it has.
    pub fn claim_status(&self, now: Instant) -> bool {
        let Some(mut schedule) = self.learning.schedule() else {
            return false;
        };
        let interval = if schedule.in_doubt { RECHECK } else { REFRESH };
        match schedule.asked_at {
            Some(asked_at) if now < asked_at + interval => return false,
            Some(_) => {}
            None => {
                for id in [LaneId::Key, LaneId::Owner, LaneId::Order] {
                    self.lane(id)
                        .update(|lane, _| lane.await_limit(now + FIRST_WAIT));
                }
            }
        }
        (schedule.asked_at, schedule.in_doubt) = (Some(now), false);
        true
    }

    pub fn status_marks(&self) -> StatusMarks {
        let now = Instant::now();
        StatusMarks(LaneId::ACCOUNT.map(|id| self.lane(id).inspect(|lane, _| lane.mark(now))))
    }

    /// Takes in the body of a status call, or `None` if it failed, and lets waiting calls go.
    pub fn learn_status(&self, marks: StatusMarks, body: Option<&[u8]>) {
        let Some(mut schedule) = self.learning.schedule() else {
            return;
        };
        let status = body.and_then(|body| serde_json::from_slice::<Status>(body).ok());
        match &status {
            Some(status) => {
                schedule.tier = Tier::from_name(&status.tier);
                self.set_unlimited(schedule.tier == Tier::Unlimited);
            }
            None => schedule.in_doubt = true,
        }
        for (id, mark) in LaneId::ACCOUNT.into_iter().zip(marks.0) {
            self.lane(id).update(|lane, now| {
                lane.stop_awaiting_limit();
                match status
                    .as_ref()
                    .map(|status| status.reading(id, schedule.tier))
                {
                    Some(Some(reading)) => _ = lane.observe(mark, reading, now),
                    Some(None)
                        if status
                            .as_ref()
                            .is_some_and(|status| status.lacks(id, schedule.tier)) =>
                    {
                        lane.lift(now)
                    }
                    _ => {}
                }
            });
        }
    }

    fn set_unlimited(&self, unlimited: bool) {
        if self.unlimited.load(Ordering::Acquire) == unlimited {
            return;
        }
        if unlimited {
            // What left before the tier was known has been charged to the address.
            let now = Instant::now();
            let lanes = [LaneId::Owner, LaneId::Order, LaneId::Cancel];
            let early = lanes.map(|id| self.lane(id).inspect(|lane, _| lane.outstanding(now)));
            self.lane(LaneId::Ip)
                .update(|lane, now| lane.assume_sent(early.iter().sum(), now));
        }
        self.unlimited.store(unlimited, Ordering::Release);
        // Cancels first, so that they are the first to take their new places.
        for id in [
            LaneId::Cancel,
            LaneId::Order,
            LaneId::Key,
            LaneId::Owner,
            LaneId::Ip,
        ] {
            self.lane(id).evict();
        }
    }
}
