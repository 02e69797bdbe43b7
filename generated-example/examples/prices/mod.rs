//! Prices that the exchange accepts: near the mark, and on the tick.

use nexus_client::types::{Decimal, Market};
use nexus_client::{Client, Error, Rounding};

/// A market's rules.
pub async fn market(client: &Client, id: &str) -> Result<Market, Error> {
    let mut markets = client.fetch_markets().await?.into_iter();
    Ok(markets
        .find(|listed| listed.market_id == id)
        .expect("the market is listed"))
}

/// The price that is `ticks` above the mark, or below it if negative. The mark itself need not be on a tick.
pub async fn from_mark(client: &Client, market: &Market, ticks: i32) -> Result<Decimal, Error> {
    let mark = client.fetch_mark_price(&market.market_id).await?.mark_price;
    Ok(market.round_price(
        mark + market.tick_size * Decimal::from(ticks),
        Rounding::Nearest,
    ))
}
