//! What each kind of signature covers.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::eth::{Address, CHAIN_ID, Word, hash_struct, keccak, typed_digest, uint};
use crate::reply::Incoming;

const ORDER_PARAMS: &str = "OrderParams(string marketId,string side,string orderType,string price,\
    string quantity,string timeInForce,bool reduceOnly,string stopPrice,string triggerPrice,\
    string trailingOffsetBps,string limitOffsetBps,string stp,string clientId,string maxSlippageBps)";

/// The four lines that HMAC and agent signatures have in common.
fn request_lines(request: &Incoming) -> String {
    let body = const_hex::encode(Sha256::digest(request.body));
    format!(
        "{}\n{}\n{}\n{body}",
        request.method, request.path, request.query
    )
}

/// The `x-signature` of an HMAC key.
pub fn hmac(secret: &[u8], request: &Incoming, timestamp: u64) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any length");
    const_hex::encode(
        mac.chain_update(format!("{timestamp}\n{}", request_lines(request)))
            .finalize()
            .into_bytes(),
    )
}

pub fn agent(request: &Incoming, timestamp: u64, nonce: u64) -> Word {
    keccak(format!("{}\n{timestamp}\n{nonce}", request_lines(request)))
}

pub fn register_agent(
    network: &str,
    agent: Address,
    expires_at: u64,
    nonce: u64,
    terms_version: Option<u32>,
) -> Word {
    let mut members = vec![agent.word(), uint(expires_at), uint(nonce)];
    members.extend(terms_version.map(|version| uint(version.into())));
    let terms = terms_version.map_or("", |_| ",uint32 termsVersion");
    let message = hash_struct(
        &format!("RegisterAgent(address agent,uint64 expiresAt,uint64 nonce{terms})"),
        &members,
    );
    typed_digest(CHAIN_ID, Some(network), message)
}

pub fn revoke_agent(
    network: &str,
    chain_id: u64,
    account: Address,
    agent: Address,
    nonce: u64,
) -> Word {
    let members = [account.word(), agent.word(), uint(nonce)];
    let message = hash_struct(
        "RevokeAgentKey(address account,address agent,uint64 nonce)",
        &members,
    );
    typed_digest(chain_id, Some(network), message)
}

/// One of the eight signed trading actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    PlaceOrder,
    PlaceOrders,
    AmendOrder,
    CancelOrder,
    CancelAllOrders,
    AdjustMargin,
    SetMarginMode,
    SetLeverage,
}

impl Action {
    /// The digest of this action, rebuilt from the request; none if the request cannot be signed.
    pub fn digest(
        self,
        request: &Incoming,
        account: Address,
        domain: &str,
        timestamp: u64,
        nonce: u64,
    ) -> Option<Word> {
        let (fields, middle) = self.middle(request)?;
        let nested = if matches!(self, Self::PlaceOrder | Self::PlaceOrders) {
            ORDER_PARAMS
        } else {
            ""
        };
        let type_string = format!(
            "{self:?}(address account,string domain,{fields},uint64 timestampMs,uint64 nonce){nested}"
        );
        let members = [
            &[account.word(), keccak(domain)][..],
            &middle,
            &[uint(timestamp), uint(nonce)],
        ]
        .concat();
        Some(typed_digest(
            CHAIN_ID,
            None,
            hash_struct(&type_string, &members),
        ))
    }

    fn middle(self, request: &Incoming) -> Option<(&'static str, Vec<Word>)> {
        let body = &request.json;
        let market = Value::from(request.parameter("market_id"));
        let order_id = keccak(request.path.trim_end_matches('/').rsplit('/').next()?);
        let field = |name: &str| required(&body[name]);
        Some(match self {
            Self::PlaceOrder => ("OrderParams order", vec![order_params(body)?]),
            Self::PlaceOrders => {
                let orders: Option<Vec<Word>> = body.as_array()?.iter().map(order_params).collect();
                ("OrderParams[] orders", vec![keccak(orders?.as_flattened())])
            }
            Self::AmendOrder => (
                "string marketId,string orderId,string price,string size",
                vec![
                    required(&market)?,
                    order_id,
                    optional(&body["price"])?,
                    optional(&body["size"])?,
                ],
            ),
            Self::CancelOrder => (
                "string marketId,string orderId",
                vec![required(&market)?, order_id],
            ),
            Self::CancelAllOrders => ("string marketId", vec![optional(&market)?]),
            Self::AdjustMargin => (
                "string marketId,string amount,string direction",
                vec![field("market_id")?, field("amount")?, field("direction")?],
            ),
            Self::SetMarginMode => (
                "string marketId,string marginMode",
                vec![field("market_id")?, field("margin_mode")?],
            ),
            Self::SetLeverage => (
                "string marketId,uint32 leverage",
                vec![
                    field("market_id")?,
                    uint(integer(&body["leverage"])?.into()),
                ],
            ),
        })
    }
}

fn order_params(order: &Value) -> Option<Word> {
    let reduce_only = order
        .get("reduce_only")
        .map_or(Some(false), Value::as_bool)?;
    let bps = |name: &str| match &order[name] {
        Value::Null => Some(keccak("")),
        value => integer(value).map(|bps| keccak(bps.to_string())),
    };
    let members = [
        required(&order["market_id"])?,
        required(&order["side"])?,
        required(&order["order_type"])?,
        optional(&order["price"])?,
        required(&order["quantity"])?,
        required(&order["time_in_force"])?,
        uint(reduce_only.into()),
        optional(&order["stop_price"])?,
        optional(&order["trigger_price"])?,
        bps("trailing_offset_bps")?,
        bps("limit_offset_bps")?,
        optional(&order["stp"])?,
        optional(&order["client_id"])?,
        bps("max_slippage_bps")?,
    ];
    Some(hash_struct(ORDER_PARAMS, &members))
}

fn required(value: &Value) -> Option<Word> {
    value.as_str().filter(|text| !text.is_empty()).map(keccak)
}

/// An absent string signs as an empty one, which is why an empty one may not be sent.
fn optional(value: &Value) -> Option<Word> {
    if value.is_null() {
        Some(keccak(""))
    } else {
        required(value)
    }
}

fn integer(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

#[cfg(test)]
mod tests;
