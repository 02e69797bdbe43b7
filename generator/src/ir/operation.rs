//! One operation: what is sent, what comes back and who may call it.

use std::fmt;

use super::{Body, Cost, Events, Pagination, Parameter, Payload, Place, Response, ShortName};

/// An operation, with its Rust names settled.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The `operationId`, or a name made from the route if there is none.
    pub id: String,
    /// The HTTP method.
    pub method: Method,
    /// The key under `paths`.
    pub path: String,
    /// The path and query as they are sent.
    pub route: Route,
    /// The names of what is generated for it.
    pub names: Names,
    /// The summary and the description.
    pub docs: String,
    /// Whether the document advises against it.
    pub deprecated: bool,
    /// What a call is charged.
    pub cost: Cost,
    /// Alternatives, each a set of credentials that go together. An empty set needs none.
    /// Each comes before those that are part of it.
    pub security: Vec<Vec<Scheme>>,
    /// The networks that serve it, or none for all of them.
    pub networks: Vec<String>,
    /// Its own servers, if they are not the document's.
    pub servers: Vec<String>,
    /// Path parameters in the order of the path, then query, header and cookie parameters.
    pub parameters: Vec<Parameter>,
    /// The request body.
    pub body: Option<Body>,
    /// The replies that decode to a value.
    pub successes: Vec<Response>,
    /// The others: exact statuses, then ranges, then the default.
    pub failures: Vec<Response>,
    /// The `accept` header: the media types of the successes that a call can read.
    pub accept: Option<String>,
    /// Media types under which a success is JSON of another schema than the one that a call reads.
    pub other_json: Vec<String>,
    /// The member of an object in which a success may arrive wrapped.
    pub envelope: Option<String>,
    /// How to walk its pages.
    pub pagination: Option<Pagination>,
    /// The events that a success may come as.
    pub events: Option<Events>,
    /// The names of the methods that give way to its setters.
    pub added: AddedMethods,
    /// Whether it is a socket that the runtime opens, and so has no method.
    pub socket: bool,
}

impl Operation {
    /// What awaiting a call gives.
    pub fn output(&self) -> Output<'_> {
        let payloads = || self.successes.iter().map(|response| &response.payload);
        let mut bodies = payloads().filter(|payload| **payload != Payload::Empty);
        match bodies.next() {
            None => Output::One(&Payload::Empty),
            Some(first) if bodies.any(|other| other != first) => Output::Several,
            Some(first) if payloads().all(|other| other == first) => Output::One(first),
            Some(first) => Output::Optional(first),
        }
    }
}

/// What awaiting a call gives.
#[derive(Clone, Copy, Debug)]
pub enum Output<'a> {
    /// The same for every success.
    One(&'a Payload),
    /// An `Option`, since some successes have no body.
    Optional(&'a Payload),
    /// An enum with a variant for each status.
    Several,
}

/// The Rust names of an operation.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The file under `ops/`.
    pub module: String,
    /// The method of `Client`.
    pub method: String,
    /// The call, such as `FetchFills`.
    pub call: String,
    /// The enum of its successes, if they differ in type.
    pub reply: String,
    /// The enum of its failures.
    pub error: String,
}

/// The methods of a call that have another name where a setter has theirs.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "each is the usual name of its method")]
pub struct AddedMethods {
    pub query: String,
    pub timeout: String,
    pub items: String,
    pub events: String,
    /// Only under `[limits]`.
    pub weight: Option<String>,
    /// Only where a success may be a file or a text.
    pub bytes_stream: Option<String>,
}

/// Where a request goes.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// The percent-encoded path, with its `{placeholders}`.
    pub template: String,
    /// Percent-encoded query text that every call sends.
    pub query: String,
}

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the names are HTTP's")]
pub enum Method {
    Get,
    Put,
    Post,
    Delete,
    Options,
    Head,
    Patch,
    Trace,
    Query,
    Other(ShortName),
}

impl Method {
    /// Every method that a path item can have.
    pub const ALL: [Self; 9] = [
        Self::Get,
        Self::Put,
        Self::Post,
        Self::Delete,
        Self::Options,
        Self::Head,
        Self::Patch,
        Self::Trace,
        Self::Query,
    ];

    /// The name as it is sent.
    pub fn as_str(&self) -> &str {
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
            Self::Other(name) => name.as_str(),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A kind of credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scheme {
    /// The key under `securitySchemes`.
    pub name: String,
    /// How it is sent.
    pub kind: SchemeKind,
}

/// How a credential is sent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SchemeKind {
    /// A Nexus API key, which signs each request.
    Hmac,
    /// A Nexus agent key.
    Agent,
    /// A signature by a Nexus account's own wallet.
    Wallet,
    /// The Nexus operator's token.
    Admin,
    /// Whatever the user's signer adds.
    Signer,
    /// A bearer token, from OAuth 2 and OpenID Connect too.
    Bearer,
    /// A user name and password.
    Basic,
    /// A value sent as it is, under this name, in a header, the query or a cookie.
    ApiKey(Place, String),
}
