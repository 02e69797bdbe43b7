//! The one error type of every call.

use std::{error::Error as StdError, fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::StatusCode;

use crate::{Bucket, Operation, Response};

/// What became of a failed call: the first thing to ask before sending it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It did not leave this process.
    NeverSent,
    /// The server turned it down and did nothing.
    Refused,
    /// It may have been carried out. Read the state before repeating it.
    Unknown,
    /// The server reported success, but the reply does not fit the document, or what had to follow it failed.
    Accepted,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NeverSent => "never sent",
            Self::Refused => "refused",
            Self::Unknown => "outcome unknown",
            Self::Accepted => "accepted",
        })
    }
}

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument cannot be used.
    Invalid,
    /// A credential is malformed, missing or not allowed, or its signer failed.
    Credentials,
    /// The call could not be sent within `max_wait`.
    WaitExceeded,
    /// A later cancel-all would have cancelled this order, so it was withheld.
    Superseded,
    /// An order that a cancel-all should have ended may still rest. The message names it.
    OrderMayRest,
    /// The connection failed or timed out.
    Transport,
    /// A bucket on the server was empty, and the call could wait no longer.
    RateLimited,
    /// The account or address has all the sockets or subscriptions that it may.
    Ceiling,
    /// The server answered with any other status outside 2xx.
    Status,
    /// The reply is too large or does not fit the document.
    Decode,
}

/// A failed call or a bad setting. Neither `Display` nor `Debug` shows a secret.
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    outcome: Outcome,
    operation: Option<&'static Operation>,
    message: String,
    code: Option<String>,
    bucket: Option<Bucket>,
    retry_after: Option<Duration>,
    response: Option<Response<Bytes>>,
    source: Option<Arc<dyn StdError + Send + Sync>>,
}

impl Error {
    /// An argument that is refused before anything is sent.
    pub fn invalid(operation: &'static Operation, why: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, why).during(operation)
    }

    /// A successful reply that cannot be decoded.
    pub fn decode(
        operation: &'static Operation,
        reply: Response<Bytes>,
        why: impl fmt::Display,
    ) -> Self {
        Self::new(
            ErrorKind::Decode,
            format_args!("cannot decode the reply: {why}"),
        )
        .during(operation)
        .with_outcome(Outcome::Accepted)
        .with_reply(reply, None)
    }

    /// An error of a call that was never sent.
    pub fn new(kind: ErrorKind, why: impl fmt::Display) -> Self {
        // Room for most messages, since a bot that never waits may be turned away in a tight loop.
        let mut message = String::with_capacity(80);
        _ = fmt::write(&mut message, format_args!("{why}"));
        Self(Arc::new(Details {
            kind,
            outcome: Outcome::NeverSent,
            operation: None,
            message,
            code: None,
            bucket: None,
            retry_after: None,
            response: None,
            source: None,
        }))
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Names the operation that failed.
    pub fn during(self, operation: &'static Operation) -> Self {
        self.edit(|details| details.operation = Some(operation))
    }

    /// Says what became of the call.
    pub fn with_outcome(self, outcome: Outcome) -> Self {
        self.edit(|details| details.outcome = outcome)
    }

    /// Adds the server's answer, and the error code in it.
    pub fn with_reply(self, reply: Response<Bytes>, code: Option<String>) -> Self {
        self.edit(|details| (details.response, details.code) = (Some(reply), code))
    }

    pub(crate) fn with_limit(self, bucket: Option<Bucket>, retry_after: Option<Duration>) -> Self {
        self.edit(|details| (details.bucket, details.retry_after) = (bucket, retry_after))
    }

    /// Adds the cause, which must show no secret.
    pub fn with_source(self, source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        self.edit(|details| details.source = Some(source.into().into()))
    }

    /// Whether the server may have acted.
    pub fn outcome(&self) -> Outcome {
        self.0.outcome
    }

    /// Why the call failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operation that was called.
    pub fn operation(&self) -> Option<&'static Operation> {
        self.0.operation
    }

    /// The server's whole answer, if there was one.
    pub fn response(&self) -> Option<&Response<Bytes>> {
        self.0.response.as_ref()
    }

    /// The answer's status.
    pub fn status(&self) -> Option<StatusCode> {
        Some(self.response()?.status)
    }

    /// The answer's body as it arrived.
    pub fn body(&self) -> Option<&[u8]> {
        Some(&self.response()?.body)
    }

    /// The server's error code, such as `InsufficientMargin`.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// The bucket that the server named, or the one that the call waited for in vain.
    pub fn bucket(&self) -> Option<Bucket> {
        let own = matches!(
            self.kind(),
            ErrorKind::WaitExceeded | ErrorKind::RateLimited
        );
        let operation = self.0.operation.filter(|_| own);
        (self.0.bucket).or(operation.map(|operation| operation.bucket))
    }

    /// How long the answer's `retry-after` asked the client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The answer's `x-request-id`, to quote to the server's operator.
    pub fn request_id(&self) -> Option<&str> {
        self.response()?.header("x-request-id")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operation) = self.0.operation {
            write!(f, "{} ({}): ", operation.id, self.0.outcome)?;
        }
        f.write_str(&self.0.message)?;
        match self.request_id() {
            Some(id) => write!(f, " [request {id}]"),
            None => Ok(()),
        }
    }
}

/// The message and its causes on one line, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)?;
        std::iter::successors(self.source(), |&cause| cause.source())
            .try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
