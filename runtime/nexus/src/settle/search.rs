//! Looks for an order in doubt among the open orders and the latest that ended.

use std::{fmt, sync::Arc, time::Duration};

use nexusgen_client::{Decimal, Error, ErrorKind, Operation, Outcome, Request, call::Reply};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{gateway::Gateway, orders::requested, route::Route};

/// The largest page of the history.
const HISTORY_QUERY: &str = "limit=500";
/// How close to the end of an order with no `client_id` its replacement must begin, in milliseconds.
const SAME_MOMENT: u64 = 1_000;

/// An order of either list, under the document's names or the served ones.
struct Row {
    id: String,
    client_id: Option<String>,
    market_id: String,
    side: String,
    status: String,
    price: Option<Decimal>,
    amount: Option<Decimal>,
    cancellation_reason: Option<Value>,
    began: Option<u64>,
    ended: Option<u64>,
    json: Map<String, Value>,
}

impl Row {
    /// Serde's aliases would refuse a row that has two names for one thing.
    fn read(json: Map<String, Value>) -> Option<Self> {
        fn first<T: DeserializeOwned>(json: &Map<String, Value>, names: &[&str]) -> Option<T> {
            (names.iter()).find_map(|name| Option::<T>::deserialize(json.get(*name)?).ok()?)
        }
        Some(Self {
            id: first(&json, &["id"])?,
            client_id: first(&json, &["clientOrderId", "client_order_id"]),
            market_id: first(&json, &["market_id", "symbol"])?,
            side: first(&json, &["side"])?,
            status: first(&json, &["status"])?,
            price: first(&json, &["price"]),
            amount: first(&json, &["amount", "quantity", "size"]),
            cancellation_reason: first(&json, &["cancellation_reason"]),
            began: first(&json, &["timestamp", "created_at", "created_at_ms"]),
            ended: first(
                &json,
                &["lastUpdateTimestamp", "updated_at", "completed_at_ms"],
            ),
            json,
        })
    }

    /// Whether an amend ended it, if it says how it ended.
    fn was_replaced(&self) -> Option<bool> {
        let is_filled = ["filled", "closed"].contains(&&*self.status.to_lowercase());
        let reason = self.cancellation_reason.as_ref();
        let by_reason = reason.map(|it| it.to_string().to_lowercase().contains("amend"));
        by_reason.or(is_filled.then_some(false))
    }

    fn time_in_force(&self) -> Option<&Value> {
        self.json
            .get("timeInForce")
            .or(self.json.get("time_in_force"))
    }

    /// It as an `Order`, which a row of the history falls short of.
    fn to_order(&self, time_in_force: Option<&Value>) -> Value {
        let mut order = self.json.clone();
        if let Some(size) = order.remove("size") {
            order.insert("amount".into(), size);
        }
        if let (None, Some(known)) = (self.time_in_force(), time_in_force) {
            order.insert("timeInForce".into(), known.clone());
        }
        order.into()
    }
}

/// The body of a placement or an amend.
#[derive(Deserialize)]
struct Asked {
    client_id: Option<String>,
    price: Option<Decimal>,
    size: Option<Decimal>,
    time_in_force: Option<Value>,
}

pub(super) struct Sought {
    market: String,
    asked: Asked,
    /// The id of the order that is amended.
    replaces: Option<String>,
    /// An order from before this Unix time only had the same `client_id`.
    not_before: Duration,
    /// Whether the exchange has said that the `client_id` names an order that has ended, however old.
    has_ended: bool,
}

impl Sought {
    pub fn new(request: &Request, not_before: Duration, has_ended: bool) -> Option<Self> {
        let is_amend = Route::of(request.operation) == Route::AMEND_ORDER;
        Some(Self {
            market: requested(request)?.pop()?.market_id.into_owned(),
            asked: serde_json::from_slice(request.body.as_deref()?).ok()?,
            replaces: (request.path.rsplit('/').next().filter(|_| is_amend)).map(str::to_lowercase),
            not_before,
            has_ended,
        })
    }

