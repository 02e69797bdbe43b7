//! The clients compared, with their default settings and an API key unless a [`Setup`] says otherwise.

use std::num::NonZeroU32;
use std::sync::Arc;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use nexus_client::ops::FetchFills;
use nexus_client::types::{Decimal, OrderRequest, OrderType, Side, TimeInForce, Uuid};
use nexus_client::{Client, Credentials, Network};
use nexus_exchange as sdk;
use nexusgen_sandbox::{HmacKey, Sandbox};

use crate::workloads::Workload;

const MARKET: &str = "BTC-USDX-PERP";

#[derive(Clone, Copy, PartialEq)]
pub enum Contender {
    Nexusgen,
    Sdk,
    /// The SDK behind one `governor` limiter for each bucket, set by hand to the right rates and weights.
    Governor,
}

impl Contender {
    pub const ALL: [Self; 3] = [Self::Nexusgen, Self::Sdk, Self::Governor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nexusgen => "nexusgen",
            Self::Sdk => "sdk",
            Self::Governor => "sdk+governor",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Nexusgen => "nexusgen",
            Self::Sdk => "nexus-exchange 0.13.1",
            Self::Governor => "The same + hand-set governor",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Setup {
    pub by_agent: bool,
    pub auto_batch: bool,
}

#[derive(Clone, Copy)]
pub enum Job {
    ReadFills,
    Order,
    /// With a `client_id` made of these.
    NamedOrder(u32, u32),
    Cancel(Uuid),
}

impl Job {
    fn client_id(self) -> Option<String> {
        match self {
            Self::NamedOrder(task, number) => Some(format!("{task}-{number}")),
            _ => None,
        }
    }
}

pub enum Trader {
    Ours(Client),
    /// With the limiters of reads, orders and cancels, if it has any.
    Theirs(Box<sdk::Client>, Option<Box<[DefaultDirectRateLimiter; 3]>>),
}

impl Trader {
    pub fn new(contender: Contender, setup: Setup, workload: &Workload, sandbox: &Sandbox) -> Self {
        let HmacKey { id, secret } = sandbox.key();
        if contender == Contender::Nexusgen {
            let credentials = match setup.by_agent {
                true => Credentials::agent(sandbox.new_agent().private_key),
                false => Credentials::hmac(id, secret),
            };
            let builder = Client::builder(Network::Local)
                .base_url(sandbox.url())
                .credentials(credentials.expect("the sandbox's key is well formed"))
                .auto_batch(setup.auto_batch);
            return Self::Ours(builder.build().expect("the client builds"));
        }
        let network = sdk::CustomNetwork::new("sandbox", sandbox.url(), sdk::Funds::Play)
            .expect("the URL is loopback");
        let config = sdk::Config::new(sdk::Network::Custom(network));
        let client = sdk::Client::new(match setup.by_agent {
            true => config
                .agent_key(sdk::AgentSigner::from_hex(sandbox.new_agent().private_key).unwrap()),
            false => config.api_key(id, secret),
        });
        let rates = [
            workload.request_rate(),
            workload.trading_rate(),
            workload.trading_rate(),
        ];
        let limiters =
            || Box::new(rates.map(|rate| RateLimiter::direct(Quota::per_second(nonzero(rate)))));
        Self::Theirs(
            Box::new(client),
            (contender == Contender::Governor).then(limiters),
        )
    }

    pub async fn perform(self: Arc<Self>, job: Job) -> Result<(), String> {
        // Boxed, so that the size of one client's futures is not charged to the other's tasks.
        match &*self {
            Self::Ours(client) => Box::pin(ours(client, job))
                .await
                .map_err(|error| error.to_string()),
            Self::Theirs(client, limiters) => {
                if let Some([reads, orders, cancels]) = limiters.as_deref() {
                    let (limiter, weight) = match job {
                        Job::ReadFills => (reads, FetchFills::WEIGHT),
                        Job::Order | Job::NamedOrder(..) => (orders, 1),
                        Job::Cancel(_) => (cancels, 1),
                    };
                    limiter
                        .until_n_ready(nonzero(weight))
                        .await
                        .expect("every weight fits its bucket");
                }
                Box::pin(theirs(client, job))
                    .await
                    .map_err(|error| error.to_string())
            }
        }
    }
}

async fn ours(client: &Client, job: Job) -> Result<(), nexus_client::Error> {
    match job {
        Job::ReadFills => client.fetch_fills().await.map(drop),
        Job::Order | Job::NamedOrder(..) => {
            let mut bid = OrderRequest::new(
                MARKET,
                Side::Buy,
                OrderType::Limit,
                Decimal::ONE,
                TimeInForce::Gtc,
            );
            bid.client_id = job.client_id();
            client
                .create_order(&bid.price(Decimal::from(48_000)))
                .await
                .map(drop)
        }
        Job::Cancel(id) => client.cancel_order(id, MARKET).await.map(drop),
    }
}

async fn theirs(client: &sdk::Client, job: Job) -> sdk::Result<()> {
    use sdk::types::{OrderRequest, Side, TimeInForce};
    match job {
        Job::ReadFills => client.fetch_my_trades(None).await.map(drop),
        Job::Order | Job::NamedOrder(..) => {
            let mut bid = OrderRequest::limit(
                MARKET,
                Side::Buy,
                Decimal::from(48_000),
                Decimal::ONE,
                TimeInForce::Gtc,
            );
            bid.client_order_id = job.client_id();
            client.create_order(&bid).await.map(drop)
        }
        Job::Cancel(id) => client.cancel_order(&id.to_string(), MARKET).await.map(drop),
    }
}

fn nonzero(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).expect("rates and weights are positive")
}
