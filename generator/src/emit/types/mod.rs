//! Writes the `types` module.

mod choice;
mod markdown;
mod object;
mod path;

use std::collections::{BTreeMap, HashSet};

use proc_macro2::TokenStream;
use quote::quote;

pub use self::markdown::docs;
use self::path::Place;
use crate::ir::types::{BORROWED_NAMES, Definition, Shape, TypeId, Types};
use crate::names::{self, ident};

/// How many types must share the first word of their names to get a file of their own.
const MIN_MODULE_TYPES: usize = 4;

/// The file for all other types.
const OTHERS: &str = "others";

/// One file under `types/`.
#[derive(Debug)]
pub struct Module {
    /// The name of the module and its file.
    pub name: String,
    members: Vec<TypeId>,
}

/// Writes types, and the paths that name them.
#[derive(Debug)]
pub struct Printer<'a> {
    types: &'a Types,
    modules: Vec<Module>,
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
        let (aliases, items): (Vec<_>, Vec<_>) = sorted
            .into_iter()
            .partition(|(_, definition)| matches!(definition.shape, Shape::Alias(_)));
        let mut by_word = BTreeMap::<String, Vec<TypeId>>::new();
        for (id, definition) in items {
            by_word.entry(topic(&definition.name)).or_default().push(id);
        }
        let mut files = BTreeMap::<String, Vec<TypeId>>::new();
        for (word, members) in by_word {
            let name = if members.len() >= MIN_MODULE_TYPES {
                word
            } else {
                OTHERS.to_owned()
            };
            files.entry(name).or_default().extend(members);
        }
        Self {
            types,
            modules: files
                .into_iter()
                .map(|(name, members)| Module { name, members })
                .collect(),
            aliases: aliases.into_iter().map(|(id, _)| id).collect(),
            shadowed,
        }
    }

    /// The files beside `types/mod.rs`.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The items of `types/mod.rs`, other than the `mod` line of each file.
    pub fn root(&self) -> TokenStream {
        let modules = self.modules.iter().map(|module| ident(&module.name));
        let model = (!self.modules.is_empty()).then(|| quote! { use nexusgen_runtime::model; });
        let exports = self.exports();
        let aliases = self.aliases.iter().map(|id| self.definition(*id));
        quote! {
            #model
            #exports
            #(pub use self::#modules::*;)*
            #(#aliases)*
        }
    }

    /// The items of one file.
    pub fn module(&self, module: &Module) -> TokenStream {
        let definitions = module.members.iter().map(|id| self.definition(*id));
        quote! {
            use super::*;
            #(#definitions)*
        }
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
                let (codec, ty) = (self.codec(ty), self.path(ty, Place::Inside));
                quote! {
                    #[derive(Clone, Debug, PartialEq)]
                    pub struct #name(pub #ty);
                    model::newtype! { #name(#ty) #codec }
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

/// The first word of a type's name, if a module and its file can bear it on any system.
fn topic(type_name: &str) -> String {
    const TAKEN: &[&str] = &[
        "aux", "con", "core", "lib", "main", "model", "nul", "prn", "std", "types",
    ];
    let name = names::snake(type_name);
    let word = name.split('_').next().unwrap_or_default();
    let is_plain =
        (2..=32).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_free = names::snake(word) == word && !names::is_keyword(word) && !TAKEN.contains(&word);
    if is_plain && is_free { word } else { OTHERS }.to_owned()
}

/// The doc comment for `description`, with what else the reader should know.
fn docs_with_notes(description: &str, deprecated: bool, note: Option<&str>) -> TokenStream {
    let notes: Vec<&str> = deprecated
        .then_some("Deprecated.")
        .into_iter()
        .chain(note)
        .collect();
    let description = docs(description);
    if notes.is_empty() {
        return description;
    }
    let (gap, notes) = (
        (!description.is_empty()).then(|| quote! { #[doc = ""] }),
        format!(" {}", notes.join(" ")),
    );
    quote! { #description #gap #[doc = #notes] }
}
