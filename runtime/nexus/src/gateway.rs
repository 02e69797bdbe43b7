//! Gives any one call its budget, credentials and connection, and keeps the account's limits fresh.

use std::{sync::Arc, time::Duration};

use nexusgen_client::{
    Bucket, Error, ErrorKind, HeaderMap, Request, StatusCode,
    call::Reply,
    limit::{Permit, Place, Ticket},
    send::{self, Departure, Guard, Outgoing, Pacer, Pool, Refusal, Sender, Started, Throttle},
};
use tokio::time::Instant;

use crate::{
    AGENT, Api, HMAC,
    budgets::{Budgets, Cost, Label},
    keyring::{AuthPlan, Keyring, payer},
    route::{Route, market_ids},
};

/// A price goes stale, so an order waits less than other calls.
const ORDER_MAX_WAIT: Duration = Duration::from_secs(10);

pub(crate) type NexusCall<'a> = Outgoing<'a, CallPacer<'a>, AuthPlan<'a>>;

pub(crate) struct Gateway {
    pub api: Api,
    pub network: &'static str,
    pub sender: Sender,
    pub keyring: Keyring,
    pub budgets: Budgets,
}

impl Gateway {
    /// Starts the time that `request` has.
    pub fn departure(&self, request: &Request, guard: Option<Arc<dyn Guard>>) -> Arc<Departure> {
        let default = (request.operation.bucket == Bucket::Order).then_some(ORDER_MAX_WAIT);
        self.sender.departure(request, default, guard)
    }

    /// Readies a call for the send loop, or refuses it before any budget is spent.
    pub fn prepare<'a>(
        self: &'a Arc<Self>,
        request: &'a Request,
        ticket: Ticket,
        departure: &'a Arc<Departure>,
    ) -> Result<NexusCall<'a>, Error> {
        let (operation, route) = (request.operation, Route::of(request.operation));
        self.check(request, route)?;
        let authorizer = self.keyring.plan(request, &self.sender)?;
        let cost = Cost {
            bucket: operation.bucket,
            weight: request.weight,
            payer: payer(authorizer.schemes),
        };
        let can_read_status = matches!(authorizer.schemes, [HMAC | AGENT]);
        Ok(Outgoing {
            request,
            sender: &self.sender,
            place: Place {
                rank: Cost::rank(cost.bucket, cost.weight),
                ticket,
            },
            departure,
            // The status call keeps a connection for cancels open.
            pool: match (cost.bucket, route) {
                (Bucket::Cancel, _) | (_, Route::RateLimitStatus) => Pool::Reserved,
                _ => Pool::Main,
            },
            repeatable: operation.method.is_read() || route.is_repeatable_write(),
            pacer: CallPacer {
                gateway: self,
                cost,
                route,
                can_read_status,
            },
            authorizer,
        })
    }

    fn check(&self, request: &Request, route: Route) -> Result<(), Error> {
        let invalid = |why: &str| Err(Error::new(ErrorKind::Invalid, why));
        let (operation, network) = (request.operation, self.network);
        let is_listed = operation.networks.is_empty() || operation.networks.contains(&network);
        if !is_listed || (route == Route::Faucet && network == "mainnet") {
            return invalid(&format!("this operation is not served on {network}"));
        }
        if market_ids(&request.query).any(|market| market.trim().is_empty()) {
            return invalid("`market_id` is empty, which the server would read as every market");
        }
        // The writes that take no credential carry a wallet's signature in their body.
        if !operation.method.is_read() || request.headers.contains_key("authorization") {
            self.sender.require_privacy(ErrorKind::Invalid)?;
        }
        Ok(())
    }

    /// Starts a call that is neither an order nor a cancel-all. `pool` replaces the usual one.
    pub fn start(
        self: Arc<Self>,
        request: Box<Request>,
        ticket: Ticket,
        pool: Option<Pool>,
    ) -> Started {
        let departure = self.departure(&request, None);
        let kept = departure.clone();
        let work = async move {
            let mut call = self.prepare(&request, ticket, &departure)?;
            call.pool = pool.unwrap_or(call.pool);
            if call.pacer.route != Route::RateLimitStatus {
                return call.send().await;
            }
            let since = Box::new(self.budgets.checkpoints());
            let result = call.send().await;
            let body = result.as_ref().ok().map(|reply| &reply.body[..]);
            self.budgets.learn_status(*since, body);
            result
        };
        Started {
            work: Box::pin(work),
            departure: kept,
        }
    }

    /// Makes such a call, as the last in line.
    pub async fn call(self: Arc<Self>, request: Request) -> Result<Reply, Error> {
        send::run(request, |request| self.start(request, Ticket::next(), None)).await
    }

    /// Reads the account's limits, if the document has a call for that. A failure leaves them as they are.
    pub async fn read_status(self: Arc<Self>) {
        if let Some(operation) = self.api.operations.rate_limit_status {
            let mut status = Request::new(operation);
            // A free call need not wait, and one that cannot is not retried.
            status.max_wait = (operation.weight == 0).then_some(Duration::ZERO);
            _ = self.call(status).await;
        }
    }
}

/// One call's way through the [`Budgets`].
pub(crate) struct CallPacer<'a> {
    gateway: &'a Arc<Gateway>,
    pub cost: Cost,
    route: Route,
    can_read_status: bool,
}

impl CallPacer<'_> {
    /// Reads the account's limits in the background if that is due. A status call of the user's own serves as ours.
    fn refresh_status(&self, now: Instant) {
        if self.can_read_status
            && self.gateway.budgets.claim_status(now)
            && self.route != Route::RateLimitStatus
        {
            tokio::spawn(self.gateway.clone().read_status());
        }
    }

    /// Whether a 429 is an allowance that waiting a second will not refill.
    fn is_cap(&self, refusal: &Refusal) -> bool {
        let is_rate_limit =
            (refusal.code.as_ref()).map(|code| code.eq_ignore_ascii_case("RATE_LIMIT_EXCEEDED"));
        let names_a_bucket = refusal.bucket.as_deref().and_then(Label::parse).is_some();
        match self.route {
            // Its cooldown has no code of its own.
            Route::Faucet => is_rate_limit != Some(true) || !names_a_bucket,
            _ => is_rate_limit == Some(false),
        }
    }
}

impl Pacer for CallPacer<'_> {
    async fn admit(&self, place: Place, deadline: Instant) -> Option<Vec<Permit>> {
        self.refresh_status(Instant::now());
        self.gateway.budgets.admit(self.cost, place, deadline).await
    }

    fn settle(&self, permits: Vec<Permit>, status: StatusCode, headers: &HeaderMap) {
        let sent_at = permits.first().and_then(Permit::sent_at);
        (self.gateway.budgets).settle(self.cost, permits, status, headers);
        // While a long queue drains, no new call may come to ask.
        if let Some(sent_at) = sent_at {
            self.refresh_status(sent_at);
        }
    }

    fn throttle(
        &self,
        permits: Vec<Permit>,
        refusal: &Refusal,
        headers: &HeaderMap,
    ) -> Option<Throttle> {
        if self.is_cap(refusal) {
            self.settle(permits, StatusCode::TOO_MANY_REQUESTS, headers);
            return None;
        }
        Some((self.gateway.budgets).throttle(self.cost, permits, refusal, headers))
    }
}
