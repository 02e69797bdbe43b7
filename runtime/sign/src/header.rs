//! The headers that carry signatures.

use http::{HeaderName, HeaderValue};

pub(crate) const TIMESTAMP: HeaderName = HeaderName::from_static("x-timestamp");
pub(crate) const SIGNATURE: HeaderName = HeaderName::from_static("x-signature");

/// A header to set, in place of any of the same name.
pub type Header = (HeaderName, HeaderValue);

/// What makes one attempt's signature by a secp256k1 key unlike any other's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The time, in Unix milliseconds.
    pub timestamp_ms: u64,
    /// From the key's [`Nonces`](crate::Nonces).
    pub nonce: u64,
}

/// A value of hex or decimal digits.
pub(crate) fn digits(digits: impl AsRef<[u8]>) -> HeaderValue {
    HeaderValue::from_bytes(digits.as_ref()).expect("digits are valid in a header")
}

/// The same, kept out of `Debug`.
pub(crate) fn secret_digits(hex: impl AsRef<[u8]>) -> HeaderValue {
    let mut value = digits(hex);
    value.set_sensitive(true);
    value
}
