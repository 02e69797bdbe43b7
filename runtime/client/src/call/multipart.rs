//! Multipart bodies (RFC 7578), built in memory so that they can be signed and sent again.

use std::hash::{BuildHasher, RandomState};

use serde::Serialize;

use super::data::Data;
use super::finite::to_json;
use super::style::{Escape, Style, expand};
use super::{Call, Files};
use crate::{Bytes, reqwest::header::HeaderValue};

const JSON: &str = "application/json";

impl Call {
    /// Sets a multipart body.
    pub fn multipart(mut self, media_type: &str, body: Multipart) -> Self {
        match body.finish(media_type) {
            Ok((content_type, bytes)) => {
                self.request.body = Some(bytes);
                self.media_type = HeaderValue::try_from(content_type).ok();
                self
            }
            Err(why) => self.refuse("body", why),
        }
    }
}

/// A multipart body being written.
#[must_use]
pub struct Multipart {
    boundary: String,
    bytes: Vec<u8>,
    problem: Option<String>,
}

impl Default for Multipart {
    fn default() -> Self {
        // 128 bits that no part's author can predict, so no part holds the boundary.
        let random = RandomState::new();
        let boundary = format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1));
        Self {
            boundary,
            bytes: Vec::new(),
            problem: None,
        }
    }
}

impl std::fmt::Debug for Multipart {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Multipart").finish_non_exhaustive()
    }
}

impl Multipart {
    /// Adds a property: nothing for null, a part for each item of a list, JSON for an object.
    pub fn part(mut self, name: &str, media_type: Option<&str>, value: &impl Serialize) -> Self {
        let json = to_json(value).map_err(|why| why.to_string());
        let written = json.and_then(|json| self.write_value(name, media_type, &json));
        self.note(name, written)
    }

    /// Adds a property as one part of JSON, whatever its shape.
    pub fn json_part(mut self, name: &str, media_type: &str, value: &impl Serialize) -> Self {
        let written = match to_json(value) {
            Ok(json) if json == "null" => Ok(()),
            Ok(json) => self.write(name, None, Some(media_type), json.as_bytes()),
            Err(why) => Err(why.to_string()),
        };
        self.note(name, written)
    }

    /// Adds a part for each pair that `style` would put in a query.
    pub fn styled_parts(mut self, name: &str, style: Style, value: &impl Serialize) -> Self {
        let query = match to_json(value) {
            Ok(json) if json == "null" => return self,
            Ok(json) => expand(name, style, Escape::All, &json),
            Err(why) => Err(why.to_string()),
        };
        let written = query.and_then(|query| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            pairs.try_for_each(|(name, text)| self.write(&name, None, None, text.as_bytes()))
        });
        self.note(name, written)
    }

    /// Adds a part for each file of a property.
    pub fn files(mut self, name: &str, media_type: Option<&str>, files: &impl Files) -> Self {
        let mut written = Ok(());
        files.each(&mut |file| {
            let file_name = file.name.as_deref().unwrap_or(name);
            let media_type = file.media_type.as_deref().or(media_type);
            let media_type = media_type.or(Some("application/octet-stream"));
            if written.is_ok() {
                written = self.write(name, Some(file_name), media_type, &file.bytes);
            }
        });
        self.note(name, written)
    }

    /// Adds the files of a map, each under its key.
    pub fn file_map<'a, F: Files + 'a>(
        self,
        map: impl IntoIterator<Item = (&'a String, &'a F)>,
    ) -> Self {
        let entries = map.into_iter();
        entries.fold(self, |body, (name, files)| body.files(name, None, files))
    }

    /// Adds each member of an object as [`part`](Self::part) would.
    pub fn parts(mut self, object: &(impl Serialize + ?Sized)) -> Self {
        let json = to_json(object).map_err(|why| why.to_string());
        let written = json.and_then(|json| match Data::parse(&json)? {
            Data::Map(members) => {
                (members.iter()).try_for_each(|(name, value)| self.write_value(name, None, value))
            }
            _ => Err("must be an object".into()),
        });
        self.note("multipart", written)
    }

    /// The `content-type` and the bytes.
    pub(super) fn finish(mut self, media_type: &str) -> Result<(String, Bytes), String> {
        if let Some(problem) = self.problem {
            return Err(problem);
        }
        self.bytes
            .extend(format!("--{}--\r\n", self.boundary).bytes());
        Ok((
            format!("{media_type}; boundary={}", self.boundary),
            self.bytes.into(),
        ))
    }

    fn write_value(
        &mut self,
        name: &str,
        media_type: Option<&str>,
        json: &str,
    ) -> Result<(), String> {
        let values = match Data::parse(json)? {
            Data::Null => Vec::new(),
            Data::List(items) => items,
            _ => vec![json],
        };
        values.into_iter().try_for_each(|value| {
            let media_type = media_type.or(value.starts_with(['[', '{']).then_some(JSON));
            self.write(name, None, media_type, Data::text(value)?.as_bytes())
        })
    }

    fn write(
        &mut self,
        name: &str,
        file_name: Option<&str>,
        media_type: Option<&str>,
        content: &[u8],
    ) -> Result<(), String> {
        let mut head = format!(
            "--{}\r\nContent-Disposition: form-data; name={}",
            self.boundary,
            quoted(name)
        );
        if let Some(file_name) = file_name {
            head.extend(["; filename=", &quoted(file_name)]);
        }
        if let Some(media_type) = media_type {
            if media_type.contains(char::is_control) {
                return Err("has a control character in its media type".into());
            }
            head.extend(["\r\nContent-Type: ", media_type]);
        }
        for piece in [head.as_bytes(), b"\r\n\r\n", content, b"\r\n"] {
            self.bytes.extend_from_slice(piece);
        }
        Ok(())
    }

    fn note(mut self, name: &str, written: Result<(), String>) -> Self {
        if let Err(why) = written {
            self.problem.get_or_insert(format!("`{name}` {why}"));
        }
        self
    }
}

/// Quotes a name as browsers do. A backslash is encoded too, lest it escape the closing quote.
fn quoted(name: &str) -> String {
    let mut out = String::from('"');
    for c in name.chars() {
        match c {
            '"' | '\\' | '\0'..='\x1f' => {
                out.push_str(percent_encoding::percent_encode_byte(c as u8))
            }
            _ => out.push(c),
        }
    }
    out + "\""
}
