//! Steps through the fields of a frame.
//!
//! A serde visitor can neither say where a value starts, nor stop there without building an error. So the outermost
//! object is walked here, and all but its plainest values are left to `serde_json`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

/// Each method takes something off the front, and gives `None` if the text does not go on with that.
pub(crate) struct Fields<'a> {
    pub rest: &'a str,
    /// Why `serde_json` refused a value, if it did.
    pub error: Option<serde_json::Error>,
}

impl<'a> Fields<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self { rest, error: None }
    }

    /// Gives `read` each field's name, for it to take the value, until the frame ends or `read` gives `None`.
    #[inline]
    pub fn each(&mut self, mut read: impl FnMut(&str, &mut Self) -> Option<()>) -> Option<()> {
        self.skip("{")?;
        loop {
            let name = self.string()?;
            self.skip(":")?;
            read(&name, self)?;
            if self.skip(",").is_none() {
                return self.skip("}").filter(|()| self.rest.is_empty());
            }
        }
    }

    #[inline]
    pub fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next()?;
        self.rest = &self.rest[values.byte_offset()..];
        value.map_err(|error| self.error = Some(error)).ok()
    }

    #[inline(always)]
    pub fn string(&mut self) -> Option<Cow<'a, str>> {
        let inside = self.rest.strip_prefix('"')?;
        let end = inside.bytes().position(|it| matches!(it, b'"' | b'\\'))?;
        if inside.as_bytes()[end] != b'"' {
            return self.value();
        }
        self.rest = &inside[end + 1..];
        Some(Cow::Borrowed(&inside[..end]))
    }

    #[inline]
    pub fn or_null<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        match self.skip("null") {
            Some(()) => Some(None),
            None => read(self).map(Some),
        }
    }

    /// A sequence number, bare or in quotes. Any other value is passed over.
    #[inline]
    pub fn number(&mut self) -> Option<Option<u64>> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, rest) = self.rest.split_at(digits);
        if digits > 0 && rest.starts_with(',') {
            self.rest = rest;
            return Some(number.parse().ok());
        }
        let json: &RawValue = self.value()?;
        Some(json.get().trim_matches('"').parse().ok())
    }

    /// Takes `token` and the space around it.
    #[inline]
    fn skip(&mut self, token: &str) -> Option<()> {
        let after = self.rest.trim_ascii_start().strip_prefix(token)?;
        self.rest = after.trim_ascii_start();
        Some(())
    }
}
