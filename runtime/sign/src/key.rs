//! secp256k1 keys, their addresses and their signatures.

use std::{fmt, str::FromStr, sync::LazyLock};

use http::HeaderValue;
use secp256k1::{
    All, Message, PublicKey, Secp256k1, SecretKey,
    ecdsa::{self, RecoverableSignature, RecoveryId},
};
use sha3::{Digest, Keccak256};
use zeroize::Zeroizing;

use crate::{Error, header, hex};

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
    getrandom::fill(&mut *bytes).map_err(|_| Error::new("the system gives no random numbers"))?;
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

    pub(crate) fn header(self) -> HeaderValue {
        header::digits(hex::encode::<42>(&self.0))
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut bytes = [0; 20];
        hex::decode("an address", text, &mut bytes).map(|()| Self(bytes))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&hex::encode::<42>(&self.0)))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A key in memory. It is wiped when dropped.
pub struct PrivateKey(Box<SecretKey>);

impl PrivateKey {
    /// Parses a key, with or without `0x`.
    pub fn from_hex(text: &str) -> Result<Self, Error> {
        let mut bytes = Zeroizing::new([0; 32]);
        hex::decode("a private key", text, &mut *bytes)?;
        Self::from_bytes(&bytes)
    }

    /// Makes a new key from the system's random numbers.
    pub fn generate() -> Result<Self, Error> {
        Self::from_bytes(&*random_bytes()?)
    }

    fn from_bytes(bytes: &[u8; 32]) -> Result<Self, Error> {
        let key = SecretKey::from_byte_array(*bytes).map_err(|_| {
            Error::new("a private key must be above 0 and below the order of secp256k1")
        })?;
        Ok(Self(Box::new(key)))
    }

    /// The key's address. It takes as long to work out as a signature, so keep it.
    pub fn address(&self) -> Address {
        Address::of(&self.0.public_key(&CURVE))
    }

    /// The key in hex, for storing one that was generated.
    pub fn expose_hex(&self) -> Zeroizing<String> {
        base16ct::lower::encode_string(&self.0[..]).into()
    }

    /// Signs a digest as it is, without hashing it again.
    pub fn sign(&self, digest: [u8; 32]) -> Signature {
        Signature(CURVE.sign_ecdsa_recoverable(Message::from_digest(digest), &self.0))
    }
}

impl Drop for PrivateKey {
    fn drop(&mut self) {
        self.0.non_secure_erase();
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

/// An ECDSA signature as a KMS or a device returns it. It need not be low-S, and needs no recovery id.
#[derive(Clone)]
pub enum ExternalSignature {
    /// `r` then `s`, big-endian.
    Compact([u8; 64]),
    /// ASN.1 DER.
    Der(Vec<u8>),
}

/// A signature as the exchange takes it: low-S, with a recovery id.
#[derive(Clone)]
pub struct Signature(RecoverableSignature);

impl Signature {
    /// Lowers `s`, finds the recovery id, and checks that `signer` signed `digest`.
    pub fn from_external(
        external: &ExternalSignature,
        digest: [u8; 32],
        signer: Address,
    ) -> Result<Self, Error> {
        let failed = |why| Error::new(format_args!("the signer of {signer} {why}"));
        let mut signature = match external {
            ExternalSignature::Compact(bytes) => ecdsa::Signature::from_compact(bytes),
            ExternalSignature::Der(bytes) => ecdsa::Signature::from_der(bytes),
        }
        .map_err(|_| failed("returned a malformed signature"))?;
        signature.normalize_s();
        let recovers = |candidate: &RecoverableSignature| {
            (CURVE.recover_ecdsa(Message::from_digest(digest), candidate))
                .is_ok_and(|key| Address::of(&key) == signer)
        };
        let compact = signature.serialize_compact();
        ([RecoveryId::Zero, RecoveryId::One].into_iter())
            .filter_map(|id| RecoverableSignature::from_compact(&compact, id).ok())
            .find(recovers)
            .map(Self)
            .ok_or_else(|| failed("signed with another key, or hashed the digest again"))
    }

    /// `0x`, then `r`, `s` and a `v` of 27 or 28. A signature that never expires is as secret as a password.
    pub fn expose_hex(&self) -> Zeroizing<String> {
        String::from_utf8_lossy(&self.hex()).into_owned().into()
    }

    pub(crate) fn header(&self) -> HeaderValue {
        header::secret_digits(self.hex())
    }

    fn hex(&self) -> [u8; 132] {
        let (id, compact) = self.0.serialize_compact();
        let mut bytes = [27 + i32::from(id) as u8; 65];
        bytes[..64].copy_from_slice(&compact);
        hex::encode(&bytes)
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signature").finish_non_exhaustive()
    }
}
