//! The one path of every call: wait for budget, take the signer's turn, sign, send, settle, classify.

use std::{fmt::Display, pin::pin, time::Duration};

use bytes::Bytes;
use futures_util::future::{Either, join_all, select};
use reqwest::{StatusCode, Url};
use tokio::time::{Instant, sleep};

use super::{Engine, Shared};
use crate::{
    Bucket, Error, ErrorKind, Outcome, Request, Response,
    auth::{AuthPlan, Turn},
    gate::{Place, Ticket},
    limiter::{Cost, Permit},
    nexus::{RATE_LIMIT_STATUS, Route},
    retry::{Failure, Retries, jitter},
    transport::{Pool, unsigned},
};

/// How late a call may leave that was granted its budget at the deadline.
const TIMER_SLACK: Duration = Duration::from_millis(25);

/// A call that has passed every local check.
pub(super) struct Call<'a> {
    pub engine: &'a Engine,
    pub shared: &'a Shared,
    pub ticket: Ticket,
    pub request: &'a Request,
    pub route: Route,
    pub auth: AuthPlan<'a>,
    pub cost: Cost,
    pub place: Place,
    /// Where it finds a connection, unless it belongs with the cancels.
    pub pool: Pool,
    pub started: Instant,
    pub max_wait: Duration,
    /// The URL that the checks built, until the first attempt takes it.
    pub url: Option<Url>,
}

impl<'a> Call<'a> {
    pub async fn run(&mut self) -> Result<Response<Bytes>, Error> {
        let Shared {
            limiter, sweeps, ..
        } = self.shared;
        let sweep = (self.route == Route::CancelAllOrders)
            .then(|| Box::new(sweeps.begin(self.request, self.ticket)));
        let marks =
            (self.route == Route::RateLimitStatus).then(|| Box::new(limiter.status_marks()));
        self.refresh_status(self.started);
        let result = self.attempt_until_done().await;
        let body = result.as_ref().ok().map(|reply| &reply.body);
        match (marks, sweep, body) {
            (Some(marks), ..) => limiter.learn_status(*marks, body.map(|body| &body[..])),
            (_, Some(mut sweep), Some(body)) => sweep.reply = body.clone(),
            (.., Some(body)) if self.is_superseded() => Box::pin(self.cancel_missed(body)).await,
            _ => {}
        }
        result
    }

    /// Reads the account's limits in the background if that is due. A status call of the user's own serves as ours.
    fn refresh_status(&self, now: Instant) {
        if self.auth.choice.can_read_status()
            && self.shared.limiter.claim_status(now)
            && self.route != Route::RateLimitStatus
        {
            let status = Request {
                max_wait: Some(Duration::ZERO),
                ..Request::new(&RATE_LIMIT_STATUS)
            };
            tokio::spawn(self.engine.clone().execute(status));
        }
    }

    fn is_superseded(&self) -> bool {
        self.route.places_orders() && self.shared.sweeps.covers(self.request, self.ticket)
    }

    /// Cancels whatever of this order reached the server after a cancel-all that was made later.
    async fn cancel_missed(&self, reply: &[u8]) {
        let cancels = self
            .shared
            .sweeps
            .missed(self.request, self.ticket, reply)
            .await;
        for result in join_all(
            cancels
                .into_iter()
                .map(|cancel| self.engine.clone().execute(cancel)),
        )
        .await
        {
            if let Err(error) = result
                && error.status() != Some(StatusCode::NOT_FOUND)
            {
                tracing::error!(%error, "an order that overtook a cancel-all may still rest");
            }
        }
    }

    async fn attempt_until_done(&mut self) -> Result<Response<Bytes>, Error> {
        let is_read = self.request.operation.method.is_read();
        let mut retries = Retries::new(is_read || self.route == Route::CancelOrder);
        let mut earlier: Option<Error> = None;
        let mut backoff = Duration::ZERO;
        loop {
            let (error, failure) = match self.attempt(backoff).await {
                Ok(reply) => return Ok(reply),
                Err(failed) => failed,
            };
            let error = match earlier {
                Some(earlier) => after(earlier, error, is_read),
                None => error,
            };
            let time_left = self.deadline().saturating_duration_since(Instant::now());
            backoff = retries
                .after(failure, time_left, jitter)
                .ok_or_else(|| error.clone())?;
            tracing::debug!(%error, ?backoff, "retrying");
            earlier = Some(error);
        }
    }

    fn deadline(&self) -> Instant {
        self.started + self.max_wait
    }

