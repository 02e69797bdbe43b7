//! Writes enums and unions.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::Printer;
use super::path::Place::Inside;
use crate::emit::docs::docs;
use crate::emit::print::Inline;
use crate::ir::types::{Constant, DecimalForm, Definition, Enum, Shape, Type, Union};
use crate::names::ident;

impl Printer<'_> {
    pub(super) fn enumeration(&self, definition: &Definition, listed: &Enum) -> TokenStream {
        let (name, unknown) = (ident(&definition.name), ident(&listed.unknown));
        let is_constant = listed.values.len() == 1;
        let variants = listed.values.iter().map(|value| {
            let (docs, name) = (docs(&value.docs), ident(&value.name));
            let default = is_constant.then(|| quote! { #[default] });
            quote! { #docs #default #name, }
        });
        let default = is_constant.then(|| quote! { Default, });
        let (copy, other) = match listed.values[0].value {
            Constant::String(_) => (None, self.borrowed("String", Inside)),
            Constant::Integer(_) => (Some(quote! { Copy, }), Inline("i64".into())),
        };
        quote! {
            #[derive(Clone, #copy Debug, #default PartialEq, Eq, Hash)]
            pub enum #name {
                #(#variants)*
                #[doc = " A value that the document does not list."]
                #unknown(#other),
            }
        }
    }

    pub(super) fn union(&self, definition: &Definition, union: &Union) -> TokenStream {
        let name = ident(&definition.name);
        let variants = union.variants.iter().map(|variant| {
            let (docs, name, ty) = (
                docs(&variant.docs),
                ident(&variant.name),
                self.boxed(&variant.ty, variant.boxed),
            );
            quote! { #docs #name(#ty), }
        });
        let unknown = union.tag.as_ref().map(|tag| {
            let (unknown, json) = (ident(&tag.unknown), self.borrowed("JsonValue", Inside));
            quote! {
                #[doc = " A kind that the document does not list."]
                #unknown(#json),
            }
        });
        quote! {
            #[derive(Clone, Debug, PartialEq)]
            pub enum #name { #(#variants)* #unknown }
        }
    }

    /// `From` for each variant that alone holds its type.
    pub(super) fn conversions(&self, definition: &Definition, union: &Union) -> TokenStream {
        let mut holders = HashMap::<_, usize>::new();
        let kinds: Vec<_> = union
            .variants
            .iter()
            .map(|variant| self.rust_kind(&variant.ty))
            .collect();
        kinds
            .iter()
            .for_each(|kind| *holders.entry(kind).or_default() += 1);
        let (name, from) = (ident(&definition.name), self.borrowed("From", Inside));
        let is_itself = |ty| matches!(self.types.shape(ty), Some(Shape::Union(other)) if std::ptr::eq(other, union));
        let convertible = union.variants.iter().zip(&kinds).filter(|(variant, kind)| {
            holders[kind] == 1 && !matches!(kind, Type::Custom(_)) && !is_itself(&variant.ty)
        });
        let conversions = convertible.map(|(variant, _)| {
            let (ty, value) = (
                self.path(&variant.ty, Inside),
                self.in_box("value", variant.boxed),
            );
            let variant = ident(&variant.name);
            quote! {
                impl #from<#ty> for #name {
                    fn from(value: #ty) -> Self {
                        Self::#variant(#value)
                    }
                }
            }
        });
        conversions.collect()
    }

    /// Equal for any two types that may be the same to Rust.
    fn rust_kind(&self, ty: &Type) -> Type {
        match self.types.resolve(ty) {
            Type::Array(_) => Type::Array(Box::new(Type::Any)),
            Type::Map(_) => Type::Map(Box::new(Type::Any)),
            Type::Decimal(_) => Type::Decimal(DecimalForm::String),
            other => other.clone(),
        }
    }
}
