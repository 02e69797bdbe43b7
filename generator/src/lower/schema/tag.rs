//! The constants that tell the branches of a union apart.

use std::rc::Rc;

use serde_json::Value;

use super::Schemas;
use super::branch::{Branch, Tagging};
use super::limits::BYTES_PER_STEP;
use super::merged::Merged;
use crate::hash::{HashMap, HashSet};
use crate::normalise::{Kinds, Node, Schema};

/// A property that allows only some values.
pub(super) struct Closed<'a> {
    name: &'a str,
    values: Vec<&'a Value>,
    /// Its one value as it is sent, if it has only one.
    constant: Option<Value>,
    is_required: bool,
}

impl<'a> Schemas<'a> {
    /// The tags that the discriminator of the first of `holders` gives, if it gives every branch one.
    /// The others add their mappings for the same property.
    pub(super) fn stated_tags(
        &mut self,
        holders: &[&Schema<'a>],
        branches: &[Branch<'a>],
    ) -> Option<Tagging> {
        let property = tag_name(holders.first()?)?.to_owned();
        let (mut mapping, mut seen, mut mapped) =
            (Vec::new(), HashSet::default(), HashSet::default());
        for holder in holders {
            if tag_name(holder) == Some(&property) && seen.insert(holder.node.identity()) {
                mapping.extend(
                    self.mapping(holder)
                        .into_iter()
                        .filter(|(value, _)| mapped.insert(*value)),
                );
            }
        }
        let mut by_target = HashMap::<usize, Vec<&str>>::default();
        for (value, target) in &mapping {
            by_target
                .entry(self.identity(target))
                .or_default()
                .push(value);
        }
        let constants: Vec<Vec<String>> = branches
            .iter()
            .map(|branch| self.tag_values(&branch.whole, &property))
            .collect();
        let mut uses = HashMap::<&str, usize>::default();
        for value in constants
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(mapping.iter().map(|(value, _)| *value))
        {
            *uses.entry(value).or_default() += 1;
        }
        let default = self.default_branch(holders, branches);
        let (mut values, mut taken) = (Vec::new(), HashSet::default());
        for (Branch { own, whole, .. }, constants) in branches.iter().zip(&constants) {
            if default == Some(values.len()) {
                values.push(Vec::new());
                continue;
            }
            let mapped = own
                .references
                .iter()
                .filter_map(|target| by_target.get(&self.identity(target)));
            let mut tags: Vec<String> = mapped.flatten().map(|value| (*value).to_owned()).collect();
            let name = own
                .references
                .first()
                .and_then(|target| self.name_of(target));
            // The name of a nested union is no value that any of its branches has.
            let by_name = |name: &String| {
                if constants.is_empty() {
                    whole.unions.is_empty()
                } else {
                    constants.contains(name)
                }
            };
            tags.extend(name.filter(|name| tags.is_empty() && by_name(name)));
            let named = tags.first().cloned();
            let is_unshared =
                |value: &&String| uses[value.as_str()] == 1 && Some(*value) != named.as_ref();
            tags.extend(constants.iter().filter(is_unshared).cloned());
            if tags.is_empty() || !tags.iter().all(|tag| taken.insert(tag.clone())) {
                return None;
            }
            values.push(tags);
        }
        Some(Tagging { property, values })
    }

    /// The branch that `defaultMapping` names.
    fn default_branch(
        &mut self,
        holders: &[&Schema<'a>],
        branches: &[Branch<'a>],
    ) -> Option<usize> {
        let entry = (holders.iter())
            .find_map(|holder| holder.node.get("discriminator")?.get("defaultMapping"))?;
        let target = self.mapped(&entry).map(|target| self.identity(&target))?;
        let is_it = |branch: &Branch<'a>| {
            (branch.own.references.iter()).any(|it| self.identity(it) == target)
        };
        let index = branches.iter().position(is_it);
        if index.is_none() {
            let message = "this schema is no branch of the union, so other values of the tag are kept as JSON";
            (self.diagnostics).warning(&entry.location, message, "list it under `oneOf`");
        }
        index
    }

    /// The tags of branches that all have or inherit a discriminator for the same property.
    pub(super) fn inherited_tags(&mut self, branches: &[Branch<'a>]) -> Option<Tagging> {
        let all: Vec<_> = branches
            .iter()
            .flat_map(|branch| holders(&branch.own))
            .collect();
        let name = tag_name(all.first()?);
        let has_it =
            |branch: &Branch<'a>| holders(&branch.own).any(|holder| tag_name(holder) == name);
        branches
            .iter()
            .all(has_it)
            .then(|| self.stated_tags(&all, branches))?
    }

    /// A required property whose constants differ in every branch, which serves as a discriminator.
    pub(super) fn implied_tags(&mut self, branches: &[Branch<'a>]) -> Option<Tagging> {
        let mut candidates: Vec<&str> = branches[0].whole.required().collect();
        for branch in branches {
            if candidates.is_empty() {
                return None;
            }
            let required = self.required(&branch.whole);
            candidates.retain(|name| required.contains(name));
        }
        candidates.into_iter().find_map(|property| {
            let mut taken = HashSet::default();
            let values = branches.iter().map(|branch| {
                let tags = self.tag_values(&branch.whole, property);
                (!tags.is_empty() && tags.iter().all(|tag| taken.insert(tag.clone())))
                    .then_some(tags)
            });
            Some(Tagging {
                values: values.collect::<Option<_>>()?,
                property: property.to_owned(),
            })
        })
    }

    /// For each branch of a union with no tag, the constants that set it apart from another.
    ///
    /// An optional constant counts only if another branch rules it out. Otherwise it may be a
    /// switch, which asks for something by being there.
    pub(super) fn identifying_constants(
        &mut self,
        branches: &[Branch<'a>],
    ) -> Vec<Vec<(String, Value)>> {
        let objects = branches
            .iter()
            .filter(|branch| branch.whole.has_properties())
            .count();
        if objects < 2 {
            return Vec::new();
        }
        let mut listing = HashMap::<&str, usize>::default();
        let mut allowing = HashMap::<(&str, &Value), usize>::default();
        let mut each = Vec::new();
        for Branch { whole, .. } in branches {
            let closed = self.closed_properties(whole);
            for Closed { name, values, .. } in closed.iter() {
                if !self.spend(values.len(), whole.location()) {
                    return Vec::new();
                }
                *listing.entry(name).or_default() += 1;
                for value in values {
                    *allowing.entry((name, value)).or_default() += 1;
                }
            }
            each.push(closed);
        }
        let identifying = |closed: &Closed<'a>| {
            let (name, constant) = (closed.name, closed.constant.as_ref()?);
            let rivals = if closed.is_required {
                objects
            } else {
                listing[name]
            };
            (allowing[&(name, closed.values[0])] < rivals)
                .then(|| (name.to_owned(), constant.clone()))
        };
        each.iter()
            .map(|closed| closed.iter().filter_map(identifying).collect())
            .collect()
    }

    fn closed_properties(&mut self, object: &Merged<'a>) -> Rc<[Closed<'a>]> {
        let key = object.key();
        if let Some(known) = self.closed.get(&key) {
            return Rc::clone(known);
        }
        let (required, mut seen) = (self.required(object), HashSet::default());
        let mut closed = Vec::new();
        for (name, _) in object.properties().filter(|(name, _)| seen.insert(*name)) {
            if self.has_stopped() {
                break;
            }
            let Some((values, schema)) = self.property_constants(object, name) else {
                continue;
            };
            let constant = match values[..] {
                [value] => {
                    let kinds = schema.stated_kinds().0.or(Some(Kinds::of(value)));
                    tag_text(value).map(|text| typed(&text, kinds))
                }
                _ => None,
            };
            closed.push(Closed {
                name,
                values,
                constant,
                is_required: required.contains(name),
            });
        }
        Rc::clone(self.closed.entry(key).or_insert(closed.into()))
    }

    fn required<'m>(&mut self, object: &'m Merged<'a>) -> HashSet<&'m str> {
        if !self.spend(object.required().count(), object.location()) {
            return HashSet::default();
        }
        object.required().collect()
    }

    /// The only values that `object` allows for `property`, with its schema.
    fn property_constants(
        &mut self,
        object: &Merged<'a>,
        property: &str,
    ) -> Option<(Vec<&'a Value>, Merged<'a>)> {
        self.spend(object.parts.len(), object.location())
            .then_some(())?;
        let declared = Some(object.property(property)).filter(|declared| !declared.is_empty())?;
        let schema = self.merge(&declared);
        let is_closed =
            schema.unions.is_empty() || schema.schemas().any(|schema| !schema.values.is_empty());
        let constants = is_closed.then(|| self.constants(&schema))??;
        Some((
            constants.iter().map(|constant| constant.value).collect(),
            schema,
        ))
    }

    /// The constants that `object` allows for `property`, as the runtime compares them.
    pub(super) fn tag_values(&mut self, object: &Merged<'a>, property: &str) -> Vec<String> {
        let constants = self
            .property_constants(object, property)
            .filter(|(_, schema)| !schema.nullable);
        let texts = constants.and_then(|(values, _)| values.into_iter().map(tag_text).collect());
        texts.unwrap_or_default()
    }

    /// The value `text` of a tag, as the JSON type of its `declared` schemas.
    pub(super) fn typed(&mut self, text: &str, declared: &[Node<'a>]) -> Value {
        if declared.is_empty() {
            return text.into();
        }
        let schema = self.merge(declared);
        let constants = self.constants(&schema).unwrap_or_default();
        typed(text, self.kinds(&schema, &constants))
    }

    /// Equal for two nodes only if they are the same named schema.
    pub(super) fn identity(&self, node: &Node<'a>) -> usize {
        self.components
            .get(&node.identity())
            .map_or(node, |(_, of)| of)
            .identity()
    }

    /// Each value in the discriminator's mapping, with the schema that it names.
    pub(super) fn mapping(&mut self, holder: &Schema<'a>) -> Vec<(&'a str, Node<'a>)> {
        let entries = holder
            .node
            .get("discriminator")
            .and_then(|discriminator| discriminator.get("mapping"));
        let mut mapping = Vec::new();
        for (value, entry) in entries.iter().flat_map(Node::entries) {
            if !self.spend(1 + value.len() / BYTES_PER_STEP, &entry.location) {
                break;
            }
            mapping.extend(self.mapped(&entry).map(|target| (value, target)));
        }
        mapping
    }

    /// The schema that an entry of a discriminator names.
    fn mapped(&mut self, entry: &Node<'a>) -> Option<Node<'a>> {
        let by_name =
            || (self.source.root().get("components")?.get("schemas")?).get(entry.value.as_str()?);
        let target = by_name().or_else(|| self.source.find(entry));
        if target.is_none() {
            self.diagnostics.warning(
                &entry.location,
                format!("ignored: {} names no schema", entry.value),
                "give the name of a schema or a reference to one",
            );
        }
        target
    }
}

/// The property that the discriminator of `schema` names.
pub(super) fn tag_name<'s>(schema: &'s Schema<'_>) -> Option<&'s str> {
    Some(&schema.discriminator.as_ref()?.property_name)
}

/// The parts of `merged` that have a discriminator, nearest first.
pub(super) fn holders<'m, 'a>(merged: &'m Merged<'a>) -> impl Iterator<Item = &'m Schema<'a>> {
    merged
        .schemas()
        .rev()
        .filter(|schema| tag_name(schema).is_some())
}

fn tag_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) => Some(value.to_string()),
        _ => Some(value.as_i64()?.to_string()),
    }
}

fn typed(text: &str, kinds: Option<Kinds>) -> Value {
    let is_text = kinds.is_none_or(|kinds| kinds.contains(Kinds::STRING));
    let other = text
        .parse()
        .ok()
        .filter(|value: &Value| value.is_i64() || value.is_boolean());
    other.filter(|_| !is_text).unwrap_or_else(|| text.into())
}
