//! The routes that need more care than their cost and credentials say.

use std::borrow::Cow;

use crate::{Bucket, Method, Operation, Scheme};

/// The call that reports the account's limits.
pub(crate) const RATE_LIMIT_STATUS: Operation = Operation {
    id: "fetchRateLimitStatus",
    method: Method::Get,
    path: "/account/rate-limit",
    weight: 0,
    bucket: Bucket::Request,
    security: &[&[Scheme::Hmac], &[Scheme::Agent]],
    networks: &[],
};

pub(super) static CANCEL_ORDER: Operation = Operation {
    id: "cancelOrder",
    method: Method::Delete,
    path: "/orders/{order_id}",
    weight: 1,
    bucket: Bucket::Cancel,
    ..RATE_LIMIT_STATUS
};

/// What a call means to the exchange. Routes outlive operation ids, which get renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    PlaceOrder,
    PlaceOrders,
    AmendOrder,
    CancelOrder,
    CancelAllOrders,
    AdjustMargin,
    SetMarginMode,
    SetLeverage,
    RevokeAgent,
    RateLimitStatus,
    /// Play money, with a daily cap or a cooldown.
    Faucet,
    Other,
}

impl Route {
    /// `path` is a template or an actual path.
    pub fn of(method: Method, path: &str) -> Self {
        let path = path
            .strip_prefix("/api/v1")
            .unwrap_or(path)
            .trim_end_matches('/');
        let is_item_of = |list| {
            path.strip_prefix(list)
                .is_some_and(|id: &str| !id.contains('/'))
        };
        match (method, path) {
            (Method::Post, "/orders") => Self::PlaceOrder,
            (Method::Post, "/orders/batch") => Self::PlaceOrders,
            (Method::Delete, "/orders") => Self::CancelAllOrders,
            (Method::Patch, _) if is_item_of("/orders/") => Self::AmendOrder,
            (Method::Delete, _) if is_item_of("/orders/") => Self::CancelOrder,
            (Method::Delete, _) if is_item_of("/agents/") => Self::RevokeAgent,
            (Method::Post, "/account/margin") => Self::AdjustMargin,
            (Method::Post, "/account/margin-mode") => Self::SetMarginMode,
            (Method::Post, "/leverage") => Self::SetLeverage,
            (Method::Get, "/account/rate-limit") => Self::RateLimitStatus,
            (Method::Post, "/faucet" | "/account/credit") => Self::Faucet,
            _ => Self::Other,
        }
    }

    /// Whether the call leaves an order on the book.
    pub fn places_orders(self) -> bool {
        matches!(
            self,
            Self::PlaceOrder | Self::PlaceOrders | Self::AmendOrder
        )
    }
}

/// The decoded values of `market_id` in a query.
pub(crate) fn market_ids(query: &str) -> impl Iterator<Item = Cow<'_, str>> {
    form_urlencoded::parse(query.as_bytes())
        .filter(|(name, _)| name == "market_id")
        .map(|(_, market)| market)
}
