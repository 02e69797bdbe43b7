use nexusgen_sandbox::{Config, Sandbox};
use serde_json::{Value, json};

use crate::client::{BTC, Reply, order, request, unmetered};

fn place(sandbox: &Sandbox, order: &Value) -> Reply {
    request("POST /orders").json(order).call(sandbox)
}

fn by_id(method: &str, id: &Value, market: &str) -> crate::client::Request {
    request(&format!(
        "{method} /orders/{}?market_id={market}",
        id.as_str().unwrap()
    ))
}

#[test]
fn a_client_id_replays_while_its_order_rests_and_survives_an_amend() {
    let sandbox = Sandbox::with(unmetered());
    let bid = order("Buy", "49000", Some("a"));
    let (first, again) = (place(&sandbox, &bid), place(&sandbox, &bid));
    assert_eq!(
        (first.status, again.status, &again.json),
        (201, 200, &first.json)
    );

    let old = &first.json["order"]["id"];
    let amended = by_id("PATCH", old, BTC)
        .json(&json!({ "price": "49001" }))
        .call(&sandbox)
        .json;
    assert_ne!(&amended["id"], old);
    assert_eq!(
        json!([amended["price"], amended["clientOrderId"]]),
        json!(["49001", "a"])
    );
    assert_eq!(place(&sandbox, &bid).json["order"]["id"], amended["id"]);

    assert_eq!(
        by_id("DELETE", old, BTC).call(&sandbox).outcome(),
        (404, "OrderNotFound")
    );
    assert_eq!(
        by_id("DELETE", &amended["id"], "ETH-USDX-PERP")
            .call(&sandbox)
            .outcome(),
        (404, "OrderNotFound")
    );
    assert_eq!(
        by_id("DELETE", &amended["id"], BTC).call(&sandbox).json["status"],
        "Cancelled"
    );
    assert_eq!(place(&sandbox, &bid).outcome(), (409, "DuplicateClientId"));
    assert_eq!(
        (sandbox.orders().len(), sandbox.totals().repeated_client_ids),
        (1, 3)
    );
}

#[test]
fn bad_orders_are_rejected_alone_and_in_a_batch() {
    let sandbox = Sandbox::with(unmetered());
    for (field, value, code) in [
        ("market_id", json!("DOGE"), "InvalidMarket"),
        ("price", json!("1.25"), "InvalidTickSize"),
        (
            "price",
            json!("79228162514264337593543950335"),
            "InvalidTickSize",
        ),
        ("price", json!(1), "InvalidBody"),
        ("price", json!(null), "InvalidBody"),
        ("quantity", json!("0.0015"), "InvalidLotSize"),
        ("client_id", json!(""), "InvalidBody"),
        ("time_in_force", json!("PostOnly"), "WouldTakeLiquidity"),
    ] {
        let mut bad = order("Buy", "60000", None);
        bad[field] = value;
        assert_eq!(place(&sandbox, &bad).outcome(), (400, code), "{bad}");
    }
    let mixed = json!([order("Buy", "1.25", None), order("Buy", "1", None)]);
    let results = request("POST /orders/batch")
        .json(&mixed)
        .call(&sandbox)
        .json;
    assert_eq!(
        json!([results[0]["error"], results[1]["outcome"]]),
        json!(["InvalidTickSize", "ok"])
    );
    assert_eq!(sandbox.totals().orders_placed, 1);
}

#[test]
fn fills_open_and_close_a_position() {
    let sandbox = Sandbox::with(unmetered());
    let taken = place(&sandbox, &order("Buy", "60000", None)).json;
    assert_eq!(
        json!([taken["order"]["status"], taken["fills"][0]["price"]]),
        json!(["Filled", "50000.5"])
    );

    let ask = place(&sandbox, &order("Sell", "50100.5", None)).json["order"]["id"].clone();
    sandbox.fill(sandbox.open_orders()[0], "0.25".parse().unwrap());
    let partial = by_id("GET", &ask, BTC).call(&sandbox).json;
    assert_eq!(
        json!([partial["status"], partial["remaining"]]),
        json!(["PartiallyFilled", "0.75"])
    );
    assert_eq!(
        request("GET /positions").call(&sandbox).json[0]["size"],
        "0.75"
    );

    sandbox.move_price(BTC, 50_101.into());
    assert_eq!(request("GET /positions").call(&sandbox).json, json!([]));
    let gain = request("GET /positions/closed").call(&sandbox).json[0]["realizedPnl"].clone();
    assert_eq!(gain.as_str().unwrap().parse(), Ok(100.0));
}

#[test]
fn cancel_all_keeps_to_its_market() {
    let sandbox = Sandbox::with(unmetered());
    sandbox.rest_orders(3);
    let count = |line| request(line).call(&sandbox).json.as_array().unwrap().len();
    assert_eq!(count("DELETE /orders?market_id=ETH-USDX-PERP"), 0);
    assert_eq!(count("DELETE /orders?market_id=BTC%2DUSDX%2DPERP"), 3);
    assert_eq!(count("GET /orders"), 0);
}

#[test]
fn pages_cover_a_bounded_history_once_while_it_grows() {
    let sandbox = Sandbox::with(Config {
        ledger_capacity: 3,
        ..unmetered()
    });
    let mut ids = sandbox.rest_orders(5200);
    request("DELETE /orders").call(&sandbox);
    let (mut seen, mut cursor) = (Vec::new(), Some("malformed".to_owned()));
    while let Some(next) = cursor {
        let page = request(&format!("GET /orders/history?limit=9999&cursor={next}")).call(&sandbox);
        cursor = page.header("x-next-cursor").map(str::to_owned);
        seen.extend(
            page.json
                .as_array()
                .unwrap()
                .iter()
                .map(|order| order["id"].clone()),
        );
        if seen.len() == 500 {
            place(&sandbox, &order("Buy", "60000", None));
        }
    }
    ids.reverse();
    assert_eq!(json!(seen), json!(ids[..4999]));
    assert_eq!(
        (sandbox.arrivals().len(), sandbox.totals().arrivals),
        (3, 12)
    );
}
