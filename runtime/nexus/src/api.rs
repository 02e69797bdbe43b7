//! What a generated client tells this crate of its document.

use nexusgen_client::{Error, ErrorKind, KeyPlace, Operation, Scheme};

/// An API key.
pub const HMAC: Scheme = Scheme::Signed("hmacAuth");
/// An agent key.
pub const AGENT: Scheme = Scheme::Signed("agentAuth");
/// A signature by the wallet that owns the account.
pub const WALLET: Scheme = Scheme::Signed("walletSignature");
/// An operator's secret. It travels as a bearer token, but no session token may stand in for it.
pub const ADMIN: Scheme = Scheme::ApiKey {
    scheme: ADMIN_NAME,
    place: KeyPlace::Header,
    name: "authorization",
};
pub(crate) const ADMIN_NAME: &str = "adminAuth";

/// What the document says of the whole API.
#[derive(Clone, Copy, Debug)]
pub struct Api {
    /// Its `info.version`.
    pub version: &'static str,
    /// Whether it has rate-limit markers. Without them only the user's limits pace calls.
    pub metered: bool,
    /// Every way to authenticate that it defines.
    pub schemes: &'static [Scheme],
    /// The operations that the runtime calls by itself.
    pub operations: Operations,
}

/// The operations that the runtime calls by itself, with the routes and costs that the document gives them.
///
/// Each is `None` if the document lacks it.
#[derive(Clone, Copy, Debug)]
pub struct Operations {
    /// Reads the account's limits.
    pub rate_limit_status: Option<&'static Operation>,
    /// Cancels one order by its id.
    pub cancel_order: Option<&'static Operation>,
    /// Cancels all orders.
    pub cancel_all: Option<&'static Operation>,
    /// Lists the open orders.
    pub open_orders: Option<&'static Operation>,
    /// Lists the orders that have ended.
    pub order_history: Option<&'static Operation>,
    /// Turns cancel-on-disconnect on or off.
    pub set_cancel_on_disconnect: Option<&'static Operation>,
    /// Places several orders at once.
    pub batch: Option<Batch>,
    /// Opens `/ws`.
    pub socket: Option<&'static Operation>,
    /// Opens `/stream`.
    pub stream: Option<&'static Operation>,
    /// Mints a token for `/ws`.
    pub socket_token: Option<&'static Operation>,
    /// Logs a wallet in.
    pub login: Option<&'static Operation>,
    /// Registers an agent.
    pub register_agent: Option<&'static Operation>,
}

/// The operation that places several orders at once.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    /// Its route, bucket and credentials.
    pub operation: &'static Operation,
    /// What a batch of this many orders is charged.
    pub weight: fn(usize) -> u32,
}

impl Operations {
    /// `operation`, or the error that says that the document has none that does `what`.
    pub fn require<T>(operation: Option<T>, what: &str) -> Result<T, Error> {
        let why = format_args!("the client's document has no operation that {what}");
        operation.ok_or_else(|| Error::new(ErrorKind::Invalid, why))
    }
}
