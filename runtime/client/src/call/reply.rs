//! Decoders of reply bodies.

use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Bytes, Error, Response};

/// A reply as it arrived.
pub type Reply = Response<Bytes>;

/// Why a reply did not decode. It names the field and never quotes a string from the body.
#[derive(Debug)]
pub struct Undecodable(pub(super) String);

impl fmt::Display for Undecodable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Undecodable {}

/// Decodes JSON. An empty body counts as `null`.
pub fn json<T: DeserializeOwned>(reply: &Reply) -> Result<T, Undecodable> {
    if reply.body.is_empty() {
        return serde_json::from_str("null").map_err(|_| Undecodable("the body is empty".into()));
    }
    // Checking the whole body at once is faster than checking each string in it.
    utf8(reply)
        .and_then(decode)
        .map_err(|why| match other_than_json(reply) {
            Some(media_type) => {
                Undecodable(format!("the reply is `{media_type}`, and as JSON: {why}"))
            }
            None => why,
        })
}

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

fn content_type(reply: &Reply) -> Option<&str> {
    reply.header("content-type")
}

/// The reply's type and subtype, if it states them and they are not those of one JSON value.
fn other_than_json(reply: &Reply) -> Option<String> {
    let essence = content_type(reply)?
        .split(';')
        .next()?
        .trim()
        .to_ascii_lowercase();
    let is_json = essence.ends_with("/json") || essence.ends_with("+json");
    (!is_json && essence.contains('/')).then_some(essence)
}

fn utf8(reply: &Reply) -> Result<&str, Undecodable> {
    str::from_utf8(&reply.body).map_err(|why| Undecodable(why.to_string()))
}

pub(super) fn decode<T: DeserializeOwned>(body: &str) -> Result<T, Undecodable> {
    // Tracking the path slows decoding, so only a reply that failed pays for it.
    serde_json::from_str(body).map_err(|error| {
        let mut again = serde_json::Deserializer::from_str(body);
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut again);
        explain(tracked.err().as_ref().map(|error| error.path()), &error)
    })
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

/// Decodes UTF-8 text.
pub fn text(reply: &Reply) -> Result<String, Undecodable> {
    utf8(reply).map(str::to_owned)
}

/// Gives the body as it is.
pub fn bytes(reply: &Reply) -> Result<Bytes, Undecodable> {
    Ok(reply.body.clone())
}

/// Ignores the body.
pub fn empty(_: &Reply) -> Result<(), Undecodable> {
    Ok(())
}

/// The failure to decode a success whose status the operation does not declare.
pub fn undeclared_status(reply: &Reply) -> Undecodable {
    Undecodable(format!(
        "the operation declares no reply with status {}",
        reply.status.as_u16()
    ))
}

/// The reply inside an error, unless it is a success that did not decode.
pub fn failure(error: &Error) -> Option<&Reply> {
    error.response().filter(|reply| !reply.status.is_success())
}

fn explain(path: Option<&serde_path_to_error::Path>, error: &serde_json::Error) -> Undecodable {
    let mut message = error.to_string();
    // Serde quotes the string that it did not expect, which may be a secret in the wrong place.
    if let (Some(open), Some(close)) = (message.find(" \""), message.rfind('"')) {
        message.replace_range(open..=close, "");
    }
    Undecodable(match path.filter(|path| path.iter().len() > 0) {
        Some(path) => format!("`{path}`: {message}"),
        None => message,
    })
}

/// A reply that has no schema and holds a secret, which `Debug` does not show.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SecretJson(Value);

impl SecretJson {
    /// The JSON, secret included.
    pub fn expose(&self) -> &Value {
        &self.0
    }
}

impl fmt::Debug for SecretJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretJson([REDACTED])")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{HeaderMap, StatusCode};

    #[derive(Debug, Deserialize, PartialEq)]
    struct Key {
        uses: u32,
    }

    #[test]
    fn a_failure_names_the_field_and_quotes_no_string() {
        for (body, want) in [
            (
                r#"[{"uses":1},{"uses":"hun\"ter2"}]"#,
                "`[1].uses`: invalid type: string, expected u32 at line 1 column 31",
            ),
            (
                r#""hunter2""#,
                "invalid type: string, expected a sequence at line 1 column 9",
            ),
            ("[{}]", "`[0]`: missing field `uses` at line 1 column 3"),
            ("[] x", "trailing characters at line 1 column 4"),
            ("", "the body is empty"),
        ] {
            let reply = Response {
                status: StatusCode::OK,
                headers: HeaderMap::new(),
                body: body.into(),
            };
            assert_eq!(json::<Vec<Key>>(&reply).unwrap_err().to_string(), want);
        }
    }
}
