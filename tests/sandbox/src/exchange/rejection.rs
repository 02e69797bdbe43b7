//! The exchange's refusals.

use crate::reply::Reply;

/// Why the exchange turned a request down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub status: u16,
    pub code: &'static str,
    pub message: &'static str,
}

impl Rejection {
    pub const DUPLICATE: Self = Self {
        status: 409,
        code: "DuplicateClientId",
        message: "this client_id was used",
    };
    pub const NO_ORDER: Self = Self {
        status: 404,
        code: "OrderNotFound",
        message: "no such order in this market",
    };
    pub const NO_POSITION: Self = Self {
        status: 404,
        code: "NoOpenPosition",
        message: "no position in this market",
    };
    pub const NO_MARKET: Self = Self::invalid("InvalidMarket", "no such market");

    pub const fn invalid(code: &'static str, message: &'static str) -> Self {
        Self {
            status: 400,
            code,
            message,
        }
    }
}

impl From<Rejection> for Reply {
    fn from(rejection: Rejection) -> Self {
        Self::error(rejection.status, rejection.code, rejection.message)
    }
}

impl From<Rejection> for String {
    fn from(rejection: Rejection) -> Self {
        rejection.message.to_owned()
    }
}
