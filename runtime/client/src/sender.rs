//! Turns a request into HTTP, and reads a reply within its bound.

use std::{fmt, mem, sync::Arc, time::Duration};

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderValue};

use crate::{
    BoxFuture, Error, ErrorKind, Method, Outcome, Request, Response,
    base_url::BaseUrl,
    departure::{Departure, FOREVER, Guard},
    http,
    secrets::SecretNames,
    settings::Observer,
    transport::{Clock, Pool, Transport},
};

const MAX_WAIT: Duration = Duration::from_secs(60);

/// A client's way to its server.
pub struct Sender {
    pub(crate) transport: Box<dyn Transport>,
    pub(crate) base: BaseUrl,
    pub(crate) is_private: bool,
    /// Whether the user has changed how connections are made.
    pub(crate) has_http_settings: bool,
    pub(crate) max_reply_bytes: usize,
    pub(crate) max_wait: Option<Duration>,
    pub(crate) headers: HeaderMap,
    pub(crate) observers: Vec<Observer>,
    pub(crate) secret_names: SecretNames,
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

    /// Sends one attempt of `request`.
    #[cfg_attr(not(feature = "streams"), allow(unused_variables))]
    pub(crate) fn send(
        &self,
        request: &Request,
        http: reqwest::Request,
        pool: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        #[cfg(feature = "streams")]
        if let Some(streaming) = &request.streaming {
            return streaming.send(self, http, pool);
        }
        self.send_once(http, pool)
    }

    /// Reads the answer to `request`, unless its caller will.
    #[cfg_attr(not(feature = "streams"), allow(unused_variables))]
    pub(crate) async fn receive(
        &self,
        request: &Request,
        http: reqwest::Response,
    ) -> (Response<Bytes>, Option<Error>) {
        #[cfg(feature = "streams")]
        if let Some(streaming) = &request.streaming {
            return Box::pin(streaming.receive(self, http)).await;
        }
        self.read(http).await
    }

    /// Where `request` goes.
    pub(crate) fn url(&self, request: &Request) -> Result<reqwest::Url, Error> {
        let own = self.base.join(&request.path, &request.query)?;
        let Some(location) = &request.location else {
            return Ok(own);
        };
        let url = own
            .join(location)
            .ok()
            .filter(|url| request.is_anonymous || self.base.is_origin_of(url));
        url.ok_or_else(|| {
            Error::new(
                ErrorKind::Invalid,
                "the server's link does not lead to the base URL's origin",
            )
        })
    }

    /// The credentials among the headers that the user has set.
    pub(crate) fn secret_headers<'a>(
        &'a self,
        request: &'a Request,
    ) -> impl Iterator<Item = &'a str> {
        (self.headers.iter().chain(&request.headers))
            .filter(|(name, _)| self.secret_names.has(name.as_str()))
            .filter_map(|(_, value)| value.to_str().ok()?.split_whitespace().last())
    }

    /// `request` with everything but its credentials and its body.
    pub(crate) fn unsigned(&self, request: &Request) -> Result<reqwest::Request, Error> {
        let method = (request.operation.method.as_str().parse())
            .map_err(|_| Error::new(ErrorKind::Invalid, "HTTP allows no such method"))?;
        let mut http = reqwest::Request::new(method, self.url(request)?);
        if let Some(timeout) = request.timeout {
            *http.timeout_mut() = Some(timeout.min(FOREVER));
        }
        // Room for credentials and defaults, so that the map never grows.
        let headers = http.headers_mut();
        headers.reserve(request.headers.len() + 8);
        for (name, value) in &request.headers {
            headers.append(name, value.clone());
        }
        for (name, value) in self.headers.iter().filter(|_| !request.is_anonymous) {
            headers.entry(name).or_insert_with(|| value.clone());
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
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(http::failed)? {
            if body.len() + chunk.len() > self.max_reply_bytes {
                let why = format!(
                    "the reply is over {} bytes; raise `max_reply_bytes` to read it",
                    self.max_reply_bytes
                );
                return Err(Error::new(ErrorKind::Decode, why).with_outcome(Outcome::Unknown));
            }
            // Most replies come in one piece, which needs no copy.
            if body.is_empty() && reply.content_length() == Some(0) {
                return Ok(chunk);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }
}

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sender").field(&self.base.origin()).finish()
    }
}
