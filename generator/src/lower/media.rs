//! Sorts the media types under `content` by how a client handles them.

use serde_json::Value;

use super::Lowerer;
use super::expect::{expect_few, expect_object};
use crate::ir::types::Direction;
use crate::names;
use crate::normalise::Node;

/// How a body is handled, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MediaKind {
    Json,
    Form,
    Multipart,
    Text,
    Bytes,
}

/// An entry of `content`.
pub(super) struct Media<'a> {
    /// The key, as written.
    pub name: &'a str,
    pub kind: MediaKind,
    pub schema: Option<Node<'a>>,
    pub outline: Outline,
    pub node: Node<'a>,
}

impl Media<'_> {
    /// Whether the schema describes more than a string.
    pub fn is_structured(&self) -> bool {
        matches!(self.outline, Outline::Object | Outline::Structured)
    }

    /// Whether it stands for many media types, as `image/*` does.
    pub fn is_range(&self) -> bool {
        self.name.contains('*')
    }

    /// Whether the body comes piece by piece, and may never end.
    pub fn is_stream(&self) -> bool {
        is_stream(self.name)
    }

    /// A JSON Patch is always a list, so an object under it is meant for another media type.
    pub fn is_misdescribed_patch(&self) -> bool {
        essence(self.name) == "application/json-patch+json" && self.outline == Outline::Object
    }

    pub fn has_schema_of(&self, other: &Self) -> bool {
        let value = |media: &Self| media.schema.as_ref().map(|schema| schema.value);
        value(self) == value(other)
    }

    /// What tells the name of this form of a body from that of the preferred one.
    pub fn suffix(&self) -> String {
        match self.kind {
            MediaKind::Json => names::snake(
                &essence(self.name)
                    .replace("application/", "")
                    .replace('+', " "),
            ),
            MediaKind::Form => "form".to_owned(),
            MediaKind::Multipart => "multipart".to_owned(),
            MediaKind::Text => "text".to_owned(),
            MediaKind::Bytes => "bytes".to_owned(),
        }
    }
}

/// What a schema says of the body as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outline {
    Unsaid,
    Binary,
    String,
    Object,
    /// Anything else with a shape.
    Structured,
}

impl<'a> Lowerer<'a, '_> {
    /// The entries of the `content` of `holder`, the preferred one first.
    pub(super) fn media(&mut self, holder: &Node<'a>, direction: Direction) -> Vec<Media<'a>> {
        let content = holder.get("content").and_then(|content| {
            expect_few(expect_object(content, self.diagnostics)?, self.diagnostics)
        });
        let entries = || content.iter().flat_map(Node::entries);
        let has_valid = entries().any(|(name, _)| is_valid(name));
        let mut all = Vec::new();
        for (name, node) in entries() {
            if !is_valid(name) {
                let (at, message) = (&node.location, format!("`{name}` is not a media type"));
                let help = "put one such as `application/json` between `content` and `schema`";
                // A reply can be read without one, but a request must name it.
                match has_valid || direction == Direction::Response {
                    true => self.diagnostics.warning(at, message, help),
                    false => self.diagnostics.error(at, message, help),
                }
                if has_valid || !all.is_empty() {
                    continue;
                }
            }
            let node = match node.get("$ref") {
                Some(_) => self.resolve(&node).unwrap_or(node),
                None => node,
            };
            self.note_unread(name, &node, direction);
            let schema = node.get("schema");
            let target = schema
                .as_ref()
                .and_then(|schema| self.source.resolve(schema, self.diagnostics));
            let outline = target.map_or(Outline::Unsaid, |target| outline(target.value));
            all.push(Media {
                name: name.trim(),
                kind: kind(&essence(name), outline),
                schema,
                outline,
                node,
            });
        }
        all.sort_by_key(|media| {
            (
                direction == Direction::Response && media.is_stream(),
                media.kind,
                media.is_range(),
                media.is_misdescribed_patch(),
                !media.name.starts_with("application/json;") && media.name != "application/json",
            )
        });
        all
    }

    /// Warns of what describes the items of a body that is not read item by item.
    fn note_unread(&mut self, name: &str, media: &Node<'a>, direction: Direction) {
        let has_events = direction == Direction::Response && is_stream(name);
        let keys = ["itemSchema", "itemEncoding", "prefixEncoding"]
            .into_iter()
            .skip(has_events.into());
        for unread in keys.filter_map(|key| media.get(key)) {
            let message = format!("`{}` is not applied to this `{name}` body", unread.key());
            self.diagnostics.warning(
                &unread.location,
                message,
                "read or write the items yourself",
            );
        }
    }

    /// Warns that the schema of a text or binary body gets no type.
    pub(super) fn note_untyped(&mut self, media: &Media<'a>) {
        if let Some(schema) = media.schema.as_ref().filter(|_| media.is_structured()) {
            let message = format!(
                "`{}` bodies pass through as they are, so this schema is not applied",
                media.name
            );
            self.diagnostics.warning(
                &schema.location,
                message,
                "read or write the body with a library for that format",
            );
        }
    }
}

