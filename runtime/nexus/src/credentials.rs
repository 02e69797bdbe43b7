//! What a user can authenticate with.

use std::fmt;

use super::token::{Token, TokenKind};
use crate::Error;

/// One way to authenticate. It is checked when made, never shown, and wiped when its last holder is dropped.
#[derive(Clone)]
pub struct Credentials(pub(super) Kind);

#[derive(Clone)]
pub(super) enum Kind {
    Token(Token),
    Hmac(std::sync::Arc<super::HmacKey>),
    #[cfg(feature = "agent")]
    Agents(Vec<super::SigningKey>),
    #[cfg(feature = "wallet")]
    Wallet(super::Wallet),
    #[cfg(feature = "wallet")]
    Actions(super::TradingActions),
}

impl Credentials {
    /// A bearer token, such as a Nexus session token, for every scheme that takes one.
    pub fn bearer(token: impl AsRef<str>) -> Result<Self, Error> {
        Self::token(TokenKind::Bearer, None, token.as_ref())
    }

    /// A bearer token for the one scheme that the document calls `scheme`.
    pub fn bearer_for(scheme: &str, token: impl AsRef<str>) -> Result<Self, Error> {
        Self::token(TokenKind::Bearer, Some(scheme), token.as_ref())
    }

    /// A user name and password.
    pub fn basic(user: impl AsRef<str>, password: impl AsRef<str>) -> Result<Self, Error> {
        Token::basic(user.as_ref(), password.as_ref()).map(|token| Self(Kind::Token(token)))
    }

    /// The key of the `apiKey` scheme that the document calls `scheme`.
    pub fn api_key(scheme: &str, key: impl AsRef<str>) -> Result<Self, Error> {
        Self::token(TokenKind::ApiKey, Some(scheme), key.as_ref())
    }

    fn token(kind: TokenKind, scheme: Option<&str>, text: &str) -> Result<Self, Error> {
        Token::new(kind, scheme, text).map(|token| Self(Kind::Token(token)))
    }
}

#[cfg(feature = "nexus")]
impl Credentials {
    /// A Nexus API key: its id, and its secret in hex.
    pub fn hmac(key_id: impl AsRef<str>, secret_hex: impl AsRef<str>) -> Result<Self, Error> {
        super::HmacKey::new(key_id.as_ref(), secret_hex.as_ref()).map(Self::from)
    }

    /// The API key in `NEXUS_API_KEY` and `NEXUS_API_SECRET`.
    pub fn from_env() -> Result<Self, Error> {
        let read = |name| {
            let value = std::env::var(name).map(zeroize::Zeroizing::new);
            value.map_err(|_| {
                super::credential_error(format_args!("{name} is not set, or is not text"))
            })
        };
        Self::hmac(&*read("NEXUS_API_KEY")?, &*read("NEXUS_API_SECRET")?).map_err(|why| {
            super::credential_error(format_args!("NEXUS_API_KEY and NEXUS_API_SECRET: {why}"))
        })
    }

    /// A Nexus operator's secret, for the `/admin` routes.
    pub fn admin(secret: impl AsRef<str>) -> Result<Self, Error> {
        Self::token(TokenKind::Admin, None, secret.as_ref())
    }
}

#[cfg(feature = "agent")]
impl Credentials {
    /// A registered agent's private key, in hex.
    pub fn agent(private_key_hex: impl AsRef<str>) -> Result<Self, Error> {
        Self::agents([super::SigningKey::from_hex(private_key_hex)?])
    }

    /// Registered agents of one account. Writes run side by side, and of two or more keys the last is kept for cancels.
    pub fn agents(keys: impl IntoIterator<Item = super::SigningKey>) -> Result<Self, Error> {
        let keys = Vec::from_iter(keys);
        if keys.is_empty() {
            return Err(super::credential_error(
                "a pool of agents needs at least one key",
            ));
        }
        Ok(Self(Kind::Agents(keys)))
    }
}

#[cfg(feature = "wallet")]
impl Credentials {
    /// The wallet that owns the account, for revoking agents.
    pub fn wallet(wallet: &super::Wallet) -> Self {
        Self(Kind::Wallet(wallet.clone()))
    }

    /// Has the client's agent keys sign order, margin and leverage writes as EIP-712 trading actions.
    pub fn trading_actions(actions: super::TradingActions) -> Self {
        Self(Kind::Actions(actions))
    }
}

impl From<super::HmacKey> for Credentials {
    fn from(key: super::HmacKey) -> Self {
        Self(Kind::Hmac(key.into()))
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("Credentials");
        match &self.0 {
            Kind::Token(token) => tuple.field(&token.kind),
            Kind::Hmac(key) => tuple.field(key),
            #[cfg(feature = "agent")]
            Kind::Agents(keys) => tuple.field(keys),
            #[cfg(feature = "wallet")]
            Kind::Wallet(wallet) => tuple.field(wallet),
            #[cfg(feature = "wallet")]
            Kind::Actions(actions) => tuple.field(actions),
        }
        .finish()
    }
}
