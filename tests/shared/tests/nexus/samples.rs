//! Every sample reply, served to the committed client's own method, decodes with its values intact.

use nexus_client::types::{
    AmendOrderRequest, Decimal, OrderRequest, OrderResult, OrderStatus, OrderType, Side,
    TimeInForce, Uuid,
};
use nexus_client::{Client, Error, ops};
use nexusgen_sandbox::{Fault, Sandbox};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{client, served};

const MARKET: &str = "BTC-USDX-PERP";

/// A name as served, and the names of API 0.8.1 that it stands for in one schema or another.
const RENAMED: &[(&str, &[&str])] = &[
    ("address", &["account"]),
    ("amount", &["quantity", "size"]),
    ("base", &["base_asset"]),
    ("currency", &["asset"]),
    ("entryPrice", &["entry_price"]),
    ("filled", &["filled_qty"]),
    ("fundingRate", &["funding_rate"]),
    ("id", &["market_id"]),
    ("initialMargin", &["margin_used"]),
    ("initialMargin_error", &["margin_used_error"]),
    ("lastPrice", &["exit_price"]),
    (
        "lastUpdateTimestamp",
        &["updated_at", "completed_at_ms", "closed_at_ms"],
    ),
    ("liquidationPrice", &["liquidation_price"]),
    ("liquidationPrice_error", &["liquidation_price_error"]),
    ("notional", &["notional_value"]),
    ("notional_error", &["notional_value_error"]),
    ("quote", &["quote_asset"]),
    ("realizedPnl", &["realized_pnl"]),
    ("symbol", &["market_id"]),
    ("timeInForce", &["time_in_force"]),
    ("timestamp", &["created_at", "created_at_ms"]),
    ("txid", &["tx_hash"]),
    ("type", &["order_type"]),
    ("unrealizedPnl", &["unrealized_pnl"]),
];

/// Order statuses that the sources spell in two ways, and that must be one variant.
const RESPELT: &[(&str, &str)] = &[
    ("open", "Open"),
    ("closed", "Filled"),
    ("canceled", "Cancelled"),
];

/// Asserts that every value of `sample` is in `decoded`, at the same place or under its name in 0.8.1.
pub fn assert_intact(sample: &Value, decoded: &impl Serialize, at: &str) {
    compare(sample, &serde_json::to_value(decoded).unwrap(), at);
}

fn compare(sample: &Value, kept: &Value, at: &str) {
    match sample {
        Value::Object(members) => {
            assert!(kept.is_object(), "{at}: {sample} became {kept}");
            for (key, value) in members {
                let old_names = RENAMED
                    .iter()
                    .filter(|(served, _)| served == key)
                    .flat_map(|(_, old)| *old);
                let found = kept
                    .get(key)
                    .or_else(|| old_names.into_iter().find_map(|old| kept.get(old)));
                compare(
                    value,
                    found.unwrap_or_else(|| panic!("{at}.{key} is lost")),
                    &format!("{at}.{key}"),
                );
            }
        }
        Value::Array(items) => {
            assert_eq!(kept.as_array().map(Vec::len), Some(items.len()), "{at}");
            for (index, item) in items.iter().enumerate() {
                compare(item, &kept[index], &format!("{at}[{index}]"));
            }
        }
        _ => {
            let same_number = number(sample).is_some() && number(sample) == number(kept);
            let respelt = at.ends_with(".status")
                && RESPELT
                    .iter()
                    .any(|(from, to)| sample == from && kept == to);
            assert!(
                sample == kept || same_number || respelt,
                "{at}: {sample} became {kept}"
            );
        }
    }
}

/// The exact value and its number of places, whether it is written in quotes or not.
fn number(value: &Value) -> Option<(Decimal, u32)> {
    let number = Decimal::from_str_exact(value.to_string().trim_matches('"')).ok()?;
    Some((number, number.scale()))
}

fn inject(sandbox: &Sandbox, operation: &str, sample: &Value) {
    let headers = sample["headers"].as_object().into_iter().flatten();
    let headers: Vec<_> = headers
        .map(|(name, value)| (name.as_str(), value.as_str().unwrap()))
        .collect();
    let body = sample["body"]
        .as_str()
        .map_or_else(|| sample["body"].to_string(), str::to_owned);
    let status = sample["status"].as_u64().unwrap().try_into().unwrap();
    sandbox.inject(operation, Fault::reply(status, &headers, body));
}

