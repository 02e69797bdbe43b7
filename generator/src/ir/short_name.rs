//! The name of a bucket or a method that the generator does not know, in a type that is `Copy`.

use std::fmt;

/// A letter, and then ASCII letters, digits, `-` and `_`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShortName([u8; 32]);

impl ShortName {
    /// What to say of a name that is not one.
    pub const RULE: &str =
        "start with a letter, and use at most 32 ASCII letters, digits, `-` and `_`";

    /// `None` if `text` is not such a name.
    pub fn new(text: &str) -> Option<Self> {
        let mut bytes = [0; 32];
        bytes
            .get_mut(..text.len())?
            .copy_from_slice(text.as_bytes());
        let is_plain = text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_plain && bytes[0].is_ascii_alphabetic()).then_some(Self(bytes))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0)
            .unwrap_or_default()
            .trim_end_matches('\0')
    }
}

impl fmt::Debug for ShortName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
