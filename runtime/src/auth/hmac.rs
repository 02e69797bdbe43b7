//! Nexus API keys.

use std::fmt;

use reqwest::header::{HeaderName, HeaderValue};
use ring::hmac;
use zeroize::{Zeroizing, optimization_barrier};

use super::{
    Signable, credential_error,
    signable::{SIGNATURE, TIMESTAMP, decode_hex, digits_header, hex_of_hash, signature_header},
};
use crate::Error;

const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// A parsed API key, for signing requests that travel some other way than through a client.
pub struct HmacKey {
    id: HeaderValue,
    /// Boxed, so that moves leave no copies to wipe.
    key: Box<hmac::Key>,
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
            key: Box::new(hmac::Key::new(hmac::HMAC_SHA256, &*secret)),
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
        let mut text = Vec::with_capacity(request.path.len() + request.query.len() + 96);
        text.extend_from_slice(timestamp.as_bytes());
        text.push(b'\n');
        request.canonical(|part| text.extend_from_slice(part));
        let signature = hex_of_hash(hmac::sign(&self.key, &text).as_ref());
        [
            (API_KEY, self.id.clone()),
            (TIMESTAMP, digits_header(timestamp)),
            (SIGNATURE, signature_header(signature)),
        ]
    }
}

impl Drop for HmacKey {
    fn drop(&mut self) {
        *self.key = hmac::Key::new(hmac::HMAC_SHA256, &[]);
        optimization_barrier(&*self.key);
    }
}

impl fmt::Debug for HmacKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HmacKey").finish_non_exhaustive()
    }
}
