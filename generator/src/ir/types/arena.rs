//! Holds the definitions, and answers what needs more than one of them.

use std::ops::{Index, IndexMut};

use super::{DecimalForm, Definition, Shape, Type, TypeId};

/// Every named type of an API.
#[derive(Clone, Debug, Default)]
pub struct Types {
    definitions: Vec<Definition>,
}

impl Types {
    pub(crate) fn push(&mut self, definition: Definition) -> TypeId {
        self.definitions.push(definition);
        TypeId(self.definitions.len() - 1)
    }

    /// How many there are.
    pub(crate) fn len(&self) -> usize {
        self.definitions.len()
    }

    /// Every definition.
    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &Definition)> {
        (0..).map(TypeId).zip(&self.definitions)
    }

    /// The definitions that are part of the API.
    pub fn used(&self) -> impl Iterator<Item = (TypeId, &Definition)> {
        self.iter().filter(|(_, definition)| definition.is_used())
    }

    /// What is inside `ty`, then inside the alias that that is, and so on.
    pub(crate) fn cores<'a>(&'a self, ty: &'a Type) -> impl Iterator<Item = &'a Type> {
        std::iter::successors(Some(ty.innermost()), |core| {
            match &self[core.definition()?].shape {
                Shape::Alias(target) => Some(target.innermost()),
                _ => None,
            }
        })
    }

    /// Whether writing out `ty` with its aliases expanded would name `id`.
    pub(crate) fn leads_to(&self, ty: &Type, id: TypeId) -> bool {
        self.cores(ty).any(|core| *core == Type::Named(id))
    }

    /// What is left of `ty` inside all lists, maps, options and aliases.
    pub fn core<'a>(&'a self, ty: &'a Type) -> &'a Type {
        self.cores(ty).last().unwrap_or(ty)
    }

    /// How `ty` is written if it is a decimal, or a list, map or option of them.
    pub fn decimal_form(&self, ty: &Type) -> Option<DecimalForm> {
        match self.core(ty) {
            Type::Decimal(form) => Some(*form),
            _ => None,
        }
    }

    /// What `ty` is once aliases are looked through.
    pub fn resolve<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Type::Named(id) = ty
            && let Shape::Alias(target) = &self[*id].shape
        {
            ty = target;
        }
        ty
    }

    /// The shape of `ty` behind any aliases and `null`, if it is a named type.
    pub fn shape<'a>(&'a self, ty: &'a Type) -> Option<&'a Shape> {
        match self.resolve(ty.non_null()) {
            Type::Named(id) => Some(&self[*id].shape),
            _ => None,
        }
    }

    /// Whether the Rust type is `Copy`.
    pub fn is_copy(&self, ty: &Type) -> bool {
        matches!(
            self.resolve(ty.non_null()),
            Type::Null
                | Type::Bool
                | Type::Integer(_)
                | Type::Float
                | Type::Decimal(_)
                | Type::Uuid
        )
    }

    /// Whether the Rust type holds text and can be made from a `&str`, so that `impl Into<_>` suits it.
    pub fn is_text(&self, ty: &Type) -> bool {
        matches!(
            self.resolve(ty),
            Type::String | Type::Secret | Type::DecimalString
        )
    }
}

impl Index<TypeId> for Types {
    type Output = Definition;

    fn index(&self, id: TypeId) -> &Definition {
        &self.definitions[id.0]
    }
}

impl IndexMut<TypeId> for Types {
    fn index_mut(&mut self, id: TypeId) -> &mut Definition {
        &mut self.definitions[id.0]
    }
}
