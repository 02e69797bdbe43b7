//! Learning the account's limits from the free status call.

use std::{collections::HashMap, time::Duration};

use nexusgen_client::{
    Bucket,
    limit::{Checkpoint, Reading, lock},
};
use serde::Deserialize;
use tokio::time::Instant;

use super::{Budgets, Label};
use crate::Tier;

/// How long the first calls wait for the first status before they leave on Pro figures.
const FIRST_WAIT: Duration = Duration::from_secs(2);
/// How often the status is read while the client is in use: before its connection, which cancels use, is closed as idle.
const REFRESH: Duration = Duration::from_secs(20);
/// The same after a failure, a 429 or a changed limit.
const RECHECK: Duration = Duration::from_secs(1);

/// When the status was last asked for.
#[derive(Default)]
pub(super) struct Schedule {
    asked_at: Option<Instant>,
    recheck: bool,
}

/// The account's buckets as a status call left.
pub(crate) struct Checkpoints([Checkpoint; Label::ACCOUNT.len()]);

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
    fn lacks(&self, label: Label, tier: Tier) -> bool {
        let unlisted = self
            .buckets
            .as_ref()
            .is_some_and(|buckets| !buckets.contains_key(label.as_str()));
        tier == Tier::Unlimited || (label == Label::Key && unlisted)
    }

    fn reading(&self, label: Label, tier: Tier) -> Option<Reading> {
        let listed = self
            .buckets
            .as_ref()
            .and_then(|buckets| buckets.get(label.as_str()));
        match (listed, label) {
            (Some(figures), _) => figures.reading(),
            (None, Label::Key) if self.buckets.is_some() => None,
            (None, Label::Key) => self.requests.reading(),
            // An older gateway reports one figure, for requests. The other buckets have the owner's
            // rate, which a key that predates a promotion hides behind its own default.
            (None, _) => {
                let limit = self.requests.limit?;
                let limit = if limit == Tier::Pro.limit(Bucket::Request) {
                    tier.limit(label.bucket())
                } else {
                    limit
                };
                Reading::new(limit, limit)
            }
        }
    }
}

impl Budgets {
    /// Something suggests that the limits have changed, so the status is read again soon.
    pub(super) fn recheck_soon(&self) {
        if let Some(schedule) = &self.schedule {
            lock(schedule).recheck = true;
        }
    }

    /// Whether the caller should read the status now.
    ///
    /// The first time, this holds back what the guessed limits could get refused: all signed calls but
    /// cancels and the first order.
    pub fn claim_status(&self, now: Instant) -> bool {
        let Some(mut schedule) = self.schedule.as_ref().map(lock) else {
            return false;
        };
        let interval = if schedule.recheck { RECHECK } else { REFRESH };
        match schedule.asked_at {
            Some(asked_at) if now < asked_at + interval => return false,
            Some(_) => {}
            None if self.known_tier().is_some() => {
                self.limiter(Label::Key)
                    .await_limit(now + FIRST_WAIT, false);
            }
            None => {
                for label in [Label::Key, Label::Owner, Label::Order] {
                    self.limiter(label)
                        .await_limit(now + FIRST_WAIT, label == Label::Order);
                }
            }
        }
        (schedule.asked_at, schedule.recheck) = (Some(now), false);
        true
    }

    pub fn checkpoints(&self) -> Checkpoints {
        Checkpoints(Label::ACCOUNT.map(|label| self.limiter(label).checkpoint()))
    }

    /// Takes in the body of a status call, or `None` if it failed, and lets waiting calls go.
    pub fn learn_status(&self, since: Checkpoints, body: Option<&[u8]>) {
        if self.schedule.is_none() {
            return;
        }
        match body.and_then(|body| serde_json::from_slice::<Status>(body).ok()) {
            Some(status) => self.adopt(&status, since),
            None => self.recheck_soon(),
        }
        for label in Label::ACCOUNT {
            self.limiter(label).stop_awaiting_limit();
        }
    }

    fn adopt(&self, status: &Status, since: Checkpoints) {
        let tier = Tier::from_name(&status.tier);
        // Before any limit is lifted, so that the calls which that lets go find their way to the ip bucket.
        *lock(&self.account.tier) = Some(tier);
        for (label, since) in Label::ACCOUNT.into_iter().zip(since.0) {
            match status.reading(label, tier) {
                Some(reading) => _ = self.limiter(label).observe(since, reading),
                None if status.lacks(label, tier) => self.limiter(label).lift(),
                None => {}
            }
        }
    }
}
