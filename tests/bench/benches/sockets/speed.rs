//! The CPU time from a frame on the socket to a typed value in the consumer's hands, for both clients.
//!
//! Each client has a sandbox of its own and is sent the same text, a batch at a time and in turn. The SDK yields `/ws`
//! payloads as JSON trees, so its consumer turns them into the SDK's types, as ours does with a fill. It has no type
//! for the brief form of an order event, so there its consumer declares one.

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;
use futures_util::{Stream, StreamExt};
use nexus_client::types::{Fill, Order, OrderEvent, Trade};
use nexus_client::ws::{Channel, Event, MarketEvent, Payload, StreamChannel};
use nexus_exchange as sdk;
use nexus_exchange::stream::StreamEvent;
use nexus_exchange::ws::ServerMessage;
use nexusgen_sandbox::Sandbox;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const MARKET: &str = "BTC-USDX-PERP";
const BATCHES: u64 = 41;
/// Few enough that neither client's buffer fills.
const BATCH: u64 = 1_000;

/// The lowest ratio of our events per CPU second to the SDK's.
pub async fn run() -> f64 {
    println!(
        "| Events per CPU second | nexus-client | nexus-exchange 0.13.1 | Ratio |\n|---|--:|--:|--:|"
    );
    let ratios = [
        on_ws::<Trade, sdk::types::Trade>("/ws trades", "trades", trade).await,
        on_ws::<Fill, sdk::types::Fill>("/ws fills", "fills", fill).await,
        on_ws::<OrderEvent, Tagged<Brief>>("/ws orders, brief", "orders", brief_order).await,
        on_ws::<Tagged<Order>, Tagged<sdk::types::Order>>(
            "/ws orders, whole",
            "orders",
            whole_order,
        )
        .await,
        on_stream("/stream trades", |n| {
            format!(
                r#"{{"type":"Trade","market_id":"{MARKET}","trade":{}}}"#,
                trade(n)
            )
        })
        .await,
        on_stream("/stream books, 40 levels", book).await,
        on_stream("/stream halts", halt).await,
    ];
    ratios.into_iter().fold(f64::INFINITY, f64::min)
}

fn sdk_client(sandbox: &Sandbox) -> sdk::Client {
    let network = sdk::CustomNetwork::new("sandbox", sandbox.url(), sdk::Funds::Play)
        .expect("the URL is valid");
    let config =
        sdk::Config::new(sdk::Network::Custom(network)).with_ws_url(socket_url(sandbox, "/ws"));
    sdk::Client::new(config.api_key(&sandbox.key().id, &sandbox.key().secret))
}

