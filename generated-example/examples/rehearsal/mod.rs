//! Runs the market maker against a sandbox in a child process, and lets the sandbox judge it.

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::pin::pin;
use std::time::{Duration, Instant};

use clap::Parser;
use nexus_client::types::{Decimal, Position};
use nexus_client::{Client, Credentials, Error, Network};
use nexusgen_sandbox::{self as sandbox, Config, Delay, RandomFault, Sandbox};
use tokio::time::sleep;

use super::{Failure, MARKETS, PAUSE, View, run};

/// Makes two markets in a local sandbox until the time is up or Ctrl-C is pressed.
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
    /// Cut each socket at this age
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    socket_lifetime: u64,
    /// When the time is up, block the bot's thread for this long, and count the orders that outlast that
    #[arg(long, value_name = "SECONDS")]
    hang: Option<u64>,
    /// Trade on a sandbox that is already running at this URL, with NEXUS_API_KEY and NEXUS_API_SECRET, and judge nothing
    #[arg(long, conflicts_with_all = ["tier", "faults", "socket_lifetime", "hang"])]
    url: Option<String>,
}

pub fn main() -> Result<(), Failure> {
    sandbox::serve_if_child();
    rehearse(Options::parse())
}

fn client(url: &str, credentials: Credentials) -> Result<Client, Error> {
    let builder = Client::builder(Network::Local).base_url(url);
    builder.credentials(credentials).auto_batch(true).build()
}

#[tokio::main(flavor = "current_thread")]
async fn rehearse(options: Options) -> Result<(), Failure> {
    let time = Duration::from_secs(options.seconds.into());
    println!("Quoting {MARKETS:?} for {time:?}. Ctrl-C stops.");
    let (view, mut memory) = (View::default(), Vec::new());
    if let Some(url) = &options.url {
        let client = client(url, Credentials::from_env()?)?;
        return run(&client, &view, watch_memory(time, &mut memory)).await;
    }

    let mut config = Config {
        tier: options.tier,
        delay: Delay::millis(5, 45),
        tick: Some(Duration::from_millis(250)),
        ..Config::default()
    };
    config.sockets.lifetime = Some(Duration::from_secs(options.socket_lifetime));
    let sandbox = Sandbox::spawn(std::env::current_exe()?, config)?;
    let credentials = Credentials::hmac(&sandbox.key().id, &sandbox.key().secret)?;
    let client = client(sandbox.url(), credentials)?;

    let (start, agrees, after_hang) = (Instant::now(), Cell::new(false), Cell::new(0));
    let stop = async {
        // The faults begin once the bot is up: one that cannot start just says so.
        sandbox.configure(|config| {
            config.faults = RandomFault::mix(f64::from(options.faults) / 100.0)
        });
        watch_memory(time, &mut memory).await;
        sandbox.configure(|config| config.tick = None);
        agrees.set(comes_to_agree(&client, &view, &sandbox).await);
        if let Some(seconds) = options.hang {
            let before = sandbox.open_orders().len();
            std::thread::sleep(Duration::from_secs(seconds));
            after_hang.set(sandbox.open_orders().len());
            println!("{} of {before} orders outlasted the hang", after_hang.get());
        }
    };
    let result = run(&client, &view, stop).await;

    // The bot gives every order an id of its own, so one that appears twice was doubled.
    let (totals, orders) = (sandbox.totals(), sandbox.orders());
    let doubled =
        orders.len() - HashSet::<_>::from_iter(orders.iter().map(|it| &it.client_id)).len();
    let (resting, held) = (
        sandbox.open_orders().len(),
        sizes(&client.fetch_positions().await?).len(),
    );
    let amends = sandbox.arrivals_of("editOrder").len();
    println!(
        "{} orders and {amends} amends in {:.1?}",
        totals.orders_placed,
        start.elapsed()
    );
    println!(
        "{} faults, {} socket cuts, {} repeated client ids",
        totals.faults, totals.sockets.cuts, totals.repeated_client_ids
    );
    println!(
        "{} refusals, {doubled} doubled orders, {resting} left resting, {held} positions",
        totals.refused()
    );
    println!(
        "The bot's view {} the sandbox's",
        if agrees.get() {
            "equalled"
        } else {
            "differed from"
        }
    );
    for (at, bytes) in memory {
        println!("{:>6.0} s {:>7.1} MB", at.as_secs_f64(), bytes as f64 / 1e6);
    }
    result?;
    match (
        totals.refused(),
        doubled,
        resting,
        held,
        agrees.get(),
        after_hang.get(),
    ) {
        (0, 0, 0, 0, true, 0) => Ok(()),
        _ => Err("the rehearsal failed".into()),
    }
}

fn sizes(positions: &[Position]) -> BTreeSet<(String, Option<Decimal>)> {
    let held = positions.iter().filter(|it| !it.size.is_zero());
    held.map(|it| (it.market_id.clone(), it.signed_size()))
        .collect()
}

/// Whether, with prices still, the bot comes to know exactly the orders and positions that the sandbox holds.
async fn comes_to_agree(client: &Client, view: &View, sandbox: &Sandbox) -> bool {
    // Long enough to outwait an order in doubt.
    for _ in 0..240 {
        sleep(PAUSE).await;
        let positions = client.fetch_positions().await;
        let known = BTreeSet::from_iter(view.orders.borrow().iter().map(|order| order.id));
        if known == BTreeSet::from_iter(sandbox.open_orders())
            && positions.is_ok_and(|held| sizes(&held) == sizes(&view.positions.borrow()))
        {
            return true;
        }
    }
    false
}

/// Samples this process's resident memory ten times, until the time is up or Ctrl-C is pressed.
async fn watch_memory(time: Duration, samples: &mut Vec<(Duration, usize)>) {
    let (start, mut interrupt) = (Instant::now(), pin!(tokio::signal::ctrl_c()));
    for tenth in 1..=10 {
        tokio::select! {
            _ = &mut interrupt => return,
            () = tokio::time::sleep_until((start + time * tenth / 10).into()) => {}
        }
        let memory = memory_stats::memory_stats();
        samples.extend(memory.map(|memory| (start.elapsed(), memory.physical_mem)));
    }
}
