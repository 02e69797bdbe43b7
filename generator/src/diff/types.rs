//! Compares the types that two versions put in the same place.

use std::collections::{HashMap, HashSet};

use super::{Comparison, Kind, Paired, pair, pair_again, requirement};
use crate::ir::types::{
    Access, Constant, DecimalForm, Definition, Direction, Enum, Field, Shape, Struct, Type, TypeId,
    Types, Union,
};
use crate::ir::{Api, Operation};

/// How many others each type may be compared with, on average. Two cycles of unequal length would
/// pair every type of one with every type of the other.
const MAX_PAIRS_PER_TYPE: usize = 64;

/// The pairs of named types that are still to be compared. A list, not recursion, since types can
/// form cycles and long chains.
#[derive(Default)]
pub(super) struct Pairs {
    waiting: Vec<(TypeId, TypeId, Direction)>,
    seen: HashSet<(TypeId, TypeId, Direction)>,
}

impl Pairs {
    fn push(&mut self, old: TypeId, new: TypeId, direction: Direction) {
        if self.seen.insert((old, new, direction)) {
            self.waiting.push((old, new, direction));
        }
    }
}

impl Comparison<'_> {
    /// Compares two uses of a type. Named types are left for [`Self::definitions`].
    pub(super) fn types(
        &mut self,
        kind: Kind,
        subject: &str,
        old: &Type,
        new: &Type,
        direction: Direction,
    ) {
        let (old_types, new_types) = (&self.old.types, &self.new.types);
        let (mut was, mut is) = (old, new);
        let mut breaking = None;
        loop {
            // Whoever reads a value must accept all that its writer may send.
            let reader_and_writer = |was, is| match direction {
                Direction::Request => ((new_types, is), (old_types, was)),
                Direction::Response => ((old_types, was), (new_types, is)),
            };
            (was, is) = match (old_types.resolve(was), new_types.resolve(is)) {
                (Type::Array(was), Type::Array(is))
                | (Type::Map(was), Type::Map(is))
                | (Type::Nullable(was), Type::Nullable(is)) => (&**was, &**is),
                (was @ Type::Nullable(_), is) | (was, is @ Type::Nullable(_))
                    if *was != Type::Any && *is != Type::Any =>
                {
                    let ((_, reader), _) = reader_and_writer(was, is);
                    *breaking.get_or_insert(false) |= !matches!(reader, Type::Nullable(_));
                    (was.non_null(), is.non_null())
                }
                (Type::Named(was), Type::Named(is))
                    if shape_name(&old_types[*was]) == shape_name(&new_types[*is]) =>
                {
                    self.pairs.push(*was, *is, direction);
                    break;
                }
                (was, is) => {
                    if was != is || matches!(was, Type::Named(_)) {
                        let (reader, writer) = reader_and_writer(was, is);
                        *breaking.get_or_insert(false) |= !accepts(reader.1, writer.0, writer.1);
                    }
                    break;
                }
            };
        }
        if let Some(breaking) = breaking {
            self.note(
                kind,
                subject,
                format!(
                    "{} → {}",
                    describe(old_types, old),
                    describe(new_types, new)
                ),
                breaking,
            );
        }
    }

    /// Compares the named types that operations led to, and those of the same name that none uses.
    /// Those are taken as received, since they are what sockets and webhooks carry.
    pub(super) fn definitions(&mut self) {
        let (old_types, new_types) = (&self.old.types, &self.new.types);
        let components: HashMap<_, _> = new_types
            .iter()
            .filter_map(|(id, new)| Some((new.component.as_ref()?, id)))
            .collect();
        let in_calls = used_by_operations(self.old);
        for (id, old) in old_types.iter() {
            let Some(component) = &old.component else {
                continue;
            };
            match components.get(component) {
                None => self.note(Kind::Field, component, "is no longer a schema", true),
                Some(&new) if !in_calls.contains(&id) => self.types(
                    Kind::Field,
                    component,
                    &Type::Named(id),
                    &Type::Named(new),
                    Direction::Response,
                ),
                Some(_) => {}
            }
        }
        while let Some((old, new, direction)) = self.pairs.waiting.pop() {
            let name = &new_types[new].name;
            if self.pairs.seen.len() > MAX_PAIRS_PER_TYPE * (old_types.len() + new_types.len()) {
                let change = "is arranged too differently to compare any further";
                return self.note(Kind::Field, name, change, true);
            }
            match (&old_types[old].shape, &new_types[new].shape) {
                (Shape::Row(old), Shape::Row(new)) => {
                    self.positions(name, old, new);
                    self.fields(name, old, new, direction)
                }
                (Shape::Struct(old), Shape::Struct(new)) => self.fields(name, old, new, direction),
                (Shape::Enum(old), Shape::Enum(new)) => self.values(name, old, new),
                (Shape::Union(old), Shape::Union(new)) => self.variants(name, old, new, direction),
                (Shape::Newtype(old), Shape::Newtype(new)) => {
                    self.types(Kind::Field, name, old, new, direction)
                }
                _ => unreachable!("only definitions of the same shape are paired"),
            }
        }
    }

    /// A row carries no names, so an old client would take a moved value for another.
    fn positions(&mut self, name: &str, old: &Struct, new: &Struct) {
        let positions: HashMap<_, _> = new
            .fields
            .iter()
            .map(|field| &field.name)
            .zip(0..)
            .collect();
        for (was, field) in old.fields.iter().enumerate() {
            let is = positions.get(&field.name).copied();
            if let Some(is) = is.filter(|is| *is != was) {
                let subject = format!("{name}.{}", field.name);
                self.note(
                    Kind::Field,
                    &subject,
                    format!("moved: position {was} → {is}"),
                    true,
                );
            }
        }
    }

    fn fields(&mut self, name: &str, old: &Struct, new: &Struct, direction: Direction) {
        let sent = direction == Direction::Request;
        let travels = |field: &&Field| match field.access {
            Access::Both => true,
            Access::ReadOnly => !sent,
            Access::WriteOnly { .. } => sent,
        };
        let required =
            |field: &Field| field.required || field.access == Access::WriteOnly { needed: true };
        let subject = |field: &Field| format!("{name}.{}", field.wire_name);
        for paired in pair(
            old.fields.iter().filter(travels),
            new.fields.iter().filter(travels),
            |field| &field.wire_name,
        ) {
            match paired {
                Paired::Removed(old) => self.note(Kind::Field, &subject(old), "removed", true),
                Paired::Added(new) => {
                    let change = format!(
                        "added ({}, {})",
                        describe(&self.new.types, &new.ty),
                        requirement(required(new))
                    );
                    self.note(Kind::Field, &subject(new), change, sent && required(new));
                }
                Paired::Kept(old, new) => {
                    if required(old) != required(new) {
                        self.note(
                            Kind::Field,
                            &subject(new),
                            format!("is now {}", requirement(required(new))),
                            required(new) == sent,
                        );
                    }
                    // An old client reads `null` in an optional field as its absence.
                    let old_type = match &new.ty {
                        Type::Nullable(_)
                            if !sent
                                && !old.required
                                && !matches!(
                                    self.old.types.resolve(&old.ty),
                                    Type::Nullable(_) | Type::Any | Type::Null
                                ) =>
                        {
                            self.note(Kind::Field, &subject(new), "may now be null", false);
                            &Type::Nullable(Box::new(old.ty.clone()))
                        }
                        _ => &old.ty,
                    };
                    self.types(Kind::Field, &subject(new), old_type, &new.ty, direction);
                }
            }
        }
        let others = format!("{name}.*");
        match (&old.rest, &new.rest) {
            (Some(old), Some(new)) => self.types(Kind::Field, &others, &old.ty, &new.ty, direction),
            (Some(_), None) => self.note(Kind::Field, &others, "removed", true),
            (None, Some(_)) => self.note(Kind::Field, &others, "added", false),
            (None, None) => {}
        }
    }

    /// A new value breaks nothing, since a generated enum keeps the values that it does not know.
    fn values(&mut self, name: &str, old: &Enum, new: &Enum) {
        for paired in pair(&old.values, &new.values, |value| &value.value) {
            match paired {
                Paired::Removed(old) => self.note(
                    Kind::EnumValue,
                    name,
                    format!("loses `{}`", old.value),
                    true,
                ),
                Paired::Added(new) => self.note(
                    Kind::EnumValue,
                    name,
                    format!("gains `{}`", new.value),
                    false,
                ),
                Paired::Kept(..) => {}
            }
        }
    }

    fn variants(&mut self, name: &str, old: &Union, new: &Union, direction: Direction) {
        let tag = |union: &Union| {
            union
                .tag
                .as_ref()
                .map_or("none".to_owned(), |tag| format!("`{}`", tag.property))
        };
        if tag(old) != tag(new) {
            self.note(
                Kind::Field,
                name,
                format!("tag {} → {}", tag(old), tag(new)),
                old.tag.is_some(),
            );
        }
        let same = pair(&old.variants, &new.variants, |variant| {
            (&variant.tags, &variant.name)
        });
        for paired in pair_again(same, |variant| {
            variant.tags.first().unwrap_or(&variant.name)
        }) {
            match paired {
                Paired::Removed(old) => self.note(
                    Kind::Field,
                    name,
                    format!("loses the variant `{}`", old.name),
                    true,
                ),
                Paired::Added(new) => {
                    let undecodable = direction == Direction::Response && old.tag.is_none();
                    self.note(
                        Kind::Field,
                        name,
                        format!("gains the variant `{}`", new.name),
                        undecodable,
                    );
                }
                Paired::Kept(old, new) => self.types(
                    Kind::Field,
                    &format!("{name}::{}", new.name),
                    &old.ty,
                    &new.ty,
                    direction,
                ),
            }
        }
    }
}

