use nexusgen_sandbox::{Config, Sandbox};
use serde_json::{Value, json};

use crate::client::{BTC, Reply, isolate_margin, order, request, unmetered};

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
    let replaced = by_id("GET", old, BTC).call(&sandbox).json;
    assert_eq!(replaced["cancellation_reason"], "AmendReplace");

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
        ("price", json!("52500.5"), "PriceBandExceeded"),
        ("reduce_only", json!(true), "ReduceOnlyExceeded"),
        ("reduce_only", json!(null), "InvalidBody"),
        ("reduceOnly", json!(true), "InvalidBody"),
        ("stp", json!("Sometimes"), "InvalidBody"),
        ("trigger_price", json!(1), "InvalidBody"),
        ("order_type", json!("StopLimit"), "InvalidBody"),
        ("order_type", json!("TrailingStop"), "InvalidBody"),
        ("time_in_force", json!("PostOnly"), "WouldTakeLiquidity"),
    ] {
        let mut bad = order("Buy", "51000", None);
        bad[field] = value;
        assert_eq!(place(&sandbox, &bad).outcome(), (400, code), "{bad}");
    }
    let mixed = json!([order("Buy", "1.25", None), order("Buy", "48000", None)]);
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
    let taken = place(&sandbox, &order("Buy", "51000", None)).json;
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
            place(&sandbox, &order("Buy", "51000", None));
        }
    }
    ids.reverse();
    assert_eq!(json!(seen), json!(ids[..4999]));
    assert_eq!(
        (sandbox.arrivals().len(), sandbox.totals().arrivals),
        (3, 12)
    );
}

#[test]
fn a_limit_price_must_be_within_its_markets_band_of_the_mark() {
    let sandbox = Sandbox::with(unmetered());
    sandbox.move_price(BTC, 80_000.into());
    let refused = (400, "PriceBandExceeded");
    for (market, side, price, outcome) in [
        (BTC, "Buy", "50000", refused),
        (BTC, "Buy", "75999.5", refused),
        (BTC, "Buy", "76000", (201, "")),
        (BTC, "Sell", "84000", (201, "")),
        (BTC, "Sell", "84000.5", refused),
        ("ETH-USDX-PERP", "Buy", "2849.95", refused),
        ("SOL-USDX-PERP", "Buy", "138", (201, "")),
        ("SOL-USDX-PERP", "Buy", "137.99", refused),
    ] {
        let mut order = order(side, price, None);
        order["market_id"] = market.into();
        assert_eq!(place(&sandbox, &order).outcome(), outcome, "{order}");
    }
    let id = json!(sandbox.rest_orders(1)[0]);
    let amend = by_id("PATCH", &id, BTC).json(&json!({ "price": "1" }));
    assert_eq!(amend.call(&sandbox).outcome(), refused);
    assert_eq!(by_id("GET", &id, BTC).call(&sandbox).json["status"], "Open");
}

#[test]
fn a_reduce_only_order_never_grows_or_flips_a_position() {
    let sandbox = Sandbox::with(unmetered());
    place(&sandbox, &order("Buy", "51000", None));
    let reduce = |side, quantity: &str| {
        let mut order = order(side, "50100", None);
        (order["reduce_only"], order["quantity"]) = (true.into(), quantity.into());
        place(&sandbox, &order)
    };
    for (side, quantity) in [("Buy", "0.5"), ("Sell", "1.001")] {
        assert_eq!(
            reduce(side, quantity).outcome(),
            (400, "ReduceOnlyExceeded")
        );
    }
    let ids = [(); 3].map(|()| reduce("Sell", "0.6").json["order"]["id"].take());
    sandbox.move_price(BTC, 50_200.into());
    let ends = ids.map(|id| {
        let order = by_id("GET", &id, BTC).call(&sandbox).json;
        json!([order["status"], order["filled"]])
    });
    assert_eq!(
        json!(ends),
        json!([["Filled", "0.6"], ["Expired", "0.4"], ["Expired", "0"]])
    );
    assert_eq!(request("GET /positions").call(&sandbox).json, json!([]));
}

#[test]
fn a_body_that_is_not_understood_is_refused_and_does_nothing() {
    let sandbox = Sandbox::with(unmetered());
    let amend = format!(
        "PATCH /orders/{}?market_id={BTC}",
        sandbox.rest_orders(1)[0]
    );
    let mut misspelt = order("Buy", "48000", None);
    misspelt["postOnly"] = true.into();
    let batch = json!([order("Buy", "48000", None), misspelt]).to_string();
    for (line, body) in [
        ("POST /orders/batch", &*batch),
        (&amend, r#"{"price":"48001","quantity":"2"}"#),
        (&amend, r#"["48001","2"]"#),
        ("DELETE /orders", r#"{"market_id":"ETH-USDX-PERP"}"#),
        ("POST /account/credit", r#"{"amount":"1""#),
        ("POST /account/credit", r#"{"amuont":"1"}"#),
        ("POST /deposits", r#"{"amount":"1","asset":"BTC"}"#),
    ] {
        let mut sent = request(line);
        sent.body = body.into();
        assert_eq!(
            sent.call(&sandbox).outcome(),
            (400, "InvalidBody"),
            "{line} {body}"
        );
    }
    assert_eq!(sandbox.open_orders().len(), 1);
    assert_eq!(request("GET /deposits").call(&sandbox).json, json!([]));
}

#[test]
fn client_order_id_in_a_request_is_ignored() {
    let sandbox = Sandbox::with(unmetered());
    let mut bid = order("Buy", "48000", None);
    bid["client_order_id"] = "a".into();
    for reply in [place(&sandbox, &bid), place(&sandbox, &bid)] {
        assert_eq!(
            (reply.status, &reply.json["order"]["clientOrderId"]),
            (201, &Value::Null)
        );
    }
}

#[test]
fn the_margin_mode_is_the_accounts_and_converts_no_open_position() {
    let sandbox = Sandbox::with(unmetered());
    let add_margin = || {
        let body = json!({ "market_id": BTC, "amount": "10", "direction": "add" });
        request("POST /account/margin").json(&body).call(&sandbox)
    };
    place(&sandbox, &order("Buy", "51000", None));
    isolate_margin("ETH-USDX-PERP").call(&sandbox);
    assert_eq!(add_margin().outcome(), (400, "MarginModeNotIsolated"));
    place(&sandbox, &order("Sell", "49000", None));
    assert_eq!(add_margin().outcome(), (404, "NoOpenPosition"));
    place(&sandbox, &order("Buy", "51000", None));
    assert_eq!(add_margin().json["allocated_margin"], "10");
}