    async fn attempt(&mut self, backoff: Duration) -> Result<Response<Bytes>, (Error, Failure)> {
        let sending = {
            let (permit, turn) = self.unless_superseded(backoff).await.map_err(local)?;
            let url = self.url.take().map_or_else(
                || {
                    self.shared
                        .transport
                        .url(&self.request.path, &self.request.query)
                },
                Ok,
            );
            // Boxed, so that calls which are only waiting stay small.
            Box::pin(self.send(url.map_err(local)?, permit, turn))
        };
        sending.await
    }

    async fn send(
        &self,
        url: Url,
        mut permit: Permit<'a>,
        mut turn: Option<Turn<'a>>,
    ) -> Result<Response<Bytes>, (Error, Failure)> {
        let now = Instant::now();
        if !self.max_wait.is_zero() && now > self.deadline() + TIMER_SLACK {
            return Err(local(self.late("this task was not run")));
        }
        self.refresh_status(now);
        let mut http = unsigned(self.request, url);
        // Before signing to spare the signer, and after it because a signer can take a while.
        if !self.is_superseded() {
            let transport = &self.shared.transport;
            self.auth
                .sign(&mut http, self.request, transport, turn.as_mut())
                .await
                .map_err(local)?;
        }
        if self.is_superseded() {
            return Err(local(superseded()));
        }
        tracing::Span::current().record("wait_ms", (now - self.started).as_secs_f64() * 1e3);
        permit.send(now);
        // The status call keeps a connection for cancels open.
        let pool = match (self.cost.bucket, self.route) {
            (Bucket::Cancel, _) | (_, Route::RateLimitStatus) => Pool::Cancels,
            _ => self.pool,
        };
        match self.shared.transport.send(http, pool).await {
            Ok(reply) if reply.status().is_success() => {
                permit.settle(reply.status(), reply.headers());
                turn.take();
                self.read_success(reply).await
            }
            Ok(reply) => {
                let (reply, _) = self.read(reply).await;
                let rejected = turn
                    .as_ref()
                    .filter(|_| reply.status == StatusCode::UNAUTHORIZED);
                Err(self.classify(permit, reply, rejected.map(Turn::reject)))
            }
            Err(error) if error.outcome() == Outcome::NeverSent => {
                permit.refund();
                Err((error, Failure::Unreached))
            }
            Err(error) => Err((
                error,
                Failure::Interrupted {
                    retry_after: Duration::ZERO,
                },
            )),
        }
    }

    fn late(&self, what: impl Display) -> Error {
        Error::new(
            ErrorKind::WaitExceeded,
            format_args!("{what} within {:?}", self.max_wait),
        )
    }

    /// The turn comes second, so that a call that waits for budget keeps nobody from the key.
    async fn wait(&self, backoff: Duration) -> Result<(Permit<'a>, Option<Turn<'a>>), Error> {
        if !backoff.is_zero() {
            sleep(backoff).await;
        }
        loop {
            let permit = self
                .shared
                .limiter
                .admit(self.cost, self.place, self.deadline())
                .await;
            let permit = permit.ok_or_else(|| {
                self.late(format_args!("the {} bucket had no room", self.cost.bucket))
            })?;
            let turn = self.auth.turn(self.place, self.deadline()).await;
            let turn = turn.map_err(|()| self.late("no signing key came free"))?;
            if !permit.is_paused() {
                return Ok((permit, turn));
            }
        }
    }

    async fn unless_superseded(
        &self,
        backoff: Duration,
    ) -> Result<(Permit<'a>, Option<Turn<'a>>), Error> {
        let wait = pin!(self.wait(backoff));
        if !self.route.places_orders() {
            return wait.await;
        }
        match select(
            wait,
            pin!(self.shared.sweeps.covered(self.request, self.ticket)),
        )
        .await
        {
            Either::Left((result, _)) => result,
            Either::Right(_) => Err(superseded()),
        }
    }
}

fn local(error: Error) -> (Error, Failure) {
    (error, Failure::Final)
}

fn superseded() -> Error {
    Error::new(
        ErrorKind::Superseded,
        "a cancel-all was made while this order was waiting",
    )
}

/// The error to report once `latest` has followed `earlier`: it must not claim less than has happened.
fn after(earlier: Error, latest: Error, is_read: bool) -> Error {
    match (earlier.outcome(), latest.outcome()) {
        (Outcome::NeverSent, _) => latest,
        (outcome, Outcome::NeverSent) if latest.kind() == ErrorKind::Superseded => {
            latest.with_outcome(outcome)
        }
        (_, Outcome::NeverSent) => earlier,
        (Outcome::Unknown, _) if !is_read => latest.with_outcome(Outcome::Unknown),
        _ => latest,
    }
}
