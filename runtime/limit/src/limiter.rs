//! One bucket and the calls that wait for it.

use std::{fmt, sync::Arc, time::Duration};

use tokio::time::Instant;

use crate::{
    Checkpoint, Claim, FleetSnapshot, InFlight, Permit, Place, Quota, Rank, Reading, Snapshot,
    Store,
    budget::{Ask, Budget},
    permit::Shared,
    queue::Queue,
};

/// A wait that no program outlives, and that no clock overflows on.
const FOREVER: Duration = Duration::from_secs(20 * 365 * 24 * 3600);

/// Paces calls to one bucket. Clones are the same limiter.
#[derive(Clone)]
pub struct Limiter(pub(crate) Shared);

impl Limiter {
    /// A limiter whose bucket is full. This needs no runtime.
    pub fn new(quota: Quota) -> Self {
        Self(Shared {
            queue: Queue::new(Budget::new(quota, Instant::now())),
            store: None,
        })
    }

    /// Bounds the calls that await their answers. By default nothing does.
    pub fn with_in_flight(self, in_flight: InFlight) -> Self {
        (self.0.queue).update(|budget, _| budget.in_flight = in_flight);
        self
    }

    /// Shares the bucket with the other processes that use `store`.
    pub fn with_store(mut self, store: Arc<dyn Store>) -> Self {
        self.0.store = Some(store);
        self
    }

    /// Waits at the back of the line until a call of `weight` may be sent.
    pub async fn acquire(&self, weight: u32) -> Permit {
        let place = Place::last(Rank::Normal);
        loop {
            let deadline = Instant::now() + FOREVER;
            if let Some(permit) = self.acquire_by(weight, place, deadline).await {
                return permit;
            }
        }
    }

    /// Waits in `place` until a call of `weight` may be sent, or gives `None` at `deadline`.
    pub async fn acquire_by(&self, weight: u32, place: Place, deadline: Instant) -> Option<Permit> {
        let ask = Ask {
            weight,
            rank: place.rank,
            deadline,
        };
        let hold = self.0.queue.acquire(place, ask, deadline).await?;
        let mut permit = Permit::new(self.0.clone(), hold);
        if let Some(store) = &self.0.store
            && let Some((weight, limit)) = (self.0.queue).inspect(|budget, _| budget.price(weight))
            && weight > 0
        {
            store.set_limit(limit);
            let claim = Claim {
                weight,
                place,
                deadline,
            };
            permit.stored = Some(store.hold(claim).await?);
        }
        Some(permit)
    }

    /// How long a call made now would wait, if answers came at once.
    pub fn expected_wait(&self, weight: u32, rank: Rank) -> Duration {
        let own = (self.0.queue)
            .inspect(|budget, backlog| budget.wait(weight, backlog.ahead_of(rank), Instant::now()));
        let store = self.0.store.as_ref().filter(|_| weight > 0);
        own.max(store.map_or(Duration::ZERO, |store| store.expected_wait()))
    }

    /// The state of the bucket.
    pub fn snapshot(&self) -> Snapshot {
        let own =
            (self.0.queue).inspect(|budget, backlog| budget.snapshot(backlog, Instant::now()));
        let state = self.0.store.as_ref().map(|store| store.state());
        Snapshot {
            fleet: state.map(|state| FleetSnapshot { state }),
            ..own
        }
    }

    /// Why the limiter is cut off from its [`Store`], if it is.
    pub fn store_problem(&self) -> Option<String> {
        self.0.store.as_ref()?.problem()
    }

    /// The weight per second, if there is a limit.
    pub fn limit(&self) -> Option<u32> {
        self.0.queue.inspect(|budget, _| budget.limit())
    }
}

/// What the server says of the bucket outside the answers to its own calls.
impl Limiter {
    /// Holds calls back while the limit is a guess: until [`Self::stop_awaiting_limit`], `until`, or halfway to a
    /// call's deadline. It does nothing once a call has left.
    ///
    /// With `lets_one_go` the first call still leaves at once, since a full bucket of any size takes it. In a [`Store`]
    /// it never does, because other processes have first calls of their own.
    pub fn await_limit(&self, until: Instant, lets_one_go: bool) {
        let lets_one_go = lets_one_go && self.0.store.is_none();
        (self.0.queue).update(|budget, now| budget.await_limit(until, lets_one_go, now));
    }

    /// Lets calls go on whatever is known.
    pub fn stop_awaiting_limit(&self) {
        (self.0.queue).update(|budget, _| budget.stop_awaiting_limit());
    }

    /// Take this as a call leaves that will report on the bucket without spending from it.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint((self.0.queue).inspect(|budget, _| budget.mark(Instant::now())))
    }

    /// Takes in what such a call reported. Returns whether the limit changed.
    pub fn observe(&self, since: Checkpoint, reading: Reading) -> bool {
        let mark = match self.0.store_is_up() {
            true => since.0.among_others(),
            false => since.0,
        };
        (self.0.queue).update(|budget, now| budget.observe(mark, reading, now))
    }

    /// The server has charged this bucket for a call that had no permit from it.
    pub fn spend(&self, weight: u32) {
        (self.0.queue).update(|budget, now| budget.spend(weight, now));
    }

    /// The server has refused a call of `weight`, which had no permit from here, for want of tokens in this bucket.
    pub fn refused(&self, weight: u32, pause: Duration) {
        self.0.refuse(weight, pause);
    }

    /// The server has no such bucket for this client, so nothing is paced until a reading gives a limit.
    pub fn lift(&self) {
        self.0.queue.update(|budget, _| budget.lift());
    }
}

impl fmt::Debug for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Limiter").field(&self.snapshot()).finish()
    }
}
