//! What each operation does once its caller is verified and its cost is paid.

pub mod account;
pub mod bridge;
pub mod identity;
pub mod markets;
pub mod orders;
pub mod sockets;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::auth::Caller;
use crate::clock::Now;
use crate::exchange::Account;
use crate::gateway::Gateway;
use crate::reply::{Incoming, Reply};
use crate::socket::Admission;

pub struct Call<'a> {
    pub gateway: &'a mut Gateway,
    pub request: &'a Incoming<'a>,
    /// The path parameter, decoded.
    pub parameter: &'a str,
    /// On a public route, an account that nobody owns.
    pub caller: Caller,
    pub now: Now,
    /// Set when the connection becomes a socket.
    pub admission: Option<Admission>,
}

impl Call<'_> {
    fn account(&mut self) -> &mut Account {
        self.gateway.exchange.account(self.caller.account)
    }

    fn body<T: DeserializeOwned>(&self) -> Result<T, Reply> {
        decode(&self.request.json)
    }
}

fn decode<T: DeserializeOwned>(json: &Value) -> Result<T, Reply> {
    T::deserialize(json).map_err(|error| Reply::error(400, "InvalidBody", &error.to_string()))
}
