//! The one path of every call: wait for budget, take the signer's turn, sign, send, settle, classify.

use std::{
    mem,
    pin::pin,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use futures_util::future::{Either, select};
use reqwest::{StatusCode, Url};
use tokio::time::{Instant, sleep};

use super::Shared;
use crate::{
    Error, ErrorKind, Outcome, Request, Response,
    auth::{AuthPlan, Turn},
    error::Refusal,
    gate::Place,
    limiter::{Cost, Permit},
    nexus::Route,
    retry::{Failure, Retries, jitter},
    transport::unsigned,
};

/// A call that has passed every local check.
pub(super) struct Call<'a> {
    pub shared: &'a Shared,
    pub request: &'a Request,
    pub route: Route,
    pub auth: AuthPlan<'a>,
    pub cost: Cost,
    pub place: Place,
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
        let _sweep = (self.route == Route::CancelAllOrders)
            .then(|| sweeps.begin(self.request, self.place.ticket));
        let marks =
            (self.route == Route::RateLimitStatus).then(|| Box::new(limiter.status_marks()));
        let result = self.attempt_until_done().await;
        if let Some(marks) = marks {
            limiter.learn_status(*marks, result.as_ref().ok().map(|reply| &reply.body[..]));
        }
        result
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
        let mut http = unsigned(self.request, url);
        self.auth
            .sign(
                &mut http,
                self.request,
                &self.shared.transport,
                turn.as_mut(),
            )
            .await
            .map_err(local)?;
        if self.route.places_orders() && self.shared.sweeps.covers(self.request, self.place.ticket)
        {
            return Err(local(superseded()));
        }
        let now = Instant::now();
        tracing::Span::current().record("wait_ms", (now - self.started).as_secs_f64() * 1e3);
        permit.send(now);
        let sent = self.shared.transport.send(http).await;
        // The key is free as soon as the server has seen the nonce, before the body is read.
        turn.take();
        match sent {
            Ok(reply) => self.receive(permit, reply).await,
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

    /// The turn comes second, so that a call that waits for budget keeps nobody from the key.
    async fn wait(&self, backoff: Duration) -> Result<(Permit<'a>, Option<Turn<'a>>), Error> {
        if !backoff.is_zero() {
            sleep(backoff).await;
        }
        let late = |what: fn(&Cost) -> String| {
            Error::new(
                ErrorKind::WaitExceeded,
                format_args!("{} within {:?}", what(&self.cost), self.max_wait),
            )
        };
        loop {
            let permit = self
                .shared
                .limiter
                .admit(self.cost, self.place, self.deadline())
                .await;
            let permit = permit
                .ok_or_else(|| late(|cost| format!("the {} bucket had no room", cost.bucket)))?;
            let turn = self.auth.turn(self.place, self.deadline()).await;
            let turn = turn.map_err(|()| late(|_| "no signing key came free".to_owned()))?;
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
            pin!(self.shared.sweeps.covered(self.request, self.place.ticket)),
        )
        .await
        {
            Either::Left((result, _)) => result,
            Either::Right(_) => Err(superseded()),
        }
    }

    async fn receive(
        &self,
        permit: Permit<'_>,
        mut http: reqwest::Response,
    ) -> Result<Response<Bytes>, (Error, Failure)> {
        let body = self.shared.transport.read_body(&mut http).await;
        let mut reply = Response {
            status: http.status(),
            headers: mem::take(http.headers_mut()),
            body: Bytes::new(),
        };
        let unread = body.map(|body| reply.body = body).err();
        if !reply.status.is_success() {
            return Err(self.classify(permit, reply));
        }
        permit.settle(reply.status, &reply.headers);
        let Some(error) = unread else {
            return Ok(reply);
        };
        let failure = match error.kind() {
            ErrorKind::Transport => Failure::Interrupted {
                retry_after: Duration::ZERO,
            },
            _ => Failure::Final,
        };
        Err((error.with_reply(reply, Refusal::default()), failure))
    }

    fn classify(&self, permit: Permit<'_>, reply: Response<Bytes>) -> (Error, Failure) {
        let now = SystemTime::now();
        let refusal = Refusal::read(&reply, now);
        let (kind, failure) =
            if reply.status == StatusCode::TOO_MANY_REQUESTS && !self.is_cap(&refusal) {
                let pause = refusal.pause();
                let queued = permit.refuse(refusal.lane, pause, &reply.headers);
                (
                    ErrorKind::RateLimited,
                    Failure::RateLimited { pause, queued },
                )
            } else {
                permit.settle(reply.status, &reply.headers);
                (
                    ErrorKind::Status,
                    Failure::of_status(reply.status, refusal.retry_after),
                )
            };
        // A gateway's 5xx or timeout says nothing of what the server behind it did, and a 303 follows a write that worked.
        let refused = match reply.status {
            StatusCode::REQUEST_TIMEOUT => false,
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND | StatusCode::SEE_OTHER => {
                self.request.operation.method.is_read()
            }
            status => status.is_client_error() || status.is_redirection(),
        };
        let error = Error::new(
            kind,
            refusal.describe(&reply, self.shared.keyring.secrets(), now),
        )
        .with_outcome(if refused {
            Outcome::Refused
        } else {
            Outcome::Unknown
        })
        .with_reply(reply, refusal);
        (error, failure)
    }

    /// Whether a 429 is an allowance that waiting a second will not refill.
    fn is_cap(&self, refusal: &Refusal) -> bool {
        match (&refusal.code, refusal.lane) {
            _ if !self.shared.api.nexus => false,
            (Some(code), _) if !code.eq_ignore_ascii_case("RATE_LIMIT_EXCEEDED") => true,
            (_, named) => named.is_none() && self.route == Route::Faucet,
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
