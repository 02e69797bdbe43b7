//! The bot that `nexusgen init` writes, as nearly as the official SDK allows. It is compiled and never run.

use std::time::Duration;

use nexus_exchange::types::{AmendOrder, Decimal, Order, OrderRequest, Side, TimeInForce};
use nexus_exchange::{Client, Config, CustomNetwork, Funds, Network};

const MARKET: &str = "BTC-USDX-PERP";

type Failure = Box<dyn std::error::Error>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let network = CustomNetwork::new("local", std::env::var("NEXUS_BASE_URL")?, Funds::Play)?;
    let (key, secret) = (std::env::var("NEXUS_API_KEY")?, std::env::var("NEXUS_API_SECRET")?);
    let client = Client::new(Config::new(Network::Custom(network)).api_key(&key, &secret));
    println!("{:?}", client.fetch_rate_limit_status().await?);
    let result = tokio::select! {
        result = keep_a_bid(&client) => result,
        _ = tokio::signal::ctrl_c() => Ok(()),
    };
    while !client.fetch_open_orders().await?.is_empty() {
        client.cancel_orders_for_market(MARKET).await?;
    }
    result
}

async fn keep_a_bid(client: &Client) -> Result<(), Failure> {
    let markets = client.fetch_markets().await?;
    let market = markets.iter().find(|it| it.market_id == MARKET);
    let market = market.ok_or("the market is not listed")?;
    client.set_cancel_on_disconnect(true).await?;
    let _socket = client.connect_ws(Vec::new()).await?;
    let mut resting: Option<Order> = None;
    loop {
        let mark = client.fetch_mark_price(MARKET).await?.mark_price;
        let price = (mark * Decimal::new(99, 2) / market.tick_size).floor() * market.tick_size;
        let (size, rests) = (market.min_order_size, TimeInForce::PostOnly);
        let bid = OrderRequest::limit(MARKET, Side::Buy, price, size, rests);
        resting = Some(match resting {
            None => client.create_order(&bid).await?.order,
            Some(old) if old.price == Some(price) => client.fetch_order(&old.id, MARKET).await?,
            Some(old) => {
                let change = AmendOrder::new().price(price);
                client.edit_order(&old.id, MARKET, &change).await?
            }
        });
        println!("Bidding {size} at {price}.");
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
