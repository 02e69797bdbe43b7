//! Nexus API keys.

use std::{fmt, hint::black_box};

use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderName, HeaderValue};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::{
    Error, Header, Signable,
    header::{self, SIGNATURE, TIMESTAMP},
    hex,
};

const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// An API key. Its secret is wiped when it is dropped.
pub struct HmacKey {
    id: HeaderValue,
    /// With the secret already hashed in. Boxed, so that moves leave no copies to wipe.
    key: Box<Hmac<Sha256>>,
}

impl HmacKey {
    /// Parses a key's id and its secret in hex.
    pub fn new(key_id: &str, secret_hex: &str) -> Result<Self, Error> {
        let key_id = key_id.trim();
        let id = HeaderValue::from_str(key_id)
            .ok()
            .filter(|_| !key_id.is_empty() && key_id.bytes().all(|b| b.is_ascii_graphic()));
        let mut id =
            id.ok_or_else(|| Error::new("an API key's id must be printable ASCII without spaces"))?;
        id.set_sensitive(true);
        let mut secret = Zeroizing::new([0; 32]);
        hex::decode("an API secret", secret_hex, &mut *secret)?;
        Ok(Self {
            id,
            key: Box::new(Hmac::new_from_slice(&*secret).expect("HMAC takes a key of any length")),
        })
    }

    /// Tells keys apart without naming them: the start of the hash of the key's id. The secret plays no part in it.
    pub fn fingerprint(&self) -> u64 {
        let hash = Sha256::digest(self.id.as_bytes());
        u64::from_be_bytes(std::array::from_fn(|index| hash[index]))
    }

    /// The headers that authenticate `request`.
    pub fn headers(
        &self,
        request: &Signable<'_, impl AsRef<str>>,
        timestamp_ms: u64,
    ) -> [Header; 3] {
        let mut timestamp = itoa::Buffer::new();
        let timestamp = timestamp.format(timestamp_ms);
        let mut mac = (*self.key).clone();
        mac.update(timestamp.as_bytes());
        mac.update(b"\n");
        request.canonical(|part| mac.update(part));
        let signature = hex::encode::<64>(mac.finalize().as_bytes());
        [
            (API_KEY, self.id.clone()),
            (TIMESTAMP, header::digits(timestamp)),
            (SIGNATURE, header::secret_digits(signature)),
        ]
    }
}

impl Drop for HmacKey {
    fn drop(&mut self) {
        // The library's own wiping would also run on the copies that each signature makes.
        *self.key = Hmac::new(&Default::default());
        black_box(&self.key);
    }
}

impl fmt::Debug for HmacKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HmacKey").finish_non_exhaustive()
    }
}
