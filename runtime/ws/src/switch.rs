//! Ties an account's orders to the health of its strategy.

use std::{
    pin::pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};

use futures_util::future::{Either, select};
use nexusgen_nexus::{
    CancelUntilEmpty, Exchange, Operations,
    client::{
        Error, ErrorKind, JsonValue, Outcome,
        call::{self, Call},
        limit::lock,
    },
    run_apart,
};
use serde::Deserialize;
use tokio::{
    sync::{oneshot, watch},
    time::{sleep, timeout},
};

use crate::{Event, Payloads, Socket};

/// How often the first connection is tried, and the pause after any that fails.
const TRIES: u32 = 5;
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
enum Untyped {}

impl Payloads for Untyped {
    type Trade = JsonValue;
    type Ticker = JsonValue;
    type Liquidation = JsonValue;
}

#[derive(Deserialize)]
struct Protection {
    active: bool,
    grace_secs: Option<u64>,
}

/// Holds a socket for cancel-on-disconnect while it is fed. Unfed, it closes the socket and cancels all orders.
///
/// It runs on a thread of its own, so it acts even if the strategy blocks its runtime. Dropping it only closes the socket.
#[derive(Debug)]
#[must_use = "dropping the switch closes its socket"]
pub struct DeadMansSwitch {
    feeds: watch::Sender<()>,
    state: Arc<State>,
    patience: Duration,
    grace: Option<Duration>,
    /// By both clocks, since one stops while the machine sleeps.
    fed_at: Mutex<(Instant, SystemTime)>,
}

#[derive(Debug, Default)]
struct State {
    has_tripped: AtomicBool,
    /// Since when it has had no socket, and its longest such time that has ended since the last feed.
    outage: Mutex<(Option<Instant>, Duration)>,
}

impl State {
    fn set_connected(&self, is_connected: bool) {
        let (since, longest) = &mut *lock(&self.outage);
        if !is_connected {
            since.get_or_insert_with(Instant::now);
        } else if let Some(since) = since.take() {
            *longest = since.elapsed().max(*longest);
        }
    }

    fn take_longest_outage(&self) -> Duration {
        let (since, longest) = &mut *lock(&self.outage);
        std::mem::take(longest).max(since.map_or(Duration::ZERO, |since| since.elapsed()))
    }
}

impl DeadMansSwitch {
    /// What a generated client's `dead_mans_switch` calls.
    pub async fn arm(exchange: &Exchange, patience: Duration) -> Result<Self, Error> {
        if patience.is_zero() {
            return Err(Error::new(
                ErrorKind::Invalid,
                "a dead man's switch needs some time to be fed in",
            ));
        }
        let operation = exchange.operations().set_cancel_on_disconnect;
        let operation = Operations::require(operation, "turns on cancel-on-disconnect")?;
        let enable =
            Call::new(exchange, operation).bytes("application/json", r#"{"enabled":true}"#.into());
        let protection: Protection = enable.send(call::json).await?;
        if !protection.active {
            let why = "the server says that cancel-on-disconnect is not active, so it would protect nothing";
            return Err(Error::new(ErrorKind::Invalid, why)
                .during(operation)
                .with_outcome(Outcome::Accepted));
        }

        let ((feeds, fed), (opened, is_open)) = (watch::channel(()), oneshot::channel());
        let state = Arc::<State>::default();
        let watcher = Watcher {
            exchange: exchange.clone(),
            patience,
            state: state.clone(),
        };
        let started = run_apart(async move {
            match watcher.connect().await {
                Ok(socket) => {
                    _ = opened.send(Ok(()));
                    watcher.run(socket, fed).await;
                }
                Err(error) => _ = opened.send(Err(error)),
            }
        });
        started.map_err(|why| Error::new(ErrorKind::Transport, why))?;
        is_open
            .await
            .map_err(|why| Error::new(ErrorKind::Transport, why))??;
        Ok(Self {
            feeds,
            state,
            patience,
            fed_at: Mutex::new((Instant::now(), SystemTime::now())),
            grace: protection.grace_secs.map(Duration::from_secs),
        })
    }

    /// Says that the strategy is alive. Returns `false` if orders may have been cancelled: this came too late, or the
    /// switch has been without its socket for the grace period. It then arms itself again.
    pub fn feed(&self) -> bool {
        self.feeds.send_replace(());
        // If the whole process was frozen, the switch's thread may not have noticed yet.
        let now = (Instant::now(), SystemTime::now());
        let (steady, wall) = std::mem::replace(&mut *lock(&self.fed_at), now);
        let unfed = steady.elapsed().max(wall.elapsed().unwrap_or_default());
        let outage = self.state.take_longest_outage();
        !self.state.has_tripped.swap(false, Ordering::Relaxed)
            && unfed <= self.patience
            && outage <= self.grace.unwrap_or_default()
    }

    /// How long the server waits, once the account's last socket has gone, before it cancels.
    pub fn grace(&self) -> Option<Duration> {
        self.grace
    }
}

struct Watcher {
    exchange: Exchange,
    patience: Duration,
    state: Arc<State>,
}

impl Watcher {
    async fn connect(&self) -> Result<Socket<Untyped>, Error> {
        for _ in 1..TRIES {
            match Socket::open(&self.exchange, []).await {
                Err(error)
                    if error.kind() != ErrorKind::Ceiling
                        && !error.status().is_some_and(|it| it.is_client_error()) =>
                {
                    sleep(PAUSE).await
                }
                result => return result,
            }
        }
        Socket::open(&self.exchange, []).await
    }

    /// Ends when the switch is dropped.
    async fn run(&self, socket: Socket<Untyped>, mut fed: watch::Receiver<()>) {
        let mut socket = Some(socket);
        loop {
            let is_starved = async {
                loop {
                    match timeout(self.patience, fed.changed()).await {
                        Ok(Ok(())) => {}
                        end => return end.is_err(),
                    }
                }
            };
            if let Either::Left((false, _)) =
                select(pin!(is_starved), pin!(self.hold(socket.take()))).await
            {
                return;
            }
            self.state.has_tripped.store(true, Ordering::Relaxed);
            tracing::error!("the dead man's switch was not fed, so all orders are being cancelled");
            // Any other socket of the account would keep the server from doing it.
            let cancel = pin!(async {
                while let Err(error) = CancelUntilEmpty::new(&self.exchange).await {
                    tracing::error!(%error, "the dead man's switch could not confirm its cancel");
                    sleep(self.patience.max(PAUSE)).await;
                }
            });
            let next_feed = match select(cancel, pin!(fed.changed())).await {
                Either::Left(((), next_feed)) => next_feed.await,
                Either::Right((next_feed, _)) => next_feed,
            };
            if next_feed.is_err() {
                return;
            }
        }
    }

    /// Keeps a socket open until this future is dropped.
    async fn hold(&self, mut socket: Option<Socket<Untyped>>) {
        loop {
            if let Some(mut socket) = socket {
                while let Some(event) = socket.next().await {
                    match event {
                        Ok(Event::Disconnected(_)) => self.state.set_connected(false),
                        Ok(Event::Reconnected) => self.state.set_connected(true),
                        _ => {}
                    }
                }
            }
            self.state.set_connected(false);
            let opened = self.connect().await;
            socket = opened
                .inspect_err(|error| tracing::warn!(%error, "the dead man's switch has no socket"))
                .ok();
            self.state.set_connected(socket.is_some());
            sleep(PAUSE).await;
        }
    }
}
