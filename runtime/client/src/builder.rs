//! Builds a client for an API that needs nothing of its own.

use std::{fmt, marker::PhantomData, sync::Arc};

use crate::{Api, Credentials, Engine, Error, general::General, settings::Settings};

/// Builds a client of type `C`.
#[must_use]
pub struct ClientBuilder<C = Engine> {
    api: Api,
    settings: Settings,
    credentials: Vec<Credentials>,
    client: PhantomData<fn() -> C>,
}

impl<C: From<Engine>> ClientBuilder<C> {
    /// What a generated `Client::builder` calls.
    pub fn new(api: Api, base_url: String) -> Self {
        Self {
            api,
            settings: Settings::new(base_url),
            credentials: Vec::new(),
            client: PhantomData,
        }
    }

    /// Adds a credential. Each call uses one that its operation accepts.
    pub fn credentials(mut self, credentials: Credentials) -> Self {
        self.credentials.push(credentials);
        self
    }

    crate::builder_methods!();

    /// Checks the settings. This contacts no server and needs no tokio runtime.
    pub fn build(self) -> Result<C, Error> {
        let general = General::new(self.api, self.settings, self.credentials)?;
        Ok(Engine::new(Arc::new(general)).into())
    }
}

impl<C> fmt::Debug for ClientBuilder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("credentials", &self.credentials)
            .finish_non_exhaustive()
    }
}
