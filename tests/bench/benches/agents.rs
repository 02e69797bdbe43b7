//! Agent keys under load: a cancel behind queued orders, the order rate of a pool, and nonces under jitter.

use std::{
    future::IntoFuture,
    time::{Duration, Instant},
};

use futures_util::future::{join, join_all};
use nexus_client::{Client, Credentials, Network, types::*};
use nexus_exchange as sdk;
use nexusgen_sandbox::{Config, Delay, Fault, Sandbox, Tier};
use tokio::time::sleep;

const MARKET: &str = "BTC-USDX-PERP";
/// Each way, for a 50 ms round trip.
const STEADY: Delay = Delay::millis(25, 25);

fn sandbox(delay: Delay) -> Sandbox {
    let config = Config {
        tier: Tier::MarketMaker,
        delay,
        ..Config::default()
    };
    Sandbox::spawn(std::env::current_exe().unwrap(), config).unwrap()
}

/// A client that has read its limits.
async fn client(sandbox: &Sandbox, keys: usize) -> Client {
    let builder = Client::builder(Network::Local)
        .base_url(sandbox.url())
        .max_wait(Duration::from_secs(120));
    let agents = (0..keys).map(|_| Credentials::agent(sandbox.new_agent().private_key).unwrap());
    let client = agents
        .fold(builder, |builder, agent| builder.credentials(agent))
        .build()
        .unwrap();
    client.fetch_open_orders().await.unwrap();
    client
}

async fn place(client: &Client) {
    let order = OrderRequest::new(
        MARKET,
        Side::Buy,
        OrderType::Limit,
        Decimal::ONE,
        TimeInForce::Ioc,
    );
    client
        .create_order(&order.price(Decimal::from(48_000)))
        .await
        .unwrap();
}

/// Prints the median and the worst of nine cancels, each made just after 20 orders, and of nine more behind one order
/// that is 3 s on its way in.
async fn cancel_behind_orders(
    name: &str,
    sandbox: &Sandbox,
    order: impl AsyncFn(),
    cancel: impl AsyncFn(Uuid),
) {
    print!("| {name} |");
    for (orders, stall) in [(20, None), (1, Some(Duration::from_secs(3)))] {
        let mut times = Vec::new();
        for resting in sandbox.rest_orders(9) {
            if let Some(stall) = stall {
                sandbox.inject("createOrder", Fault::StallBefore(stall));
            }
            let timed = async {
                sleep(Duration::from_millis(2)).await;
                let start = Instant::now();
                cancel(resting).await;
                start.elapsed()
            };
            times.push(join(join_all((0..orders).map(|_| order())), timed).await.1);
        }
        times.sort();
        print!(" {} / {} |", times[4].as_millis(), times[8].as_millis());
    }
    println!();
}

async fn cancels() {
    println!(
        "| A cancel at a 50 ms round trip: median / worst, ms | Behind 20 orders | Behind a stalled order |\n|---|--:|--:|"
    );
    let sandbox = sandbox(STEADY);
    for (name, keys) in [("nexusgen, one key", 1), ("nexusgen, two keys", 2)] {
        let client = client(&sandbox, keys).await;
        let cancel = async |id| drop(client.cancel_order(id, MARKET).await.unwrap());
        cancel_behind_orders(name, &sandbox, async || place(&client).await, cancel).await;
    }
    let network = sdk::CustomNetwork::new("sandbox", sandbox.url(), sdk::Funds::Play).unwrap();
    let signer = sdk::AgentSigner::from_hex(sandbox.new_agent().private_key).unwrap();
    let theirs =
        sdk::Client::new(sdk::Config::new(sdk::Network::Custom(network)).agent_key(signer));
    let order = sdk::types::OrderRequest::limit(
        MARKET,
        sdk::types::Side::Buy,
        Decimal::from(48_000),
        Decimal::ONE,
        sdk::types::TimeInForce::Ioc,
    );
    let cancel = async |id: Uuid| drop(theirs.cancel_order(&id.to_string(), MARKET).await.unwrap());
    cancel_behind_orders(
        "nexus-exchange",
        &sandbox,
        async || drop(theirs.create_order(&order).await.unwrap()),
        cancel,
    )
    .await;
}

async fn order_rates() {
    println!("\n| Order keys, beside one for cancels | Orders a second | Ratio |\n|--:|--:|--:|");
    let (sandbox, mut first) = (sandbox(STEADY), None);
    for order_keys in [1, 8] {
        let (client, orders) = (client(&sandbox, order_keys + 1).await, 60 * order_keys);
        let start = Instant::now();
        join_all((0..orders).map(|_| place(&client))).await;
        let rate = orders as f64 / start.elapsed().as_secs_f64();
        println!(
            "| {order_keys} | {rate:.1} | {:.2} |",
            rate / *first.get_or_insert(rate)
        );
    }
}

async fn nonces() {
    println!(
        "\n| Keys | Concurrent writes, 0 to 2 ms each way | Overtaken and resent | Refused | Seconds |\n|--:|--:|--:|--:|--:|"
    );
    for keys in [1, 8] {
        let sandbox = sandbox(Delay::millis(0, 2));
        let (client, start) = (client(&sandbox, keys).await, Instant::now());
        let orders = (0..9_000)
            .map(|_| client.clone())
            .map(|client| tokio::spawn(async move { place(&client).await }));
        let orders = Vec::from_iter(orders);
        let cancels = sandbox
            .rest_orders(1_000)
            .into_iter()
            .map(|id| tokio::spawn(client.cancel_order(id, MARKET).into_future()));
        join(join_all(orders), join_all(cancels)).await;
        let (totals, seconds) = (sandbox.totals(), start.elapsed().as_secs_f64());
        let writes = totals.order.accepted + totals.cancel.accepted;
        println!(
            "| {keys} | {writes} | {} | {} | {seconds:.1} |",
            totals.nonce_rejections,
            totals.refused()
        );
    }
}

fn main() {
    nexusgen_sandbox::serve_if_child();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        cancels().await;
        order_rates().await;
        nonces().await;
    });
}
