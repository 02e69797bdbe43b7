//! Who is calling: the credentials that the gateway knows, and their verification.

pub mod digest;
pub mod eth;
mod verify;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;

use k256::ecdsa::SigningKey;
use serde::{Deserialize, Serialize};

pub use self::eth::Address;
pub use self::verify::{Access, Caller};
use crate::Tier;
use crate::clock::{DAY_MS, Now};
use crate::log::keep_latest;

/// An HMAC key that the sandbox accepts. It is worth nothing anywhere else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HmacKey {
    /// The key id, sent as `x-api-key`.
    pub id: String,
    /// The secret, in hex.
    pub secret: String,
}

/// A secp256k1 key made by the sandbox: a wallet or an agent. It is worth nothing anywhere else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EthKey {
    /// The address, in lower case with `0x`.
    pub address: String,
    /// The private key, in hex with `0x`.
    pub private_key: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyId(u64);

impl KeyId {
    pub fn parse(text: &str) -> Option<Self> {
        let id = Self(u64::from_str_radix(text.strip_prefix("nx_")?, 16).ok()?);
        (id.to_string() == text).then_some(id)
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "nx_{:016x}", self.0)
    }
}

pub struct Key {
    pub owner: Address,
    /// Fixed at creation; a change of tier leaves it alone.
    pub limit: u32,
    secret: [u8; 32],
}

#[derive(Default)]
pub struct Agent {
    pub owner: Address,
    pub registered_at: u64,
    pub expires_at: u64,
    pub label: Option<String>,
    /// A revoked agent is remembered, since its address cannot be registered again before it expires.
    pub revoked: bool,
    pub last_nonce: Option<u64>,
}

/// Tokens that stand for an account until they expire. Only the latest are remembered.
pub struct Tokens {
    lifetime_ms: u64,
    issued: VecDeque<(String, Address, u64)>,
}

impl Tokens {
    const CAPACITY: usize = 4096;

    fn lasting(lifetime_ms: u64) -> Self {
        Self {
            lifetime_ms,
            issued: VecDeque::new(),
        }
    }

    pub fn issue(&mut self, account: Address, now: Now) -> String {
        let token = const_hex::encode(random::<24>());
        keep_latest(
            &mut self.issued,
            (token.clone(), account, now.ms + self.lifetime_ms),
            Self::CAPACITY,
        );
        token
    }

    pub fn holder(&self, token: &str, now: Now) -> Option<Address> {
        let (_, account, expires_at) = self.issued.iter().rfind(|(issued, ..)| issued == token)?;
        (now.ms < *expires_at).then_some(*account)
    }

    /// Like [`Tokens::holder`], but the token works only this once.
    pub fn redeem(&mut self, token: &str, now: Now) -> Option<Address> {
        let holder = self.holder(token, now);
        self.issued.retain(|(issued, ..)| issued != token);
        holder
    }
}

/// Every credential that the gateway knows.
pub struct Registry {
    /// The ready account, whose budget admin calls also spend.
    pub operator: Address,
    pub admin_secret: String,
    pub keys: BTreeMap<KeyId, Key>,
    pub agents: BTreeMap<Address, Agent>,
    pub sessions: Tokens,
    pub socket_tokens: Tokens,
    /// The accounts that are not on the default tier.
    pub tiers: BTreeMap<Address, Tier>,
    /// The owner of each subaccount.
    pub parents: HashMap<Address, Address>,
    wallet_nonces: HashMap<Address, u64>,
}

impl Registry {
    pub fn new(operator: Address) -> Self {
        Self {
            operator,
            admin_secret: const_hex::encode(random::<24>()),
            keys: BTreeMap::new(),
            agents: BTreeMap::new(),
            sessions: Tokens::lasting(DAY_MS),
            socket_tokens: Tokens::lasting(60_000),
            tiers: BTreeMap::new(),
            parents: HashMap::new(),
            wallet_nonces: HashMap::new(),
        }
    }

    pub fn tier(&self, account: Address) -> Tier {
        self.tiers.get(&account).copied().unwrap_or_default()
    }

    pub fn create_key(&mut self, owner: Address, limit: u32) -> HmacKey {
        let (id, secret) = (KeyId(fastrand::u64(..)), random());
        self.keys.insert(
            id,
            Key {
                owner,
                limit,
                secret,
            },
        );
        HmacKey {
            id: id.to_string(),
            secret: const_hex::encode(secret),
        }
    }
}

pub fn random_eth_key() -> (Address, EthKey) {
    let secret = random::<32>();
    let key = SigningKey::from_slice(&secret).expect("all but 2^-128 of 32-byte strings are keys");
    let address = Address::of(key.verifying_key());
    (
        address,
        EthKey {
            address: address.to_string(),
            private_key: const_hex::encode_prefixed(secret),
        },
    )
}

/// Not fit for real secrets, which the sandbox has none of.
fn random<const N: usize>() -> [u8; N] {
    std::array::from_fn(|_| fastrand::u8(..))
}
