//! The trading helpers, with the sandbox's ledger as judge.

use std::time::Duration;

use futures_util::future::join_all;
use nexus_client::ws::{Channel, Payload, Update};
use nexus_client::{BrokenRule, Client, ErrorKind, Outcome, Rounding, StatusCode, Tier, types::*};
use nexusgen_sandbox::{Config, Fault, Sandbox};
use serde_json::json;

use crate::support::*;

fn number(text: &str) -> Decimal {
    text.parse().unwrap()
}

/// Runs `test` for every fault that leaves a call unanswered or oddly answered, each on a sandbox of its own.
///
/// On a busy machine the client may time out on any call, so a call that is not retried needs [`place`].
async fn under_each_fault(test: impl AsyncFn(&Sandbox, &Client, Fault)) {
    let stall = Duration::from_millis(1_500);
    let faults = [
        Fault::ResetBefore,
        Fault::ResetAfter,
        Fault::StallBefore(stall),
        Fault::StallAfter(stall),
        Fault::Hold,
        Fault::CutBody,
        Fault::BadGatewayBefore,
        Fault::BadGatewayAfter,
        Fault::GarbageHeaders,
        Fault::NotHttp,
        Fault::Oversized(1_000),
        Fault::Restart(Duration::from_millis(100)),
        Fault::reply(503, &[], "no healthy upstream"),
    ];
    join_all(faults.map(async |fault| {
        let timeout = match fault {
            Fault::StallBefore(_) | Fault::StallAfter(_) | Fault::Hold => Duration::from_secs(1),
            _ => LONG,
        };
        let sandbox = Sandbox::start();
        let client = builder(&sandbox).http(move |http| http.timeout(timeout));
        test(&sandbox, &client.build().unwrap(), fault).await;
    }))
    .await;
}

/// Places an order from another client, which has the usual timeout.
async fn place(sandbox: &Sandbox, order: &OrderRequest) -> Order {
    client(sandbox).create_order(order).await.unwrap().order
}

#[tokio::test]
async fn a_settled_order_is_placed_once_whether_it_rests_or_ends() {
    under_each_fault(async |sandbox, client, fault| {
        let taker = market_order(Side::Sell, Decimal::ONE);
        for (count, request, status) in [
            (1, bid(BTC), OrderStatus::Open),
            (2, taker, OrderStatus::Filled),
        ] {
            sandbox.inject("createOrder", fault.clone());
            let order = client.create_order(&request).settled().await;
            let order = order.unwrap_or_else(|error| panic!("{fault:?}: {error:?}"));
            sandbox.wait_until(|totals| totals.faults == count).await;
            let placed = sandbox.orders();
            assert_eq!(placed.len() as u64, count, "{fault:?}");
            let last = placed.last().unwrap();
            assert_eq!(
                (order.id, &order.client_order_id, order.status),
                (last.id, &last.client_id, status)
            );
            assert!(last.client_id.is_some());
        }
    })
    .await;
}

#[tokio::test]
async fn a_settled_amend_gives_the_one_replacement() {
    under_each_fault(async |sandbox, client, fault| {
        let mut resting = Vec::new();
        for request in [bid(BTC), bid(BTC).client_id("mine")] {
            let mut order = place(sandbox, &request).await;
            // The second amend goes back to a price that an ended order of the chain has too.
            for price in [48_001 + resting.len(), 48_000] {
                sandbox.inject("editOrder", fault.clone());
                let change = AmendOrderRequest::new().price(price.into());
                let amended = client.edit_order(order.id, BTC, &change).settled().await;
                order = amended.unwrap_or_else(|error| panic!("{fault:?}: {error:?}"));
                assert_eq!(order.price, change.price);
            }
            resting.push(order.id);
            assert_eq!(sandbox.open_orders(), resting, "{fault:?}");
        }
    })
    .await;
}

#[tokio::test]
async fn an_amend_of_an_order_that_filled_is_settled_as_refused() {
    let sandbox = Sandbox::start();
    let id = sandbox.rest_orders(1)[0];
    sandbox.fill(id, Decimal::ONE);
    sandbox.inject("editOrder", Fault::ResetBefore);
    let change = AmendOrderRequest::new().price(48_001.into());
    let error = client(&sandbox)
        .edit_order(id, BTC, &change)
        .settled()
        .await
        .unwrap_err();
    assert_eq!(error.outcome(), Outcome::Refused, "{error}");
}

