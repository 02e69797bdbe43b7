//! The operations that the runtime calls by itself, found by route since operation ids get renamed.

use crate::ir::{Method, Role};

/// What the runtime uses this operation for, if anything. Twins under `/api/v1` are passed over.
pub(crate) fn role(method: Method, path: &str) -> Option<Role> {
    let is_order = path
        .strip_prefix("/orders/{")
        .is_some_and(|rest| rest.ends_with('}') && !rest.contains('/'));
    Some(match (method, path) {
        (Method::Get, "/account/rate-limit") => Role::RateLimitStatus,
        (Method::Delete, _) if is_order => Role::CancelOrder,
        (Method::Post, "/orders") => Role::PlaceOrder,
        (Method::Patch, _) if is_order => Role::AmendOrder,
        (Method::Delete, "/orders") => Role::CancelAll,
        (Method::Get, "/orders") => Role::OpenOrders,
        (Method::Get, "/orders/history") => Role::OrderHistory,
        (Method::Put, "/account/cancel-on-disconnect") => Role::SetCancelOnDisconnect,
        (Method::Post, "/orders/batch") => Role::Batch,
        (Method::Get, "/ws") => Role::Socket,
        (Method::Get, "/stream") => Role::Stream,
        (Method::Post, "/ws/token") => Role::SocketToken,
        (Method::Post, "/auth/login") => Role::Login,
        (Method::Post, "/agents/register") => Role::RegisterAgent,
        _ => return None,
    })
}
