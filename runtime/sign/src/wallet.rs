//! What an account's own wallet signs: logging in, and registering and revoking agents.

use std::borrow::Cow;

pub use alloy_sol_types::{self, Eip712Domain, SolStruct};

use alloy_primitives::{B256, U256, eip191_hash_message, keccak256};
use alloy_sol_types::sol;
use http::HeaderName;

use crate::{Address, Header, Signature};

/// The chain that the server assumes when a request names none.
pub const CHAIN_ID: u64 = 20_056;
/// The text that a wallet signs to log in. It has no nonce, so the signature never expires.
pub const LOGIN_MESSAGE: &str = "Sign in to Nexus Exchange";

sol! {
    struct RegisterAgent { address agent; uint64 expiresAt; uint64 nonce; }
    struct RevokeAgentKey { address account; address agent; uint64 nonce; }
}

mod with_terms {
    alloy_sol_types::sol! {
        struct RegisterAgent { address agent; uint64 expiresAt; uint64 nonce; uint32 termsVersion; }
    }
}

/// The exchange's EIP-712 domain. Messages about agents are salted with the network, and others are not.
pub const fn domain(chain_id: u64, salt: Option<B256>) -> Eip712Domain {
    Eip712Domain::new(
        Some(Cow::Borrowed("Nexus Exchange")),
        Some(Cow::Borrowed("1")),
        Some(U256::from_limbs([chain_id, 0, 0, 0])),
        None,
        salt,
    )
}

/// The EIP-191 digest of [`LOGIN_MESSAGE`].
pub fn login_digest() -> [u8; 32] {
    eip191_hash_message(LOGIN_MESSAGE).0
}

/// The deployment that a message about an agent is for.
#[derive(Clone, Copy, Debug)]
pub struct Deployment<'a> {
    /// `testnet`, `mainnet` or `local`.
    pub network: &'a str,
    /// Usually [`CHAIN_ID`].
    pub chain_id: u64,
}

/// A wallet's leave for an agent to trade.
#[derive(Clone, Copy, Debug)]
pub struct Registration {
    /// The agent.
    pub agent: Address,
    /// In Unix milliseconds, 1 to 90 days ahead.
    pub expires_at: u64,
    /// The time in Unix milliseconds makes a good one.
    pub nonce: u64,
    /// The version of the terms that the wallet accepts. Nexus has announced the field, and does not take it yet.
    pub terms_version: Option<u32>,
}

impl Deployment<'_> {
    /// The digest that registers an agent.
    pub fn registration_digest(self, registration: Registration) -> [u8; 32] {
        let (agent, nonce) = (registration.agent.0.into(), registration.nonce);
        match registration.terms_version {
            None => self.digest(RegisterAgent {
                agent,
                expiresAt: registration.expires_at,
                nonce,
            }),
            Some(version) => self.digest(with_terms::RegisterAgent {
                agent,
                expiresAt: registration.expires_at,
                nonce,
                termsVersion: version,
            }),
        }
    }

    /// The digest with which `account` revokes `agent`.
    pub fn revocation_digest(self, account: Address, agent: Address, nonce: u64) -> [u8; 32] {
        self.digest(RevokeAgentKey {
            account: account.0.into(),
            agent: agent.0.into(),
            nonce,
        })
    }

    /// The headers of a revocation, given the wallet's signature of its digest.
    pub fn revocation_headers(
        self,
        account: Address,
        nonce: u64,
        signature: &Signature,
    ) -> [Header; 4] {
        [
            ("x-wallet-account", account.header()),
            ("x-wallet-nonce", nonce.into()),
            ("x-wallet-signature", signature.header()),
            ("x-wallet-chain-id", self.chain_id.into()),
        ]
        .map(|(name, value)| (HeaderName::from_static(name), value))
    }

    fn digest(self, message: impl SolStruct) -> [u8; 32] {
        let domain = domain(self.chain_id, Some(keccak256(self.network)));
        message.eip712_signing_hash(&domain).0
    }
}
