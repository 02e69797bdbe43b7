//! HTTP: one request in, one bounded reply out. Nothing here retries or redirects.

use std::{net::IpAddr, time::Duration};

use bytes::Bytes;
use percent_encoding::percent_decode_str;
use reqwest::{
    Url,
    header::{CONTENT_LENGTH, HeaderMap, HeaderValue},
};

use crate::{Api, Error, ErrorKind, Method, Outcome, Request};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A stalled call holds its weight and its agent key, so the exchange gets less time than other APIs.
const NEXUS_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(60);
/// Below the time after which load balancers close idle connections, which would leave a write's outcome unknown.
const IDLE_TIMEOUT: Duration = Duration::from_secs(25);
const MAX_REPLY_BYTES: usize = 64 << 20;

type Configure = Box<dyn Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send>;

/// The user's settings for a transport.
pub(crate) struct HttpSettings {
    pub configure: Vec<Configure>,
    pub max_reply_bytes: usize,
}

impl Default for HttpSettings {
    fn default() -> Self {
        Self {
            configure: Vec::new(),
            max_reply_bytes: MAX_REPLY_BYTES,
        }
    }
}

/// Where a request finds its connection.
#[derive(Clone, Copy)]
pub(crate) enum Pool {
    Main,
    /// Cancels have connections of their own, so that busy ones never cost them a handshake.
    Cancels,
    /// A new connection each time: it takes no warm one from a call, and cannot have died while idle.
    #[cfg(feature = "ws")]
    Fresh,
}

pub(crate) struct Transport {
    /// By [`Pool`].
    pools: Vec<reqwest::Client>,
    base: Url,
    is_private: bool,
    max_reply_bytes: usize,
}

impl Transport {
    pub fn new(api: Api, base_url: &str, settings: HttpSettings) -> Result<Self, Error> {
        let base = parse_base(base_url)?;
        // This does nothing if the program has installed a provider, as one that wants post-quantum key exchange does.
        #[allow(
            deprecated,
            reason = "ring builds in seconds and keeps the dependency tree small"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let main = connections(api, &base, &settings, Pool::Main)?;
        let beside = |pool| match api.nexus {
            true => connections(api, &base, &settings, pool),
            false => Ok(main.clone()),
        };
        Ok(Self {
            pools: vec![
                main.clone(),
                beside(Pool::Cancels)?,
                #[cfg(feature = "ws")]
                beside(Pool::Fresh)?,
            ],
            is_private: base.scheme() == "https" || is_loopback(&base),
            base,
            max_reply_bytes: settings.max_reply_bytes,
        })
    }

    /// The scheme, host and port.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// Whether what is sent stays out of others' sight.
    pub fn is_private(&self) -> bool {
        self.is_private
    }

    fn prefix(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }

    /// The URL of `path`, unless URL rules would turn it into another path.
    pub fn url(&self, path: &str, query: &str) -> Result<Url, Error> {
        let mut url = self.base.clone();
        match self.prefix() {
            "" => url.set_path(path),
            prefix => url.set_path(&[prefix, path].concat()),
        }
        let sent = url.path().strip_prefix(self.prefix());
        if !sent.is_some_and(|sent| {
            sent == path || percent_decode_str(sent).eq(percent_decode_str(path))
        }) {
            return Err(Error::new(
                ErrorKind::Invalid,
                "the path would reach another route: it has a `.` or `..` segment",
            ));
        }
        if !query.is_empty() {
            url.set_query(Some(query));
        }
        Ok(url)
    }

