//! Emits `Client` and where it connects.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::docs::{Docs, code, doc, docs, paragraphs};
use crate::ir::Api;
use crate::ir::types::{Shape, Type};
use crate::names::{ident, pascal};

pub(super) fn emit(api: &Api) -> TokenStream {
    let version = &api.version;
    let about = paragraphs([
        doc(&format!(
            "A client of {}. Clones are cheap, and share connections and budgets.",
            code(&api.title)
        )),
        docs(&api.docs),
    ]);
    let (prelude, engine, (builder, targets)) = match api.nexus {
        true => (
            quote!(nexus::prelude),
            quote!(rt::nexus::Exchange),
            super::nexus::emit(api),
        ),
        false => (quote!(prelude), quote!(rt::Engine), for_base_url(api)),
    };
    quote! {
        use nexusgen_runtime as rt;
        pub use nexusgen_runtime::#prelude::*;

        /// The version of the document that this client was generated from.
        pub const API_VERSION: &str = #version;

        #targets

        #about
        #[derive(Clone, Debug)]
        pub struct Client(#engine);

        impl Client {
            #builder
        }

        impl From<#engine> for Client {
            fn from(engine: #engine) -> Self {
                Self(engine)
            }
        }

        impl std::ops::Deref for Client {
            type Target = #engine;

            fn deref(&self) -> &#engine {
                &self.0
            }
        }
    }
}

/// The argument `base_url` with `path` added, unless it is a server that an operation has to itself.
fn with_base_path(api: &Api, path: &str) -> TokenStream {
    let own = BTreeSet::from_iter(api.operations.iter().flat_map(|it| &it.servers));
    if own.is_empty() {
        return quote!(rt::call::or_base_path(base_url.into(), #path));
    }
    let own = own.into_iter();
    quote! {
        match base_url.into() {
            url if [#(#own),*].contains(&url.as_str()) => url,
            url => rt::call::or_base_path(url, #path),
        }
    }
}

fn for_base_url(api: &Api) -> (TokenStream, TokenStream) {
    let (servers, schemes) = (&api.servers, super::operation::schemes(&api.schemes));
    let relative = servers
        .first()
        .filter(|url| url.starts_with('/') && !url.starts_with("//"));
    let (note, base_url) = match relative.map(|path| path.trim_end_matches('/')) {
        None | Some("") => (Docs::default(), quote!(base_url.into())),
        Some(path) => (
            doc(&format!(
                "\nA URL with no path gets the document's, {}.",
                code(path)
            )),
            with_base_path(api, path),
        ),
    };
    let (buckets, with_buckets) = buckets(api).unzip();
    let secrets = secret_names(api);
    let builder = quote! {
        /// Starts building a client whose requests go to `base_url`, such as one of [`SERVERS`].
        #note
        pub fn builder(base_url: impl Into<String>) -> ClientBuilder<Self> {
            ClientBuilder::new(API, #base_url) #with_buckets #(.secret_name(#secrets))*
        }
    };
    let servers = quote! {
        const API: rt::Api = rt::Api { schemes: #schemes };

        /// The servers that the document names, with variables at their defaults.
        pub const SERVERS: &[&str] = &[#(#servers),*];

        #buckets
    };
    (builder, servers)
}

/// The client's own `Bucket` if the settings name any, and the step that hands them to the builder.
fn buckets(api: &Api) -> Option<(TokenStream, TokenStream)> {
    let each = api.windows.iter().map(|window| {
        let (name, weight) = (window.name.as_str(), Literal::u32_unsuffixed(window.weight));
        let (variant, millis) = (ident(&pascal(name)), Literal::u64_unsuffixed(window.millis));
        quote!(#variant(#name, #weight, #millis))
    });
    (!api.windows.is_empty()).then(|| {
        (
            quote!(rt::buckets!(#(#each),*);),
            quote!(.buckets(Bucket::ALL)),
        )
    })
}

/// The properties and parameters that the document calls passwords.
fn secret_names(api: &Api) -> BTreeSet<&str> {
    let objects = api
        .types
        .used()
        .filter_map(|(_, definition)| match &definition.shape {
            Shape::Struct(object) => Some(object),
            _ => None,
        });
    let fields = objects
        .flat_map(|object| &object.fields)
        .map(|it| (&it.wire_name, &it.ty));
    let parameters = api.operations.iter().flat_map(|it| &it.parameters);
    (fields.chain(parameters.map(|it| (&it.wire_name, &it.ty))))
        .filter(|(_, ty)| *api.types.core(ty) == Type::Secret)
        .map(|(name, _)| name.as_str())
        .collect()
}
