//! Gathers every schema that applies to one value: through `$ref`, `allOf` and a chosen branch.

use std::collections::HashSet;
use std::rc::Rc;

use openapiv3::SchemaData;

use super::Schemas;
use super::constants::Listed;
use crate::diagnostic::Location;
use crate::normalise::{Branches, Kinds, Node, Schema};

/// One of the schemas that apply to a value.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub schema: Rc<Schema<'a>>,
    /// The named schema that it was reached through, if any.
    pub owner: Option<Rc<str>>,
}

/// Schemas that all apply to one value. Where they disagree, the later one wins.
#[derive(Clone)]
pub(super) struct Merged<'a> {
    /// Never empty.
    pub parts: Vec<Part<'a>>,
    /// How many of `parts` stand around the branch that was last chosen.
    pub shared: usize,
    /// The named schemas that were referred to directly.
    pub references: Vec<Node<'a>>,
    /// The unions of which no branch has been chosen yet.
    pub unions: Vec<Branches<'a>>,
    /// The one type that is left of a list of types.
    pub only: Option<Kinds>,
    pub nullable: bool,
}

/// Equal for two merges only if they give the same type.
pub(super) type Key = (Vec<usize>, Option<Kinds>);

impl<'a> Merged<'a> {
    pub fn schemas(&self) -> impl DoubleEndedIterator<Item = &Schema<'a>> {
        self.parts.iter().map(|part| &*part.schema)
    }

    /// The annotations written at this place, as opposed to on a named schema, nearest first.
    fn annotations(&self) -> impl Iterator<Item = &SchemaData> {
        let own = self.parts[self.shared..]
            .iter()
            .rev()
            .filter(|part| part.owner.is_none());
        own.map(|part| &part.schema.data)
    }

    pub fn location(&self) -> &Location {
        &self.parts[self.parts.len() - 1].schema.node.location
    }

    pub fn title(&self) -> Option<&str> {
        self.annotations().find_map(|data| data.title.as_deref())
    }

    pub fn description(&self) -> Option<&str> {
        self.annotations()
            .find_map(|data| data.description.as_deref())
    }

    /// The description and the default, in Markdown.
    pub fn docs(&self) -> String {
        let description = self.description().unwrap_or_default();
        match self.annotations().find_map(|data| data.default.as_ref()) {
            Some(default) => format!("{description}\n\nThe server's default is `` {default} ``."),
            None => description.to_owned(),
        }
    }

    pub fn is_deprecated(&self) -> bool {
        self.annotations().any(|data| data.deprecated)
    }

    pub fn format(&self) -> Option<&str> {
        self.schemas()
            .rev()
            .find_map(|schema| schema.rules.format.as_deref())
    }

    /// The types that the `type` keywords leave, and whether any of those contradict each other.
    pub fn stated_kinds(&self) -> (Option<Kinds>, bool) {
        let (mut kinds, mut clash) = (None::<Kinds>, false);
        for (index, schema) in self.schemas().enumerate() {
            kinds = match (kinds, schema.kinds) {
                (Some(old), Some(new))
                    if old & new != Kinds::NONE || [old, new].contains(&Kinds::NONE) =>
                {
                    Some(old & new)
                }
                (Some(_), Some(new)) => {
                    // A branch often differs from a `type` that was left beside the union.
                    clash |= self.shared == 0 && index > 0;
                    Some(new)
                }
                (old, new) => new.or(old),
            };
        }
        (self.only.or(kinds), clash)
    }

    /// Whether it allows no value other than, perhaps, `null`.
    pub fn is_void(&self) -> bool {
        self.stated_kinds().0 == Some(Kinds::NONE)
    }

    /// Whether it allows every value.
    pub fn is_anything(&self) -> bool {
        self.unions.is_empty()
            && self
                .schemas()
                .all(|schema| schema.kinds.is_none() && !schema.has_structure())
    }

    /// Whether lowering it lowers other schemas.
    pub fn has_members(&self) -> bool {
        !self.unions.is_empty()
            || self
                .schemas()
                .any(|schema| schema.describes_object() || schema.describes_array())
    }

    pub fn has_properties(&self) -> bool {
        self.schemas().any(|schema| schema.properties.is_some())
    }

    pub fn requires(&self, property: &str) -> bool {
        self.schemas()
            .any(|schema| schema.rules.required.iter().any(|name| name == property))
    }

    /// Every schema that is given for `name`.
    pub fn property(&self, name: &str) -> Vec<Node<'a>> {
        self.schemas()
            .filter_map(|schema| schema.properties.as_ref()?.get(name))
            .collect()
    }

    /// Whether it extends a schema whose discriminator chooses among those that do.
    pub fn extends_a_family(&self) -> bool {
        let is_head =
            |schema: &Schema<'_>| schema.data.discriminator.is_some() && schema.unions.is_empty();
        self.schemas()
            .next_back()
            .is_some_and(|own| !own.all_of.is_empty())
            && self.schemas().any(is_head)
    }

    pub fn key(&self) -> Key {
        let telling = self
            .schemas()
            .filter(|schema| schema.kinds.is_some() || schema.has_structure());
        let unions = self.unions.iter().map(|union| union.node.identity());
        (
            telling
                .map(|schema| schema.node.identity())
                .chain(unions)
                .collect(),
            self.only,
        )
    }

    /// This, with `branch` in place of its first union.
    pub fn choose(&self, branch: &Self) -> Self {
        let known = |node: &Node<'_>| {
            self.schemas()
                .any(|schema| schema.node.identity() == node.identity())
        };
        let new_parts = branch.parts.iter().filter(|part| !known(&part.schema.node));
        let is_new = |union: &&Branches<'a>| {
            let mut old = self.schemas().flat_map(|schema| &schema.unions);
            !old.any(|old| old.node.identity() == union.node.identity())
        };
        Self {
            parts: self.parts.iter().chain(new_parts).cloned().collect(),
            shared: self.parts.len(),
            references: branch.references.clone(),
            unions: self.unions[1..]
                .iter()
                .chain(branch.unions.iter().filter(is_new))
                .cloned()
                .collect(),
            only: self.only,
            nullable: false,
        }
    }
}

