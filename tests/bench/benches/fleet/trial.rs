//! One run of a fleet of processes against a sandbox and a Redis of its own.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use nexusgen_fleet_tests::RedisServer;
use nexusgen_sandbox::{Config, Delay, Sandbox, Tier, Totals};

use crate::worker::{Job, Report};

pub const SECONDS: u64 = 20;
/// When a fault begins, and when an outage ends.
pub const FAULT: (u64, u64) = (6, 11);

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    /// Of the last process.
    Kill,
    Stall,
    Restart,
}

#[derive(Clone)]
pub struct Trial {
    pub tier: Tier,
    /// For each process, the part of the budget that it asks for in orders and fills, and in cancels.
    pub demand: Vec<(f64, f64)>,
    pub is_shared: bool,
    pub fault: Fault,
}

/// What Redis has done so far.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub scripts: f64,
    /// Those inside scripts too.
    pub commands: f64,
    pub bytes_out: f64,
    pub cpu_seconds: f64,
}

impl Work {
    fn add(&mut self, redis: &RedisServer) {
        let info = redis.command(&["INFO", "all"]);
        let figure = |name| {
            let text = info.lines().find_map(|line| line.strip_prefix(name));
            text.map_or(0.0, |text| text.split(',').next().unwrap().parse().unwrap())
        };
        self.scripts += figure("cmdstat_eval:calls=");
        self.commands += figure("total_commands_processed:");
        self.bytes_out += figure("total_net_output_bytes:");
        self.cpu_seconds += figure("used_cpu_sys:") + figure("used_cpu_user:");
    }
}

pub struct Outcome {
    /// The sandbox's counts at each whole second.
    pub timeline: Vec<Totals>,
    pub refused: u64,
    /// From the processes that lived.
    pub reports: Vec<Report>,
    pub redis: Work,
}

struct Bot(Child, BufReader<ChildStdout>);

impl Bot {
    fn tell(&mut self, line: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn hear(&mut self) -> String {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line
    }
}

/// Sends SIGKILL.
impl Drop for Bot {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Trial {
    pub fn limit(&self) -> f64 {
        if self.tier == Tier::Pro {
            20.0
        } else {
            2_000.0
        }
    }

    pub fn run(&self) -> Outcome {
        let config = Config {
            tier: self.tier,
            delay: Delay::millis(5, 45),
            ledger_capacity: 1,
            ..Config::default()
        };
        let sandbox = Sandbox::spawn(env::current_exe().unwrap(), config).unwrap();
        let mut redis = RedisServer::start();
        let bots = self.demand.iter().map(|&d| self.bot(d, &sandbox, &redis));
        let mut bots = Vec::from_iter(bots);
        bots.iter_mut().for_each(|bot| bot.tell("go"));
        let (start, mut timeline, mut work) = (Instant::now(), Vec::new(), Work::default());
        for second in 0..=SECONDS {
            sleep((start + Duration::from_secs(second)).saturating_duration_since(Instant::now()));
            timeline.push(sandbox.totals());
            match (self.fault, second == FAULT.0, second == FAULT.1) {
                (Fault::Kill, true, _) => drop(bots.pop()),
                (Fault::Stall, true, _) => redis.stall(),
                (Fault::Stall, _, true) => redis.resume(),
                (Fault::Restart, true, _) => {
                    work.add(&redis);
                    redis.kill();
                }
                (Fault::Restart, _, true) => redis.restart(),
                _ => {}
            }
        }
        work.add(&redis);
        let reports = (bots.iter_mut()).map(|bot| serde_json::from_str(&bot.hear()).unwrap());
        Outcome {
            timeline,
            reports: reports.collect(),
            refused: sandbox.totals().refused(),
            redis: work,
        }
    }

    /// Starts a process, which has made no call and no connection when this returns.
    fn bot(&self, (work, cancels): (f64, f64), sandbox: &Sandbox, redis: &RedisServer) -> Bot {
        let job = Job {
            url: sandbox.url().to_owned(),
            key_id: sandbox.key().id.clone(),
            secret: sandbox.key().secret.clone(),
            redis_url: self.is_shared.then(|| redis.url()),
            seconds: SECONDS as f64,
            weight_per_second: work * self.limit(),
            resting: sandbox.rest_orders((cancels * self.limit() * SECONDS as f64) as usize),
        };
        let mut process = Command::new(env::current_exe().unwrap())
            .arg("--worker")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut bot = Bot(process, output);
        bot.tell(&serde_json::to_string(&job).unwrap());
        assert_eq!(bot.hear(), "ready\n");
        bot
    }
}
