//! Times two ways of doing the same work, by the process's CPU time.

use std::time::Duration;

use cpu_time::ProcessTime;

const ROUNDS: usize = 9;

async fn cpu_per_call(calls: u32, call: &impl AsyncFn()) -> Duration {
    let start = ProcessTime::now();
    for _ in 0..calls {
        call().await;
    }
    start.elapsed() / calls
}

/// Prints a row with the median of alternating rounds, in microseconds. `prepare` is not timed.
pub async fn compare(
    work: &str,
    calls: u32,
    prepare: impl Fn(),
    ours: impl AsyncFn(),
    theirs: impl AsyncFn(),
) {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        prepare();
        times[0].push(cpu_per_call(calls, &ours).await);
        prepare();
        times[1].push(cpu_per_call(calls, &theirs).await);
    }
    let [ours, theirs] = times.map(|mut times| {
        times.sort();
        times[ROUNDS / 2].as_secs_f64() * 1e6
    });
    println!(
        "| {work} | {ours:.1} | {theirs:.1} | {:.2} |",
        theirs / ours
    );
}
