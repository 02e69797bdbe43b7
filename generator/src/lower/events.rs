//! Finds the type of one event of a stream.

use super::Lowerer;
use super::media::{Media, Outline, essence, outline};
use crate::ir::types::{Direction, Type};
use crate::ir::{EventData, Events};
use crate::normalise::Node;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn events(&mut self, media: &Media<'a>, hint: &str) -> Events {
        let is_sse = essence(media.name) == "text/event-stream";
        let (schema, data) = match media.node.get("itemSchema") {
            Some(item) if is_sse => self.server_sent(item),
            Some(item) => (Some(item), EventData::Json),
            None if media.is_structured() => {
                // A list describes the whole stream.
                let items = media
                    .schema
                    .as_ref()
                    .and_then(|schema| self.at(schema, &["items"]));
                (items.or(media.schema.clone()), EventData::Json)
            }
            None if is_sse => (None, EventData::Text),
            None => (None, EventData::Json),
        };
        let item = match schema {
            Some(schema) => {
                (self.schemas).body(&schema, hint, Direction::Response, self.diagnostics)
            }
            None if data == EventData::Text => Type::String,
            None => Type::Any,
        };
        Events {
            media_type: media.name.to_owned(),
            item,
            data,
        }
    }

    /// An `itemSchema` describes the whole event, whose `data` is a string that may have a schema of its own.
    fn server_sent(&mut self, item: Node<'a>) -> (Option<Node<'a>>, EventData) {
        if let Some(content) = self.at(&item, &["properties", "data", "contentSchema"]) {
            return (Some(content), EventData::Json);
        }
        let data = (self.at(&item, &["properties", "data"]))
            .and_then(|data| self.source.resolve(&data, self.diagnostics));
        let is_whole = match data {
            Some(data) => matches!(outline(data.value), Outline::String | Outline::Unsaid),
            // Documents also put the schema of the data here.
            None => self
                .at(&item, &["properties"])
                .is_none_or(|all| all.get("event").is_some()),
        };
        (
            Some(item),
            if is_whole {
                EventData::Whole
            } else {
                EventData::Json
            },
        )
    }

    /// What `keys` lead to, through any references on the way.
    fn at(&mut self, schema: &Node<'a>, keys: &[&str]) -> Option<Node<'a>> {
        (keys.iter()).try_fold(schema.clone(), |node, key| {
            self.source.resolve(&node, self.diagnostics)?.get(key)
        })
    }
}
