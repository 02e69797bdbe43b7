use nexusgen_sandbox::{Bucket, Config, Sandbox, Tier};
use serde_json::json;

use crate::client::{Reply, now_ms, order, request, unmetered};

/// Places orders until one is refused, however slow the machine is.
fn refusal(sandbox: &Sandbox) -> Reply {
    let attempt = || {
        sandbox.drain(Bucket::Order);
        request("POST /orders")
            .json(&order("Buy", "48000", None))
            .call(sandbox)
    };
    std::iter::repeat_with(attempt)
        .take(100)
        .find(|reply| reply.status != 201)
        .unwrap()
}

#[test]
fn a_refusal_names_its_bucket_and_leaves_cancels_alone() {
    let sandbox = Sandbox::start();
    let before = now_ms() / 1000;
    let reply = refusal(&sandbox);
    let message = "Order placement rate limit exceeded";
    assert_eq!(
        reply.json,
        json!({ "code": "RATE_LIMIT_EXCEEDED", "message": message, "bucket": "order", "tier": "Pro" })
    );
    let headers = [
        "retry-after",
        "x-ratelimit-limit",
        "x-ratelimit-remaining",
        "x-ratelimit-bucket",
    ];
    assert_eq!(
        headers.map(|name| reply.header(name).unwrap()),
        ["1", "20", "0", "order"]
    );
    assert!(
        (before..=now_ms() / 1000 + 2)
            .contains(&reply.header("x-ratelimit-reset").unwrap().parse().unwrap())
    );

    let cancel = request("DELETE /orders").call(&sandbox);
    assert_eq!(
        headers.map(|name| cancel.header(name)),
        [None, Some("20"), Some("19"), Some("cancel")]
    );
    let totals = sandbox.totals();
    assert_eq!(
        (totals.order.refused, totals.refused(), totals.order.weight),
        (1, 1, totals.orders_placed)
    );

    sandbox.drain(Bucket::Order);
    sandbox.redeploy();
    assert_eq!(
        request("GET /account/rate-limit").call(&sandbox).json["buckets"]["order"]["remaining"],
        20
    );
}

#[test]
fn an_older_gateway_names_no_buckets() {
    let sandbox = Sandbox::with(Config {
        report_buckets: false,
        label_buckets: false,
        ..Config::default()
    });
    let status = request("GET /account/rate-limit").call(&sandbox);
    assert_eq!(
        status.json,
        json!({ "tier": "pro", "limit": 20, "remaining": 20, "reset_at_ms": 0 })
    );
    let reply = refusal(&sandbox);
    assert_eq!(
        (
            reply.status,
            reply.json.get("bucket"),
            reply.header("x-ratelimit-bucket")
        ),
        (429, None, None)
    );
}

#[test]
fn a_promotion_leaves_an_old_key_at_its_limit() {
    let sandbox = Sandbox::start();
    sandbox.set_tier(Tier::MarketMaker);
    let limits = |key| {
        let status = request("GET /account/rate-limit")
            .hmac(key)
            .send(&sandbox)
            .json;
        json!([
            status["tier"],
            status["limit"],
            status["buckets"]["order"]["limit"]
        ])
    };
    assert_eq!(limits(sandbox.key()), json!(["marketmaker", 20, 2000]));
    assert_eq!(
        limits(&sandbox.new_key(None)),
        json!(["marketmaker", 2000, 2000])
    );
}

#[test]
fn costs_follow_the_guide() {
    let sandbox = Sandbox::with(unmetered());
    let batch = |count| {
        request("POST /orders/batch").json(&json!(vec![order("Buy", "48000", None); count]))
    };
    for (sent, bucket, weight) in [
        (batch(39), Bucket::Order, 1),
        (batch(40), Bucket::Order, 2),
        (request("POST /orders/batch"), Bucket::Order, 1),
        (request("POST /orders/preview"), Bucket::Order, 1),
        (request("PATCH /api/v1/orders/x"), Bucket::Order, 1),
        (request("DELETE /api/v1/orders/x"), Bucket::Cancel, 1),
        (request("GET /orders"), Bucket::Request, 1),
        (request("GET /api/v1/orders/history"), Bucket::Request, 5),
        (
            request("GET /api/v1/account/rate-limit"),
            Bucket::Request,
            0,
        ),
        (request("GET /tickers"), Bucket::Ip, 1),
        (request("POST /auth/login"), Bucket::Login, 1),
    ] {
        sent.call(&sandbox);
        let arrival = sandbox.arrivals().pop().unwrap();
        assert_eq!(
            (arrival.bucket, arrival.weight),
            (Some(bucket), weight),
            "{}",
            arrival.target
        );
    }
}

#[test]
fn a_cap_is_a_429_but_not_a_refusal() {
    let sandbox = Sandbox::start();
    let credit = |amount| {
        request("POST /account/credit")
            .json(&json!({ "amount": amount }))
            .call(&sandbox)
    };
    assert_eq!(credit("500").status, 200);
    assert_eq!(credit("501").outcome(), (429, "daily_limit_exceeded"));
    assert_eq!(request("POST /faucet").call(&sandbox).status, 200);
    let cooldown = request("POST /faucet").call(&sandbox);
    assert_eq!(
        (cooldown.outcome(), cooldown.header("retry-after")),
        ((429, "faucet_cooldown"), None)
    );
    assert_eq!(sandbox.totals().refused(), 0);
}
