//! A market maker that requotes as fast as its budget allows, against a sandbox in a child process.
//!
//! `cargo run -p nexus-client --features ws --example market_maker -- --help`

use std::cell::Cell;
use std::pin::pin;
use std::time::{Duration, Instant, SystemTime};

use clap::Parser;
use futures_util::future::join_all;
use nexus_client::ops::{CreateOrdersBatch, FetchPositions};
use nexus_client::types::*;
use nexus_client::ws::{MarketEvent, StreamChannel};
use nexus_client::{
    Client, Credentials, Error, Network, Outcome, Polling, StatusCode, Tier, send_in_batches,
};
use nexusgen_sandbox::{self as sandbox, Config, Delay, RandomFault, Sandbox};
use tokio::time::{MissedTickBehavior, interval, sleep};

const MARKET: &str = "BTC-USDX-PERP";
const TICK: Decimal = Decimal::from_parts(5, 0, 0, false, 1);
const SIZE: Decimal = Decimal::from_parts(1, 0, 0, false, 3);
const MAX_POSITION: Decimal = Decimal::ONE;
const LEVELS_PER_BAND: u32 = 5;
/// How often a write that is safe to repeat is tried before the bot gives up.
const TRIES: u32 = 8;

const POLL_EVERY: Duration = Duration::from_millis(250);
const POLL: Polling = Polling::new(FetchPositions::BUCKET, FetchPositions::WEIGHT, POLL_EVERY);
const _: () = assert!(Tier::Pro.fits(&[POLL]));

type Failure = Box<dyn std::error::Error>;

/// Makes a market in a local sandbox until the time is up or Ctrl-C is pressed.
#[derive(Parser)]
struct Options {
    /// How long to quote
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// The tier of the account
    #[arg(long, value_enum, default_value = "pro")]
    tier: sandbox::Tier,
    /// The percentage of requests that meet a reset, stall, cut body, 502 or garbage
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    faults: u8,
    /// Cut the socket at this age
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    socket_lifetime: u64,
}

struct Bot {
    client: Client,
    /// The best bid and ask, unless they are stale.
    touch: Cell<Option<(Decimal, Decimal)>>,
    /// Negative when short. `None` unless the last poll worked.
    position: Cell<Option<Decimal>>,
    /// Starts from the clock, so that a restart repeats no `client_id`.
    next_id: Cell<u128>,
    stopping: Cell<bool>,
    placed: Cell<u64>,
    in_doubt: Cell<u64>,
}

impl Bot {
    async fn follow_book(&self) -> Result<(), Failure> {
        let channels = [StreamChannel::book(MARKET)];
        let mut socket = repeat(|| self.client.connect_stream(channels.clone())).await?;
        while let Some(event) = socket.next().await {
            match event? {
                MarketEvent::Book(book) => {
                    let best = book.bids.first().zip(book.asks.first());
                    self.touch
                        .set(best.map(|(bid, ask)| (bid.price, ask.price)));
                }
                MarketEvent::Disconnected(_) => self.touch.set(None),
                _ => {}
            }
        }
        Err("the book's stream has ended".into())
    }