/// The named types that some operation sends or receives.
fn used_by_operations(api: &Api) -> HashSet<TypeId> {
    let mut waiting = Vec::from_iter(api.operations.iter().flat_map(Operation::types));
    let mut used = HashSet::new();
    while let Some(ty) = waiting.pop() {
        if let Some(id) = ty.definition().filter(|id| used.insert(*id)) {
            waiting.extend(api.types[id].shape.members());
        }
    }
    used
}

/// Whether every value of `writer`, one of `types`, is also a value of the different type `reader`.
fn accepts(reader: &Type, types: &Types, writer: &Type) -> bool {
    let constants = match types.shape(writer) {
        Some(Shape::Enum(list)) => list.values.first().map(|first| &first.value),
        _ => None,
    };
    match (reader, writer) {
        (Type::Any, _) | (Type::Float | Type::Decimal(_), Type::Integer(_)) => true,
        (Type::Integer(wide), Type::Integer(narrow)) => match wide.signed == narrow.signed {
            true => wide.bits >= narrow.bits,
            false => wide.signed && wide.bits > narrow.bits,
        },
        (Type::Integer(_), _) => matches!(constants, Some(Constant::Integer(_))),
        (
            Type::String | Type::Secret,
            Type::String
            | Type::Secret
            | Type::Uuid
            | Type::DecimalString
            | Type::Decimal(DecimalForm::String),
        ) => true,
        (Type::String, _) => matches!(constants, Some(Constant::String(_))),
        _ => false,
    }
}

