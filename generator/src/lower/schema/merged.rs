//! Schemas that all apply to one value, and what they say together.

use std::rc::Rc;

use crate::diagnostic::Location;
use crate::hash::HashSet;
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

    /// The schemas written at this place, as opposed to on a named schema, nearest first.
    fn own(&self) -> impl Iterator<Item = &Schema<'a>> {
        let own = self.parts[self.shared..]
            .iter()
            .rev()
            .filter(|part| part.owner.is_none());
        own.map(|part| &*part.schema)
    }

    pub fn location(&self) -> &Location {
        &self.parts[self.parts.len() - 1].schema.node.location
    }

    pub fn title(&self) -> Option<&str> {
        self.own().find_map(|schema| schema.title)
    }

    pub fn description(&self) -> Option<&str> {
        self.own().find_map(|schema| schema.description)
    }

    /// The description and the default, in Markdown.
    pub fn docs(&self) -> String {
        let description = self.description().unwrap_or_default();
        match self.own().find_map(|schema| schema.default) {
            Some(default) => format!("{description}\n\nThe server's default is `` {default} ``."),
            None => description.to_owned(),
        }
    }

    pub fn is_deprecated(&self) -> bool {
        self.own().any(|schema| schema.deprecated)
    }

    pub fn format(&self) -> Option<&str> {
        self.schemas().rev().find_map(|schema| schema.format)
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
        self.schemas().any(|schema| schema.has_properties())
    }

    /// The names of the required properties, with repeats.
    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.schemas()
            .flat_map(|schema| &schema.required)
            .map(|name| &**name)
    }

    /// The name and schema of each property, with repeats.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        self.schemas().flat_map(Schema::properties)
    }

    /// The schema that this only refers to.
    pub fn pointed_at(&self) -> Option<&Node<'a>> {
        let own = &self.parts.last()?.schema;
        let is_bare = !own.has_structure() && own.unions.is_empty() && own.all_of.is_empty();
        let is_alone = self.shared == 0
            && self
                .parts
                .iter()
                .rev()
                .nth(1)
                .map(|part| part.schema.node.identity())
                == own.target.as_ref().map(Node::identity);
        own.target.as_ref().filter(|_| is_bare && is_alone)
    }

    /// Every schema that is given for `name`.
    pub fn property(&self, name: &str) -> Vec<Node<'a>> {
        self.schemas()
            .flat_map(|schema| schema.property(name))
            .collect()
    }

    /// Whether it extends a schema whose discriminator chooses among those that do.
    pub fn extends_a_family(&self) -> bool {
        let is_head =
            |schema: &Schema<'_>| schema.discriminator.is_some() && schema.unions.is_empty();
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
        let nodes = self.schemas().flat_map(|schema| {
            let unions = schema.unions.iter().map(|union| &union.node);
            unions.chain([&schema.node])
        });
        let known: HashSet<usize> = nodes.map(Node::identity).collect();
        let new_parts = branch
            .parts
            .iter()
            .filter(|part| !known.contains(&part.schema.node.identity()));
        let is_new = |union: &&Branches<'a>| !known.contains(&union.node.identity());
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
