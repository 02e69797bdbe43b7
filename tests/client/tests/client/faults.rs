//! What the client reports when things break, against what the sandbox's ledger shows.

use std::time::Duration;

use futures_util::future::join_all;
use nexus_client::{Client, Error, ErrorKind, Outcome, types::*};
use nexusgen_sandbox::{Config, Delay, Fault, RandomFault, Sandbox, Tier};

use crate::support::*;

fn outcome<T>(result: Result<T, Error>) -> Option<Outcome> {
    result.err().map(|error| error.outcome())
}

#[tokio::test]
async fn a_write_that_may_have_arrived_is_never_resent() {
    let unknown = Some(Outcome::Unknown);
    let faults = [
        (Fault::ResetBefore, unknown, 0),
        (Fault::ResetAfter, unknown, 1),
        (Fault::CutBody, unknown, 1),
        (Fault::BadGatewayBefore, unknown, 0),
        (Fault::BadGatewayAfter, unknown, 1),
        (Fault::NotHttp, unknown, 1),
        (Fault::Restart(Duration::ZERO), unknown, 1),
        (Fault::Oversized(200_000), unknown, 1),
        (Fault::reply(408, &[], ""), unknown, 0),
        (
            Fault::reply(409, &[], r#"{"code":"DuplicateClientId"}"#),
            unknown,
            0,
        ),
        (Fault::GarbageHeaders, None, 1),
        (Fault::Redirect, Some(Outcome::Refused), 0),
        (Fault::reply(201, &[], "{}"), Some(Outcome::Accepted), 0),
    ];
    join_all(faults.map(|(fault, want, placed)| async move {
        let sandbox = Sandbox::start();
        let client = builder(&sandbox).max_reply_bytes(100_000).build().unwrap();
        sandbox.inject("createOrder", fault.clone());
        assert_eq!(
            outcome(client.create_order(&bid(BTC)).await),
            want,
            "{fault:?}"
        );
        until(|| !sandbox.arrivals_of("createOrder").is_empty()).await;
        let sent = sandbox
            .arrivals()
            .iter()
            .filter(|arrival| arrival.operation != "fetchRateLimitStatus")
            .count();
        assert_eq!((sent, sandbox.orders().len()), (1, placed), "{fault:?}");
    }))
    .await;
}

#[tokio::test]
async fn a_write_that_times_out_is_never_resent() {
    let sandbox = Sandbox::start();
    // Its wait outlasts its timeout, so there would be time to send it again.
    let client = builder(&sandbox).max_wait(10 * LONG);
    let client = client.http(|http| http.timeout(LONG)).build().unwrap();
    sandbox.inject("createOrder", Fault::Hold);
    let order = tokio::spawn(client.create_order(&bid(BTC)).into_future());
    until(|| sandbox.orders().len() == 1).await;
    skip(LONG).await;
    assert_eq!(outcome(order.await.unwrap()), Some(Outcome::Unknown));
    assert_eq!(sandbox.arrivals_of("createOrder").len(), 1);
}

#[tokio::test]
async fn reads_and_cancels_by_id_are_retried() {
    let sandbox = Sandbox::start();
    let (client, ids) = (client(&sandbox), sandbox.rest_orders(2));
    for fault in [Fault::ResetAfter, Fault::CutBody, Fault::BadGatewayBefore] {
        sandbox.inject("fetchOpenOrders", fault);
    }
    assert_eq!(client.fetch_open_orders().await.unwrap().len(), 2);

    sandbox.inject("cancelOrder", Fault::ResetBefore);
    assert_eq!(client.cancel_order(ids[0], BTC).await.unwrap().id, ids[0]);

    sandbox.inject("cancelOrder", Fault::BadGatewayAfter);
    let gone = client.cancel_order(ids[1], BTC).await.unwrap_err();
    assert_eq!(
        (gone.code(), gone.outcome()),
        (Some("OrderNotFound"), Outcome::Unknown)
    );
}

#[tokio::test]
async fn a_cancel_all_and_the_setting_of_cancel_on_disconnect_are_retried() {
    let sandbox = Sandbox::start();
    let (client, resting) = (client(&sandbox), sandbox.rest_orders(2));
    for fault in [Fault::BadGatewayBefore, Fault::ResetBefore] {
        sandbox.inject("cancelAllOrders", fault.clone());
        sandbox.inject("setCancelOnDisconnect", fault);
    }
    assert_eq!(
        client.cancel_all_orders().await.unwrap().len(),
        resting.len()
    );
    let on = SetCancelOnDisconnectRequest::new(true);
    assert!(client.set_cancel_on_disconnect(&on).await.unwrap().enabled);
}

#[tokio::test]
async fn an_order_that_finds_no_server_is_never_sent() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    sandbox.restart(Duration::from_secs(600));
    let error = client
        .create_order(&bid(BTC))
        .max_wait(LONG)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::Transport, Outcome::NeverSent)
    );
    sandbox.restart(Duration::ZERO);
    client.create_order(&bid(BTC)).await.unwrap();
    assert_eq!(sandbox.orders().len(), 1);
}