/// A type in a few words.
pub(super) fn describe(types: &Types, ty: &Type) -> String {
    match types.resolve(ty) {
        Type::Any => "any JSON".to_owned(),
        Type::Null => "null".to_owned(),
        Type::Bool => "boolean".to_owned(),
        Type::Integer(integer) => integer.to_string(),
        Type::Float => "number".to_owned(),
        Type::Decimal(DecimalForm::Number) => "decimal number".to_owned(),
        Type::Decimal(DecimalForm::String) => "decimal string".to_owned(),
        Type::DecimalString => "long decimal string".to_owned(),
        Type::String => "string".to_owned(),
        Type::Secret => "secret".to_owned(),
        Type::Uuid => "UUID".to_owned(),
        Type::File => "file".to_owned(),
        Type::Custom(path) => path.clone(),
        Type::Array(item) => format!("list of {}", describe(types, item)),
        Type::Map(value) => format!("map of {}", describe(types, value)),
        Type::Nullable(inner) => format!("{} or null", describe(types, inner)),
        Type::Named(id) => format!("{} {}", shape_name(&types[*id]), types[*id].name),
    }
}

fn shape_name(definition: &Definition) -> &'static str {
    match definition.shape {
        Shape::Alias(_) | Shape::Newtype(_) => "type",
        Shape::Struct(_) => "object",
        Shape::Row(_) => "row",
        Shape::Enum(_) => "enum",
        Shape::Union(_) => "union",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use crate::diff::compare;
    use crate::load::Document;
    use crate::lower::lower;

    #[test]
    fn cycles_of_unequal_length_are_not_compared_pair_by_pair() {
        let reference = |index| json!({"$ref": format!("#/components/schemas/S{index}")});
        let cycle = |length: usize| {
            let link = |index| json!({"properties": {"next": reference((index + 1) % length)}});
            let schemas: Map<_, _> = (0..length)
                .map(|index| (format!("S{index}"), link(index)))
                .collect();
            let reply = json!({"content": {"application/json": {"schema": reference(0)}}});
            let paths = json!({"/a": {"get": {"responses": {"200": reply}}}});
            let tree =
                json!({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}});
            let document = Document::parse("api.json", &tree.to_string()).unwrap();
            lower(&document, &Default::default(), &mut Default::default())
        };
        let found = compare(&cycle(500), &cycle(501));
        let found = serde_json::to_string(&found).unwrap();
        assert!(found.contains("too differently to compare"), "{found}");
    }
}