impl<'a> Schemas<'a> {
    pub(super) fn read(&mut self, node: &Node<'a>) -> Rc<Schema<'a>> {
        let (source, diagnostics) = (self.source, &mut self.diagnostics);
        let entry = self.read.entry(node.identity());
        Rc::clone(entry.or_insert_with(|| Rc::new(Schema::read(node, source, diagnostics))))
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
        let mut seen = HashSet::new();
        for node in nodes {
            let start = merged.parts.len();
            self.gather(node, &mut seen, &mut merged);
            // A `null` anywhere counts: `nullable` beside `allOf` is meant to widen what it refers to.
            let (mut nullable, mut typed) = (false, false);
            for schema in merged.schemas().skip(start) {
                nullable |= schema.data.nullable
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
                if targets
                    .iter()
                    .any(|target| seen.contains(target) && *target != schema.node.identity())
                {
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
        let mut stack = vec![(
            Part {
                schema: self.read(node),
                owner: None,
            },
            false,
        )];
        while let Some((part, is_expanded)) = stack.pop() {
            if is_expanded {
                merged.parts.push(part);
                continue;
            }
            if !seen.insert(part.schema.node.identity()) {
                continue;
            }
            stack.push((part.clone(), true));
            for member in part.schema.all_of.iter().rev() {
                stack.push((
                    Part {
                        schema: self.read(member),
                        owner: part.owner.clone(),
                    },
                    false,
                ));
            }
            if let Some(target) = &part.schema.target {
                let name = self.name_of(target);
                if name.is_some() && part.owner.is_none() {
                    merged.references.push(target.clone());
                }
                let owner = name.map(Rc::from).or(part.owner.clone());
                stack.push((
                    Part {
                        schema: self.read(target),
                        owner,
                    },
                    false,
                ));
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
        merged
            .references
            .iter()
            .rev()
            .find(|target| self.covers(target, merged))
            .cloned()
    }

    fn covers(&mut self, target: &Node<'a>, merged: &Merged<'a>) -> bool {
        let inside = self.merge(std::slice::from_ref(target));
        let known: HashSet<usize> = inside
            .schemas()
            .map(|schema| schema.node.identity())
            .collect();
        let has_union = |union: &Branches<'_>| {
            inside
                .unions
                .iter()
                .any(|own| own.node.identity() == union.node.identity())
        };
        let kinds_agree = match (inside.stated_kinds().0, merged.stated_kinds().0) {
            (Some(inside), Some(outside)) => outside.contains(inside),
            (None, Some(_)) => !inside.is_anything(),
            (_, None) => true,
        };
        // What stands beside a union often only repeats what its branches have in common.
        let only_repeats = |schema: &Schema<'a>| {
            let mut names = schema.properties.iter().flat_map(Node::entries);
            schema.rules.enumeration.is_empty()
                && schema.conditional.is_empty()
                && !schema.describes_array()
                && (inside.has_members() || !schema.describes_object())
                && names.all(|(name, _)| !inside.property(name).is_empty())
        };
        kinds_agree
            && merged.unions.iter().all(has_union)
            && merged.schemas().enumerate().all(|(index, schema)| {
                known.contains(&schema.node.identity())
                    || !schema.has_structure()
                    || (index < merged.shared && only_repeats(schema))
            })
    }

    /// The types that a value may have: those stated, or else those that other keywords imply.
    pub(super) fn kinds(&mut self, merged: &Merged<'a>, constants: &[Listed<'a>]) -> Option<Kinds> {
        let (stated, clash) = merged.stated_kinds();
        if clash {
            self.diagnostics.warning(
                merged.location(),
                "no value has all the types that this schema combines, so the last one is used",
                "make the `type` of each part agree",
            );
        }
        let listed = constants
            .iter()
            .map(|constant| Kinds::of(&constant.value))
            .reduce(|all, one| all | one);
        let implied = || match merged.format() {
            _ if merged.schemas().any(Schema::describes_object) => Some(Kinds::OBJECT),
            _ if merged.schemas().any(Schema::describes_array) => Some(Kinds::ARRAY),
            Some("int32" | "int64") => Some(Kinds::INTEGER),
            Some("float" | "double") => Some(Kinds::NUMBER),
            Some("binary" | "byte" | "date" | "date-time" | "decimal" | "password" | "uuid") => {
                Some(Kinds::STRING)
            }
            _ => None,
        };
        match (stated, listed) {
            (Some(stated), Some(listed)) if stated & listed != Kinds::NONE => Some(stated & listed),
            _ => stated.or(listed).or_else(implied),
        }
    }
}
