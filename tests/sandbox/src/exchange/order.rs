//! An order, as asked for and as served.

use rust_decimal::Decimal;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use crate::auth::Address;
use crate::clock::iso;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Buy,
    Sell,
}

impl Side {
    pub fn sign(self) -> Decimal {
        match self {
            Self::Buy => Decimal::ONE,
            Self::Sell => Decimal::NEGATIVE_ONE,
        }
    }

    pub fn lower_case(self) -> &'static str {
        match self {
            Self::Buy => "buy",
            Self::Sell => "sell",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum OrderType {
    Limit,
    Market,
    StopLimit,
    StopMarket,
    TakeProfitLimit,
    TakeProfitMarket,
    TrailingStop,
    TrailingLimit,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeInForce {
    #[serde(rename = "GTC")]
    Gtc,
    #[serde(rename = "IOC")]
    Ioc,
    #[serde(rename = "FOK")]
    Fok,
    PostOnly,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Status {
    Open,
    PartiallyFilled,
    Filled,
    Cancelled,
    Expired,
}

/// A decimal in a request, where it must be a string.
#[derive(Clone, Copy)]
pub struct Amount(pub Decimal);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Decimal::from_str_exact(&String::deserialize(deserializer)?)
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

#[derive(Deserialize)]
pub struct OrderRequest {
    pub market_id: String,
    pub side: Side,
    pub order_type: OrderType,
    pub price: Option<Amount>,
    pub quantity: Amount,
    pub time_in_force: TimeInForce,
    pub client_id: Option<String>,
    #[serde(flatten)]
    pub options: Options,
}

impl OrderRequest {
    /// What the order's type needs and the request lacks.
    pub fn missing(&self) -> Option<&'static str> {
        use OrderType::*;

        let options = &self.options;
        let trigger = options.trigger_price.or(options.stop_price);
        match self.order_type {
            Limit | StopLimit | TakeProfitLimit if self.price.is_none() => {
                Some("a limit order needs a price")
            }
            StopLimit | StopMarket | TakeProfitLimit | TakeProfitMarket if trigger.is_none() => {
                Some("this type of order needs a trigger_price")
            }
            TrailingStop | TrailingLimit if options.trailing_offset_bps.is_none() => {
                Some("a trailing order needs trailing_offset_bps")
            }
            TrailingLimit if options.limit_offset_bps.is_none() => {
                Some("a trailing limit order needs limit_offset_bps")
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum SelfTradePrevention {
    CancelNewest,
    CancelOldest,
    DecrementAndCancel,
}

/// The optional parts of an order. The sandbox acts on `reduce_only` alone.
#[derive(Clone, Deserialize)]
pub struct Options {
    #[serde(default)]
    pub reduce_only: bool,
    stp: Option<SelfTradePrevention>,
    stop_price: Option<Amount>,
    trigger_price: Option<Amount>,
    trailing_offset_bps: Option<u32>,
    limit_offset_bps: Option<u32>,
    max_slippage_bps: Option<u32>,
}

#[derive(Clone)]
pub struct Order {
    pub id: Uuid,
    pub account: Address,
    pub market: &'static str,
    pub side: Side,
    pub order_type: OrderType,
    pub time_in_force: TimeInForce,
    pub price: Option<Decimal>,
    pub quantity: Decimal,
    pub filled: Decimal,
    pub options: Options,
    pub client_id: Option<String>,
    pub status: Status,
    pub cancellation_reason: Option<&'static str>,
    pub created_at: u64,
    pub updated_at: u64,
}

impl Order {
    pub fn remaining(&self) -> Decimal {
        self.quantity - self.filled
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Open | Status::PartiallyFilled)
    }

    /// Whether it trades when the other side stands at `touch`. Conditional orders never trigger.
    pub fn crosses(&self, touch: Decimal) -> bool {
        match (self.order_type, self.price) {
            (OrderType::Market, _) => true,
            (OrderType::Limit, Some(price)) => (price - touch) * self.side.sign() >= Decimal::ZERO,
            _ => false,
        }
    }
}

/// Today's spelling, which differs from the names in requests.
impl Serialize for Order {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut order = serializer.serialize_map(None)?;
        order.serialize_entry("id", &self.id)?;
        order.serialize_entry("symbol", self.market)?;
        order.serialize_entry("account_id", &self.account)?;
        order.serialize_entry("side", &self.side)?;
        order.serialize_entry("type", &self.order_type)?;
        order.serialize_entry("timeInForce", &self.time_in_force)?;
        order.serialize_entry("price", &self.price)?;
        order.serialize_entry("amount", &self.quantity)?;
        order.serialize_entry("filled", &self.filled)?;
        order.serialize_entry("remaining", &self.remaining())?;
        order.serialize_entry("status", &self.status)?;
        order.serialize_entry("clientOrderId", &self.client_id)?;
        order.serialize_entry("timestamp", &self.created_at)?;
        order.serialize_entry("datetime", &iso(self.created_at))?;
        order.serialize_entry("lastUpdateTimestamp", &self.updated_at)?;
        order.serialize_entry("reduceOnly", &self.options.reduce_only)?;
        order.serialize_entry("postOnly", &(self.time_in_force == TimeInForce::PostOnly))?;
        order.serialize_entry("is_liquidation", &false)?;
        order.serialize_entry("cancellation_reason", &self.cancellation_reason)?;
        order.serialize_entry("stp", &self.options.stp)?;
        order.serialize_entry("limit_offset_bps", &self.options.limit_offset_bps)?;
        order.serialize_entry("max_slippage_bps", &self.options.max_slippage_bps)?;
        order.end()
    }
}
