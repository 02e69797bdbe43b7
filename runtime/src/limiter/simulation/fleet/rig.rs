//! A fleet of real members around a model of Redis.

use std::collections::BTreeMap;

use tokio::task::{AbortHandle, JoinSet};

use super::super::*;
use crate::{
    BoxFuture,
    fleet::{Entry, LEASE, Member, Record, Roster, Store},
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Health {
    #[default]
    Up,
    /// Takes commands and answers none.
    Stalled,
    /// Refuses connections, and has lost its keys.
    Down,
}

#[derive(Default)]
pub(super) struct Redis {
    pub health: Health,
    /// A member that alone cannot reach it.
    pub partitioned: Option<u64>,
    pub most_one_way_ms: u64,
    pub beats: u32,
    time: u64,
    entries: BTreeMap<u64, Entry>,
}

struct Link {
    redis: Arc<Mutex<Redis>>,
    epoch: Instant,
    rng: Rng,
}

impl Store for Link {
    async fn exchange(&mut self, record: &Record) -> Result<Roster, String> {
        let most = self.redis.lock().unwrap().most_one_way_ms;
        sleep(ms(self.rng.u64(..=most))).await;
        let health = |redis: &Redis| match redis.partitioned == Some(record.id) {
            true => Health::Stalled,
            false => redis.health,
        };
        while health(&self.redis.lock().unwrap()) == Health::Stalled {
            sleep(ms(10)).await;
        }
        let roster = {
            let redis = &mut *self.redis.lock().unwrap();
            if redis.health == Health::Down {
                return Err("connection refused".to_owned());
            }
            let time = (self.epoch.elapsed().as_micros() as u64).max(redis.time + 1);
            (redis.time, redis.beats) = (time, redis.beats + 1);
            (redis.entries).retain(|_, entry| time - entry.stamp <= LEASE.as_micros() as u64);
            let entry = Entry {
                stamp: time,
                record: record.clone(),
            };
            Roster {
                time,
                is_new: redis.entries.insert(record.id, entry).is_none(),
                entries: redis.entries.values().cloned().collect(),
            }
        };
        sleep(ms(self.rng.u64(..=most))).await;
        Ok(roster)
    }
}

/// The calls that a process has had accepted: when each was made, and when it was answered.
type Log = Arc<Mutex<Vec<(Bucket, u32, Instant, Instant)>>>;

pub(super) struct Process {
    pub id: u64,
    pub client: Client,
    log: Log,
    /// Dropping these kills it.
    tasks: JoinSet<()>,
}

impl Process {
    fn caller(&self, bucket: Bucket, weight: u32) -> impl Fn() -> BoxFuture<()> + Send + use<> {
        let (client, log) = (self.client.clone(), self.log.clone());
        move || {
            let (client, log, made) = (client.clone(), log.clone(), Instant::now());
            Box::pin(async move {
                let mut call = Killable(client.call(made, bucket, weight));
                (&mut call.0).await.unwrap();
                (log.lock().unwrap()).push((bucket, weight, made, Instant::now()));
            })
        }
    }

    /// Makes `calls` calls at once.
    pub fn burst(&mut self, bucket: Bucket, weight: u32, calls: u32) {
        let call = self.caller(bucket, weight);
        (0..calls).for_each(|_| _ = self.tasks.spawn(call()));
    }

    /// Keeps `calls` calls waiting or in flight.
    pub fn saturate(&mut self, bucket: Bucket, weight: u32, calls: u32) {
        for _ in 0..calls {
            let call = self.caller(bucket, weight);
            self.tasks.spawn(async move {
                loop {
                    call().await;
                }
            });
        }
    }

    /// Makes a call now and after every `interval`, answered or not.
    pub fn repeat(&mut self, bucket: Bucket, weight: u32, interval: Duration) -> AbortHandle {
        let call = self.caller(bucket, weight);
        self.tasks.spawn(async move {
            let mut calls = JoinSet::new();
            loop {
                calls.spawn(call());
                sleep(interval).await;
            }
        })
    }

    pub fn kill(&mut self) {
        self.tasks.abort_all();
    }

    /// The weight accepted from `since` on.
    pub fn spent(&self, bucket: Bucket, since: Instant) -> u32 {
        let log = self.log.lock().unwrap();
        let calls = (log.iter()).filter(|call| call.0 == bucket && call.3 >= since);
        calls.map(|call| call.1).sum()
    }

    /// How long each accepted call took, in order of their answers.
    pub fn latencies(&self, bucket: Bucket) -> Vec<Duration> {
        let log = self.log.lock().unwrap();
        let calls = log.iter().filter(|call| call.0 == bucket);
        calls.map(|call| call.3 - call.2).collect()
    }

    pub fn state(&self) -> FleetState {
        let snapshot = self.client.limiter.snapshot(Bucket::Order);
        snapshot.fleet.unwrap().state
    }
}

struct Killable(tokio::task::JoinHandle<()>);

impl Drop for Killable {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub(super) struct Fleet {
    pub world: Arc<World>,
    pub redis: Arc<Mutex<Redis>>,
    pub processes: Vec<Process>,
    pub start: Instant,
    rng: Rng,
}

impl Fleet {
    pub fn new(world: World, processes: usize, seed: u64) -> Self {
        let redis = Redis {
            most_one_way_ms: 2,
            ..Redis::default()
        };
        let mut fleet = Self {
            world: Arc::new(world),
            redis: Arc::new(Mutex::new(redis)),
            processes: Vec::new(),
            start: Instant::now(),
            rng: Rng::with_seed(seed),
        };
        (0..processes).for_each(|_| _ = fleet.add());
        fleet
    }

    pub fn of(account: Account, processes: usize, seed: u64) -> Self {
        Self::new(World::new(account, seed), processes, seed)
    }

    pub fn add(&mut self) -> &mut Process {
        self.add_with(&self.world.clone(), 0)
    }

    /// Adds a process that calls `world` with the API key `key`.
    pub fn add_with(&mut self, world: &Arc<World>, key: u64) -> &mut Process {
        let (client, id) = (Client::new(world), self.rng.u64(..));
        let mut member = Member::new(&client.limiter, id, Some(key), 8);
        let link = Link {
            redis: self.redis.clone(),
            epoch: self.start,
            rng: self.rng.fork(),
        };
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            member.first_call().await;
            member.run(link, "bots").await;
        });
        self.processes.push(Process {
            id,
            client,
            log: Log::default(),
            tasks,
        });
        self.processes.last_mut().unwrap()
    }

    pub fn each(&mut self, work: impl FnMut(&mut Process)) {
        self.processes.iter_mut().for_each(work);
    }

    /// Has every process join, with a call that is free of the buckets under test.
    pub async fn join(&mut self) {
        self.each(|process| process.burst(Bucket::Request, 1, 1));
        sleep(ms(3_000)).await;
    }

    pub fn set_health(&self, health: Health) {
        let mut redis = self.redis.lock().unwrap();
        redis.health = health;
        if health == Health::Down {
            redis.entries.clear();
        }
    }

    /// Runs for `seconds`, and returns the part of the bucket's refill that each process has used.
    pub async fn shares(&self, bucket: Bucket, seconds: u32) -> Vec<f64> {
        let since = Instant::now();
        sleep(ms(1_000) * seconds).await;
        let tier = self.world.server.lock().unwrap().account.tier;
        let budget = f64::from(tier.limit(bucket) * seconds);
        let spent = |process: &Process| f64::from(process.spent(bucket, since));
        Vec::from_iter(self.processes.iter().map(|process| spent(process) / budget))
    }

    pub async fn used(&self, bucket: Bucket, seconds: u32) -> f64 {
        self.shares(bucket, seconds).await.iter().sum()
    }

    pub fn is_contested(&self) -> bool {
        let limiters = self.processes.iter().map(|process| &process.client.limiter);
        (limiters.flat_map(|limiter| Bucket::ALL.map(|bucket| limiter.snapshot(bucket))))
            .any(|snapshot| snapshot.contested)
    }
}
