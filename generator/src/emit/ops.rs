//! Emits the files under `ops/`.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::argument::FileContext;
use super::types::Printer;
use super::{operation, print, request};
use crate::ir::{Api, Operation};
use crate::names::ident;

/// The operations of each file.
pub(super) type Groups<'a> = BTreeMap<&'a str, Vec<&'a Operation>>;

pub(super) fn groups(api: &Api) -> Groups<'_> {
    let mut groups = Groups::new();
    for operation in &api.operations {
        groups
            .entry(&operation.names.module)
            .or_default()
            .push(operation);
    }
    groups
}

pub(super) fn root(api: &Api, groups: &Groups<'_>) -> TokenStream {
    let modules: Vec<_> = groups.keys().map(|name| ident(name)).collect();
    let calls = api
        .operations
        .iter()
        .map(|operation| ident(&operation.names.call));
    quote! {
        #(mod #modules;)*
        #(pub use self::#modules::*;)*

        /// Every operation, in the document's order.
        pub const ALL: &[&::nexusgen_runtime::Operation] = &[#(#calls::OPERATION),*];
    }
}

/// One file: its methods of `Client`, then its calls. Each call is printed alone, to bound memory.
pub(super) fn group(api: &Api, printer: &Printer<'_>, operations: &[&Operation]) -> String {
    let context = FileContext::new(api, printer);
    let callable = || operations.iter().filter(|operation| !operation.socket);
    let mut sections = Vec::new();
    if callable().next().is_some() {
        let methods = callable().map(|operation| request::methods(&context, operation));
        sections.push(print::items(quote! { impl Client { #(#methods)* } }));
    }
    sections.extend(
        operations
            .iter()
            .map(|call| print::items(operation::emit(&context, call))),
    );
    let imports = match (callable().next(), context.used_types()) {
        (None, _) => "use nexusgen_runtime as rt;\n",
        (_, false) => "use nexusgen_runtime::{self as rt, call};\n\nuse super::super::Client;\n",
        (_, true) => {
            "use nexusgen_runtime::{self as rt, call};\n\nuse super::super::{Client, types};\n"
        }
    };
    sections.insert(0, imports.to_owned());
    sections.join("\n")
}
