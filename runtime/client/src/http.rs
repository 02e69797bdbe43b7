//! The real network, through reqwest. Nothing here retries or redirects.

mod open_files;
mod tls;

use std::{
    cell::Cell,
    sync::Mutex,
    time::{Duration, Instant},
};

use nexusgen_limit::lock;
use reqwest::header::HeaderMap;
use tokio::{
    runtime::{self, Handle, RuntimeFlavor},
    task::{JoinHandle, yield_now},
};

pub use self::{open_files::connections_per_bucket, tls::tls_config};
use crate::{
    BoxFuture, Error, ErrorKind, Outcome,
    base_url::BaseUrl,
    transport::{Pool, Transport},
};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const TIMEOUT: Duration = Duration::from_secs(60);
/// Below the time after which load balancers close idle connections, which would leave a write's outcome unknown.
const IDLE_TIMEOUT: Duration = Duration::from_secs(25);
/// A runtime that had an answer this recently has read its sockets, and is spared a system call to read them again.
const JUST_NOW: Duration = Duration::from_micros(25);

thread_local!(static LAST_ANSWER: Cell<Option<(runtime::Id, Instant)>> = const { Cell::new(None) });

type Configure = Box<dyn Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send>;

/// How connections are made.
pub struct HttpSettings {
    /// For a whole request.
    pub timeout: Duration,
    /// Sent with every request that has none of the same name.
    pub headers: HeaderMap,
    /// Whether each call must have a connection to itself, with a [`Pool::Reserved`] made ready for urgent ones.
    pub keeps_calls_apart: bool,
    /// A host that the user trusts with credentials over plain HTTP.
    pub plain_host: Option<String>,
    /// The user's changes, which come last.
    pub configure: Vec<Configure>,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            timeout: TIMEOUT,
            headers: HeaderMap::new(),
            keeps_calls_apart: false,
            plain_host: None,
            configure: Vec::new(),
        }
    }
}

impl HttpSettings {
    /// Whether credentials may go to `base` unencrypted.
    pub(crate) fn is_trusted(&self, base: &BaseUrl) -> bool {
        base.is_loopback()
            || (!base.is_tls()
                && self
                    .plain_host
                    .as_ref()
                    .is_some_and(|host| base.has_host(host)))
    }
}

pub(crate) struct Http(Mutex<State>);

struct State {
    settings: HttpSettings,
    base: BaseUrl,
    pools: Vec<Pools>,
}

/// One runtime's connections. A connection moves only while the runtime that opened it runs, so none is shared.
#[derive(Default)]
struct Pools {
    /// By [`Pool`] and then one for other origins, each made when first needed.
    clients: [Option<reqwest::Client>; 4],
    /// The runtime, and a task on it that ends when it shuts down. Its connections end too, and the pools are free.
    user: Option<(runtime::Id, JoinHandle<()>)>,
}

impl Drop for Pools {
    fn drop(&mut self) {
        if let Some((_, task)) = &self.user {
            task.abort();
        }
    }
}

impl Http {
    /// Makes the first pools now, so that bad settings fail the build and no cancel has to read the system's roots.
    pub fn new(settings: HttpSettings, base: &BaseUrl) -> Result<Self, Error> {
        let mut pools = Pools::default();
        let reserved = settings.keeps_calls_apart.then_some(Pool::Reserved);
        for pool in [Pool::Main].into_iter().chain(reserved) {
            pools.clients[pool as usize] = Some(new_client(&settings, base, pool, base.is_tls())?);
        }
        Ok(Self(Mutex::new(State {
            settings,
            base: base.clone(),
            pools: vec![pools],
        })))
    }

