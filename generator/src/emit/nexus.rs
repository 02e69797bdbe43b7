//! Emits what a Nexus client has in place of a base URL: its networks, and the operations that its runtime calls.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{code, doc};
use super::operation::{Description, formula};
use crate::ir::{Api, Network, Role, RuntimeCall};
use crate::names::ident;

/// The builder of `Client`, and the items that it needs.
pub(super) fn emit(api: &Api) -> (TokenStream, TokenStream) {
    let builder = quote! {
        /// Starts building a client for `network`. Credentials work only on the network that issued them.
        pub fn builder(network: Network) -> ClientBuilder<Self> {
            ClientBuilder::new(API, network.name(), network.base_url())
        }
    };
    let (metered, schemes) = (api.metered, super::operation::schemes(&api.schemes));
    let find = |role| api.runtime_calls.iter().find(|call| call.role == role);
    let optional = |value: Option<TokenStream>| value.map_or(quote!(None), |it| quote!(Some(#it)));
    let [status, cancel, socket, stream, token, login, register] = [
        Role::RateLimitStatus,
        Role::CancelOrder,
        Role::Socket,
        Role::Stream,
        Role::SocketToken,
        Role::Login,
        Role::RegisterAgent,
    ]
    .map(|role| optional(find(role).map(|call| operation(api, call))));
    // The helpers that call these are left out with them.
    let [cancel_all, open, history, protect] = [
        Role::CancelAll,
        Role::OpenOrders,
        Role::OrderHistory,
        Role::SetCancelOnDisconnect,
    ]
    .map(|role| {
        optional(
            find(role)
                .and_then(|call| selected(api, call))
                .map(|it| quote!(#it::OPERATION)),
        )
    });
    let helpers = super::trading::emit(api);
    let batch = optional(find(Role::Batch).map(|call| batch(api, call)));
    let networks = networks(&api.networks);
    let items = quote! {
        const API: rt::nexus::Api = rt::nexus::Api {
            version: API_VERSION,
            metered: #metered,
            schemes: #schemes,
            operations: rt::nexus::Operations {
                rate_limit_status: #status,
                cancel_order: #cancel,
                cancel_all: #cancel_all,
                open_orders: #open,
                order_history: #history,
                set_cancel_on_disconnect: #protect,
                batch: #batch,
                socket: #socket,
                stream: #stream,
                socket_token: #token,
                login: #login,
                register_agent: #register,
            },
        };

        #networks
        #helpers
    };
    (builder, items)
}

/// The struct in `ops` of an operation that the settings select.
fn selected(api: &Api, call: &RuntimeCall) -> Option<TokenStream> {
    let name = ident(&super::trading::selected(api, call.role)?.names.call);
    Some(quote!(super::ops::#name))
}

fn operation(api: &Api, call: &RuntimeCall) -> TokenStream {
    if let Some(name) = selected(api, call) {
        return quote!(#name::OPERATION);
    }
    let (weight, bucket) = super::operation::cost(&call.cost);
    let description = Description {
        id: &call.id,
        method: call.method,
        path: &call.path,
        security: &call.security,
        networks: &[],
    };
    description.emit(weight, bucket)
}

fn batch(api: &Api, call: &RuntimeCall) -> TokenStream {
    let weight = match (&call.cost.formula, selected(api, call)) {
        (Some(_), Some(name)) => quote!(#name::weight),
        (Some(given), None) => {
            let function = formula(given);
            quote!({ #function weight })
        }
        (None, _) => {
            let (weight, _) = super::operation::cost(&call.cost);
            quote!(|_| #weight)
        }
    };
    let operation = operation(api, call);
    quote!(rt::nexus::Batch { operation: #operation, weight: #weight })
}

fn networks(networks: &[Network]) -> TokenStream {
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
    quote! {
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
    }
}
