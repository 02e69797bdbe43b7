//! Requests signed by an agent key.
//!
//! The server wants the nonces of a key's writes to rise in order of arrival, and answers one that was overtaken with a
//! plain 401. A read needs a nonce too, but any will do.

use http::HeaderName;
use sha3::{Digest, Keccak256};

use crate::{
    Address, Header, Signable, Signature, Stamp,
    header::{SIGNATURE, TIMESTAMP},
};

pub(crate) const AGENT: HeaderName = HeaderName::from_static("x-agent");
const NONCE: HeaderName = HeaderName::from_static("x-nonce");

/// What the agent signs.
pub fn digest(request: &Signable<'_, impl AsRef<str>>, stamp: Stamp) -> [u8; 32] {
    let mut hash = Keccak256::new();
    request.canonical(|part| hash.update(part));
    for field in [stamp.timestamp_ms, stamp.nonce] {
        hash.update(b"\n");
        hash.update(itoa::Buffer::new().format(field));
    }
    hash.finalize().into()
}

/// The headers that authenticate a request, given the agent's signature of its [`digest`].
pub fn headers(agent: Address, stamp: Stamp, signature: &Signature) -> [Header; 4] {
    [
        (AGENT, agent.header()),
        (TIMESTAMP, stamp.timestamp_ms.into()),
        (NONCE, stamp.nonce.into()),
        (SIGNATURE, signature.header()),
    ]
}
