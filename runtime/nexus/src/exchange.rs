//! The untyped client behind every generated Nexus client.

use std::{
    fmt,
    ops::Deref,
    sync::{Arc, atomic::AtomicU32},
    time::Duration,
};

use nexusgen_client::{
    Bucket, BucketSnapshot, Engine, Error, ErrorKind, Request,
    call::Reply,
    limit::Ticket,
    reqwest::header::HeaderValue,
    send::{self, BaseUrl, Dispatch, Pool, Sender, Settings, Started},
};

use crate::{
    Api, Credentials, Operations, Tier,
    batcher::Batcher,
    budgets::{Budgets, Cost, Learning, Sharing, Stores},
    cancel_all::CancelAlls,
    gateway::Gateway,
    keyring::{Keyring, fingerprint, payer},
    route::Route,
    trading::{Confirm, Trading},
};

/// A stalled call takes up a connection and leaves an order in doubt, so the exchange gets less time than other APIs.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The settings that only a Nexus client has.
#[derive(Default)]
pub struct Options {
    /// All that the client holds.
    pub credentials: Vec<Credentials>,
    /// A client of the same owner.
    pub same_owner: Option<Exchange>,
    /// A client on the same address.
    pub same_address: Option<Exchange>,
    /// Where buckets are kept, if other processes share them.
    pub stores: Option<Stores>,
    /// Whether waiting orders leave together.
    pub auto_batch: bool,
}

/// What an owner's sockets hold between them, which the exchange sets ceilings on.
#[derive(Clone, Debug, Default)]
pub struct SocketCounts {
    /// Open connections to `/ws`.
    pub connections: Arc<AtomicU32>,
    /// Their subscriptions.
    pub subscriptions: Arc<AtomicU32>,
}

/// Paces, signs, sends and retries calls to the Nexus Exchange. Clones share budgets, keys and connections.
#[derive(Clone)]
pub struct Exchange {
    engine: Engine,
    trading: Arc<Trading>,
    sockets: SocketCounts,
}

impl Exchange {
    /// Checks the settings. This contacts no server and needs no tokio runtime.
    pub fn new(
        api: Api,
        network: &'static str,
        mut settings: Settings,
        options: Options,
    ) -> Result<Self, Error> {
        let invalid = |why: &str| Err(Error::new(ErrorKind::Invalid, why));
        let (owner, address) = (options.same_owner.as_ref(), options.same_address.as_ref());
        if (owner.iter().chain(&address)).any(|other| other.network() != network) {
            return invalid(
                "clients on different networks have separate budgets and cannot share one",
            );
        }
        if options.stores.is_some() && owner.or(address).is_some() {
            return invalid(
                "`shared_budget` shares every bucket already; leave out `share_owner` and `share_address`",
            );
        }
        let batch = Operations::require(
            api.operations.batch,
            "places a batch, which `auto_batch` needs",
        );
        let batch = options.auto_batch.then_some(batch).transpose()?;

        let sharing = Sharing {
            owner: owner.map(|other| &other.gateway().budgets),
            address: address.map(|other| &other.gateway().budgets),
            stores: options.stores,
        };
        let learning = match (api.metered, api.operations.rate_limit_status) {
            (false, _) => Learning::Nothing,
            (true, None) => Learning::Headers,
            (true, Some(_)) => Learning::HeadersAndStatus,
        };
        let budgets = Budgets::new(
            &settings,
            learning,
            fingerprint(&options.credentials),
            sharing,
        );

        (settings.http.timeout, settings.http.keeps_calls_apart) = (TIMEOUT, true);
        let version = format!("v{}", api.version.trim_start_matches('v'));
        if let Ok(version) = HeaderValue::try_from(version) {
            (settings.http.headers.entry("x-nexus-api-version")).or_insert(version);
        }
        let sender = settings.into_sender()?;
        let gateway = Arc::new(Gateway {
            api,
            network,
            keyring: Keyring::new(&options.credentials, &api, network, &sender)?,
            sender,
            budgets,
        });
        let trading = Arc::new(Trading {
            cancel_alls: owner.map_or_else(Arc::default, |it| it.trading.cancel_alls.clone()),
            batcher: batch.map(|batch| Batcher::new(gateway.clone(), batch)),
            gateway,
        });
        Ok(Self {
            engine: Engine::new(trading.clone()),
            trading,
            sockets: owner.map(|other| other.sockets.clone()).unwrap_or_default(),
        })
    }

