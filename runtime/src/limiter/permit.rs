//! Budget held for one attempt, and how the attempt's end settles it.

use std::time::Duration;

use reqwest::{
    StatusCode,
    header::{HeaderMap, HeaderName},
};
use tokio::time::Instant;

use super::{
    Cost, LaneId, Limiter, Payer,
    lane::{Hold, Lane, Mark, Reading},
};
use crate::{Bucket, gate::Resource};

static LIMIT: HeaderName = HeaderName::from_static("x-ratelimit-limit");
static REMAINING: HeaderName = HeaderName::from_static("x-ratelimit-remaining");
static BUCKET: HeaderName = HeaderName::from_static("x-ratelimit-bucket");

/// Dropped before sending, it costs nothing. Dropped after, it is debited.
pub(crate) struct Permit<'a> {
    limiter: &'a Limiter,
    cost: Cost,
    route: &'static [LaneId],
    /// In the order of `route`.
    holds: [Option<Hold>; 3],
    sent_at: Option<Instant>,
}

impl<'a> Permit<'a> {
    pub(super) fn new(limiter: &'a Limiter, cost: Cost, route: &'static [LaneId]) -> Self {
        Self {
            limiter,
            cost,
            route,
            holds: [None, None, None],
            sent_at: None,
        }
    }

    pub(super) fn add(&mut self, hold: Hold) {
        if let Some(slot) = self.holds.iter_mut().find(|slot| slot.is_none()) {
            *slot = Some(hold);
        }
    }

    /// Whether a 429 has paused one of its lanes since it was granted.
    pub fn is_paused(&self) -> bool {
        let now = Instant::now();
        self.cost.weight > 0
            && self
                .route
                .iter()
                .any(|&id| self.limiter.lane(id).inspect(|lane, _| lane.is_paused(now)))
    }

    /// The call is about to leave.
    pub fn send(&mut self, now: Instant) {
        self.sent_at = Some(now);
    }

    /// The call turned out not to have left.
    pub fn refund(mut self) {
        self.sent_at = None;
    }

    /// The server answered with anything but a rate-limit 429.
    pub fn settle(mut self, status: StatusCode, headers: &HeaderMap) {
        let reading = self.reading(status, headers);
        self.settle_holds(reading);
    }

    /// The server refused the call for want of tokens in `named`, or in its own bucket.
    /// Returns whether the pause will hold back this call's next attempt.
    pub fn refuse(mut self, named: Option<LaneId>, pause: Duration, headers: &HeaderMap) -> bool {
        let reading = self.reading(StatusCode::TOO_MANY_REQUESTS, headers);
        let refusing = named.unwrap_or(self.route[self.route.len() - 1]);
        let position = self.route.iter().position(|&id| id == refusing);
        let hold = position.and_then(|position| self.holds[position].take());
        let (weight, mark) = (self.cost.weight, self.outside_mark());
        self.limiter.lane(refusing).update(|lane, now| {
            if let Some((_, reading)) = reading.filter(|(id, _)| *id == refusing) {
                lane.observe(mark, reading, now);
            }
            lane.refuse(weight, pause, now);
            if let Some(hold) = hold {
                lane.give_back(hold, now);
            }
        });
        tracing::warn!(bucket = refusing.label(), ?pause, "rate limited");
        self.limiter.learning.doubt();
        // The buckets that the call passed before this one have charged it.
        self.settle_holds(None);
        position.is_some() && weight > 0
    }

    fn outside_mark(&self) -> Mark {
        Mark::outside(self.sent_at.unwrap_or_else(Instant::now))
    }

    fn settle_holds(&mut self, mut reading: Option<(LaneId, Reading)>) {
        let mut surprised = false;
        for (&id, hold) in self.route.iter().zip(&mut self.holds) {
            if let Some(hold) = hold.take() {
                let reading = reading
                    .take_if(|(lane, _)| *lane == id)
                    .map(|(_, reading)| reading);
                surprised |= self
                    .limiter
                    .lane(id)
                    .update(|lane, now| lane.settle(hold, reading, now));
            }
        }
        if let Some((id, reading)) = reading {
            let mark = self.outside_mark();
            self.limiter
                .lane(id)
                .update(|lane, now| lane.observe(mark, reading, now));
            surprised = true;
        }
        if surprised {
            self.limiter.learning.doubt();
        }
    }

    /// The headers' numbers, and the lane that they describe where that is certain.
    fn reading(&self, status: StatusCode, headers: &HeaderMap) -> Option<(LaneId, Reading)> {
        if !self.limiter.metered {
            return None;
        }
        let text = |name: &HeaderName| headers.get(name)?.to_str().ok();
        let stated = text(&LIMIT)?.parse().ok()?;
        let reading = Reading::new(stated, text(&REMAINING)?.parse().ok()?)?;
        let limit = |id| {
            self.limiter
                .lane(id)
                .inspect(|lane: &mut Lane, _| lane.limit().unwrap_or(u32::MAX))
        };
        let lane = match (text(&BUCKET), self.route) {
            (Some(label), _) => LaneId::from_label(label)?,
            (None, [LaneId::Ip]) if self.cost.payer == Payer::Anonymous => LaneId::Ip,
            // A caller that is not recognised gets the figures of its address.
            _ if status == StatusCode::UNAUTHORIZED || status == StatusCode::FORBIDDEN => {
                return None;
            }
            _ if self.cost.bucket != Bucket::Request => return None,
            (None, [LaneId::Key, LaneId::Owner])
                if limit(LaneId::Key) < limit(LaneId::Owner) && limit(LaneId::Owner) != stated =>
            {
                LaneId::Key
            }
            (None, [.., LaneId::Owner]) => LaneId::Owner,
            (None, _) => return None,
        };
        Some((lane, reading))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        for (&id, hold) in self.route.iter().zip(&mut self.holds) {
            if let Some(hold) = hold.take() {
                self.limiter
                    .lane(id)
                    .update(|lane, now| match self.sent_at {
                        Some(_) => lane.abandon(hold, now),
                        None => lane.give_back(hold, now),
                    });
            }
        }
    }
}