fn socket_url(sandbox: &Sandbox, path: &str) -> String {
    sandbox.url().replacen("http", "ws", 1) + path
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only decoded")]
enum Tagged<Order> {
    OrderUpdate {
        order: Order,
        epoch: u64,
        sequence: u64,
        emitted_at: i64,
    },
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only decoded")]
struct Brief {
    id: String,
    market_id: String,
    side: sdk::types::Side,
    status: String,
    client_order_id: Option<String>,
}

async fn on_ws<Ours: DeserializeOwned, Theirs: DeserializeOwned>(
    name: &str,
    channel: &str,
    payload: fn(u64) -> Value,
) -> f64 {
    let sandboxes = [Sandbox::start(), Sandbox::start()];
    let ours = crate::client(&sandboxes[0])
        .connect_web_socket([Channel::trades(MARKET), Channel::Fills, Channel::Orders])
        .await;
    let ours = ours.expect("the sandbox accepts a socket").map(|event| {
        match event.expect("the socket stays up") {
            Event::Update(update) => match update.payload {
                Payload::Trade(trade) => kept(trade),
                Payload::Json(json) => kept(json.parse::<Ours>().expect("it fits")),
                other => panic!("{other:?}"),
            },
            _ => false,
        }
    });
    let channels = vec![
        sdk::ws::Channel::Trades {
            market: MARKET.to_owned(),
        },
        sdk::ws::Channel::Fills,
        sdk::ws::Channel::Orders,
    ];
    let theirs = sdk_client(&sandboxes[1])
        .subscribe(channels)
        .expect("the SDK has a socket URL");
    let theirs = theirs.map(|message| match message.expect("the socket stays up") {
        ServerMessage::Event { payload, .. } => {
            kept(serde_json::from_value::<Theirs>(payload).expect("it fits"))
        }
        _ => false,
    });
    let frame = |n| ws_event(channel, n, &payload(n));
    race(name, frame, (&sandboxes, 3), ours, theirs).await
}

async fn on_stream(name: &str, frame: fn(u64) -> String) -> f64 {
    let sandboxes = [Sandbox::start(), Sandbox::start()];
    let channels = [
        StreamChannel::trades(MARKET),
        StreamChannel::market_status(MARKET),
    ];
    let ours = crate::client(&sandboxes[0]).connect_stream(channels).await;
    let ours = ours.expect("the sandbox accepts a socket").map(|event| {
        match event.expect("the socket stays up") {
            event @ (MarketEvent::Book(_)
            | MarketEvent::Trade { .. }
            | MarketEvent::Halted { .. }) => kept(event),
            other => panic!("{other:?}"),
        }
    });
    let channels = vec![
        sdk::stream::StreamChannel::trades(MARKET),
        sdk::stream::StreamChannel::market_status(MARKET),
    ];
    let theirs =
        sdk_client(&sandboxes[1]).market_stream_at(socket_url(&sandboxes[1], "/stream"), channels);
    let theirs = theirs.expect("the URL is valid").map(|event| match event {
        StreamEvent::Book(_) | StreamEvent::Trade { .. } | StreamEvent::MarketHalted { .. } => {
            kept(event)
        }
        StreamEvent::Connected => false,
        other => panic!("{other:?}"),
    });
    race(name, frame, (&sandboxes, 2), ours, theirs).await
}

/// Counts a value as an event, and keeps the compiler from skipping the work that made it.
fn kept<T>(value: T) -> bool {
    black_box(value);
    true
}

/// Prints the median rate of each client, and gives their ratio. An item is true if it is an event.
async fn race(
    name: &str,
    frame: impl Fn(u64) -> String,
    (sandboxes, channels): (&[Sandbox; 2], usize),
    mut ours: impl Stream<Item = bool> + Unpin,
    mut theirs: impl Stream<Item = bool> + Unpin,
) -> f64 {
    for sandbox in sandboxes {
        sandbox
            .wait_until(|totals| totals.sockets.subscriptions == channels)
            .await;
    }
    let mut times = [Vec::new(), Vec::new()];
    for batch in 0..BATCHES {
        let frames: Vec<_> = (1..=BATCH).map(|n| frame(batch * BATCH + n)).collect();
        times[0].push(time_batch(&sandboxes[0], &frames, &mut ours).await);
        times[1].push(time_batch(&sandboxes[1], &frames, &mut theirs).await);
    }
    let [ours, theirs] = times.map(|mut times| {
        times.sort();
        BATCH as f64 / times[times.len() / 2].as_secs_f64()
    });
    println!(
        "| {name} | {ours:.0} | {theirs:.0} | {:.2} |",
        ours / theirs
    );
    ours / theirs
}

async fn time_batch(
    sandbox: &Sandbox,
    frames: &[String],
    events: &mut (impl Stream<Item = bool> + Unpin),
) -> Duration {
    frames.iter().for_each(|frame| sandbox.send_text(frame));
    let (start, mut left) = (ThreadTime::now(), frames.len());
    while left > 0 {
        left -= usize::from(events.next().await.expect("the stream goes on"));
    }
    start.elapsed()
}

fn ws_event(channel: &str, n: u64, payload: &Value) -> String {
    let market = json!((channel == "trades").then_some(MARKET));
    format!(
        r#"{{"op":"event","channel":"{channel}","market":{market},"seq":{n},"payload":{payload}}}"#
    )
}

fn id(n: u64) -> String {
    format!("7d1f20c4-93be-4a57-8e06-{n:012x}")
}

fn trade(n: u64) -> Value {
    let (price, amount) = (50_000.0 + (n % 400) as f64 / 2.0, (1 + n % 64) as f64 / 8.0);
    json!({
        "id": id(n), "symbol": MARKET, "price": price, "amount": amount, "cost": price * amount, "side": "sell",
        "timestamp": 1_790_000_000_000 + n, "datetime": "2026-09-21T14:13:20.000Z", "takerOrMaker": "taker",
        "is_liquidation": false, "info": {},
    })
}

fn fill(n: u64) -> Value {
    json!({
        "id": id(n), "order_id": id(n / 3), "market_id": MARKET, "side": "buy", "price": format!("{}.5", 50_000 + n % 200),
        "size": format!("0.{:03}", 1 + n % 999), "fee": "0.4125", "taker_or_maker": "maker",
        "timestamp": 1_790_000_000_000 + n, "is_liquidation": false,
    })
}

fn order_update(n: u64, order: Value) -> Value {
    json!({"OrderUpdate": {"order": order, "epoch": 3, "sequence": n, "emitted_at": 1_790_000_000_000 + n}})
}

fn brief_order(n: u64) -> Value {
    let order = json!({
        "id": id(n), "market_id": MARKET, "side": "Buy", "status": "Open", "client_order_id": format!("quote-{n}"),
    });
    order_update(n, order)
}

fn whole_order(n: u64) -> Value {
    let order = json!({
        "id": id(n), "symbol": MARKET, "side": "Buy", "type": "Limit", "price": format!("{}.5", 50_000 + n % 200),
        "amount": "0.250", "filled": "0.125", "status": "PartiallyFilled", "timeInForce": "GTC",
        "timestamp": 1_790_000_000_000 + n, "lastUpdateTimestamp": 1_790_000_000_500 + n, "clientOrderId": format!("quote-{n}"),
    });
    order_update(n, order)
}

fn halt(n: u64) -> String {
    let timestamp = 1_790_000_000_000 + n;
    format!(
        r#"{{"type":"MarketHalted","market_id":"{MARKET}","reason":"stale oracle","timestamp":{timestamp}}}"#
    )
}

fn book(n: u64) -> String {
    let side = |best: u64| -> Value {
        let level = |depth| {
            let quantity = format!("{}.{:03}", depth % 3, (n + depth) % 1_000);
            json!({"price": format!("{}.5", best + depth), "quantity": quantity, "order_count": 1 + depth % 4})
        };
        (0..20).map(level).collect()
    };
    let book = json!({"bids": side(49_900), "asks": side(50_000), "sequence": n});
    format!(r#"{{"type":"BookUpdate","market_id":"{MARKET}","book":{book}}}"#)
}