pub(super) fn is_valid(media_type: &str) -> bool {
    media_type.contains('/') && media_type.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn is_stream(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence == "text/event-stream" || (essence.contains("json") && !is_json(&essence))
}

/// The type and subtype in lower case, without parameters.
pub(super) fn essence(media_type: &str) -> String {
    let essence = media_type.split(';').next().unwrap_or_default();
    essence.trim().to_ascii_lowercase()
}

/// Whether a media type is one JSON value, as opposed to a sequence of them.
pub(super) fn is_json(essence: &str) -> bool {
    let is_sequence = ["ndjson", "jsonl", "json-seq", "stream+json", "json-stream"];
    essence.contains("json") && !is_sequence.iter().any(|word| essence.contains(word))
}

pub(super) fn outline(schema: &Value) -> Outline {
    const SHAPING: [&str; 6] = ["type", "items", "allOf", "anyOf", "oneOf", "enum"];
    let has = |key: &str| schema.get(key).is_some();
    let is_string = |kind: &Value| kind == "string";
    if schema["format"] == "binary"
        || schema["contentEncoding"] == "binary"
        || schema["type"] == "file"
        || (has("contentMediaType") && !has("type"))
    {
        Outline::Binary
    } else if is_string(&schema["type"])
        || schema["type"]
            .as_array()
            .is_some_and(|kinds| kinds.iter().any(is_string))
    {
        Outline::String
    } else if schema["type"] == "object" || has("properties") || has("additionalProperties") {
        Outline::Object
    } else if SHAPING.into_iter().any(has) {
        Outline::Structured
    } else {
        Outline::Unsaid
    }
}

fn kind(essence: &str, outline: Outline) -> MediaKind {
    let is_textual = || {
        let words = [
            "xml",
            "yaml",
            "toml",
            "json",
            "javascript",
            "graphql",
            "sql",
            "jwt",
        ];
        let last_word = essence
            .rsplit(['/', '+', '-', '.'])
            .next()
            .unwrap_or_default();
        essence.starts_with("text/") || essence.contains("json") || words.contains(&last_word)
    };
    match (essence, outline) {
        _ if essence.starts_with("multipart/") => MediaKind::Multipart,
        (_, Outline::Binary) => MediaKind::Bytes,
        ("*/*" | "application/*", Outline::Object | Outline::Structured) => MediaKind::Json,
        ("*/*" | "application/x-www-form-urlencoded", Outline::String) => MediaKind::Text,
        ("application/x-www-form-urlencoded", _) => MediaKind::Form,
        _ if is_json(essence) => MediaKind::Json,
        _ if is_textual() => MediaKind::Text,
        _ => MediaKind::Bytes,
    }
}
