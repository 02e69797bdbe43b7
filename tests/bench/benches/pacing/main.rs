//! Who gets a budget's worth of calls through, and with how many 429s.
//!
//! `cargo bench -p nexusgen-bench --bench pacing -- [WORKLOAD or CLIENT]... [--out DIR]`, or `-- crowd`
//!
//! Each run has a fresh sandbox in a process of its own, 5 to 45 ms away each way, and both sides may open
//! 1,024 files. The plots and their data go to `--out`, from the workspace's root, or else to `target/tmp`.

mod clients;
mod crowd;
mod plot;
mod workloads;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use nexusgen_sandbox::Sandbox;
use tokio::task::JoinSet;

use crate::clients::{Contender, Job, Setup, Trader};
use crate::plot::Sample;
use crate::workloads::{WORKLOADS, Workload};

const OPEN_FILES: u64 = 1024;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const SAMPLE_MS: u128 = 250;

/// What the callers saw.
#[derive(Default)]
struct Run {
    succeeded: usize,
    first_error: Option<String>,
    /// None if the time limit came first.
    elapsed: Option<Duration>,
}

fn main() -> Result<(), Box<dyn Error>> {
    nexusgen_sandbox::serve_if_child();
    rlimit::Resource::NOFILE.set(OPEN_FILES, OPEN_FILES)?;
    let (workloads, contenders, out) = arguments()?;
    fs::create_dir_all(&out)?;
    if env::args().any(|argument| argument == "crowd") {
        fs::write(out.join("crowd.svg"), plot::bars(&crowd::crowds()))?;
        crowd::lone_orders();
        return Ok(());
    }

    println!(
        "| Workload | Client | Calls | Refused | Failed | Seconds | Pace |\n|---|---|--:|--:|--:|--:|--:|"
    );
    let (mut samples, mut notes) = (Vec::new(), Vec::new());
    for workload in workloads {
        for &contender in &contenders {
            let sandbox = Sandbox::spawn(env::current_exe()?, workload.config())?;
            // The runtime ends here, and with it every connection of this run.
            let run = tokio::runtime::Runtime::new()?.block_on(run(workload, contender, &sandbox));

            let (name, client, calls) = (workload.name, contender.name(), workload.calls());
            let failed = calls - run.succeeded;
            let seconds = run
                .elapsed
                .map_or(format!("over {}", TIME_LIMIT.as_secs()), |time| {
                    format!("{:.2}", time.as_secs_f64())
                });
            let pace = workload
                .perfect_time()
                .zip(run.elapsed)
                .map(|(perfect, taken)| perfect.div_duration_f64(taken));
            // Giving up is quick, so a run that lost 2% of its calls has no pace.
            let pace = pace
                .filter(|_| failed * 50 < calls)
                .map_or(String::new(), |pace| format!("{pace:.3}"));
            let refused = sandbox.totals().refused();
            println!("| {name} | {client} | {calls} | {refused} | {failed} | {seconds} | {pace} |");
            notes.extend(
                run.first_error
                    .map(|error| format!("{name}, {client}: {error}")),
            );
            samples.extend(sample(workload, contender, &sandbox));
        }
    }
    if !notes.is_empty() {
        println!("\nThe first error of each run:\n{}", notes.join("\n"));
    }
    fs::write(out.join("pacing.csv"), plot::csv(&samples))?;
    fs::write(out.join("pacing.svg"), plot::svg(&samples))?;
    println!(
        "\nWrote pacing.csv and pacing.svg to {}",
        out.canonicalize()?.display()
    );
    Ok(())
}

/// The workloads and clients named, or all if none is, and the output folder.
fn arguments() -> Result<(Vec<&'static Workload>, Vec<Contender>, PathBuf), String> {
    let (mut workloads, mut contenders) = (Vec::new(), Vec::new());
    let mut out = PathBuf::from(env!("CARGO_TARGET_TMPDIR"));
    let mut arguments = env::args().skip(1).filter(|argument| argument != "--bench");
    while let Some(argument) = arguments.next() {
        if argument == "--out" {
            let folder = arguments.next().ok_or("--out needs a folder")?;
            out = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("../..")
                .join(folder);
        } else if let Some(workload) = WORKLOADS.iter().find(|workload| workload.name == argument) {
            workloads.push(workload);
        } else if let Some(contender) = Contender::ALL
            .into_iter()
            .find(|contender| contender.name() == argument)
        {
            contenders.push(contender);
        } else if argument != "crowd" {
            let names = [
                &WORKLOADS.map(|workload| workload.name)[..],
                &Contender::ALL.map(Contender::name),
            ]
            .concat();
            return Err(format!("`{argument}` is none of {}", names.join(", ")));
        }
    }
    if workloads.is_empty() {
        workloads.extend(&WORKLOADS);
    }
    if contenders.is_empty() {
        contenders.extend(Contender::ALL);
    }
    Ok((workloads, contenders, out))
}

/// Starts each round's calls all at once, dealt out to clients that have made no call before.
async fn run(workload: &Workload, contender: Contender, sandbox: &Sandbox) -> Run {
    let trader = |_| Arc::new(Trader::new(contender, Setup::default(), workload, sandbox));
    let traders: Vec<_> = (0..workload.clients).map(trader).collect();
    let rounds: Vec<Vec<Job>> = (0..workload.rounds)
        .map(|_| workload.jobs(sandbox))
        .collect();
    let mut run = Run::default();
    let start = Instant::now();
    let work = async {
        for (index, jobs) in rounds.into_iter().enumerate() {
            if index > 0 {
                tokio::time::sleep(workloads::PAUSE).await;
            }
            let deal = jobs.into_iter().zip(traders.iter().cloned().cycle());
            let mut calls: JoinSet<_> = deal.map(|(job, trader)| trader.perform(job)).collect();
            while let Some(result) = calls.join_next().await {
                match result.expect("no call panics") {
                    Ok(()) => run.succeeded += 1,
                    Err(error) => drop(run.first_error.get_or_insert(error)),
                }
            }
        }
    };
    let finished = tokio::time::timeout(TIME_LIMIT, work).await;
    Run {
        elapsed: finished.ok().map(|()| start.elapsed()),
        ..run
    }
}

/// The gateway's running count of accepted and refused calls, from the first arrival on.
fn sample(workload: &'static Workload, contender: Contender, sandbox: &Sandbox) -> Vec<Sample> {
    let mut arrivals = sandbox.arrivals();
    arrivals.retain(|arrival| arrival.weight > 0);
    let mut latest = Sample {
        workload,
        contender,
        seconds: 0.0,
        accepted: 0,
        refused: 0,
    };
    let mut samples = vec![latest];
    let since_first = |at: Duration| at - arrivals[0].at;
    let slot = |at| since_first(at).as_millis() / SAMPLE_MS;
    for group in arrivals.chunk_by(|a, b| slot(a.at) == slot(b.at)) {
        let refused = group.iter().filter(|arrival| arrival.refused).count();
        let [first, last] = [&group[0], &group[group.len() - 1]]
            .map(|arrival| since_first(arrival.at).as_secs_f64());
        if first - latest.seconds > SAMPLE_MS as f64 / 1000.0 {
            samples.push(Sample {
                seconds: first,
                ..latest
            });
        }
        latest = Sample {
            seconds: last,
            accepted: latest.accepted + group.len() - refused,
            refused: latest.refused + refused,
            ..latest
        };
        samples.push(latest);
    }
    samples
}
