//! The value of a `format: binary` schema.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::Bytes;
use crate::model::Maybe;

/// Bytes to upload, with the file name and media type that a multipart body gives them.
///
/// Inside JSON it is a string, so there it must be UTF-8.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct File {
    /// The contents.
    pub bytes: Bytes,
    /// The file name. Without one, the property's name is sent.
    pub name: Option<String>,
    /// The media type. Without one, the document's is sent, or `application/octet-stream`.
    pub media_type: Option<String>,
}

impl File {
    /// A file with these contents.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self {
            bytes: bytes.into(),
            name: None,
            media_type: None,
        }
    }

    /// Sets the file name.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Sets the media type.
    #[must_use]
    pub fn media_type(mut self, media_type: impl Into<String>) -> Self {
        self.media_type = Some(media_type.into());
        self
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File")
            .field("len", &self.bytes.len())
            .field("name", &self.name)
            .field("media_type", &self.media_type)
            .finish()
    }
}

impl Serialize for File {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = str::from_utf8(&self.bytes)
            .map_err(|_| ser::Error::custom("a file inside JSON or a form must be UTF-8"))?;
        serializer.serialize_str(text)
    }
}

impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

/// A property that holds any number of files.
pub trait Files {
    /// Visits each file, in order.
    fn each(&self, visit: &mut dyn FnMut(&File));
}

impl Files for File {
    fn each(&self, visit: &mut dyn FnMut(&File)) {
        visit(self);
    }
}

impl<T: Files> Files for Option<T> {
    fn each(&self, visit: &mut dyn FnMut(&File)) {
        self.iter().for_each(|files| files.each(visit));
    }
}

impl<T: Files> Files for Maybe<T> {
    fn each(&self, visit: &mut dyn FnMut(&File)) {
        self.value().iter().for_each(|files| files.each(visit));
    }
}

impl<T: Files> Files for Vec<T> {
    fn each(&self, visit: &mut dyn FnMut(&File)) {
        self.iter().for_each(|files| files.each(visit));
    }
}
