//! The keys that each operation's body may have. A misspelt one would otherwise pass as absent.

use serde_json::Value;

use crate::reply::{Incoming, Reply};

const ORDER: &[&str] = &[
    "market_id",
    "side",
    "order_type",
    "price",
    "quantity",
    "time_in_force",
    "reduce_only",
    "stop_price",
    "trigger_price",
    "trailing_offset_bps",
    "limit_offset_bps",
    "stp",
    "client_id",
    "max_slippage_bps",
    // Nexus is known to ignore this one without a word.
    "client_order_id",
];

fn keys(operation: &str) -> &'static [&'static str] {
    match operation {
        "createOrder" | "createOrdersBatch" | "previewOrder" => ORDER,
        "editOrder" => &["price", "size"],
        "setCancelOnDisconnect" => &["enabled"],
        "adjustMargin" => &["market_id", "amount", "direction"],
        "setMarginMode" => &["market_id", "margin_mode"],
        "setLeverage" => &["market_id", "leverage"],
        "deposit" | "credit" => &["amount"],
        "createDeposit" => &["amount", "asset"],
        "login" => &["message", "signature"],
        "registerAgent" => &[
            "wallet",
            "agent",
            "expires_at",
            "nonce",
            "terms_version",
            "signature",
            "label",
        ],
        "renameAgent" => &["label"],
        "setTier" => &["address", "tier"],
        "createBridgeWalletChallenge" => &["address"],
        "registerBridgeWallet" => &["address", "message", "signature"],
        _ => &[],
    }
}

/// Refuses a body that is not an object of known keys, or a batch of them. Its handler checks the values.
pub fn check(operation: &str, request: &Incoming) -> Result<(), Reply> {
    let invalid = |message: &str| Reply::error(400, "InvalidBody", message);
    let objects = match &request.json {
        _ if request.body.is_empty() => &[],
        Value::Array(orders) if operation == "createOrdersBatch" => &orders[..],
        one => std::slice::from_ref(one),
    };
    let known = keys(operation);
    for object in objects {
        let object = object
            .as_object()
            .ok_or_else(|| invalid("expected a JSON object"))?;
        if let Some(key) = object.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(invalid(&format!("`{operation}` takes no key `{key}`")));
        }
    }
    Ok(())
}
