//! Trading actions: EIP-712 messages that the server rebuilds from a request, so they are built from its bytes.

use std::{borrow::Cow, sync::Arc};

use alloy_sol_types::{Eip712Domain, SolStruct, sol};
use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Deserializer, de};

use super::{Address, Signable, SigningKey, credential_error, key::AGENT, wallet};
use crate::{
    Error, ErrorKind,
    nexus::{Route, market_ids},
};

const SIGNATURE: HeaderName = HeaderName::from_static("x-action-signature");
const TIMESTAMP: HeaderName = HeaderName::from_static("x-action-timestamp");
const NONCE: HeaderName = HeaderName::from_static("x-action-nonce");
const ACTING_ACCOUNT: HeaderName = HeaderName::from_static("x-acting-account");
static DOMAIN: Eip712Domain = wallet::domain(wallet::CHAIN_ID, None);

sol! {
    struct OrderParams {
        string marketId; string side; string orderType; string price; string quantity; string timeInForce;
        bool reduceOnly; string stopPrice; string triggerPrice; string trailingOffsetBps; string limitOffsetBps;
        string stp; string clientId; string maxSlippageBps;
    }
    struct PlaceOrder { address account; string domain; OrderParams order; uint64 timestampMs; uint64 nonce; }
    struct PlaceOrders { address account; string domain; OrderParams[] orders; uint64 timestampMs; uint64 nonce; }
    struct AmendOrder {
        address account; string domain; string marketId; string orderId; string price; string size;
        uint64 timestampMs; uint64 nonce;
    }
    struct CancelOrder { address account; string domain; string marketId; string orderId; uint64 timestampMs; uint64 nonce; }
    struct CancelAllOrders { address account; string domain; string marketId; uint64 timestampMs; uint64 nonce; }
    struct AdjustMargin {
        address account; string domain; string marketId; string amount; string direction; uint64 timestampMs; uint64 nonce;
    }
    struct SetMarginMode {
        address account; string domain; string marketId; string marginMode; uint64 timestampMs; uint64 nonce;
    }
    struct SetLeverage { address account; string domain; string marketId; uint32 leverage; uint64 timestampMs; uint64 nonce; }
}

/// Says for which deployment and account trading actions are signed. No public network has a domain yet.
#[derive(Clone, Debug)]
pub struct TradingActions {
    domain: Arc<str>,
    owner: Address,
    subaccount: Option<Address>,
}

/// One request's action, short of its timestamp and nonce.
pub(super) struct Action {
    digest: Box<dyn Fn(u64, u64) -> [u8; 32] + Send + Sync>,
    /// Whether the action is the request's only credential.
    as_agent: bool,
    subaccount: Option<Address>,
}

impl TradingActions {
    /// `domain` is the deployment's name, which its operator gives out. `owner` is the account's wallet, not the agent.
    pub fn new(domain: &str, owner: Address) -> Result<Self, Error> {
        match domain.trim() {
            "" => Err(credential_error("the domain of trading actions is empty")),
            domain => Ok(Self {
                domain: domain.into(),
                owner,
                subaccount: None,
            }),
        }
    }

    /// Acts for one of the owner's subaccounts.
    pub fn subaccount(self, subaccount: Address) -> Self {
        Self {
            subaccount: Some(subaccount).filter(|&address| address != self.owner),
            ..self
        }
    }

    /// The digest that an agent signs for `request`, or `None` if its route is not an action.
    pub fn digest(
        &self,
        request: &Signable<'_>,
        timestamp_ms: u64,
        nonce: u64,
    ) -> Result<Option<[u8; 32]>, Error> {
        Ok(self
            .action(request, true)?
            .map(|action| (action.digest)(timestamp_ms, nonce)))
    }

    pub(super) fn acting_for(&self) -> Option<Address> {
        self.subaccount
    }

