//! Prices that the exchange accepts: near the mark, and on the tick.

use nexus_client::types::Decimal;
use nexus_client::{Client, Error};

/// The step of a market's prices.
pub async fn tick(client: &Client, market: &str) -> Result<Decimal, Error> {
    let markets = client.fetch_markets().await?;
    let listed = markets.iter().find(|listed| listed.market_id == market);
    Ok(listed.expect("the market is listed").tick_size)
}

/// The price that is `ticks` above the mark, or below it if negative. The mark itself need not be on a tick.
pub async fn from_mark(
    client: &Client,
    market: &str,
    tick: Decimal,
    ticks: i32,
) -> Result<Decimal, Error> {
    let mark = client.fetch_mark_price(market).await?.mark_price;
    Ok(((mark / tick).round() + Decimal::from(ticks)) * tick)
}
