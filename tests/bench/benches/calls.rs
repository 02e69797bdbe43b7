//! The client's CPU time for whole calls over loopback, beside the official SDK.
//!
//! The sandbox runs in its own process and refuses nothing; our limiter is on, and follows its headers.

use std::{hint::black_box, thread, time::UNIX_EPOCH};

use futures_util::{StreamExt, future::join_all};
use nexus_client::{Client, ClientBuilder, Credentials, HeaderMap, Network, reqwest, types::*};
use nexus_exchange as sdk;
use nexusgen_bench::compare::compare;
use nexusgen_runtime::{HmacKey, Method, Signable};
use nexusgen_sandbox::{Config, Fault, Sandbox};
use serde_json::json;

const MARKET: &str = "BTC-USDX-PERP";

fn our_builder(sandbox: &Sandbox, credentials: Credentials) -> ClientBuilder<Client> {
    Client::builder(Network::Local)
        .base_url(sandbox.url())
        .credentials(credentials)
}

fn our_client(sandbox: &Sandbox, credentials: Credentials) -> Client {
    our_builder(sandbox, credentials).build().unwrap()
}

fn their_config(sandbox: &Sandbox) -> sdk::Config {
    let network = sdk::CustomNetwork::new("sandbox", sandbox.url(), sdk::Funds::Play).unwrap();
    sdk::Config::new(sdk::Network::Custom(network)).with_rate_limit(sdk::RateLimit::new(1e6))
}

/// An order that does not rest, so that the sandbox's state stays small.
fn orders() -> (OrderRequest, sdk::types::OrderRequest) {
    let (price, quantity) = (Decimal::new(480_005, 1), Decimal::new(225, 2));
    (
        OrderRequest::new(
            MARKET,
            Side::Buy,
            OrderType::Limit,
            quantity,
            TimeInForce::Ioc,
        )
        .price(price),
        sdk::types::OrderRequest::limit(
            MARKET,
            sdk::types::Side::Buy,
            price,
            quantity,
            sdk::types::TimeInForce::Ioc,
        ),
    )
}

async fn time_orders(sandbox: &Sandbox, scheme: &str, ours: &Client, theirs: &sdk::Client) {
    let (our_order, their_order) = orders();
    let our_call = async || drop(ours.create_order(&our_order).await.unwrap());
    let their_call = async || drop(theirs.create_order(&their_order).await.unwrap());
    let prepare = || sandbox.clear_ledger();
    compare(
        &format!("One order, {scheme}"),
        1_000,
        prepare,
        our_call,
        their_call,
    )
    .await;
    for at_once in [8, 64] {
        let work = format!("{at_once} orders at once, {scheme}");
        let ours = async || drop(join_all((0..at_once).map(|_| our_call())).await);
        let theirs = async || drop(join_all((0..at_once).map(|_| their_call())).await);
        compare(&work, 1_000 / at_once, prepare, ours, theirs).await;
    }
}

/// Each beside the SDK's plain order, since it has none of these.
async fn time_options(sandbox: &Sandbox, theirs: &sdk::Client) {
    let (key, (order, their_order)) = (sandbox.key(), orders());
    let their_call = async || drop(theirs.create_order(&their_order).await.unwrap());
    let prepare = || sandbox.clear_ledger();
    let builder = || our_builder(sandbox, Credentials::hmac(&key.id, &key.secret).unwrap());

    let client = builder().build().unwrap();
    let settled = async || drop(client.create_order(&order).settled().await.unwrap());
    compare(
        "One order, `settled()`",
        1_000,
        prepare,
        settled,
        their_call,
    )
    .await;
    let blocking = async || {
        let order = || drop(client.block_on(client.create_order(&order)).unwrap());
        thread::scope(|scope| _ = scope.spawn(|| (0..100).for_each(|_| order())));
    };
    let their_calls = async || {
        for _ in 0..100 {
            their_call().await;
        }
    };
    compare("100 orders, `block_on`", 10, prepare, blocking, their_calls).await;
    for (work, builder) in [
        ("One order, `auto_batch`", builder().auto_batch(true)),
        (
            "One order, `on_attempt`",
            builder().on_attempt(|it| _ = black_box(it)),
        ),
    ] {
        let client = builder.build().unwrap();
        let ours = async || drop(client.create_order(&order).await.unwrap());
        compare(work, 1_000, prepare, ours, their_call).await;
    }

    let (http, key) = (
        reqwest::Client::new(),
        HmacKey::new(&key.id, &key.secret).unwrap(),
    );
    let url = reqwest::Url::parse(&format!("{}/orders", sandbox.url())).unwrap();
    let body: &[u8] = serde_json::to_vec(&order).unwrap().leak();
    let request = Signable {
        method: Method::Post,
        path: url.path(),
        query: "",
        body,
    };
    let floor = async || {
        let now = UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        let headers = HeaderMap::from_iter(key.headers(&request, now));
        let reply = http.post(url.clone()).headers(headers).body(body).send();
        let reply = reply.await.unwrap().error_for_status().unwrap();
        reply.bytes().await.unwrap();
    };
    let work = "The floor: reqwest and a signature, with no JSON and no limiter";
    compare(work, 1_000, prepare, floor, their_call).await;
}

