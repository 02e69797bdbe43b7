//! The eight EIP-712 messages, and the request bodies that they are built from.

use alloy_sol_types::sol;
use serde::{Deserialize, Deserializer, de};

sol! {
    struct OrderParams {
        string marketId; string side; string orderType; string price; string quantity; string timeInForce;
        bool reduceOnly; string stopPrice; string triggerPrice; string trailingOffsetBps; string limitOffsetBps;
        string stp; string clientId; string maxSlippageBps;
    }
    struct PlaceOrder { address account; string domain; OrderParams order; uint64 timestampMs; uint64 nonce; }
    struct PlaceOrders { address account; string domain; OrderParams[] orders; uint64 timestampMs; uint64 nonce; }
    struct AmendOrder {
        address account; string domain; string marketId; string orderId; string price; string size;
        uint64 timestampMs; uint64 nonce;
    }
    struct CancelOrder { address account; string domain; string marketId; string orderId; uint64 timestampMs; uint64 nonce; }
    struct CancelAllOrders { address account; string domain; string marketId; uint64 timestampMs; uint64 nonce; }
    struct AdjustMargin {
        address account; string domain; string marketId; string amount; string direction; uint64 timestampMs; uint64 nonce;
    }
    struct SetMarginMode {
        address account; string domain; string marketId; string marginMode; uint64 timestampMs; uint64 nonce;
    }
    struct SetLeverage { address account; string domain; string marketId; uint32 leverage; uint64 timestampMs; uint64 nonce; }
}

/// A string that is not empty, since an absent field is signed as the empty one.
pub(super) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.is_empty() {
            Err(de::Error::custom("an empty string must be left out"))
        } else {
            Ok(Self(text))
        }
    }
}

pub(super) fn or_empty(text: Option<Text>) -> String {
    text.map(|text| text.0).unwrap_or_default()
}

#[derive(Deserialize)]
pub(super) struct Order {
    market_id: Text,
    side: Text,
    order_type: Text,
    price: Option<Text>,
    quantity: Text,
    time_in_force: Text,
    #[serde(default)]
    reduce_only: bool,
    stop_price: Option<Text>,
    trigger_price: Option<Text>,
    trailing_offset_bps: Option<u32>,
    limit_offset_bps: Option<u32>,
    stp: Option<Text>,
    client_id: Option<Text>,
    max_slippage_bps: Option<u32>,
}

impl From<Order> for OrderParams {
    fn from(order: Order) -> Self {
        let bps = |bps: Option<u32>| bps.map(|bps| bps.to_string()).unwrap_or_default();
        Self {
            marketId: order.market_id.0,
            side: order.side.0,
            orderType: order.order_type.0,
            price: or_empty(order.price),
            quantity: order.quantity.0,
            timeInForce: order.time_in_force.0,
            reduceOnly: order.reduce_only,
            stopPrice: or_empty(order.stop_price),
            triggerPrice: or_empty(order.trigger_price),
            trailingOffsetBps: bps(order.trailing_offset_bps),
            limitOffsetBps: bps(order.limit_offset_bps),
            stp: or_empty(order.stp),
            clientId: or_empty(order.client_id),
            maxSlippageBps: bps(order.max_slippage_bps),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Amend {
    pub price: Option<Text>,
    pub size: Option<Text>,
}

#[derive(Deserialize)]
pub(super) struct Margin {
    pub market_id: Text,
    pub amount: Text,
    pub direction: Text,
}

#[derive(Deserialize)]
pub(super) struct MarginMode {
    pub market_id: Text,
    pub margin_mode: Text,
}

#[derive(Deserialize)]
pub(super) struct Leverage {
    pub market_id: Text,
    pub leverage: u32,
}
