//! Follows a book and the account's own fills through a cut, against the sandbox.
//!
//! `cargo run -p nexus-client --features ws --example stream`

mod prices;

use nexus_client::types::{Decimal, Fill, OrderRequest, OrderType, Side, TimeInForce};
use nexus_client::ws::{Channel, Event, MarketEvent, Payload, StreamChannel};
use nexus_client::{Client, Credentials, Network};
use nexusgen_sandbox::Sandbox;

const MARKET: &str = "BTC-USDX-PERP";

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sandbox = Sandbox::start();
    let client = Client::builder(Network::Local)
        .base_url(sandbox.url())
        .credentials(Credentials::hmac(&sandbox.key().id, &sandbox.key().secret)?)
        .build()?;

    let market = prices::market(&client, MARKET).await?;
    let price = prices::from_mark(&client, &market, -100).await?;
    let quantity = Decimal::new(3, 1);
    let bid = OrderRequest::new(
        MARKET,
        Side::Buy,
        OrderType::Limit,
        quantity,
        TimeInForce::Gtc,
    );
    let order = client.create_order(&bid.price(price)).await?.order;

    let mut books = client.connect_stream([StreamChannel::book(MARKET)]).await?;
    let mut account = client.connect_web_socket([Channel::Fills]).await?;
    let (mut filled, mut has_book) = (Decimal::ZERO, false);
    let mut parts = (1..=3).map(|part| (part, Decimal::new(1, 1)));

    while filled < quantity || !has_book {
        tokio::select! {
            Some(event) = books.next() => match event? {
                MarketEvent::Book(book) => {
                    if let (Some(bid), Some(ask)) = (book.bids.first(), book.asks.first()) {
                        println!("book   {} / {}", bid.price, ask.price);
                    }
                    has_book = true;
                }
                MarketEvent::Disconnected(cause) => {
                    println!("book   stale: {cause}");
                    has_book = false;
                }
                _ => {}
            },
            Some(event) = account.next() => {
                match event? {
                    // Nexus has not published the shape of a fill event, so it is only a reason to ask.
                    Event::Update(update) => {
                        if let Payload::Json(json) = &update.payload && let Ok(fill) = json.parse::<Fill>() {
                            println!("fills  #{}: {} at {}", update.seq, fill.size, fill.price);
                        }
                    }
                    // The channel is live, so what REST says now and the events from here on leave nothing out.
                    Event::Subscribed(_) | Event::Gap { .. } => println!("fills  live"),
                    Event::Disconnected(cause) => {
                        println!("fills  down: {cause}");
                        continue;
                    }
                    _ => continue,
                }
                filled = client.fetch_order(order.id, MARKET).await?.filled_qty;
                println!("order  {filled} of {quantity} filled");
                // The sandbox plays the market, and fills the second part while both sockets are down.
                if let Some((part, size)) = parts.next() {
                    if part == 2 {
                        sandbox.cut_sockets();
                        has_book = false;
                    }
                    sandbox.fill(order.id, size);
                }
            }
        }
    }
    Ok(())
}