    pub(super) fn action(
        &self,
        request: &Signable<'_>,
        as_agent: bool,
    ) -> Result<Option<Action>, Error> {
        macro_rules! digest {
            ($name:ident { $($field:ident: $value:expr),* }) => {{
                let account = self.subaccount.unwrap_or(self.owner).0.into();
                let message = $name { account, domain: self.domain.to_string(), $($field: $value,)* timestampMs: 0, nonce: 0 };
                Box::new(move |timestamp, nonce| {
                    $name { timestampMs: timestamp, nonce, ..message.clone() }.eip712_signing_hash(&DOMAIN).0
                })
            }};
        }
        let market = || match market_ids(request.query).next().map(Cow::into_owned) {
            Some(market) if market.is_empty() => Err(unsignable("`market_id` is empty")),
            market => Ok(market),
        };
        let required_market =
            || market()?.ok_or_else(|| unsignable("`market_id` is missing from the query"));
        let order_id = || request.last_segment().to_owned();
        let digest: Box<dyn Fn(u64, u64) -> [u8; 32] + Send + Sync> =
            match Route::of(request.method, request.path) {
                Route::PlaceOrder => digest!(PlaceOrder {
                    order: body::<Order>(request)?.into()
                }),
                Route::PlaceOrders => digest!(PlaceOrders {
                    orders: body::<Vec<Order>>(request)?
                        .into_iter()
                        .map(Into::into)
                        .collect()
                }),
                Route::AmendOrder => {
                    let Amend { price, size } = body(request)?;
                    digest!(AmendOrder {
                        marketId: required_market()?,
                        orderId: order_id(),
                        price: or_empty(price),
                        size: or_empty(size)
                    })
                }
                Route::CancelOrder => digest!(CancelOrder {
                    marketId: required_market()?,
                    orderId: order_id()
                }),
                Route::CancelAllOrders => digest!(CancelAllOrders {
                    marketId: market()?.unwrap_or_default()
                }),
                Route::AdjustMargin => {
                    let Margin {
                        market_id,
                        amount,
                        direction,
                    } = body(request)?;
                    digest!(AdjustMargin {
                        marketId: market_id.0,
                        amount: amount.0,
                        direction: direction.0
                    })
                }
                Route::SetMarginMode => {
                    let MarginMode {
                        market_id,
                        margin_mode,
                    } = body(request)?;
                    digest!(SetMarginMode {
                        marketId: market_id.0,
                        marginMode: margin_mode.0
                    })
                }
                Route::SetLeverage => {
                    let Leverage {
                        market_id,
                        leverage,
                    } = body(request)?;
                    digest!(SetLeverage {
                        marketId: market_id.0,
                        leverage: leverage
                    })
                }
                _ => return Ok(None),
            };
        Ok(Some(Action {
            digest,
            as_agent,
            subaccount: self.subaccount,
        }))
    }
}

impl Action {
    pub async fn headers(
        &self,
        key: &SigningKey,
        timestamp_ms: u64,
        nonce: u64,
    ) -> Result<impl Iterator<Item = (HeaderName, HeaderValue)>, Error> {
        let signature = key.sign((self.digest)(timestamp_ms, nonce)).await?;
        Ok([
            (SIGNATURE, signature),
            (TIMESTAMP, timestamp_ms.into()),
            (NONCE, nonce.into()),
        ]
        .into_iter()
        .chain(self.as_agent.then(|| (AGENT, key.address().header())))
        .chain(
            self.subaccount
                .map(|subaccount| (ACTING_ACCOUNT, subaccount.header())),
        ))
    }
}

fn unsignable(why: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Invalid,
        format_args!("cannot be signed as a trading action: {why}"),
    )
}

fn body<T: de::DeserializeOwned>(request: &Signable<'_>) -> Result<T, Error> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(request.body))
        .map_err(unsignable)
}

/// A string that is not empty, since an absent field is signed as the empty one.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.is_empty() {
            Err(de::Error::custom("an empty string must be left out"))
        } else {
            Ok(Self(text))
        }
    }
}

fn or_empty(text: Option<Text>) -> String {
    text.map(|text| text.0).unwrap_or_default()
}

#[derive(Deserialize)]
struct Order {
    market_id: Text,
    side: Text,
    order_type: Text,
    price: Option<Text>,
    quantity: Text,
    time_in_force: Text,
    #[serde(default)]
    reduce_only: bool,
    stop_price: Option<Text>,
    trigger_price: Option<Text>,
    trailing_offset_bps: Option<u32>,
    limit_offset_bps: Option<u32>,
    stp: Option<Text>,
    client_id: Option<Text>,
    max_slippage_bps: Option<u32>,
}

impl From<Order> for OrderParams {
    fn from(order: Order) -> Self {
        let bps = |bps: Option<u32>| bps.map(|bps| bps.to_string()).unwrap_or_default();
        Self {
            marketId: order.market_id.0,
            side: order.side.0,
            orderType: order.order_type.0,
            price: or_empty(order.price),
            quantity: order.quantity.0,
            timeInForce: order.time_in_force.0,
            reduceOnly: order.reduce_only,
            stopPrice: or_empty(order.stop_price),
            triggerPrice: or_empty(order.trigger_price),
            trailingOffsetBps: bps(order.trailing_offset_bps),
            limitOffsetBps: bps(order.limit_offset_bps),
            stp: or_empty(order.stp),
            clientId: or_empty(order.client_id),
            maxSlippageBps: bps(order.max_slippage_bps),
        }
    }
}

#[derive(Deserialize)]
struct Amend {
    price: Option<Text>,
    size: Option<Text>,
}

#[derive(Deserialize)]
struct Margin {
    market_id: Text,
    amount: Text,
    direction: Text,
}

#[derive(Deserialize)]
struct MarginMode {
    market_id: Text,
    margin_mode: Text,
}

#[derive(Deserialize)]
struct Leverage {
    market_id: Text,
    leverage: u32,
}
