//! The operations that a Nexus client's runtime calls by itself.

use super::{Cost, Method, Scheme};

/// What the runtime uses an operation for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reading the account's limits.
    RateLimitStatus,
    /// Cancelling an order that outlived a cancel-all.
    CancelOrder,
    /// The placement that `settled` is a method of.
    PlaceOrder,
    /// The amend that `settled` is a method of.
    AmendOrder,
    /// `cancel_until_empty`.
    CancelAll,
    /// Looking for an order that rests.
    OpenOrders,
    /// Looking for an order that has ended.
    OrderHistory,
    /// `dead_mans_switch`.
    SetCancelOnDisconnect,
    /// Sending waiting orders together.
    Batch,
    /// Opening `/ws`.
    Socket,
    /// Opening `/stream`.
    Stream,
    /// Minting a token for `/ws`.
    SocketToken,
    /// `sign_in`.
    Login,
    /// `authorize_agent`.
    RegisterAgent,
}

/// One such operation. It is listed whether or not the settings select it.
#[derive(Clone, Debug)]
pub struct RuntimeCall {
    /// What it is for.
    pub role: Role,
    /// Its `operationId`.
    pub id: String,
    /// Its method.
    pub method: Method,
    /// Its path template.
    pub path: String,
    /// What it is charged.
    pub cost: Cost,
    /// Alternative sets of credentials.
    pub security: Vec<Vec<Scheme>>,
}
