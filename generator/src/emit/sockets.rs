//! Emits the module `ws`, and the methods that stand in for Nexus's two upgrade operations.

use proc_macro2::TokenStream;
use quote::quote;

use super::trading;
use crate::ir::{Api, Role};
use crate::names::ident;

/// Whether the client has a module `ws`.
pub(super) fn are_selected(api: &Api) -> bool {
    api.operations.iter().any(|operation| operation.socket)
}

/// The runtime has the sockets. It only needs the types of the payloads, which are plain JSON where the document,
/// or the selection from it, has no such schema.
pub(super) fn emit(api: &Api) -> TokenStream {
    let [trade, ticker, liquidation] =
        ["Trade", "Ticker", "LiquidationEvent"].map(|schema| match trading::schema(api, schema) {
            Some(definition) => {
                let name = ident(&definition.name);
                quote!(super::types::#name)
            }
            None => quote!(rt::model::JsonValue),
        });
    let needs = [
        Role::SetCancelOnDisconnect,
        Role::Socket,
        Role::CancelAll,
        Role::OpenOrders,
    ];
    let switch = trading::can_have(api, "dead_mans_switch", &needs).then(|| {
        quote! {
            /// Turns on cancel-on-disconnect, and fails unless the server says that it is active.
            ///
            /// If the switch is not fed for `patience`, or the process dies, the account's orders are cancelled.
            pub async fn dead_mans_switch(
                &self,
                patience: std::time::Duration,
            ) -> Result<DeadMansSwitch, rt::Error> {
                DeadMansSwitch::arm(self, patience).await
            }
        }
    });
    quote! {
        //! The exchange's two WebSockets, as streams of events that outlive their connections.
        //!
        //! Start from [`Client::connect_web_socket`] or [`Client::connect_stream`].

        use nexusgen_runtime as rt;
        pub use nexusgen_runtime::ws::*;

        use super::Client;

        /// This API's types for the payloads whose shape is known.
        #[derive(Clone, Copy, Debug)]
        pub enum Types {}

        impl Payloads for Types {
            type Trade = #trade;
            type Ticker = #ticker;
            type Liquidation = #liquidation;
        }

        /// Market and account channels on `/ws`, resumed after every cut.
        pub type Socket = rt::ws::Socket<Types>;
        /// Something that happened on a [`Socket`].
        pub type Event = rt::ws::Event<Types>;
        /// One event of a channel.
        pub type Update = rt::ws::Update<Types>;
        /// The content of an [`Update`].
        pub type Payload = rt::ws::Payload<Types>;
        /// Public books, trades and halts on `/stream`.
        pub type MarketStream = rt::ws::MarketStream<Types>;
        /// Something that happened on a [`MarketStream`].
        pub type MarketEvent = rt::ws::MarketEvent<Types>;

        impl Client {
            /// Opens `/ws` and subscribes to `channels`. It needs a credential, even for a market's channels.
            ///
            /// If this first connection fails, so does the call. After that the socket reconnects by itself, and
            /// each attempt pays for a token.
            pub async fn connect_web_socket(
                &self,
                channels: impl IntoIterator<Item = Channel>,
            ) -> Result<Socket, rt::Error> {
                Socket::open(self, channels).await
            }

            /// Opens `/stream` for `channels`, which cannot be changed later. It needs no credential and costs nothing.
            ///
            /// If this first connection fails, so does the call. After that the stream reconnects by itself.
            pub async fn connect_stream(
                &self,
                channels: impl IntoIterator<Item = StreamChannel>,
            ) -> Result<MarketStream, rt::Error> {
                MarketStream::open(self, channels).await
            }

            #switch
        }
    }
}
