//! Keeps an order from outliving a cancel-all that was made after it.
//!
//! An order that is not written yet is withheld. One that is may reach the server after the cancel-all, so it is
//! cancelled by id once it is answered. If that fails, the order's own call says so. Where the order's caller has gone,
//! the cancel-all waits for it and says so instead.

mod order;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use nexusgen_client::{
    Bytes, Error, ErrorKind, Outcome, Request, Uuid,
    limit::{Ticket, lock},
};
use tokio::{
    sync::{SetOnce, watch},
    time::{Instant, timeout_at},
};

use self::order::End;
pub(crate) use self::order::{Missed, WatchedOrder, superseded};
use crate::{
    arrivals::Arrivals,
    keyring::Signed,
    orders::{InDoubt, Requested, reported, requested},
    route::market_ids,
    turns::{KeyId, KeyUse},
};

/// How long a cancel-all waits for orders whose callers have gone. Their runtimes may have stopped.
const CONFIRM_WITHIN: Duration = Duration::from_secs(30);

/// The cancel-alls of one owner, and the orders that they must account for.
#[derive(Default)]
pub(crate) struct CancelAlls {
    latest: watch::Sender<Latest>,
    orphans: Mutex<Orphans>,
    pub in_doubt: InDoubt,
    pub arrivals: Arrivals,
}

#[derive(Default)]
struct Latest {
    any: Ticket,
    by_scope: HashMap<Scope, Arc<Record>>,
}

/// Orders on the wire whose callers have gone.
#[derive(Default)]
struct Orphans {
    orders: Vec<Arc<WatchedOrder>>,
    /// While any cancel-all is under way, an order that ended badly stays listed for it to find.
    cancel_alls: usize,
}

