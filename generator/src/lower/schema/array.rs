//! Lists, and rows that have a type for each position.

use super::Schemas;
use super::hint::{Hint, label};
use super::limits::STEPS_PER_MEMBER;
use super::merged::Merged;
use crate::ir::types::{Access, Field, Rest, Shape, Struct, Type};
use crate::names::{self, Scope};
use crate::normalise::Node;

impl<'a> Schemas<'a> {
    pub(super) fn array(&mut self, merged: &Merged<'a>, hint: &Hint) -> Shape {
        let items: Vec<Node<'a>> = merged
            .schemas()
            .filter_map(|schema| schema.items.clone())
            .collect();
        let items = (!items.is_empty()).then(|| self.merge(&items));
        let longest = merged.schemas().filter_map(|schema| schema.max_items).min();
        let positions = merged
            .schemas()
            .map(|schema| schema.prefix_items.len())
            .max()
            .unwrap_or(0);
        let positions = positions.min(longest.unwrap_or(usize::MAX));
        if positions == 0 {
            let item = items.map_or(Type::Any, |items| self.lower_merged(&items, &hint.item()));
            return Shape::Alias(Type::Array(Box::new(item)));
        }
        if !self.spend(
            positions * (STEPS_PER_MEMBER + merged.parts.len()),
            merged.location(),
        ) {
            return Shape::Alias(Type::Any);
        }
        // A row that states no least length is meant to be whole.
        let shortest = merged
            .schemas()
            .filter_map(|schema| schema.min_items)
            .max()
            .unwrap_or(positions);
        let at = |index: usize| {
            let schemas = merged
                .schemas()
                .filter_map(|schema| schema.prefix_items.get(index).or(schema.items.as_ref()));
            schemas.cloned().collect::<Vec<_>>()
        };
        let row: Vec<Merged<'a>> = (0..positions).map(|index| self.merge(&at(index))).collect();
        let labels: Option<Vec<&str>> = row
            .iter()
            .map(|item| item.title().or(item.description()).and_then(label))
            .collect();
        let names = match &labels {
            Some(labels) => names::fields(labels.iter().copied()),
            None => (0..positions).map(|index| index.to_string()).collect(),
        };
        let rest = items
            .filter(|items| (items.nullable || !items.is_void()) && longest != Some(positions));
        let rest = rest.map(|items| Rest {
            name: match labels {
                Some(_) => Scope::with(names.iter().map(String::as_str)).claim("rest"),
                None => positions.to_string(),
            },
            ty: self.lower_merged(&items, &hint.item()),
        });
        let fields = row
            .iter()
            .zip(names)
            .enumerate()
            .map(|(index, (item, name))| Field {
                ty: self.lower_merged(item, &hint.property(&name)),
                name,
                wire_name: index.to_string(),
                aliases: Vec::new(),
                docs: self.docs(item),
                deprecated: item.is_deprecated(),
                required: index < shortest,
                access: Access::Both,
                preset: None,
                boxed: false,
            });
        Shape::Row(Struct {
            fields: fields.collect(),
            rest,
        })
    }
}
