//! What a `/stream` socket yields.

use serde::{Deserialize, Deserializer, de::IgnoredAny};

use crate::{Json, Payloads, fields::Fields, inbox::Item};
use nexusgen_nexus::client::{
    Decimal, Error,
    model::{AsString, support::Codec},
};

/// Something that happened on a [`MarketStream`](crate::MarketStream).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum MarketEvent<P: Payloads> {
    /// A market's book, which replaces the one before.
    Book(Book),
    /// A public trade.
    Trade {
        /// The market.
        market_id: String,
        /// The trade.
        trade: P::Trade,
    },
    /// A market stopped taking orders.
    Halted {
        /// The market.
        market_id: String,
        /// Why, if the server said.
        reason: Option<String>,
        /// When, in Unix milliseconds.
        timestamp: i64,
    },
    /// A market takes orders again.
    Resumed {
        /// The market.
        market_id: String,
        /// Since when, in Unix milliseconds.
        timestamp: i64,
    },
    /// Events are lost. The next book makes up for its own; trades and halts must be read over REST.
    Gap(MarketGap),
    /// The connection was lost, or an attempt to restore it failed. Another attempt follows, and then a `Gap`.
    Disconnected(Error),
    /// A frame that this client does not understand.
    Unknown(Json),
}

/// Why events of a [`MarketStream`](crate::MarketStream) are lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MarketGap {
    /// There is a connection again, and nobody knows what passed while there was none.
    Reconnected,
    /// The server left events out.
    Server {
        /// How many, over all channels.
        missed: u64,
    },
    /// Events found the buffer full.
    SlowConsumer {
        /// How many.
        missed: u64,
    },
    /// One event was over 4 MiB.
    TooLarge,
}

/// The best levels of a market's order book.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Book {
    /// The market.
    #[serde(skip)]
    pub market_id: String,
    /// The buying side.
    pub bids: Vec<BookLevel>,
    /// The selling side.
    pub asks: Vec<BookLevel>,
    /// Higher in a later book, not always by one. The REST book has it as `nonce`.
    pub sequence: u64,
}

impl Book {
    /// A book with these levels, best first, for testing a handler.
    pub fn new(market_id: &str, bids: Vec<BookLevel>, asks: Vec<BookLevel>, sequence: u64) -> Self {
        Self {
            market_id: market_id.to_owned(),
            bids,
            asks,
            sequence,
        }
    }
}

/// The orders that rest at one price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct BookLevel {
    /// The price.
    #[serde(deserialize_with = "decimal")]
    pub price: Decimal,
    /// Their size together.
    #[serde(deserialize_with = "decimal")]
    pub quantity: Decimal,
    /// How many there are.
    pub order_count: u32,
}

fn decimal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
    <AsString as Codec<Decimal>>::read(deserializer)
}

impl<P: Payloads> MarketEvent<P> {
    #[inline]
    pub(crate) fn decode(item: Item<Json>) -> Result<Self, Error> {
        Ok(match item {
            Item::Data(frame) => {
                let mut fields = Fields::new(frame.frame());
                match Self::typed(&mut fields) {
                    Some(event) => event,
                    None => {
                        let error = fields.error.map(tracing::field::display);
                        tracing::warn!(
                            error,
                            "a frame is not understood, so it is passed on as it came"
                        );
                        Self::Unknown(frame)
                    }
                }
            }
            Item::Disconnected(cause) => Self::Disconnected(cause),
            Item::Reconnected => Self::Gap(MarketGap::Reconnected),
            Item::Skipped(missed) => Self::Gap(MarketGap::SlowConsumer { missed }),
            Item::TooLarge => Self::Gap(MarketGap::TooLarge),
            Item::Failed(error) => return Err(error),
        })
    }

    #[inline]
    fn typed(fields: &mut Fields<'_>) -> Option<Self> {
        let (mut kind, mut market, mut book, mut trade) = (None, None, None, None);
        let (mut reason, mut timestamp, mut missed) = (None, None, None);
        fields.each(|name, fields| {
            match name {
                "type" => kind = Some(fields.string()?),
                "market_id" => market = fields.or_null(Fields::string)?,
                "book" => book = fields.or_null(Fields::value)?,
                "trade" => trade = fields.or_null(Fields::value)?,
                "reason" => reason = fields.or_null(Fields::string)?,
                "timestamp" => timestamp = fields.value()?,
                "missed" => missed = fields.value()?,
                _ => _ = fields.value::<IgnoredAny>()?,
            }
            Some(())
        })?;
        let market_id = market.map(String::from);
        Some(match &*kind? {
            "BookUpdate" => Self::Book(Book {
                market_id: market_id?,
                ..book?
            }),
            "Trade" => Self::Trade {
                market_id: market_id?,
                trade: trade?,
            },
            "MarketHalted" => Self::Halted {
                market_id: market_id?,
                reason: reason.map(String::from),
                timestamp: timestamp?,
            },
            "MarketResumed" => Self::Resumed {
                market_id: market_id?,
                timestamp: timestamp?,
            },
            "gap" => Self::Gap(MarketGap::Server { missed: missed? }),
            _ => return None,
        })
    }
}
