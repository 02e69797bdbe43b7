//! Socket tokens and upgrades.

use serde_json::json;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::Call;
use crate::Tier;
use crate::auth::Address;
use crate::reply::{Handled, Reply, ok};

pub fn token(call: &mut Call) -> Handled {
    call.gateway.hub.totals.tokens += 1;
    ok(json!({ "token": call.gateway.registry.socket_tokens.issue(call.caller.account, call.now) }))
}

/// The token is spent even if a ceiling then refuses the upgrade.
pub fn connect_ws(call: &mut Call) -> Handled {
    let token = call
        .request
        .parameter("token")
        .ok_or_else(|| Reply::json(401, json!({ "code": "ws_token_missing" })))?;
    let registry = &mut call.gateway.registry;
    let account = registry
        .socket_tokens
        .redeem(&token, call.now)
        .ok_or_else(Reply::unauthorized)?;
    let tier = registry.tier(account);
    upgrade(call, Some((account, tier)))
}

pub fn connect_stream(call: &mut Call) -> Handled {
    upgrade(call, None)
}

fn upgrade(call: &mut Call, holder: Option<(Address, Tier)>) -> Handled {
    let key = call.request.header("sec-websocket-key");
    let key =
        key.ok_or_else(|| Reply::error(400, "InvalidUpgrade", "this route is a WebSocket"))?;
    let gateway = &mut *call.gateway;
    let admission = gateway
        .hub
        .admit(holder, &gateway.config.sockets, &mut gateway.rng);
    call.admission =
        Some(admission.ok_or_else(|| {
            Reply::error(429, "ws_conn_limit_exceeded", "too many sockets are open")
        })?);
    let reply = Reply::new(101, "text/plain", "")
        .header("connection", "upgrade")
        .header("upgrade", "websocket");
    Ok(reply.header("sec-websocket-accept", derive_accept_key(key.as_bytes())))
}
