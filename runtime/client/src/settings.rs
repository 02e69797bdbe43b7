//! The settings that a client of any API has.

use std::time::Duration;

use crate::{
    Attempt, Bucket, Error, ErrorKind, HeaderMap,
    base_url::BaseUrl,
    call::insert_header,
    http::{Http, HttpSettings},
    secrets::SecretNames,
    sender::Sender,
    transport::Transport,
};

const MAX_REPLY_BYTES: usize = 64 << 20;

/// What `on_attempt` takes.
pub type Observer = Box<dyn Fn(&Attempt) + Send + Sync>;

/// What [`builder_methods`](crate::builder_methods) fills in.
pub struct Settings {
    /// What each operation's path is appended to.
    pub base_url: String,
    /// How connections are made.
    pub http: HttpSettings,
    /// What stands in for the network, if anything does.
    pub transport: Option<Box<dyn Transport>>,
    /// The user's own limits. A later one for a bucket replaces an earlier one.
    pub limits: Vec<(Bucket, u32)>,
    /// The user's bound on one bucket's calls in flight.
    pub max_in_flight: Option<u32>,
    /// The user's bound on waiting.
    pub max_wait: Option<Duration>,
    /// The largest reply that is read.
    pub max_reply_bytes: usize,
    /// The user's headers for every call.
    pub headers: Vec<(String, String)>,
    /// Who is told of each attempt.
    pub observers: Vec<Observer>,
    /// What they are not shown.
    pub secret_names: SecretNames,
}

impl Settings {
    /// The defaults.
    pub fn new(base_url: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            http: HttpSettings::default(),
            transport: None,
            limits: Vec::new(),
            max_in_flight: None,
            max_wait: None,
            max_reply_bytes: MAX_REPLY_BYTES,
            headers: Vec::new(),
            observers: Vec::new(),
            secret_names: SecretNames::default(),
        }
    }

    /// The user's own limit on `bucket`.
    pub fn limit(&self, bucket: Bucket) -> Option<u32> {
        let mut limits = self.limits.iter();
        Some(limits.rfind(|(limited, _)| *limited == bucket)?.1)
    }

    /// Checks the settings. This contacts no server and needs no tokio runtime.
    pub fn into_sender(self) -> Result<Sender, Error> {
        if self.max_in_flight == Some(0) || self.limits.iter().any(|&(_, limit)| limit == 0) {
            let why = "`limit` and `max_in_flight` must be at least 1";
            return Err(Error::new(ErrorKind::Invalid, why));
        }
        let base = BaseUrl::parse(&self.base_url)?;
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            insert_header(&mut headers, name, value).map_err(|why| {
                Error::new(
                    ErrorKind::Invalid,
                    format_args!("the header {name:?} {why}"),
                )
            })?;
        }
        let sender = Sender {
            is_private: base.is_tls() || self.http.is_trusted(&base),
            has_http_settings: !self.http.configure.is_empty(),
            transport: match self.transport {
                Some(transport) => transport,
                None => Box::new(Http::new(self.http, &base)?),
            },
            base,
            max_reply_bytes: self.max_reply_bytes,
            max_wait: self.max_wait,
            headers,
            observers: self.observers,
            secret_names: self.secret_names,
        };
        if (sender.headers.keys()).any(|name| sender.secret_names.has(name.as_str())) {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        Ok(sender)
    }
}

/// Expands to the methods that every client's builder has, inside the `impl` of a struct with a field `settings`.
///
/// They are inherent methods so that callers need import no trait.
#[doc(hidden)]
#[macro_export]
macro_rules! builder_methods {
    () => {
        /// Sends calls here instead. A path in it is kept in front of each call's path, and is not signed.
        pub fn base_url(mut self, url: impl AsRef<str>) -> Self {
            self.settings.base_url = url.as_ref().to_owned();
            self
        }

        /// How long after it is made a call may still be written, retries included.
        pub fn max_wait(mut self, max_wait: ::std::time::Duration) -> Self {
            self.settings.max_wait = Some(max_wait);
            self
        }

        /// Spends at most this much weight a second from `bucket`, even where the server allows more.
        pub fn limit(mut self, bucket: impl Into<$crate::Bucket>, per_second: u32) -> Self {
            self.settings.limits.push((bucket.into(), per_second));
            self
        }

        /// How many calls of one bucket may await their answers, each on a connection.
        pub fn max_in_flight(mut self, calls: u32) -> Self {
            self.settings.max_in_flight = Some(calls);
            self
        }

        /// The largest reply that is read. The default is 64 MiB.
        pub fn max_reply_bytes(mut self, bytes: usize) -> Self {
            self.settings.max_reply_bytes = bytes;
            self
        }

        /// Sends this header with every call that does not set it itself.
        pub fn header(mut self, name: &str, value: &str) -> Self {
            self.settings.headers.push((name.into(), value.into()));
            self
        }

        /// Calls `observer` as each attempt ends. It runs on the call's task, so it should not block.
        pub fn on_attempt(
            mut self,
            observer: impl Fn(&$crate::Attempt) + Send + Sync + 'static,
        ) -> Self {
            self.settings.observers.push(Box::new(observer));
            self
        }

        /// Strikes the values of properties, parameters and headers with this name out of what `on_attempt` sees.
        pub fn secret_name(mut self, name: &str) -> Self {
            self.settings.secret_names.0.push(name.into());
            self
        }

        /// Changes HTTP settings such as proxy, timeouts and roots. reqwest's own redirects and retries stay off.
        pub fn http(
            mut self,
            configure: impl Fn($crate::reqwest::ClientBuilder) -> $crate::reqwest::ClientBuilder
            + Send
            + 'static,
        ) -> Self {
            self.settings.http.configure.push(Box::new(configure));
            self
        }

        /// Sends calls through `transport` and not over the network, as a simulation does.
        pub fn transport(mut self, transport: impl $crate::send::Transport) -> Self {
            self.settings.transport = Some(Box::new(transport));
            self
        }
    };
}
