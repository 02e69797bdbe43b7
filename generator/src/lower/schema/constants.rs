//! The constants that a schema allows: from `enum`, `const` or a union of those.

use std::rc::Rc;

use serde_json::Value;

use super::Schemas;
use super::limits::{BYTES_PER_STEP, MAX_DEPTH};
use super::merged::Merged;
use crate::hash::{HashMap, HashSet};
use crate::normalise::{Branches, Kinds, Schema};

/// One constant.
#[derive(Clone)]
pub(super) struct Listed<'a> {
    pub value: &'a Value,
    /// What the document calls it.
    pub name: Option<&'a str>,
    pub docs: Option<&'a str>,
}

impl Listed<'_> {
    /// What it costs to repeat.
    fn steps(&self) -> usize {
        let texts = [self.value.as_str(), self.name, self.docs];
        let length = match self.value {
            Value::Array(_) | Value::Object(_) => self.value.to_string().len(),
            _ => texts.into_iter().flatten().map(str::len).sum(),
        };
        1 + length / BYTES_PER_STEP
    }
}

/// What can be told about a `oneOf` or `anyOf` without lowering it.
#[derive(Default)]
pub(super) struct UnionFacts<'a> {
    /// Whether a branch allows `null`.
    pub nullable: bool,
    /// The identity of each schema that a branch refers to.
    pub targets: HashSet<usize>,
    /// Its constants, if it is only a way to list them.
    constants: Option<Vec<Listed<'a>>>,
}

impl<'a> Schemas<'a> {
    /// The facts about `union`, which is a keyword of `holder`.
    pub(super) fn facts(
        &mut self,
        union: &Branches<'a>,
        holder: &Schema<'a>,
    ) -> Rc<UnionFacts<'a>> {
        let identity = union.node.identity();
        if let Some(facts) = self.union_facts.get(&identity) {
            return Rc::clone(facts);
        }
        if !self.spend(
            union.node.value.as_array().map_or(0, Vec::len),
            &union.node.location,
        ) {
            return Rc::default();
        }
        let branches = union.node.items().map(|branch| self.read(&branch));
        let targets: HashSet<usize> = branches
            .filter_map(|branch| Some(branch.target.as_ref()?.identity()))
            .collect();
        let mut facts = UnionFacts {
            targets: targets.clone(),
            ..UnionFacts::default()
        };
        // This much is what a branch sees if it leads back here.
        let partial = Rc::new(UnionFacts {
            targets,
            ..UnionFacts::default()
        });
        if self.depth >= 2 * MAX_DEPTH {
            return partial;
        }
        self.union_facts.insert(identity, partial);
        self.depth += 1;
        let (mut constants, mut kinds) = (Vec::new(), Kinds::NONE);
        let mut with_values = Vec::new();
        for branch in union.node.items() {
            let branch = self.merge(&[branch]);
            facts.nullable |= branch.nullable
                || (branch.is_anything() && holder.kinds.is_none() && !holder.has_structure());
            with_values.extend((!is_null(&branch)).then_some(branch));
        }
        // A lone branch keeps its own type, which may have a name.
        let mut only_constants = with_values.len() > 1;
        for branch in with_values {
            if !only_constants {
                break;
            }
            match (self.constants(&branch), branch.stated_kinds().0) {
                (Some(listed), _) => constants.extend(listed),
                // Enums are open, so a branch for "any other string" adds nothing.
                (None, Some(Kinds::STRING))
                    if branch.unions.is_empty() && branch.format().is_none() =>
                {
                    kinds = Kinds::STRING
                }
                (None, _) => only_constants = false,
            }
        }
        self.depth -= 1;
        let kinds = constants
            .iter()
            .fold(kinds, |kinds, constant| kinds | Kinds::of(constant.value));
        let is_list = only_constants && matches!(kinds, Kinds::STRING | Kinds::INTEGER);
        facts.constants = (is_list && !constants.is_empty()).then_some(constants);
        let facts = Rc::new(facts);
        self.union_facts.insert(identity, Rc::clone(&facts));
        facts
    }

    /// The constants that every part of `merged` allows, if it is limited to a list.
    pub(super) fn constants(&mut self, merged: &Merged<'a>) -> Option<Vec<Listed<'a>>> {
        if self.has_stopped() {
            return None;
        }
        let of_unions = merged.unions.iter().map(|union| {
            self.union_facts
                .get(&union.node.identity())?
                .constants
                .clone()
        });
        let own = merged
            .schemas()
            .filter(|schema| !schema.values.is_empty())
            .map(listed);
        let mut steps = 0;
        let lists = of_unions.flatten().chain(own);
        let counted = lists.inspect(|list| steps += list.iter().map(Listed::steps).sum::<usize>());
        let mut all = counted.reduce(narrow)?;
        self.spend(steps, merged.location());
        let mut seen = HashSet::default();
        all.retain(|constant| seen.insert(constant.value));
        Some(all)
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
            .map(|constant| Kinds::of(constant.value))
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

/// Whether a branch stands for `null` alone. In 3.0 that is written as a bare `nullable: true`.
pub(super) fn is_null(branch: &Merged<'_>) -> bool {
    branch.is_void() || (branch.nullable && branch.is_anything())
}

fn listed<'a>(schema: &Schema<'a>) -> Vec<Listed<'a>> {
    let keywords = schema.node.value;
    let values = schema.values.iter().filter(|value| !value.is_null());
    let is_single = values.clone().count() == 1;
    let constants = values.enumerate().map(|(index, value)| {
        let from = |lists: &[&str]| {
            lists
                .iter()
                .find_map(|list| keywords.get(list)?.get(index)?.as_str())
        };
        let own = |keyword| schema.node.text(keyword).filter(|_| is_single);
        Listed {
            value,
            // A string is its own best name, and a title beside one is as likely to be the property's.
            name: from(&["x-enum-varnames", "x-enumNames"])
                .or(own("title").filter(|_| !value.is_string())),
            docs: from(&["x-enum-descriptions"]).or(own("description")),
        }
    });
    constants.collect()
}

/// Those of `later` that are also in `earlier`, or all of them if it means to replace that list.
fn narrow<'a>(earlier: Vec<Listed<'a>>, later: Vec<Listed<'a>>) -> Vec<Listed<'a>> {
    let earlier: HashMap<&Value, &Listed<'a>> =
        earlier.iter().rev().map(|old| (old.value, old)).collect();
    let in_both = |new: &Listed<'a>| {
        let old = earlier.get(new.value)?;
        Some(Listed {
            value: new.value,
            name: old.name.or(new.name),
            docs: old.docs.or(new.docs),
        })
    };
    let common: Vec<_> = later.iter().filter_map(in_both).collect();
    if common.is_empty() { later } else { common }
}