    pub(crate) fn gateway(&self) -> &Arc<Gateway> {
        &self.trading.gateway
    }

    pub(crate) fn cancel_alls(&self) -> &CancelAlls {
        &self.trading.cancel_alls
    }

    pub(crate) async fn call(&self, request: Request) -> Result<Reply, Error> {
        self.engine.clone().execute(request).await
    }

    /// Makes a cancel-all for a caller that waits for earlier orders by itself.
    pub(crate) async fn cancel_all_unconfirmed(&self, request: Request) -> Result<Reply, Error> {
        let trading = self.trading.clone();
        let start = |request| trading.start_cancel_all(request, Ticket::next(), Confirm::No);
        send::run(request, start).await
    }

    /// The account's tier as the server last reported it. Until the first signed call this is Pro.
    pub fn tier(&self) -> Tier {
        self.gateway().budgets.tier()
    }

    /// Why a client with a `shared_budget` is cut off from Redis, if it is. Its calls go on meanwhile.
    pub fn fleet_error(&self) -> Option<Error> {
        let problem = self.gateway().budgets.fleet_problem()?;
        Some(Error::new(ErrorKind::Transport, problem))
    }
}

/// What the sockets are built on.
#[doc(hidden)]
impl Exchange {
    /// The network's name, such as `testnet`.
    pub fn network(&self) -> &'static str {
        self.gateway().network
    }

    /// The operations that the runtime calls by itself.
    pub fn operations(&self) -> &Operations {
        &self.gateway().api.operations
    }

    /// The way to the server, for what no bucket meters.
    pub fn sender(&self) -> &Sender {
        &self.gateway().sender
    }

    /// What the owner's sockets hold.
    pub fn socket_counts(&self) -> &SocketCounts {
        &self.sockets
    }

    /// Reads the account's tier and limits now. A failure leaves them as they are.
    pub async fn read_status(&self) {
        self.gateway().clone().read_status().await;
    }

    /// Makes a call that is not about orders, with a ticket that no other call is using, on a connection from `pool`.
    pub async fn execute_as(
        &self,
        request: Request,
        ticket: Ticket,
        pool: Pool,
    ) -> Result<Reply, Error> {
        let gateway = self.gateway().clone();
        send::run(request, move |request| {
            gateway.start(request, ticket, Some(pool))
        })
        .await
    }
}

impl Deref for Exchange {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trading.fmt(f)
    }
}

impl fmt::Debug for Trading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange")
            .field("network", &self.gateway.network)
            .field("origin", &self.gateway.sender.base().origin())
            .finish_non_exhaustive()
    }
}

impl Dispatch for Trading {
    fn start(self: Arc<Self>, request: Box<Request>) -> Started {
        let ticket = Ticket::next();
        match Route::of(request.operation) {
            Route::CANCEL_ALL => self.start_cancel_all(request, ticket, Confirm::Yes),
            route if route.places_orders() => self.start_order(request, ticket),
            _ => self.gateway.clone().start(request, ticket, None),
        }
    }

    fn expected_wait(&self, request: &Request) -> Duration {
        self.gateway.budgets.expected_wait(Cost {
            bucket: request.operation.bucket,
            weight: request.weight,
            payer: payer(self.gateway.keyring.choose(request).unwrap_or_default()),
        })
    }

    fn base(&self) -> &BaseUrl {
        self.gateway.sender.base()
    }

    fn budget(&self, bucket: Bucket) -> BucketSnapshot {
        self.gateway.budgets.snapshot(bucket)
    }
}
