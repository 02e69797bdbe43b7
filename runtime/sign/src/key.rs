//! secp256k1 keys, held in memory or behind a [`Signer`].

use std::{
    fmt,
    pin::Pin,
    str::FromStr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use reqwest::header::{HeaderName, HeaderValue};
use ring::rand::{SecureRandom, SystemRandom};
use secp256k1::{
    All, Message, PublicKey, Secp256k1, SecretKey,
    ecdsa::{self, RecoverableSignature, RecoveryId},
};
use sha3::{Digest, Keccak256};
use zeroize::Zeroizing;

use super::{
    Signable, credential_error,
    signable::{SIGNATURE, TIMESTAMP, decode_hex, digits_header, hex, signature_header},
};
use crate::Error;

pub(super) const AGENT: HeaderName = HeaderName::from_static("x-agent");
const NONCE: HeaderName = HeaderName::from_static("x-nonce");
/// A signer that hangs holds a key's turn, and a timestamp is good for 30 s only.
const SIGNER_TIMEOUT: Duration = Duration::from_secs(10);

/// Blinded against side channels once, when first used.
static CURVE: LazyLock<Secp256k1<All>> = LazyLock::new(|| {
    let mut curve = Secp256k1::new();
    if let Ok(seed) = random_bytes() {
        curve.seeded_randomize(&seed);
    }
    curve
});

fn random_bytes() -> Result<Zeroizing<[u8; 32]>, Error> {
    let mut bytes = Zeroizing::new([0; 32]);
    SystemRandom::new()
        .fill(&mut *bytes)
        .map_err(|_| credential_error("the system gives no random numbers"))?;
    Ok(bytes)
}

/// An Ethereum address. It is written in lower case with `0x`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address(pub [u8; 20]);

impl Address {
    fn of(key: &PublicKey) -> Self {
        let hash = Keccak256::digest(&key.serialize_uncompressed()[1..]);
        Self(std::array::from_fn(|index| hash[12 + index]))
    }

    pub(super) fn header(self) -> HeaderValue {
        digits_header(hex::<42>(&self.0))
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut bytes = [0; 20];
        decode_hex("an address", text, &mut bytes).map(|()| Self(bytes))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&hex::<42>(&self.0)))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

/// An ECDSA signature as a KMS or a device returns it. It need not be low-S, and needs no recovery id.
#[derive(Clone)]
pub enum Signature {
    /// `r` then `s`, big-endian.
    Compact([u8; 64]),
    /// ASN.1 DER.
    Der(Vec<u8>),
}

/// Why a [`Signer`] could not sign.
pub type SignerError = Box<dyn std::error::Error + Send + Sync>;

/// A secp256k1 key that lives elsewhere, such as in a KMS or in hardware.
pub trait Signer: Send + Sync + 'static {
    /// The key's address.
    fn address(&self) -> Address;

    /// Signs a digest as it is, without hashing it again. It has 10 s.
    fn sign(&self, digest: [u8; 32])
    -> impl Future<Output = Result<Signature, SignerError>> + Send;
}

trait BoxedSigner: Send + Sync {
    fn sign(
        &self,
        digest: [u8; 32],
    ) -> Pin<Box<dyn Future<Output = Result<Signature, SignerError>> + Send + '_>>;
}

impl<S: Signer> BoxedSigner for S {
    fn sign(
        &self,
        digest: [u8; 32],
    ) -> Pin<Box<dyn Future<Output = Result<Signature, SignerError>> + Send + '_>> {
        Box::pin(Signer::sign(self, digest))
    }
}

/// The key of an agent or a wallet. One in memory is wiped when its last clone is dropped.
#[derive(Clone)]
pub struct SigningKey {
    address: Address,
    holder: Holder,
}

#[derive(Clone)]
enum Holder {
    Memory(Arc<Wiped>),
    Elsewhere(Arc<dyn BoxedSigner>),
}

struct Wiped(SecretKey);

impl Drop for Wiped {
    fn drop(&mut self) {
        self.0.non_secure_erase();
    }
}

impl SigningKey {
    /// Parses a private key, with or without `0x`.
    pub fn from_hex(private_key: impl AsRef<str>) -> Result<Self, Error> {
        let mut bytes = Zeroizing::new([0; 32]);
        decode_hex("a private key", private_key.as_ref(), &mut *bytes)?;
        Self::from_bytes(&bytes)
    }

