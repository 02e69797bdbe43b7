//! Token buckets and tiers, as Nexus's rate-limit guide describes them.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::auth::{Address, KeyId};
use crate::clock::Now;
use crate::reply::Reply;
use crate::{Arrival, Config, Tier};

const IP_RATE: u32 = 50;
const LOGIN_RATE: u32 = 5;
const UNMETERED_RATE: u32 = 1_000_000;
/// Levels are in billionths of a token, so that a nanosecond refills a whole number of them.
const TOKEN: u64 = 1_000_000_000;

/// One of the five independent budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bucket {
    /// The gateway's `key` and `owner` buckets, of which the lower binds.
    Request,
    /// Placements, amends and previews.
    Order,
    /// Cancels.
    Cancel,
    /// Calls with no credential, 401s, and all traffic of the Unlimited tier.
    Ip,
    /// Wallet logins.
    Login,
}

impl Bucket {
    /// All five.
    pub const ALL: [Self; 5] = [
        Self::Request,
        Self::Order,
        Self::Cancel,
        Self::Ip,
        Self::Login,
    ];
}

impl Tier {
    /// The rate of each of an account's buckets.
    pub(crate) fn rate(self, config: &Config) -> u32 {
        match self {
            Self::Pro => config.rate.unwrap_or(20),
            Self::MarketMaker => config.rate.unwrap_or(2000),
            Self::Unlimited => IP_RATE,
        }
    }
}

/// Refills continuously and starts full.
pub(crate) struct TokenBucket {
    rate: u32,
    capacity: u32,
    level: u64,
    at: Duration,
}

impl TokenBucket {
    pub fn new(rate: u32, capacity: u32) -> Self {
        Self {
            rate,
            capacity,
            level: u64::from(capacity) * TOKEN,
            at: Duration::ZERO,
        }
    }

    /// Takes `weight` tokens, or none if there are fewer.
    pub fn take(&mut self, weight: u32, now: Duration) -> bool {
        let refill = now.saturating_sub(self.at).as_nanos() * u128::from(self.rate);
        let room = u64::from(self.capacity) * TOKEN - self.level;
        self.level += refill.min(room.into()) as u64;
        self.at = now;
        let left = self.level.checked_sub(u64::from(weight) * TOKEN);
        self.level = left.unwrap_or(self.level);
        left.is_some()
    }

    fn millis_until(&self, tokens: u32) -> u64 {
        let short = (u64::from(tokens) * TOKEN).saturating_sub(self.level);
        short.div_ceil(u64::from(self.rate) * 1_000_000)
    }
}

/// A bucket as the gateway keeps it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pool {
    Key(KeyId),
    Owner(Address),
    Order(Address),
    Cancel(Address),
    Ip,
    Login,
}

impl Pool {
    fn label_and_message(self) -> (&'static str, &'static str) {
        match self {
            Self::Key(_) => ("key", "API key rate limit exceeded"),
            Self::Owner(_) => ("owner", "Rate limit exceeded"),
            Self::Order(_) => ("order", "Order placement rate limit exceeded"),
            Self::Cancel(_) => ("cancel", "Cancel rate limit exceeded"),
            Self::Ip => ("ip", "IP rate limit exceeded"),
            Self::Login => ("login", "Login rate limit exceeded"),
        }
    }
}

/// Whose budget a request spends.
#[derive(Clone, Copy)]
pub(crate) struct Payer {
    pub owner: Address,
    pub tier: Tier,
    /// The HMAC key presented, and the limit that it was created with.
    pub key: Option<(KeyId, u32)>,
}

/// The result of charging a request, and the state of the pool that bound it.
pub(crate) struct Charge {
    bucket: Bucket,
    weight: u32,
    pub accepted: bool,
    pool: Pool,
    limit: u32,
    remaining: u32,
    /// Unix milliseconds at which the pool is full again; 0 if it is full.
    reset_at_ms: u64,
}

impl Charge {
    pub fn note(&self, arrival: &mut Arrival) {
        (arrival.bucket, arrival.weight, arrival.refused) =
            (Some(self.bucket), self.weight, !self.accepted);
    }

    /// Adds the headers that every metered reply carries.
    pub fn describe(&self, reply: Reply, labelled: bool) -> Reply {
        let remaining = if self.accepted { self.remaining } else { 0 };
        let reply = reply
            .header("x-ratelimit-limit", self.limit)
            .header("x-ratelimit-remaining", remaining);
        if labelled {
            reply.header("x-ratelimit-bucket", self.pool.label_and_message().0)
        } else {
            reply
        }
    }

