//! Emits `Client` and where it connects.

use proc_macro2::TokenStream;
use quote::quote;

use super::print::{code, doc, paragraphs};
use super::types::docs;
use crate::ir::{Api, Network};
use crate::names::ident;

pub(super) fn emit(api: &Api) -> TokenStream {
    let Api {
        version,
        nexus,
        metered,
        ..
    } = api;
    let about = paragraphs([
        doc(&format!(
            "A client of {}. Clones are cheap, and share connections and budgets.",
            code(&api.title)
        )),
        docs(&api.docs),
    ]);
    let (builder, targets) = if *nexus {
        for_networks(&api.networks)
    } else {
        for_base_url(&api.servers)
    };
    let sockets = super::sockets::emit(api);
    quote! {
        use nexusgen_runtime as rt;
        pub use nexusgen_runtime::prelude::*;

        /// The version of the document that this client was generated from.
        pub const API_VERSION: &str = #version;

        const API: rt::Api = rt::Api { version: API_VERSION, nexus: #nexus, metered: #metered };

        #targets

        #about
        #[derive(Clone, Debug)]
        pub struct Client(rt::Engine);

        impl Client {
            #builder
        }

        impl From<rt::Engine> for Client {
            fn from(engine: rt::Engine) -> Self {
                Self(engine)
            }
        }

        impl std::ops::Deref for Client {
            type Target = rt::Engine;

            fn deref(&self) -> &rt::Engine {
                &self.0
            }
        }

        #sockets
    }
}

fn for_networks(networks: &[Network]) -> (TokenStream, TokenStream) {
    let variants: Vec<_> = networks
        .iter()
        .map(|network| ident(&network.variant))
        .collect();
    let names = networks.iter().map(|network| &network.name);
    let urls = networks.iter().map(|network| &network.base_url);
    let about = networks.iter().map(|network| {
        let funds = if network.real_funds {
            "**Real funds**"
        } else {
            "Play funds"
        };
        doc(&format!("{funds}, at {}.", code(&network.base_url)))
    });
    let builder = quote! {
        /// Starts building a client for `network`. Credentials work only on the network that issued them.
        pub fn builder(network: Network) -> rt::ClientBuilder<Self> {
            let target = rt::Target { network: Some(network.name()), base_url: network.base_url().into() };
            rt::ClientBuilder::new(API, target)
        }
    };
    let network = quote! {
        /// A deployment of the exchange. There is no default.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Network {
            #(#about #variants,)*
        }

        impl Network {
            /// Its name in the API's document.
            pub const fn name(self) -> &'static str {
                match self {
                    #(Self::#variants => #names,)*
                }
            }

            /// Where its requests go.
            pub const fn base_url(self) -> &'static str {
                match self {
                    #(Self::#variants => #urls,)*
                }
            }
        }
    };
    (builder, network)
}

fn for_base_url(servers: &[String]) -> (TokenStream, TokenStream) {
    let relative = servers
        .first()
        .filter(|url| url.starts_with('/') && !url.starts_with("//"));
    let (note, base_url) = match relative.map(|path| path.trim_end_matches('/')) {
        None | Some("") => (TokenStream::new(), quote!(base_url.into())),
        Some(path) => (
            doc(&format!(
                "\nA URL with no path gets the document's, {}.",
                code(path)
            )),
            quote!(rt::call::or_base_path(base_url.into(), #path)),
        ),
    };
    let builder = quote! {
        /// Starts building a client whose requests go to `base_url`, such as one of [`SERVERS`].
        #note
        pub fn builder(base_url: impl Into<String>) -> rt::ClientBuilder<Self> {
            let base_url: String = #base_url;
            rt::ClientBuilder::new(API, rt::Target { network: None, base_url: base_url.into() })
        }
    };
    let servers = quote! {
        /// The servers that the document names, with variables at their defaults.
        pub const SERVERS: &[&str] = &[#(#servers),*];
    };
    (builder, servers)
}
