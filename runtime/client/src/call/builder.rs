//! The request of a call, while its arguments and setters are being applied.

use std::fmt;
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;

use super::finite::to_json;
use super::style::{self, Escape, Style, append};
use super::{Pending, Reply, Undecodable};
use crate::{BoxFuture, Bytes, Engine, Error, Operation, Request};

/// A request being built. A bad argument is remembered, and fails the call as never sent.
#[derive(Clone)]
#[must_use]
pub struct Call {
    engine: Engine,
    pub(crate) request: Request,
    parameters: Vec<Parameter>,
    /// Kept apart from the headers, where a `content-type` of the caller's wins.
    pub(super) media_type: Option<HeaderValue>,
    problem: Option<String>,
}

/// A parameter as it will be written, kept by name so that setting it again replaces it.
#[derive(Clone)]
struct Parameter {
    location: Location,
    name: &'static str,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Location {
    Query,
    Cookie,
}

impl Call {
    /// Starts a call of `operation`.
    pub fn new(engine: &Engine, operation: &'static Operation) -> Self {
        Self {
            engine: engine.clone(),
            request: Request::new(operation),
            parameters: Vec::new(),
            media_type: None,
            problem: None,
        }
    }

    /// Fills in `{name}` in the path.
    pub fn path(self, name: &str, style: Style, value: &(impl Serialize + ?Sized)) -> Self {
        self.parameter(name, to_json(value), &|call, json| {
            style::fill_path(&mut call.request.path, name, style, json)
        })
    }

    /// Sets a query parameter.
    pub fn query(
        self,
        name: &'static str,
        style: Style,
        value: &(impl Serialize + ?Sized),
    ) -> Self {
        self.parameter(name, to_json(value), &|call, json| {
            call.set(Location::Query, name, style, Escape::All, json)
        })
    }

    /// Sets a query parameter that has `allowReserved`.
    pub fn reserved_query(
        self,
        name: &'static str,
        style: Style,
        value: &(impl Serialize + ?Sized),
    ) -> Self {
        self.parameter(name, to_json(value), &|call, json| {
            call.set(Location::Query, name, style, Escape::KeepReserved, json)
        })
    }

    /// Adds query text that is part of the operation's route, already percent-encoded.
    pub fn fixed_query(mut self, text: &str) -> Self {
        append(&mut self.request.query, "&", text);
        self
    }

    /// Adds a query parameter that the document lacks.
    pub fn extra_query(self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.parameter(name, to_json(value), &|call, json| {
            let text = style::expand(name, Style::FormExploded, Escape::All, json)?;
            append(&mut call.request.query, "&", &text);
            Ok(())
        })
    }

    /// Sets a cookie parameter.
    pub fn cookie(
        self,
        name: &'static str,
        style: Style,
        value: &(impl Serialize + ?Sized),
    ) -> Self {
        self.parameter(name, to_json(value), &|call, json| {
            call.set(Location::Cookie, name, style, Escape::Cookie, json)
        })
    }

    /// Sets a header parameter.
    pub fn styled_header(
        self,
        name: &str,
        style: Style,
        value: &(impl Serialize + ?Sized),
    ) -> Self {
        self.parameter(name, to_json(value), &|call, json| {
            call.set_header(name, &style::expand(name, style, Escape::None, json)?)
        })
    }

    /// Refuses the call if the query parameter `name` came out as nothing, as an empty list does.
    pub fn require(self, name: &str) -> Self {
        let mut parameters = self.parameters.iter();
        if parameters.any(|given| given.name == name && given.text.is_empty()) {
            return self.refuse(
                name,
                "is empty, and the call would mean something else without it",
            );
        }
        self
    }

    /// Refuses a call that has its `own` servers, if the client is built on another of the `document`'s.
    pub fn only_at(self, own: &[&str], document: &[&str]) -> Self {
        let is_base = |server: &&str| self.engine.0.base().is(server);
        // A server of `/` could be any host.
        let mut document = document.iter().filter(|server| **server != "/");
        if document.any(is_base) && !own.iter().any(is_base) {
            let why = format!("the call needs a client built on {}", own.join(" or "));
            return self.refuse("servers", why);
        }
        self
    }

