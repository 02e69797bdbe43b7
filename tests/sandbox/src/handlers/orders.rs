//! Placing, changing and reading orders.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::Call;
use crate::PlacedOrder;
use crate::exchange::market::INITIAL_MARGIN;
use crate::exchange::{Amount, Order, OrderRequest, Placement, Rejection, Trade};
use crate::log::keep_latest;
use crate::reply::{Handled, Reply, ok};

#[derive(Serialize)]
struct Placed {
    order: Order,
    fills: Vec<Value>,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
enum BatchItem {
    Ok(Box<Placed>),
    Err {
        error: &'static str,
        message: &'static str,
    },
}

impl From<Placement> for Placed {
    fn from(placement: Placement) -> Self {
        Self {
            order: placement.order,
            fills: placement.trade.iter().map(Trade::execution).collect(),
        }
    }
}

/// Places one order and enters it in the ledger.
fn submit(call: &mut Call, request: OrderRequest) -> Result<Placement, Rejection> {
    let result = call
        .gateway
        .exchange
        .place(call.caller.account, request, call.now.ms);
    let ledger = &mut call.gateway.ledger;
    match &result {
        Ok(Placement { replayed: true, .. }) | Err(Rejection::DUPLICATE) => {
            ledger.totals.repeated_client_ids += 1
        }
        Ok(Placement { order, .. }) => {
            let placed = PlacedOrder {
                id: order.id,
                account: order.account.to_string(),
                client_id: order.client_id.clone(),
                market: order.market.to_owned(),
                price: order.price,
                quantity: order.quantity,
            };
            ledger.totals.orders_placed += 1;
            keep_latest(
                &mut ledger.orders,
                placed,
                call.gateway.config.ledger_capacity,
            );
        }
        Err(_) => {}
    }
    result
}

pub fn place(call: &mut Call) -> Handled {
    let placement = submit(call, call.body()?)?;
    Ok(Reply::json(
        if placement.replayed { 200 } else { 201 },
        Placed::from(placement),
    ))
}

pub fn place_batch(call: &mut Call) -> Handled {
    let requests: Vec<OrderRequest> = call.body()?;
    let item = |request| match submit(call, request) {
        Ok(placement) => BatchItem::Ok(Box::new(placement.into())),
        Err(rejection) => BatchItem::Err {
            error: rejection.code,
            message: rejection.message,
        },
    };
    Ok(Reply::json(
        201,
        requests.into_iter().map(item).collect::<Vec<_>>(),
    ))
}

pub fn preview(call: &mut Call) -> Handled {
    let request = call.body()?;
    let equity = call.account().balance();
    let exchange = &mut call.gateway.exchange;
    let (mut notional, mut vwap) = (Decimal::ZERO, None);
    let draft = exchange.draft(call.caller.account, request, call.now.ms);
    if let Ok(order) = &draft {
        let touch = exchange.market(order.market)?.touch(order.side);
        vwap = order.crosses(touch).then_some(touch);
        notional = vwap.or(order.price).unwrap_or(touch) * order.quantity;
    }
    ok(json!({
        "accepted": draft.is_ok(), "reject_reason": draft.err().map(|rejection| rejection.code),
        "required_initial_margin": notional * INITIAL_MARGIN, "projected_post_trade_equity": equity,
        "projected_post_trade_liquidation_price": null, "expected_fill_vwap": vwap, "projected_fees": "0",
        "projected_post_trade_leverage": notional.checked_div(equity).unwrap_or_default().round_dp(8),
    }))
}

/// The market and the order that a request names.
fn named(call: &Call) -> Result<(String, Uuid), Rejection> {
    let market = call
        .request
        .parameter("market_id")
        .ok_or(Rejection::invalid("InvalidQuery", "market_id is required"))?;
    Ok((
        market,
        call.parameter.parse().map_err(|_| Rejection::NO_ORDER)?,
    ))
}

fn resting(call: &mut Call) -> Result<Order, Rejection> {
    let (market, id) = named(call)?;
    call.gateway
        .exchange
        .resting(call.caller.account, &market, id)
}

pub fn cancel(call: &mut Call) -> Handled {
    let order = resting(call)?;
    ok(call.gateway.exchange.cancel(order, "User", call.now.ms))
}

/// An empty `market_id` counts as none: the widest reading, which a client must never invite.
pub fn cancel_all(call: &mut Call) -> Handled {
    let market = call
        .request
        .parameter("market_id")
        .filter(|market| !market.is_empty());
    ok(call.gateway.exchange.cancel_all(
        call.caller.account,
        market.as_deref(),
        "User",
        call.now.ms,
    ))
}

pub fn amend(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    struct Amendment {
        price: Option<Amount>,
        size: Option<Amount>,
    }
    let Amendment { price, size } = call.body()?;
    let order = resting(call)?;
    ok(call.gateway.exchange.amend(
        order,
        price.map(|price| price.0),
        size.map(|size| size.0),
        call.now.ms,
    )?)
}

pub fn fetch(call: &mut Call) -> Handled {
    let (market, id) = named(call)?;
    let account = &*call.account();
    let order = account
        .open
        .get(&id)
        .or_else(|| account.finished.newest_first().find(|order| order.id == id));
    ok(order
        .filter(|order| order.market == market)
        .ok_or(Rejection::NO_ORDER)?)
}

pub fn open(call: &mut Call) -> Handled {
    ok(call.account().open.values().collect::<Vec<_>>())
}

pub fn history(call: &mut Call) -> Handled {
    let request = call.request;
    Ok(call
        .account()
        .finished
        .page(request, 100, 500, |order| json!(order)))
}

pub fn fills(call: &mut Call) -> Handled {
    let request = call.request;
    Ok(call.account().fills.page(request, 100, 1000, Trade::fill))
}
