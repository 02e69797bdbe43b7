//! Paces calls to the server's buckets: which lanes a call passes, and what each answer teaches them.

mod lane;
mod meter;
mod permit;
mod share;
#[cfg(test)]
mod simulation;
mod status;
#[cfg(test)]
mod tests;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::time::Instant;

use self::{lane::Ask, status::Learning};
pub(crate) use self::{lane::Lane, meter::Meter, permit::Permit};
use crate::{
    Api, Bucket, Tier,
    gate::{Denied, Gate, Place, Rank},
};

/// Enough for 2,000 calls a second at a 100 ms round trip, and few enough for all buckets to fit 1,024 open files.
const MAX_IN_FLIGHT: u32 = 200;

/// One bucket as the client sees it now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BucketSnapshot {
    /// Weight per second, or `None` if calls are not paced.
    pub limit: Option<u32>,
    /// Weight that could leave at once, or `None` if calls are not paced.
    pub available: Option<u32>,
    /// Calls waiting for budget.
    pub waiting: usize,
    /// Calls that have their budget and no answer yet.
    pub in_flight: u32,
    /// Weight charged so far.
    pub weight_sent: u64,
    /// Rate-limit 429s so far.
    pub refusals: u64,
    /// What is left of the pause after a 429.
    pub paused_for: Duration,
    /// Whether the client has slowed down because someone else spends from this bucket.
    pub contested: bool,
    /// The client's place in its fleet, if it was built with `shared_budget`.
    pub fleet: Option<FleetSnapshot>,
}

/// A client's place among the processes that share a bucket through Redis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FleetSnapshot {
    /// Whether it is in touch with the others.
    pub state: FleetState,
    /// The members at the last count, this one included, or `None` if there has been none.
    pub members: Option<u32>,
    /// The weight that it can spend in a minute without borrowing, or `None` if calls are not paced.
    pub own_per_minute: Option<u32>,
}

/// Whether a client is in touch with its fleet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FleetState {
    /// It has made no call yet, or awaits Redis's first answer.
    Joining,
    /// It borrows what the others leave.
    Connected,
    /// Redis has failed it, and it keeps to an even share until the fleet is together again.
    CutOff,
}

/// A bucket as the server names it. [`Bucket::Request`] is two of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneId {
    Key,
    Owner,
    Order,
    Cancel,
    Ip,
    Login,
}

impl LaneId {
    pub const ALL: [Self; 6] = [
        Self::Key,
        Self::Owner,
        Self::Order,
        Self::Cancel,
        Self::Ip,
        Self::Login,
    ];
    /// The lanes that the status call reports.
    const ACCOUNT: [Self; 4] = [Self::Key, Self::Owner, Self::Order, Self::Cancel];

    pub fn label(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Owner => "owner",
            other => other.bucket().as_str(),
        }
    }

    pub fn from_label(label: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|lane| lane.label().eq_ignore_ascii_case(label))
    }

    pub fn bucket(self) -> Bucket {
        match self {
            Self::Key | Self::Owner => Bucket::Request,
            Self::Order => Bucket::Order,
            Self::Cancel => Bucket::Cancel,
            Self::Ip => Bucket::Ip,
            Self::Login => Bucket::Login,
        }
    }
}

/// Whom the server bills for a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payer {
    Anonymous,
    /// An account, through a credential that has no bucket of its own.
    Account,
    /// An account, through an HMAC key.
    Key,
}

/// What a call costs, and whom.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub bucket: Bucket,
    pub weight: u32,
    pub payer: Payer,
}

impl Cost {
    pub fn rank(self) -> Rank {
        match self {
            Self {
                bucket: Bucket::Cancel,
                ..
            } => Rank::Cancel,
            Self { weight: 0, .. } => Rank::Free,
            _ => Rank::Normal,
        }
    }
}

/// The user's settings for a limiter.
#[derive(Clone)]
pub(crate) struct Limits {
    /// By [`Bucket`].
    pub ceilings: [Option<u32>; Bucket::ALL.len()],
    pub max_in_flight: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            ceilings: [None; Bucket::ALL.len()],
            max_in_flight: MAX_IN_FLIGHT,
        }
    }
}

pub(crate) struct Limiter {
    /// By [`LaneId`]. Other clients may hold the same gates.
    lanes: [Arc<Gate<Lane>>; LaneId::ALL.len()],
    /// Whether the server's readings are followed.
    metered: bool,
    /// Whether the tier sends all traffic through the ip bucket.
    unlimited: AtomicBool,
    learning: Learning,
}

