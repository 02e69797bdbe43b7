//! What a signature covers.

use sha2::{Digest, Sha256};

use crate::hex;

/// A request exactly as it is sent.
#[derive(Clone, Copy)]
pub struct Signable<'a, M> {
    /// Its method in upper case, as an `http::Method` or any other text.
    pub method: M,
    /// The percent-encoded path, without the base URL's prefix.
    pub path: &'a str,
    /// The text after `?`, or empty.
    pub query: &'a str,
    /// The body, or empty.
    pub body: &'a [u8],
}

impl<M: AsRef<str>> Signable<'_, M> {
    /// The id at the end of the path, as sent.
    pub fn last_segment(&self) -> &str {
        let path = self.path.trim_end_matches('/');
        path.rsplit('/').next().unwrap_or_default()
    }

    /// Feeds `sink` the method, path, query and body hash, with line feeds between.
    pub(crate) fn canonical(&self, mut sink: impl FnMut(&[u8])) {
        for field in [self.method.as_ref(), self.path, self.query] {
            sink(field.as_bytes());
            sink(b"\n");
        }
        sink(&hex::encode::<64>(&Sha256::digest(self.body)));
    }
}