fn order() -> OrderRequest {
    OrderRequest::new(
        MARKET,
        Side::Buy,
        OrderType::Market,
        Decimal::ONE,
        TimeInForce::Ioc,
    )
}

/// Calls an operation, and encodes again what it decoded.
async fn call(client: &Client, operation: &str) -> Result<Value, Error> {
    let id = Uuid::nil();
    Ok(match operation {
        "cancelAllOrders" => json!(client.cancel_all_orders().await?),
        "cancelOrder" => json!(client.cancel_order(id, MARKET).await?),
        "createOrder" => json!(client.create_order(&order()).await?),
        "createOrdersBatch" => {
            let results = client.create_orders_batch(&[order(), order()]).await?;
            // An unknown variant would keep every value too.
            assert!(
                matches!(results[..], [OrderResult::Ok(_), OrderResult::Err(_)]),
                "{results:?}"
            );
            json!(results)
        }
        "editOrder" => json!(
            client
                .edit_order(id, MARKET, &AmendOrderRequest::new().size(Decimal::ONE))
                .await?
        ),
        "fetchAccountFees" => json!(client.fetch_account_fees().await?),
        "fetchAccountFunding" => json!(client.fetch_account_funding().await?),
        "fetchAccountState" => json!(client.fetch_account_state().await?),
        "fetchBalance" => json!(client.fetch_balance().await?),
        "fetchClosedPositions" => json!(client.fetch_closed_positions().await?),
        "fetchDeposits" => json!(client.fetch_deposits().await?),
        "fetchFills" => json!(client.fetch_fills().await?),
        "fetchFunding" => json!(client.fetch_funding(MARKET).await?),
        "fetchMarkets" => json!(client.fetch_markets().await?),
        "fetchOpenOrders" => json!(client.fetch_open_orders().await?),
        "fetchOrder" => json!(client.fetch_order(id, MARKET).await?),
        "fetchOrderHistory" => json!(client.fetch_order_history().await?),
        "fetchPortfolioHistory" => json!(client.fetch_portfolio_history().await?),
        "fetchPositions" => json!(client.fetch_positions().await?),
        "fetchRateLimitStatus" => json!(client.fetch_rate_limit_status().await?),
        other => panic!("there is a sample of {other}, and no call for it here"),
    })
}

#[tokio::test]
async fn every_reply_keeps_its_values() {
    let mut seen = 0;
    for (operation, samples) in served()["operations"].as_object().unwrap() {
        for sample in samples.as_array().unwrap() {
            let sandbox = Sandbox::start();
            inject(&sandbox, operation, sample);
            match call(&client(&sandbox), operation).await {
                Ok(kept) => compare(&sample["body"], &kept, operation),
                Err(error) => match ops::CreateOrderError::of(&error) {
                    Some(ops::CreateOrderError::Conflict(body)) => {
                        assert_intact(&sample["body"], &body, operation)
                    }
                    _ => panic!("{error:?}"),
                },
            }
            seen += 1;
        }
    }
    assert_eq!(seen, 29);
}

#[tokio::test]
async fn every_error_keeps_its_status_code_and_body() {
    let (served, mut seen) = (served(), 0);
    for (name, sample) in served["errors"].as_object().unwrap() {
        let sandbox = Sandbox::start();
        inject(&sandbox, "createOrder", sample);
        let error = client(&sandbox)
            .create_order(&order())
            .no_wait()
            .await
            .unwrap_err();

        let body = &sample["body"];
        let code = [&body["code"], &body["error"], &body["error"]["code"]]
            .into_iter()
            .find_map(Value::as_str);
        assert_eq!(
            (json!(error.status().unwrap().as_u16()), error.code()),
            (sample["status"].clone(), code),
            "{name}"
        );
        let text = body
            .as_str()
            .map_or_else(|| body.to_string(), str::to_owned);
        assert_eq!(error.body(), Some(text.as_bytes()), "{name}");
        seen += 1;
    }
    assert_eq!(seen, 12);
}

#[tokio::test]
async fn an_amended_order_may_come_wrapped_like_a_placed_one() {
    let sandbox = Sandbox::start();
    let wrapped = &served()["operations"]["createOrder"][1];
    inject(&sandbox, "editOrder", wrapped);
    let change = AmendOrderRequest::new().size(Decimal::ONE);
    let order = client(&sandbox)
        .edit_order(Uuid::nil(), MARKET, &change)
        .await
        .unwrap();
    assert_eq!(order.status, OrderStatus::PartiallyFilled);
    assert_intact(&wrapped["body"]["order"], &order, "editOrder");
}
