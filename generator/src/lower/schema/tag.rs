//! The property that tells the branches of a union apart.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Schemas;
use super::definition::components;
use super::merge::Merged;
use super::naming::Hint;
use super::union::{Branch, assemble};
use crate::diagnostic::Diagnostics;
use crate::ir::types::Shape;
use crate::normalise::{Node, Schema};

/// A property, and for each branch the values of it that choose that branch and no other.
pub(super) struct Tagging {
    pub property: String,
    pub values: Vec<Vec<String>>,
}

impl<'a> Schemas<'a> {
    /// The tags that the discriminator of `holder` gives, if it gives every branch one.
    pub(super) fn stated_tags(
        &mut self,
        holder: &Schema<'a>,
        branches: &[Branch<'a>],
    ) -> Option<Tagging> {
        let property = holder.data.discriminator.as_ref()?.property_name.clone();
        let mapping = self.mapping(holder);
        let constants: Vec<Vec<String>> = branches
            .iter()
            .map(|branch| self.tag_values(branch, &property))
            .collect();
        let mut uses = HashMap::<&str, usize>::new();
        for value in constants
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(mapping.iter().map(|(value, _)| *value))
        {
            *uses.entry(value).or_default() += 1;
        }
        let (mut values, mut taken) = (Vec::new(), HashSet::new());
        for (Branch { own, whole }, constants) in branches.iter().zip(&constants) {
            let is_target =
                |target: &Node<'a>| own.references.iter().any(|own| self.is_same(own, target));
            let mapped = mapping.iter().filter(|(_, target)| is_target(target));
            let mut tags: Vec<String> = mapped.map(|(value, _)| (*value).to_owned()).collect();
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
            let unshared: Vec<_> = constants
                .iter()
                .filter(|value| uses[value.as_str()] == 1 && !tags.contains(value))
                .collect();
            tags.extend(unshared.into_iter().cloned());
            if tags.is_empty() || !tags.iter().all(|tag| taken.insert(tag.clone())) {
                return None;
            }
            values.push(tags);
        }
        Some(Tagging { property, values })
    }

    /// A required property whose constants differ in every branch, which serves as a discriminator.
    pub(super) fn implied_tags(&mut self, branches: &[Branch<'a>]) -> Option<Tagging> {
        let mut candidates = branches[0]
            .whole
            .schemas()
            .flat_map(|schema| &schema.rules.required);
        candidates.find_map(|property| {
            let mut taken = HashSet::new();
            let values = branches.iter().map(|branch| {
                let tags = branch
                    .whole
                    .requires(property)
                    .then(|| self.tag_values(branch, property))?;
                (!tags.is_empty() && tags.iter().all(|tag| taken.insert(tag.clone())))
                    .then_some(tags)
            });
            Some(Tagging {
                values: values.collect::<Option<_>>()?,
                property: property.clone(),
            })
        })
    }

    /// The constants that a branch allows for `property`, as the runtime compares them.
    fn tag_values(&mut self, branch: &Branch<'a>, property: &str) -> Vec<String> {
        let declared = branch.whole.property(property);
        if declared.is_empty() {
            return Vec::new();
        }
        let schema = self.merge(&declared);
        let is_closed = schema.unions.is_empty()
            || schema
                .schemas()
                .any(|schema| !schema.rules.enumeration.is_empty());
        let constants = self
            .constants(&schema)
            .filter(|_| is_closed && !schema.nullable)
            .unwrap_or_default();
        let texts = constants.into_iter().map(|constant| match constant.value {
            Value::String(text) => Some(text),
            Value::Bool(flag) => Some(flag.to_string()),
            Value::Number(number) if !number.is_f64() => Some(number.to_string()),
            _ => None,
        });
        texts.collect::<Option<_>>().unwrap_or_default()
    }

    /// Whether two nodes are the same named schema.
    fn is_same(&self, a: &Node<'a>, b: &Node<'a>) -> bool {
        let identity = |node: &Node<'a>| {
            self.components
                .get(&node.identity())
                .map_or(node, |(_, of)| of)
                .identity()
        };
        identity(a) == identity(b)
    }

    /// Each value in the discriminator's mapping, with the schema that it names.
    fn mapping(&mut self, holder: &Schema<'a>) -> Vec<(&'a str, Node<'a>)> {
        let entries = holder
            .node
            .get("discriminator")
            .and_then(|discriminator| discriminator.get("mapping"));
        let named = self
            .source
            .root()
            .get("components")
            .and_then(|components| components.get("schemas"));
        let mut mapping = Vec::new();
        for (value, entry) in entries.iter().flat_map(Node::entries) {
            let by_name = named
                .as_ref()
                .zip(entry.value.as_str())
                .and_then(|(named, name)| named.get(name));
            match by_name.or_else(|| self.source.follow(&entry, &mut Diagnostics::default())) {
                Some(target) => mapping.push((value, target)),
                None => self.diagnostics.warning(
                    &entry.location,
                    format!("ignored: {} names no schema", entry.value),
                    "give the name of a schema or a reference to one",
                ),
            }
        }
        mapping
    }

    /// For a named schema with a discriminator and no branches, the union of the schemas that extend it.
    pub(super) fn family(
        &mut self,
        node: &Node<'a>,
        merged: &Merged<'a>,
        hint: &Hint,
    ) -> Option<Shape> {
        let is_head = |schema: &&Schema<'a>| {
            schema.data.discriminator.is_some() && self.is_same(&schema.node, node)
        };
        let head = merged
            .schemas()
            .find(is_head)
            .filter(|_| merged.unions.is_empty())?;
        let mut members: Vec<Node<'a>> = self
            .mapping(head)
            .into_iter()
            .map(|(_, target)| target)
            .collect();
        members.extend(self.descendants(&head.node));
        let (mut branches, mut seen) = (Vec::new(), HashSet::new());
        for member in members
            .into_iter()
            .filter(|member| seen.insert(member.identity()))
        {
            let mut own = self.merge(std::slice::from_ref(&member));
            own.references = vec![member.clone()];
            let mut whole = own.clone();
            if self.is_same(&member, node) {
                whole.references.clear();
            } else {
                whole
                    .parts
                    .iter_mut()
                    .for_each(|part| part.owner = part.owner.take().or(Some(member.key().into())));
                own.parts.clone_from(&whole.parts);
            }
            branches.push(Branch { own, whole });
        }
        if branches
            .iter()
            .all(|branch| branch.whole.references.is_empty())
        {
            return None;
        }
        let tagging = self.stated_tags(head, &branches);
        let variants = self.variants(&branches, tagging.as_ref(), hint);
        Some(assemble(variants, tagging.map(|tagging| tagging.property)))
    }