#[tokio::test]
async fn an_ended_order_is_made_of_its_row_in_the_history_and_an_old_namesake_is_passed_over() {
    let sandbox = Sandbox::start();
    let row = |id: u128, at: u64| {
        json!([{
            "id": Uuid::from_u128(id), "market_id": BTC, "side": "buy", "order_type": "limit", "price": "48000", "size": "1",
            "filled_qty": "1", "status": "closed", "cancellation_reason": null, "clientOrderId": "a", "created_at_ms": at,
        }])
    };
    sandbox.inject("createOrder", Fault::ResetBefore);
    sandbox.inject(
        "createOrder",
        Fault::reply(400, &[], r#"{"code":"InsufficientMargin"}"#),
    );
    for page in [row(1, 1), row(2, u64::from(u32::MAX) * 1_000)] {
        sandbox.inject(
            "fetchOrderHistory",
            Fault::reply(200, &[], page.to_string()),
        );
    }
    let order = client(&sandbox)
        .create_order(&bid(BTC).client_id("a"))
        .settled()
        .await
        .unwrap();
    assert_eq!(
        (order.id, order.status, order.time_in_force),
        (Uuid::from_u128(2), OrderStatus::Filled, TimeInForce::Gtc)
    );
}

#[tokio::test]
async fn a_refusal_or_a_redirect_is_passed_on_by_every_helper() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let error = client
        .create_order(&bid(BTC).price(Decimal::ONE))
        .settled()
        .await
        .unwrap_err();
    assert_eq!(
        (error.outcome(), error.code()),
        (Outcome::Refused, Some("PriceBandExceeded"))
    );
    sandbox.inject("cancelAllOrders", Fault::reply(401, &[], "{}"));
    let error = client.cancel_until_empty().await.unwrap_err();
    assert_eq!(error.status(), Some(StatusCode::UNAUTHORIZED));
    let error = client.cancel_until_empty().market_id("").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);

    for operation in [
        "createOrder",
        "cancelAllOrders",
        "fetchOpenOrders",
        "setCancelOnDisconnect",
    ] {
        sandbox.inject(operation, Fault::Redirect);
    }
    assert!(client.preflight().await.is_err());
    assert!(client.dead_mans_switch(LONG).await.is_err());
    let placed = client.create_order(&bid(BTC)).settled().await;
    assert_eq!(sandbox.orders().len(), usize::from(placed.is_ok()));
    client.cancel_until_empty().await.unwrap();
    assert!(sandbox.open_orders().is_empty());
    assert!(
        sandbox
            .arrivals()
            .iter()
            .all(|it| it.target != "/redirected")
    );
}

#[tokio::test]
async fn cancelling_until_empty_leaves_nothing() {
    under_each_fault(async |sandbox, client, fault| {
        sandbox.rest_orders(3);
        let other = place(sandbox, &bid(ETH)).await.id;
        sandbox.inject("cancelAllOrders", fault.clone());
        sandbox.inject("fetchOpenOrders", fault.clone());
        client.cancel_until_empty().market_id(BTC).await.unwrap();
        assert_eq!(sandbox.open_orders(), [other], "{fault:?}");

        // A cancel-all that misses a market still answers 200.
        sandbox.inject("cancelAllOrders", Fault::reply(200, &[], "[]"));
        client.cancel_until_empty().await.unwrap();
        assert!(sandbox.open_orders().is_empty(), "{fault:?}");
    })
    .await;
}

#[tokio::test]
async fn preflight_takes_no_fault_for_a_wrong_clock() {
    under_each_fault(async |sandbox, client, fault| {
        sandbox.inject("fetchRateLimitStatus", fault.clone());
        sandbox.inject("fetchOpenOrders", fault.clone());
        let report = client.preflight().await.unwrap();
        assert_eq!(
            report.clock_skew.unwrap_or_default(),
            Duration::ZERO,
            "{fault:?}"
        );
    })
    .await;
}

