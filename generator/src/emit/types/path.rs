//! Writes a type where it is used.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use serde_json::Value;

use super::Printer;
use crate::emit::print::Inline;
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
        self.path(ty, Place::Outside).into_token_stream()
    }

    pub(super) fn path(&self, ty: &Type, place: Place) -> Inline {
        let borrowed = |name| self.borrowed(name, place);
        match ty {
            Type::Any => borrowed("JsonValue"),
            Type::Null => Inline("()".into()),
            Type::Bool => Inline("bool".into()),
            Type::Integer(integer) => Inline(integer.to_string()),
            Type::Float => Inline("f64".into()),
            Type::Decimal(_) => borrowed("Decimal"),
            Type::DecimalString => borrowed("DecimalString"),
            Type::String => borrowed("String"),
            Type::Secret => borrowed("Secret"),
            Type::Uuid => borrowed("Uuid"),
            Type::File => borrowed("File"),
            Type::Custom(path) => Inline::of_type(path),
            Type::Array(item) => self.generic("Vec", &self.path(item, place), place),
            Type::Map(value) => {
                let (key, value) = (borrowed("String"), self.path(value, place));
                self.generic("BTreeMap", &Inline(format!("{key}, {value}")), place)
            }
            Type::Nullable(inner) => self.generic("Option", &self.path(inner, place), place),
            Type::Named(id) => match place {
                Place::Inside => Inline(self.types[*id].name.clone()),
                Place::Outside => Inline(format!("types::{}", self.types[*id].name)),
            },
        }
    }

    pub(super) fn generic(&self, name: &str, arguments: &Inline, place: Place) -> Inline {
        Inline(format!("{}<{arguments}>", self.borrowed(name, place)))
    }

    /// One of the borrowed names, by its whole path if a schema has taken it.
    pub(super) fn borrowed(&self, name: &str, place: Place) -> Inline {
        let is_exported = MODEL.contains(&name) || matches!(name, "File" | "BTreeMap");
        Inline(match (self.shadowed.contains(name), place) {
            (false, Place::Outside) if is_exported => format!("types::{name}"),
            (false, Place::Inside) => name.to_owned(),
            (_, Place::Outside) if !is_exported => name.to_owned(),
            _ => format!("{}::{name}", home(name)),
        })
    }

    /// The `pub use` lines that spare users a dependency on where these types come from, less the `absent` ones.
    pub(super) fn exports(&self, absent: &[&str]) -> TokenStream {
        let is_free = |name: &&str| !self.shadowed.contains(name) && !absent.contains(name);
        let model = MODEL.iter().copied().filter(is_free).map(ident);
        let others = ["File", "BTreeMap"]
            .into_iter()
            .filter(is_free)
            .map(|name| {
                let path = Inline(format!("{}::{name}", home(name)));
                quote! { pub use #path; }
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
fn home(name: &str) -> &'static str {
    match name {
        "BTreeMap" => "std::collections",
        "Box" => "std::boxed",
        "Default" => "std::default",
        "From" | "Into" => "std::convert",
        "None" | "Some" => "std::option::Option",
        "Option" => "std::option",
        "String" => "std::string",
        "Vec" => "std::vec",
        "File" => "nexusgen_runtime::call",
        _ => "nexusgen_runtime::model",
    }
}
