//! What a client must know of the Nexus Exchange beyond its document: tiers and buckets, turns at agent keys,
//! cancel-all, batching and the trading helpers.
//!
//! It plugs into the send loop of [`client`]: `budgets` paces a call and `keyring` signs it, and `gateway` joins the
//! two. Around that, `trading` keeps orders from outliving a cancel-all, and batches those that wait. [`Exchange`] is the
//! way in.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "wallet")]
mod actions;
mod api;
mod arrivals;
mod batcher;
mod blocking;
mod budgets;
mod cancel_all;
mod credentials;
mod exchange;
mod gateway;
#[cfg(feature = "agent")]
mod key_signers;
mod keyring;
mod limits;
#[cfg(feature = "wallet")]
mod onboarding;
mod orders;
mod preflight;
mod route;
mod rules;
mod settle;
#[cfg(feature = "agent")]
mod signing_key;
mod tier;
mod trading;
#[cfg_attr(
    not(feature = "agent"),
    expect(dead_code, reason = "only secp256k1 keys take turns")
)]
mod turns;
mod until_empty;
#[cfg(feature = "wallet")]
mod wallet;

pub use nexusgen_client as client;
pub use nexusgen_sign as sign;

#[cfg(feature = "agent")]
pub use self::signing_key::{Address, Signature, Signer, SignerError, SigningKey};
#[cfg(feature = "wallet")]
pub use self::{
    actions::TradingActions,
    wallet::{AgentGrant, Wallet},
};
pub use self::{
    api::{ADMIN, AGENT, Api, Batch, HMAC, Operations, WALLET},
    blocking::run_apart,
    budgets::Stores,
    credentials::Credentials,
    exchange::{Exchange, Options, SocketCounts},
    preflight::Preflight,
    rules::{BrokenRule, Rounding, Rules},
    tier::{Polling, Tier},
    until_empty::CancelUntilEmpty,
};

/// A request exactly as it is sent, for signing it by hand.
pub type Signable<'a> = sign::Signable<'a, client::Method>;
