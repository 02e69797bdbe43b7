//! The Rust types of arguments and results.

use std::cell::Cell;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;

use super::types::Printer;
use crate::ir::Api;
use crate::ir::types::{Shape, Type};

/// What the operations of one file share.
pub(super) struct Context<'a> {
    pub api: &'a Api,
    printer: &'a Printer<'a>,
    used_types: Cell<bool>,
}

/// An argument of a method.
pub(super) struct Argument {
    /// Its type in the signature.
    pub ty: TokenStream,
    /// A reference to it that serializes.
    pub value: TokenStream,
}

impl<'a> Context<'a> {
    pub fn new(api: &'a Api, printer: &'a Printer<'a>) -> Self {
        Self {
            api,
            printer,
            used_types: Cell::new(false),
        }
    }

    /// Whether the file must import `types`.
    pub fn used_types(&self) -> bool {
        self.used_types.get()
    }

    pub fn owned(&self, ty: &Type) -> TokenStream {
        fn mentions_types(tokens: TokenStream) -> bool {
            tokens.into_iter().any(|token| match token {
                TokenTree::Ident(name) => name == "types",
                TokenTree::Group(group) => mentions_types(group.stream()),
                _ => false,
            })
        }
        let tokens = self.printer.outside(ty);
        self.used_types
            .set(self.used_types() || mentions_types(tokens.clone()));
        tokens
    }

    /// A parameter: scalars and enums by value, the rest by reference.
    pub fn parameter(&self, name: &Ident, ty: &Type) -> Argument {
        let types = &self.api.types;
        let is_enum = matches!(types.shape(ty), Some(Shape::Enum(_)));
        match types.resolve(ty).non_null() {
            Type::Any => Argument {
                ty: quote!(impl call::Serialize),
                value: quote!(&#name),
            },
            Type::Array(item) if *types.resolve(item) == Type::String => Argument {
                ty: quote!(&[impl AsRef<str>]),
                value: quote!(&call::strs(#name)),
            },
            ty if is_enum || types.is_copy(ty) => Argument {
                ty: self.owned(ty),
                value: quote!(&#name),
            },
            ty => Argument {
                ty: self.borrowed(ty),
                value: quote!(#name),
            },
        }
    }

    pub fn borrowed(&self, ty: &Type) -> TokenStream {
        match self.api.types.resolve(ty) {
            Type::String => quote!(&str),
            Type::Array(item) => {
                let item = self.owned(item);
                quote!(&[#item])
            }
            _ => {
                let ty = self.owned(ty);
                quote!(&#ty)
            }
        }
    }
}