impl Orphans {
    fn prune(&mut self) {
        let is_wanted = |end: &End| end.problem.is_some() && self.cancel_alls > 0;
        (self.orders).retain(|order| order.end.get().is_none_or(is_wanted));
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Scope {
    subaccount: Option<KeyId>,
    /// `None` is every market.
    market: Option<String>,
}

/// One cancel-all.
struct Record {
    scope: Scope,
    ticket: Ticket,
    /// Empty if it failed.
    reply: SetOnce<Bytes>,
    listed: OnceLock<Listed>,
}

/// The orders that a cancel-all says it ended.
#[derive(Default)]
struct Listed {
    ids: HashSet<Uuid>,
    client_ids: HashSet<String>,
}

impl Record {
    /// Whether it would have cancelled what `order` places in `market`, or in any if that is not known.
    fn covers(&self, order: &WatchedOrder, market: Option<&str>) -> bool {
        let markets = self.scope.market.as_deref().zip(market);
        self.ticket > order.ticket
            && self.scope.subaccount == order.subaccount
            && markets.is_none_or(|(cancelled, market)| cancelled == market)
    }

    fn covers_any_of(&self, order: &WatchedOrder) -> bool {
        self.covers(order, None)
            && (self.scope.market.is_none()
                || requested(&order.request).is_none_or(|parts| {
                    (parts.iter()).any(|part| self.covers(order, Some(&part.market_id)))
                }))
    }

    async fn listed(&self) -> &Listed {
        let reply = self.reply.wait().await;
        self.listed.get_or_init(|| {
            let mut listed = Listed::default();
            for order in reported(reply).into_iter().flatten() {
                listed.ids.extend(order.id);
                listed.client_ids.extend(order.client_id());
            }
            listed
        })
    }
}

/// A cancel-all under way. From its start, no order that it covers is written.
pub(crate) struct CancelAll {
    owner: Arc<CancelAlls>,
    record: Arc<Record>,
    pub signed: Signed,
}

impl CancelAll {
    pub fn begin(
        owner: &Arc<CancelAlls>,
        subaccount: Option<KeyId>,
        request: &Request,
        ticket: Ticket,
    ) -> Self {
        let market = market_ids(&request.query).next().map(String::from);
        let record = Arc::new(Record {
            scope: Scope { subaccount, market },
            ticket,
            reply: SetOnce::new(),
            listed: OnceLock::new(),
        });
        // Waiting orders are woken to fail only when it ends, so that they cannot delay it.
        owner.latest.send_if_modified(|latest| {
            let entry = latest.by_scope.entry(record.scope.clone());
            let held = entry.or_insert_with(|| record.clone());
            if held.ticket < ticket {
                *held = record.clone();
            }
            latest.any = latest.any.max(ticket);
            false
        });
        lock(&owner.orphans).cancel_alls += 1;
        Self {
            owner: owner.clone(),
            record,
            signed: Signed::default(),
        }
    }

    pub fn answered(&self, reply: &Bytes) {
        _ = self.record.reply.set(reply.clone());
    }

    /// Once it is answered, fails if an order whose caller has gone may rest all the same.
    pub async fn confirm(&self) -> Result<(), Error> {
        let (deadline, record) = (Instant::now() + CONFIRM_WITHIN, &self.record);
        let (mut problems, mut seen) = (Vec::new(), HashSet::new());
        // More callers may leave while it waits.
        loop {
            let mut orphans = lock(&self.owner.orphans).orders.clone();
            orphans.retain(|order| record.covers_any_of(order) && seen.insert(order.ticket));
            if orphans.is_empty() {
                break;
            }
            for order in orphans {
                if !self.accounts_for(&order).await {
                    problems.extend(match timeout_at(deadline, order.end.wait()).await {
                        Ok(end) => end.problem.clone().filter(|_| end.at > record.ticket),
                        Err(_) => Some(format!("{}, and has had no answer", order.name())),
                    });
                }
            }
        }
        // One that had ended already has been cancelled by it, unless that has yet to arrive.
        let Scope { subaccount, market } = &record.scope;
        let arrivals = &self.owner.arrivals;
        for order in arrivals.take_untold(record.ticket, *subaccount, market.as_deref()) {
            let (id, listed) = (order.client_id.as_ref(), &record.listed().await.client_ids);
            if !self.rules_out(order.signed) && !id.is_some_and(|id| listed.contains(id)) {
                let name = name(id, &order.market);
                problems.push(format!(
                    "an earlier order may yet arrive ({name}), whose caller had gone"
                ));
            }
        }
        if problems.is_empty() {
            return Ok(());
        }
        let why = format!("the cancel-all went through, but {}", problems.join("; "));
        Err(Error::new(ErrorKind::OrderMayRest, why).with_outcome(Outcome::Unknown))
    }

    fn rules_out(&self, order: Option<KeyUse>) -> bool {
        (self.signed.get().zip(order)).is_some_and(|(ours, theirs)| ours.rules_out(theirs))
    }

    /// Whether `order` is known not to rest, with no need of its own answer.
    async fn accounts_for(&self, order: &WatchedOrder) -> bool {
        if self.rules_out(order.only_signature()) {
            return true;
        }
        let listed = &self.record.listed().await.client_ids;
        let is_gone = |part: &Requested<'_>| {
            !self.record.covers(order, Some(&part.market_id))
                || (part.client_id.as_ref()).is_some_and(|id| listed.contains(id))
        };
        requested(&order.request).is_some_and(|parts| parts.iter().all(is_gone))
    }
}

impl Drop for CancelAll {
    fn drop(&mut self) {
        _ = self.record.reply.set(Bytes::new());
        let mut orphans = lock(&self.owner.orphans);
        orphans.cancel_alls -= 1;
        orphans.prune();
        drop(orphans);
        let owner = self.owner.clone();
        let wake = move || owner.latest.send_modify(|_| ());
        match tokio::runtime::Handle::try_current() {
            Ok(runtime) if self.owner.latest.receiver_count() > 0 => {
                _ = runtime.spawn(async move { wake() });
            }
            _ => wake(),
        }
    }
}

fn name(client_id: Option<&String>, market: &str) -> String {
    match client_id {
        Some(id) => format!("{id:?} in {market}"),
        None => format!("one in {market}"),
    }
}
