//! Nexus API keys.

#[cfg(feature = "redis")]
mod fingerprint;

use std::fmt;

use bitcoin_hashes::{Hash, HashEngine, HmacEngine, sha256};
use reqwest::header::{HeaderName, HeaderValue};
use zeroize::Zeroizing;

use super::{
    Signable, credential_error,
    signable::{SIGNATURE, TIMESTAMP, decode_hex, digits_header, hex, signature_header},
};
use crate::Error;

const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// A parsed API key, for signing requests that travel some other way than through a client.
pub struct HmacKey {
    id: HeaderValue,
    /// Boxed, so that moves leave no copies to wipe.
    key: Box<HmacEngine<sha256::HashEngine>>,
}

impl HmacKey {
    /// Parses a key's id and its secret in hex.
    pub fn new(key_id: &str, secret_hex: &str) -> Result<Self, Error> {
        let key_id = key_id.trim();
        let id = HeaderValue::from_str(key_id)
            .ok()
            .filter(|_| !key_id.is_empty() && key_id.bytes().all(|b| b.is_ascii_graphic()));
        let mut id = id.ok_or_else(|| {
            credential_error("an API key's id must be printable ASCII without spaces")
        })?;
        id.set_sensitive(true);
        let mut secret = Zeroizing::new([0; 32]);
        decode_hex("an API secret", secret_hex, &mut *secret)?;
        Ok(Self {
            id,
            key: Box::new(HmacEngine::new(&*secret)),
        })
    }

    /// The headers that authenticate `request`.
    pub fn headers(
        &self,
        request: &Signable<'_>,
        timestamp_ms: u64,
    ) -> [(HeaderName, HeaderValue); 3] {
        let mut timestamp = itoa::Buffer::new();
        let timestamp = timestamp.format(timestamp_ms);
        let mut mac = (*self.key).clone();
        mac.input(timestamp.as_bytes());
        mac.input(b"\n");
        request.canonical(|part| mac.input(part));
        let signature = hex::<64>(mac.finalize().as_byte_array());
        [
            (API_KEY, self.id.clone()),
            (TIMESTAMP, digits_header(timestamp)),
            (SIGNATURE, signature_header(signature)),
        ]
    }
}

impl Drop for HmacKey {
    fn drop(&mut self) {
        self.key.non_secure_erase();
    }
}

impl fmt::Debug for HmacKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HmacKey").finish_non_exhaustive()
    }
}
