//! Sends orders that are waiting, for budget or for a key, together.
//!
//! One carrier waits in their stead. When it is admitted it takes as many of them as its weight pays for, and the next
//! carrier starts to wait. Each order keeps its own deadline, its own say in whether it is written, and its own retries.

mod verdict;

use std::{
    collections::{BTreeMap, HashMap},
    pin::pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::{Either, FutureExt, select};
use nexusgen_client::{
    Error, ErrorKind, Outcome, Request,
    call::Reply,
    limit::{Ticket, lock},
    reqwest::header::{ACCEPT, CONTENT_TYPE},
    send::{Departure, Failure, Guard},
};
use tokio::{
    runtime::{self, Handle},
    sync::oneshot,
    time::sleep_until,
};
use tracing::Instrument;

use self::verdict::{Verdict, verdicts};
use crate::{
    Batch,
    cancel_all::WatchedOrder,
    gateway::{Gateway, NexusCall},
    keyring::Signed,
    route::Route,
};

/// The largest batch. Nexus publishes no limit, and its own tools send this many.
const MAX_ORDERS: usize = 40;
/// How long a carrier waits before it looks whether anyone still needs it.
const CARRIER_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct Batcher {
    gateway: Arc<Gateway>,
    batch: Batch,
    /// A runtime has an entry while it has a carrier, so that one that idles holds up no other's orders.
    waiting: Mutex<HashMap<runtime::Id, BTreeMap<Ticket, Member>>>,
}

/// An order that waits for a carrier.
struct Member {
    order: Arc<WatchedOrder>,
    departure: Arc<Departure>,
    verdict: oneshot::Sender<Verdict>,
}

impl Batcher {
    pub fn new(gateway: Arc<Gateway>, batch: Batch) -> Arc<Self> {
        Arc::new(Self {
            gateway,
            batch,
            waiting: Mutex::default(),
        })
    }

    /// Whether `call` is a single order that a batch could stand in for.
    pub fn takes(&self, call: &NexusCall<'_>) -> bool {
        let (single, batch) = (call.request.operation, self.batch.operation);
        Route::of(single) == Route::PLACE_ORDER
            && (single.bucket, single.security) == (batch.bucket, batch.security)
            && call.request.query.is_empty()
            && (call.request.headers.keys()).all(|name| name == CONTENT_TYPE || name == ACCEPT)
            && !call.departure.time_left().is_zero()
    }

    /// What [`NexusCall::send`] is to an order that goes alone.
    pub async fn send(
        self: &Arc<Self>,
        call: &NexusCall<'_>,
        order: &Arc<WatchedOrder>,
    ) -> Result<Reply, Error> {
        let goes_alone = AtomicBool::new(false);
        let attempt = || async {
            while !goes_alone.load(Relaxed) {
                let is_first = !lock(&self.waiting).contains_key(&Handle::current().id());
                if is_first && let Some(Ok(admitted)) = call.admit().now_or_never() {
                    return Box::pin(call.attempt(admitted)).await;
                }
                match self.wait(order, call.departure).await {
                    Verdict::Attempted(attempted) => return attempted,
                    Verdict::WaitAgain => {}
                    Verdict::GoAlone(error) => {
                        goes_alone.store(true, Relaxed);
                        return Err((error, Failure::SendAgain));
                    }
                }
            }
            Box::pin(call.admit_and_attempt()).await
        };
        call.retry(attempt).await
    }

    async fn wait(
        self: &Arc<Self>,
        order: &Arc<WatchedOrder>,
        departure: &Arc<Departure>,
    ) -> Verdict {
        let failed = |error| Verdict::Attempted(Err((error, Failure::Final)));
        if let Err(error) = departure.check() {
            return failed(error);
        }
        let (verdict, heard) = oneshot::channel();
        self.join(Member {
            order: order.clone(),
            departure: departure.clone(),
            verdict,
        });
        let heard = match select(heard, pin!(sleep_until(departure.wait_until()))).await {
            Either::Left((heard, _)) => heard,
            Either::Right(_) if departure.withhold() => {
                return failed(departure.late("no batch had room"));
            }
            Either::Right((_, written)) => written.await,
        };
        heard.unwrap_or_else(|_| {
            let error = Error::new(ErrorKind::Transport, "the tokio runtime shut down");
            failed(error.with_outcome(Outcome::Unknown))
        })
    }

    fn join(self: &Arc<Self>, member: Member) {
        let runtime = Handle::current();
        let mut waiting = lock(&self.waiting);
        let has_carrier = waiting.contains_key(&runtime.id());
        (waiting.entry(runtime.id()).or_default()).insert(member.order.ticket, member);
        drop(waiting);
        if !has_carrier {
            Carrier::start(self.clone(), &runtime);
        }
    }

    /// The weight of the request that carries some of `waiting` orders for the least weight each.
    fn cheapest(&self, waiting: usize, single: u32) -> u32 {
        let batches = (2..=waiting.min(MAX_ORDERS)).map(|size| (size, (self.batch.weight)(size)));
        let per_order = |a: &(usize, u32), b: &(usize, u32)| {
            (u64::from(a.1) * b.0 as u64).cmp(&(u64::from(b.1) * a.0 as u64))
        };
        let best = [(1, single)].into_iter().chain(batches).min_by(per_order);
        best.map_or(single, |(_, weight)| weight)
    }

    /// The most orders that `weight` pays for.
    fn room(&self, weight: u32) -> usize {
        let sizes = (2..=MAX_ORDERS).take_while(|&size| (self.batch.weight)(size) <= weight);
        sizes.last().unwrap_or(1)
    }

    /// The request that places the orders of `members`.
    fn request(&self, members: &[Member]) -> Request {
        let first = &members[0].order.request;
        if members.len() == 1 {
            return Request::clone(first);
        }
        let orders =
            (members.iter()).map(|it| it.order.request.body.as_deref().unwrap_or_default());
        let body = [b"[", &Vec::from_iter(orders).join(&b',')[..], b"]"].concat();
        Request {
            headers: first.headers.clone(),
            body: Some(body.into()),
            weight: (self.batch.weight)(members.len()),
            ..Request::new(self.batch.operation)
        }
    }
}

/// The right and duty to carry one runtime's waiting orders.
struct Carrier {
    batcher: Arc<Batcher>,
    /// `None` once it has passed that on, or nobody waits.
    runtime: Option<runtime::Id>,
}

impl Carrier {
    fn start(batcher: Arc<Batcher>, runtime: &Handle) {
        let carrier = Self {
            batcher,
            runtime: Some(runtime.id()),
        };
        runtime.spawn(carrier.run());
    }

    async fn run(mut self) {
        let batcher = self.batcher.clone();
        let gateway = &batcher.gateway;
        while let Some((first, waiting)) = self.first() {
            let paid = Request {
                weight: batcher.cheapest(waiting, first.request.weight),
                ..Request::clone(&first.request)
            };
            let clock = gateway.sender.clock();
            let wait = Departure::new(CARRIER_WAIT, clock, None);
            let admitted = match gateway.prepare(&paid, first.ticket, &wait) {
                Ok(call) => call.admit().await.map(|admitted| (call, admitted)),
                Err(error) => Err(error),
            };
            let Ok((stand_in, admitted)) = admitted else {
                continue;
            };
            let members = self.take(batcher.room(paid.weight));
            if members.is_empty() {
                continue;
            }
            self.pass_on();

            let (request, guard) = (batcher.request(&members), BatchGuard::of(&members));
            let departure = Departure::new(CARRIER_WAIT, clock, Some(guard.clone()));
            let attempted = match gateway.prepare(&request, first.ticket, &departure) {
                Ok(mut call) => {
                    call.pacer.cost = stand_in.pacer.cost;
                    call.authorizer.signed = Some(&guard.signed);
                    let span = tracing::info_span!("batch", orders = members.len());
                    call.attempt(admitted).instrument(span).await
                }
                Err(error) => Err((error, Failure::Final)),
            };
            let is_withheld = guard.is_withheld.load(Relaxed) && !departure.was_ever_written();
            let verdicts = match attempted {
                Err(_) if is_withheld => Vec::from_iter(members.iter().map(|_| Verdict::WaitAgain)),
                attempted => verdicts(attempted, members.len(), clock()),
            };
            for (member, verdict) in members.into_iter().zip(verdicts) {
                _ = member.verdict.send(verdict);
            }
            return;
        }
    }

    /// The first order that still waits, and how many do. With none, the carrier's work is over.
    fn first(&mut self) -> Option<(Arc<WatchedOrder>, usize)> {
        let mut waiting = lock(&self.batcher.waiting);
        let members = waiting.get_mut(&self.runtime?)?;
        while let Some(first) = members.first_entry() {
            if !first.get().verdict.is_closed() {
                return Some((first.get().order.clone(), members.len()));
            }
            first.remove();
        }
        waiting.remove(&self.runtime.take()?);
        None
    }

    /// The first `most` orders that can still be written. Those passed over find out why for themselves.
    fn take(&self, most: usize) -> Vec<Member> {
        let mut taken = Vec::new();
        let next = || (lock(&self.batcher.waiting).get_mut(&self.runtime?)?).pop_first();
        while taken.len() < most
            && let Some((_, member)) = next()
        {
            match member.departure.check() {
                Ok(()) => taken.push(member),
                Err(_) => _ = member.verdict.send(Verdict::WaitAgain),
            }
        }
        taken
    }

    fn pass_on(&mut self) {
        if self.first().is_some() {
            self.runtime = None;
            Self::start(self.batcher.clone(), &Handle::current());
        }
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        let unserved = (self.runtime).and_then(|id| lock(&self.batcher.waiting).remove(&id));
        drop(unserved);
    }
}

/// The orders of one batch, each of which can keep it from being written.
struct BatchGuard {
    orders: Vec<(Arc<WatchedOrder>, Arc<Departure>)>,
    signed: Signed,
    is_withheld: AtomicBool,
}

impl BatchGuard {
    fn of(members: &[Member]) -> Arc<Self> {
        let orders = (members.iter()).map(|it| (it.order.clone(), it.departure.clone()));
        Arc::new(Self {
            orders: orders.collect(),
            signed: Signed::default(),
            is_withheld: AtomicBool::new(false),
        })
    }
}

impl Guard for BatchGuard {
    fn check(&self) -> Result<(), Error> {
        let checked = self.orders.iter().try_for_each(|(_, it)| it.check());
        checked.inspect_err(|_| self.is_withheld.store(true, Relaxed))
    }

    fn commit(&self) -> Result<(), Error> {
        let committed = Departure::commit_together(self.orders.iter().map(|(_, it)| &**it));
        committed.inspect_err(|_| self.is_withheld.store(true, Relaxed))?;
        for (order, _) in &self.orders {
            order.signed.set(self.signed.get());
        }
        Ok(())
    }
}
