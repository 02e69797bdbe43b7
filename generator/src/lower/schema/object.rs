//! Structs and maps.

use std::rc::Rc;

use super::Schemas;
use super::hint::Hint;
use super::limits::{BYTES_PER_STEP, STEPS_PER_MEMBER};
use super::merged::Merged;
use super::scalar::ALIASES;
use crate::hash::{HashSet, IndexMap};
use crate::ir::types::{Access, Field, Rest, Shape, Struct, Type};
use crate::names::{self, Scope};
use crate::normalise::Node;

/// The schemas that are given for one property.
#[derive(Default)]
struct Property<'a> {
    /// Those that all apply.
    always: Vec<Node<'a>>,
    /// Those of which one may apply.
    sometimes: Vec<Node<'a>>,
    /// The named schema that last says what it is.
    owner: Option<Rc<str>>,
    /// The one that first lists it.
    listed_by: Option<Rc<str>>,
}

impl<'a> Schemas<'a> {
    /// The shape of an object that also may have the properties of any of `possible`.
    pub(super) fn object(
        &mut self,
        merged: &Merged<'a>,
        possible: &[Merged<'a>],
        hint: &Hint,
    ) -> Shape {
        let mut properties = self.properties(merged, possible);
        let others: Vec<Node<'a>> = merged
            .schemas()
            .flat_map(|schema| &schema.other_properties)
            .cloned()
            .collect();
        // A property that matches no pattern may be anything.
        let other =
            match others.is_empty() || merged.schemas().any(|schema| schema.covers_every_name) {
                true => self.either(&others, &hint.value()),
                false => Some(Type::Any),
            };
        let required: Vec<&str> = merged.required().collect();
        for name in &required {
            properties.entry(name).or_default();
        }
        let name_steps = |name: &&str| STEPS_PER_MEMBER + name.len() / BYTES_PER_STEP;
        let steps = required.len() + properties.keys().map(name_steps).sum::<usize>();
        if !self.spend(steps, merged.location()) {
            return Shape::Alias(Type::Any);
        }
        if properties.is_empty() && (other.is_some() || others.is_empty()) {
            return Shape::Alias(Type::Map(Box::new(other.unwrap_or(Type::Any))));
        }
        let required: HashSet<&str> = required.into_iter().collect();
        let mut spellings: HashSet<&str> = properties.keys().copied().collect();
        let names = names::fields(properties.keys().copied());
        // With no word on other properties, an object that lists none is all there is to keep them.
        let lists_none = properties
            .values()
            .all(|property| property.always.is_empty() && property.sometimes.is_empty());
        let other = other.or((lists_none && others.is_empty()).then_some(Type::Any));
        let rest = other.clone().map(|ty| Rest {
            name: Scope::with(names.iter().map(String::as_str))
                .claim_one_of(&["extra", "extra_properties"]),
            ty,
        });
        let mut fields = Vec::with_capacity(names.len());
        for ((wire_name, property), name) in properties.iter().zip(names) {
            let inherited = property.owner.as_deref().map(|owner| self.hint_of(owner));
            let owner = inherited.as_ref().unwrap_or(hint);
            let mut field = Field {
                name,
                wire_name: (*wire_name).to_owned(),
                aliases: Vec::new(),
                docs: String::new(),
                deprecated: false,
                ty: other.clone().unwrap_or(Type::Any),
                required: required.contains(wire_name),
                access: Access::Both,
                preset: None,
                boxed: false,
            };
            if !property.always.is_empty() {
                let schema = self.merge(&property.always);
                if schema.is_void() && !schema.nullable {
                    continue;
                }
                self.describe(&mut field, &schema, owner, &mut spellings);
            } else if let Some(ty) = self.either(&property.sometimes, &owner.property(wire_name)) {
                field.ty = ty;
            }
            let is_secret = |(schema, name): &(&str, &str)| {
                name == wire_name
                    && (*schema == owner.path()
                        || property.listed_by.as_deref() == Some(schema)
                        || (*schema == "*" && *field.ty.non_null() == Type::String))
            };
            if self.options.secrets.iter().any(is_secret) {
                field.ty = match field.ty {
                    Type::Nullable(_) => Type::Nullable(Box::new(Type::Secret)),
                    _ => Type::Secret,
                };
            }
            fields.push(field);
        }
        Shape::Struct(Struct { fields, rest })
    }

    fn properties<'n>(
        &mut self,
        merged: &Merged<'a>,
        possible: &[Merged<'a>],
    ) -> IndexMap<&'n str, Property<'a>>
    where
        'a: 'n,
    {
        let mut properties = IndexMap::<&str, Property<'a>>::default();
        for part in &merged.parts {
            for (name, node) in part.schema.properties() {
                let new = || Property {
                    owner: part.owner.clone(),
                    listed_by: part.owner.clone(),
                    ..Property::default()
                };
                let property = properties.entry(name).or_insert_with(new);
                if !property.always.is_empty() && self.read(&node).shapes_a_type() {
                    property.owner.clone_from(&part.owner);
                }
                property.always.push(node);
            }
        }
        // A conditional schema may hold further conditions and unions, to any depth.
        let mut possible = possible.to_vec();
        let mut waiting: Vec<Node<'a>> = merged
            .schemas()
            .flat_map(|schema| &schema.conditional)
            .cloned()
            .collect();
        let (mut seen, mut next) = (HashSet::default(), 0);
        while let Some(node) = waiting.get(next).cloned() {
            next += 1;
            if seen.insert(node.identity()) {
                let schema = self.merge(&[node]);
                let known = waiting.len();
                waiting.extend(
                    schema
                        .schemas()
                        .flat_map(|schema| &schema.conditional)
                        .cloned(),
                );
                waiting.extend(schema.unions.iter().flat_map(|union| union.node.items()));
                possible.push(schema);
                if !self.spend(waiting.len() - known, merged.location()) {
                    break;
                }
            }
        }
        for part in possible.iter().flat_map(|schema| &schema.parts) {
            if !self.spend(part.schema.properties().count(), merged.location()) {
                break;
            }
            for (name, node) in part.schema.properties() {
                let new = || Property {
                    owner: part.owner.clone(),
                    listed_by: part.owner.clone(),
                    ..Property::default()
                };
                properties
                    .entry(name)
                    .or_insert_with(new)
                    .sometimes
                    .push(node);
            }
        }
        properties
    }

    /// Fills in what the property's own `schema` says. `spellings` are the names already in use.
    fn describe<'n>(
        &mut self,
        field: &mut Field,
        schema: &Merged<'a>,
        owner: &Hint,
        spellings: &mut HashSet<&'n str>,
    ) where
        'a: 'n,
    {
        field.ty = self.lower_merged(schema, &owner.property(&field.wire_name));
        field.docs = self.docs(schema);
        field.deprecated = schema.is_deprecated();
        if schema.schemas().any(|schema| schema.read_only) {
            field.access = Access::ReadOnly;
        } else if schema.schemas().any(|schema| schema.write_only) {
            field.access = Access::WriteOnly {
                needed: field.required,
            };
        }
        let own = schema.parts.iter().filter(|part| part.owner.is_none());
        // A map here gives other spellings for the values of an enum, not for the property.
        for node in own
            .filter_map(|part| part.schema.node.get(ALIASES))
            .filter(|node| !node.value.is_object())
        {
            self.spend(node.value.as_array().map_or(0, Vec::len), &node.location);
            for alias in node
                .parse_or_warn::<Vec<&str>>(&mut self.diagnostics)
                .unwrap_or_default()
            {
                if spellings.insert(alias) {
                    field.aliases.push(alias.to_owned());
                } else {
                    let message = format!("ignored: `{alias}` already names a property");
                    self.diagnostics
                        .warning(&node.location, message, "remove it from the list");
                }
            }
        }
    }
}
