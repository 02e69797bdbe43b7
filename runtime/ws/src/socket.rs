//! The two sockets, as their consumers hold them.

use std::{
    fmt,
    future::poll_fn,
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::Stream;
use nexusgen_nexus::{
    Exchange,
    client::{Error, limit::Ticket},
};

use crate::{
    Channel, Event, MarketEvent, Payloads, StreamChannel,
    broadcast::Broadcast,
    ceilings::Ceilings,
    dial::{Dialer, Places},
    driver::Handle,
    subscriptions::Subscriptions,
};

/// Market and account channels on `/ws`, resumed after every cut. Dropping it closes the connection.
///
/// An `Err` is a channel that could not be subscribed to, and the stream goes on; or a refusal that rules out
/// reconnecting, such as a revoked key, and the stream ends after it.
#[must_use = "dropping a socket closes it"]
pub struct Socket<P> {
    handle: Handle<Subscriptions>,
    exchange: Exchange,
    payloads: PhantomData<fn() -> P>,
}

/// Public books, trades and halts on `/stream`, reconnected after every cut. Dropping it closes the connection.
///
/// An `Err` is a refusal that rules out reconnecting, and the stream ends after it.
#[must_use = "dropping a socket closes it"]
pub struct MarketStream<P> {
    handle: Handle<Broadcast>,
    payloads: PhantomData<fn() -> P>,
}

impl<P: Payloads> Socket<P> {
    /// Opens `/ws`. A generated client's `connect_web_socket` calls this.
    pub async fn open(
        exchange: &Exchange,
        channels: impl IntoIterator<Item = Channel>,
    ) -> Result<Self, Error> {
        Ok(Self {
            handle: open_ws(exchange, Vec::from_iter(channels)).await?,
            exchange: exchange.clone(),
            payloads: PhantomData,
        })
    }
}

pub(crate) async fn open_ws(
    exchange: &Exchange,
    channels: Vec<Channel>,
) -> Result<Handle<Subscriptions>, Error> {
    let ticket = Ticket::next();
    channels.iter().try_for_each(Channel::check)?;
    // The ceilings depend on the tier. If it cannot be read, Pro's apply.
    exchange.read_status().await;

    let ceilings = Ceilings(exchange.socket_counts().clone());
    let mut subscriptions = Subscriptions::new(ceilings, exchange.tier())?;
    for channel in channels {
        subscriptions.subscribe(channel, exchange.tier())?;
    }
    let places = Places {
        urgent: ticket,
        ordinary: Some(ticket),
    };
    Handle::connect(subscriptions, Dialer::Ws(exchange.clone(), places)).await
}

impl<P: Payloads> MarketStream<P> {
    /// Opens `/stream`. A generated client's `connect_stream` calls this.
    pub async fn open(
        exchange: &Exchange,
        channels: impl IntoIterator<Item = StreamChannel>,
    ) -> Result<Self, Error> {
        let broadcast = Broadcast::new(channels)?;
        Ok(Self {
            handle: Handle::connect(broadcast, Dialer::Stream(exchange.clone())).await?,
            payloads: PhantomData,
        })
    }
}

impl<P> Socket<P> {
    /// Adds a channel, connected or not. [`Event::Subscribed`] says when it is live. A repeat does nothing.
    ///
    /// Fails with [`ErrorKind::Ceiling`](nexusgen_nexus::client::ErrorKind::Ceiling) if the client's sockets already hold all the
    /// subscriptions that its tier allows.
    pub fn subscribe(&self, channel: Channel) -> Result<(), Error> {
        let tier = self.exchange.tier();
        self.handle
            .change(|subscriptions| subscriptions.subscribe(channel, tier))
    }

    /// Adds a channel, starting with the event that follows the [`Update::seq`](crate::Update::seq) that you stored.
    ///
    /// [`Event::Subscribed`] comes before the replay. If the server cannot replay from `seq`, an [`Event::Gap`] says
    /// so and the channel goes on from the present. Fails as [`Self::subscribe`] does, and also if the socket already
    /// follows the channel.
    pub fn resume(&self, channel: Channel, seq: u64) -> Result<(), Error> {
        let tier = self.exchange.tier();
        self.handle
            .change(|subscriptions| subscriptions.resume(channel, seq, tier))
    }

    /// Drops a channel and frees its place at once. Events that had already arrived are still yielded.
    pub fn unsubscribe(&self, channel: &Channel) {
        self.handle
            .change(|subscriptions| subscriptions.unsubscribe(channel));
    }
}

/// What both sockets do alike, given the type of their events.
macro_rules! event_stream {
    ($socket:ident, $event:ident) => {
        impl<P: Payloads> $socket<P> {
            /// The next event. It is safe to cancel, as in `select!`: no event is lost.
            pub async fn next(&mut self) -> Option<Result<$event<P>, Error>> {
                poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
            }

            /// Closes the connection and waits, a second at most, until the server has let go of it.
            pub async fn close(self) {
                self.handle.close().await;
            }
        }

        impl<P: Payloads> Stream for $socket<P> {
            type Item = Result<$event<P>, Error>;

            fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
                self.handle
                    .poll_item(cx)
                    .map(|item| item.map($event::decode))
            }
        }

        impl<P> fmt::Debug for $socket<P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($socket)).finish_non_exhaustive()
            }
        }
    };
}

event_stream!(Socket, Event);
event_stream!(MarketStream, MarketEvent);
