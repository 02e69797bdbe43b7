//! What a Nexus signature covers, and the pieces that every kind of signature is made of.

use std::time::{SystemTime, UNIX_EPOCH};

use bitcoin_hashes::sha256;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::credential_error;
use crate::{Error, Method};

pub(super) const TIMESTAMP: HeaderName = HeaderName::from_static("x-timestamp");
pub(super) const SIGNATURE: HeaderName = HeaderName::from_static("x-signature");

/// A request exactly as it is sent.
#[derive(Clone, Copy)]
pub struct Signable<'a> {
    /// Its method.
    pub method: Method,
    /// The percent-encoded path, without the base URL's prefix.
    pub path: &'a str,
    /// The text after `?`, or empty.
    pub query: &'a str,
    /// The body, or empty.
    pub body: &'a [u8],
}

impl Signable<'_> {
    /// The id at the end of the path, as sent.
    #[cfg(feature = "wallet")]
    pub(super) fn last_segment(&self) -> &str {
        self.path
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default()
    }

    /// Feeds `sink` the method, path, query and body hash, with line feeds between.
    pub(super) fn canonical(&self, mut sink: impl FnMut(&[u8])) {
        for field in [self.method.as_str(), self.path, self.query] {
            sink(field.as_bytes());
            sink(b"\n");
        }
        sink(&hex::<64>(sha256::Hash::hash(self.body).as_byte_array()));
    }
}

/// `bytes` in lower-case hex, after `0x` if `N` has room for that.
pub(super) fn hex<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut text = [b'0'; N];
    text[1] = b'x';
    base16ct::lower::encode(bytes, &mut text[N - 2 * bytes.len()..])
        .expect("the slice has two digits for each byte");
    text
}

/// A header of hex or decimal digits.
pub(super) fn digits_header(digits: impl AsRef<[u8]>) -> HeaderValue {
    HeaderValue::from_bytes(digits.as_ref()).expect("digits are valid in a header")
}

/// The same, kept out of `Debug`.
pub(super) fn signature_header(hex: impl AsRef<[u8]>) -> HeaderValue {
    let mut value = digits_header(hex);
    value.set_sensitive(true);
    value
}

/// Replaces any header of the same name.
pub(super) fn set_headers(
    headers: &mut HeaderMap,
    signed: impl IntoIterator<Item = (HeaderName, HeaderValue)>,
) {
    for (name, value) in signed {
        headers.insert(name, value);
    }
}

/// Reads hex as people paste it. An error never shows the text.
pub(super) fn decode_hex(what: &str, text: &str, out: &mut [u8]) -> Result<(), Error> {
    let text = text.trim();
    let digits = text
        .strip_prefix("0x")
        .or(text.strip_prefix("0X"))
        .unwrap_or(text);
    if let Some(position) = digits.chars().position(|c| !c.is_ascii_hexdigit()) {
        let position = position + text.len() - digits.len() + 1;
        return Err(credential_error(format_args!(
            "{what} must be hex, and its character {position} is not"
        )));
    }
    let wanted = out.len() * 2;
    match base16ct::mixed::decode(digits, out) {
        Ok(bytes) if bytes.len() * 2 == wanted => Ok(()),
        _ => Err(credential_error(format_args!(
            "{what} must have {wanted} hex digits, not {}",
            digits.len()
        ))),
    }
}

pub(super) fn unix_ms() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as u64)
}