impl Limiter {
    pub fn new(
        api: Api,
        limits: &Limits,
        same_owner: Option<&Self>,
        same_address: Option<&Self>,
    ) -> Self {
        let now = Instant::now();
        let tiered = api.nexus && api.metered;
        let lanes = LaneId::ALL.map(|id| {
            let sibling = match id {
                LaneId::Key => return Gate::new(Lane::new(None, None, limits.max_in_flight, now)),
                LaneId::Ip | LaneId::Login => same_address,
                _ => same_owner,
            };
            if let Some(sibling) = sibling {
                return sibling.lane(id).clone();
            }
            let guess = tiered.then(|| Tier::Pro.limit(id.bucket()));
            Gate::new(Lane::new(
                guess,
                limits.ceilings[id.bucket() as usize],
                limits.max_in_flight,
                now,
            ))
        });
        Self {
            lanes,
            metered: api.metered,
            unlimited: AtomicBool::new(false),
            learning: Learning::new(tiered),
        }
    }

    pub fn lane(&self, id: LaneId) -> &Arc<Gate<Lane>> {
        &self.lanes[id as usize]
    }

    /// The lanes that a call passes, always in the same order so that no two calls wait for each other.
    fn route(&self, bucket: Bucket, payer: Payer) -> &'static [LaneId] {
        use LaneId::{Cancel, Ip, Key, Login, Order, Owner};
        let unlimited = self.unlimited.load(Ordering::Acquire);
        match (bucket, payer) {
            (Bucket::Login, _) => &[Login],
            // Their own lanes are left with the user's limits, if any.
            (Bucket::Request, _) if unlimited => &[Owner, Ip],
            (Bucket::Order, _) if unlimited => &[Order, Ip],
            (Bucket::Cancel, _) if unlimited => &[Cancel, Ip],
            (Bucket::Order, _) => &[Order],
            (Bucket::Cancel, _) => &[Cancel],
            (Bucket::Request, Payer::Key) => &[Key, Owner],
            (Bucket::Request, _) => &[Owner],
            (Bucket::Ip, Payer::Anonymous) => &[Ip],
            (Bucket::Ip, _) if unlimited => &[Ip],
            // Which bucket a signed call to a public route draws on is not published, so it pays both.
            (Bucket::Ip, Payer::Key) => &[Ip, Key, Owner],
            (Bucket::Ip, Payer::Account) => &[Ip, Owner],
        }
    }

    /// Waits for a call's budget, or returns `None` at `deadline`.
    pub async fn admit(&self, cost: Cost, place: Place, deadline: Instant) -> Option<Permit<'_>> {
        'route: loop {
            let route = self.route(cost.bucket, cost.payer);
            let mut permit = Permit::new(self, cost, route);
            for &id in route {
                let ask = Ask {
                    weight: cost.weight,
                    rank: place.rank,
                    deadline,
                };
                match self.lane(id).acquire(place, ask, deadline).await {
                    Ok(hold) => permit.add(hold),
                    Err(Denied::Late) => return None,
                    Err(Denied::Evicted) => continue 'route,
                }
            }
            if route == self.route(cost.bucket, cost.payer) {
                return Some(permit);
            }
        }
    }

    /// How long a call made now would wait, if answers came at once.
    pub fn expected_wait(&self, cost: Cost) -> Duration {
        let now = Instant::now();
        let waits = self.route(cost.bucket, cost.payer).iter().map(|&id| {
            self.lane(id).inspect(|lane, backlog| {
                let queued = backlog.ahead_of(cost.rank());
                let own = lane.wait(cost.weight, queued, now);
                own.max(lane.wait_for_fleet(cost.weight, queued, now))
            })
        });
        waits.max().unwrap_or_default()
    }

    pub fn snapshot(&self, bucket: Bucket) -> BucketSnapshot {
        let now = Instant::now();
        let of = |id| {
            self.lane(id)
                .inspect(|lane, backlog| lane.snapshot(backlog, now))
        };
        let main = of(self.route(bucket, Payer::Anonymous)[0]);
        let other = match self.route(bucket, Payer::Key) {
            [LaneId::Key, _] => of(LaneId::Key),
            [_, LaneId::Ip] => of(LaneId::Ip),
            _ => return main,
        };
        let lower = |a: Option<u32>, b: Option<u32>| a.into_iter().chain(b).min();
        BucketSnapshot {
            limit: lower(other.limit, main.limit),
            available: lower(other.available, main.available),
            waiting: other.waiting + main.waiting,
            refusals: other.refusals + main.refusals,
            paused_for: other.paused_for.max(main.paused_for),
            contested: other.contested || main.contested,
            ..main
        }
    }
}
