//! A request once it has been read, and a reply before it is written.

use bytes::Bytes;
use hyper::header::{HeaderName, HeaderValue};
use hyper::{HeaderMap, Method, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};

/// A request as the gateway sees it, with the base prefix removed.
pub struct Incoming<'a> {
    pub method: &'a Method,
    pub path: &'a str,
    pub query: &'a str,
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
    /// The body parsed; null if it is empty or not JSON.
    pub json: Value,
}

impl<'a> Incoming<'a> {
    pub fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The first query parameter of this name, decoded.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.query.as_bytes());
        pairs
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: Vec<(HeaderName, HeaderValue)>,
    pub body: Bytes,
}

/// What a handler gives: a success, or the error reply that cut it short.
pub type Handled = Result<Reply, Reply>;

impl Reply {
    pub fn new(status: u16, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let status = StatusCode::from_u16(status).expect("statuses are constants or were checked");
        let mut headers = Vec::with_capacity(8);
        headers.push((
            hyper::header::CONTENT_TYPE,
            HeaderValue::from_static(content_type),
        ));
        Self {
            status,
            headers,
            body: body.into(),
        }
    }

    pub fn json(status: u16, body: impl Serialize) -> Self {
        Self::new(
            status,
            "application/json",
            serde_json::to_vec(&body).expect("replies have string keys"),
        )
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::json(status, json!({ "code": code, "message": message }))
    }

    /// The 401 that looks the same whatever was wrong.
    pub fn unauthorized() -> Self {
        Self::json(401, json!({ "code": "UNAUTHORIZED" }))
    }

    /// Sets a header. Of two with one name, the later is sent.
    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        let value = HeaderValue::from_bytes(value.to_string().as_bytes())
            .expect("header values are plain text");
        self.headers.push((HeaderName::from_static(name), value));
        self
    }
}

/// A 200 with this body.
pub fn ok(body: impl Serialize) -> Handled {
    Ok(Reply::json(200, body))
}