async fn time_batches(ours: &Client, theirs: &sdk::Client) {
    for size in [1, 39, 1_000] {
        let (our_batch, their_batch) = (vec![orders().0; size], vec![orders().1; size]);
        let ours = async || {
            assert_eq!(
                ours.create_orders_batch(&our_batch).await.unwrap().len(),
                size
            )
        };
        let theirs = async || {
            assert_eq!(
                theirs.create_orders(&their_batch).await.unwrap().len(),
                size
            )
        };
        compare(
            &format!("A batch of {size}"),
            (5_000 / size as u32).min(500),
            || (),
            ours,
            theirs,
        )
        .await;
    }
}

async fn time_reads(sandbox: &Sandbox, ours: &Client, theirs: &sdk::Client) {
    for order in sandbox.rest_orders(1_000) {
        sandbox.fill(order, Decimal::ONE);
    }
    let our_fills =
        async || assert_eq!(ours.fetch_fills().limit(1_000).await.unwrap().len(), 1_000);
    let their_fills = async || {
        assert_eq!(
            theirs.fetch_my_trades(Some(1_000)).await.unwrap().len(),
            1_000
        )
    };
    compare("1,000 fills in one page", 20, || (), our_fills, their_fills).await;

    let our_pages = async || {
        assert_eq!(
            ours.fetch_fills()
                .limit(100)
                .items()
                .map(Result::unwrap)
                .count()
                .await,
            1_000
        )
    };
    let their_pages = async || {
        assert_eq!(
            theirs
                .fetch_my_trades_paginated()
                .page_size(100)
                .all()
                .await
                .unwrap()
                .len(),
            1_000
        )
    };
    compare(
        "1,000 fills in ten pages",
        20,
        || (),
        our_pages,
        their_pages,
    )
    .await;

    let side = |step: f64| {
        Vec::from_iter((1..=2_500).map(|n| {
            [
                64_000.0 + step * f64::from(n),
                f64::from(n * 37 % 1_009) / 1e3,
            ]
        }))
    };
    let book = json!({
        "symbol": MARKET, "bids": side(-0.5), "asks": side(0.5),
        "timestamp": 1_798_875_000_000_u64, "datetime": "2027-01-02T07:30:00Z", "nonce": 1,
    });
    let prepare = || {
        (0..20).for_each(|_| {
            sandbox.inject("fetchOrderBook", Fault::reply(200, &[], book.to_string()))
        })
    };
    let our_book = async || {
        assert_eq!(
            ours.fetch_order_book(MARKET).await.unwrap().asks.len(),
            2_500
        )
    };
    let their_book = async || {
        assert_eq!(
            theirs.fetch_order_book(MARKET).await.unwrap().asks.len(),
            2_500
        )
    };
    compare("A book of 5,000 levels", 20, prepare, our_book, their_book).await;
}

async fn run(sandbox: Sandbox) {
    println!("| Work | nexusgen, µs | nexus-exchange, µs | Ratio |\n|---|--:|--:|--:|");
    let key = sandbox.key();
    let ours = our_client(&sandbox, Credentials::hmac(&key.id, &key.secret).unwrap());
    let theirs = sdk::Client::new(their_config(&sandbox).api_key(&key.id, &key.secret));
    time_orders(&sandbox, "HMAC", &ours, &theirs).await;
    time_options(&sandbox, &theirs).await;

    let our_agent = our_client(
        &sandbox,
        Credentials::agent(sandbox.new_agent().private_key).unwrap(),
    );
    let signer = sdk::AgentSigner::from_hex(sandbox.new_agent().private_key).unwrap();
    time_orders(
        &sandbox,
        "agent key",
        &our_agent,
        &sdk::Client::new(their_config(&sandbox).agent_key(signer)),
    )
    .await;

    time_batches(&ours, &theirs).await;
    time_reads(&sandbox, &ours, &theirs).await;
}

fn main() {
    nexusgen_sandbox::serve_if_child();
    let config = Config {
        metered: false,
        ledger_capacity: 1,
        ..Config::default()
    };
    let sandbox = Sandbox::spawn(std::env::current_exe().unwrap(), config).unwrap();
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(run(sandbox));
}
