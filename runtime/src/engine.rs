//! The untyped client behind every generated one.

mod answer;
mod attempt;
mod builder;
mod driven;

use std::{fmt, pin::Pin, sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::time::Instant;
use tracing::{Instrument, field::Empty};

pub use self::builder::ClientBuilder;
use self::{attempt::Call, driven::drive};
use crate::{
    Api, Bucket, BucketSnapshot, Error, ErrorKind, Outcome, Request, Response, Tier,
    auth::Keyring,
    gate::{Place, Ticket},
    limiter::{Cost, Limiter, Payer},
    nexus::{Route, Sweeps, market_ids},
    transport::{Pool, Transport},
};

/// A price goes stale, so an order waits less than other calls.
const ORDER_MAX_WAIT: Duration = Duration::from_secs(10);
const MAX_WAIT: Duration = Duration::from_secs(60);
/// What `Duration::MAX` becomes, so that deadlines do not overflow.
const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// A future that can be spawned.
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send + 'static>>;

/// Paces, signs, sends and retries calls. Clones share budgets, keys and connections.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub api: Api,
    pub network: Option<&'static str>,
    pub transport: Transport,
    pub keyring: Keyring,
    pub limiter: Limiter,
    #[cfg(feature = "ws")]
    pub sockets: crate::ws::Ceilings,
    sweeps: Sweeps,
    max_wait: Option<Duration>,
}

impl Engine {
    /// Makes a call. Only a 2xx answer is `Ok`. The call takes its place in line now, starts when first polled, and
    /// from then on runs until it ends or is dropped.
    pub fn execute(self, request: Request) -> BoxFuture<Result<Response<Bytes>, Error>> {
        self.execute_as(request, Ticket::next(), Pool::Main)
    }

    /// Makes a call with a place in line that was taken earlier, and that no other call is using.
    pub(crate) fn execute_as(
        self,
        request: Request,
        ticket: Ticket,
        pool: Pool,
    ) -> BoxFuture<Result<Response<Bytes>, Error>> {
        let operation = request.operation;
        let span = tracing::info_span!(
            "call",
            operation = operation.id,
            weight = request.weight,
            bucket = operation.bucket.as_str(),
            wait_ms = Empty,
        );
        let call = async move {
            let named = |error: Error| error.during(operation);
            let mut call = self.plan(&request, ticket, pool).map_err(named)?;
            call.run().await.map_err(named)
        };
        let call = drive(Box::pin(call.instrument(span)));
        Box::pin(async move {
            call.await.unwrap_or_else(|| {
                let error = Error::new(ErrorKind::Transport, "the tokio runtime shut down");
                Err(error.during(operation).with_outcome(Outcome::Unknown))
            })
        })
    }

    /// How long `request` would wait for budget if it were made now, leaving aside round trips.
    pub fn expected_wait(&self, request: &Request) -> Duration {
        let payer = self
            .0
            .keyring
            .choose(request.operation)
            .map_or(Payer::Anonymous, |choice| choice.payer());
        self.0.limiter.expected_wait(Cost {
            bucket: request.operation.bucket,
            weight: request.weight,
            payer,
        })
    }

    /// The state of one bucket.
    pub fn budget(&self, bucket: Bucket) -> BucketSnapshot {
        self.0.limiter.snapshot(bucket)
    }

    /// The account's tier as the server last reported it. Until the first signed call this is Pro.
    pub fn tier(&self) -> Tier {
        self.0.limiter.tier()
    }

    /// Sends a WebSocket handshake, which no bucket meters, and returns the answer whatever its status.
    #[cfg(feature = "ws")]
    pub(crate) async fn upgrade(
        &self,
        path: &str,
        query: &str,
        headers: reqwest::header::HeaderMap,
    ) -> Result<reqwest::Response, Error> {
        let mut http =
            reqwest::Request::new(reqwest::Method::GET, self.0.transport.url(path, query)?);
        *http.headers_mut() = headers;
        self.0.transport.send(http, Pool::Fresh).await
    }

    /// Refuses what must not be sent, before any budget is spent.
    fn plan<'a>(
        &'a self,
        request: &'a Request,
        ticket: Ticket,
        pool: Pool,
    ) -> Result<Call<'a>, Error> {
        let (shared, operation, now) = (&*self.0, request.operation, Instant::now());
        let route = if shared.api.nexus {
            Route::of(operation.method, operation.path)
        } else {
            Route::Other
        };
        shared.check(request, route)?;
        let url = shared.transport.url(&request.path, &request.query)?;
        let auth = shared.keyring.plan(request)?;
        let cost = Cost {
            bucket: operation.bucket,
            weight: request.weight,
            payer: auth.choice.payer(),
        };
        let default = if operation.bucket == Bucket::Order {
            ORDER_MAX_WAIT
        } else {
            MAX_WAIT
        };
        let max_wait = request
            .max_wait
            .or(shared.max_wait)
            .unwrap_or(default)
            .min(FOREVER);
        // A cancel-all does the work of the cancels that wait before it.
        let in_line = if route == Route::CancelAllOrders {
            ticket.ahead()
        } else {
            ticket
        };
        let place = Place {
            rank: cost.rank(),
            ticket: in_line,
        };
        Ok(Call {
            engine: self,
            shared,
            ticket,
            request,
            route,
            auth,
            cost,
            place,
            pool,
            started: now,
            max_wait,
            url: Some(url),
        })
    }
}

impl Shared {
    fn check(&self, request: &Request, route: Route) -> Result<(), Error> {
        let invalid = |why: &str| Err(Error::new(ErrorKind::Invalid, why));
        let operation = request.operation;
        if let Some(network) = self.network {
            let listed = operation.networks.is_empty() || operation.networks.contains(&network);
            if !listed || (route == Route::Faucet && network == "mainnet") {
                return invalid(&format!("this operation is not served on {network}"));
            }
        }
        if self.api.nexus && market_ids(&request.query).any(|market| market.trim().is_empty()) {
            return invalid("`market_id` is empty, which the server would read as every market");
        }
        // The writes that take no credential carry a wallet's signature in their body.
        if self.api.nexus && !operation.method.is_read() && !self.transport.is_private() {
            return invalid(
                "a signature goes over plain HTTP to loopback only; use an https:// base URL",
            );
        }
        Ok(())
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("network", &self.0.network)
            .field("origin", &self.0.transport.origin())
            .finish_non_exhaustive()
    }
}
