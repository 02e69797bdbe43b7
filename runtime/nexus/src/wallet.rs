//! The wallet that owns an account, and what it signs.

use std::time::Duration;

use nexusgen_client::Error;
use nexusgen_sign::wallet::{
    CHAIN_ID, Deployment, Eip712Domain, Registration, SolStruct, login_digest,
};
use zeroize::Zeroizing;

use crate::{Address, SigningKey};

/// The wallet that owns an account.
#[derive(Clone, Debug)]
pub struct Wallet {
    pub(crate) key: SigningKey,
    chain_id: u64,
}

/// A wallet's leave for an agent to trade for it.
#[derive(Clone, Debug)]
pub struct AgentGrant {
    pub(crate) agent: Address,
    pub(crate) valid_for: Duration,
    pub(crate) label: Option<String>,
    pub(crate) terms_version: Option<u32>,
}

impl AgentGrant {
    /// `valid_for` is from 1 to 90 days.
    pub fn new(agent: Address, valid_for: Duration) -> Self {
        Self {
            agent,
            valid_for,
            label: None,
            terms_version: None,
        }
    }

    /// Names the agent in the account's list.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: Some(label.into()),
            ..self
        }
    }

    /// Signs that the wallet accepts this version of the terms. Nexus has announced this, and refuses it until then.
    pub fn terms_version(self, version: u32) -> Self {
        Self {
            terms_version: Some(version),
            ..self
        }
    }
}

impl From<SigningKey> for Wallet {
    fn from(key: SigningKey) -> Self {
        Self {
            key,
            chain_id: CHAIN_ID,
        }
    }
}

impl Wallet {
    /// Parses a private key, with or without `0x`. For one that lives elsewhere, convert a [`SigningKey`].
    pub fn from_hex(private_key: impl AsRef<str>) -> Result<Self, Error> {
        SigningKey::from_hex(private_key).map(Self::from)
    }

    /// Signs registrations and revocations for a deployment whose chain is not 20056.
    pub fn chain_id(self, chain_id: u64) -> Self {
        Self { chain_id, ..self }
    }

    /// The account's address.
    pub fn address(&self) -> Address {
        self.key.address()
    }

    /// The EIP-191 signature that logs in. It never expires, so it is as secret as a password.
    pub async fn login_signature(&self) -> Result<Zeroizing<String>, Error> {
        self.sign_digest(login_digest()).await
    }

    /// The exchange's EIP-712 domain with no salt, in which withdrawals are signed.
    pub fn domain(&self) -> Eip712Domain {
        nexusgen_sign::wallet::domain(self.chain_id, None)
    }

    /// Signs any EIP-712 message, declared with `alloy_sol_types::sol!`. It gives `0x`, then `r`, `s` and `v` in hex.
    pub async fn sign_typed_data(
        &self,
        message: &impl SolStruct,
        domain: &Eip712Domain,
    ) -> Result<Zeroizing<String>, Error> {
        self.sign_digest(message.eip712_signing_hash(domain).0)
            .await
    }

    /// The same for a message whose EIP-712 digest you have worked out in some other way.
    pub async fn sign_digest(&self, digest: [u8; 32]) -> Result<Zeroizing<String>, Error> {
        Ok(self.key.sign(digest).await?.expose_hex())
    }

    /// The EIP-712 digest that registers `agent` on `network`.
    pub fn registration_digest(
        &self,
        network: &str,
        agent: Address,
        expires_at: u64,
        nonce: u64,
    ) -> [u8; 32] {
        self.on(network).registration_digest(Registration {
            agent: agent.into(),
            expires_at,
            nonce,
            terms_version: None,
        })
    }

    /// The EIP-712 digest that revokes `agent` on `network`.
    pub fn revocation_digest(&self, network: &str, agent: Address, nonce: u64) -> [u8; 32] {
        (self.on(network)).revocation_digest(self.address().into(), agent.into(), nonce)
    }

    pub(crate) fn on<'a>(&self, network: &'a str) -> Deployment<'a> {
        Deployment {
            network,
            chain_id: self.chain_id,
        }
    }
}
