//! Builds a Nexus client, and joins it to Redis if asked.

use std::{fmt, marker::PhantomData};

use nexusgen_client::{Error, send::Settings};
use nexusgen_nexus::{Api, Credentials, Exchange, Options};

/// Does what is left of a setting at `build`, where it can fail.
type Finish = Box<dyn FnOnce(&mut Options) -> Result<(), Error> + Send>;

/// Builds a client of type `C`.
#[must_use]
pub struct ClientBuilder<C = Exchange> {
    api: Api,
    network: &'static str,
    settings: Settings,
    options: Options,
    join_fleet: Option<Finish>,
    client: PhantomData<fn() -> C>,
}

impl<C: From<Exchange>> ClientBuilder<C> {
    /// What a generated `Client::builder` calls.
    pub fn new(api: Api, network: &'static str, base_url: &str) -> Self {
        Self {
            api,
            network,
            settings: Settings::new(base_url),
            options: Options::default(),
            join_fleet: None,
            client: PhantomData,
        }
    }

    /// Adds a credential. Each call uses one that its operation accepts, and agent keys add up to a pool.
    pub fn credentials(mut self, credentials: Credentials) -> Self {
        self.options.credentials.push(credentials);
        self
    }

    nexusgen_client::builder_methods!();

    /// Sends orders that are waiting, for budget or for a key, together as one batch. It is off by default.
    pub fn auto_batch(mut self, is_on: bool) -> Self {
        self.options.auto_batch = is_on;
        self
    }

    /// Shares budgets, limits and cancel-alls with `other`, a client of the same owner.
    pub fn share_owner(mut self, other: &Exchange) -> Self {
        self.options.same_owner = Some(other.clone());
        self
    }

    /// Shares the ip and login budgets with `other`, a client on the same address.
    pub fn share_address(mut self, other: &Exchange) -> Self {
        self.options.same_address = Some(other.clone());
        self
    }

    /// Shares every budget with the clients, in any process, that give the same Redis, network and `name`.
    ///
    /// The URL is `redis://[[user]:password@]host[:port][/db]`, or `rediss://` for TLS. The client joins at its first
    /// call, and follows the server's headers whenever Redis fails it.
    #[cfg(feature = "redis")]
    pub fn shared_budget(mut self, redis_url: &str, name: &str) -> Self {
        use nexusgen_client::{ErrorKind, Secret, send::tls_config};

        let (url, name) = (Secret::from(redis_url), name.trim().to_owned());
        let network = self.network;
        self.join_fleet = Some(Box::new(move |options| {
            let invalid = |why: &dyn fmt::Display| Error::new(ErrorKind::Invalid, why);
            if name.is_empty() {
                return Err(invalid(&"the name given to `shared_budget` is empty"));
            }
            let tls = || tls_config().map_err(|why| format!("{why:?}"));
            let fleet = nexusgen_redis::Fleet::new(url.expose(), &format!("{network}:{name}"), tls);
            let fleet = fleet.map_err(|why| invalid(&why))?;
            options.stores = Some(Box::new(move |bucket| fleet.bucket(bucket)));
            Ok(())
        }));
        self
    }

    /// Checks the settings. This contacts no server and needs no tokio runtime.
    pub fn build(mut self) -> Result<C, Error> {
        if let Some(join_fleet) = self.join_fleet {
            join_fleet(&mut self.options)?;
        }
        Exchange::new(self.api, self.network, self.settings, self.options).map(C::from)
    }
}

impl<C> fmt::Debug for ClientBuilder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("network", &self.network)
            .field("credentials", &self.options.credentials)
            .finish_non_exhaustive()
    }
}
