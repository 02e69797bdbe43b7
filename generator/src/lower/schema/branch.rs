//! The branches of a union, and the enum that they make.

use super::merged::Merged;
use super::scalar::unknown_variant;
use crate::hash::HashSet;
use crate::ir::types::{Shape, Tag, Type, Union, Variant};
use crate::names::Scope;

/// One branch of a union.
pub(super) struct Branch<'a> {
    /// The branch as it is written.
    pub own: Merged<'a>,
    /// The same with all that stands beside the union.
    pub whole: Merged<'a>,
    /// What its variant holds, if not the type of `whole`.
    pub ty: Option<Type>,
}

/// A property, and for each branch the values of it that choose that branch and no other. The default branch has none.
pub(super) struct Tagging {
    pub property: String,
    pub values: Vec<Vec<String>>,
}

/// A union of `variants` with distinct names, or the one type that they all are.
pub(super) fn assemble(mut variants: Vec<Variant>, tag: Option<String>) -> Shape {
    if tag.is_none() {
        let mut seen = HashSet::default();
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
