//! The one path of every call: wait for budget, take the signer's turn, sign, send, settle, classify, retry.

use std::{borrow::Cow, pin::pin, sync::Arc, time::Duration};

use futures_util::future::{Either, select};
use nexusgen_limit::{Permit, Place};
use reqwest::StatusCode;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::{
    Error, ErrorKind, Outcome, Request,
    attempt::Report,
    call::Reply,
    departure::Departure,
    http::CONNECT_TIMEOUT,
    retry::{Failure, Retries, jitter},
    seams::{Authorizer, Pacer, Rejection},
    sender::Sender,
    transport::Pool,
};

/// A call that has passed every local check.
#[derive(Debug)]
pub struct Outgoing<'a, P, A> {
    /// What to send.
    pub request: &'a Request,
    /// Where to.
    pub sender: &'a Sender,
    /// Its place in every queue, which it keeps when retried.
    pub place: Place,
    /// Its deadline, and whether it may still be written.
    pub departure: &'a Arc<Departure>,
    /// Where it finds a connection.
    pub pool: Pool,
    /// Whether doing it twice is as good as doing it once.
    pub repeatable: bool,
    /// Its budget.
    pub pacer: P,
    /// Its credentials.
    pub authorizer: A,
}

/// How an attempt ended.
pub type Attempted = Result<Reply, (Error, Failure)>;

/// All that one attempt waits for. Dropping it costs nothing.
#[derive(Debug)]
pub struct Admitted<Turn> {
    permits: Vec<Permit>,
    turn: Turn,
}

