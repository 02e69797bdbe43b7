//! The handle to a running sandbox.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use rust_decimal::Decimal;
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

use crate::control::Command;
use crate::host::{Endpoint, Host};
use crate::socket::End;
use crate::{Arrival, Bucket, Config, EthKey, Fault, HmacKey, PlacedOrder, Tier, Topic, Totals};

const PATIENCE: Duration = Duration::from_secs(30);

/// A running sandbox with one funded account, the "ready account". Dropping it stops the sandbox.
///
/// It has a thread or process of its own, so it works beside any runtime. Each method has taken effect
/// when it returns, and panics, as an assertion would, if it is given something that does not exist.
pub struct Sandbox {
    host: Host,
    endpoint: Endpoint,
}

impl Sandbox {
    /// Starts a quiet sandbox with a Pro account on a free port.
    pub fn start() -> Self {
        Self::with(Config::default())
    }

    /// Starts a sandbox, and panics if it cannot.
    #[track_caller]
    pub fn with(config: Config) -> Self {
        Self::try_with(config).expect("the sandbox cannot start")
    }

    /// Starts a sandbox, unless the configuration makes no sense or its port is taken.
    pub fn try_with(config: Config) -> io::Result<Self> {
        Host::thread(config).map(|(host, endpoint)| Self { host, endpoint })
    }

    /// Starts a sandbox in a child process, which ends with this one. `program` is the sandbox's own
    /// command, or any program whose `main` begins with [`serve_if_child`](crate::serve_if_child).
    pub fn spawn(program: impl AsRef<Path>, config: Config) -> io::Result<Self> {
        Host::process(program.as_ref(), &config).map(|(host, endpoint)| Self { host, endpoint })
    }

    /// The base URL, with the prefix if there is one.
    pub fn url(&self) -> &str {
        &self.endpoint.url
    }

    /// The ready account's HMAC key.
    pub fn key(&self) -> &HmacKey {
        &self.endpoint.key
    }

    /// The wallet that owns the ready account.
    pub fn wallet(&self) -> &EthKey {
        &self.endpoint.wallet
    }

    /// The secret of the admin operations.
    pub fn admin_secret(&self) -> &str {
        &self.endpoint.admin_secret
    }

    #[track_caller]
    fn ask<T: DeserializeOwned>(&self, command: Command) -> T {
        match self.host.ask(command).expect("the sandbox has stopped") {
            Ok(value) => {
                serde_json::from_value(value).expect("each command has one type of result")
            }
            Err(problem) => panic!("the sandbox refused: {problem}"),
        }
    }
}

/// More credentials of the ready account.
impl Sandbox {
    /// Another HMAC key, with this limit of its own or else the tier's.
    pub fn new_key(&self, limit: Option<u32>) -> HmacKey {
        self.ask(Command::NewKey(limit))
    }

    /// An agent key, already registered.
    pub fn new_agent(&self) -> EthKey {
        self.ask(Command::NewAgent)
    }

    /// A session token, as a login would give.
    pub fn new_session(&self) -> String {
        self.ask(Command::NewSession)
    }

    /// The address of a new subaccount.
    pub fn new_subaccount(&self) -> String {
        self.ask(Command::NewSubaccount)
    }
}

/// The ledger.
impl Sandbox {
    /// The counts so far.
    pub fn totals(&self) -> Totals {
        self.ask(Command::Totals)
    }

    /// The latest requests, in the order in which they were metered.
    pub fn arrivals(&self) -> Vec<Arrival> {
        self.ask(Command::Arrivals)
    }

    /// The latest requests of one operation.
    pub fn arrivals_of(&self, operation: &str) -> Vec<Arrival> {
        assert!(
            crate::routes::exists(operation),
            "no operation has the id `{operation}`"
        );
        self.arrivals()
            .into_iter()
            .filter(|arrival| arrival.operation == operation)
            .collect()
    }

    /// The latest orders placed over REST, oldest first.
    pub fn orders(&self) -> Vec<PlacedOrder> {
        self.ask(Command::Orders)
    }

    /// The ids of the ready account's resting orders, oldest first.
    pub fn open_orders(&self) -> Vec<Uuid> {
        self.ask(Command::OpenOrders)
    }

    /// Empties the ledger and zeroes the totals.
    pub fn clear_ledger(&self) {
        self.ask(Command::ClearLedger)
    }