    async fn poll_position(&self) {
        let mut timer = interval(POLL_EVERY);
        timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            timer.tick().await;
            let net = self.client.fetch_positions().await.map(|positions| {
                let ours = positions.iter().find(|held| held.market_id == MARKET);
                ours.map_or(Decimal::ZERO, |held| match held.side {
                    PositionSide::Short => -held.size,
                    _ => held.size,
                })
            });
            self.position.set(net.ok());
        }
    }

    /// Replaces one band of levels again and again. New quotes go out only once the old ones are gone.
    async fn quote(&self, band: u32) -> Result<(), Error> {
        while !self.stopping.get() {
            let quotes = self.quotes(band);
            if quotes.is_empty() {
                sleep(Duration::from_millis(50)).await;
                continue;
            }
            let send = |batch| self.client.create_orders_batch(batch);
            let results = send_in_batches(&quotes, 100, CreateOrdersBatch::weight, send).await;
            let settled = quotes.iter().zip(results);
            let ids = join_all(settled.map(|(quote, result)| self.settle(quote, result))).await;
            let ids: Vec<_> = ids.into_iter().collect::<Result<_, _>>()?;
            sleep(Duration::from_millis(50)).await;
            let cancels = join_all(ids.into_iter().flatten().map(|id| self.cancel(id))).await;
            cancels.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    /// The orders that a band should hold now: none while the book or the position is not known.
    fn quotes(&self, band: u32) -> Vec<OrderRequest> {
        let (Some((bid, ask)), Some(position)) = (self.touch.get(), self.position.get()) else {
            return Vec::new();
        };
        let order = |side, price| {
            let id = self.next_id.replace(self.next_id.get() + 1);
            OrderRequest::new(MARKET, side, OrderType::Limit, SIZE, TimeInForce::PostOnly)
                .price(price)
                .client_id(id.to_string())
        };
        let mut quotes = Vec::new();
        for level in band * LEVELS_PER_BAND..(band + 1) * LEVELS_PER_BAND {
            let away = TICK * Decimal::from(level);
            quotes.extend((position < MAX_POSITION).then(|| order(Side::Buy, bid - away)));
            quotes.extend((position > -MAX_POSITION).then(|| order(Side::Sell, ask + away)));
        }
        quotes
    }

    /// Finds out what became of a quote, and gives its id if it may be resting.
    async fn settle(
        &self,
        quote: &OrderRequest,
        result: Result<OrderResult, Error>,
    ) -> Result<Option<Uuid>, Error> {
        let id = match result {
            Ok(OrderResult::Ok(placed)) => Some(placed.order.id),
            Ok(OrderResult::Err(_)) => return Ok(None),
            Err(error) if matches!(error.outcome(), Outcome::NeverSent | Outcome::Refused) => {
                return Ok(None);
            }
            // It may exist. Under the same `client_id`, the exchange places it or gives the first one back.
            _ => {
                self.in_doubt.update(|count| count + 1);
                match repeat(|| self.client.create_order(quote)).await {
                    Ok(placed) => Some(placed.order.id),
                    // It was placed, and no longer rests.
                    Err(error) if error.status() == Some(StatusCode::CONFLICT) => None,
                    Err(error) if error.status() == Some(StatusCode::BAD_REQUEST) => {
                        return Ok(None);
                    }
                    Err(error) => return Err(error),
                }
            }
        };
        self.placed.update(|count| count + 1);
        Ok(id)
    }

    async fn cancel(&self, id: Uuid) -> Result<(), Error> {
        match self.client.cancel_order(id, MARKET).await {
            // An order that was filled is no longer there to cancel.
            Err(error) if error.status() != Some(StatusCode::NOT_FOUND) => Err(error),
            _ => Ok(()),
        }
    }

    /// A cancel-all can succeed and still miss orders, so the open orders have the last word.
    async fn cancel_everything(&self) -> Result<(), Failure> {
        for _ in 0..TRIES {
            repeat(|| self.client.cancel_all_orders()).await?;
            if self.client.fetch_open_orders().await?.is_empty() {
                return Ok(());
            }
        }
        Err("orders are still resting".into())
    }

    /// Quotes until `stop` or a failure, then cancels everything.
    async fn run(
        &self,
        bands: u32,
        stop: impl Future<Output = Result<(), Failure>>,
    ) -> Result<(), Failure> {
        let mut quoting = pin!(join_all((0..bands).map(|band| async move {
            self.quote(band)
                .await
                .inspect_err(|_| self.stopping.set(true))
        })));
        let (reason, ends) = tokio::select! {
            ends = &mut quoting => (Ok(()), ends),
            reason = async {
                tokio::select! {
                    reason = stop => reason,
                    reason = self.follow_book() => reason,
                    () = self.poll_position() => Ok(()),
                }
            } => {
                // Pull the quotes at once, but let the bands finish: a dropped order call could still arrive.
                self.stopping.set(true);
                (reason, tokio::join!(self.client.cancel_all_orders().into_future(), quoting).1)
            }
        };
        self.cancel_everything().await?;
        ends.into_iter().collect::<Result<(), _>>()?;
        reason
    }
}

/// Makes a call that is safe to repeat until the exchange accepts it or answers with a 4xx.
async fn repeat<T, C>(call: impl Fn() -> C) -> Result<T, Error>
where
    C: IntoFuture<Output = Result<T, Error>>,
{
    for _ in 1..TRIES {
        match call().await {
            Err(error)
                if !error
                    .status()
                    .is_some_and(|status| status.is_client_error()) =>
            {
                sleep(Duration::from_millis(100)).await
            }
            answer => return answer,
        }
    }
    call().await
}

/// Samples this process's resident memory ten times, until the time is up or Ctrl-C is pressed.
async fn watch_memory(time: Duration, samples: &mut Vec<(Duration, usize)>) -> Result<(), Failure> {
    let (start, mut interrupt) = (Instant::now(), pin!(tokio::signal::ctrl_c()));
    for tenth in 1..=10 {
        tokio::select! {
            pressed = &mut interrupt => return Ok(pressed?),
            () = tokio::time::sleep_until((start + time * tenth / 10).into()) => {}
        }
        let memory = memory_stats::memory_stats();
        samples.extend(memory.map(|memory| (start.elapsed(), memory.physical_mem)));
    }
    Ok(())
}

fn main() -> Result<(), Failure> {
    sandbox::serve_if_child();
    rehearse(Options::parse())
}

#[tokio::main(flavor = "current_thread")]
async fn rehearse(options: Options) -> Result<(), Failure> {
    let mut config = Config {
        tier: options.tier,
        delay: Delay::millis(5, 45),
        faults: RandomFault::mix(f64::from(options.faults) / 100.0),
        tick: Some(Duration::from_millis(250)),
        ..Config::default()
    };
    config.sockets.lifetime = Some(Duration::from_secs(options.socket_lifetime));
    let sandbox = Sandbox::spawn(std::env::current_exe()?, config)?;
    let bot = Bot {
        client: Client::builder(Network::Local)
            .base_url(sandbox.url())
            .credentials(Credentials::hmac(&sandbox.key().id, &sandbox.key().secret)?)
            .build()?,
        touch: Cell::new(None),
        position: Cell::new(None),
        next_id: Cell::new(SystemTime::UNIX_EPOCH.elapsed()?.as_nanos()),
        stopping: Cell::new(false),
        placed: Cell::new(0),
        in_doubt: Cell::new(0),
    };
    // Enough bands side by side to spend the whole cancel budget.
    let bands = match options.tier {
        sandbox::Tier::MarketMaker => 80,
        _ => 2,
    };
    println!("Quoting {MARKET} for {} s. Ctrl-C stops.", options.seconds);
    let (start, mut memory) = (Instant::now(), Vec::new());
    let time = Duration::from_secs(options.seconds.into());
    let result = bot.run(bands, watch_memory(time, &mut memory)).await;

    // The verdict is the gateway's. Any order beyond the one that the bot knows for each quote is a double.
    let (totals, elapsed) = (sandbox.totals(), start.elapsed());
    let doubled = totals.orders_placed.saturating_sub(bot.placed.get());
    let resting = sandbox.open_orders().len();
    let rate = totals.orders_placed as f64 / elapsed.as_secs_f64();
    println!(
        "{} orders in {elapsed:.1?}, or {rate:.0} a second",
        totals.orders_placed
    );
    println!(
        "{} faults, {} socket cuts, {} orders in doubt",
        totals.faults,
        totals.sockets.cuts,
        bot.in_doubt.get()
    );
    println!(
        "{} refusals, {doubled} doubled orders, {resting} left resting",
        totals.refused()
    );
    for (at, bytes) in memory {
        println!("{:>6.0} s {:>7.1} MB", at.as_secs_f64(), bytes as f64 / 1e6);
    }
    result?;
    match (totals.refused(), doubled, resting) {
        (0, 0, 0) => Ok(()),
        _ => Err("the rehearsal failed".into()),
    }
}
