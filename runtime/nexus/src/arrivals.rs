//! The orders that may yet reach the exchange.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    sync::{Mutex, Weak},
    time::Duration,
};

use nexusgen_client::{
    Error, Outcome, StatusCode,
    limit::{Ticket, lock},
};
use tokio::time::Instant;

use crate::{
    cancel_all::WatchedOrder,
    orders::requested,
    preflight::MAX_SKEW,
    route::Route,
    turns::{KeyId, KeyUse},
};

/// How far a signature's time may be from the server's.
pub(crate) const SIGNATURE_LIFE: Duration = Duration::from_secs(30);

/// Those of one owner.
#[derive(Default)]
pub(crate) struct Arrivals {
    /// Those that have been written, and whose calls are not over.
    calls: Mutex<BTreeMap<Ticket, Weak<WatchedOrder>>>,
    /// Oldest first.
    unanswered: Mutex<VecDeque<Unanswered>>,
}

/// An order whose call ended with no answer from the exchange. It can arrive until its signature expires.
#[derive(Clone)]
pub(crate) struct Unanswered {
    ticket: Ticket,
    subaccount: Option<KeyId>,
    pub market: String,
    pub client_id: Option<String>,
    pub signed: Option<KeyUse>,
    until: Instant,
    /// Its caller had gone, and no cancel-all has said so instead.
    is_untold: bool,
}

impl Unanswered {
    fn may_outlive(
        &self,
        cancel_all: Ticket,
        subaccount: Option<KeyId>,
        market: Option<&str>,
    ) -> bool {
        (self.ticket < cancel_all && self.subaccount == subaccount)
            && market.is_none_or(|market| market == self.market)
            && self.until > Instant::now()
    }
}

impl Arrivals {
    pub fn begin(&self, ticket: Ticket, order: Weak<WatchedOrder>) {
        lock(&self.calls).insert(ticket, order);
    }

    pub fn end(&self, order: &WatchedOrder, error: Option<&Error>) {
        let has_arrived =
            |status: StatusCode| status.is_success() || status == StatusCode::CONFLICT;
        let is_unanswered = error.is_some_and(|error| {
            error.outcome() == Outcome::Unknown && !error.status().is_some_and(has_arrived)
        });
        // An amend that comes after a cancel-all finds nothing to replace.
        if is_unanswered && Route::of(order.request.operation) != Route::AMEND_ORDER {
            let (mut unanswered, now) = (lock(&self.unanswered), Instant::now());
            let expired = unanswered.partition_point(|it| it.until <= now);
            unanswered.drain(..expired);
            unanswered.extend(requested(&order.request).into_iter().flatten().map(|part| {
                Unanswered {
                    ticket: order.ticket,
                    subaccount: order.subaccount,
                    market: part.market_id.into_owned(),
                    client_id: part.client_id,
                    signed: order.only_signature(),
                    until: now + SIGNATURE_LIFE + MAX_SKEW,
                    is_untold: false,
                }
            }));
        }
        lock(&self.calls).remove(&order.ticket);
    }

    /// Nobody has heard how the call with `ticket` ended, which was just now.
    pub fn mark_untold(&self, ticket: Ticket) {
        let mut unanswered = lock(&self.unanswered);
        let latest = (unanswered.iter_mut().rev()).skip_while(|it| it.ticket != ticket);
        for order in latest.take_while(|it| it.ticket == ticket) {
            order.is_untold = true;
        }
    }

    /// Those that nobody has heard of, and that may arrive after this cancel-all. Each is given once.
    pub fn take_untold(
        &self,
        cancel_all: Ticket,
        subaccount: Option<KeyId>,
        market: Option<&str>,
    ) -> Vec<Unanswered> {
        let mut untold = Vec::new();
        for order in lock(&self.unanswered).iter_mut() {
            if order.is_untold && order.may_outlive(cancel_all, subaccount, market) {
                order.is_untold = false;
                untold.push(order.clone());
            }
        }
        untold
    }

    /// Whether an order made `before` may still arrive in `market`, or in any. Those in `seen` have arrived already.
    pub fn expects_any(
        &self,
        before: Ticket,
        subaccount: Option<KeyId>,
        market: Option<&str>,
        seen: &HashSet<String>,
    ) -> bool {
        let covers = |its: &str| market.is_none_or(|market| market == its);
        let calls = Vec::from_iter(
            lock(&self.calls)
                .range(..before)
                .filter_map(|(_, it)| it.upgrade()),
        );
        let is_under_way = calls.iter().any(|order| {
            order.subaccount == subaccount
                && requested(&order.request)
                    .is_none_or(|parts| parts.iter().any(|it| covers(&it.market_id)))
        });
        is_under_way
            || lock(&self.unanswered).iter().any(|it| {
                it.may_outlive(before, subaccount, market)
                    && !it.client_id.as_ref().is_some_and(|id| seen.contains(id))
            })
    }
}