    /// Waits until the totals satisfy `condition`, and panics after 30 s.
    pub async fn wait_until(&self, condition: impl Fn(Totals) -> bool) -> Totals {
        let started = Instant::now();
        loop {
            let totals = self.totals();
            if condition(totals) {
                return totals;
            }
            assert!(
                started.elapsed() < PATIENCE,
                "the sandbox waited in vain: {totals:#?}"
            );
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
}

/// The gateway.
impl Sandbox {
    /// Changes the configuration.
    pub fn configure(&self, change: impl FnOnce(&mut Config)) {
        let mut config = self.ask(Command::Config);
        change(&mut config);
        self.ask(Command::Configure(Box::new(config)))
    }

    /// Moves the ready account to a tier. Its keys keep their limits.
    pub fn set_tier(&self, tier: Tier) {
        self.ask(Command::SetTier(tier))
    }

    /// Empties one of the ready account's buckets, as another client could.
    pub fn drain(&self, bucket: Bucket) {
        self.ask(Command::Drain(bucket))
    }

    /// Fills every bucket.
    pub fn redeploy(&self) {
        self.ask(Command::Redeploy)
    }

    /// Resets every connection and refuses new ones for `downtime`, or until a restart with none.
    /// Buckets fill and channels are numbered afresh; orders, credentials and nonces survive.
    pub fn restart(&self, downtime: Duration) {
        self.ask(Command::Restart(downtime))
    }

    /// Makes a fault strike the next request of an operation, or of [`ANY_OPERATION`](crate::ANY_OPERATION).
    /// Several faults for one operation strike its requests in turn.
    #[track_caller]
    pub fn inject(&self, operation: &str, fault: Fault) {
        self.ask(Command::Inject(operation.to_owned(), fault))
    }

    /// Sends the replies that [`Fault::Hold`] is holding.
    pub fn release(&self) {
        self.ask(Command::Release)
    }
}

/// The markets.
impl Sandbox {
    /// Gives the ready account resting `BTC-USDX-PERP` bids for 1 at 4% below the mark, at no cost and outside the ledger.
    pub fn rest_orders(&self, count: usize) -> Vec<Uuid> {
        self.ask(Command::RestOrders(count))
    }

    /// Fills up to `quantity` of a resting order, at its own price.
    #[track_caller]
    pub fn fill(&self, order: Uuid, quantity: Decimal) {
        self.ask(Command::Fill(order, quantity))
    }

    /// Moves a market's mid price, which publishes its book and fills the orders that it passes.
    #[track_caller]
    pub fn move_price(&self, market: &str, mid: Decimal) {
        self.ask(Command::MovePrice(market.to_owned(), mid))
    }

    /// Halts a market for a reason or, with none, resumes it.
    #[track_caller]
    pub fn halt(&self, market: &str, reason: Option<&str>) {
        self.ask(Command::Halt(market.to_owned(), reason.map(str::to_owned)))
    }
}

/// The sockets.
impl Sandbox {
    /// Publishes one event on `/ws`, and gives its `seq`.
    #[track_caller]
    pub fn publish(&self, topic: &Topic, payload: Value) -> u64 {
        self.publish_all(vec![(topic.clone(), payload)])[0]
    }

    /// Publishes these events with no frame sent in between, and gives the `seq` of each.
    #[track_caller]
    pub fn publish_all(&self, events: Vec<(Topic, Value)>) -> Vec<u64> {
        self.ask(Command::Publish(events))
    }

    /// Publishes `{"n": n}` for each number, on topic `n % topics.len()`.
    #[track_caller]
    pub fn publish_numbered(&self, topics: &[Topic], numbers: Range<u64>) {
        self.ask(Command::PublishNumbered(topics.to_vec(), numbers))
    }

    /// Sends any text frame to every socket.
    pub fn send_text(&self, text: &str) {
        self.ask(Command::SendText(text.to_owned()))
    }

    /// Drops every socket without a close frame.
    pub fn cut_sockets(&self) {
        self.ask(Command::EndSockets(End::Cut))
    }

    /// Closes every socket with this code.
    pub fn close_sockets(&self, code: u16) {
        self.ask(Command::EndSockets(End::Close(code)))
    }

    /// Leaves every socket open but dead: nothing more is sent on it, not even a pong.
    pub fn silence_sockets(&self) {
        self.ask(Command::EndSockets(End::Silence))
    }

    /// Cuts every socket and numbers every channel from 1 again.
    pub fn renumber(&self) {
        self.ask(Command::Renumber)
    }

    /// Ends the subscriptions to a topic with `out_of_sync`; with no market, those to its whole channel.
    pub fn desync(&self, topic: &Topic) {
        self.ask(Command::Desync(topic.clone()))
    }

    /// Ignores the next `count` frames on `/ws` without a word. They do not count as dropped.
    pub fn lose_frames(&self, count: u32) {
        self.ask(Command::LoseFrames(count))
    }
}
