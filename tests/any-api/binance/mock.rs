//! A server that meters by fixed windows, and checks keys, signatures and their age, on tokio's clock.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use binance::{Error, reqwest};
use hmac::{Hmac, KeyInit, Mac};
use nexusgen_runtime::{
    BoxFuture,
    send::{Clock, Pool, Transport},
};
use tokio::time::{Instant, sleep};

const BUDGET: u32 = 6_000;
const MAX_AGE_MILLIS: u128 = 5_000;

#[derive(Default)]
pub struct Ledger {
    pub served: Vec<(Instant, u32)>,
    pub refusals: u32,
    /// The weight of each minute, counted from each tenth of a second at which a server might start one.
    windows: HashMap<(u128, u128), u32>,
}

#[derive(Clone, Default)]
pub struct Mock(pub Arc<Mutex<Ledger>>);

fn wall_clock() -> SystemTime {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    UNIX_EPOCH + Duration::from_secs(1_800_000_000) + START.elapsed()
}

impl Transport for Mock {
    fn send(
        &self,
        request: reqwest::Request,
        _: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        let ledger = self.0.clone();
        Box::pin(async move {
            sleep(Duration::from_millis(20)).await;
            let reply = http::Response::builder().status(ledger.lock().unwrap().judge(&request));
            Ok(reply
                .body(r#"{"lastUpdateId":1,"bids":[],"asks":[]}"#)
                .unwrap()
                .into())
        })
    }

    fn clock(&self) -> Clock {
        wall_clock
    }
}

impl Ledger {
    fn judge(&mut self, request: &reqwest::Request) -> u16 {
        let now = wall_clock().duration_since(UNIX_EPOCH).unwrap().as_millis();
        let (path, query) = (
            request.url().path(),
            request.url().query().unwrap_or_default(),
        );
        let key = request.headers().get("x-mbx-apikey");
        let is_signed =
            key.is_some_and(|key| key == crate::KEY) && is_fresh(query, now) == Some(true);
        let (weight, is_allowed) = match path {
            "/api/v3/account" => (20, is_signed),
            "/api/v3/order" => (4, is_signed),
            _ => (25, query == "symbol=BNBUSDT&limit=500"),
        };
        let mut fullest = 0;
        for start in (0..60_000).step_by(100) {
            let used = self
                .windows
                .entry((start, (now - start) / 60_000))
                .or_default();
            *used += weight;
            fullest = fullest.max(*used);
        }
        if is_allowed && fullest <= BUDGET {
            self.served.push((Instant::now(), weight));
            return 200;
        }
        self.refusals += 1;
        if is_allowed { 429 } else { 400 }
    }
}

/// Whether a query with a good signature was signed lately.
fn is_fresh(query: &str, now: u128) -> Option<bool> {
    let (signed, signature) = query.split_once("&signature=")?;
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(crate::SECRET.as_bytes()).ok()?;
    mac.update(signed.as_bytes());
    mac.verify_slice(&const_hex::decode(signature).ok()?).ok()?;
    let timestamp: u128 = signed.split_once("timestamp=")?.1.parse().ok()?;
    Some(now.checked_sub(timestamp)? <= MAX_AGE_MILLIS)
}
