//! A quoting bot that works as fast as its budget allows, against a sandbox in this process.
//!
//! Nothing here sleeps or counts calls: the client does the pacing.

mod prices;

use std::time::{Duration, Instant};

use futures_util::future::{try_join, try_join_all};
use nexus_client::types::{Decimal, Market, OrderRequest, OrderType, Side, TimeInForce};
use nexus_client::{Client, Credentials, Error, Network, StatusCode};
use nexusgen_sandbox::{Config, Delay, Sandbox};

const MARKET: &str = "BTC-USDX-PERP";
const RUN_TIME: Duration = Duration::from_secs(5);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let sandbox = Sandbox::with(Config {
        delay: Delay::millis(5, 45),
        tick: Some(Duration::from_millis(50)),
        ..Config::default()
    });
    let client = Client::builder(Network::Local)
        .base_url(sandbox.url())
        .credentials(Credentials::hmac(&sandbox.key().id, &sandbox.key().secret)?)
        .auto_batch(true)
        .build()?;
    println!("Quoting {MARKET} for {RUN_TIME:?} on a Pro account, 5 to 45 ms each way...\n");

    let market = prices::market(&client, MARKET).await?;
    let start = Instant::now();
    let end = start + RUN_TIME;
    let offsets = [-8, -6, -4, -2, 2, 4, 6, 8];
    let quotes = try_join_all(offsets.map(|offset| quote(&client, &market, offset, end)));
    let (_, fills) = try_join(quotes, count_fills(&client, end)).await?;
    client.cancel_until_empty().await?;

    report(&sandbox, start.elapsed(), fills);
    Ok(())
}

/// Keeps one order `offset` ticks from the mark price: a bid if it is negative, an ask if not.
async fn quote(client: &Client, market: &Market, offset: i32, end: Instant) -> Result<(), Error> {
    let side = if offset < 0 { Side::Buy } else { Side::Sell };
    let size = Decimal::new(1, 2);
    let mut resting = None;
    while Instant::now() < end {
        let price = prices::from_mark(client, market, offset).await?;
        let order = OrderRequest::new(
            MARKET,
            side.clone(),
            OrderType::Limit,
            size,
            TimeInForce::Gtc,
        )
        .price(price);
        let placed = client.create_order(&order).await?.order;
        if let Some(stale) = resting.replace(placed.id)
            && let Err(error) = client.cancel_order(stale, MARKET).await
            // An order that was filled is no longer there to cancel.
            && error.status() != Some(StatusCode::NOT_FOUND)
        {
            return Err(error);
        }
    }
    Ok(())
}

/// Polls the account's fills, at a weight of 5 a call.
async fn count_fills(client: &Client, end: Instant) -> Result<usize, Error> {
    let mut fills = 0;
    while Instant::now() < end {
        fills = client.fetch_fills().limit(1000).await?.len();
    }
    Ok(fills)
}

/// Prints the gateway's own count.
fn report(sandbox: &Sandbox, elapsed: Duration, fills: usize) {
    let totals = sandbox.totals();
    println!("bucket    per second  weight sent  budget used  refusals");
    for (name, rate, bucket) in [
        ("request", 20, totals.request),
        ("order", 20, totals.order),
        ("cancel", 20, totals.cancel),
        ("ip", 50, totals.ip),
    ] {
        // A bucket starts with one second of tokens.
        let budget = f64::from(rate) * (elapsed.as_secs_f64() + 1.0);
        let used = 100.0 * bucket.weight as f64 / budget;
        println!(
            "{name:<8}{rate:>12}{:>13}{used:>12.0}%{:>10}",
            bucket.weight, bucket.refused
        );
    }
    println!(
        "\n{} orders, {fills} fills and {} refusals in {elapsed:.1?}",
        totals.orders_placed,
        totals.refused()
    );
}
