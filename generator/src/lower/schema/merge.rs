//! Gathers every schema that applies to one value: through `$ref`, `allOf` and a chosen branch.

use std::rc::Rc;

use super::Schemas;
use super::limits::MAX_CHAIN;
use super::merged::{Merged, Part};
use crate::hash::HashSet;
use crate::normalise::{Kinds, Node, Schema};

impl<'a> Schemas<'a> {
    pub(super) fn read(&mut self, node: &Node<'a>) -> Rc<Schema<'a>> {
        if let Some(schema) = self.read.get(&node.identity()) {
            return Rc::clone(schema);
        }
        let schema = Rc::new(Schema::read(node, self.source, &mut self.diagnostics));
        self.earn(&schema);
        self.read.insert(node.identity(), Rc::clone(&schema));
        schema
    }

    /// Merges `nodes`, of which there is at least one.
    pub(super) fn merge(&mut self, nodes: &[Node<'a>]) -> Merged<'a> {
        let mut merged = Merged {
            parts: Vec::new(),
            shared: 0,
            references: Vec::new(),
            unions: Vec::new(),
            only: None,
            nullable: false,
        };
        let mut seen = HashSet::default();
        for node in nodes {
            let start = merged.parts.len();
            self.gather(node, &mut seen, &mut merged);
            // A `null` anywhere counts: `nullable` beside `allOf` is meant to widen what it refers to.
            let (mut nullable, mut typed) = (false, false);
            for Part { schema, .. } in &merged.parts[start..] {
                nullable |= schema.nullable
                    || schema
                        .unions
                        .iter()
                        .any(|union| self.facts(union, schema).nullable);
                typed |= schema.kinds.is_some();
            }
            merged.nullable = nullable || (merged.nullable && !typed);
        }
        for Part { schema, .. } in &merged.parts {
            for union in &schema.unions {
                // A branch that extends its own union has already been chosen.
                let targets = &self.facts(union, schema).targets;
                let (few, many) = match targets.len() < seen.len() {
                    true => (targets, &seen),
                    false => (&seen, targets),
                };
                let is_chosen = |target| many.contains(target) && *target != schema.node.identity();
                if !self.spend(few.len(), &schema.node.location) {
                    return merged;
                } else if few.iter().any(is_chosen) {
                    merged
                        .references
                        .retain(|target| targets.contains(&target.identity()));
                } else {
                    merged.unions.push(union.clone());
                }
            }
        }
        merged
    }

    /// Adds `node` after all that it extends.
    fn gather(&mut self, node: &Node<'a>, seen: &mut HashSet<usize>, merged: &mut Merged<'a>) {
        let start = Part {
            schema: self.read(node),
            owner: None,
        };
        // Each part, with how many references led to it until its members are on the stack.
        let mut stack = vec![(start, Some(0))];
        while let Some((part, hops)) = stack.pop() {
            let Some(hops) = hops else {
                merged.parts.push(part);
                continue;
            };
            if !seen.insert(part.schema.node.identity()) {
                continue;
            }
            stack.push((part.clone(), None));
            if hops > MAX_CHAIN {
                self.refuse_chain(&node.location);
            }
            if !self.spend(1 + part.schema.all_of.len(), &node.location) {
                continue;
            }
            for member in part.schema.all_of.iter().rev() {
                let (schema, owner) = (self.read(member), part.owner.clone());
                stack.push((Part { schema, owner }, Some(hops)));
            }
            if let Some(target) = &part.schema.target {
                let name = self.name_of(target);
                if name.is_some() && part.owner.is_none() {
                    merged.references.push(target.clone());
                }
                let (schema, owner) =
                    (self.read(target), name.map(Rc::from).or(part.owner.clone()));
                stack.push((Part { schema, owner }, Some(hops + 1)));
            }
        }
    }

    /// The named schema that says all that `merged` says about its type, if there is one.
    pub(super) fn sole_reference(&mut self, merged: &Merged<'a>) -> Option<Node<'a>> {
        let is_bare = |part: &Part<'_>| {
            let schema = &part.schema;
            part.owner.is_some()
                || (schema.kinds.is_none() && !schema.has_structure() && schema.unions.is_empty())
        };
        if let ([target], 0) = (&merged.references[..], merged.shared)
            && merged.parts.iter().all(is_bare)
        {
            return Some(target.clone());
        }
        let kinds = merged.stated_kinds().0;
        let telling: Vec<(usize, &Schema<'a>)> = merged
            .schemas()
            .enumerate()
            .filter(|(_, schema)| schema.has_structure())
            .collect();
        merged
            .references
            .iter()
            .rev()
            .find(|target| self.covers(target, merged, kinds, &telling))
            .cloned()
    }

    /// Whether `target` says all that `merged` does, which allows `kinds` and has structure in `telling`.
    fn covers(
        &mut self,
        target: &Node<'a>,
        merged: &Merged<'a>,
        kinds: Option<Kinds>,
        telling: &[(usize, &Schema<'a>)],
    ) -> bool {
        let inside = self.merge(std::slice::from_ref(target));
        let known: HashSet<usize> = inside
            .schemas()
            .map(|schema| schema.node.identity())
            .collect();
        let unions: HashSet<usize> = inside
            .unions
            .iter()
            .map(|union| union.node.identity())
            .collect();
        let kinds_agree = match (inside.stated_kinds().0, kinds) {
            (Some(inside), Some(outside)) => outside.contains(inside),
            (None, Some(_)) => !inside.is_anything(),
            (_, None) => true,
        };
        // What stands beside a union often only repeats what its branches have in common.
        let mut only_repeats = |schema: &Schema<'a>| {
            schema.values.is_empty()
                && schema.conditional.is_empty()
                && !schema.describes_array()
                && (inside.has_members() || !schema.describes_object())
                && schema.properties().all(|(name, _)| {
                    self.spend(inside.parts.len(), merged.location())
                        && !inside.property(name).is_empty()
                })
        };
        kinds_agree
            && merged
                .unions
                .iter()
                .all(|union| unions.contains(&union.node.identity()))
            && telling.iter().all(|(index, schema)| {
                known.contains(&schema.node.identity())
                    || (*index < merged.shared && only_repeats(schema))
            })
    }
}
