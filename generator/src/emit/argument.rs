//! The Rust types of arguments and results.

use std::cell::Cell;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;

use super::types::Printer;
use crate::ir::types::{DecimalForm, Shape, Type};
use crate::ir::{Api, Parameter};

/// What the operations of one file share.
pub(super) struct FileContext<'a> {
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

impl<'a> FileContext<'a> {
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

    pub fn is_object(&self, ty: &Type) -> bool {
        let types = &self.api.types;
        matches!(types.resolve(ty), Type::Map(_))
            || matches!(types.shape(ty), Some(Shape::Struct(_)))
    }

    pub fn parameter(&self, name: &Ident, parameter: &Parameter) -> Argument {
        let types = &self.api.types;
        let Argument { ty, mut value } = self.argument(name, &parameter.ty);
        let decimals = types.decimal_form(&parameter.ty);
        if decimals.is_some() && matches!(types.resolve(&parameter.ty).non_null(), Type::Array(_)) {
            value = quote!(&#name.to_vec());
        }
        let value = with_decimals(value, decimals);
        Argument { ty, value }
    }

    /// Scalars and enums by value, the rest by reference.
    fn argument(&self, name: &Ident, ty: &Type) -> Argument {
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
            // By the name that it has here, which no other operation's can change.
            _ if is_enum => Argument {
                ty: self.owned(ty.non_null()),
                value: quote!(&#name),
            },
            ty if types.is_copy(ty) => Argument {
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

/// The reference `value`, written as a struct's field would be if it holds decimals. Their own
/// `Serialize` changes with the features that any crate in the program turns on.
pub(super) fn with_decimals(value: TokenStream, form: Option<DecimalForm>) -> TokenStream {
    match form {
        None => value,
        Some(DecimalForm::String) => quote!(&call::coded::<rt::model::AsString, _>(#value)),
        Some(DecimalForm::Number) => quote!(&call::coded::<rt::model::AsNumber, _>(#value)),
    }
}
