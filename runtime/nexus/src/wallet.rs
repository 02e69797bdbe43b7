//! What an account's own wallet signs: logging in, and registering and revoking agents.

use std::{
    borrow::Cow,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use alloy_primitives::{B256, U256, eip191_hash_message, keccak256};
use alloy_sol_types::{Eip712Domain, SolStruct, sol};
use reqwest::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::{
    Address, Credentials, Signable, SigningKey, credential_error, nonce::sequence,
    signable::unix_ms,
};
use crate::{Bucket, Engine, Error, Method, Operation, Request, nexus::Route};

/// The chain that the server assumes when a request names none.
pub(super) const CHAIN_ID: u64 = 20_056;
const LOGIN_MESSAGE: &str = "Sign in to Nexus Exchange";
const DAY: Duration = Duration::from_secs(24 * 3600);
/// Keeps an expiry at either bound inside it, whatever the skew of the server's clock.
const EXPIRY_MARGIN: Duration = Duration::from_secs(60);

const fn public_post(id: &'static str, path: &'static str, bucket: Bucket) -> Operation {
    Operation {
        id,
        method: Method::Post,
        path,
        weight: 1,
        bucket,
        security: &[],
        networks: &[],
    }
}

static LOGIN: Operation = public_post("login", "/auth/login", Bucket::Login);
static REGISTER_AGENT: Operation = public_post("registerAgent", "/agents/register", Bucket::Ip);

sol! {
    struct RegisterAgent { address agent; uint64 expiresAt; uint64 nonce; }
    struct RevokeAgentKey { address account; address agent; uint64 nonce; }
}

pub(super) const fn domain(chain_id: u64, salt: Option<B256>) -> Eip712Domain {
    let chain_id = U256::from_limbs([chain_id, 0, 0, 0]);
    Eip712Domain::new(
        Some(Cow::Borrowed("Nexus Exchange")),
        Some(Cow::Borrowed("1")),
        Some(chain_id),
        None,
        salt,
    )
}

/// The wallet that owns an account.
#[derive(Clone, Debug)]
pub struct Wallet {
    key: SigningKey,
    chain_id: u64,
}

/// A wallet's leave for an agent to trade for it.
#[derive(Clone, Debug)]
pub struct AgentGrant {
    agent: Address,
    valid_for: Duration,
    label: Option<String>,
}

impl AgentGrant {
    /// `valid_for` is from 1 to 90 days.
    pub fn new(agent: Address, valid_for: Duration) -> Self {
        Self {
            agent,
            valid_for,
            label: None,
        }
    }

    /// Names the agent in the account's list.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: Some(label.into()),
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
        self.sign(eip191_hash_message(LOGIN_MESSAGE).0).await
    }

    /// The EIP-712 digest that registers `agent` on `network`.
    pub fn registration_digest(
        &self,
        network: &str,
        agent: Address,
        expires_at: u64,
        nonce: u64,
    ) -> [u8; 32] {
        let message = RegisterAgent {
            agent: agent.0.into(),
            expiresAt: expires_at,
            nonce,
        };
        message.eip712_signing_hash(&self.domain(network)).0
    }

    /// The EIP-712 digest that revokes `agent` on `network`.
    pub fn revocation_digest(&self, network: &str, agent: Address, nonce: u64) -> [u8; 32] {
        let message = RevokeAgentKey {
            account: self.address().0.into(),
            agent: agent.0.into(),
            nonce,
        };
        message.eip712_signing_hash(&self.domain(network)).0
    }

    pub(super) fn key(&self) -> &SigningKey {
        &self.key
    }

    pub(super) fn revocation(
        &self,
        network: Option<&'static str>,
        request: &Signable<'_>,
    ) -> Result<Revocation, Error> {
        if Route::of(request.method, request.path) != Route::RevokeAgent {
            return Err(credential_error(
                "what a wallet signs for this operation is not published; use an API key",
            ));
        }
        Ok(Revocation {
            wallet: self.clone(),
            network: named(network)?,
            agent: request.last_segment().parse()?,
        })
    }

    fn domain(&self, network: &str) -> Eip712Domain {
        domain(self.chain_id, Some(keccak256(network)))
    }

    async fn sign(&self, digest: [u8; 32]) -> Result<Zeroizing<String>, Error> {
        Ok(
            String::from_utf8_lossy(self.key.sign(digest).await?.as_bytes())
                .into_owned()
                .into(),
        )
    }
}