#[tokio::test]
async fn final_answers_are_not_retried_and_keep_what_the_server_said() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    for (status, body, code) in [
        (401, r#"{"code":"UNAUTHORIZED"}"#, Some("UNAUTHORIZED")),
        (
            403,
            r#"{"error":"credits_frozen","message":"m"}"#,
            Some("credits_frozen"),
        ),
        (
            426,
            r#"{"error":{"code":"api_version_unsupported"}}"#,
            Some("api_version_unsupported"),
        ),
        (404, "<html>Not here</html>", None),
    ] {
        sandbox.inject(
            "fetchPositions",
            Fault::reply(status, &[("x-request-id", "r-1")], body),
        );
        let error = client.fetch_positions().await.unwrap_err();
        let kept = (
            error.status().unwrap().as_u16(),
            error.code(),
            error.request_id(),
            error.body(),
        );
        assert_eq!(kept, (status, code, Some("r-1"), Some(body.as_bytes())));
    }
    assert_eq!(sandbox.arrivals_of("fetchPositions").len(), 4);
}

#[tokio::test]
async fn a_decode_error_names_the_field() {
    let sandbox = Sandbox::start();
    sandbox.inject(
        "fetchOpenOrders",
        Fault::reply(200, &[], r#"[{"amount":true}]"#),
    );
    let error = client(&sandbox).fetch_open_orders().await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Decode && error.to_string().contains("[0].amount"),
        "{error}"
    );
}

#[tokio::test]
async fn a_401_from_a_skewed_clock_says_so() {
    let sandbox = Sandbox::with(Config {
        clock_skew_ms: 120_000,
        ..Config::default()
    });
    let error = client(&sandbox).fetch_positions().await.unwrap_err();
    assert!(error.to_string().contains("clock skew"), "{error}");
}

async fn place_many(client: &Client, ids: std::ops::Range<u32>) -> Vec<(String, Option<Outcome>)> {
    let place = async |id: String| {
        let result = client.create_order(&bid(BTC).client_id(&id)).await;
        (id, outcome(result))
    };
    join_all(ids.map(|id| place(id.to_string()))).await
}

#[tokio::test]
async fn under_random_faults_and_restarts_every_report_agrees_with_the_ledger() {
    let config = Config {
        tier: Tier::MarketMaker,
        delay: Delay::millis(0, 10),
        faults: RandomFault::mix(0.3),
        ..Config::default()
    };
    let sandbox = Sandbox::with(config);
    let client = builder(&sandbox)
        .max_in_flight(20)
        .max_wait(LONG)
        .http(|http| http.timeout(Duration::from_millis(400)))
        .build()
        .unwrap();
    let restarts = async {
        for placed in [100, 250] {
            until(|| sandbox.totals().arrivals > placed).await;
            sandbox.restart(Duration::from_millis(200));
        }
    };
    let (reports, ()) = tokio::join!(place_many(&client, 0..500), restarts);
    // A stalled request is processed after the client has given up on it, but before one that stalls later and longer.
    sandbox.inject(
        "fetchStatus",
        Fault::StallBefore(Duration::from_millis(510)),
    );
    crate::support::client(&sandbox)
        .fetch_status()
        .await
        .unwrap();

    let (arrivals, orders) = (sandbox.arrivals(), sandbox.orders());
    for (id, outcome) in &reports {
        let arrived = arrivals.iter().filter(|it| it.client_ids.contains(id));
        let placed = orders.iter().filter(|it| it.client_id.as_ref() == Some(id));
        let ledger = (arrived.count(), placed.count());
        let agrees = match outcome {
            None => ledger == (1, 1),
            Some(Outcome::NeverSent) => ledger == (0, 0),
            Some(Outcome::Unknown) => ledger.0 <= 1,
            Some(Outcome::Refused | Outcome::Accepted) => false,
        };
        assert!(
            agrees,
            "order {id}: reported {outcome:?}, arrived and placed {ledger:?}"
        );
    }
    assert!(
        reports.iter().any(|report| report.1.is_none())
            && reports
                .iter()
                .any(|report| report.1 == Some(Outcome::Unknown))
    );
    assert_eq!(
        (
            sandbox.totals().repeated_client_ids,
            sandbox.totals().refused()
        ),
        (0, 0)
    );
}
