//! Boxes what would otherwise contain itself, and variants that would bloat their enum.

use crate::ir::types::{Shape, Type, TypeId, Types};

/// The most bytes that a variant holds unboxed. Clippy objects to a difference of more than 200.
const MAX_VARIANT_BYTES: usize = 200;

/// An upper bound on the size of anything that is not a struct, row or union, even in an `Option`.
const SCALAR_BYTES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Open,
    /// Done, with an upper bound on its size in bytes.
    Closed(usize),
}

/// Walks the types depth first. A member that leads back to an open type closes a cycle.
pub(super) fn add_boxes(types: &mut Types) {
    let mut visits = vec![Visit::Waiting; types.len()];
    let mut stack: Vec<(TypeId, bool)> = (0..types.len())
        .rev()
        .map(|index| (TypeId(index), false))
        .collect();
    while let Some((id, members_are_done)) = stack.pop() {
        if members_are_done {
            visits[id.0] = Visit::Closed(close(types, id, &visits));
        } else if visits[id.0] == Visit::Waiting {
            visits[id.0] = Visit::Open;
            stack.push((id, true));
            stack.extend(
                held(&types[id].shape)
                    .filter_map(|ty| held_definition(types, ty))
                    .map(|member| (member, false)),
            );
        }
    }
}

/// The members that `shape` holds in place.
fn held(shape: &Shape) -> impl Iterator<Item = &Type> {
    let count = match shape {
        Shape::Struct(object) | Shape::Row(object) => object.fields.len(),
        Shape::Union(union) => union.variants.len(),
        // A newtype is always around a list, a map or a decimal.
        Shape::Alias(_) | Shape::Newtype(_) | Shape::Enum(_) => 0,
    };
    shape.members().into_iter().take(count)
}

fn held_definition(types: &Types, ty: &Type) -> Option<TypeId> {
    match types.resolve(ty.non_null()) {
        Type::Named(id) => Some(*id),
        _ => None,
    }
}

/// Boxes the members of `id` that need it, and returns its size.
fn close(types: &mut Types, id: TypeId, visits: &[Visit]) -> usize {
    let size_of = |ty: &Type| match (held_definition(types, ty), types.resolve(ty.non_null())) {
        (Some(member), _) => match visits[member.0] {
            Visit::Closed(size) => Some(size),
            Visit::Waiting | Visit::Open => None,
        },
        (None, Type::Bool | Type::Null) => Some(8),
        (None, Type::Any) => Some(72),
        (None, Type::File | Type::Custom(_)) => Some(3 * SCALAR_BYTES),
        (None, _) => Some(SCALAR_BYTES),
    };
    let sizes: Vec<Option<usize>> = held(&types[id].shape).map(size_of).collect();
    match &mut types[id].shape {
        Shape::Struct(object) | Shape::Row(object) => {
            object
                .fields
                .iter_mut()
                .zip(&sizes)
                .for_each(|(field, size)| field.boxed = size.is_none());
            let own = if object.rest.is_some() {
                SCALAR_BYTES
            } else {
                8
            };
            sizes
                .iter()
                .fold(own, |total, size| total.saturating_add(size.unwrap_or(16)))
        }
        Shape::Union(union) => {
            let fitting = |size: &Option<usize>| size.filter(|size| *size <= MAX_VARIANT_BYTES);
            union
                .variants
                .iter_mut()
                .zip(&sizes)
                .for_each(|(variant, size)| variant.boxed = fitting(size).is_none());
            let unknown = if union.tag.is_some() { 72 } else { 8 };
            8 + sizes.iter().filter_map(fitting).fold(unknown, usize::max)
        }
        Shape::Alias(_) | Shape::Newtype(_) | Shape::Enum(_) => SCALAR_BYTES,
    }
}
