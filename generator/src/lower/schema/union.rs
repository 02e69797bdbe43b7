//! Values that are one of several things: `oneOf`, `anyOf` and lists of types.

use std::collections::HashSet;

use super::Schemas;
use super::constants::is_null;
use super::merge::Merged;
use super::naming::{Hint, label};
use super::scalar::unknown_variant;
use super::tag::Tagging;
use crate::ir::types::{Shape, Tag, Type, Union, Variant};
use crate::names::{self, Scope};
use crate::normalise::{Kinds, Node};

/// One branch of a union.
pub(super) struct Branch<'a> {
    /// The branch as it is written.
    pub own: Merged<'a>,
    /// The same with all that stands beside the union.
    pub whole: Merged<'a>,
}

impl<'a> Schemas<'a> {
    /// The shape of `merged`, by the branches of its first union.
    pub(super) fn union(&mut self, merged: &Merged<'a>, hint: &Hint) -> Shape {
        let union = &merged.unions[0];
        let mut branches = Vec::new();
        for node in union.node.items() {
            let own = self.merge(&[node]);
            if !is_null(&own) {
                branches.push(Branch {
                    whole: merged.choose(&own),
                    own,
                });
            }
        }
        let rest = Merged {
            unions: merged.unions[1..].to_vec(),
            ..merged.clone()
        };
        if branches.is_empty() {
            return Shape::Alias(Type::Null);
        }
        if merged.has_properties() && branches.iter().all(|branch| only_constrains(&branch.own)) {
            return self.shape(&rest, hint);
        }
        let discriminator = merged
            .schemas()
            .rev()
            .find(|schema| schema.data.discriminator.is_some());
        if let ([branch], None) = (&branches[..], discriminator) {
            return match self.sole_reference(&branch.whole) {
                Some(target) => Shape::Alias(self.reference(&target)),
                None if branch.own.unions.is_empty() => self.shape(&branch.whole, hint),
                None => Shape::Alias(self.lower_non_null(&branch.whole, hint)),
            };
        }
        let tagging = match discriminator {
            Some(holder) => self.stated_tags(holder, &branches),
            None => None,
        };
        let tagging = tagging.or_else(|| self.implied_tags(&branches));
        let mut variants = self.variants(&branches, tagging.as_ref(), hint);
        if union.overlapping && tagging.is_none() {
            variants.extend(self.blend(&rest, &branches, hint));
        }
        assemble(variants, tagging.map(|tagging| tagging.property))
    }

    pub(super) fn variants(
        &mut self,
        branches: &[Branch<'a>],
        tagging: Option<&Tagging>,
        hint: &Hint,
    ) -> Vec<Variant> {
        let mut variants = Vec::new();
        for (index, Branch { own, whole }) in branches.iter().enumerate() {
            let tags = tagging.map_or(&[][..], |tagging| &tagging.values[index]);
            let name = self.branch_name(own, tags, hint);
            let ty = self.lower_non_null(whole, &hint.branch(name.as_deref()));
            let name = name.unwrap_or_else(|| self.kind_name(&ty).to_owned());
            let mut variant = Variant {
                docs: own.docs(),
                tags: tags.to_vec(),
                ..variant(name, ty)
            };
            let Some(Tagging { property, .. }) =
                tagging.filter(|tagging| !whole.requires(&tagging.property))
            else {
                variants.push(variant);
                continue;
            };
            let declared = whole.property(property);
            variant.adds_tag = declared.is_empty()
                || self
                    .merge(&declared)
                    .stated_kinds()
                    .0
                    .is_none_or(|kinds| kinds == Kinds::STRING);
            if declared.is_empty() && tags.len() > 1 && whole.unions.is_empty() {
                // With no field to hold the tag, only the variant can remember it.
                let for_tag = |tag: &String| Variant {
                    name: names::pascal(tag),
                    tags: vec![tag.clone()],
                    ..variant.clone()
                };
                variants.extend(tags.iter().map(for_tag));
            } else {
                variants.push(variant);
            }
        }
        variants
    }

    /// What the document calls a branch, if anything.
    fn branch_name(&self, own: &Merged<'a>, tags: &[String], union: &Hint) -> Option<String> {
        let referred = match &own.references[..] {
            [target] => self.name_of(target).map(|name| names::pascal(&name)),
            _ => None,
        };
        let title = own.title().and_then(label);
        if let (Some(name), None) = (&referred, title) {
            // `OrderResult::Ok` reads better than `OrderResult::OrderResultOk`.
            let short = name
                .strip_prefix(&union.path())
                .filter(|short| short.starts_with(char::is_uppercase));
            return Some(names::pascal(short.unwrap_or(name)));
        }
        let mut properties = own
            .schemas()
            .flat_map(|schema| &schema.properties)
            .flat_map(Node::entries);
        let sole_property = properties
            .next()
            .filter(|_| properties.next().is_none())
            .map(|(name, _)| name);
        title
            .or(tags.first().map(String::as_str))
            .or(sole_property)
            .map(names::pascal)
    }

    fn kind_name(&self, ty: &Type) -> &'static str {
        match ty {
            Type::Any | Type::Custom(_) => "Other",
            Type::Null => "Null",
            Type::Bool => "Bool",
            Type::Integer(_) => "Integer",
            Type::Float => "Number",
            Type::Decimal(_) | Type::DecimalString => "Decimal",
            Type::String | Type::Secret => "String",
            Type::Uuid => "Uuid",
            Type::File => "File",
            Type::Array(_) => "List",
            Type::Map(_) => "Map",
            Type::Nullable(inner) => self.kind_name(inner),
            Type::Named(id) => match self.types[*id].shape {
                Shape::Struct(_) => "Object",
                Shape::Row(_) => "Row",
                Shape::Enum(_) => "Listed",
                Shape::Alias(_) | Shape::Newtype(_) | Shape::Union(_) => "Value",
            },
        }
    }

