//! Market data and the state of the service.

use serde_json::{Map, Value, json};

use super::Call;
use crate::auth::eth::CHAIN_ID;
use crate::exchange::market::{INITIAL_MARGIN, LOT, MAX_LEVERAGE, MAX_ORDER_SIZE, float};
use crate::exchange::page::limit;
use crate::exchange::{Market, Rejection, Trade};
use crate::reply::{Handled, ok};

const HOUR_MS: u64 = 3_600_000;
const MAINTENANCE_MARGIN: &str = "0.01";

fn named<'a>(call: &'a Call) -> Result<&'a Market, Rejection> {
    call.gateway
        .exchange
        .market(call.parameter)
        .map_err(|rejection| Rejection {
            status: 404,
            ..rejection
        })
}

fn each(call: &Call, show: impl Fn(&Market) -> Value) -> Handled {
    ok(call
        .gateway
        .exchange
        .markets
        .iter()
        .map(show)
        .collect::<Vec<_>>())
}

pub fn list(call: &mut Call) -> Handled {
    each(call, |market| {
        json!({
            "id": market.id, "base": market.id.split('-').next(), "quote": "USDX", "settle": "USDX",
            "type": "swap", "active": market.halt.is_none(), "lifecycle": "active", "contractSize": "1",
            "tick_size": market.tick, "lot_size": LOT, "min_order_size": LOT, "max_order_size": MAX_ORDER_SIZE,
            "initial_margin_rate": INITIAL_MARGIN, "maintenance_margin_rate": MAINTENANCE_MARGIN,
            "max_leverage": MAX_LEVERAGE, "marginModes": { "cross": true, "isolated": true },
            "funding_rate_cap": "0.001", "max_open_interest": "10000", "max_open_interest_notional": null,
            "maker_rebate_bps": 0, "taker_fee_bps": 0, "price_band_bps": market.band_bps,
        })
    })
}

fn trading_status(market: &Market) -> Value {
    let (reason, since) = market.halt.clone().unzip();
    json!({
        "market_id": market.id, "status": if market.halt.is_some() { "halted" } else { "active" },
        "halt_reason": reason, "halted_at": since, "adl_event_count": 0,
    })
}

pub fn status(call: &mut Call) -> Handled {
    ok(trading_status(named(call)?))
}

pub fn summaries(call: &mut Call) -> Handled {
    each(call, |market| {
        let mut summary = trading_status(market);
        summary["last_trade_price"] = json!(market.last_price());
        summary["volume_24h"] = json!(float(market.volume));
        summary["trade_count"] = json!(market.trades.count());
        summary["engine_mark_price"] = json!(float(market.mid));
        summary["tick_size"] = json!(market.tick);
        summary
    })
}

pub fn tickers(call: &mut Call) -> Handled {
    let markets = call.gateway.exchange.markets.iter();
    ok(markets
        .map(|market| (market.id.to_owned(), market.ticker(call.now.ms)))
        .collect::<Map<_, _>>())
}

pub fn ticker(call: &mut Call) -> Handled {
    ok(named(call)?.ticker(call.now.ms))
}

pub fn book(call: &mut Call) -> Handled {
    ok(named(call)?.book(call.now.ms))
}

pub fn trades(call: &mut Call) -> Handled {
    Ok(named(call)?
        .trades
        .page(call.request, 100, 1000, Trade::public))
}

/// Flat bars at the present price: the earliest from `startTime` if it is given, and otherwise the latest.
pub fn candles(call: &mut Call) -> Handled {
    let market = named(call)?;
    let step = match call.request.parameter("timeframe").as_deref() {
        Some("1s") => 1000,
        Some("5m") => 300_000,
        Some("1h") => HOUR_MS,
        _ => 60_000,
    };
    let time = |name| {
        call.request
            .parameter(name)
            .and_then(|text| text.parse::<u64>().ok())
    };
    let limit = limit(call.request, 200, 1000);
    let last = time("endTime").unwrap_or(u64::MAX).min(call.now.ms) / step;
    let first = time("startTime").map_or((last + 1).saturating_sub(limit as u64), |start| {
        start.div_ceil(step)
    });
    ok((first..=last)
        .take(limit)
        .map(|bar| market.candle(bar * step))
        .collect::<Vec<_>>())
}

pub fn funding(call: &mut Call) -> Handled {
    let price = named(call)?.mid;
    ok(json!([{
        "timestamp": call.now.ms / HOUR_MS * HOUR_MS, "fundingRate": "0", "premium_index": "0",
        "mark_price": price, "oracle_price": price,
    }]))
}

pub fn funding_samples(call: &mut Call) -> Handled {
    named(call)?;
    ok(json!([{ "timestamp": call.now.ms, "premium_index": "0" }]))
}

pub fn mark_price(call: &mut Call) -> Handled {
    let market = named(call)?;
    ok(json!({ "market_id": market.id, "mark_price": market.mid }))
}

pub fn risk(call: &mut Call) -> Handled {
    ok(json!({
        "market_id": named(call)?.id, "max_leverage": MAX_LEVERAGE,
        "initial_margin_rate": INITIAL_MARGIN, "maintenance_margin_rate": MAINTENANCE_MARGIN,
    }))
}

fn fill_count(call: &Call) -> u64 {
    call.gateway
        .exchange
        .markets
        .iter()
        .map(|market| market.trades.count())
        .sum()
}

pub fn stats(call: &mut Call) -> Handled {
    let fills = fill_count(call);
    ok(json!({
        "events_received": fills, "fills_total": fills, "liquidations_total": 0, "gap_count": 0,
        "connected": true, "last_event_ms": null, "uptime_seconds": call.now.uptime.as_secs(),
        "events_per_sec": 0.0, "health": "healthy", "highest_sequence_seen": fills,
    }))
}

pub fn stats_history(call: &mut Call) -> Handled {
    ok(json!([{ "timestamp": call.now.ms / 1000, "fills": fill_count(call) }]))
}

pub fn health(call: &mut Call) -> Handled {
    ok(json!({ "status": "ok", "timestamp_ms": call.now.ms, "services": {} }))
}

pub fn metadata(call: &mut Call) -> Handled {
    ok(json!({
        "current_api_version": "0.8.1", "min_api_version": "0.0.0", "network": call.gateway.config.network,
        "signing_domain": { "name": "Nexus Exchange", "version": "1", "chain_id": CHAIN_ID },
    }))
}
