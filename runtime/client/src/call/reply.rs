//! Decoders of reply bodies.

use std::fmt;

use serde::de::DeserializeOwned;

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
        .and_then(|body| match decode(body) {
            // Go writes a list that has no items this way.
            Err(why) if body.trim() == "null" => serde_json::from_str("[]").map_err(|_| why),
            decoded => decoded,
        })
        .map_err(|why| match other_than_json(reply) {
            Some(media_type) => {
                Undecodable(format!("the reply is `{media_type}`, and as JSON: {why}"))
            }
            None => why,
        })
}

pub(super) fn content_type(reply: &Reply) -> Option<&str> {
    reply.header("content-type")
}

/// The reply's type and subtype, if it states them and they are not those of one JSON value.
pub(super) fn other_than_json(reply: &Reply) -> Option<String> {
    let essence = content_type(reply)?
        .split(';')
        .next()?
        .trim()
        .to_ascii_lowercase();
    let is_json = essence.ends_with("/json") || essence.ends_with("+json");
    (!is_json && essence.contains('/')).then_some(essence)
}

pub(super) fn utf8(reply: &Reply) -> Result<&str, Undecodable> {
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

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::{HeaderMap, StatusCode};

    #[derive(Debug, Deserialize, PartialEq)]
    struct Key {
        uses: u32,
    }

    #[test]
    fn null_is_an_empty_list_and_no_other_value() {
        let reply = Response {
            status: StatusCode::OK,
            headers: HeaderMap::new(),
            body: "null".into(),
        };
        assert_eq!(json::<Vec<Key>>(&reply).unwrap(), []);
        assert!(json::<Key>(&reply).is_err() && json::<u32>(&reply).is_err());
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
