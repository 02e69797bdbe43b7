//! A model of the exchange: buckets, nonces and resting orders. It shares no logic with the client.

use std::{collections::HashMap, time::Duration};

use nexus_client::Uuid;
use serde_json::{Value, json};
use tokio::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Order,
    Batch,
    Cancel,
    CancelAll,
    Read,
    OpenOrders,
    History,
    Status,
}

/// A request as it was written.
#[derive(Clone, Debug)]
pub struct Written {
    pub kind: Kind,
    pub path: String,
    pub market: Option<String>,
    /// The agent and its nonce.
    pub nonce: Option<(String, u64)>,
    pub orders: Vec<Value>,
}

impl Written {
    pub fn client_ids(&self) -> impl Iterator<Item = &str> {
        self.orders.iter().filter_map(|it| it["client_id"].as_str())
    }
}

#[derive(Clone, Debug)]
pub struct Order {
    pub id: Uuid,
    pub client_id: String,
    pub market: String,
    pub rests: bool,
    placed_at: Instant,
}

impl Order {
    fn json(&self) -> Value {
        json!({
            "id": self.id, "clientOrderId": self.client_id, "symbol": self.market, "side": "Buy", "type": "Limit",
            "price": "1", "amount": "1", "filled": "0", "timeInForce": "GTC",
            "status": if self.rests { "Open" } else { "Cancelled" },
        })
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

pub struct Server {
    pub rate: u32,
    /// When each bucket is full again.
    full_at: HashMap<&'static str, Instant>,
    nonces: HashMap<String, u64>,
    /// A repeated `client_id` is placed again, so that any doubling shows, unless it begins with `settled`.
    pub orders: Vec<Order>,
    /// How long an order takes to appear in reads.
    pub lag: Duration,
    pub refusals: u32,
    pub nonce_rejections: u32,
}

impl Server {
    pub fn new(rate: u32) -> Self {
        Self {
            rate,
            full_at: HashMap::new(),
            nonces: HashMap::new(),
            orders: Vec::new(),
            lag: Duration::ZERO,
            refusals: 0,
            nonce_rejections: 0,
        }
    }

    pub fn rest(&mut self, client_id: &str, market: &str) -> Order {
        self.orders.push(Order {
            id: Uuid::from_u128(self.orders.len() as u128 + 1),
            client_id: client_id.to_owned(),
            market: market.to_owned(),
            rests: true,
            placed_at: Instant::now(),
        });
        self.orders[self.orders.len() - 1].clone()
    }

    pub fn answer(&mut self, request: &Written) -> Answer {
        if let Some((agent, nonce)) = &request.nonce {
            let highest = self.nonces.entry(agent.clone()).or_default();
            if nonce <= highest {
                self.nonce_rejections += 1;
                return self.metered("ip", 1, |_| (401, json!({"code": "UNAUTHORIZED"})));
            }
            *highest = *nonce;
        }
        let (bucket, weight) = match request.kind {
            Kind::Order | Kind::Batch => ("order", 1 + request.orders.len() as u32 / 40),
            Kind::Cancel | Kind::CancelAll => ("cancel", 1),
            Kind::Read | Kind::History => ("owner", 5),
            Kind::OpenOrders => ("owner", 1),
            Kind::Status => ("owner", 0),
        };
        self.metered(bucket, weight, |server| server.process(request))
    }

    fn limit(&self, bucket: &str) -> u32 {
        if bucket == "ip" { 50 } else { self.rate }
    }

    fn remaining(&self, bucket: &str) -> u32 {
        let now = Instant::now();
        let owed = self
            .full_at
            .get(bucket)
            .map_or(Duration::ZERO, |at| *at - now.min(*at));
        ((Duration::from_secs(1) - owed) * self.limit(bucket)).as_secs() as u32
    }

    fn metered(
        &mut self,
        bucket: &'static str,
        weight: u32,
        process: impl FnOnce(&mut Self) -> (u16, Value),
    ) -> Answer {
        let (now, limit) = (Instant::now(), self.limit(bucket));
        let (status, body) = if weight <= self.remaining(bucket) {
            let full_at = self.full_at.entry(bucket).or_insert(now);
            *full_at = now.max(*full_at) + Duration::from_secs(weight.into()) / limit;
            process(self)
        } else {
            self.refusals += 1;
            (
                429,
                json!({"code": "RATE_LIMIT_EXCEEDED", "bucket": bucket}),
            )
        };
        let headers = vec![
            ("x-ratelimit-bucket", bucket.to_owned()),
            ("x-indexer-lag-ms", self.lag.as_millis().to_string()),
            ("x-ratelimit-limit", limit.to_string()),
            ("x-ratelimit-remaining", self.remaining(bucket).to_string()),
        ];
        Answer {
            status,
            headers: if weight > 0 { headers } else { Vec::new() },
            body,
        }
    }

    fn place(&mut self, order: &Value) -> Value {
        let text = |key| order[key].as_str().unwrap_or_default();
        if text("client_id").starts_with("poor") {
            return json!({"outcome": "err", "error": "InsufficientMargin", "message": "no"});
        }
        // The first attempt may be the one that comes last.
        let id = text("client_id");
        if id.starts_with("settled") && self.orders.iter().any(|it| it.client_id == id) {
            return json!({"outcome": "err", "error": "DuplicateClientId", "message": "no"});
        }
        let order = self.rest(id, text("market_id"));
        json!({"outcome": "ok", "order": order.json(), "fills": []})
    }

    fn cancel(&mut self, covers: impl Fn(&Order) -> bool) -> Vec<Value> {
        let covered = self.orders.iter_mut().filter(|it| it.rests && covers(it));
        let cancel = |order: &mut Order| {
            order.rests = false;
            order.json()
        };
        covered.map(cancel).collect()
    }

    fn process(&mut self, request: &Written) -> (u16, Value) {
        if request.client_ids().any(|id| id.starts_with("malformed")) {
            return (400, json!({"code": "InvalidBody"}));
        }
        let is_repeated = |order: &&Order| {
            request
                .client_ids()
                .any(|id| id.starts_with("settled") && id == order.client_id)
        };
        if let (Kind::Order, Some(first)) = (request.kind, self.orders.iter().find(is_repeated)) {
            return match first.rests {
                true => (200, json!({"order": first.json()})),
                false => (409, json!({"code": "DuplicateClientId"})),
            };
        }
        match request.kind {
            Kind::OpenOrders | Kind::History => {
                let is_listed = |it: &&Order| {
                    it.rests == (request.kind == Kind::OpenOrders)
                        && it.placed_at.elapsed() >= self.lag
                };
                (
                    200,
                    self.orders
                        .iter()
                        .filter(is_listed)
                        .map(Order::json)
                        .collect(),
                )
            }
            Kind::Order => match self.place(&request.orders[0]) {
                rejected if rejected["outcome"] == "err" => {
                    (400, json!({"code": rejected["error"]}))
                }
                placed => (201, json!({"order": placed["order"], "fills": []})),
            },
            Kind::Batch => (
                201,
                request.orders.iter().map(|it| self.place(it)).collect(),
            ),
            Kind::Cancel => match self
                .cancel(|it| request.path.ends_with(&it.id.to_string()))
                .pop()
            {
                Some(order) => (200, order),
                None => (404, json!({"code": "OrderNotFound"})),
            },
            Kind::CancelAll => {
                let covers = |it: &Order| {
                    request
                        .market
                        .as_ref()
                        .is_none_or(|only| *only == it.market)
                };
                (200, self.cancel(covers).into())
            }
            Kind::Read => (200, json!([])),
            Kind::Status => {
                let of = |bucket| json!({"limit": self.rate, "remaining": self.remaining(bucket)});
                let buckets =
                    json!({"owner": of("owner"), "order": of("order"), "cancel": of("cancel")});
                let tier = if self.rate > 20 { "MarketMaker" } else { "Pro" };
                (200, json!({"tier": tier, "buckets": buckets}))
            }
        }
    }
}