    /// For an `anyOf` of objects, a variant for a value that is several of them at once, since any
    /// one branch would lose the properties of the others.
    fn blend(
        &mut self,
        rest: &Merged<'a>,
        branches: &[Branch<'a>],
        hint: &Hint,
    ) -> Option<Variant> {
        let is_open = |own: &&Merged<'a>| {
            own.has_properties()
                && own
                    .schemas()
                    .all(|schema| schema.other_properties.is_empty())
        };
        let objects: Vec<Merged<'a>> = branches
            .iter()
            .map(|branch| &branch.own)
            .filter(is_open)
            .cloned()
            .collect();
        let names = |own: &Merged<'a>| -> HashSet<&'a str> {
            own.schemas()
                .flat_map(|schema| &schema.properties)
                .flat_map(Node::entries)
                .map(|(name, _)| name)
                .collect()
        };
        let each: Vec<_> = objects.iter().map(names).collect();
        let all: HashSet<_> = each.iter().flatten().collect();
        if each.iter().map(HashSet::len).max()? == all.len() {
            return None;
        }
        let hint = hint.branch(Some("Several"));
        let shape = self.object(rest, &objects, &hint);
        let ty = self.intern(shape, rest, &hint);
        let docs = "Several of the other variants at once.".to_owned();
        Some(Variant {
            docs,
            ..variant("Several".to_owned(), ty)
        })
    }

    /// The shape of a schema that lists several types.
    pub(super) fn union_of_kinds(
        &mut self,
        merged: &Merged<'a>,
        kinds: Kinds,
        hint: &Hint,
    ) -> Shape {
        let mut variants = Vec::new();
        for kind in kinds.each() {
            let narrowed = Merged {
                only: Some(kind),
                references: Vec::new(),
                shared: merged.parts.len(),
                ..merged.clone()
            };
            let ty = self.lower_non_null(&narrowed, &hint.branch(None));
            variants.push(variant(self.kind_name(&ty).to_owned(), ty));
        }
        assemble(variants, None)
    }

    /// The type of a value that matches one of `nodes`, unless none can be matched.
    pub(super) fn either(&mut self, nodes: &[Node<'a>], hint: &Hint) -> Option<Type> {
        let mut schemas: Vec<Merged<'a>> = nodes
            .iter()
            .map(|node| self.merge(std::slice::from_ref(node)))
            .collect();
        schemas.retain(|schema| schema.nullable || !schema.is_void());
        if let [schema] = &schemas[..] {
            return Some(self.lower_merged(schema, hint));
        }
        let first = schemas.first()?;
        let mut variants = Vec::new();
        for schema in &schemas {
            let ty = self.lower_non_null(schema, hint);
            let name = self
                .branch_name(schema, &[], hint)
                .unwrap_or_else(|| self.kind_name(&ty).to_owned());
            variants.push(variant(name, ty));
        }
        if variants.iter().any(|variant| variant.ty == Type::Any) {
            return Some(Type::Any);
        }
        Some(match self.intern(assemble(variants, None), first, hint) {
            ty if ty != Type::Null && schemas.iter().any(|schema| schema.nullable) => {
                Type::Nullable(Box::new(ty))
            }
            ty => ty,
        })
    }
}

fn variant(name: String, ty: Type) -> Variant {
    Variant {
        name,
        docs: String::new(),
        ty,
        tags: Vec::new(),
        adds_tag: false,
        boxed: false,
    }
}

/// Whether a branch only says which of an object's properties must come together.
fn only_constrains(branch: &Merged<'_>) -> bool {
    !branch.has_properties()
        && branch.unions.is_empty()
        && branch
            .stated_kinds()
            .0
            .is_none_or(|kinds| kinds == Kinds::OBJECT)
        && branch
            .schemas()
            .all(|schema| schema.other_properties.is_empty() && schema.rules.enumeration.is_empty())
}

/// A union of `variants` with distinct names, or the one type that they all are.
pub(super) fn assemble(mut variants: Vec<Variant>, tag: Option<String>) -> Shape {
    if tag.is_none() {
        let mut seen = HashSet::new();
        variants.retain(|variant| seen.insert(variant.ty.clone()));
        if let [only] = &variants[..] {
            return Shape::Alias(only.ty.clone());
        }
    }
    let mut scope = Scope::default();
    for variant in &mut variants {
        variant.name = scope.claim(&variant.name);
    }
    let tag = tag.map(|property| Tag {
        property,
        unknown: unknown_variant(&mut scope),
    });
    Shape::Union(Union { variants, tag })
}
