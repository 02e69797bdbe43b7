//! The calls to be made.

use std::iter::repeat_n;
use std::time::Duration;

use nexus_client::ops::FetchFills;
use nexusgen_sandbox::{ANY_OPERATION, Config, Delay, Fault, RandomFault, Sandbox, Tier};

use crate::clients::Job;

/// Between rounds: long enough for every bucket to fill.
pub const PAUSE: Duration = Duration::from_millis(1200);

/// Reads of fills, orders and cancels, each in proportion to its bucket.
pub struct Workload {
    pub name: &'static str,
    pub title: &'static str,
    pub tier: Tier,
    pub key_limit: Option<u32>,
    /// How many unrelated clients share the calls, and the account.
    pub clients: usize,
    pub rounds: usize,
    /// How much of the budget one round asks for.
    budget: Duration,
    cancels: bool,
    has_long_tail: bool,
}

pub const VOLLEY: Workload = Workload {
    name: "pro",
    title: "Pro: nine seconds of budget at once",
    tier: Tier::Pro,
    key_limit: None,
    clients: 1,
    rounds: 1,
    budget: Duration::from_secs(9),
    cancels: true,
    has_long_tail: false,
};

pub const WORKLOADS: [Workload; 6] = [
    VOLLEY,
    Workload {
        name: "pro-bursts",
        title: "Pro: eight bursts with pauses",
        rounds: 8,
        budget: Duration::from_millis(1500),
        ..VOLLEY
    },
    Workload {
        name: "market-maker",
        title: "MarketMaker: nine seconds of budget at once",
        tier: Tier::MarketMaker,
        ..VOLLEY
    },
    Workload {
        name: "long-tail",
        title: "The same at a 100 ms round trip, where one call in five takes 300 ms more",
        tier: Tier::MarketMaker,
        has_long_tail: true,
        ..VOLLEY
    },
    Workload {
        name: "old-key",
        title: "MarketMaker with a key that is still at 20 a second",
        tier: Tier::MarketMaker,
        key_limit: Some(20),
        ..VOLLEY
    },
    Workload {
        name: "two-clients",
        title: "Two unrelated clients on one Pro account",
        clients: 2,
        cancels: false,
        ..VOLLEY
    },
];

impl Workload {
    pub fn config(&self) -> Config {
        let stall = Duration::from_millis(300);
        let tail = [Fault::StallBefore(stall), Fault::StallAfter(stall)].map(|fault| RandomFault {
            operation: ANY_OPERATION.to_owned(),
            fault,
            probability: 0.105,
        });
        let (delay, faults) = match self.has_long_tail {
            true => (Delay::millis(40, 60), tail.into()),
            false => (Delay::millis(5, 45), Vec::new()),
        };
        Config {
            tier: self.tier,
            key_limit: self.key_limit,
            delay,
            faults,
            seed: 1,
            ledger_capacity: usize::MAX,
            ..Config::default()
        }
    }

    pub fn trading_rate(&self) -> u32 {
        if self.tier == Tier::Pro { 20 } else { 2000 }
    }

    pub fn request_rate(&self) -> u32 {
        self.key_limit.unwrap_or(self.trading_rate())
    }

    /// The reads, orders and cancels of one round.
    fn counts(&self) -> [usize; 3] {
        let worth = |rate: u32| (self.budget * rate).as_secs() as usize;
        let orders = worth(self.trading_rate());
        [
            worth(self.request_rate() / FetchFills::WEIGHT),
            orders,
            if self.cancels { orders } else { 0 },
        ]
    }

    pub fn calls(&self) -> usize {
        self.rounds * self.counts().iter().sum::<usize>()
    }

    /// A bucket starts with one second of tokens, so a single round can take one second less than it asks for.
    pub fn perfect_time(&self) -> Option<Duration> {
        (self.rounds == 1).then(|| self.budget - Duration::from_secs(1))
    }

    /// One round. Each cancel has a resting order of its own.
    pub fn jobs(&self, sandbox: &Sandbox) -> Vec<Job> {
        let [reads, orders, cancels] = self.counts();
        let cancels = sandbox.rest_orders(cancels).into_iter().map(Job::Cancel);
        repeat_n(Job::ReadFills, reads)
            .chain(repeat_n(Job::Order, orders))
            .chain(cancels)
            .collect()
    }
}