#[tokio::test]
async fn preflight_reports_what_it_finds_and_fails_on_what_is_unsafe() {
    let (tier, indexer_lag_ms) = (nexusgen_sandbox::Tier::MarketMaker, Some(250));
    let sandbox = Sandbox::with(Config {
        tier,
        indexer_lag_ms,
        ..Config::default()
    });
    let client = client(&sandbox);
    let report = client.preflight().await.unwrap();
    assert_eq!(
        (report.tier, report.indexer_lag, report.api_version),
        (Tier::MarketMaker, Some(Duration::from_millis(250)), "0.8.1")
    );

    for (skew, lag, said) in [
        (20_000, 0, "clock"),
        (-20_000, 0, "clock"),
        (90_000, 0, "clock"),
        (0, 12_000_000, "behind"),
    ] {
        sandbox
            .configure(|config| (config.clock_skew_ms, config.indexer_lag_ms) = (skew, Some(lag)));
        let error = client.preflight().await.unwrap_err();
        assert!(error.to_string().contains(said), "{error}");
    }
    let too_old = Fault::reply(426, &[], r#"{"code":"api_version_unsupported"}"#);
    sandbox.inject("fetchOpenOrders", too_old);
    assert_eq!(
        client.preflight().await.unwrap_err().code(),
        Some("api_version_unsupported")
    );
}

#[tokio::test]
async fn a_switch_arms_and_lets_go_of_its_socket_when_dropped() {
    under_each_fault(async |sandbox, client, fault| {
        sandbox.configure(|config| config.sockets.grace = Some(Duration::from_millis(100)));
        for operation in ["setCancelOnDisconnect", "createWsToken"] {
            sandbox.inject(operation, fault.clone());
        }
        let switch = client.dead_mans_switch(LONG).await;
        let switch = switch.unwrap_or_else(|error| panic!("{fault:?}: {error:?}"));
        sandbox.rest_orders(2);
        assert!(switch.feed());
        assert_eq!(sandbox.totals().sockets.open, 1, "{fault:?}");
        drop(switch);
        until(|| sandbox.open_orders().is_empty()).await;
        assert!(sandbox.arrivals_of("cancelAllOrders").is_empty());
    })
    .await;
}

#[tokio::test]
async fn a_strategy_that_blocks_its_runtime_loses_its_orders_though_it_has_another_socket() {
    for credentials in [hmac, agent] {
        let sandbox = Sandbox::start();
        let client = anonymous(&sandbox)
            .credentials(credentials(&sandbox))
            .build()
            .unwrap();
        let _account = client.connect_web_socket([Channel::Fills]).await.unwrap();
        let switch = client
            .dead_mans_switch(Duration::from_secs(1))
            .await
            .unwrap();
        // This order holds the agent's key, on the runtime that is about to be blocked.
        sandbox.inject("createOrder", Fault::Hold);
        tokio::spawn(client.create_order(&bid(BTC)).into_future());
        until(|| (switch.feed(), sandbox.orders().len()).1 == 1).await;
        client.block_on(until(|| {
            sandbox.open_orders().is_empty() && sandbox.totals().sockets.open == 1
        }));

        assert!(!switch.feed());
        until(|| (switch.feed(), sandbox.totals().sockets.open).1 == 2).await;
    }
}

#[tokio::test]
async fn a_strategy_that_panics_loses_its_orders_though_its_process_has_another_socket() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let _account = client.connect_web_socket([Channel::Fills]).await.unwrap();
    let switch = client.dead_mans_switch(10 * LONG).await.unwrap();
    sandbox.rest_orders(2);
    let strategy = tokio::spawn(async move {
        let _switch = switch;
        panic!("a bug in the strategy");
    });
    assert!(strategy.await.is_err());
    until(|| sandbox.open_orders().is_empty() && sandbox.totals().sockets.open == 1).await;
}

#[tokio::test]
async fn a_switch_that_would_protect_nothing_is_an_error() {
    let sandbox = Sandbox::start();
    sandbox.configure(|config| config.sockets.grace = None);
    let error = client(&sandbox).dead_mans_switch(LONG).await.unwrap_err();
    assert!(error.to_string().contains("not active"), "{error}");
    assert_eq!(sandbox.totals().sockets.connections, 0);
}

