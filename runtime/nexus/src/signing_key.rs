//! The keys of agents and wallets, held in memory or behind a [`Signer`].

use std::{fmt, pin::Pin, str::FromStr, sync::Arc, time::Duration};

use nexusgen_client::Error;
pub use nexusgen_sign::ExternalSignature as Signature;
use nexusgen_sign::{self as sign, Header, PrivateKey, Stamp};
use zeroize::Zeroizing;

use crate::{Signable, credentials::credential_error};

/// A timestamp is good for 30 s only.
const SIGNER_TIMEOUT: Duration = Duration::from_secs(10);

/// An Ethereum address. It is written in lower case with `0x`.
///
/// It differs from [`sign::Address`] only in that parsing it fails with the client's own error.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address(pub [u8; 20]);

impl From<Address> for sign::Address {
    fn from(address: Address) -> Self {
        Self(address.0)
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Self(
            sign::Address::from_str(text).map_err(credential_error)?.0,
        ))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&sign::Address(self.0), f)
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

type SignatureFuture<'a> =
    Pin<Box<dyn Future<Output = Result<Signature, SignerError>> + Send + 'a>>;

trait BoxedSigner: Send + Sync {
    fn sign(&self, digest: [u8; 32]) -> SignatureFuture<'_>;
}

impl<S: Signer> BoxedSigner for S {
    fn sign(&self, digest: [u8; 32]) -> SignatureFuture<'_> {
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
    Memory(Arc<PrivateKey>),
    Elsewhere(Arc<dyn BoxedSigner>),
}

impl From<PrivateKey> for SigningKey {
    fn from(key: PrivateKey) -> Self {
        Self {
            address: Address(key.address().0),
            holder: Holder::Memory(Arc::new(key)),
        }
    }
}

impl SigningKey {
    /// Parses a private key, with or without `0x`.
    pub fn from_hex(private_key: impl AsRef<str>) -> Result<Self, Error> {
        Ok(PrivateKey::from_hex(private_key.as_ref())
            .map_err(credential_error)?
            .into())
    }

    /// Makes a new key from the system's random numbers.
    pub fn generate() -> Result<Self, Error> {
        Ok(PrivateKey::generate().map_err(credential_error)?.into())
    }

    /// Uses a key that lives elsewhere.
    pub fn from_signer(signer: impl Signer) -> Self {
        Self {
            address: signer.address(),
            holder: Holder::Elsewhere(Arc::new(signer)),
        }
    }

    /// The key's address.
    pub fn address(&self) -> Address {
        self.address
    }

    /// The private key in hex, for storing one that was generated. `None` for a key behind a [`Signer`].
    pub fn expose_hex(&self) -> Option<Zeroizing<String>> {
        match &self.holder {
            Holder::Memory(key) => Some(key.expose_hex()),
            Holder::Elsewhere(_) => None,
        }
    }

    /// The headers that authenticate `request` as this agent's.
    pub async fn agent_headers(
        &self,
        request: &Signable<'_>,
        timestamp_ms: u64,
        nonce: u64,
    ) -> Result<[Header; 4], Error> {
        let stamp = Stamp {
            timestamp_ms,
            nonce,
        };
        let signature = self.sign(sign::agent::digest(request, stamp)).await?;
        Ok(sign::agent::headers(self.address.into(), stamp, &signature))
    }

    pub(crate) async fn sign(&self, digest: [u8; 32]) -> Result<sign::Signature, Error> {
        let signer = match &self.holder {
            Holder::Memory(key) => return Ok(key.sign(digest)),
            Holder::Elsewhere(signer) => signer,
        };
        let failed = |why| credential_error(format_args!("the signer of {} {why}", self.address));
        let answer = Box::pin(tokio::time::timeout(SIGNER_TIMEOUT, signer.sign(digest))).await;
        let external = (answer.map_err(|_| failed("did not answer in time"))?)
            .map_err(|cause| failed("failed").with_source(cause))?;
        sign::Signature::from_external(&external, digest, self.address.into())
            .map_err(credential_error)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SigningKey").field(&self.address).finish()
    }
}
