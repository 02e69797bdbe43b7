//! A signer of the user's own.

use std::{fmt, time::SystemTime};

use bytes::Bytes;
use reqwest::Url;

use crate::{
    BoxError, BoxFuture, Error, HeaderMap, Operation,
    call::insert_header,
    token::{credential_error, set_query},
};

pub(crate) type Signer = Box<dyn Fn(Signing) -> BoxFuture<Result<Signing, BoxError>> + Send + Sync>;

/// An attempt that has its budget and the client's credentials, and leaves once it is signed.
pub struct Signing {
    pub(super) operation: &'static Operation,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<Bytes>,
    pub(super) now: SystemTime,
    /// The names and values that the signer has set.
    pub(super) added: Vec<(String, String)>,
}

impl Signing {
    /// The operation, with its `id` and `method`.
    pub fn operation(&self) -> &'static Operation {
        self.operation
    }

    /// The whole URL, as it will be sent.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The percent-encoded query, without the `?`.
    pub fn query(&self) -> &str {
        self.url.query().unwrap_or_default()
    }

    /// The headers so far.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The body. It is empty if there is none, or it comes from a reader.
    pub fn body(&self) -> &[u8] {
        self.body.as_deref().unwrap_or_default()
    }

    /// When signing began.
    pub fn now(&self) -> SystemTime {
        self.now
    }

    /// Puts a parameter last in the query, in place of any of that name.
    pub fn set_query(&mut self, name: &str, value: impl fmt::Display) {
        let value = value.to_string();
        set_query(&mut self.url, name, &value);
        self.added.push((name.to_owned(), value));
    }

    /// Sets a header.
    pub fn set_header(&mut self, name: &str, value: impl fmt::Display) -> Result<(), Error> {
        let value = value.to_string();
        insert_header(&mut self.headers, name, &value)
            .map_err(|why| credential_error(format_args!("the header {name:?} {why}")))?;
        self.added.push((name.to_owned(), value));
        Ok(())
    }
}

impl fmt::Debug for Signing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Signing").field(&self.operation.id).finish()
    }
}
