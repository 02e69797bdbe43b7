//! Writes structs: objects with their constructors and setters, and rows.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;

use super::path::Place::Inside;
use super::path::literal;
use super::{Printer, docs_with_notes};
use crate::emit::docs::{Docs, doc};
use crate::emit::print::{self, Inline};
use crate::ir::types::{Access, Definition, Field, Shape, Struct, Type};
use crate::names::{self, Scope, ident};

/// The most arguments that clippy lets a function take.
const MAX_ARGUMENTS: usize = 7;

impl Printer<'_> {
    /// The struct without its [`Self::fields`].
    pub(super) fn object(&self, definition: &Definition, object: &Struct) -> TokenStream {
        let name = ident(&definition.name);
        let default =
            (definition.sent && self.derives_default(object)).then(|| quote! { Default, });
        quote! {
            #[derive(Clone, Debug, #default PartialEq)]
            pub struct #name {}
        }
    }

    pub(super) fn fields(&self, object: &Struct) -> String {
        let mut text = String::new();
        let mut write = |docs: Docs, name: &str, ty: Inline| {
            docs.write_indented(&mut text);
            text += &print::fitted("struct T", format!("    pub {}: {ty},\n", ident(name)));
        };
        for field in &object.fields {
            let note = match field.access {
                Access::Both => None,
                Access::ReadOnly => Some("Only the server sets it."),
                Access::WriteOnly { .. } => Some("The server never returns it."),
            };
            let docs = docs_with_notes(&field.docs, field.deprecated, note);
            write(docs, &field.name, self.field_type(field));
        }
        if let Some(rest) = &object.rest {
            let ty = self.path(&Type::Map(Box::new(rest.ty.clone())), Inside);
            write(doc("All other properties."), &rest.name, ty);
        }
        text
    }

    /// `new` and the setters.
    pub(super) fn methods(&self, definition: &Definition, object: &Struct) -> String {
        let (name, new) = (
            ident(&definition.name),
            print::member(self.constructor(object)),
        );
        let block = print::items(quote! { impl #name { #new } });
        let mut text = print::with_members(block, &self.setters(object));
        if !self.takes_arguments(object) && !self.derives_default(object) {
            let default = self.borrowed("Default", Inside);
            let block = quote! { impl #default for #name { fn default() -> Self { Self::new() } } };
            text.extend(["\n", &print::items(block)]);
        }
        text
    }

    pub(super) fn row(&self, definition: &Definition, row: &Struct) -> TokenStream {
        let member = |name: &str, docs: Docs, ty: Inline| {
            let label = (!row.is_numbered()).then(|| ident(name)).into_iter();
            quote! { #docs pub #(#label:)* #ty }
        };
        let fields = row.fields.iter().map(|field| {
            let ty = self.boxed(&field.ty, field.boxed);
            let ty = if field.required {
                ty
            } else {
                self.generic("Option", &ty, Inside)
            };
            member(
                &field.name,
                docs_with_notes(&field.docs, field.deprecated, None),
                ty,
            )
        });
        let fields = fields.chain(row.rest.as_ref().map(|rest| {
            let ty = self.generic("Vec", &self.path(&rest.ty, Inside), Inside);
            member(&rest.name, doc("All further items."), ty)
        }));
        let body = if row.is_numbered() {
            quote! { (#(#fields),*); }
        } else {
            quote! { { #(#fields,)* } }
        };
        let is_copy =
            row.rest.is_none() && row.fields.iter().all(|field| self.types.is_copy(&field.ty));
        let (name, copy) = (ident(&definition.name), is_copy.then(|| quote! { Copy, }));
        quote! {
            #[derive(Clone, #copy Debug, PartialEq)]
            pub struct #name #body
        }
    }

    fn field_type(&self, field: &Field) -> Inline {
        let ty = self.boxed(field.ty.non_null(), field.boxed);
        match wrapper(field) {
            Some(wrapper) => self.generic(wrapper, &ty, Inside),
            None => ty,
        }
    }

    pub(super) fn boxed(&self, ty: &Type, boxed: bool) -> Inline {
        let ty = self.path(ty, Inside);
        if boxed {
            self.generic("Box", &ty, Inside)
        } else {
            ty
        }
    }

    pub(super) fn in_box(&self, value: &str, boxed: bool) -> Inline {
        Inline(match boxed {
            true => format!("{}::new({value})", self.borrowed("Box", Inside)),
            false => value.to_owned(),
        })
    }

    /// Whether `new` takes it: a request must have it, and it can have more than one value.
    fn is_argument(&self, field: &Field) -> bool {
        let is_constant = matches!(self.types.shape(&field.ty), Some(Shape::Enum(listed)) if listed.values.len() == 1);
        match field.required {
            _ if field.preset.is_some() => false,
            true => !is_constant || field.ty != *field.ty.non_null(),
            false => field.access == Access::WriteOnly { needed: true },
        }
    }

    fn takes_arguments(&self, object: &Struct) -> bool {
        object.fields.iter().any(|field| self.is_argument(field))
    }

    fn derives_default(&self, object: &Struct) -> bool {
        !self.takes_arguments(object) && object.fields.iter().all(|field| field.preset.is_none())
    }

    /// `value` as the type of `field`.
    fn preset(&self, field: &Field, value: &Value) -> TokenStream {
        let value = Inline(match self.types.resolve(field.ty.non_null()) {
            Type::Bool | Type::Integer(_) => value.to_string(),
            _ => format!(
                "{}::from({})",
                self.path(field.ty.non_null(), Inside),
                literal(value)
            ),
        });
        match wrapper(field) {
            Some(_) => {
                let some = self.borrowed("Some", Inside);
                quote! { #some(#value) }
            }
            None => quote! { #value },
        }
    }

    fn constructor(&self, object: &Struct) -> TokenStream {
        if self.derives_default(object) {
            return quote! {
                #[doc = " A value with nothing optional set."]
                pub fn new() -> Self { Self::default() }
            };
        }
        // Clippy takes these for placeholders.
        let mut scope = Scope::with(["foo", "baz", "quux"]);
        let default = self.borrowed("Default", Inside);
        let (mut arguments, mut values) = (Vec::new(), Vec::new());
        for field in &object.fields {
            let name = ident(&field.name);
            if let Some(value) = &field.preset {
                let value = self.preset(field, value);
                values.push(quote! { #name: #value });
                continue;
            }
            if !self.is_argument(field) {
                values.push(match wrapper(field) {
                    Some("Option") => {
                        let none = self.borrowed("None", Inside);
                        quote! { #name: #none }
                    }
                    Some(maybe) => {
                        let maybe = self.borrowed(maybe, Inside);
                        quote! { #name: #maybe::Absent }
                    }
                    None => quote! { #name: #default::default() },
                });
                continue;
            }
            let argument = ident(&scope.claim(&field.name));
            let (ty, value) = match (field.required, &field.ty) {
                (true, Type::Nullable(_)) if field.boxed => {
                    let value = format!("{argument}.map({}::new)", self.borrowed("Box", Inside));
                    (self.path(&field.ty, Inside), Inline(value))
                }
                (true, Type::Nullable(_)) => {
                    (self.path(&field.ty, Inside), Inline(argument.to_string()))
                }
                _ => self.assignment(field, &argument.to_string()),
            };
            arguments.push(quote! { #argument: #ty });
            values.push(match name == value.0 {
                true => quote! { #name },
                false => quote! { #name: #value },
            });
        }
        let rest = object.rest.iter().map(|rest| ident(&rest.name));
        let allow = (arguments.len() > MAX_ARGUMENTS)
            .then(|| quote! { #[allow(clippy::too_many_arguments)] });
        quote! {
            #[doc = " A value with what is required, and nothing optional set."]
            #allow
            pub fn new(#(#arguments),*) -> Self {
                Self { #(#values,)* #(#rest: #default::default(),)* }
            }
        }
    }

    fn setters(&self, object: &Struct) -> String {
        let mut scope = Scope::default();
        let optional = object
            .fields
            .iter()
            .filter(|field| !field.required && field.access != Access::ReadOnly);
        let setters = optional.map(|field| {
            let (shown, name) = (&field.name, ident(&field.name));
            let setter = ident(&scope.claim(&names::setter(&field.name)));
            let (ty, value) = self.assignment(field, "value");
            let deprecated = if field.deprecated {
                "\n    #[deprecated]"
            } else {
                ""
            };
            let text = format!(
                "    /// Sets `{shown}`.
    #[must_use]{deprecated}
    pub fn {setter}(mut self, value: {ty}) -> Self {{
        self.{name} = {value};
        self
    }}
"
            );
            format!("\n{}", print::fitted("impl T", text))
        });
        setters.collect()
    }

    /// The type of an argument that sets `field` to a value, and what the field is then set to.
    fn assignment(&self, field: &Field, argument: &str) -> (Inline, Inline) {
        let inner = field.ty.non_null();
        let ty = self.path(inner, Inside);
        let (ty, value) = if self.types.is_text(inner) {
            let into = self.generic("Into", &ty, Inside);
            (
                Inline(format!("impl {into}")),
                Inline(format!("{argument}.into()")),
            )
        } else {
            (ty, self.in_box(argument, field.boxed))
        };
        let value = match wrapper(field) {
            None => return (ty, value),
            Some("Option") => format!("{}({value})", self.borrowed("Some", Inside)),
            Some(maybe) => format!("{}::Value({value})", self.borrowed(maybe, Inside)),
        };
        (ty, Inline(value))
    }
}

/// What holds a field that may be absent, `null` or both.
fn wrapper(field: &Field) -> Option<&'static str> {
    match (field.required, matches!(field.ty, Type::Nullable(_))) {
        (true, false) => None,
        (false, true) => Some("Maybe"),
        _ => Some("Option"),
    }
}
