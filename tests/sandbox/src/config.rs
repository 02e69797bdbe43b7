//! How a sandbox behaves.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::RandomFault;

/// A rate-limit tier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Tier {
    /// 20 a second in each bucket.
    #[default]
    Pro,
    /// 2,000 a second in each bucket.
    MarketMaker,
    /// No buckets of its own: everything draws on the address's 50 a second.
    Unlimited,
}

/// A delay drawn evenly from a range, afresh for each request and each reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delay {
    /// The shortest delay, in milliseconds.
    pub min_ms: u32,
    /// The longest delay, in milliseconds.
    pub max_ms: u32,
}

impl Delay {
    /// From `min_ms` to `max_ms` each way.
    pub const fn millis(min_ms: u32, max_ms: u32) -> Self {
        Self { min_ms, max_ms }
    }

    pub(crate) fn draw(self, rng: &mut fastrand::Rng) -> Duration {
        let micros = |ms| u64::from(ms) * 1000;
        Duration::from_micros(rng.u64(micros(self.min_ms)..=micros(self.max_ms)))
    }
}

/// Everything that can be set about a sandbox. The default is a quiet, faultless gateway with a Pro account.
///
/// [`Sandbox::configure`](crate::Sandbox::configure) changes it while the sandbox runs, except for
/// `port`, `seed`, `prefix`, `tier` and `key_limit`, which are read once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The loopback port; 0 picks a free one.
    pub port: u16,
    /// Seeds delays, random faults, cuts and price moves. Credentials differ on every start.
    pub seed: u64,
    /// A base prefix such as `/v1`, which is required on every path and is not signed.
    pub prefix: String,
    /// The tier of the ready account.
    pub tier: Tier,
    /// The ready key's own limit, if not the tier's.
    pub key_limit: Option<u32>,
    /// Replaces the rate of the Pro and MarketMaker tiers.
    pub rate: Option<u32>,
    /// When false, weights are recorded but nothing is refused, and every limit reads 1,000,000.
    pub metered: bool,
    /// When false, the status call has no `buckets`, as on an older gateway.
    pub report_buckets: bool,
    /// When false, neither headers nor 429 bodies name a bucket, as on an older gateway.
    pub label_buckets: bool,
    /// How far the gateway's clock is ahead of this machine's.
    pub clock_skew_ms: i64,
    /// What every reply gives as `x-indexer-lag-ms`. Reads are not in fact behind.
    pub indexer_lag_ms: Option<u64>,
    /// The delay each way. A request is verified and metered after its inbound delay.
    pub delay: Delay,
    /// Faults that strike at random.
    pub faults: Vec<RandomFault>,
    /// The network whose name salts agent registration and revocation.
    pub network: String,
    /// The version of the terms that an agent's registration must sign; with none, it may sign any or leave it out.
    pub terms_version: Option<u32>,
    /// The deployment domain of signed trading actions; with none, an agent's action is refused.
    pub domain: Option<String>,
    /// Whether the eight trading routes require an action, and subaccounts may be acted for.
    pub enforce_actions: bool,
    /// How often prices move and books are published; with none, markets stand still.
    pub tick: Option<Duration>,
    /// How many of the latest requests, and of the latest orders, the ledger keeps. Totals cover all.
    pub ledger_capacity: usize,
    /// The two sockets.
    pub sockets: SocketConfig,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            port: 0,
            seed: 0,
            prefix: String::new(),
            tier: Tier::Pro,
            key_limit: None,
            rate: None,
            metered: true,
            report_buckets: true,
            label_buckets: true,
            clock_skew_ms: 0,
            indexer_lag_ms: None,
            delay: Delay::default(),
            faults: Vec::new(),
            network: "local".to_owned(),
            terms_version: None,
            domain: None,
            enforce_actions: false,
            tick: None,
            ledger_capacity: 100_000,
            sockets: SocketConfig::default(),
        }
    }
}

impl Config {
    /// Names the first setting that makes no sense.
    pub(crate) fn check(&self) -> Result<(), String> {
        let (prefix, sockets) = (&self.prefix, &self.sockets);
        let plain = prefix
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "/-_".contains(letter));
        let bad_prefix =
            !prefix.is_empty() && (!plain || !prefix.starts_with('/') || prefix.ends_with('/'));
        let bad_rate = [self.rate, self.key_limit].contains(&Some(0));
        let bad_period = [self.tick, sockets.ping_every].contains(&Some(Duration::ZERO));
        let bad_chance = |fault: &RandomFault| !(0.0..=1.0).contains(&fault.probability);
        let bad_cut = sockets
            .cut_after_events
            .as_ref()
            .is_some_and(|range| range.is_empty());
        let problems = [
            (
                bad_prefix,
                "`prefix` must look like `/v1`: a leading `/`, then letters, digits, `-` or `_`",
            ),
            (bad_rate, "`rate` and `key_limit` must be at least 1"),
            (
                bad_period,
                "`tick` and `ping_every` must be longer than zero",
            ),
            (
                self.delay.min_ms > self.delay.max_ms,
                "the shortest `delay` exceeds the longest",
            ),
            (
                self.faults.iter().any(bad_chance),
                "a fault's probability must be from 0 to 1",
            ),
            (
                self.enforce_actions && self.domain.is_none(),
                "`enforce_actions` needs a `domain`",
            ),
            (
                sockets.replay_depth == 0,
                "`replay_depth` must be at least 1",
            ),
            (bad_cut, "`cut_after_events` is an empty range"),
        ];
        if let Some((_, problem)) = problems.iter().find(|(found, _)| *found) {
            return Err((*problem).to_owned());
        }
        self.faults
            .iter()
            .try_for_each(|random| random.fault.check(&random.operation))
    }
}

/// How `/ws` and `/stream` behave. A change applies to the connections made after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SocketConfig {
    /// How many events of each channel can be replayed.
    pub replay_depth: usize,
    /// The cap on open sockets of both kinds, whatever the tier.
    pub connections_per_ip: usize,
    /// Replaces the tier's subscription ceiling.
    pub subscriptions: Option<usize>,
    /// Replaces the tier's frame rate. The burst is twice the rate.
    pub frames_per_second: Option<u32>,
    /// Cuts every socket at this age, as the public load balancer does at about 30 s.
    pub lifetime: Option<Duration>,
    /// Cuts every socket once it has sent a number of events drawn from this range, replay or not.
    pub cut_after_events: Option<RangeInclusive<u64>>,
    /// How often `/ws` pings the client.
    pub ping_every: Option<Duration>,
    /// The cancel-on-disconnect grace period; with none, the feature is never active.
    pub grace: Option<Duration>,
}

impl Default for SocketConfig {
    fn default() -> Self {
        Self {
            replay_depth: 4096,
            connections_per_ip: 5,
            subscriptions: None,
            frames_per_second: None,
            lifetime: None,
            cut_after_events: None,
            ping_every: None,
            grace: Some(Duration::from_secs(10)),
        }
    }
}
