//! The constants that a generated client hands to the engine.

use std::{fmt, time::Duration};

/// One of the independent budgets that calls are charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bucket {
    /// Authenticated calls that belong nowhere else.
    Request,
    /// Placing, amending and previewing orders.
    Order,
    /// Cancelling orders.
    Cancel,
    /// Calls that need no credential, counted per address.
    Ip,
    /// Logging in, counted per address.
    Login,
    /// One that `[limits]` names in the settings.
    Named(&'static Window),
}

/// A budget over a period.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// Its name in the settings.
    pub name: &'static str,
    /// The most weight in one period.
    pub weight: u32,
    /// The period.
    pub per: Duration,
}

impl Bucket {
    /// Every bucket but the named ones.
    pub const ALL: [Self; 5] = [
        Self::Request,
        Self::Order,
        Self::Cancel,
        Self::Ip,
        Self::Login,
    ];

    /// Its name: in lower case, or as the settings have it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Order => "order",
            Self::Cancel => "cancel",
            Self::Ip => "ip",
            Self::Login => "login",
            Self::Named(window) => window.name,
        }
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// An HTTP method that OpenAPI can describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// `GET`
    Get,
    /// `PUT`
    Put,
    /// `POST`
    Post,
    /// `DELETE`
    Delete,
    /// `OPTIONS`
    Options,
    /// `HEAD`
    Head,
    /// `PATCH`
    Patch,
    /// `TRACE`
    Trace,
    /// `QUERY`
    Query,
    /// Any other, as it is sent.
    Other(&'static str),
}

impl Method {
    /// The upper-case name, as sent and signed.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Put => "PUT",
            Self::Post => "POST",
            Self::Delete => "DELETE",
            Self::Options => "OPTIONS",
            Self::Head => "HEAD",
            Self::Patch => "PATCH",
            Self::Trace => "TRACE",
            Self::Query => "QUERY",
            Self::Other(name) => name,
        }
    }

    /// Whether it changes nothing at the server.
    pub const fn is_read(self) -> bool {
        matches!(self, Self::Get | Self::Head | Self::Options | Self::Query)
    }
}

impl AsRef<str> for Method {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

/// A way to authenticate. The string in a variant is the scheme's name in the document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// A signature that the user's signer, or the API's own [`Authorizer`](crate::send::Authorizer), makes.
    Signed(&'static str),
    /// A bearer token, OAuth 2 and OpenID Connect included.
    Bearer(&'static str),
    /// A user name and password.
    Basic(&'static str),
    /// A key sent as it is.
    ApiKey {
        /// The scheme's name in the document.
        scheme: &'static str,
        /// Where the key travels.
        place: KeyPlace,
        /// The name of the header, query parameter or cookie.
        name: &'static str,
    },
}

/// Where an API key travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyPlace {
    /// In a header.
    Header,
    /// In the query string.
    Query,
    /// In a cookie.
    Cookie,
}

/// What the document says of one operation.
#[derive(Debug)]
pub struct Operation {
    /// Its `operationId`.
    pub id: &'static str,
    /// Its method.
    pub method: Method,
    /// Its path template.
    pub path: &'static str,
    /// Its cost, or the least cost where a formula applies.
    pub weight: u32,
    /// The budget that it is charged to.
    pub bucket: Bucket,
    /// Alternative sets of credentials. An empty set makes credentials optional.
    pub security: &'static [&'static [Scheme]],
    /// The networks that serve it; empty means all.
    pub networks: &'static [&'static str],
}

/// What the document says of the whole API.
#[derive(Clone, Copy, Debug)]
pub struct Api {
    /// Every way to authenticate that it defines.
    pub schemes: &'static [Scheme],
}
