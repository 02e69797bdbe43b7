//! What a child process uses.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::Result;

const RUNS: usize = 5;

#[derive(Clone, Copy)]
pub struct Usage {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

impl Usage {
    /// Prints a row of a Markdown table, with the ratios of wall time and memory to `base`.
    pub fn print_row(self, name: &str, base: Self) {
        let (wall, cpu) = (self.wall.as_secs_f64(), self.cpu.as_secs_f64());
        let time = self.wall.div_duration_f64(base.wall);
        let (mebibytes, memory) = (
            self.peak_bytes >> 20,
            self.peak_bytes as f64 / base.peak_bytes as f64,
        );
        println!(
            "| {name} | {wall:.3} s | {cpu:.3} s | {mebibytes} MiB | {time:.1} | {memory:.1} |"
        );
    }
}

pub fn run(command: &mut Command) -> Result<Usage> {
    let start = Instant::now();
    let ended = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?
        .wait4()?;
    if !ended.status.success() {
        return Err(format!("{command:?} failed: {}", ended.status).into());
    }
    let usage = ended.rusage;
    Ok(Usage {
        wall: start.elapsed(),
        cpu: usage.utime + usage.stime,
        peak_bytes: usage.maxrss,
    })
}

/// Each figure's median over several runs.
pub fn median(command: impl Fn() -> Result<Command>) -> Result<Usage> {
    let runs: Vec<Usage> = (0..RUNS)
        .map(|_| run(&mut command()?))
        .collect::<Result<_>>()?;
    Ok(Usage {
        wall: middle(runs.iter().map(|run| run.wall)),
        cpu: middle(runs.iter().map(|run| run.cpu)),
        peak_bytes: middle(runs.iter().map(|run| run.peak_bytes)),
    })
}

fn middle<T: Ord>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<T> = values.collect();
    values.sort();
    values.swap_remove(values.len() / 2)
}
