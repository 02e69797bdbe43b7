use std::time::Duration;

use nexus_client::types::*;
use nexus_client::{Client, Credentials, Network, Rounding, StatusCode};
use tokio::signal;

const MARKET: &str = "BTC-USDX-PERP";

type Failure = Box<dyn std::error::Error>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let Ok(url) = std::env::var("NEXUS_BASE_URL") else {
        println!("Start a sandbox with `cargo run --example sandbox`,");
        println!("paste the lines that it prints into another shell, and `cargo run` there.");
        return Ok(());
    };
    // To trade on the exchange, choose its network and leave out `base_url`.
    let client = Client::builder(Network::Local)
        .base_url(url)
        .credentials(Credentials::from_env()?)
        .build()?;
    trade(&client, stop_signal()).await
}

/// Ctrl-C, or the signal with which a service manager stops a program.
async fn stop_signal() -> std::io::Result<()> {
    #[cfg(unix)]
    let mut terminate = signal::unix::signal(signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = signal::windows::ctrl_close()?;
    tokio::select! {
        result = signal::ctrl_c() => result,
        _ = terminate.recv() => Ok(()),
    }
}

/// Keeps a bid until `stop` or a failure, and leaves nothing resting.
async fn trade(client: &Client, stop: impl Future) -> Result<(), Failure> {
    println!("{:?}", client.preflight().await?);
    let result = tokio::select! {
        result = keep_a_bid(client) => result,
        _ = stop => Ok(()),
    };
    client.cancel_until_empty().market_id(MARKET).await?;
    result
}

/// Keeps one bid of the smallest size 1% below the mark, until it fills.
async fn keep_a_bid(client: &Client) -> Result<(), Failure> {
    let markets = client.fetch_markets().await?;
    let market = markets.iter().find(|it| it.market_id == MARKET);
    let market = market.ok_or("the market is not listed")?;
    // If this loop hangs or the process dies, all of the account's orders are cancelled.
    let switch = client.dead_mans_switch(Duration::from_secs(10)).await?;
    let mut resting: Option<Order> = None;
    loop {
        if !switch.feed() {
            return Err("the switch may have cancelled the bid, or no longer protects it".into());
        }
        let mark = client.fetch_mark_price(MARKET).await?.mark_price;
        let price = market.round_price(mark * Decimal::new(99, 2), Rounding::Down);
        let (size, rests) = (market.min_order_size, TimeInForce::PostOnly);
        let bid = OrderRequest::new(MARKET, Side::Buy, OrderType::Limit, size, rests).price(price);
        market.check(&bid, mark)?;

        // `settled` finds out what became of a call whose answer was lost.
        let placed = match resting {
            None => client.create_order(&bid).settled().await,
            Some(old) if old.price == Some(price) => client.fetch_order(old.id, MARKET).await,
            Some(old) => {
                let change = AmendOrderRequest::new().price(price);
                client.edit_order(old.id, MARKET, &change).settled().await
            }
        };
        match placed {
            Ok(order) if order.status == OrderStatus::Open => resting = Some(order),
            Ok(order) => break println!("The bid is {:?}.", order.status),
            Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => {
                break println!("The bid has filled or been cancelled: check your position.");
            }
            Err(error) => return Err(error.into()),
        }
        println!("Bidding {size} at {price}.");
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Ok(())
}

#[cfg(test)]
mod bot_tests {
    use nexusgen_sandbox::{Fault, Sandbox};

    use super::*;

    #[tokio::test]
    async fn a_lost_answer_doubles_nothing_and_nothing_is_left() -> Result<(), Failure> {
        let sandbox = Sandbox::start();
        let key = sandbox.key();
        let client = Client::builder(Network::Local)
            .base_url(sandbox.url())
            .credentials(Credentials::hmac(&key.id, &key.secret)?)
            .build()?;
        sandbox.inject("createOrder", Fault::ResetAfter);

        // The bot stops once the sandbox has seen the order a second time.
        let sent_again = sandbox.wait_until(|totals| totals.repeated_client_ids == 1);
        trade(&client, sent_again).await?;
        assert_eq!(sandbox.orders().len(), 1);
        assert!(sandbox.open_orders().is_empty());
        Ok(())
    }
}