#[test]
fn rounding_goes_the_way_that_it_is_told() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let market = client.block_on(client.fetch_markets()).unwrap().remove(0);
    let most = Decimal::MAX.to_string();
    for (price, wanted) in [
        ("100.2", ["100", "100.5", "100"]),
        ("100.25", ["100", "100.5", "100.5"]),
        ("100.50000", ["100.5"; 3]),
        ("-0.2", ["-0.5", "0", "0"]),
        ("0.4999999999999999999999999999", ["0", "0.5", "0.5"]),
        (&most, [&most; 3]),
    ] {
        let ways = [Rounding::Down, Rounding::Up, Rounding::Nearest];
        assert_eq!(
            ways.map(|way| market.round_price(number(price), way).to_string()),
            wanted,
            "{price}"
        );
    }
    assert_eq!(
        market.round_size(number("0.0129"), Rounding::Down),
        number("0.012")
    );
}

#[tokio::test]
async fn a_market_refuses_exactly_the_orders_that_the_exchange_does() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let (mut market, mark) = (
        client.fetch_markets().await.unwrap().remove(0),
        number("50000"),
    );
    for (price, size, broken) in [
        ("47500", "100", None),
        ("52500", "0.001", None),
        ("48000.25", "1", Some(BrokenRule::Tick(number("0.5")))),
        ("0", "1", Some(BrokenRule::Tick(number("0.5")))),
        ("48000", "0.0015", Some(BrokenRule::Lot(number("0.001")))),
        ("48000", "0", Some(BrokenRule::Lot(number("0.001")))),
        ("48000", "100.001", Some(BrokenRule::MaxSize(number("100")))),
        ("47499.5", "1", Some(BrokenRule::PriceBand(number("500")))),
        ("52500.5", "1", Some(BrokenRule::PriceBand(number("500")))),
    ] {
        let order = OrderRequest {
            quantity: number(size),
            ..bid(BTC).price(number(price))
        };
        assert_eq!(
            market.check(&order, mark).err(),
            broken,
            "{size} at {price}"
        );
        assert_eq!(
            client.create_order(&order).await.is_ok(),
            broken.is_none(),
            "{size} at {price}"
        );
    }
    assert_eq!(market.check(&bid(ETH), mark), Err(BrokenRule::Market));
    market.min_order_size = Decimal::TWO;
    assert_eq!(
        market.check(&bid(BTC), mark),
        Err(BrokenRule::MinSize(Decimal::TWO))
    );
}

#[tokio::test]
async fn a_fill_compares_with_its_order_and_a_short_position_is_negative() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let sale = market_order(Side::Sell, Decimal::TWO);
    let order = client.create_order(&sale).settled().await.unwrap();
    let fill = client.fetch_fills().await.unwrap().remove(0);
    assert_eq!(fill.order_id, order.id);
    assert_eq!(fill.side, order.side);
    assert_ne!(Side::Buy, fill.side);
    assert_eq!(
        client.fetch_positions().await.unwrap()[0].signed_size(),
        Some(-Decimal::TWO)
    );

    let made = Update::new(Channel::Fills, 7, &json!({ "Fill": fill }).to_string());
    assert!(matches!(made.payload, Payload::Json(json) if json.parse::<Fill>().unwrap() == fill));
}

#[tokio::test]
async fn a_switch_that_has_lost_its_socket_for_the_grace_period_says_so() {
    let sandbox = Sandbox::start();
    sandbox.configure(|config| config.sockets.grace = Some(Duration::from_secs(1)));
    let switch = client(&sandbox).dead_mans_switch(LONG).await.unwrap();
    assert!(switch.feed());
    drop(sandbox);
    until(|| !switch.feed()).await;
}

#[test]
fn a_task_that_was_spawned_inside_block_on_can_block_too() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let inner = client.clone();
    let task = async move { inner.block_on(inner.fetch_markets()) };
    let markets = client.block_on(async { tokio::spawn(task).await });
    assert_eq!(markets.unwrap().unwrap().len(), 3);
}
