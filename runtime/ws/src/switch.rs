//! Ties an account's orders to the health of its strategy.

pub(crate) mod doubt;

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::{Either, select};
use nexusgen_nexus::{
    CancelUntilEmpty, Exchange, Operations,
    client::{
        Error, ErrorKind, Outcome,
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

use self::doubt::{Doubt, Moment};
use crate::{driver::Handle, inbox::Item, socket::open_ws, subscriptions::Subscriptions};

/// How often the first connection is tried, and the pause after any that fails.
const TRIES: u32 = 5;
const PAUSE: Duration = Duration::from_millis(500);
/// How often the switch looks whether its socket has heard from the server.
const LISTEN_EVERY: Duration = Duration::from_millis(100);

/// What a switch tells its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Strategy {
    Alive,
    Panicked,
}

#[derive(Deserialize)]
struct Protection {
    active: bool,
    grace_secs: Option<u64>,
}

/// Holds a socket for cancel-on-disconnect while it is fed. Unfed, it closes the socket and cancels all orders.
///
/// It runs on a thread of its own, so it acts even if the strategy blocks its runtime. Dropping it only closes the socket,
/// unless a panic drops it or it is still cancelling: then it sends one last cancel-all.
#[derive(Debug)]
#[must_use = "dropping the switch closes its socket"]
pub struct DeadMansSwitch {
    feeds: watch::Sender<Strategy>,
    doubt: Arc<Mutex<Doubt>>,
    grace: Option<Duration>,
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

        let ((feeds, fed), (opened, is_open)) =
            (watch::channel(Strategy::Alive), oneshot::channel());
        let (exchange, grace) = (
            exchange.clone(),
            protection.grace_secs.map(Duration::from_secs),
        );
        let started = run_apart(async move {
            let socket = match connect(&exchange).await {
                Ok(socket) => socket,
                Err(error) => return drop(opened.send(Err(error))),
            };
            let doubt = Doubt::new(patience, grace.unwrap_or_default(), Moment::now());
            let watcher = Watcher {
                exchange,
                patience,
                doubt: Arc::new(Mutex::new(doubt)),
            };
            _ = opened.send(Ok(watcher.doubt.clone()));
            watcher.run(socket, fed).await;
        });
        started.map_err(|why| Error::new(ErrorKind::Transport, why))?;
        let doubt = is_open
            .await
            .map_err(|why| Error::new(ErrorKind::Transport, why))??;
        Ok(Self {
            feeds,
            doubt,
            grace,
        })
    }

    /// Says that the strategy is alive. Returns `false` if orders may have been cancelled: this came too late, or the
    /// switch has not heard from the server for the grace period. It then arms itself again.
    pub fn feed(&self) -> bool {
        self.feeds.send_replace(Strategy::Alive);
        lock(&self.doubt).feed(Moment::now())
    }

    /// How long the server waits, once the account's last socket has gone, before it cancels.
    pub fn grace(&self) -> Option<Duration> {
        self.grace
    }
}

impl Drop for DeadMansSwitch {
    fn drop(&mut self) {
        // The process may live on, and any socket that it has would keep the server from cancelling.
        if std::thread::panicking() {
            self.feeds.send_replace(Strategy::Panicked);
        }
    }
}

struct Watcher {
    exchange: Exchange,
    patience: Duration,
    doubt: Arc<Mutex<Doubt>>,
}

impl Watcher {
    /// Ends when the switch is dropped.
    async fn run(&self, socket: Handle<Subscriptions>, mut fed: watch::Receiver<Strategy>) {
        let mut socket = Some(socket);
        loop {
            let is_starved = async {
                while *fed.borrow() == Strategy::Alive {
                    match timeout(self.patience, fed.changed()).await {
                        Ok(Ok(())) => {}
                        end => return end.is_err(),
                    }
                }
                true
            };
            if let Either::Left((false, _)) =
                select(pin!(is_starved), pin!(self.hold(socket.take()))).await
            {
                return;
            }
            lock(&self.doubt).trip();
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
                Either::Right((Ok(()), _)) => Ok(()),
                Either::Right((Err(_), _)) => return self.cancel_once().await,
            };
            if next_feed.is_err() {
                return;
            }
        }
    }

    /// For a switch that has gone. To go on until no order rests would fight a strategy that has started again.
    async fn cancel_once(&self) {
        if let Some(operation) = self.exchange.operations().cancel_all
            && let Err(error) = Call::new(&self.exchange, operation).execute().await
        {
            tracing::error!(%error, "the dead man's switch could not cancel");
        }
    }

    /// Keeps a socket open until this future is dropped.
    async fn hold(&self, mut socket: Option<Handle<Subscriptions>>) {
        loop {
            if let Some(socket) = socket {
                listen(socket, &self.doubt, Moment::now).await;
            }
            lock(&self.doubt).cut();
            socket = match connect(&self.exchange).await {
                Ok(socket) => Some(socket),
                Err(error) => {
                    tracing::warn!(%error, "the dead man's switch has no socket");
                    sleep(PAUSE).await;
                    None
                }
            };
        }
    }
}

async fn connect(exchange: &Exchange) -> Result<Handle<Subscriptions>, Error> {
    for _ in 1..TRIES {
        match open_ws(exchange, Vec::new()).await {
            Err(error)
                if error.kind() != ErrorKind::Ceiling
                    && !error.status().is_some_and(|it| it.is_client_error()) =>
            {
                sleep(PAUSE).await
            }
            result => return result,
        }
    }
    open_ws(exchange, Vec::new()).await
}

/// Tells `doubt` of each sign of life and each cut, until the socket ends.
pub(crate) async fn listen(
    socket: Handle<Subscriptions>,
    doubt: &Mutex<Doubt>,
    now: impl Fn() -> Moment,
) {
    let mut heard_at = None;
    loop {
        match timeout(LISTEN_EVERY, poll_fn(|cx| socket.poll_item(cx))).await {
            Ok(None) => return,
            Ok(Some(Item::Disconnected(_))) => lock(doubt).cut(),
            _ => {}
        }
        let latest = socket.heard_at();
        if latest > heard_at {
            heard_at = latest;
            lock(doubt).heard(now());
        }
    }
}
