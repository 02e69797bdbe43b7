//! Balances, positions, funds and account settings.

use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Call;
use crate::clock::DAY_MS;
use crate::exchange::market::{MAX_LEVERAGE, MAX_PRICE, float};
use crate::exchange::page::limit;
use crate::exchange::{Amount, Rejection};
use crate::reply::{Handled, Reply, ok};

const DAILY_CREDIT: Decimal = Decimal::from_parts(500, 0, 0, false, 0);
const FAUCET_AMOUNT: Decimal = Decimal::ONE_THOUSAND;

pub fn rate_limit(call: &mut Call) -> Handled {
    ok(call
        .gateway
        .meter
        .status(call.caller.payer, &call.gateway.config, call.now))
}

pub fn balances(call: &mut Call) -> Handled {
    let (account, markets) = call.gateway.exchange.portfolio(call.caller.account);
    ok(account.balances(markets))
}

pub fn summary(call: &mut Call) -> Handled {
    let (account, markets) = call.gateway.exchange.portfolio(call.caller.account);
    ok(account.summary(markets))
}

pub fn positions(call: &mut Call) -> Handled {
    let (account, markets) = call.gateway.exchange.portfolio(call.caller.account);
    ok(account.positions(markets))
}

pub fn state(call: &mut Call) -> Handled {
    let (account, markets) = call.gateway.exchange.portfolio(call.caller.account);
    ok(json!({ "summary": account.summary(markets), "positions": account.positions(markets) }))
}

pub fn closed_positions(call: &mut Call) -> Handled {
    let request = call.request;
    Ok(call
        .account()
        .closed_positions
        .page(request, 100, 200, Value::clone))
}

pub fn equity_history(call: &mut Call) -> Handled {
    let request = call.request;
    Ok(call.account().equity.page(request, 720, 720, Value::clone))
}

pub fn portfolio_history(call: &mut Call) -> Handled {
    let window = call
        .request
        .parameter("window")
        .unwrap_or_else(|| "day".to_owned());
    let cadence_ms = match window.as_str() {
        "day" => 300_000,
        "week" => 3_600_000,
        "month" | "all" => DAY_MS,
        _ => {
            return Err(Reply::error(
                400,
                "invalid_window",
                "window is one of day, week, month and all",
            ));
        }
    };
    let (equity, volume) = (
        float(call.account().balance()),
        float(call.account().volume),
    );
    let point =
        json!({ "timestamp_ms": call.now.ms, "equity": equity, "pnl": 0.0, "volume": volume });
    ok(json!({ "window": window, "cadence_ms": cadence_ms, "points": [point] }))
}

pub fn fees(call: &mut Call) -> Handled {
    ok(json!({
        "maker_fee_bps": 0, "taker_fee_bps": 0, "tier": "base", "schedule": "standard",
        "volume_30d": call.account().volume, "volume_30d_estimated": false, "discounts": [],
    }))
}

/// Markets trade at their index, so every payment is zero.
pub fn funding(call: &mut Call) -> Handled {
    let (account, markets) = call.gateway.exchange.portfolio(call.caller.account);
    let positions = account.positions(markets);
    let payment = |position: &Value| {
        json!({
            "symbol": position["symbol"], "amount": "0", "direction": "paid", "funding_rate": "0",
            "position_size": position["size"], "timestamp": call.now.ms,
        })
    };
    let payments: Vec<_> = positions
        .as_array()
        .into_iter()
        .flatten()
        .map(payment)
        .collect();
    Ok(Reply::json(200, payments).header("x-nexus-funding-truncated", false))
}

pub fn cancel_on_disconnect(call: &mut Call) -> Handled {
    let (enabled, grace) = (
        call.account().cancel_on_disconnect,
        call.gateway.config.sockets.grace,
    );
    let grace_secs = grace.map(|grace| grace.as_millis().div_ceil(1000) as u64);
    ok(
        json!({ "enabled": enabled, "active": enabled && grace.is_some(), "grace_secs": grace_secs }),
    )
}

pub fn set_cancel_on_disconnect(call: &mut Call) -> Handled {
    call.account().cancel_on_disconnect = super::decode(&call.request.json["enabled"])?;
    cancel_on_disconnect(call)
}

