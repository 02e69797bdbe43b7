//! What a `/ws` socket yields.

use std::fmt::Debug;

use serde::{Deserialize, de::DeserializeOwned};

use crate::{Channel, Json, inbox::Item};
use nexusgen_nexus::client::Error;

/// The API document's types for the payloads whose shape is known. A generated crate implements it.
pub trait Payloads: Clone + Debug + 'static {
    /// A public trade.
    type Trade: DeserializeOwned + Clone + Debug + Send;
    /// A market's ticker.
    type Ticker: DeserializeOwned + Clone + Debug + Send;
    /// A warning of liquidation, or the notice of one.
    type Liquidation: DeserializeOwned + Clone + Debug + Send;
}

/// Something that happened on a [`Socket`](crate::Socket).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<P: Payloads> {
    /// The next event of a channel. None comes twice or out of order, and none is left out without a `Gap`.
    Update(Update<P>),
    /// The channel is live for the first time. State read over REST from now on misses nothing.
    Subscribed(Channel),
    /// Events of the channel are lost, and it is live again: now is the time to read its state over REST.
    Gap {
        /// The channel.
        channel: Channel,
        /// Why they are lost.
        cause: GapCause,
    },
    /// The connection was lost, or an attempt to restore it failed. Another attempt follows.
    Disconnected(Error),
    /// There is a connection again. Each channel goes on from its last event.
    Reconnected,
    /// The message of an `error` frame. The connection stays open.
    ServerError(String),
    /// A frame that this client does not understand.
    Unknown(Json),
    /// This many `ServerError` and `Unknown` events found the buffer full, or were over 4 MiB.
    Skipped(u64),
}

/// Why events of a channel are lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GapCause {
    /// The server no longer had them: the outage was too long, or the consumer too slow.
    OutOfSync,
    /// The server began numbering the channel anew.
    Restarted,
    /// An event was over 4 MiB. Those after it follow.
    TooLarge,
    /// The channel was interrupted before its opening snapshot came. A new snapshot follows.
    SnapshotMissed,
}

/// One event of a channel.
#[derive(Clone, Debug)]
pub struct Update<P: Payloads> {
    /// The channel.
    pub channel: Channel,
    /// The event's number in the channel. It rises, not always by one, until a [`GapCause::Restarted`].
    /// Store it to [`resume`](crate::Socket::resume) from here in another process.
    pub seq: u64,
    /// What happened.
    pub payload: Payload<P>,
    json: Json,
}

impl<P: Payloads> Update<P> {
    /// The event that a socket would yield for the JSON text `payload`, for testing a handler.
    pub fn new(channel: Channel, seq: u64, payload: &str) -> Self {
        Self::decode(channel, seq, Json::whole(payload.trim().into()))
    }

    fn decode(channel: Channel, seq: u64, json: Json) -> Self {
        Self {
            payload: Payload::decode(&channel, &json),
            channel,
            seq,
            json,
        }
    }

    /// The payload as it came, with whatever its type leaves out.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// Where the event stands in the matching engine's own order, if the server said.
    pub fn engine(&self) -> Option<EngineStamp> {
        #[derive(Deserialize)]
        struct Frame {
            engine_envelope: EngineStamp,
        }

        let frame: Frame = serde_json::from_str(self.json.frame()).ok()?;
        Some(frame.engine_envelope)
    }
}

/// The content of an [`Update`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Payload<P: Payloads> {
    /// From [`Channel::Trades`].
    Trade(P::Trade),
    /// From [`Channel::Ticker`].
    Ticker(Box<P::Ticker>),
    /// From [`Channel::Liquidations`].
    Liquidation(Box<P::Liquidation>),
    /// From a channel whose shape Nexus has not published, or a payload that does not fit its type.
    ///
    /// A fill is the same here whether it came bare or as `{"Fill": ..}`. An event of [`Channel::Orders`] parses as
    /// the generated `OrderEvent`.
    Json(Json),
}

/// The matching engine's mark on an event, which orders events across channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct EngineStamp {
    /// Rises each time the engine starts.
    pub epoch: u64,
    /// The event's number within the epoch.
    pub sequence: u64,
    /// When the engine sent it, in Unix milliseconds, or 0 if unknown.
    #[serde(default)]
    pub emitted_at: u64,
}

/// An event while it waits for the consumer, who pays for decoding it. The driver thus stays quick and not generic.
#[derive(Debug)]
pub(crate) enum Queued {
    Update {
        channel: Channel,
        seq: u64,
        json: Json,
    },
    /// The channel is live: for the first time, or after a gap.
    Live(Channel, Option<GapCause>),
    ServerError(String),
    Unknown(Json),
}

impl<P: Payloads> Event<P> {
    pub(crate) fn decode(item: Item<Queued>) -> Result<Self, Error> {
        Ok(match item {
            Item::Data(Queued::Update { channel, seq, json }) => {
                Self::Update(Update::decode(channel, seq, json))
            }
            Item::Data(Queued::Live(channel, None)) => Self::Subscribed(channel),
            Item::Data(Queued::Live(channel, Some(cause))) => Self::Gap { channel, cause },
            Item::Data(Queued::ServerError(message)) => Self::ServerError(message),
            Item::Data(Queued::Unknown(frame)) => Self::Unknown(frame),
            Item::Disconnected(cause) => Self::Disconnected(cause),
            Item::Reconnected => Self::Reconnected,
            Item::Skipped(frames) => Self::Skipped(frames),
            Item::TooLarge => Self::Skipped(1),
            Item::Failed(error) => return Err(error),
        })
    }
}

impl<P: Payloads> Payload<P> {
    fn decode(channel: &Channel, json: &Json) -> Self {
        let typed = match channel {
            Channel::Trades(_) => json.parse().map(Self::Trade),
            Channel::Ticker(_) => json.parse().map(Self::Ticker),
            Channel::Liquidations => json.parse().map(Self::Liquidation),
            Channel::Fills => return Self::Json(json.without_tag("Fill")),
            _ => return Self::Json(json.clone()),
        };
        typed.unwrap_or_else(|error| {
            tracing::warn!(%channel, %error, "a payload does not fit its type, so it is passed on as JSON");
            Self::Json(json.clone())
        })
    }
}
