//! A market maker to copy: it keeps a bid and an ask in two markets, and ends flat. `rehearsal` runs it on a sandbox.
//!
//! `cargo run -p nexus-client --features ws --example market_maker -- --help`

mod rehearsal;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures_util::future::join_all;
use nexus_client::types::*;
use nexus_client::ws::{Channel, Event, Socket};
use nexus_client::{Client, Error, Outcome, Rounding};
use tokio::time::sleep;

const MARKETS: [&str; 2] = ["BTC-USDX-PERP", "ETH-USDX-PERP"];
/// The value of a quote, and of the largest position, in USDX.
const QUOTE_VALUE: i64 = 500;
const MAX_VALUE: i64 = 5_000;
const TICKS_AWAY: i64 = 4;
const PAUSE: Duration = Duration::from_millis(250);
/// A round that takes longer than this loses its quotes.
const PATIENCE: Duration = Duration::from_secs(5);

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    rehearsal::main()
}

/// What the bot knows of its account.
#[derive(Default)]
struct View {
    orders: RefCell<Vec<Order>>,
    positions: RefCell<Vec<Position>>,
    /// Nexus has not published its account payloads, so an event only says that it is time to read.
    is_fresh: Cell<bool>,
}

/// Quotes until `stop` or a failure, then cancels everything and closes its positions.
async fn run(client: &Client, view: &View, stop: impl Future) -> Result<(), Failure> {
    println!("{:?}", client.preflight().await?);
    let mut markets = client.fetch_markets().await?;
    markets.retain(|market| MARKETS.contains(&market.market_id.as_str()));
    let switch = client.dead_mans_switch(PATIENCE).await?;
    let socket = client.connect_web_socket([Channel::Orders, Channel::Fills]);
    let socket = socket.await?;

    let quoting = async {
        loop {
            // A bot that cannot see its account does not feed the switch.
            match view.refresh(client).await {
                Ok(()) if switch.feed() => {
                    join_all(markets.iter().map(|it| quote(client, view, it))).await;
                }
                Ok(()) => view.doubt("the switch has cancelled the quotes"),
                Err(error) => view.doubt(error),
            }
            sleep(PAUSE).await;
        }
    };
    let reason = tokio::select! {
        _ = stop => Ok(()),
        reason = view.follow(socket) => reason,
        never = quoting => never,
    };
    client.cancel_until_empty().await?;
    close_positions(client).await.and(reason)
}

impl View {
    async fn follow(&self, mut socket: Socket) -> Result<(), Failure> {
        while let Some(event) = socket.next().await {
            if let Event::Update(_) | Event::Subscribed(_) | Event::Gap { .. } = event? {
                self.is_fresh.set(false);
            }
        }
        Err("the account's socket has ended".into())
    }

    async fn refresh(&self, client: &Client) -> Result<(), Error> {
        if !self.is_fresh.replace(true) {
            self.orders.replace(client.fetch_open_orders().await?);
            self.positions.replace(client.fetch_positions().await?);
        }
        Ok(())
    }

    fn doubt(&self, why: impl std::fmt::Display) {
        eprintln!("{why}");
        self.is_fresh.set(false);
    }
}

/// The strategy: the order that one side of a market should hold.
fn wanted(view: &View, market: &Market, side: Side, mark: Decimal) -> Option<OrderRequest> {
    let (id, positions) = (&market.market_id, view.positions.borrow());
    let held = positions.iter().find(|held| held.market_id == *id);
    let held = held.map_or(Some(Decimal::ZERO), Position::signed_size)?;
    let away = market.tick_size * Decimal::from(TICKS_AWAY);
    let (price, held) = match side {
        Side::Buy => (market.round_price(mark - away, Rounding::Down), held),
        _ => (market.round_price(mark + away, Rounding::Up), -held),
    };
    let size = Decimal::from(QUOTE_VALUE).checked_div(mark)?;
    let size = market.round_size(size, Rounding::Down);
    let order = OrderRequest::new(id, side, OrderType::Limit, size, TimeInForce::PostOnly);
    let has_room = (held + size) * mark <= MAX_VALUE.into();
    Some(order.price(price)).filter(|order| has_room && market.check(order, mark).is_ok())
}

async fn quote(client: &Client, view: &View, market: &Market) {
    let id = &market.market_id;
    let mark = client.fetch_mark_price(id).await;
    // With no price there is no safe quote.
    let mark = mark.map_err(|error| view.doubt(error)).ok();
    let sides = [Side::Buy, Side::Sell].map(|side| {
        let wanted = mark
            .as_ref()
            .and_then(|it| wanted(view, market, side.clone(), it.mark_price));
        keep(client, view, id, side, wanted)
    });
    for error in join_all(sides).await.into_iter().filter_map(Result::err) {
        view.doubt(&error);
        // An order that could not be settled may rest, now or later.
        if matches!(error.outcome(), Outcome::Unknown | Outcome::Accepted) {
            let cancelled = client.cancel_until_empty().market_id(id).await;
            cancelled.unwrap_or_else(|error| view.doubt(error));
        }
    }
}

/// Makes `wanted` the only order on one side of a market.
async fn keep(
    client: &Client,
    view: &View,
    id: &str,
    side: Side,
    wanted: Option<OrderRequest>,
) -> Result<(), Error> {
    let is_ours = |order: &mut Order| order.market_id == id && order.side == side;
    let mut resting = Vec::from_iter(view.orders.borrow_mut().extract_if(.., is_ours));
    let kept = resting.pop_if(|_| wanted.is_some());
    for extra in resting {
        client.cancel_order(extra.id, id).await?;
    }
    let order = match (wanted, kept) {
        (None, _) => return Ok(()),
        (Some(wanted), None) => client.create_order(&wanted).settled().await?,
        (Some(wanted), Some(kept)) if wanted.price == kept.price => kept,
        (Some(OrderRequest { price, .. }), Some(kept)) => {
            let change = AmendOrderRequest { price, size: None };
            client.edit_order(kept.id, id, &change).settled().await?
        }
    };
    if let OrderStatus::Open | OrderStatus::PartiallyFilled = order.status {
        view.orders.borrow_mut().push(order);
    }
    Ok(())
}

async fn close_positions(client: &Client) -> Result<(), Failure> {
    for _ in 0..10 {
        let mut held = client.fetch_positions().await?;
        held.retain(|it| MARKETS.contains(&it.market_id.as_str()) && !it.size.is_zero());
        if held.is_empty() {
            return Ok(());
        }
        for position in held {
            let side = match position.side {
                PositionSide::Short => Side::Buy,
                _ => Side::Sell,
            };
            let (id, size) = (position.market_id, position.size);
            let order = OrderRequest::new(id, side, OrderType::Market, size, TimeInForce::Ioc);
            let closing = client.create_order(&order.reduce_only(true)).settled();
            _ = closing.await.inspect_err(|error| eprintln!("{error}"));
        }
        sleep(PAUSE).await;
    }
    Err("positions are still open".into())
}
