//! What can be subscribed to.

use std::{fmt, sync::Arc};

use nexusgen_nexus::client::{Error, ErrorKind};

/// A channel of `/ws`. Those that name no market are the account's own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Channel {
    /// Changes to the account's orders.
    Orders,
    /// The account's executions.
    Fills,
    /// The account's positions, beginning with a snapshot.
    Positions,
    /// The account's balances, beginning with a snapshot.
    Balances,
    /// Warnings and notice of liquidation. No REST call tells what was missed here.
    Liquidations,
    /// A market's public trades.
    Trades(Arc<str>),
    /// A market's order book.
    Book(Arc<str>),
    /// A market's price bars.
    Candles(Arc<str>),
    /// A market's ticker.
    Ticker(Arc<str>),
}

impl Channel {
    /// The public trades of `market`.
    pub fn trades(market: impl AsRef<str>) -> Self {
        Self::Trades(market.as_ref().into())
    }

    /// The order book of `market`.
    pub fn book(market: impl AsRef<str>) -> Self {
        Self::Book(market.as_ref().into())
    }

    /// The price bars of `market`.
    pub fn candles(market: impl AsRef<str>) -> Self {
        Self::Candles(market.as_ref().into())
    }

    /// The ticker of `market`.
    pub fn ticker(market: impl AsRef<str>) -> Self {
        Self::Ticker(market.as_ref().into())
    }

    /// The channel's name on the wire, such as `fills`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Orders => "orders",
            Self::Fills => "fills",
            Self::Positions => "positions",
            Self::Balances => "balances",
            Self::Liquidations => "liquidations",
            Self::Trades(_) => "trades",
            Self::Book(_) => "book",
            Self::Candles(_) => "candles",
            Self::Ticker(_) => "ticker",
        }
    }

    /// The market, unless the channel is the account's.
    pub fn market(&self) -> Option<&str> {
        match self {
            Self::Trades(id) | Self::Book(id) | Self::Candles(id) | Self::Ticker(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.market() {
            Some("*") => Err(Error::new(
                ErrorKind::Invalid,
                format_args!(
                    "cannot subscribe to `{self}`: only `/stream` reads `*` as every market"
                ),
            )),
            Some(market) => check_market(self.name(), market),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.market()
            .map_or(Ok(()), |market| write!(f, ":{market}"))
    }
}

/// A channel of `/stream`, for one market or, with `*`, for all.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StreamChannel {
    name: &'static str,
    market: String,
}

impl StreamChannel {
    /// The best 20 levels of each side, about once a second.
    pub fn book(market: impl AsRef<str>) -> Self {
        Self::new("book", market.as_ref())
    }

    /// Public trades.
    pub fn trades(market: impl AsRef<str>) -> Self {
        Self::new("trades", market.as_ref())
    }

    /// Halts and their ends.
    pub fn market_status(market: impl AsRef<str>) -> Self {
        Self::new("market_status", market.as_ref())
    }

    fn new(name: &'static str, market: &str) -> Self {
        let market = market.to_owned();
        Self { name, market }
    }

    /// Whether the server sends on it even when nothing happens.
    pub(crate) fn is_periodic(&self) -> bool {
        self.name == "book"
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_market(self.name, &self.market)
    }
}

impl fmt::Display for StreamChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.market)
    }
}

/// The server would answer such a market with silence.
fn check_market(channel: &str, market: &str) -> Result<(), Error> {
    if !market.is_empty() && market.chars().all(|c| c.is_ascii_graphic()) {
        return Ok(());
    }
    let why = format!("cannot subscribe to `{channel}`: {market:?} is not a market id");
    Err(Error::new(ErrorKind::Invalid, why))
}