/// The market that the body names.
fn market(call: &Call) -> Result<&'static str, Rejection> {
    Ok(call
        .gateway
        .exchange
        .market(call.request.json["market_id"].as_str().unwrap_or_default())?
        .id)
}

/// The body's `amount`.
fn amount(call: &Call) -> Result<Decimal, Reply> {
    let Amount(amount) = super::decode(&call.request.json["amount"])?;
    if amount <= Decimal::ZERO || amount > MAX_PRICE {
        return Err(Reply::error(
            400,
            "InvalidAmount",
            "the amount must be above 0 and at most 1,000,000,000",
        ));
    }
    Ok(amount)
}

pub fn set_leverage(call: &mut Call) -> Handled {
    let leverage: u32 = super::decode(&call.request.json["leverage"])?;
    if !(1..=MAX_LEVERAGE).contains(&leverage) {
        return Err(Reply::error(
            400,
            "InvalidLeverage",
            "leverage is from 1 to 50",
        ));
    }
    ok(json!({ "market_id": market(call)?, "leverage": leverage }))
}

pub fn set_margin_mode(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Mode {
        Cross,
        Isolated,
    }
    let (market, mode) = (market(call)?, &call.request.json["margin_mode"]);
    call.account().is_isolated = matches!(super::decode(mode)?, Mode::Isolated);
    ok(json!({ "market_id": market, "margin_mode": mode }))
}

pub fn adjust_margin(call: &mut Call) -> Handled {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Direction {
        Add,
        Remove,
    }
    let change = match super::decode(&call.request.json["direction"])? {
        Direction::Add => amount(call)?,
        Direction::Remove => -amount(call)?,
    };
    let market = market(call)?;
    let account = call.account();
    let allocated = account.allocate(market, change)?;
    let collateral = account.collateral();
    ok(json!({ "market_id": market, "allocated_margin": allocated, "collateral": collateral }))
}

fn fund(call: &mut Call, kind: &str, amount: Decimal) {
    let (address, now_ms) = (call.caller.account, call.now.ms);
    let account = call.account();
    account.add_funds(amount, now_ms);
    account.funds.push(json!({
        "id": account.funds.count() + 1, "kind": kind, "address": address, "amount": amount, "currency": "USDX",
        "timestamp": now_ms, "status": "confirmed", "txid": null, "updated": now_ms,
    }));
}

pub fn deposit(call: &mut Call) -> Handled {
    if call
        .request
        .json
        .get("asset")
        .is_some_and(|asset| asset != "USDX")
    {
        return Err(Reply::error(400, "InvalidBody", "the only asset is USDX"));
    }
    fund(call, "deposit", amount(call)?);
    ok(json!({ "balance": call.account().balance() }))
}

pub fn deposits(call: &mut Call) -> Handled {
    let limit = limit(call.request, 100, 1000);
    ok(call
        .account()
        .funds
        .newest_first()
        .take(limit)
        .collect::<Vec<_>>())
}

pub fn deposit_target(call: &mut Call) -> Handled {
    ok(json!({ "account": call.caller.account }))
}

pub fn credit(call: &mut Call) -> Handled {
    let today = call.now.ms / DAY_MS;
    let (day, credited) = call.account().credited;
    let credited = if day == today {
        credited
    } else {
        Decimal::ZERO
    };
    let left = DAILY_CREDIT - credited;
    let amount = if call.request.json["amount"].is_null() {
        left
    } else {
        amount(call)?
    };
    if left.is_zero() || amount > left {
        let body = json!({
            "code": "daily_limit_exceeded", "message": "today's allowance does not cover that",
            "credited_today": credited, "daily_limit": DAILY_CREDIT,
        });
        return Err(Reply::json(429, body));
    }
    call.account().credited = (today, credited + amount);
    fund(call, "faucet", amount);
    ok(
        json!({ "amount": amount, "credited_today": credited + amount, "daily_limit": DAILY_CREDIT }),
    )
}

pub fn faucet(call: &mut Call) -> Handled {
    if call.now.ms < call.account().faucet_ready_at {
        return Err(Reply::error(
            429,
            "faucet_cooldown",
            "the faucet pays once a day",
        ));
    }
    call.account().faucet_ready_at = call.now.ms + DAY_MS;
    fund(call, "faucet", FAUCET_AMOUNT);
    ok(json!({ "amount": FAUCET_AMOUNT, "available_at_ms": call.now.ms + DAY_MS }))
}
