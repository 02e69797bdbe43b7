//! Keeps an order from outliving a cancel-all that was made after it.
//!
//! An order that is still waiting is withheld. One that has left may reach the server after the cancel-all, which
//! waits for nothing, so it is cancelled by id once it is answered.

use std::{borrow::Cow, collections::HashMap};

use bytes::Bytes;
use serde::Deserialize;
use tokio::sync::watch;
use uuid::Uuid;

use super::{Route, market_ids, route::CANCEL_ORDER};
use crate::{Request, gate::Ticket};

/// The cancel-alls of one owner, as seen by a client that trades for the owner or for one subaccount.
pub(crate) struct Sweeps {
    latest: watch::Sender<Latest>,
    subaccount: Option<[u8; 20]>,
}

#[derive(Default)]
struct Latest {
    any: Ticket,
    by_scope: HashMap<Scope, Record>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Scope {
    subaccount: Option<[u8; 20]>,
    /// `None` is every market.
    market: Option<String>,
}

#[derive(Default)]
struct Record {
    ticket: Ticket,
    /// `None` while it is under way, and empty if it failed.
    reply: Option<Bytes>,
}

impl Latest {
    /// The cancel-alls made after `ticket` that cover `market`, or any market if that is not known.
    fn covering(
        &self,
        subaccount: Option<[u8; 20]>,
        market: Option<&str>,
        ticket: Ticket,
    ) -> impl Iterator<Item = &Record> {
        let covers = move |scope: &Scope| {
            scope.subaccount == subaccount
                && scope
                    .market
                    .as_deref()
                    .zip(market)
                    .is_none_or(|(swept, market)| swept == market)
        };
        self.by_scope
            .iter()
            .filter(move |(scope, record)| record.ticket > ticket && covers(scope))
            .map(|(_, record)| record)
    }
}

/// A cancel-all under way. Waiting orders are woken to fail only when it ends, so that they cannot delay it.
pub(crate) struct Sweep {
    latest: watch::Sender<Latest>,
    scope: Scope,
    ticket: Ticket,
    pub reply: Bytes,
}

impl Drop for Sweep {
    fn drop(&mut self) {
        self.latest.send_if_modified(|latest| {
            if let Some(record) = latest
                .by_scope
                .get_mut(&self.scope)
                .filter(|record| record.ticket == self.ticket)
            {
                record.reply = Some(self.reply.clone());
            }
            false
        });
        let latest = self.latest.clone();
        let wake = move || latest.send_modify(|_| ());
        match tokio::runtime::Handle::try_current() {
            Ok(runtime) if self.latest.receiver_count() > 0 => {
                _ = runtime.spawn(async move { wake() })
            }
            _ => wake(),
        }
    }
}

impl Sweeps {
    pub fn new(same_owner: Option<&Self>, subaccount: Option<[u8; 20]>) -> Self {
        Self {
            latest: same_owner
                .map(|sibling| sibling.latest.clone())
                .unwrap_or_default(),
            subaccount,
        }
    }

    /// From now on, no order that `cancel_all` covers is sent.
    pub fn begin(&self, cancel_all: &Request, ticket: Ticket) -> Sweep {
        let scope = Scope {
            subaccount: self.subaccount,
            market: market_ids(&cancel_all.query).next().map(Cow::into_owned),
        };
        self.latest.send_if_modified(|latest| {
            let record = latest.by_scope.entry(scope.clone()).or_default();
            if ticket > record.ticket {
                *record = Record {
                    ticket,
                    reply: None,
                };
            }
            latest.any = ticket.max(latest.any);
            false
        });
        Sweep {
            latest: self.latest.clone(),
            scope,
            ticket,
            reply: Bytes::new(),
        }
    }

    /// Whether a cancel-all made after `order` would have cancelled any of it.
    pub fn covers(&self, order: &Request, ticket: Ticket) -> bool {
        let latest = self.latest.borrow();
        let covers = |market: Option<&str>| {
            latest
                .covering(self.subaccount, market, ticket)
                .next()
                .is_some()
        };
        latest.any > ticket
            && match markets_of(order) {
                Some(markets) => markets.iter().any(|market| covers(Some(market))),
                None => covers(None),
            }
    }

    /// Returns once [`Self::covers`] holds.
    pub async fn covered(&self, order: &Request, ticket: Ticket) {
        let mut changes = self.latest.subscribe();
        while !self.covers(order, ticket) && changes.changed().await.is_ok() {}
    }

    /// Waits for the cancel-alls that cover an answered order, and returns a cancel for each part that they missed.
    pub async fn missed(&self, order: &Request, ticket: Ticket, reply: &[u8]) -> Vec<Request> {
        let mut changes = self.latest.subscribe();
        let mut cancels = Vec::new();
        for (market, entry) in markets_of(order)
            .unwrap_or_default()
            .iter()
            .zip(entries(reply))
        {
            let Some(id) = entry.resting_id() else {
                continue;
            };
            let ended = |latest: &Latest| {
                latest
                    .covering(self.subaccount, Some(market), ticket)
                    .all(|sweep| sweep.reply.is_some())
            };
            let Ok(latest) = changes.wait_for(ended).await else {
                break;
            };
            let (id, mut sweeps) = (
                id.to_string(),
                latest
                    .covering(self.subaccount, Some(market), ticket)
                    .peekable(),
            );
            let lists_it = |sweep: &Record| {
                sweep
                    .reply
                    .as_deref()
                    .and_then(|reply| str::from_utf8(reply).ok())
                    .is_some_and(|reply| reply.contains(&id))
            };
            if sweeps.peek().is_some() && !sweeps.any(lists_it) {
                let query = form_urlencoded::Serializer::new(String::new())
                    .append_pair("market_id", market)
                    .finish();
                cancels.push(Request {
                    path: format!("/orders/{id}"),
                    query,
                    ..Request::new(&CANCEL_ORDER)
                });
            }
        }
        cancels
    }
}

/// The market of each order in a request, or `None` if they cannot be told.
fn markets_of(order: &Request) -> Option<Vec<Cow<'_, str>>> {
    #[derive(Deserialize)]
    struct Order<'a> {
        #[serde(borrow)]
        market_id: Cow<'a, str>,
    }
    let body = order.body.as_deref().unwrap_or_default();
    let orders: Vec<Order> = match Route::of(order.operation.method, order.operation.path) {
        Route::PlaceOrder => vec![serde_json::from_slice(body).ok()?],
        Route::PlaceOrders => serde_json::from_slice(body).ok()?,
        _ => return Some(vec![market_ids(&order.query).next()?]),
    };
    Some(orders.into_iter().map(|order| order.market_id).collect())
}

/// An order in a reply, bare or wrapped.
#[derive(Deserialize)]
struct Entry {
    id: Option<Uuid>,
    status: Option<String>,
    order: Option<Box<Entry>>,
}

impl Entry {
    fn resting_id(&self) -> Option<Uuid> {
        const ENDED: [&str; 6] = [
            "filled",
            "closed",
            "cancelled",
            "canceled",
            "expired",
            "rejected",
        ];
        let order = self.order.as_deref().unwrap_or(self);
        let status = order.status.as_deref().unwrap_or_default();
        order
            .id
            .filter(|_| !ENDED.iter().any(|ended| ended.eq_ignore_ascii_case(status)))
    }
}

fn entries(reply: &[u8]) -> Vec<Entry> {
    serde_json::from_slice(reply)
        .or_else(|_| serde_json::from_slice(reply).map(|one| vec![one]))
        .unwrap_or_default()
}
