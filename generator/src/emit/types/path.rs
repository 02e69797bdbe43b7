//! Writes a type where it is used.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::Printer;
use crate::ir::types::Type;
use crate::names::ident;

/// What `types` re-exports from the runtime's `model`.
const MODEL: &[&str] = &[
    "Decimal",
    "DecimalString",
    "JsonValue",
    "Maybe",
    "Secret",
    "Uuid",
];

/// Where a type is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// In the `types` module.
    Inside,
    /// In a module that has `types` in scope.
    Outside,
}

impl Printer<'_> {
    /// `ty` as it is written where the `types` module is in scope, such as `Vec<types::Fill>`.
    pub fn outside(&self, ty: &Type) -> TokenStream {
        self.path(ty, Place::Outside)
    }

    pub(super) fn path(&self, ty: &Type, place: Place) -> TokenStream {
        let borrowed = |name| self.borrowed(name, place);
        match ty {
            Type::Any => borrowed("JsonValue"),
            Type::Null => quote! { () },
            Type::Bool => quote! { bool },
            Type::Integer(integer) => {
                let name = ident(&integer.to_string());
                quote! { #name }
            }
            Type::Float => quote! { f64 },
            Type::Decimal(_) => borrowed("Decimal"),
            Type::DecimalString => borrowed("DecimalString"),
            Type::String => borrowed("String"),
            Type::Secret => borrowed("Secret"),
            Type::Uuid => borrowed("Uuid"),
            Type::File => borrowed("File"),
            Type::Custom(path) => path.parse().expect("settings hold only Rust types"),
            Type::Array(item) => self.generic("Vec", &self.path(item, place), place),
            Type::Map(value) => {
                let (key, value) = (borrowed("String"), self.path(value, place));
                self.generic("BTreeMap", &quote! { #key, #value }, place)
            }
            Type::Nullable(inner) => self.generic("Option", &self.path(inner, place), place),
            Type::Named(id) => {
                let name = ident(&self.types[*id].name);
                match place {
                    Place::Inside => quote! { #name },
                    Place::Outside => quote! { types::#name },
                }
            }
        }
    }

    pub(super) fn generic(&self, name: &str, arguments: &TokenStream, place: Place) -> TokenStream {
        let name = self.borrowed(name, place);
        quote! { #name<#arguments> }
    }

    /// One of the borrowed names, by its whole path if a schema has taken it.
    pub(super) fn borrowed(&self, name: &str, place: Place) -> TokenStream {
        let item = ident(name);
        let is_exported = MODEL.contains(&name) || matches!(name, "File" | "BTreeMap");
        match (self.shadowed.contains(name), place) {
            (false, Place::Outside) if is_exported => quote! { types::#item },
            (false, Place::Inside) => quote! { #item },
            (_, Place::Outside) if !is_exported => quote! { #item },
            _ => {
                let module = home(name);
                quote! { #module::#item }
            }
        }
    }

    /// The `pub use` lines that spare users a dependency on where these types come from, less the `absent` ones.
    pub(super) fn exports(&self, absent: &[&str]) -> TokenStream {
        let is_free = |name: &&str| !self.shadowed.contains(name) && !absent.contains(name);
        let model = MODEL.iter().copied().filter(is_free).map(ident);
        let others = ["File", "BTreeMap"]
            .into_iter()
            .filter(is_free)
            .map(|name| {
                let (module, item) = (home(name), ident(name));
                quote! { pub use #module::#item; }
            });
        quote! {
            pub use nexusgen_runtime::model::{#(#model),*};
            #(#others)*
        }
    }
}

/// A string, integer or boolean as a Rust literal.
pub(super) fn literal(value: &Value) -> String {
    match (value.as_str(), value.as_i64()) {
        (Some(text), _) => Literal::string(text).to_string(),
        (_, Some(number)) if i32::try_from(number).is_err() => format!("{number}_i64"),
        _ => value.to_string(),
    }
}

/// The module that a borrowed name comes from.
fn home(name: &str) -> TokenStream {
    match name {
        "BTreeMap" => quote! { std::collections },
        "Box" => quote! { std::boxed },
        "Default" => quote! { std::default },
        "From" | "Into" => quote! { std::convert },
        "None" | "Some" => quote! { std::option::Option },
        "Option" => quote! { std::option },
        "String" => quote! { std::string },
        "Vec" => quote! { std::vec },
        "File" => quote! { nexusgen_runtime::call },
        _ => quote! { nexusgen_runtime::model },
    }
}
