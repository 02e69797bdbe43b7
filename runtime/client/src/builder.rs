//! Builds a client for an API that needs nothing of its own.

use std::{fmt, marker::PhantomData, sync::Arc};

use crate::{
    Api, Bucket, Credentials, Engine, Error,
    general::{General, Options},
    settings::Settings,
};

const MAX_REDIRECTS: u32 = 10;

/// Builds a client of type `C`.
#[must_use]
pub struct ClientBuilder<C = Engine> {
    api: Api,
    settings: Settings,
    pub(crate) options: Options,
    client: PhantomData<fn() -> C>,
}

impl<C: From<Engine>> ClientBuilder<C> {
    /// What a generated `Client::builder` calls.
    pub fn new(api: Api, base_url: String) -> Self {
        Self {
            api,
            settings: Settings::new(base_url),
            options: Options {
                credentials: Vec::new(),
                sources: Vec::new(),
                buckets: Bucket::ALL.into(),
                max_redirects: MAX_REDIRECTS,
            },
            client: PhantomData,
        }
    }

    /// Adds a credential. Each call uses one that its operation accepts.
    pub fn credentials(mut self, credentials: Credentials) -> Self {
        self.options.credentials.push(credentials);
        self
    }

    /// Lets credentials go over plain HTTP, and past any proxy, if this is the base URL's host.
    pub fn allow_plain_http(mut self, host: &str) -> Self {
        self.settings.http.plain_host = Some(host.to_owned());
        self
    }

    /// How many redirects in a row a read follows. The default is 10.
    pub fn max_redirects(mut self, redirects: u32) -> Self {
        self.options.max_redirects = redirects;
        self
    }

    /// What a generated `Client::builder` calls with the buckets of `[limits]`.
    #[doc(hidden)]
    pub fn buckets(mut self, buckets: impl IntoIterator<Item = impl Into<Bucket>>) -> Self {
        (self.options.buckets).extend(buckets.into_iter().map(Into::into));
        self
    }

    crate::builder_methods!();

    /// Checks the settings. This contacts no server and needs no tokio runtime.
    pub fn build(self) -> Result<C, Error> {
        let general = General::new(self.api, self.settings, self.options)?;
        Ok(Engine::new(Arc::new(general)).into())
    }
}

impl<C> fmt::Debug for ClientBuilder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("credentials", &self.options.credentials)
            .finish_non_exhaustive()
    }
}
