//! Decoders of replies that may come in more than one form.

use std::collections::HashMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;

use super::reply::{Reply, Undecodable, content_type, decode, json, other_than_json, utf8};

/// Decodes a single value that comes as JSON or as plain text, as the `content-type` says.
///
/// Servers also put a bare string under a JSON media type, and a number under a textual one, so a
/// body that cannot be the one is tried as the other.
pub fn json_or_text<T: DeserializeOwned>(reply: &Reply) -> Result<T, Undecodable> {
    let body = utf8(reply)?;
    let as_text = || decode(&Value::from(body).to_string());
    if other_than_json(reply).is_some() {
        return as_text().or_else(|why| json(reply).map_err(|_| why));
    }
    json(reply).or_else(|why| {
        let is_cut_short = body.starts_with(['"', '[', '{']) && decode::<IgnoredAny>(body).is_err();
        match content_type(reply).is_some() && (is_cut_short || body.trim() == "null") {
            true => Err(why),
            false => as_text().map_err(|_| why),
        }
    })
}

/// Whether the `content-type` is one of `declared`, with any parameters that it has but `charset`.
pub fn has_media_type(reply: &Reply, declared: &[&str]) -> bool {
    fn pieces(media_type: &str) -> impl Iterator<Item = String> {
        let plain = |piece: &str| piece.replace([' ', '\t', '"'], "").to_ascii_lowercase();
        let pieces = media_type.split(';').map(plain);
        pieces.filter(|piece| !piece.is_empty() && !piece.starts_with("charset="))
    }
    let given: Vec<_> = content_type(reply).into_iter().flat_map(pieces).collect();
    (declared.iter()).any(|declared| pieces(declared).all(|piece| given.contains(&piece)))
}

/// Fails if the reply has one of `others`, whose schemas the call would misread as its own.
pub fn refuse_media_types(reply: &Reply, others: &[&str]) -> Result<(), Undecodable> {
    match others.iter().find(|other| has_media_type(reply, &[other])) {
        Some(other) => Err(Undecodable(format!(
            "the reply is `{other}`, which has another schema; read it with `undecoded()`"
        ))),
        None => Ok(()),
    }
}

/// Decodes JSON that may arrive wrapped in an object, as its `member`.
pub fn json_or_member<T: DeserializeOwned>(reply: &Reply, member: &str) -> Result<T, Undecodable> {
    json(reply).or_else(|bare_failure| {
        let wrapper = serde_json::from_slice::<HashMap<String, &RawValue>>(&reply.body).ok();
        match wrapper.as_ref().and_then(|wrapper| wrapper.get(member)) {
            Some(inner) => decode(inner.get()),
            None => Err(bare_failure),
        }
    })
}
