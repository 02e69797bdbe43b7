//! What `on_attempt` is told.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use reqwest::StatusCode;
use tokio::time::Instant;

use crate::{
    Error, Method, Outcome,
    seams::{Authorizer, Pacer},
    secrets::{STRUCK, strike},
    send_loop::{Attempted, Outgoing},
};

/// One attempt of a call, with secrets struck out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The `operationId`.
    pub operation: &'static str,
    /// 1 for a call's first attempt.
    pub number: u32,
    /// The HTTP method.
    pub method: Method,
    /// The call's own path and query, before credentials are added, and wherever a redirect or a link has led.
    pub target: String,
    /// From when the call was made until this attempt had its budget.
    pub wait: Duration,
    /// From then until it ended.
    pub latency: Duration,
    /// The answer's status, if there was one.
    pub status: Option<StatusCode>,
    /// What became of it. A success is [`Outcome::Accepted`].
    pub outcome: Outcome,
    /// The answer's `x-request-id`.
    pub request_id: Option<String>,
    /// JSON objects, lists and forms are shown, and of anything else the length.
    pub request_body: String,
    /// The same of the answer.
    pub reply_body: String,
    /// Why it failed.
    pub error: Option<String>,
}

/// Reports an attempt when dropped, so that one whose caller went away is reported too.
pub(crate) struct Report<'a, P: Pacer, A: Authorizer> {
    pub call: &'a Outgoing<'a, P, A>,
    pub number: u32,
    pub began: Instant,
    pub attempted: Option<Attempted>,
}

impl<P: Pacer, A: Authorizer> Report<'_, P, A> {
    fn target(&self) -> String {
        let (request, names) = (self.call.request, &self.call.sender.secret_names);
        let mut template = request.operation.path.split('/');
        let path = request.path.split('/').map(|segment| {
            let placeholder = template.next().and_then(|it| it.split(['{', '}']).nth(1));
            if placeholder.is_some_and(|name| names.has(name)) {
                STRUCK
            } else {
                segment
            }
        });
        let mark = if request.query.is_empty() { "" } else { "?" };
        Vec::from_iter(path).join("/") + mark + &names.strike_pairs(&request.query)
    }

    fn body(&self, bytes: &[u8], headers: &crate::HeaderMap) -> String {
        let names = &self.call.sender.secret_names;
        let is_form = (headers.get("content-type")).is_some_and(|it| {
            it.as_bytes()
                .starts_with(b"application/x-www-form-urlencoded")
        });
        let shown = match str::from_utf8(bytes) {
            Ok(text) if is_form || text.is_empty() => Some(names.strike_pairs(text)),
            Ok(text) if text.trim_start().starts_with(['{', '[']) => names.strike_json(text),
            _ => None,
        };
        shown.unwrap_or_else(|| format!("[{} bytes]", bytes.len()))
    }
}

impl<P: Pacer, A: Authorizer> Drop for Report<'_, P, A> {
    fn drop(&mut self) {
        let Outgoing {
            request,
            sender,
            departure,
            ..
        } = self.call;
        let (reply, error, outcome) = match &self.attempted {
            Some(Ok(reply)) => (Some(reply), None, Outcome::Accepted),
            Some(Err((error, _))) => (error.response(), Some(error), error.outcome()),
            None if departure.call_off_attempt() => (None, None, Outcome::NeverSent),
            None => (None, None, Outcome::Unknown),
        };
        let struck = |text| strike(text, self.call.secrets());
        let body = |bytes, headers| struck(self.body(bytes, headers));
        let attempt = Attempt {
            operation: request.operation.id,
            number: self.number,
            method: request.operation.method,
            target: struck(self.target()),
            wait: self.began - departure.made_at(),
            latency: self.began.elapsed(),
            status: reply.map(|reply| reply.status),
            outcome,
            request_id: reply.and_then(|reply| Some(reply.header("x-request-id")?.to_owned())),
            request_body: body(
                request.body.as_deref().unwrap_or_default(),
                &request.headers,
            ),
            reply_body: reply.map_or(String::new(), |reply| body(&reply.body, &reply.headers)),
            // A server's own words may hold a secret that only its name gives away, so they are left to the body.
            error: error.map(|error: &Error| match error.status() {
                Some(status) if !status.is_success() => status.to_string(),
                _ => format!("{error:?}"),
            }),
        };
        for observer in &sender.observers {
            // A log that fails must not cost the caller the answer to an order.
            _ = catch_unwind(AssertUnwindSafe(|| observer(&attempt)));
        }
    }
}
