//! Clients and orders for the tests to start from.

use std::time::Duration;

use nexus_client::{Client, ClientBuilder, Credentials, Network, types::*};
use nexusgen_sandbox::Sandbox;

pub const BTC: &str = "BTC-USDX-PERP";
pub const ETH: &str = "ETH-USDX-PERP";
/// Only a test that would otherwise hang waits this long.
pub const LONG: Duration = Duration::from_secs(60);

pub fn anonymous(sandbox: &Sandbox) -> ClientBuilder<Client> {
    Client::builder(Network::Local).base_url(sandbox.url())
}

pub fn hmac(sandbox: &Sandbox) -> Credentials {
    Credentials::hmac(&sandbox.key().id, &sandbox.key().secret).unwrap()
}

pub fn agent(sandbox: &Sandbox) -> Credentials {
    Credentials::agent(sandbox.new_agent().private_key).unwrap()
}

pub fn builder(sandbox: &Sandbox) -> ClientBuilder<Client> {
    anonymous(sandbox).credentials(hmac(sandbox))
}

pub fn client(sandbox: &Sandbox) -> Client {
    builder(sandbox).build().unwrap()
}

/// A bid that rests: 4% below the sandbox's opening mark, and so inside the price band.
pub fn bid(market: &str) -> OrderRequest {
    let price = if market == ETH { 2_880 } else { 48_000 };
    OrderRequest::new(
        market,
        Side::Buy,
        OrderType::Limit,
        Decimal::ONE,
        TimeInForce::Gtc,
    )
    .price(Decimal::from(price))
}

pub fn market_order(side: Side, quantity: Decimal) -> OrderRequest {
    OrderRequest::new(BTC, side, OrderType::Market, quantity, TimeInForce::Ioc)
}

/// Waits for something that is sure to happen, however slow the machine.
pub async fn until(happened: impl Fn() -> bool) {
    for _ in 0..6_000 {
        if happened() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    panic!("it did not happen in 30 s");
}

/// Moves this runtime's clock on at once, as if its thread had been blocked. The sandbox's clock stays.
pub async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}
