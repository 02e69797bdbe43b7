//! Settles who writes the constant that identifies a branch, once every union is known.

use serde_json::Value;

use crate::hash::{HashMap, HashSet};
use crate::ir::types::{Constant, Direction, Shape, Type, TypeId, Types, Union};

/// Where a variant holds a union with the same tag, that union writes it and its values choose the variant.
pub(super) fn join_nested_tags(types: &mut Types, mut spend: impl FnMut(usize) -> bool) {
    for id in (0..types.len()).rev().map(TypeId) {
        let Shape::Union(outer @ Union { tag: Some(tag), .. }) = &types[id].shape else {
            continue;
        };
        let mut outer = outer.clone();
        let mut taken: HashSet<String> = tags(&outer).cloned().collect();
        for variant in &mut outer.variants {
            if let Some(Shape::Union(inner)) = types.shape(&variant.ty)
                && inner
                    .tag
                    .as_ref()
                    .is_some_and(|own| own.property == tag.property)
                && spend(tags(inner).count())
            {
                let new = tags(inner).filter(|tag| taken.insert((*tag).clone()));
                variant.tags.extend(new.cloned());
                variant.constants.clear();
            }
        }
        types[id].shape = Shape::Union(outer);
    }
}

fn tags(union: &Union) -> impl Iterator<Item = &String> {
    union.variants.iter().flat_map(|variant| &variant.tags)
}

/// What the unions that hold one struct send for one of its properties.
enum Sent {
    /// Always this.
    Same(Value),
    /// Each its own, of which this is the first.
    Differs(Value),
    /// One of several, which only the caller can choose from.
    Chosen,
}

/// Gives each required field that identifies a branch the value that `new` sets it to.
pub(super) fn add_presets(types: &mut Types, roots: &[(Type, Direction)]) {
    let mut sent = HashMap::<(TypeId, &str), Sent>::default();
    let mut outside: Vec<&Type> = roots.iter().map(|(ty, _)| ty).collect();
    for (_, definition) in types.used() {
        let union = match &definition.shape {
            Shape::Union(union) => union,
            Shape::Alias(_) => continue,
            shape => {
                outside.extend(shape.members());
                continue;
            }
        };
        for variant in &union.variants {
            let Type::Named(id) = types.resolve(&variant.ty) else {
                continue;
            };
            for (name, value) in &variant.constants {
                let now = match sent.remove(&(*id, name)) {
                    _ if variant.tags.len() > 1 => Sent::Chosen,
                    Some(Sent::Same(known)) if known != *value => Sent::Differs(known),
                    known => known.unwrap_or_else(|| Sent::Same(value.clone())),
                };
                sent.insert((*id, name), now);
            }
        }
    }
    let outside: HashSet<&Type> = outside.into_iter().map(|ty| types.core(ty)).collect();
    let mut presets = Vec::new();
    for (id, definition) in types.used() {
        let Shape::Struct(object) = &definition.shape else {
            continue;
        };
        for (index, field) in object.fields.iter().enumerate() {
            let value = match sent.get(&(id, &field.wire_name)) {
                Some(Sent::Same(value)) => value,
                // Each union puts its own in place of it.
                Some(Sent::Differs(value)) if !outside.contains(&Type::Named(id)) => value,
                _ => continue,
            };
            if field.required && needs_preset(types, &field.ty, value) {
                presets.push((id, index, value.clone()));
            }
        }
    }
    for (id, index, value) in presets {
        if let Shape::Struct(object) = &mut types[id].shape {
            object.fields[index].preset = Some(value);
        }
    }
}

/// Whether a `ty` can hold `value`, and has others to hold.
fn needs_preset(types: &Types, ty: &Type, value: &Value) -> bool {
    match (types.resolve(ty.non_null()), types.shape(ty)) {
        (_, Some(Shape::Enum(listed))) => {
            let is_text = matches!(listed.values[0].value, Constant::String(_));
            let has_others = listed.values.len() > 1 || ty != ty.non_null();
            has_others
                && if is_text {
                    value.is_string()
                } else {
                    value.is_i64()
                }
        }
        (Type::Any, _) => true,
        (Type::String, _) => value.is_string(),
        (Type::Bool, _) => value.is_boolean(),
        (Type::Integer(integer), _) => value.as_i64().is_some_and(|number| {
            let bits = u32::from(integer.bits) - u32::from(integer.signed);
            (integer.signed || number >= 0)
                && number.unsigned_abs().checked_shr(bits).unwrap_or(0) == 0
        }),
        _ => false,
    }
}
