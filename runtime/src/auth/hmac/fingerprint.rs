//! Telling a fleet's API keys apart without naming them.

use bitcoin_hashes::sha256;

use crate::{Credentials, auth::credentials::Kind};

impl Credentials {
    /// The start of the hash of an API key's id. The secret plays no part in it.
    pub(crate) fn key_fingerprint(&self) -> Option<u64> {
        let Kind::Hmac(key) = &self.0 else {
            return None;
        };
        let hash = sha256::Hash::hash(key.id.as_bytes());
        Some(u64::from_be_bytes(*hash.as_byte_array().first_chunk()?))
    }
}
