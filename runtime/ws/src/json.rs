//! JSON that is passed on as it came.

use std::fmt;

use serde::Deserialize;
use serde_json::value::RawValue;
use tungstenite::Utf8Bytes;

/// A frame or a part of one, as the server wrote it.
///
/// It shares the connection's read buffer. To keep a few for long, keep what [`Self::parse`] gives instead.
#[derive(Clone)]
pub struct Json {
    frame: Utf8Bytes,
    /// Where the part starts, or 0 for the whole. Its end is found only by reading it.
    start: usize,
}

impl Json {
    pub(crate) fn new(frame: Utf8Bytes, start: usize) -> Self {
        Self { frame, start }
    }

    pub(crate) fn whole(frame: Utf8Bytes) -> Self {
        Self::new(frame, 0)
    }

    /// The text. It has not been checked, so it may not be JSON at all.
    pub fn as_str(&self) -> &str {
        self.parse()
            .map_or(&self.frame[self.start..], RawValue::get)
    }

    /// Decodes it as a generated type, a type of your own, or a `JsonValue`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        match self.start {
            0 => serde_json::from_str(&self.frame),
            start => T::deserialize(&mut serde_json::Deserializer::from_str(
                &self.frame[start..],
            )),
        }
    }

    /// The object inside `{"<tag>": {..}}`, or else all of it.
    pub(crate) fn without_tag(&self, tag: &str) -> Self {
        let inside = || {
            let key = self.frame[self.start..].strip_prefix('{')?.trim_start();
            let rest = key
                .strip_prefix('"')?
                .strip_prefix(tag)?
                .strip_prefix('"')?;
            let value = rest.trim_start().strip_prefix(':')?.trim_start();
            value
                .starts_with('{')
                .then(|| self.frame.len() - value.len())
        };
        Self::new(self.frame.clone(), inside().unwrap_or(self.start))
    }

    /// The frame that this is a part of.
    pub(crate) fn frame(&self) -> &str {
        &self.frame
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Json({self})")
    }
}
