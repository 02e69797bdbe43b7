//! The little that must be read from orders and their replies, whatever types the document gives them.

use std::{
    borrow::Cow,
    collections::{HashSet, VecDeque},
    iter::successors,
    sync::Mutex,
    time::Duration,
};

use nexusgen_client::{Request, Uuid, call::Reply, limit::lock};
use serde::Deserialize;

use crate::route::{Route, market_ids};

/// More orders in doubt than any bot settles at once.
const MAX_IN_DOUBT: usize = 10_000;

/// One order of a request.
#[derive(Deserialize)]
pub(crate) struct Requested<'a> {
    #[serde(borrow)]
    pub market_id: Cow<'a, str>,
    pub client_id: Option<String>,
}

/// The orders of a placement, a batch or an amend, or `None` if they cannot be told.
pub(crate) fn requested(request: &Request) -> Option<Vec<Requested<'_>>> {
    let body = request.body.as_deref().unwrap_or_default();
    Some(match Route::of(request.operation) {
        Route::PLACE_ORDER => vec![serde_json::from_slice(body).ok()?],
        Route::PLACE_ORDERS => serde_json::from_slice(body).ok()?,
        _ => vec![Requested {
            market_id: market_ids(&request.query).next()?,
            client_id: None,
        }],
    })
}

/// One order of a reply, bare or wrapped, or its rejection.
#[derive(Deserialize)]
pub(crate) struct Reported {
    pub id: Option<Uuid>,
    // Not aliases, which would refuse an order that has both names.
    #[serde(rename = "clientOrderId")]
    client_id: Option<String>,
    client_order_id: Option<String>,
    symbol: Option<String>,
    market_id: Option<String>,
    status: Option<String>,
    order: Option<Box<Reported>>,
    outcome: Option<String>,
}

impl Reported {
    pub fn client_id(self) -> Option<String> {
        self.client_id.or(self.client_order_id)
    }

    pub fn market(&self) -> Option<&str> {
        self.symbol.as_deref().or(self.market_id.as_deref())
    }

    pub fn may_rest(&self) -> bool {
        const ENDED: [&str; 6] = [
            "filled",
            "closed",
            "cancelled",
            "canceled",
            "expired",
            "rejected",
        ];
        let status = self.status.as_deref().unwrap_or_default();
        self.outcome.as_deref() != Some("err")
            && !ENDED.iter().any(|ended| ended.eq_ignore_ascii_case(status))
    }
}

/// The orders of a reply, or `None` if it cannot be read.
pub(crate) fn reported(reply: &[u8]) -> Option<Vec<Reported>> {
    let entries: Vec<Reported> = match reply.trim_ascii_start().first()? {
        b'[' => serde_json::from_slice(reply).ok()?,
        _ => vec![serde_json::from_slice(reply).ok()?],
    };
    let unwrap = |mut entry: Reported| entry.order.take().map_or(entry, |order| *order);
    Some(entries.into_iter().map(unwrap).collect())
}

/// How far the read that gave `reply` may be behind the matching engine, if it says.
pub(crate) fn indexer_lag(reply: &Reply) -> Option<Duration> {
    let millis: f64 = reply.header("x-indexer-lag-ms")?.trim().parse().ok()?;
    Duration::try_from_secs_f64(millis / 1e3).ok()
}

/// The pauses between tries to learn the state of orders, without end.
pub(crate) fn pauses() -> impl Iterator<Item = Duration> {
    let (first, longest) = (Duration::from_millis(50), Duration::from_secs(1));
    successors(Some(first), move |pause| Some(longest.min(*pause * 2)))
}

/// The `client_id`s of the latest orders whose outcome their callers do not know.
///
/// An order with one of these is being sent again. How the exchange reports a repeated id inside a batch is not
/// published, so it must go alone.
#[derive(Default)]
pub(crate) struct InDoubt(Mutex<(HashSet<String>, VecDeque<String>)>);

impl InDoubt {
    pub fn add(&self, request: &Request) {
        let ids = (requested(request).into_iter().flatten()).filter_map(|order| order.client_id);
        let (set, oldest_first) = &mut *lock(&self.0);
        for id in ids {
            if set.insert(id.clone()) {
                oldest_first.push_back(id);
            }
        }
        for id in oldest_first.drain(..set.len().saturating_sub(MAX_IN_DOUBT)) {
            set.remove(&id);
        }
    }

    pub fn has(&self, request: &Request) -> bool {
        let (set, _) = &*lock(&self.0);
        !set.is_empty()
            && (requested(request).into_iter().flatten())
                .any(|order| order.client_id.is_some_and(|id| set.contains(&id)))
    }
}
