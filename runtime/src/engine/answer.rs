//! Reads an attempt's answer, and says what became of the call.

use std::{
    mem,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use reqwest::StatusCode;

use super::attempt::Call;
use crate::{
    Error, ErrorKind, Outcome, Response, error::Refusal, limiter::Permit, nexus::Route,
    retry::Failure,
};

impl Call<'_> {
    /// The reply, and why its body is missing if it is.
    pub(super) async fn read(
        &self,
        mut http: reqwest::Response,
    ) -> (Response<Bytes>, Option<Error>) {
        let body = self.shared.transport.read_body(&mut http).await;
        let mut reply = Response {
            status: http.status(),
            headers: mem::take(http.headers_mut()),
            body: Bytes::new(),
        };
        let unread = body.map(|body| reply.body = body).err();
        (reply, unread)
    }

    pub(super) async fn read_success(
        &self,
        http: reqwest::Response,
    ) -> Result<Response<Bytes>, (Error, Failure)> {
        let (reply, unread) = self.read(http).await;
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

    pub(super) fn classify(
        &self,
        permit: Permit<'_>,
        reply: Response<Bytes>,
        signer: Option<String>,
    ) -> (Error, Failure) {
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
            // The order exists already, and may have filled.
            StatusCode::CONFLICT if self.route.places_orders() => false,
            StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND | StatusCode::SEE_OTHER => {
                self.request.operation.method.is_read()
            }
            status => status.is_client_error() || status.is_redirection(),
        };
        let mut said = refusal.describe(&reply, self.shared.keyring.secrets(), now);
        said.extend(signer.map(|address| format!("; signed by {address}")));
        let error = Error::new(kind, said)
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
        let rate_limit = refusal
            .code
            .as_ref()
            .map(|code| code.eq_ignore_ascii_case("RATE_LIMIT_EXCEEDED"));
        match self.route {
            // Its cooldown has no code of its own.
            Route::Faucet => rate_limit != Some(true) || refusal.lane.is_none(),
            _ => self.shared.api.nexus && rate_limit == Some(false),
        }
    }
}