    /// Sets a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        match self.set_header(name, value) {
            Ok(()) => self,
            Err(why) => self.refuse(&name.escape_debug().to_string(), why),
        }
    }

    /// Asks for the media types that the call can read.
    pub fn accept(mut self, media_types: &'static str) -> Self {
        let value = HeaderValue::from_static(media_types);
        self.request.headers.insert(header::ACCEPT, value);
        self
    }

    /// Sets a JSON body.
    pub fn json(self, media_type: &'static str, body: &(impl Serialize + ?Sized)) -> Self {
        match to_json(body) {
            Ok(json) => self.bytes(media_type, json.into()),
            Err(why) => self.refuse("body", why),
        }
    }

    /// Sets a body that is sent as it is.
    pub fn bytes(mut self, media_type: &'static str, body: Bytes) -> Self {
        self.media_type = Some(HeaderValue::from_static(media_type));
        self.request.body = Some(body);
        self
    }

    /// Charges `weight` in place of the operation's constant.
    pub fn weight(mut self, weight: u32) -> Self {
        self.request.weight = weight;
        self
    }

    /// Sets [`Request::settles`].
    pub fn settled(mut self) -> Self {
        self.request.settles = true;
        self
    }

    /// Bounds the wait for budget.
    pub fn max_wait(mut self, limit: Duration) -> Self {
        self.request.max_wait = Some(limit);
        self
    }

    /// Bounds each attempt.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.request.timeout = Some(limit);
        self
    }

    /// How long the call would wait for budget now.
    pub fn expected_wait(&self) -> Duration {
        self.engine.expected_wait(&self.request)
    }

    /// Sends the call when the result is awaited, and decodes a 2xx reply with `decode`.
    pub fn send<T>(self, decode: fn(&Reply) -> Result<T, Undecodable>) -> Pending<T> {
        Pending {
            operation: self.request.operation,
            execution: self.execute(),
            decode,
        }
    }

    /// The operation that is called.
    pub fn operation(&self) -> &'static Operation {
        self.request.operation
    }

    /// The query parameter `name` as it will be written, if it is set.
    #[cfg(feature = "pages")]
    pub(super) fn query_text(&self, name: &str) -> Option<&str> {
        let mut parameters = self.parameters.iter();
        let found =
            parameters.find(|given| given.location == Location::Query && given.name == name)?;
        Some(&found.text)
    }

    /// Sends the call when the result is awaited.
    pub fn execute(mut self) -> BoxFuture<Result<Reply, Error>> {
        let mut cookies = String::new();
        for parameter in &self.parameters {
            match parameter.location {
                Location::Query => append(&mut self.request.query, "&", &parameter.text),
                Location::Cookie => append(&mut cookies, "; ", &parameter.text),
            }
        }
        if !cookies.is_empty() {
            if let Some(own) = self.request.headers.get(header::COOKIE) {
                append(&mut cookies, "; ", &String::from_utf8_lossy(own.as_bytes()));
            }
            self = self.header(header::COOKIE.as_str(), &cookies);
        }
        if let Some(media_type) = self.media_type {
            let content_type = self.request.headers.entry(header::CONTENT_TYPE);
            content_type.or_insert(media_type);
        }
        match self.problem {
            None => self.engine.execute(self.request),
            Some(why) => {
                let error = Error::invalid(self.request.operation, why);
                Box::pin(std::future::ready(Err(error)))
            }
        }
    }

    fn parameter(
        mut self,
        name: &str,
        json: serde_json::Result<String>,
        apply: &dyn Fn(&mut Self, &str) -> Result<(), String>,
    ) -> Self {
        let json = json.map_err(|why| why.to_string());
        match json.and_then(|json| apply(&mut self, &json)) {
            Ok(()) => self,
            Err(why) => self.refuse(name, why),
        }
    }

    fn set(
        &mut self,
        location: Location,
        name: &'static str,
        style: Style,
        escape: Escape,
        json: &str,
    ) -> Result<(), String> {
        let text = style::expand(name, style, escape, json)?;
        self.parameters
            .retain(|given| given.location != location || given.name != name);
        self.parameters.push(Parameter {
            location,
            name,
            text,
        });
        Ok(())
    }

    fn set_header(&mut self, name: &str, value: &str) -> Result<(), String> {
        insert_header(&mut self.request.headers, name, value)
    }

    pub(super) fn refuse(mut self, what: &str, why: impl fmt::Display) -> Self {
        self.problem
            .get_or_insert_with(|| format!("`{what}`: {why}"));
        self
    }
}

/// Shows no argument, since any of them may be a secret.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("operation", &self.request.operation.id)
            .field("weight", &self.request.weight)
            .finish_non_exhaustive()
    }
}

/// Sets a header from text, or says what is wrong with it.
pub(crate) fn insert_header(
    headers: &mut HeaderMap,
    name: &str,
    value: &str,
) -> Result<(), String> {
    let name = HeaderName::try_from(name).map_err(|_| "is not a valid header name")?;
    if name == header::CONTENT_LENGTH || name == header::TRANSFER_ENCODING {
        return Err("follows from the body and cannot be set".into());
    }
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| "holds a line break or another character that a header cannot carry")?;
    // Any header may be a credential, and this keeps it out of `Debug` output.
    value.set_sensitive(true);
    let inserted = headers.try_insert(name, value);
    inserted.map_err(|_| "is one header too many")?;
    Ok(())
}

/// Borrows a list of `String`s or `&str`s as one type that serializes.
pub fn strs(list: &[impl AsRef<str>]) -> Vec<&str> {
    list.iter().map(AsRef::as_ref).collect()
}

/// Gives `base_url` the path of a document's relative server URL, unless it has one of its own.
pub fn or_base_path(base_url: String, path: &str) -> String {
    match reqwest::Url::parse(&base_url) {
        Ok(mut url) if url.path() == "/" => {
            url.set_path(path);
            url.into()
        }
        _ => base_url,
    }
}
