//! What a user can authenticate with.

use std::{fmt, sync::Arc};

use nexusgen_client::{self as client, Error, ErrorKind};
use nexusgen_sign::HmacKey;

use crate::api::ADMIN_NAME;

/// One way to authenticate. It is checked when made, never shown, and wiped when its last holder is dropped.
#[derive(Clone)]
pub struct Credentials(pub(crate) Kind);

#[derive(Clone)]
pub(crate) enum Kind {
    Token(client::Credentials),
    Hmac(Arc<HmacKey>),
    #[cfg(feature = "agent")]
    Agents(Vec<crate::SigningKey>),
    #[cfg(feature = "wallet")]
    Wallet(crate::Wallet),
    #[cfg(feature = "wallet")]
    Actions(crate::TradingActions),
}

pub(crate) fn credential_error(why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Credentials, why)
}

pub(crate) fn held_twice() -> Error {
    credential_error(
        "a client holds one credential of each kind, agent keys aside; build a client for each",
    )
}

impl Credentials {
    /// A session token.
    pub fn bearer(token: impl AsRef<str>) -> Result<Self, Error> {
        client::Credentials::bearer(token).map(Self::from)
    }

    /// An API key: its id, and its secret in hex.
    pub fn hmac(key_id: impl AsRef<str>, secret_hex: impl AsRef<str>) -> Result<Self, Error> {
        let key = HmacKey::new(key_id.as_ref(), secret_hex.as_ref());
        key.map(Self::from).map_err(credential_error)
    }

    /// The API key in `NEXUS_API_KEY` and `NEXUS_API_SECRET`.
    pub fn from_env() -> Result<Self, Error> {
        let read = |name| {
            let value = std::env::var(name).map(zeroize::Zeroizing::new);
            value.map_err(|_| credential_error(format_args!("{name} is not set, or is not text")))
        };
        Self::hmac(&*read("NEXUS_API_KEY")?, &*read("NEXUS_API_SECRET")?).map_err(|why| {
            credential_error(format_args!("NEXUS_API_KEY and NEXUS_API_SECRET: {why}"))
        })
    }

    /// An operator's secret, for the `/admin` routes.
    pub fn admin(secret: impl AsRef<str>) -> Result<Self, Error> {
        // Checked alone first, since the word before it would hide an empty one.
        client::Credentials::bearer(&secret)?;
        let header = zeroize::Zeroizing::new(format!("Bearer {}", secret.as_ref().trim()));
        client::Credentials::api_key(ADMIN_NAME, &*header).map(Self::from)
    }
}

#[cfg(feature = "agent")]
impl Credentials {
    /// A registered agent's private key, in hex.
    pub fn agent(private_key_hex: impl AsRef<str>) -> Result<Self, Error> {
        Self::agents([crate::SigningKey::from_hex(private_key_hex)?])
    }

    /// Registered agents of one account. Writes run side by side, and of two or more keys the last is kept for cancels.
    pub fn agents(keys: impl IntoIterator<Item = crate::SigningKey>) -> Result<Self, Error> {
        let keys = Vec::from_iter(keys);
        if keys.is_empty() {
            return Err(credential_error("a pool of agents needs at least one key"));
        }
        Ok(Self(Kind::Agents(keys)))
    }
}

#[cfg(feature = "wallet")]
impl Credentials {
    /// The wallet that owns the account, for revoking agents.
    pub fn wallet(wallet: &crate::Wallet) -> Self {
        Self(Kind::Wallet(wallet.clone()))
    }

    /// Has the client's agent keys sign order, margin and leverage writes as EIP-712 trading actions.
    pub fn trading_actions(actions: crate::TradingActions) -> Self {
        Self(Kind::Actions(actions))
    }
}

impl From<client::Credentials> for Credentials {
    fn from(token: client::Credentials) -> Self {
        Self(Kind::Token(token))
    }
}

impl From<HmacKey> for Credentials {
    fn from(key: HmacKey) -> Self {
        Self(Kind::Hmac(key.into()))
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let held: &dyn fmt::Debug = match &self.0 {
            Kind::Token(token) => return token.fmt(f),
            Kind::Hmac(key) => key,
            #[cfg(feature = "agent")]
            Kind::Agents(keys) => keys,
            #[cfg(feature = "wallet")]
            Kind::Wallet(wallet) => wallet,
            #[cfg(feature = "wallet")]
            Kind::Actions(actions) => actions,
        };
        f.debug_tuple("Credentials").field(held).finish()
    }
}
