//! Turns a request into HTTP, and reads a reply within its bound.

use std::{fmt, mem, sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, HeaderValue};

use crate::{
    BoxFuture, Error, ErrorKind, Method, Outcome, Request, Response,
    base_url::BaseUrl,
    departure::{Departure, Guard},
    http,
    transport::{Clock, Pool, Transport},
};

const MAX_WAIT: Duration = Duration::from_secs(60);

/// A client's way to its server.
pub struct Sender {
    pub(crate) transport: Box<dyn Transport>,
    pub(crate) base: BaseUrl,
    pub(crate) is_private: bool,
    pub(crate) max_reply_bytes: usize,
    pub(crate) max_wait: Option<Duration>,
}

impl Sender {
    /// Where calls go.
    pub fn base(&self) -> &BaseUrl {
        &self.base
    }

    /// The wall clock.
    pub fn clock(&self) -> Clock {
        self.transport.clock()
    }

    /// Fails unless what is sent stays out of others' sight.
    pub fn require_privacy(&self, kind: ErrorKind) -> Result<(), Error> {
        let why = "credentials and signatures go over plain HTTP to loopback only; use an https:// base URL";
        (self.is_private.then_some(())).ok_or_else(|| Error::new(kind, why))
    }

    /// Starts the time that `request` has. `default` applies where the user has set no `max_wait`, and is else 60 s.
    pub fn departure(
        &self,
        request: &Request,
        default: Option<Duration>,
        guard: Option<Arc<dyn Guard>>,
    ) -> Arc<Departure> {
        let max_wait = request.max_wait.or(self.max_wait).or(default);
        Departure::new(max_wait.unwrap_or(MAX_WAIT), self.clock(), guard)
    }

    /// Sends `http` as it is, with no budget and no retry. It resolves once the status and headers are in.
    pub fn send_once(
        &self,
        http: reqwest::Request,
        pool: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        self.transport.send(http, pool)
    }

    /// `request` with everything but its credentials and its body.
    pub(crate) fn unsigned(&self, request: &Request) -> Result<reqwest::Request, Error> {
        let method = match request.operation.method {
            Method::Get => reqwest::Method::GET,
            Method::Put => reqwest::Method::PUT,
            Method::Post => reqwest::Method::POST,
            Method::Delete => reqwest::Method::DELETE,
            Method::Options => reqwest::Method::OPTIONS,
            Method::Head => reqwest::Method::HEAD,
            Method::Patch => reqwest::Method::PATCH,
            Method::Trace => reqwest::Method::TRACE,
        };
        let url = self.base.join(&request.path, &request.query)?;
        let mut http = reqwest::Request::new(method, url);
        // Room for credentials and defaults, so that the map never grows.
        let headers = http.headers_mut();
        headers.reserve(request.headers.len() + 8);
        for (name, value) in &request.headers {
            headers.append(name, value.clone());
        }
        // Gateways refuse these without a length.
        if request.body.as_ref().is_none_or(Bytes::is_empty)
            && matches!(
                request.operation.method,
                Method::Post | Method::Put | Method::Patch
            )
        {
            headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        Ok(http)
    }

    /// The whole reply, and why its body is missing if it is.
    pub async fn read(&self, mut http: reqwest::Response) -> (Response<Bytes>, Option<Error>) {
        let body = self.read_body(&mut http).await;
        let mut reply = Response {
            status: http.status(),
            headers: mem::take(http.headers_mut()),
            body: Bytes::new(),
        };
        let unread = body.map(|body| reply.body = body).err();
        (reply, unread)
    }

    async fn read_body(&self, reply: &mut reqwest::Response) -> Result<Bytes, Error> {
        let (mut chunks, mut size) = (Chunks::default(), 0usize);
        while let Some(chunk) = reply.chunk().await.map_err(http::failed)? {
            size += chunk.len();
            if size > self.max_reply_bytes {
                let why = format!(
                    "the reply is over {} bytes; raise `max_reply_bytes` to read it",
                    self.max_reply_bytes
                );
                return Err(Error::new(ErrorKind::Decode, why).with_outcome(Outcome::Unknown));
            }
            chunks.push(chunk);
        }
        Ok(chunks.finish())
    }
}

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sender").field(&self.base.origin()).finish()
    }
}

/// Joins chunks, without a copy where there is only one.
#[derive(Default)]
struct Chunks {
    first: Bytes,
    joined: Vec<u8>,
}

impl Chunks {
    fn push(&mut self, chunk: Bytes) {
        if self.first.is_empty() && self.joined.is_empty() {
            self.first = chunk;
        } else {
            self.joined.extend_from_slice(&mem::take(&mut self.first));
            self.joined.extend_from_slice(&chunk);
        }
    }

    fn finish(self) -> Bytes {
        if self.joined.is_empty() {
            self.first
        } else {
            self.joined.into()
        }
    }
}
