//! Writes the `types` module.

mod choice;
mod files;
mod object;
mod path;
mod table;

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use self::files::Module;
use self::path::Place;
use super::docs::{Docs, doc, docs, paragraphs};
use super::print;
use crate::ir::types::{BORROWED_NAMES, Definition, Shape, Type, TypeId, Types};
use crate::names::ident;

/// Writes types, and the paths that name them.
#[derive(Debug)]
pub struct Printer<'a> {
    types: &'a Types,
    modules: Vec<Module>,
    /// The other names for types of the standard library and the runtime.
    aliases: Vec<TypeId>,
    /// Those of [`BORROWED_NAMES`] that a schema has taken.
    shadowed: HashSet<&'a str>,
}

impl<'a> Printer<'a> {
    /// Sorts `types` into files.
    pub fn new(types: &'a Types) -> Self {
        let mut sorted: Vec<(TypeId, &Definition)> = types.used().collect();
        sorted.sort_by_key(|(_, definition)| &definition.name);
        let names = sorted
            .iter()
            .map(|(_, definition)| definition.name.as_str());
        let shadowed = names.filter(|name| BORROWED_NAMES.contains(name)).collect();
        let ids = sorted.into_iter().map(|(id, _)| id);
        // An alias of a generated type goes where it would if it were that type's definition.
        let is_borrowed = |ty: &Type| ty.definition().is_none();
        let (aliases, items) =
            ids.partition(|id| matches!(&types[*id].shape, Shape::Alias(ty) if is_borrowed(ty)));
        Self {
            types,
            modules: files::sort_into_files(types, items),
            aliases,
            shadowed,
        }
    }

    /// The files beside `types/mod.rs`.
    pub(super) fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The items of `types/mod.rs`, other than the `mod` line of each file.
    pub(super) fn root(&self, absent: &[&str]) -> TokenStream {
        let modules = self.modules.iter().map(|module| ident(&module.name));
        let has_tables = self
            .types
            .used()
            .any(|(_, definition)| !matches!(definition.shape, Shape::Alias(_)));
        let model = has_tables.then(|| quote! { use nexusgen_runtime::model; });
        let exports = self.exports(absent);
        let aliases = self.aliases.iter().map(|id| self.definition(*id));
        quote! {
            #model
            #exports
            #(pub use self::#modules::*;)*
            #(#aliases)*
        }
    }

    /// The text of one file.
    pub(super) fn module(&self, module: &Module) -> String {
        let mut text = "use super::*;\n".to_owned();
        for &id in &module.members {
            let definition = &self.types[id];
            let item = print::items(self.definition(id));
            let (item, methods) = match &definition.shape {
                Shape::Struct(object) => (
                    print::with_members(item, &self.fields(object)),
                    definition.sent.then(|| self.methods(definition, object)),
                ),
                Shape::Union(union) if definition.sent => (
                    item,
                    Some(print::items(self.conversions(definition, union))),
                ),
                _ => (item, None),
            };
            text.extend(["\n", &item, &self.table(definition)]);
            if let Some(methods) = methods.filter(|methods| !methods.is_empty()) {
                text.extend(["\n", &methods]);
            }
        }
        text
    }

    fn definition(&self, id: TypeId) -> TokenStream {
        let definition = &self.types[id];
        let (name, docs) = (
            ident(&definition.name),
            docs_with_notes(&definition.docs, definition.deprecated, None),
        );
        let item = match &definition.shape {
            Shape::Alias(ty) => {
                let ty = self.path(ty, Place::Inside);
                quote! { pub type #name = #ty; }
            }
            Shape::Newtype(ty) => {
                let ty = self.path(ty, Place::Inside);
                quote! {
                    #[derive(Clone, Debug, PartialEq)]
                    pub struct #name(pub #ty);
                }
            }
            Shape::Struct(object) => self.object(definition, object),
            Shape::Row(row) => self.row(definition, row),
            Shape::Enum(listed) => self.enumeration(definition, listed),
            Shape::Union(union) => self.union(definition, union),
        };
        quote! { #docs #item }
    }
}

/// The doc comment for `description`, with what else the reader should know.
fn docs_with_notes(description: &str, deprecated: bool, note: Option<&str>) -> Docs {
    let notes: Vec<&str> = deprecated
        .then_some("Deprecated.")
        .into_iter()
        .chain(note)
        .collect();
    match notes.is_empty() {
        true => docs(description),
        false => paragraphs([docs(description), doc(&notes.join(" "))]),
    }
}
