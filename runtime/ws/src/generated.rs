//! The part of a generated client that opens sockets.

/// Gives `Client` its two socket methods, and a module `ws` in which events carry the document's types.
///
/// Without the `ws` feature it expands to nothing. Generated code cannot test that feature itself, since under a build
/// script it is part of the user's crate.
#[doc(hidden)]
#[macro_export]
macro_rules! sockets {
    (trade: $trade:ty, ticker: $ticker:ty, liquidation: $liquidation:ty $(,)?) => {
        /// The exchange's two WebSockets, as streams of events that outlive their connections.
        ///
        /// Start from `Client::connect_web_socket` or `Client::connect_stream`.
        pub mod ws {
            pub use $crate::ws::*;

            /// This API's types for the payloads whose shape is known.
            #[derive(Clone, Copy, Debug)]
            pub enum Types {}

            /// Market and account channels on `/ws`, resumed after every cut.
            pub type Socket = $crate::ws::Socket<Types>;
            /// Something that happened on a [`Socket`].
            pub type Event = $crate::ws::Event<Types>;
            /// One event of a channel.
            pub type Update = $crate::ws::Update<Types>;
            /// The content of an [`Update`].
            pub type Payload = $crate::ws::Payload<Types>;
            /// Public books, trades and halts on `/stream`.
            pub type MarketStream = $crate::ws::MarketStream<Types>;
            /// Something that happened on a [`MarketStream`].
            pub type MarketEvent = $crate::ws::MarketEvent<Types>;
        }

        impl $crate::ws::Payloads for ws::Types {
            type Trade = $trade;
            type Ticker = $ticker;
            type Liquidation = $liquidation;
        }

        impl Client {
            /// Opens `/ws` and subscribes to `channels`. It needs a credential, even for a market's channels.
            ///
            /// If this first connection fails, so does the call. After that the socket reconnects by itself. Each
            /// attempt mints a token, which costs **1** from the **request** bucket.
            pub async fn connect_web_socket(
                &self,
                channels: impl IntoIterator<Item = ws::Channel>,
            ) -> Result<ws::Socket, $crate::Error> {
                self.open_socket(channels).await
            }

            /// Opens `/stream` for `channels`, which cannot be changed later. It needs no credential and costs nothing.
            ///
            /// If this first connection fails, so does the call. After that the stream reconnects by itself.
            pub async fn connect_stream(
                &self,
                channels: impl IntoIterator<Item = ws::StreamChannel>,
            ) -> Result<ws::MarketStream, $crate::Error> {
                self.open_stream(channels).await
            }
        }
    };
}
