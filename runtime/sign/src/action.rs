//! Trading actions: EIP-712 messages that the server rebuilds from a request, so they are built from its bytes.

mod message;

use std::fmt;

use alloy_sol_types::{Eip712Domain, SolStruct};
use http::HeaderName;
use serde::de::DeserializeOwned;

use self::message::*;
use crate::{ActionKind, Address, Error, Header, Signable, Signature, Stamp, agent::AGENT, wallet};

const SIGNATURE: HeaderName = HeaderName::from_static("x-action-signature");
const TIMESTAMP: HeaderName = HeaderName::from_static("x-action-timestamp");
const NONCE: HeaderName = HeaderName::from_static("x-action-nonce");
const ACTING_ACCOUNT: HeaderName = HeaderName::from_static("x-acting-account");
static DOMAIN: Eip712Domain = wallet::domain(wallet::CHAIN_ID, None);

/// One request's action, short of its [`Stamp`].
pub struct Action(Box<dyn Fn(Stamp) -> [u8; 32] + Send + Sync>);

impl Action {
    /// The action of `request`, or `None` if its route is not one.
    ///
    /// `domain` is the deployment's name. `account` is the owner's wallet or a subaccount, never the agent. A request
    /// that the server could not rebuild is an error.
    pub fn of(
        request: &Signable<'_, impl AsRef<str>>,
        domain: &str,
        account: Address,
    ) -> Result<Option<Self>, Error> {
        let Some(kind) = ActionKind::of(request.method.as_ref(), request.path) else {
            return Ok(None);
        };
        macro_rules! action {
            ($name:ident { $($field:ident: $value:expr),* }) => {{
                let (account, domain) = (account.0.into(), domain.to_owned());
                let message = $name { account, domain, $($field: $value,)* timestampMs: 0, nonce: 0 };
                Self(Box::new(move |Stamp { timestamp_ms, nonce }| {
                    $name { timestampMs: timestamp_ms, nonce, ..message.clone() }.eip712_signing_hash(&DOMAIN).0
                }))
            }};
        }
        let market = || {
            let mut query = form_urlencoded::parse(request.query.as_bytes());
            match query.find(|(name, _)| name == "market_id") {
                Some((_, market)) if market.is_empty() => Err(unsignable("`market_id` is empty")),
                found => Ok(found.map(|(_, market)| market.into_owned())),
            }
        };
        let required_market =
            || market()?.ok_or_else(|| unsignable("`market_id` is missing from the query"));
        let order_id = || request.last_segment().to_owned();
        Ok(Some(match kind {
            ActionKind::PlaceOrder => action!(PlaceOrder {
                order: parse::<Order>(request.body)?.into()
            }),
            ActionKind::PlaceOrders => {
                let orders: Vec<Order> = parse(request.body)?;
                action!(PlaceOrders {
                    orders: orders.into_iter().map(Into::into).collect()
                })
            }
            ActionKind::AmendOrder => {
                let amend: Amend = parse(request.body)?;
                action!(AmendOrder {
                    marketId: required_market()?,
                    orderId: order_id(),
                    price: or_empty(amend.price),
                    size: or_empty(amend.size)
                })
            }
            ActionKind::CancelOrder => action!(CancelOrder {
                marketId: required_market()?,
                orderId: order_id()
            }),
            ActionKind::CancelAllOrders => action!(CancelAllOrders {
                marketId: market()?.unwrap_or_default()
            }),
            ActionKind::AdjustMargin => {
                let margin: Margin = parse(request.body)?;
                action!(AdjustMargin {
                    marketId: margin.market_id.0,
                    amount: margin.amount.0,
                    direction: margin.direction.0
                })
            }
            ActionKind::SetMarginMode => {
                let mode: MarginMode = parse(request.body)?;
                action!(SetMarginMode {
                    marketId: mode.market_id.0,
                    marginMode: mode.margin_mode.0
                })
            }
            ActionKind::SetLeverage => {
                let leverage: Leverage = parse(request.body)?;
                action!(SetLeverage {
                    marketId: leverage.market_id.0,
                    leverage: leverage.leverage
                })
            }
        }))
    }

    /// What an agent key signs.
    pub fn digest(&self, stamp: Stamp) -> [u8; 32] {
        (self.0)(stamp)
    }
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Action").finish_non_exhaustive()
    }
}

/// The headers of a signed action. Give `agent` unless an API key signs the request too.
pub fn headers(
    stamp: Stamp,
    signature: &Signature,
    agent: Option<Address>,
    subaccount: Option<Address>,
) -> impl Iterator<Item = Header> + use<> {
    let action = [
        (SIGNATURE, signature.header()),
        (TIMESTAMP, stamp.timestamp_ms.into()),
        (NONCE, stamp.nonce.into()),
    ];
    (action.into_iter())
        .chain(agent.map(|agent| (AGENT, agent.header())))
        .chain(subaccount.map(|subaccount| (ACTING_ACCOUNT, subaccount.header())))
}

fn unsignable(why: impl fmt::Display) -> Error {
    Error::new(format_args!("cannot be signed as a trading action: {why}"))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Error> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(body))
        .map_err(unsignable)
}