    /// The path of one of this transport's URLs as the server checks it, without the base's prefix.
    pub fn signed_path<'u>(&self, url: &'u Url) -> &'u str {
        &url.path()[self.prefix().len()..]
    }

    /// Returns as soon as the status and headers are in.
    pub async fn send(
        &self,
        request: reqwest::Request,
        pool: Pool,
    ) -> Result<reqwest::Response, Error> {
        self.pools[pool as usize]
            .execute(request)
            .await
            .map_err(transport_error)
    }

    pub async fn read_body(&self, reply: &mut reqwest::Response) -> Result<Bytes, Error> {
        let (mut chunks, mut size) = (Chunks::default(), 0usize);
        while let Some(chunk) = reply.chunk().await.map_err(transport_error)? {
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

fn connections(
    api: Api,
    base: &Url,
    settings: &HttpSettings,
    pool: Pool,
) -> Result<reqwest::Client, Error> {
    let mut headers = HeaderMap::new();
    if api.nexus
        && let Ok(version) =
            HeaderValue::try_from(format!("v{}", api.version.trim_start_matches('v')))
    {
        headers.insert("x-nexus-api-version", version);
    }
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("nexusgen/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(if api.nexus { NEXUS_TIMEOUT } else { TIMEOUT })
        .pool_idle_timeout(IDLE_TIMEOUT);
    if api.nexus {
        // Even if another crate turns on HTTP/2: a cancel needs a connection of its own, and a socket an upgrade.
        builder = builder.http1_only();
    }
    if is_loopback(base) {
        // A proxy from the environment would carry plain-text credentials off this machine.
        builder = builder.no_proxy();
    }
    if base.scheme() == "http" {
        // No need to read the system's roots, or to have any.
        builder = builder.tls_certs_only([]);
    }
    let builder =
        (settings.configure.iter()).fold(builder, |builder, configure| configure(builder));
    let builder = match pool {
        Pool::Main | Pool::Cancels => builder,
        #[cfg(feature = "ws")]
        Pool::Fresh => builder.pool_max_idle_per_host(0),
    };
    builder
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .build()
        .map_err(|cause| {
            Error::new(ErrorKind::Invalid, "the HTTP settings cannot be used").with_source(cause)
        })
}

/// `request` with everything but its credentials.
pub(crate) fn unsigned(request: &Request, url: Url) -> reqwest::Request {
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
    let mut http = reqwest::Request::new(method, url);
    // Room for credentials and defaults, so that the map never grows.
    let headers = http.headers_mut();
    headers.reserve(request.headers.len() + 8);
    for (name, value) in &request.headers {
        headers.append(name, value.clone());
    }
    match &request.body {
        Some(body) if !body.is_empty() => *http.body_mut() = Some(body.clone().into()),
        // Gateways refuse these without a length.
        _ if matches!(
            request.operation.method,
            Method::Post | Method::Put | Method::Patch
        ) =>
        {
            headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        _ => {}
    }
    http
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
            self.joined
                .extend_from_slice(&std::mem::take(&mut self.first));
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

fn transport_error(cause: reqwest::Error) -> Error {
    let (outcome, why) = match cause.is_connect() {
        true => (Outcome::NeverSent, "cannot connect"),
        false if cause.is_timeout() => (Outcome::Unknown, "no whole answer came in time"),
        false => (
            Outcome::Unknown,
            "the connection failed before the whole answer came",
        ),
    };
    // The URL may hold a key or a token.
    Error::new(ErrorKind::Transport, why)
        .with_outcome(outcome)
        .with_source(cause.without_url())
}

/// The text is never echoed, since it may hold a password.
fn parse_base(text: &str) -> Result<Url, Error> {
    let invalid = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Invalid, format_args!("the base URL {why}"))
    };
    let url = Url::parse(text)
        .map_err(|cause| invalid(&format_args!("is not an absolute URL: {cause}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(invalid(&"must start with https:// or http://"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(invalid(
            &"must not hold a user or password; pass them as credentials",
        ));
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(invalid(&"must not have a query or a fragment"));
    }
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_the_prefix_and_cannot_leave_its_route() {
        let api = Api {
            version: "1",
            nexus: true,
            metered: true,
        };
        let transport =
            Transport::new(api, "http://127.0.0.1:1/v1/", HttpSettings::default()).unwrap();
        for (path, query, want) in [
            ("/orders", "", Some("http://127.0.0.1:1/v1/orders")),
            (
                "/a%2Fb/",
                "x=1+2",
                Some("http://127.0.0.1:1/v1/a%2Fb/?x=1+2"),
            ),
            ("/orders/.", "", None),
            ("/orders/x/..", "", None),
            ("/orders/%2e%2E/%2e%2e", "", None),
        ] {
            assert_eq!(
                transport.url(path, query).ok().as_ref().map(Url::as_str),
                want,
                "{path}"
            );
        }
    }

    #[test]
    fn only_this_machine_counts_as_loopback() {
        for (host, want) in [
            ("localhost", true),
            ("127.8.0.1", true),
            ("[::1]", true),
            ("localhost.example", false),
            ("127.0.0.1.example", false),
        ] {
            assert_eq!(
                is_loopback(&Url::parse(&format!("http://{host}/")).unwrap()),
                want,
                "{host}"
            );
        }
    }
}
