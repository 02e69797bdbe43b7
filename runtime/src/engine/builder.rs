//! The settings of a client.

use std::{fmt, marker::PhantomData, sync::Arc, time::Duration};

use super::{Engine, Shared};
use crate::{
    Api, Bucket, Credentials, Error, ErrorKind, Target,
    auth::Keyring,
    limiter::{Limiter, Limits},
    nexus::Sweeps,
    transport::{HttpSettings, Transport},
};

/// Builds a client of type `C`.
#[must_use]
pub struct ClientBuilder<C = Engine> {
    settings: Settings,
    client: PhantomData<fn() -> C>,
}

struct Settings {
    api: Api,
    target: Target,
    credentials: Vec<Credentials>,
    http: HttpSettings,
    limits: Limits,
    max_wait: Option<Duration>,
    same_owner: Option<Engine>,
    same_address: Option<Engine>,
    #[cfg(feature = "redis")]
    fleet: crate::fleet::FleetSettings,
}

impl<C: From<Engine>> ClientBuilder<C> {
    /// What a generated `Client::builder` calls.
    pub fn new(api: Api, target: Target) -> Self {
        let settings = Settings {
            api,
            target,
            credentials: Vec::new(),
            http: HttpSettings::default(),
            limits: Limits::default(),
            max_wait: None,
            same_owner: None,
            same_address: None,
            #[cfg(feature = "redis")]
            fleet: Default::default(),
        };
        Self {
            settings,
            client: PhantomData,
        }
    }

    /// Sends calls here instead. A path in it is kept in front of each call's path, and is not signed.
    pub fn base_url(mut self, url: impl AsRef<str>) -> Self {
        self.settings.target.base_url = url.as_ref().to_owned().into();
        self
    }

    /// Adds a credential. Each call uses one that its operation accepts, and agent keys add up to a pool.
    pub fn credentials(mut self, credentials: Credentials) -> Self {
        self.settings.credentials.push(credentials);
        self
    }

    /// How long after it is made a call may still be sent. The default is 10 s for orders and 60 s otherwise.
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.settings.max_wait = Some(max_wait);
        self
    }

    /// Spends at most this much weight a second from `bucket`, even where the server allows more.
    pub fn limit(mut self, bucket: Bucket, per_second: u32) -> Self {
        self.settings.limits.ceilings[bucket as usize] = Some(per_second);
        self
    }

    /// How many calls of one bucket may await their answers, each on a connection. The default is 200.
    pub fn max_in_flight(mut self, calls: u32) -> Self {
        self.settings.limits.max_in_flight = calls;
        self
    }

    /// The largest reply that is read. The default is 64 MiB.
    pub fn max_reply_bytes(mut self, bytes: usize) -> Self {
        self.settings.http.max_reply_bytes = bytes;
        self
    }

    /// Shares every budget but the key's own with `other`, a client of the same owner, under the limits set on `other`.
    pub fn share_owner(mut self, other: &Engine) -> Self {
        self.settings.same_owner = Some(other.clone());
        self
    }

    /// Shares the ip and login budgets with `other`, a client on the same address, under the limits set on `other`.
    pub fn share_address(mut self, other: &Engine) -> Self {
        self.settings.same_address = Some(other.clone());
        self
    }

    /// Shares every budget with the clients, in any process, that give the same Redis, network and `name`.
    ///
    /// The URL is `redis://[[user]:password@]host[:port][/db]`, or `rediss://` for TLS. The client joins at its first
    /// call, and carries on at an even share whenever Redis fails it.
    #[cfg(feature = "redis")]
    pub fn shared_budget(mut self, redis_url: &str, name: &str) -> Self {
        self.settings.fleet.meeting = Some((redis_url.to_owned().into(), name.to_owned()));
        self
    }

    /// How many members [`shared_budget`](Self::shared_budget) allows for until Redis has counted them. The default is 8.
    #[cfg(feature = "redis")]
    pub fn fleet_size(mut self, members: u32) -> Self {
        self.settings.fleet.size = members;
        self
    }

    /// Changes HTTP settings such as proxy, timeouts and roots. Redirects and reqwest's own retries stay off.
    pub fn http(
        mut self,
        configure: impl Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + 'static,
    ) -> Self {
        self.settings.http.configure.push(Box::new(configure));
        self
    }

    /// Checks the settings. This contacts no server and needs no tokio runtime.
    pub fn build(self) -> Result<C, Error> {
        self.settings.build().map(C::from)
    }
}

impl Settings {
    fn build(self) -> Result<Engine, Error> {
        let Self {
            api,
            target,
            credentials,
            http,
            limits,
            max_wait,
            same_owner,
            same_address,
            #[cfg(feature = "redis")]
            fleet,
        } = self;
        let invalid = |why: &str| Err(Error::new(ErrorKind::Invalid, why));
        if limits.max_in_flight == 0 || limits.ceilings.contains(&Some(0)) {
            return invalid("`limit` and `max_in_flight` must be at least 1");
        }
        let (same_owner, same_address) = (
            same_owner.as_ref().map(|e| &*e.0),
            same_address.as_ref().map(|e| &*e.0),
        );
        if same_owner
            .iter()
            .chain(&same_address)
            .any(|other| other.network != target.network)
        {
            return invalid(
                "clients on different networks have separate budgets and cannot share one",
            );
        }
        let transport = Transport::new(api, &target.base_url, http)?;
        let keyring = Keyring::new(&credentials, target.network, &transport)?;
        let sweeps = Sweeps::new(same_owner.map(|other| &other.sweeps), keyring.subaccount());
        let [owner, address] = [same_owner, same_address.or(same_owner)]
            .map(|other| other.map(|other| &other.limiter));
        let limiter = Limiter::new(api, &limits, owner, address);
        #[cfg(feature = "redis")]
        fleet.enlist(
            &limiter,
            target.network.unwrap_or(&transport.origin()),
            &credentials,
            address.is_some(),
        )?;
        Ok(Engine(Arc::new(Shared {
            api,
            network: target.network,
            transport,
            keyring,
            limiter,
            #[cfg(feature = "ws")]
            sockets: same_owner
                .map(|other| other.sockets.clone())
                .unwrap_or_default(),
            sweeps,
            max_wait,
        })))
    }
}

impl<C> fmt::Debug for ClientBuilder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("network", &self.settings.target.network)
            .field("credentials", &self.settings.credentials)
            .finish_non_exhaustive()
    }
}
