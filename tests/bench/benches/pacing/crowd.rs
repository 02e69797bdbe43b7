//! Many tasks that each place one order after another, and orders that have nobody to wait for.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use nexusgen_sandbox::{Config, Delay, Sandbox};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::clients::{Contender, Job, Setup, Trader};
use crate::workloads::VOLLEY;

const TASKS: u32 = 120;
const LASTS: Duration = Duration::from_secs(10);

/// Runs `work` against a Pro sandbox of its own, on a runtime of its own.
fn against<T>(delay: Delay, work: impl AsyncFnOnce(&Sandbox) -> T) -> T {
    let config = Config {
        delay,
        seed: 1,
        ..Config::default()
    };
    let sandbox = Sandbox::spawn(std::env::current_exe().unwrap(), config).unwrap();
    Runtime::new().unwrap().block_on(work(&sandbox))
}

/// Prints a row for each client, and returns its name and its orders a second.
pub fn crowds() -> Vec<(String, f64)> {
    println!(
        "\n| Key | Client | Orders a second | CPU for each, µs | Refused | Failed | Doubled |\n|---|---|--:|--:|--:|--:|--:|"
    );
    let mut rates = Vec::new();
    for (key, by_agent) in [("API key", false), ("One agent key", true)] {
        for (name, contender, auto_batch) in [
            ("nexusgen, auto_batch", Contender::Nexusgen, true),
            ("nexusgen", Contender::Nexusgen, false),
            ("sdk+governor", Contender::Governor, false),
        ] {
            let setup = Setup {
                by_agent,
                auto_batch,
            };
            let (rate, columns) = against(Delay::millis(5, 45), async |sandbox| {
                crowd(Trader::new(contender, setup, &VOLLEY, sandbox), sandbox).await
            });
            println!("| {key} | {name} | {rate:.1} | {columns} |");
            rates.push((format!("{key}: {name}"), rate));
        }
    }
    rates
}

/// Counts the orders that are answered in time, and the CPU until the last one is.
async fn crowd(trader: Trader, sandbox: &Sandbox) -> (f64, String) {
    let (trader, cpu, end) = (Arc::new(trader), ProcessTime::now(), Instant::now() + LASTS);
    let task = |task| {
        let trader = trader.clone();
        async move {
            let (mut in_time, mut made, mut failed) = (0, 0, 0);
            while Instant::now() < end {
                let result = trader.clone().perform(Job::NamedOrder(task, made)).await;
                in_time += u32::from(result.is_ok() && Instant::now() < end);
                (made, failed) = (made + 1, failed + u32::from(result.is_err()));
            }
            [in_time, made, failed]
        }
    };
    let counts = JoinSet::from_iter((0..TASKS).map(task)).join_all().await;
    let cpu = cpu.elapsed().as_secs_f64();
    let [in_time, made, failed] = [0, 1, 2].map(|it| counts.iter().map(|of| of[it]).sum::<u32>());

    let (placed, totals) = (sandbox.orders(), sandbox.totals());
    let distinct: HashSet<_> = placed.iter().map(|order| &order.client_id).collect();
    assert_eq!(placed.len() as u32, made - failed);
    let doubled = (placed.len() - distinct.len()) as u64 + totals.repeated_client_ids;
    let each = cpu * 1e6 / f64::from(made);
    let columns = format!("{each:.1} | {} | {failed} | {doubled}", totals.refused());
    (f64::from(in_time) / LASTS.as_secs_f64(), columns)
}

/// The median of 21 clients' first orders, and of an order of each once it is warm.
pub fn lone_orders() {
    println!(
        "\n| Client, 50 ms round trip | First order, ms | A later lone order, ms |\n|---|--:|--:|"
    );
    for (name, contender, auto_batch) in [
        ("nexusgen, auto_batch", Contender::Nexusgen, true),
        ("nexusgen", Contender::Nexusgen, false),
        ("sdk", Contender::Sdk, false),
    ] {
        let setup = Setup {
            by_agent: false,
            auto_batch,
        };
        let mut times = [Vec::new(), Vec::new()];
        against(Delay::millis(25, 25), async |sandbox| {
            for _ in 0..21 {
                let trader = Arc::new(Trader::new(contender, setup, &VOLLEY, sandbox));
                for times in &mut times {
                    let start = Instant::now();
                    trader.clone().perform(Job::Order).await.unwrap();
                    times.push(start.elapsed());
                }
            }
        });
        let [first, later] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1e3
        });
        println!("| {name} | {first:.1} | {later:.1} |");
    }
}
