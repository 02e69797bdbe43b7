//! Follows the redirect of a read, and lets no credential leave the base URL's origin.

use percent_encoding::percent_decode_str;

use crate::{
    Method, Request,
    call::Reply,
    sender::Sender,
    token::{retain_query, spellings},
};

/// The only headers of a call that go to another origin, since any other may be a credential.
const HARMLESS_HEADERS: [&str; 4] = ["accept", "accept-encoding", "accept-language", "range"];
/// A shorter secret may be part of a URL by chance.
const SHORTEST_FOUND: usize = 8;

/// The request that `reply` sends `request` on to, if it is safe to make.
pub(super) fn follow(
    request: &Request,
    reply: &Reply,
    sender: &Sender,
    secrets: &[String],
) -> Option<Request> {
    let is_plain_read =
        matches!(request.operation.method, Method::Get | Method::Head) && request.body.is_none();
    if !is_plain_read || !matches!(reply.status.as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let from = sender.url(request).ok()?;
    let mut to = from.join(reply.header("location")?).ok()?;
    if to.scheme() != "https" && to.scheme() != from.scheme() {
        return None;
    }
    let mut next = request.clone();
    // Once it has left, another server chooses where it goes, so it stays without credentials.
    next.is_anonymous |= !sender.base().is_origin_of(&to);
    // The user's HTTP settings may hold a credential, which must stay, or a proxy or roots, which must not be bypassed.
    if next.is_anonymous && sender.has_http_settings {
        return None;
    }
    if next.is_anonymous {
        let headers = request
            .headers
            .iter()
            .filter(|(name, _)| HARMLESS_HEADERS.contains(&name.as_str()));
        next.headers = headers
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        // A server that repeats the query passes on the key in it.
        let is_secret = |value: &str| secrets.iter().any(|secret| *secret == spellings(value)[0]);
        if to.query_pairs().any(|(_, value)| is_secret(&value)) {
            retain_query(&mut to, |_, value| !is_secret(value));
        }
        let text = percent_decode_str(to.as_str()).decode_utf8_lossy();
        if secrets
            .iter()
            .any(|secret| secret.len() >= SHORTEST_FOUND && text.contains(secret))
        {
            return None;
        }
    }
    next.location = Some(to.into());
    Some(next)
}