    pub fn refusal(&self, tier: Option<Tier>, labelled: bool) -> Reply {
        let (label, message) = self.pool.label_and_message();
        let mut body = json!({ "code": "RATE_LIMIT_EXCEEDED", "message": message });
        if labelled {
            body["bucket"] = label.into();
        }
        if let Some(tier) = tier {
            body["tier"] = json!(tier);
        }
        // No charge exceeds one second of tokens, so the wait always rounds up to 1.
        let reply = Reply::json(429, body).header("retry-after", 1);
        self.describe(
            reply.header("x-ratelimit-reset", self.reset_at_ms.div_ceil(1000)),
            labelled,
        )
    }

    fn reading(&self) -> Value {
        json!({ "limit": self.limit, "remaining": self.remaining, "reset_at_ms": self.reset_at_ms })
    }
}

#[derive(Default)]
pub(crate) struct Meter {
    pools: HashMap<Pool, TokenBucket>,
}

impl Meter {
    /// Charges a request of class `bucket`. With no payer, only `Login` is kept apart from `Ip`.
    pub fn charge(
        &mut self,
        bucket: Bucket,
        weight: u32,
        payer: Option<Payer>,
        config: &Config,
        now: Now,
    ) -> Charge {
        let mut draw = |pool, limit| self.draw(pool, limit, weight, config, now);
        match (bucket, payer.filter(|payer| payer.tier != Tier::Unlimited)) {
            (Bucket::Login, _) => draw(Pool::Login, LOGIN_RATE),
            (Bucket::Ip, _) | (_, None) => draw(Pool::Ip, IP_RATE),
            (Bucket::Order, Some(payer)) => draw(Pool::Order(payer.owner), payer.tier.rate(config)),
            (Bucket::Cancel, Some(payer)) => {
                draw(Pool::Cancel(payer.owner), payer.tier.rate(config))
            }
            // The key's bucket comes first, and stays charged if the owner's then refuses.
            (Bucket::Request, Some(payer)) => {
                match payer.key.map(|(id, limit)| draw(Pool::Key(id), limit)) {
                    Some(key) if !key.accepted => key,
                    key => {
                        let owner = draw(Pool::Owner(payer.owner), payer.tier.rate(config));
                        let lower = |key: &Charge| {
                            (key.remaining, key.limit) <= (owner.remaining, owner.limit)
                        };
                        key.filter(|key| owner.accepted && lower(key))
                            .unwrap_or(owner)
                    }
                }
            }
        }
    }

    fn draw(&mut self, pool: Pool, limit: u32, weight: u32, config: &Config, now: Now) -> Charge {
        let limit = if config.metered {
            limit
        } else {
            UNMETERED_RATE
        };
        let tokens = self
            .pools
            .entry(pool)
            .or_insert_with(|| TokenBucket::new(limit, limit));
        if tokens.rate != limit {
            *tokens = TokenBucket::new(limit, limit);
        }
        let weight = weight.min(limit);
        let accepted = !config.metered || tokens.take(weight, now.uptime);
        let bucket = match pool {
            Pool::Key(_) | Pool::Owner(_) => Bucket::Request,
            Pool::Order(_) => Bucket::Order,
            Pool::Cancel(_) => Bucket::Cancel,
            Pool::Ip => Bucket::Ip,
            Pool::Login => Bucket::Login,
        };
        let reset_at_ms = match tokens.millis_until(limit) {
            0 => 0,
            wait => now.ms + wait,
        };
        Charge {
            bucket,
            weight,
            accepted,
            pool,
            limit,
            remaining: (tokens.level / TOKEN) as u32,
            reset_at_ms,
        }
    }

    /// Spends whatever is left in a bucket, as another client of the same owner could.
    pub fn drain(&mut self, bucket: Bucket, payer: Payer, config: &Config, now: Now) {
        let pool = self.charge(bucket, 0, Some(payer), config, now).pool;
        self.pools.entry(pool).and_modify(|tokens| tokens.level = 0);
    }

    /// The body of `GET /account/rate-limit`.
    pub fn status(&mut self, payer: Payer, config: &Config, now: Now) -> Value {
        let mut status = json!({ "limit": null, "remaining": null, "reset_at_ms": null });
        let mut buckets = Map::new();
        if payer.tier != Tier::Unlimited {
            let (owner, rate) = (payer.owner, payer.tier.rate(config));
            let key = payer
                .key
                .filter(|&(_, limit)| limit <= rate)
                .map(|(id, limit)| (Pool::Key(id), limit));
            let account = [Pool::Owner(owner), Pool::Order(owner), Pool::Cancel(owner)]
                .map(|pool| (pool, rate));
            for (pool, limit) in key.into_iter().chain(account) {
                buckets.insert(
                    pool.label_and_message().0.into(),
                    self.draw(pool, limit, 0, config, now).reading(),
                );
            }
            status = self
                .charge(Bucket::Request, 0, Some(payer), config, now)
                .reading();
        }
        status["tier"] = format!("{:?}", payer.tier).to_lowercase().into();
        if config.report_buckets {
            status["buckets"] = buckets.into();
        }
        status
    }
}

#[cfg(test)]
mod tests;
