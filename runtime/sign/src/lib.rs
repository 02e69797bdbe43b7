//! The Nexus Exchange's signatures and nonces, as functions of bytes and time, for any HTTP client.
//!
//! Describe the request exactly as it will be sent, and put the headers that come back on it:
//!
//! ```
//! use nexusgen_sign::{HmacKey, Signable};
//!
//! # fn main() -> Result<(), nexusgen_sign::Error> {
//! let key = HmacKey::new("nx_example", &"07".repeat(32))?;
//! let request = Signable { method: http::Method::GET, path: "/fills", query: "limit=100", body: b"" };
//!
//! let headers = http::HeaderMap::from_iter(key.headers(&request, 1_700_000_000_000));
//! assert_eq!(headers["x-timestamp"], "1700000000000");
//! assert_eq!(headers["x-signature"].len(), 64);
//! # Ok(()) }
//! ```
//!
//! The path is the one in the API's document, without a base prefix such as `/v1`. A timestamp is good for 30 s, so
//! sign after any wait, and sign each attempt afresh. `examples/headers.rs` signs one order in each way.
//!
//! | Credential | Start from | Feature |
//! |---|---|---|
//! | API key | [`HmacKey`] | |
//! | Agent key | `agent::digest`, `agent::headers` and [`Nonces`] | `agent` |
//! | Wallet: login, registering and revoking agents | `wallet` | `wallet` |
//! | Trading actions | `action::Action` | `wallet` |
//!
//! What a secp256k1 key signs is given as a digest, so the key may be a `PrivateKey` in memory or live in a KMS, whose
//! answer `Signature::from_external` completes.
//!
//! Nothing here reads a clock or does I/O. There is no cryptography of its own: it hashes with `sha2`, `hmac` and
//! `sha3`, and signs with libsecp256k1.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "wallet")]
pub mod action;
#[cfg(feature = "agent")]
pub mod agent;
mod error;
mod header;
mod hex;
mod hmac;
#[cfg(feature = "agent")]
mod key;
mod nonce;
mod route;
mod signable;
#[cfg(feature = "wallet")]
pub mod wallet;

#[cfg(feature = "agent")]
pub use self::key::{Address, ExternalSignature, PrivateKey, Signature};
pub use self::{
    error::Error,
    header::{Header, Stamp},
    hmac::HmacKey,
    nonce::Nonces,
    route::{ActionKind, bare_path},
    signable::Signable,
};
