//! Fleets of real processes on one account, through Redis and uncoordinated. It needs `redis-server`.
//!
//! Arguments choose among the tables `start`, `faults` and `load`, and the tiers `pro` and `mm`.

mod trial;
mod worker;

use std::{env, thread};

use nexusgen_sandbox::{Tier, Totals};

use self::trial::{FAULT, Fault, Outcome, SECONDS, Trial};

/// What a fleet asks for, as a part of the budget.
const DEMAND: f64 = 1.1;

/// Each process's part of `DEMAND`, if the first has `first` of it.
fn split(processes: usize, first: f64) -> Vec<f64> {
    let mut parts = vec![DEMAND * (1.0 - first) / (processes - 1) as f64; processes];
    parts[0] = DEMAND * first;
    parts
}

/// Runs each trial through Redis and uncoordinated, and prints a row for each. A small Pro fleet is light enough to
/// run both at once.
fn table(trials: &[(String, Trial)], columns: fn(&Trial, &Outcome) -> String) {
    let row = |name: &str, trial: &Trial, is_shared| {
        let trial = Trial {
            is_shared,
            ..trial.clone()
        };
        let (outcome, tier) = (trial.run(), trial.tier);
        let failed: u64 = outcome.reports.iter().map(|report| report.failed).sum();
        let (mode, scripts) = match is_shared {
            true => ("Redis", per_second(outcome.redis.scripts)),
            false => ("none", String::new()),
        };
        let (refused, columns) = (outcome.refused, columns(&trial, &outcome));
        format!("| {tier:?} | {name} | {mode} | {refused} | {failed} | {columns} | {scripts} |")
    };
    for (name, trial) in trials {
        if trial.tier == Tier::Pro && trial.demand.len() <= 8 {
            let rows = thread::scope(|scope| {
                [true, false]
                    .map(|is_shared| scope.spawn(move || row(name, trial, is_shared)))
                    .map(|row| row.join().unwrap())
            });
            println!("{}", rows.join("\n"));
        } else {
            println!("{}", row(name, trial, true));
            println!("{}", row(name, trial, false));
        }
    }
}

fn per_second(count: f64) -> String {
    format!("{:.0}", count / SECONDS as f64)
}

/// The part of the budget used in orders, fills and cancels. The budget counts the full bucket at the start.
fn used(trial: &Trial, outcome: &Outcome) -> String {
    let (end, budget) = (
        outcome.timeline[SECONDS as usize],
        trial.limit() * (SECONDS + 1) as f64,
    );
    let percent = [end.order, end.request, end.cancel]
        .map(|bucket| format!("{:.0}%", 100.0 * bucket.weight as f64 / budget));
    percent.join(" | ")
}

fn even(tier: Tier, parts: &[f64]) -> Trial {
    Trial {
        tier,
        demand: parts.iter().map(|&part| (part, part)).collect(),
        is_shared: true,
        fault: Fault::None,
    }
}

fn cold_starts(tiers: &[Tier]) {
    println!(
        "\n| Tier | Fleet | Sharing | Refused | Failed | Orders | Fills | Cancels | Scripts/s |\n|---|---|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut trials = Vec::new();
    for &tier in tiers {
        for processes in [2, 8, 32] {
            for (name, first) in [("even", 1.0 / processes as f64), ("90/10", 0.9)] {
                let trial = even(tier, &split(processes, first));
                trials.push((format!("{processes}, {name}"), trial));
            }
        }
    }
    table(&trials, used);
}

/// Cancel latency before and during the fault, and the order rate while it lasts.
fn during_fault(trial: &Trial, outcome: &Outcome) -> String {
    let latency = |from: u64, to: u64| {
        let cancels = outcome.reports.iter().flat_map(|report| &report.cancels);
        let within = cancels.filter(|(at, _)| (from as f64..to as f64).contains(at));
        let mut took = Vec::from_iter(within.map(|(_, took)| took * 1e3));
        took.sort_by(f64::total_cmp);
        let at = |percent| took[took.len() * percent / 100];
        format!("{:.0} / {:.0}", at(50), at(99))
    };
    let orders = |second: u64| {
        let totals: Totals = outcome.timeline[second as usize];
        totals.order.weight as f64
    };
    let rate = (orders(FAULT.1) - orders(FAULT.0)) / (FAULT.1 - FAULT.0) as f64;
    format!(
        "{} | {} | {:.0}%",
        latency(1, FAULT.0),
        latency(FAULT.0, FAULT.1),
        100.0 * rate / trial.limit()
    )
}

fn faults(tiers: &[Tier]) {
    println!(
        "\n| Tier | Fault | Sharing | Refused | Failed | Cancel ms before | During | Orders during | Scripts/s |\n|---|---|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut trials = Vec::new();
    for &tier in tiers {
        for (name, fault, parts) in [
            ("`kill -9`", Fault::Kill, vec![DEMAND / 3.0; 4]),
            ("Redis stalls", Fault::Stall, split(4, 0.25)),
            ("Redis restarts", Fault::Restart, split(4, 0.25)),
            ("Redis stalls, 90/10", Fault::Stall, split(4, 0.9)),
            ("Redis restarts, 90/10", Fault::Restart, split(4, 0.9)),
        ] {
            let trial = Trial {
                demand: parts.iter().map(|&part| (part, 0.15)).collect(),
                fault,
                ..even(tier, &[])
            };
            trials.push((name.to_owned(), trial));
        }
    }
    table(&trials, during_fault);
}

fn redis_load() {
    println!(
        "\n| Processes | Refused | Failed | Orders | Fills | Cancels | Scripts a call | Commands a call | Bytes out a call | Redis CPU |\n|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    for (processes, load) in [
        (2, 0.25),
        (32, 0.25),
        (2, 0.5),
        (32, 0.5),
        (2, 1.0),
        (32, 1.0),
    ] {
        let trial = even(Tier::MarketMaker, &vec![load / processes as f64; processes]);
        let outcome = trial.run();
        let failed: u64 = outcome.reports.iter().map(|report| report.failed).sum();
        let end = outcome.timeline[SECONDS as usize];
        let calls = (end.order.accepted + end.request.accepted + end.cancel.accepted) as f64;
        let (redis, seconds) = (outcome.redis, SECONDS as f64);
        println!(
            "| {processes} | {} | {failed} | {} | {:.2} | {:.1} | {:.0} | {:.0}% |",
            outcome.refused,
            used(&trial, &outcome),
            redis.scripts / calls,
            redis.commands / calls,
            redis.bytes_out / calls,
            100.0 * redis.cpu_seconds / seconds
        );
    }
}

fn main() {
    nexusgen_sandbox::serve_if_child();
    let arguments = Vec::from_iter(env::args());
    let is_given = |word: &str| arguments.iter().any(|argument| argument == word);
    if is_given("--worker") {
        return worker::work();
    }
    let is_chosen = |word, among: &[&str]| is_given(word) || !among.iter().any(|w| is_given(w));
    let tiers = [("pro", Tier::Pro), ("mm", Tier::MarketMaker)].into_iter();
    let tiers = tiers.filter(|(word, _)| is_chosen(word, &["pro", "mm"]));
    let tiers = Vec::from_iter(tiers.map(|(_, tier)| tier));
    let tables = ["start", "faults", "load"];
    if is_chosen("start", &tables) {
        cold_starts(&tiers);
    }
    if is_chosen("faults", &tables) {
        faults(&tiers);
    }
    if is_chosen("load", &tables) {
        redis_load();
    }
}
