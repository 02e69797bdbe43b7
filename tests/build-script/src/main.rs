//! Places and cancels an order in the sandbox, through a client that `build.rs` generated.

mod nexus {
    include!(concat!(env!("OUT_DIR"), "/client/mod.rs"));
}

use nexus::{Client, Credentials, Error, Network, types::*};
use nexusgen_sandbox::Sandbox;

const MARKET: &str = "BTC-USDX-PERP";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let order = place_and_cancel(&Sandbox::start()).await?;
    println!("{} is {}", order.id, order.status);
    Ok(())
}

async fn place_and_cancel(sandbox: &Sandbox) -> Result<Order, Error> {
    let client = Client::builder(Network::Local)
        .base_url(sandbox.url())
        .credentials(Credentials::hmac(&sandbox.key().id, &sandbox.key().secret)?)
        .build()?;
    let order = OrderRequest::new(
        MARKET,
        Side::Buy,
        OrderType::Limit,
        Decimal::ONE,
        TimeInForce::Gtc,
    )
    .price(Decimal::from(48_000));
    let placed = client.create_order(&order).await?;
    client.cancel_order(placed.order.id, MARKET).await
}

#[tokio::test]
async fn the_generated_client_trades() {
    let sandbox = Sandbox::start();
    let order = place_and_cancel(&sandbox).await.unwrap();
    assert_eq!(
        (order.id, order.status),
        (sandbox.orders()[0].id, OrderStatus::Cancelled)
    );
    let totals = sandbox.totals();
    assert_eq!((totals.order.weight, totals.cancel.weight), (1, 1));
}
