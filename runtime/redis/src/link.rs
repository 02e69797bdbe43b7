//! One process's connection to Redis, and whether it works.

use std::{
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use nexusgen_limit::{FleetState, lock};
use redis::aio::MultiplexedConnection;
use tokio::time::{sleep, timeout};
use tracing::Dispatch;

use crate::{
    scripts::{Granted, HoldName, Keys, Report},
    server::{Error, Server},
};

/// How long Redis has to answer, and to accept a connection, before the process goes on without it.
const ANSWER_WITHIN: Duration = Duration::from_millis(250);
const CONNECT_WITHIN: Duration = Duration::from_secs(1);
const RECONNECT_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Link {
    server: Server,
    pub name: String,
    /// Tells this process from the fleet's others.
    pub member: u64,
    state: Mutex<State>,
    /// Held while the first connection is made, so that the buckets share it.
    joining: tokio::sync::Mutex<()>,
    /// Where the first call's traces went, since this thread has no subscriber of its own.
    pub subscriber: OnceLock<Dispatch>,
}

enum State {
    Joining(Option<MultiplexedConnection>),
    Connected(MultiplexedConnection),
    CutOff(Error),
}

impl Link {
    pub fn new(server: Server, name: &str) -> Result<Self, Error> {
        Ok(Self {
            server,
            name: name.to_owned(),
            member: getrandom::u64()
                .map_err(|_| Error::new("the system gives no random numbers"))?,
            state: Mutex::new(State::Joining(None)),
            joining: tokio::sync::Mutex::default(),
            subscriber: OnceLock::new(),
        })
    }

    pub fn state(&self) -> FleetState {
        match *lock(&self.state) {
            State::Joining(_) => FleetState::Joining,
            State::Connected(_) => FleetState::Connected,
            State::CutOff(_) => FleetState::CutOff,
        }
    }

    pub fn problem(&self) -> Option<Error> {
        match &*lock(&self.state) {
            State::CutOff(why) => Some(why.clone()),
            _ => None,
        }
    }

    /// `None` if the process is cut off, perhaps by this very attempt.
    pub async fn connection(self: &Arc<Self>) -> Option<MultiplexedConnection> {
        let _joining = self.joining.lock().await;
        match &*lock(&self.state) {
            State::Joining(None) => {}
            State::Joining(Some(it)) | State::Connected(it) => return Some(it.clone()),
            State::CutOff(_) => return None,
        }
        let connection = self.connect().await.map_err(|why| self.cut_off(why)).ok()?;
        *lock(&self.state) = State::Joining(Some(connection.clone()));
        Some(connection)
    }

    /// `None` if that has cut the process off.
    pub async fn exchange(
        self: &Arc<Self>,
        mut connection: MultiplexedConnection,
        keys: &Keys,
        report: &Report,
        claims: &[HoldName],
    ) -> Option<Granted> {
        let granted = self.ask(&mut connection, keys, report, claims).await;
        let granted = granted.map_err(|why| self.cut_off(why)).ok()?;
        if self.state() == FleetState::Joining {
            self.connected(connection);
        }
        Some(granted)
    }

    async fn connect(&self) -> Result<MultiplexedConnection, Error> {
        let connection = timeout(CONNECT_WITHIN, self.server.connect()).await;
        connection.map_err(|_| Error::new("Redis did not accept a connection in time"))?
    }

    async fn ask(
        &self,
        connection: &mut MultiplexedConnection,
        keys: &Keys,
        report: &Report,
        claims: &[HoldName],
    ) -> Result<Granted, Error> {
        let answer = timeout(
            ANSWER_WITHIN,
            keys.exchange(connection, self.member, report, claims),
        );
        match answer
            .await
            .map_err(|_| Error::new("Redis did not answer in time"))?
        {
            Ok(granted) => Ok(granted),
            Err(error) if error.is_io_error() => Err(error.into()),
            Err(error) => {
                let missing = timeout(CONNECT_WITHIN, keys.diagnose(connection)).await;
                let first = error
                    .clone()
                    .into_server_errors()
                    .and_then(|all| all.first().cloned());
                let error = first.map_or(error, |(_, first)| first.into());
                Err(missing.ok().flatten().unwrap_or_else(|| error.into()))
            }
        }
    }

    fn connected(&self, connection: MultiplexedConnection) {
        *lock(&self.state) = State::Connected(connection);
        self.trace(|name| tracing::info!(name, "connected to the fleet"));
    }

    fn cut_off(self: &Arc<Self>, why: Error) {
        let before = std::mem::replace(&mut *lock(&self.state), State::CutOff(why.clone()));
        if !matches!(before, State::CutOff(_)) {
            self.trace(|name| tracing::warn!(name, %why, "cut off from Redis"));
            tokio::spawn(self.clone().reconnect());
        }
    }

    /// Tries until both scripts run, on a bucket that nobody uses.
    async fn reconnect(self: Arc<Self>) {
        let keys = Keys::new(&self.name, "check");
        let claims = [HoldName::new(self.member, 0, Duration::ZERO)];
        let report = Report {
            ended: claims.to_vec(),
            ..Report::default()
        };
        loop {
            sleep(RECONNECT_EVERY).await;
            let tried = async {
                let mut connection = self.connect().await?;
                self.ask(&mut connection, &keys, &report, &claims).await?;
                Ok(connection)
            };
            match tried.await {
                Ok(connection) => return self.connected(connection),
                Err(why) => *lock(&self.state) = State::CutOff(why),
            }
        }
    }

    fn trace(&self, event: impl FnOnce(&str)) {
        if let Some(subscriber) = self.subscriber.get() {
            tracing::dispatcher::with_default(subscriber, || event(&self.name));
        }
    }
}
