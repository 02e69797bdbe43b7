//! Values that are one of several things: `oneOf`, `anyOf` and lists of types.

use super::Schemas;
use super::branch::{Branch, Tagging, assemble};
use super::constants::is_null;
use super::hint::{Hint, label};
use super::limits::{BYTES_PER_STEP, STEPS_PER_MEMBER};
use super::merged::Merged;
use crate::hash::HashSet;
use crate::ir::types::{Shape, Type, Variant};
use crate::names;
use crate::normalise::{Kinds, Node};

impl<'a> Schemas<'a> {
    /// The shape of `merged`, by the branches of its first union.
    pub(super) fn union(&mut self, merged: &Merged<'a>, hint: &Hint) -> Shape {
        let union = &merged.unions[0];
        let mut branches = Vec::new();
        for node in union.node.items() {
            let own = self.merge(&[node]);
            if !self.spend(merged.parts.len() + merged.unions.len(), merged.location()) {
                return Shape::Alias(Type::Any);
            }
            if !is_null(&own) {
                branches.push(Branch {
                    ty: None,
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
            .find(|schema| schema.discriminator.is_some());
        if let ([branch], None) = (&branches[..], discriminator) {
            return match self.sole_reference(&branch.whole) {
                Some(target) => Shape::Alias(self.reference(&target)),
                None if branch.own.unions.is_empty() => self.shape(&branch.whole, hint),
                None => Shape::Alias(self.lower_non_null(&branch.whole, hint)),
            };
        }
        let tagging = match discriminator {
            Some(holder) => self.stated_tags(&[holder], &branches),
            None => self.inherited_tags(&branches),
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
        let mut constants = match tagging {
            Some(_) => Vec::new(),
            None => self.identifying_constants(branches),
        }
        .into_iter();
        let mut variants = Vec::new();
        for (index, Branch { own, whole, ty }) in branches.iter().enumerate() {
            let tags = tagging.map_or(&[][..], |tagging| &tagging.values[index]);
            let name = self.branch_name(own, tags, hint);
            let ty = match ty {
                Some(ty) => ty.clone(),
                None => self.lower_non_null(whole, &hint.branch(name.as_deref())),
            };
            let name = name.unwrap_or_else(|| self.kind_name(&ty).to_owned());
            let mut variant = Variant {
                constants: constants.next().unwrap_or_default(),
                ..variant(name, ty)
            };
            let texts = variant
                .constants
                .iter()
                .map(|(name, value)| name.len() + value.as_str().map_or(0, str::len));
            let bytes = texts.sum::<usize>()
                + tagging.map_or(0, |tagging| tagging.property.len() * tags.len());
            if !self.spend(
                STEPS_PER_MEMBER + tags.len() + bytes / BYTES_PER_STEP,
                own.location(),
            ) {
                break;
            }
            let Some(Tagging { property, .. }) = tagging.filter(|_| !tags.is_empty()) else {
                variants.push(Variant {
                    docs: self.docs(own),
                    ..variant
                });
                continue;
            };
            let declared = whole.property(property);
            let has_field = !declared.is_empty() || whole.required().any(|name| name == property);
            if !has_field && tags.len() > 1 && whole.unions.is_empty() {
                // With no field to hold the tag, only the variant can remember it.
                variants.extend(tags.iter().map(|tag| Variant {
                    name: names::pascal(tag),
                    docs: self.docs(own),
                    tags: vec![tag.clone()],
                    constants: vec![(property.clone(), tag.as_str().into())],
                    ..variant.clone()
                }));
            } else {
                variant.constants = vec![(property.clone(), self.typed(&tags[0], &declared))];
                variants.push(Variant {
                    docs: self.docs(own),
                    tags: tags.to_vec(),
                    ..variant
                });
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
        let mut properties = own.properties();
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
            Type::Named(id) => match self.types[*self.places.get(id).unwrap_or(id)].shape {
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
            own.properties().map(|(name, _)| name).collect()
        };
        let mut each = Vec::new();
        for names in objects.iter().map(names) {
            self.spend(names.len(), rest.location()).then_some(())?;
            each.push(names);
        }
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
        constants: Vec::new(),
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
            .all(|schema| schema.other_properties.is_empty() && schema.values.is_empty())
}
