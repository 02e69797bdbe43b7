//! The routes that need more care than their cost and credentials say.

use std::borrow::Cow;

use nexusgen_client::{Method, Operation};
use nexusgen_sign::{ActionKind, bare_path};

/// What a call means to the exchange. Routes outlive operation ids, which get renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Action(ActionKind),
    SetCancelOnDisconnect,
    RateLimitStatus,
    /// Play money, with a daily cap or a cooldown.
    Faucet,
    Other,
}

impl Route {
    pub const PLACE_ORDER: Self = Self::Action(ActionKind::PlaceOrder);
    pub const PLACE_ORDERS: Self = Self::Action(ActionKind::PlaceOrders);
    pub const AMEND_ORDER: Self = Self::Action(ActionKind::AmendOrder);
    pub const CANCEL_ORDER: Self = Self::Action(ActionKind::CancelOrder);
    pub const CANCEL_ALL: Self = Self::Action(ActionKind::CancelAllOrders);

    pub fn of(operation: &Operation) -> Self {
        if let Some(action) = ActionKind::of(operation.method.as_str(), operation.path) {
            return Self::Action(action);
        }
        match (operation.method, bare_path(operation.path)) {
            (Method::Put, "/account/cancel-on-disconnect") => Self::SetCancelOnDisconnect,
            (Method::Get, "/account/rate-limit") => Self::RateLimitStatus,
            (Method::Post, "/faucet" | "/account/credit") => Self::Faucet,
            _ => Self::Other,
        }
    }

    /// Whether the call leaves an order on the book.
    pub fn places_orders(self) -> bool {
        matches!(
            self,
            Self::PLACE_ORDER | Self::PLACE_ORDERS | Self::AMEND_ORDER
        )
    }

    /// Whether it is a write that does no more when done twice.
    pub fn is_repeatable_write(self) -> bool {
        matches!(
            self,
            Self::CANCEL_ORDER | Self::CANCEL_ALL | Self::SetCancelOnDisconnect
        )
    }
}

/// The decoded values of `market_id` in a query.
pub(crate) fn market_ids(query: &str) -> impl Iterator<Item = Cow<'_, str>> {
    form_urlencoded::parse(query.as_bytes())
        .filter(|(name, _)| name == "market_id")
        .map(|(_, market)| market)
}

/// The query that names one market.
pub(crate) fn market_query(market: &str) -> String {
    (form_urlencoded::Serializer::new(String::new()))
        .append_pair("market_id", market)
        .finish()
}