    fn client(
        &self,
        runtime: &Handle,
        pool: Pool,
        url: &reqwest::Url,
    ) -> Result<reqwest::Client, Error> {
        let State {
            settings,
            base,
            pools,
        } = &mut *lock(&self.0);
        let is_ours = |it: &Pools| it.user.as_ref().is_some_and(|user| user.0 == runtime.id());
        let is_free = |it: &Pools| it.user.as_ref().is_none_or(|user| user.1.is_finished());
        let index = pools.iter().position(is_ours).unwrap_or_else(|| {
            let index = pools.iter().position(is_free).unwrap_or_else(|| {
                pools.push(Pools::default());
                pools.len() - 1
            });
            pools[index].user = Some((runtime.id(), runtime.spawn(std::future::pending())));
            index
        });
        let [own @ .., elsewhere] = &mut pools[index].clients;
        let (client, settings, is_tls) = match base.is_origin_of(url) {
            true => (&mut own[pool as usize], &*settings, base.is_tls()),
            // What is trusted at the base URL, such as plain HTTP past the proxy, is not trusted elsewhere.
            false => (elsewhere, &HttpSettings::default(), true),
        };
        Ok(match client {
            Some(client) => client.clone(),
            None => (client.insert(new_client(settings, base, pool, is_tls)?)).clone(),
        })
    }
}

impl Transport for Http {
    fn send(
        &self,
        request: reqwest::Request,
        pool: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        let runtime = Handle::current();
        let client = self.client(&runtime, pool, request.url());
        Box::pin(async move {
            let has_just_read =
                |(id, at): (_, Instant)| id == runtime.id() && at.elapsed() < JUST_NOW;
            if runtime.runtime_flavor() == RuntimeFlavor::CurrentThread
                && !LAST_ANSWER.get().is_some_and(has_just_read)
            {
                // Between two `block_on`s nobody reads the sockets. This lets the runtime see which ones the server has
                // closed before a write is lost in one. A call's move to its own task uses up the first yield.
                yield_now().await;
                yield_now().await;
            }
            let _urgent = (pool == Pool::Reserved).then(open_files::UrgentCall::begin);
            let answer = client?.execute(request).await.map_err(failed)?;
            LAST_ANSWER.set(Some((runtime.id(), Instant::now())));
            Ok(answer)
        })
    }
}

fn new_client(
    settings: &HttpSettings,
    base: &BaseUrl,
    pool: Pool,
    is_tls: bool,
) -> Result<reqwest::Client, Error> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("nexusgen/", env!("CARGO_PKG_VERSION")))
        .default_headers(settings.headers.clone())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(settings.timeout)
        .pool_idle_timeout(IDLE_TIMEOUT);
    if open_files::are_scarce() {
        builder = builder.connector_layer(open_files::Rationed::layer(pool));
    }
    if settings.keeps_calls_apart {
        // Even if another crate turns on HTTP/2, which would put every call on one connection and rule out an upgrade.
        builder = builder.http1_only();
    }
    if settings.is_trusted(base) {
        // A proxy from the environment would carry plain-text credentials to another host.
        builder = builder.no_proxy();
    }
    builder = tls::prepare(builder, is_tls, !settings.configure.is_empty())?;
    builder = (settings.configure.iter()).fold(builder, |builder, configure| configure(builder));
    if pool == Pool::Fresh {
        builder = builder.pool_max_idle_per_host(0);
    }
    builder
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .build()
        .map_err(|cause| {
            Error::new(ErrorKind::Invalid, "the HTTP settings cannot be used").with_source(cause)
        })
}

pub(crate) fn failed(cause: reqwest::Error) -> Error {
    let origin = cause.url().map(|url| url.origin().ascii_serialization());
    let unreached = format!(
        "cannot connect to {}",
        origin.as_deref().unwrap_or("the server")
    );
    let (outcome, why) = match cause.is_connect() {
        true => (Outcome::NeverSent, &*unreached),
        false if cause.is_timeout() => (Outcome::Unknown, "no whole answer came in time"),
        false => (
            Outcome::Unknown,
            "the connection failed before the whole answer came",
        ),
    };
    // The rest of the URL may hold a key or a token.
    Error::new(ErrorKind::Transport, why)
        .with_outcome(outcome)
        .with_source(cause.without_url())
}
