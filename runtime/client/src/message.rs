//! A call and its answer, as plain data.

use std::{any::Any, fmt, pin::Pin, time::Duration};

use bytes::Bytes;
use reqwest::{StatusCode, header::HeaderMap};

use crate::{Operation, secrets::SecretNames};

/// A future that can be spawned.
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send + 'static>>;

/// Why a signer or a token provider failed.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// One call, encoded but not yet signed.
#[derive(Clone)]
pub struct Request {
    /// The operation that it calls.
    pub operation: &'static Operation,
    /// The percent-encoded path, without the base URL's prefix.
    pub path: String,
    /// The percent-encoded query, without the `?`.
    pub query: String,
    /// Headers other than credentials.
    pub headers: HeaderMap,
    /// The bytes to sign and send.
    pub body: Option<Bytes>,
    /// What the server will charge.
    pub weight: u32,
    /// Replaces the client's bound on waiting. Zero means now or never.
    pub max_wait: Option<Duration>,
    /// Asks an API that knows how to find out what became of the call, if its answer is lost.
    pub settles: bool,
    /// Replaces the client's bound on one attempt.
    pub timeout: Option<Duration>,
    /// A URL that the server gave, in place of `path` and `query` and relative to them.
    pub location: Option<String>,
    /// Whether it carries no credential and none of the client's headers. Only then may it go to another origin.
    pub is_anonymous: bool,
    /// Its upload or download, if either is streamed.
    #[cfg(feature = "streams")]
    pub streaming: Option<std::sync::Arc<crate::streaming::Streaming>>,
}

impl Request {
    /// A call with no arguments, whose path is still the template.
    pub fn new(operation: &'static Operation) -> Self {
        Self {
            operation,
            path: operation.path.to_owned(),
            query: String::new(),
            headers: HeaderMap::with_capacity(3),
            body: None,
            weight: operation.weight,
            max_wait: None,
            settles: false,
            timeout: None,
            location: None,
            is_anonymous: false,
            #[cfg(feature = "streams")]
            streaming: None,
        }
    }
}

/// Leaves out the arguments, which may hold secrets.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("operation", &self.operation.id)
            .field("weight", &self.weight)
            .finish_non_exhaustive()
    }
}

/// A body with the status and headers that it came with.
#[derive(Clone)]
pub struct Response<T> {
    /// The HTTP status.
    pub status: StatusCode,
    /// The HTTP headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: T,
}

impl<T> Response<T> {
    /// A header's value, if it is there and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// The header that the client adds to a reply that a link or a redirect led to, with its URL.
pub(crate) const FINAL_URL: &str = "x-final-url";

/// Shows only the length of an undecoded body, and no header that may hold a secret or a URL with one.
impl<T: fmt::Debug + 'static> fmt::Debug for Response<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut headers = self.headers.clone();
        for (name, value) in &mut headers {
            let is_url =
                ["link", "location", "content-location", FINAL_URL].contains(&name.as_str());
            value.set_sensitive(is_url || SecretNames::default().has(name.as_str()));
        }
        let mut response = f.debug_struct("Response");
        response
            .field("status", &self.status)
            .field("headers", &headers);
        match (&self.body as &dyn Any).downcast_ref::<Bytes>() {
            Some(bytes) => response.field("body", &format_args!("{} bytes", bytes.len())),
            None => response.field("body", &self.body),
        }
        .finish()
    }
}
