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

struct Bot {
    client: Client,
    orders: RefCell<Vec<Order>>,
    positions: RefCell<Vec<Position>>,
    /// Whether the two above are known to be behind. Nexus has not published its account payloads, so an event only
    /// says that it is time to read.
    is_stale: Cell<bool>,
}

impl Bot {
    fn new(client: Client) -> Self {
        Self {
            client,
            orders: RefCell::default(),
            positions: RefCell::default(),
            is_stale: Cell::new(true),
        }
    }

    /// Quotes until `stop` or a failure, then cancels everything and closes its positions.
    async fn run(&self, stop: impl Future<Output = ()>) -> Result<(), Failure> {
        println!("{:?}", self.client.preflight().await?);
        let mut markets = self.client.fetch_markets().await?;
        markets.retain(|market| MARKETS.contains(&market.market_id.as_str()));
        let switch = self.client.dead_mans_switch(PATIENCE).await?;
        let socket = self
            .client
            .connect_web_socket([Channel::Orders, Channel::Fills])
            .await?;
        // Start from nothing, whatever an earlier run left.
        self.client.cancel_until_empty().await?;

        let quoting = async {
            loop {
                if self.is_stale.take()
                    && let Err(error) = self.read_account().await
                {
                    // A bot that cannot see its account does not feed the switch.
                    self.note(&error);
                } else if switch.feed() {
                    join_all(markets.iter().map(|market| self.quote(market))).await;
                } else {
                    self.is_stale.set(true);
                }
                sleep(PAUSE).await;
            }
        };
        let reason = tokio::select! {
            () = stop => Ok(()),
            reason = self.follow(socket) => reason,
            never = quoting => never,
        };
        self.client.cancel_until_empty().await?;
        self.close_positions().await?;
        reason
    }

    async fn follow(&self, mut socket: Socket) -> Result<(), Failure> {
        while let Some(event) = socket.next().await {
            if let Event::Update(_) | Event::Subscribed(_) | Event::Gap { .. } = event? {
                self.is_stale.set(true);
            }
        }
        Err("the account's socket has ended".into())
    }

    async fn read_account(&self) -> Result<(), Error> {
        self.orders.replace(self.client.fetch_open_orders().await?);
        self.positions.replace(self.client.fetch_positions().await?);
        Ok(())
    }

    /// Negative when short. `None` if the exchange gives a side that this client does not know.
    fn position(&self, market_id: &str) -> Option<Decimal> {
        let positions = self.positions.borrow();
        let held = positions.iter().find(|held| held.market_id == market_id);
        held.map_or(Some(Decimal::ZERO), Position::signed_size)
    }

    async fn quote(&self, market: &Market) {
        let id = &market.market_id;
        let results = match self.client.fetch_mark_price(id).await {
            Ok(mark) => {
                let keep = |side| self.keep(id, self.wanted(market, &side, mark.mark_price), side);
                join_all([Side::Buy, Side::Sell].map(keep)).await
            }
            // With no price there is no safe quote.
            Err(error) => vec![Err(error)],
        };
        for error in results.into_iter().filter_map(Result::err) {
            self.note(&error);
            if error.outcome() != Outcome::Refused
                && let Err(error) = self.client.cancel_until_empty().market_id(id).await
            {
                self.note(&error);
            }
        }
    }

    /// The strategy: the order that one side of a market should hold.
    fn wanted(&self, market: &Market, side: &Side, mark: Decimal) -> Option<OrderRequest> {
        let (sign, rounding) = match side {
            Side::Buy => (Decimal::ONE, Rounding::Down),
            _ => (Decimal::NEGATIVE_ONE, Rounding::Up),
        };
        let price = market.round_price(
            mark - sign * market.tick_size * Decimal::from(TICKS_AWAY),
            rounding,
        );
        let size = market.round_size(
            Decimal::from(QUOTE_VALUE).checked_div(mark)?,
            Rounding::Down,
        );
        let has_room = (sign * self.position(&market.market_id)? + size) * mark <= MAX_VALUE.into();
        let order = OrderRequest::new(
            &market.market_id,
            side.clone(),
            OrderType::Limit,
            size,
            TimeInForce::PostOnly,
        );
        Some(order.price(price)).filter(|order| has_room && market.check(order, mark).is_ok())
    }

    /// Makes `wanted` the only order on one side of a market.
    async fn keep(
        &self,
        market_id: &str,
        wanted: Option<OrderRequest>,
        side: Side,
    ) -> Result<(), Error> {
        let is_ours = |order: &Order| order.market_id == market_id && order.side == side;
        let mut resting = Vec::from_iter(
            self.orders
                .borrow()
                .iter()
                .filter(|it| is_ours(it))
                .cloned(),
        );
        let kept = resting.pop_if(|_| wanted.is_some());
        for extra in resting {
            self.client.cancel_order(extra.id, market_id).await?;
        }
        let order = match (wanted, kept) {
            (None, _) => None,
            (Some(wanted), None) => Some(self.client.create_order(&wanted).settled().await?),
            (Some(wanted), Some(kept)) if wanted.price == kept.price => Some(kept),
            (Some(wanted), Some(kept)) => {
                let change = AmendOrderRequest {
                    price: wanted.price,
                    size: None,
                };
                Some(
                    self.client
                        .edit_order(kept.id, market_id, &change)
                        .settled()
                        .await?,
                )
            }
        };
        let rests = |order: &Order| {
            matches!(
                order.status,
                OrderStatus::Open | OrderStatus::PartiallyFilled
            )
        };
        let mut orders = self.orders.borrow_mut();
        orders.retain(|order| !is_ours(order));
        orders.extend(order.filter(rests));
        Ok(())
    }

    async fn close_positions(&self) -> Result<(), Failure> {
        for _ in 0..10 {
            let mut held = self.client.fetch_positions().await?;
            held.retain(|it| MARKETS.contains(&it.market_id.as_str()) && !it.size.is_zero());
            if held.is_empty() {
                return Ok(());
            }
            for position in held {
                let size = position
                    .signed_size()
                    .ok_or("a position has an unknown side")?;
                let side = if size < Decimal::ZERO {
                    Side::Buy
                } else {
                    Side::Sell
                };
                let order = OrderRequest::new(
                    position.market_id,
                    side,
                    OrderType::Market,
                    size.abs(),
                    TimeInForce::Ioc,
                );
                if let Err(error) = self
                    .client
                    .create_order(&order.reduce_only(true))
                    .settled()
                    .await
                {
                    self.note(&error);
                }
            }
            sleep(PAUSE).await;
        }
        Err("positions are still open".into())
    }

    fn note(&self, error: &Error) {
        eprintln!("{error}");
        self.is_stale.set(true);
    }
}