fn named(network: Option<&str>) -> Result<&str, Error> {
    network.ok_or_else(|| {
        credential_error("a wallet signs for a Nexus network, and this client has none")
    })
}

/// One agent's revocation, short of its nonce.
pub(super) struct Revocation {
    wallet: Wallet,
    network: &'static str,
    agent: Address,
}

impl Revocation {
    pub async fn headers(
        &self,
        key: &SigningKey,
        nonce: u64,
    ) -> Result<[(HeaderName, HeaderValue); 4], Error> {
        Ok([
            (
                HeaderName::from_static("x-wallet-account"),
                self.wallet.address().header(),
            ),
            (HeaderName::from_static("x-wallet-nonce"), nonce.into()),
            (
                HeaderName::from_static("x-wallet-signature"),
                key.sign(
                    self.wallet
                        .revocation_digest(self.network, self.agent, nonce),
                )
                .await?,
            ),
            (
                HeaderName::from_static("x-wallet-chain-id"),
                self.wallet.chain_id.into(),
            ),
        ])
    }
}

impl Engine {
    /// Logs in, and returns the session token that manages API keys. It lasts 24 hours.
    pub async fn sign_in(&self, wallet: &Wallet) -> Result<Credentials, Error> {
        #[derive(Serialize)]
        struct Login<'a> {
            message: &'a str,
            signature: &'a str,
        }
        #[derive(Deserialize)]
        struct Session {
            token: String,
        }
        let signature = wallet.login_signature().await?;
        let request = json_request(
            &LOGIN,
            &Login {
                message: LOGIN_MESSAGE,
                signature: &signature,
            },
        )?;
        let reply = self.clone().execute(request).await?;
        match serde_json::from_slice(&reply.body) {
            Ok(Session { token }) => Credentials::bearer(&*Zeroizing::new(token)),
            Err(_) => Err(Error::decode(
                &LOGIN,
                reply,
                "`token` is missing or is not a string",
            )),
        }
    }

    /// Registers an agent on this client's network, and returns when it expires.
    pub async fn authorize_agent(
        &self,
        wallet: &Wallet,
        grant: &AgentGrant,
    ) -> Result<SystemTime, Error> {
        #[derive(Serialize)]
        struct Registration<'a> {
            wallet: String,
            agent: String,
            expires_at: u64,
            nonce: u64,
            signature: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            label: Option<&'a str>,
        }
        if !(DAY..=90 * DAY).contains(&grant.valid_for) {
            return Err(Error::invalid(
                &REGISTER_AGENT,
                "an agent is valid for 1 to 90 days",
            ));
        }
        let valid_for = grant
            .valid_for
            .clamp(DAY + EXPIRY_MARGIN, 90 * DAY - EXPIRY_MARGIN);
        let nonces = sequence(&self.0.transport.origin(), wallet.address());
        let mut nonces = nonces.lock().await;
        let (nonce, expires_at) = (
            nonces.next().await,
            unix_ms() + valid_for.as_millis() as u64,
        );
        let signature = wallet
            .sign(wallet.registration_digest(
                named(self.0.network)?,
                grant.agent,
                expires_at,
                nonce,
            ))
            .await?;
        let registration = Registration {
            wallet: wallet.address().into(),
            agent: grant.agent.into(),
            expires_at,
            nonce,
            signature: &signature,
            label: grant.label.as_deref(),
        };
        self.clone()
            .execute(json_request(&REGISTER_AGENT, &registration)?)
            .await?;
        Ok(UNIX_EPOCH + Duration::from_millis(expires_at))
    }
}

fn json_request(operation: &'static Operation, body: &impl Serialize) -> Result<Request, Error> {
    let mut request = Request::new(operation);
    request
        .headers
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    request.body = Some(
        serde_json::to_vec(body)
            .map_err(|why| Error::invalid(operation, why))?
            .into(),
    );
    Ok(request)
}
