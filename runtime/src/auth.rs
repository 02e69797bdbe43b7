//! Credentials, and the headers that they put on a call.

#[cfg(feature = "wallet")]
mod action;
#[cfg(feature = "agent")]
mod agents;
mod credentials;
mod hmac;
#[cfg(feature = "agent")]
mod key;
#[cfg_attr(not(feature = "agent"), path = "auth/no_key_signers.rs")]
mod key_signers;
mod keyring;
#[cfg(feature = "agent")]
mod nonce;
mod signable;
mod token;
#[cfg(feature = "wallet")]
mod wallet;

#[cfg(feature = "agent")]
pub use self::key::{Address, Signature, Signer, SignerError, SigningKey};
#[cfg(feature = "wallet")]
pub use self::{
    action::TradingActions,
    wallet::{AgentGrant, Wallet},
};
pub use self::{credentials::Credentials, hmac::HmacKey, signable::Signable};
pub(crate) use self::{
    key_signers::Turn,
    keyring::{AuthPlan, Keyring},
};
use crate::{Error, ErrorKind};

fn credential_error(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Credentials, why)
}

fn held_twice() -> Error {
    credential_error(
        "a client holds one credential of each kind, agent keys aside; build a client for each",
    )
}
