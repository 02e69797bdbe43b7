//! A value in a document, together with its place.

use serde::Deserialize;
use serde_json::Value;

use crate::diagnostic::{Diagnostics, Location};
use crate::load::Document;

/// The longest pointer to a schema that has parts, in bytes. Each part repeats it.
pub(super) const MAX_POINTER: usize = 2048;

/// A value in a document, together with its place.
#[derive(Clone)]
pub struct Node<'a> {
    /// The value.
    pub value: &'a Value,
    /// Where it is.
    pub location: Location,
    /// The file that references in it are relative to.
    pub(super) document: &'a Document,
}

impl<'a> Node<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        Self {
            value: &document.tree,
            location: document.location.clone(),
            document,
        }
    }

    pub(super) fn child(&self, key: impl std::fmt::Display, value: &'a Value) -> Self {
        Self {
            value,
            location: self.location.join(key),
            document: self.document,
        }
    }

    /// The value under `key`. A `null` counts as absent.
    pub fn get(&self, key: &str) -> Option<Self> {
        let value = self.value.get(key).filter(|value| !value.is_null())?;
        Some(self.child(key, value))
    }

    /// The string under `key`.
    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.value.get(key)?.as_str()
    }

    /// The entries of an object, or none.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let (parent, entries) = (self.clone(), self.value.as_object().into_iter().flatten());
        entries.map(move |(key, value)| (key.as_str(), parent.child(key, value)))
    }

    /// The items of an array, or none.
    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (parent, items) = (self.clone(), self.value.as_array().into_iter().flatten());
        items
            .enumerate()
            .map(move |(index, value)| parent.child(index, value))
    }

    /// Parses the value, or warns that it is passed over.
    pub fn parse_or_warn<T: Deserialize<'a>>(&self, diagnostics: &mut Diagnostics) -> Option<T> {
        T::deserialize(self.value)
            .map_err(|error| {
                diagnostics.warning(
                    &self.location,
                    format!("ignored: {error}"),
                    "correct the value, or remove it",
                );
            })
            .ok()
    }

    /// The last key of its pointer, or the name of the file if it is the whole of one.
    pub fn key(&self) -> String {
        match self.location.pointer.as_str().rsplit_once('/') {
            Some((_, key)) => unescape(key),
            None => {
                let stem = std::path::Path::new(&*self.location.file).file_stem();
                stem.unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }

    /// Equal for two nodes only if they are the same place.
    pub fn identity(&self) -> usize {
        address(self.value)
    }
}

pub(super) fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// The key that one step of a JSON pointer names.
pub(crate) fn unescape(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}
