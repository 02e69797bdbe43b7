//! Keeps an order that is still waiting from landing after a cancel-all that was meant to catch it.

use std::{borrow::Cow, collections::HashMap};

use serde::Deserialize;
use tokio::sync::watch;

use super::{Route, market_ids};
use crate::{Request, gate::Ticket};

/// The cancel-alls of one owner, as seen by a client that trades for the owner or for one subaccount.
pub(crate) struct Sweeps {
    latest: watch::Sender<Latest>,
    subaccount: Option<[u8; 20]>,
}

/// A cancel-all under way. The waiting orders are woken to fail only when it ends, so that they cannot delay it.
pub(crate) struct Sweep(watch::Sender<Latest>);

impl Drop for Sweep {
    fn drop(&mut self) {
        if self.0.receiver_count() > 0
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let latest = self.0.clone();
            runtime.spawn(async move { latest.send_modify(|_| ()) });
        }
    }
}

#[derive(Default)]
struct Latest {
    any: Ticket,
    by_scope: HashMap<Scope, Ticket>,
}

#[derive(PartialEq, Eq, Hash)]
struct Scope {
    subaccount: Option<[u8; 20]>,
    /// `None` is every market.
    market: Option<String>,
}

#[derive(Deserialize)]
struct Order<'a> {
    #[serde(borrow)]
    market_id: Cow<'a, str>,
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
        let market = market_ids(&cancel_all.query).next().map(Cow::into_owned);
        self.latest.send_if_modified(|latest| {
            let newest = latest
                .by_scope
                .entry(Scope {
                    subaccount: self.subaccount,
                    market,
                })
                .or_default();
            *newest = ticket.max(*newest);
            latest.any = ticket.max(latest.any);
            false
        });
        Sweep(self.latest.clone())
    }

    /// Whether a cancel-all made after `order` would have cancelled any of it.
    pub fn covers(&self, order: &Request, ticket: Ticket) -> bool {
        let latest = self.latest.borrow();
        if latest.any < ticket {
            return false;
        }
        let markets = markets_of(order);
        let mut later = latest
            .by_scope
            .iter()
            .filter(|(scope, at)| **at > ticket && scope.subaccount == self.subaccount);
        later.any(|(scope, _)| match (&scope.market, &markets) {
            (Some(swept), Some(markets)) => markets.iter().any(|market| market == swept),
            _ => true,
        })
    }

    /// Returns once [`Self::covers`] holds.
    pub async fn covered(&self, order: &Request, ticket: Ticket) {
        let mut changes = self.latest.subscribe();
        while !self.covers(order, ticket) && changes.changed().await.is_ok() {}
    }
}

/// `None` if the markets cannot be told.
fn markets_of(order: &Request) -> Option<Vec<Cow<'_, str>>> {
    let body = order.body.as_deref().unwrap_or_default();
    let orders: Vec<Order> = match Route::of(order.operation.method, order.operation.path) {
        Route::PlaceOrder => vec![serde_json::from_slice(body).ok()?],
        Route::PlaceOrders => serde_json::from_slice(body).ok()?,
        _ => return Some(vec![market_ids(&order.query).next()?]),
    };
    Some(orders.into_iter().map(|order| order.market_id).collect())
}