    /// Makes a new key from the system's random numbers.
    pub fn generate() -> Result<Self, Error> {
        Self::from_bytes(&*random_bytes()?)
    }

    /// Uses a key that lives elsewhere.
    pub fn from_signer(signer: impl Signer) -> Self {
        Self {
            address: signer.address(),
            holder: Holder::Elsewhere(Arc::new(signer)),
        }
    }

    fn from_bytes(bytes: &[u8; 32]) -> Result<Self, Error> {
        let key = SecretKey::from_byte_array(*bytes).map(Wiped);
        let key = Arc::new(key.map_err(|_| {
            credential_error("a private key must be above 0 and below the order of secp256k1")
        })?);
        Ok(Self {
            address: Address::of(&key.0.public_key(&CURVE)),
            holder: Holder::Memory(key),
        })
    }

    /// The key's address.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The private key in hex, for storing one that was generated. `None` for a key behind a [`Signer`].
    pub fn expose_hex(&self) -> Option<Zeroizing<String>> {
        match &self.holder {
            Holder::Memory(key) => Some(base16ct::lower::encode_string(key.0.as_ref()).into()),
            Holder::Elsewhere(_) => None,
        }
    }

    /// The headers that authenticate `request` as this agent's, for sending it some other way than through a client.
    pub async fn agent_headers(
        &self,
        request: &Signable<'_>,
        timestamp_ms: u64,
        nonce: u64,
    ) -> Result<[(HeaderName, HeaderValue); 4], Error> {
        let [timestamp, nonce] = [timestamp_ms, nonce].map(HeaderValue::from);
        let mut hash = Keccak256::new();
        request.canonical(|part| hash.update(part));
        for field in [&timestamp, &nonce] {
            hash.update(b"\n");
            hash.update(field);
        }
        let signature = self.sign(hash.finalize().into()).await?;
        Ok([
            (AGENT, self.address.header()),
            (TIMESTAMP, timestamp),
            (NONCE, nonce),
            (SIGNATURE, signature),
        ])
    }

    /// `0x`, then `r`, a low `s` and a `v` of 27 or 28.
    pub(super) async fn sign(&self, digest: [u8; 32]) -> Result<HeaderValue, Error> {
        let signature = match &self.holder {
            Holder::Memory(key) => {
                CURVE.sign_ecdsa_recoverable(Message::from_digest(digest), &key.0)
            }
            Holder::Elsewhere(signer) => Box::pin(self.sign_elsewhere(&**signer, digest)).await?,
        };
        let (id, compact) = signature.serialize_compact();
        let mut bytes = [27 + i32::from(id) as u8; 65];
        bytes[..64].copy_from_slice(&compact);
        Ok(signature_header(hex::<132>(&bytes)))
    }

    async fn sign_elsewhere(
        &self,
        signer: &dyn BoxedSigner,
        digest: [u8; 32],
    ) -> Result<RecoverableSignature, Error> {
        let failed = |why| credential_error(format_args!("the signer of {} {why}", self.address));
        let signature = tokio::time::timeout(SIGNER_TIMEOUT, signer.sign(digest)).await;
        let signature = match signature.map_err(|_| failed("did not answer in time"))? {
            Ok(Signature::Compact(bytes)) => ecdsa::Signature::from_compact(&bytes),
            Ok(Signature::Der(bytes)) => ecdsa::Signature::from_der(&bytes),
            Err(cause) => return Err(failed("failed").with_source(cause)),
        };
        let mut signature = signature.map_err(|_| failed("returned a malformed signature"))?;
        signature.normalize_s();
        let recovers = |candidate: &RecoverableSignature| {
            CURVE
                .recover_ecdsa(Message::from_digest(digest), candidate)
                .is_ok_and(|key| Address::of(&key) == self.address)
        };
        [RecoveryId::Zero, RecoveryId::One]
            .into_iter()
            .filter_map(|id| {
                RecoverableSignature::from_compact(&signature.serialize_compact(), id).ok()
            })
            .find(recovers)
            .ok_or_else(|| failed("signed with another key, or hashed the digest again"))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SigningKey").field(&self.address).finish()
    }
}