    /// Reads both lists once. `None` means that they settle nothing.
    pub async fn search(&self, gateway: &Arc<Gateway>) -> Option<Result<Reply, Error>> {
        let operations = &gateway.api.operations;
        let mut open = Vec::new();
        if !self.has_ended || self.replaces.is_some() {
            let reply;
            (reply, open) = self.read(gateway, operations.open_orders?, "").await?;
            if let Some(order) = self.placed(&open) {
                return Some(Ok(holding(order, reply)));
            }
        }
        let (reply, ended) = self
            .read(gateway, operations.order_history?, HISTORY_QUERY)
            .await?;
        let found = match &self.replaces {
            Some(id) => self.replacement(id, &open, &ended)?,
            None => Ok(self.placed(&ended)?),
        };
        Some(found.map(|order| holding(order, reply)))
    }

    /// The market's orders in one list.
    async fn read(
        &self,
        gateway: &Arc<Gateway>,
        list: &'static Operation,
        query: &str,
    ) -> Option<(Reply, Vec<Row>)> {
        let request = Request {
            query: query.into(),
            ..Request::new(list)
        };
        let reply = gateway.clone().call(request).await.ok()?;
        let rows: Vec<Map<String, Value>> = serde_json::from_slice(&reply.body).ok()?;
        let rows =
            (rows.into_iter().filter_map(Row::read)).filter(|row| row.market_id == self.market);
        Some((reply, rows.collect()))
    }

    fn placed(&self, rows: &[Row]) -> Option<Value> {
        let id = self.asked.client_id.as_ref()?;
        let is_recent = |row: &&Row| {
            self.has_ended
                || row
                    .began
                    .is_none_or(|at| Duration::from_millis(at) >= self.not_before)
        };
        let named = rows.iter().filter(|row| row.client_id.as_ref() == Some(id));
        let latest = named.filter(is_recent).max_by_key(|row| row.began)?;
        Some(latest.to_order(self.asked.time_in_force.as_ref()))
    }

    fn replacement(&self, id: &str, open: &[Row], ended: &[Row]) -> Option<Result<Value, Error>> {
        let old = ended.iter().find(|row| row.id == id)?;
        // The history was read last, so it has the last word on an order that is in both.
        let still_open = open
            .iter()
            .filter(|row| ended.iter().all(|it| it.id != row.id));
        let mut candidates = still_open.chain(ended).filter(|row| {
            let at_once =
                (row.began.zip(old.ended)).is_some_and(|(a, b)| a.abs_diff(b) <= SAME_MOMENT);
            let is_linked =
                old.client_id.is_some() || (at_once && old.was_replaced() == Some(true));
            (row.id != old.id && row.client_id == old.client_id && is_linked)
                && (row.began >= old.began && row.was_replaced() != Some(true))
                && row.side.eq_ignore_ascii_case(&old.side)
                && (row.price, row.amount)
                    == (
                        self.asked.price.or(old.price),
                        self.asked.size.or(old.amount),
                    )
        });
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Some(Ok(only.to_order(old.time_in_force()))),
            (None, _) if old.was_replaced() == Some(false) => {
                let why = format_args!("order {id} ended as {:?} and was not amended", old.status);
                Some(Err(
                    Error::new(ErrorKind::Status, why).with_outcome(Outcome::Refused)
                ))
            }
            _ => None,
        }
    }
}

fn holding(order: Value, list: Reply) -> Reply {
    Reply {
        body: order.to_string().into(),
        ..list
    }
}

impl fmt::Display for Sought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (
            &self.replaces,
            self.asked.client_id.as_deref().unwrap_or_default(),
        ) {
            (Some(id), _) => write!(f, "order {id} or its replacement in {}", self.market),
            (None, id) => write!(f, "`client_id` {id:?} in {}", self.market),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Row;
    use crate::orders::reported;

    #[test]
    fn an_order_may_have_two_names_for_one_thing() {
        let order = json!({
            "id": "00000000-0000-0000-0000-000000000001", "side": "Buy", "status": "Open", "symbol": "M", "market_id": "M",
            "clientOrderId": null, "client_order_id": "c", "amount": "2", "quantity": "2", "timestamp": 1, "created_at": 1,
        });
        let row = Row::read(order.as_object().unwrap().clone()).unwrap();
        assert_eq!(
            (row.client_id.as_deref(), row.amount),
            (Some("c"), Some(2.into()))
        );
        let order = reported(order.to_string().as_bytes()).unwrap().remove(0);
        assert_eq!(order.client_id().as_deref(), Some("c"));
    }
}