impl<P: Pacer, A: Authorizer> Outgoing<'_, P, A> {
    /// Makes attempts until one succeeds or no other is safe. Only a 2xx answer is `Ok`.
    pub async fn send(&self) -> Result<Reply, Error> {
        self.retry(|| self.admit_and_attempt()).await
    }

    /// The same, where `attempt` makes each attempt in its own way.
    pub async fn retry<F>(&self, attempt: impl Fn() -> F) -> Result<Reply, Error>
    where
        F: Future<Output = Attempted>,
    {
        let mut retries = Retries::new(self.repeatable);
        let mut earlier: Option<Error> = None;
        loop {
            let (error, failure) = match attempt().await {
                Ok(reply) => return Ok(reply),
                Err(failed) => failed,
            };
            let error = match earlier {
                Some(earlier) => after(earlier, error, self.request.operation.method.is_read()),
                None => error,
            };
            let backoff = retries.after(failure, self.departure.time_left(), jitter);
            let Some(backoff) = backoff.filter(|_| self.departure.try_again()) else {
                return Err(error);
            };
            tracing::debug!(%error, ?backoff, "retrying");
            earlier = Some(error);
            if !backoff.is_zero() {
                Box::pin(sleep(backoff)).await;
            }
        }
    }

    /// One attempt, with the wait before it.
    pub async fn admit_and_attempt(&self) -> Attempted {
        // Boxed, so that calls which are only waiting stay small.
        let attempt = Box::pin(self.attempt(self.admit().await.map_err(local)?));
        attempt.await
    }

    /// Waits for budget and then for the signer, so that a call that has no budget keeps nobody from a key.
    pub async fn admit(&self) -> Result<Admitted<A::Turn>, Error> {
        let (departure, bucket) = (self.departure, self.request.operation.bucket);
        loop {
            let permits = (self.pacer.admit(self.place, departure.wait_until()).await)
                .ok_or_else(|| departure.late(format_args!("the {bucket} bucket had no room")))?;
            let turn = (self
                .authorizer
                .turn(self.place, departure.wait_until())
                .await)
                .ok_or_else(|| departure.late("no signing key came free"))?;
            if !permits.iter().any(Permit::is_paused) {
                return Ok(Admitted { permits, turn });
            }
        }
    }

    /// Makes the attempt that was admitted, and tells the user's `on_attempt` of it.
    pub async fn attempt(&self, admitted: Admitted<A::Turn>) -> Attempted {
        let (number, began) = (self.departure.begin_attempt(), Instant::now());
        let waited = began - self.departure.made_at();
        tracing::Span::current().record("wait_ms", waited.as_secs_f64() * 1e3);
        let mut report = (!self.sender.observers.is_empty()).then(|| Report {
            call: self,
            number,
            began,
            attempted: None,
        });
        let attempted = self.sign_and_send(admitted, began).await;
        if let Some(report) = &mut report {
            report.attempted = Some(attempted.clone());
        }
        attempted
    }

    /// Signs and sends once, settles the budget, and says what became of the call.
    async fn sign_and_send(&self, admitted: Admitted<A::Turn>, now: Instant) -> Attempted {
        let Admitted {
            mut permits,
            mut turn,
        } = admitted;
        let exchange = async {
            // The check that counts comes as the call is written. This one spares the signer.
            if now - self.departure.made_at() > BRIEF {
                self.departure.check().map_err(local)?;
            }
            let mut http = self.sender.unsigned(self.request).map_err(local)?;
            let signing = self.authorizer.sign(&mut turn, &mut http);
            (timeout_at(self.departure.write_by(), signing).await)
                .unwrap_or_else(|_| Err(self.departure.late("it was not signed")))
                .map_err(local)?;
            *http.body_mut() = self.departure.body(self.request).map_err(local)?;
            permits.iter_mut().for_each(Permit::sent);
            let answer = self.sender.send(self.request, http, self.pool).await;
            answer.map_err(|error| self.no_answer(error))
        };
        let answer = self.unless_late(pin!(exchange), now).await;
        let http = match answer {
            Ok(http) => http,
            Err((error, failure)) => {
                if error.outcome() == Outcome::NeverSent {
                    permits.into_iter().for_each(Permit::refund);
                }
                return Err((error, failure));
            }
        };

        let status = http.status();
        let rejection = match status {
            StatusCode::UNAUTHORIZED => Some(self.authorizer.rejected(turn)),
            _ => {
                self.authorizer.answered(turn);
                None
            }
        };
        // Only its body says which bucket a 429 is about.
        if status != StatusCode::TOO_MANY_REQUESTS {
            (self.pacer).settle(std::mem::take(&mut permits), status, http.headers());
        }
        match self.sender.receive(self.request, http).await {
            (reply, _) if !status.is_success() => Err(self.classify(reply, permits, rejection)),
            (reply, None) => Ok(reply),
            (reply, Some(unread)) if unread.kind() == ErrorKind::Transport => {
                Err((unread.with_reply(reply, None), INTERRUPTED))
            }
            (reply, Some(too_large)) => Err((too_large.with_reply(reply, None), Failure::Final)),
        }
    }

    /// Stops an attempt that is still signing or connecting when its time is up.
    async fn unless_late<T>(
        &self,
        exchange: impl Future<Output = Result<T, (Error, Failure)>> + Unpin,
        now: Instant,
    ) -> Result<T, (Error, Failure)> {
        // Most calls have longer than connecting may take, and need no timer of their own.
        if self.departure.write_by() > now + CONNECT_TIMEOUT {
            return exchange.await;
        }
        match select(exchange, Box::pin(sleep_until(self.departure.write_by()))).await {
            Either::Left((result, _)) => result,
            Either::Right(_) if self.departure.withhold() => Err(local(
                self.departure.late("it was not signed and connected"),
            )),
            Either::Right((_, written)) => written.await,
        }
    }

    /// Tells an attempt that never reached a connection from one that may have arrived.
    fn no_answer(&self, error: Error) -> (Error, Failure) {
        if self.departure.call_off_attempt() || error.outcome() == Outcome::NeverSent {
            return match self.departure.check() {
                Ok(()) => (error.with_outcome(Outcome::NeverSent), Failure::Unreached),
                Err(withheld) => local(withheld),
            };
        }
        (error, INTERRUPTED)
    }

    fn classify(
        &self,
        reply: Reply,
        permits: Vec<Permit>,
        rejection: Option<Rejection>,
    ) -> (Error, Failure) {
        let now = self.sender.clock()();
        let refusal = self.pacer.read(&reply, now);
        let throttle = (reply.status == StatusCode::TOO_MANY_REQUESTS)
            .then(|| self.pacer.throttle(permits, &refusal, &reply.headers))
            .flatten();
        let (kind, failure) = match (throttle, &rejection) {
            (Some(throttle), _) => {
                let (pause, queued) = (refusal.pause(), throttle.queued);
                (
                    ErrorKind::RateLimited,
                    Failure::RateLimited { pause, queued },
                )
            }
            (_, Some(Rejection::SignAgain)) => (ErrorKind::Status, Failure::SendAgain),
            _ => (
                ErrorKind::Status,
                Failure::of_status(reply.status, refusal.wait),
            ),
        };
        // A gateway's 5xx or timeout says nothing of what the server behind it did, and a 303 follows a write that worked.
        let is_refused = match reply.status {
            StatusCode::REQUEST_TIMEOUT => false,
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND | StatusCode::SEE_OTHER => {
                self.request.operation.method.is_read()
            }
            status => status.is_client_error() || status.is_redirection(),
        };
        let mut said = refusal.describe(&reply, self.secrets(), now);
        match rejection {
            Some(Rejection::Final { hint: Some(hint) }) => said += &format!("; {hint}"),
            Some(Rejection::SignAgain) => said += "; its signature had gone out of date",
            _ => {}
        }
        let error = Error::new(kind, said)
            .with_outcome(match is_refused {
                true => Outcome::Refused,
                false => Outcome::Unknown,
            })
            .with_limit(
                throttle.and_then(|throttle| throttle.bucket),
                refusal.retry_after,
            )
            .with_reply(reply, refusal.code);
        (error, failure)
    }

    /// What the call sends that no error or report may show.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (self.authorizer.secrets()).chain(self.sender.secret_headers(self.request).map(Cow::from))
    }
}

/// A call that has waited no longer than this has only just been checked.
const BRIEF: Duration = Duration::from_millis(1);
const INTERRUPTED: Failure = Failure::Interrupted {
    retry_after: Duration::ZERO,
};

fn local(error: Error) -> (Error, Failure) {
    (error, Failure::Final)
}

/// The error to report once `latest` has followed `earlier`: it must not claim less than has happened.
fn after(earlier: Error, latest: Error, is_read: bool) -> Error {
    match (earlier.outcome(), latest.outcome()) {
        (outcome, Outcome::NeverSent) if latest.kind() == ErrorKind::Superseded => {
            latest.with_outcome(outcome)
        }
        // The 401 of a signature that had gone out of date would read as a bad key.
        (Outcome::Refused, Outcome::NeverSent)
            if earlier.status() == Some(StatusCode::UNAUTHORIZED) =>
        {
            latest.with_outcome(Outcome::Refused)
        }
        (Outcome::NeverSent, _) => latest,
        (_, Outcome::NeverSent) => earlier,
        (Outcome::Unknown, _) if !is_read => latest.with_outcome(Outcome::Unknown),
        _ => latest,
    }
}
