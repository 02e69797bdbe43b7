//! JSON that is passed on as it came.

use std::{fmt, ops::Range};

use serde::Deserialize;
use tokio_tungstenite::tungstenite::Utf8Bytes;

/// A frame or a part of one, as the server wrote it.
///
/// It shares the connection's read buffer. To keep a few for long, keep what [`Self::parse`] gives instead.
#[derive(Clone)]
pub struct Json {
    frame: Utf8Bytes,
    part: Range<usize>,
}

impl Json {
    pub(super) fn new(frame: Utf8Bytes, part: Range<usize>) -> Self {
        Self { frame, part }
    }

    pub(super) fn whole(frame: Utf8Bytes) -> Self {
        let part = 0..frame.len();
        Self { frame, part }
    }

    /// The text. For a whole frame that was not understood, it may not be JSON at all.
    pub fn as_str(&self) -> &str {
        &self.frame[self.part.clone()]
    }

    /// Decodes it as a generated type, a type of your own, or a `JsonValue`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        serde_json::from_str(self.as_str())
    }

    /// The frame that this is a part of.
    pub(super) fn frame(&self) -> &str {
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