    /// The components that extend `ancestor`, directly or not.
    fn descendants(&mut self, ancestor: &Node<'a>) -> Vec<Node<'a>> {
        let source = self.source;
        let heirs = self.heirs.get_or_insert_with(|| {
            let mut heirs = HashMap::<usize, Vec<Node<'a>>>::new();
            // What is wrong with a component is reported if it is lowered.
            let unreported = &mut Diagnostics::default();
            for (_, component) in components(source) {
                let members = source
                    .resolve(&component, unreported)
                    .and_then(|schema| schema.get("allOf"));
                for reference in members
                    .iter()
                    .flat_map(Node::items)
                    .filter_map(|member| member.get("$ref"))
                {
                    if let Some(parent) = source.follow(&reference, unreported) {
                        heirs
                            .entry(parent.identity())
                            .or_default()
                            .push(component.clone());
                    }
                }
            }
            heirs
        });
        let (mut found, mut seen) = (vec![ancestor.clone()], HashSet::from([ancestor.identity()]));
        let mut next = 0;
        while let Some(parent) = found.get(next).map(Node::identity) {
            found.extend(
                heirs
                    .get(&parent)
                    .into_iter()
                    .flatten()
                    .filter(|heir| seen.insert(heir.identity()))
                    .cloned(),
            );
            next += 1;
        }
        found.split_off(1)
    }
}
