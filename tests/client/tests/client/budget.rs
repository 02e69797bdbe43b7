//! Pacing over real sockets. Its timing is tested in virtual time, by the limiter and in `simulation`.

use std::{collections::BTreeSet, future::IntoFuture, time::Duration};

use futures_util::{
    FutureExt,
    future::{join, join_all, join3},
};
use nexus_client::{
    Bucket, Client, Credentials, Error, ErrorKind, Outcome, ops, send_in_batches, types::*,
};
use nexusgen_sandbox::{self as sandbox, Config, Delay, Fault, Sandbox, Tier};

use crate::support::*;

async fn repeat<C: IntoFuture<Output = Result<T, Error>>, T>(times: usize, call: impl Fn() -> C) {
    for result in join_all((0..times).map(|_| call().into_future())).await {
        result.unwrap();
    }
}

fn limits(client: &Client) -> [u32; 3] {
    [Bucket::Request, Bucket::Order, Bucket::Cancel]
        .map(|bucket| client.budget(bucket).limit.unwrap())
}

#[tokio::test]
async fn no_tier_or_gateway_refuses_a_volley() {
    let jitter = Config {
        delay: Delay::millis(5, 45),
        ..Config::default()
    };
    let older = Config {
        report_buckets: false,
        label_buckets: false,
        ..jitter.clone()
    };
    let volleys = [
        (jitter.clone(), [20, 20, 20]),
        (
            Config {
                prefix: "/v1".into(),
                rate: Some(15),
                ..jitter.clone()
            },
            [15, 15, 15],
        ),
        (
            Config {
                tier: Tier::MarketMaker,
                key_limit: Some(20),
                ..jitter.clone()
            },
            [20, 2_000, 2_000],
        ),
        (
            Config {
                tier: Tier::Unlimited,
                ..jitter
            },
            [50, 50, 50],
        ),
        (
            Config {
                tier: Tier::MarketMaker,
                key_limit: Some(20),
                ..older.clone()
            },
            [20, 2_000, 2_000],
        ),
        (older, [20, 20, 20]),
    ];
    join_all(volleys.map(|(config, want)| async move {
        let sandbox = Sandbox::with(config.clone());
        let (client, order) = (client(&sandbox), bid(BTC));
        client.fetch_open_orders().await.unwrap();
        let cancels = repeat(30, || client.cancel_all_orders().market_id(ETH));
        join3(
            repeat(6, || client.fetch_fills()),
            repeat(30, || client.create_order(&order)),
            cancels,
        )
        .await;
        assert_eq!(
            (sandbox.totals().refused(), limits(&client)),
            (0, want),
            "{config:?}"
        );
    }))
    .await;
}

#[tokio::test]
async fn a_promotion_and_a_demotion_are_learnt_from_headers() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    client.fetch_open_orders().await.unwrap();
    for (tier, want) in [(Tier::MarketMaker, 2_000), (Tier::Pro, 20)] {
        sandbox.set_tier(tier);
        sandbox.redeploy();
        client.create_order(&bid(BTC)).await.unwrap();
        client.fetch_open_orders().await.unwrap();
        assert_eq!(limits(&client)[..2], [20, want], "the key stays at 20");
    }
}

#[tokio::test]
async fn a_429_is_retried_signed_afresh_and_pauses_only_its_bucket() {
    let sandbox = Sandbox::start();
    let client = anonymous(&sandbox)
        .credentials(agent(&sandbox))
        .build()
        .unwrap();
    let refusal = r#"{"code":"RATE_LIMIT_EXCEEDED","bucket":"order","tier":"Pro"}"#;
    sandbox.inject(
        "createOrder",
        Fault::reply(429, &[("retry-after", "1")], refusal),
    );
    let others = async {
        until(|| client.budget(Bucket::Order).refusals == 1).await;
        assert_eq!(
            client.budget(Bucket::Cancel).paused_for + client.budget(Bucket::Request).paused_for,
            Duration::ZERO
        );
    };
    join(client.create_order(&bid(BTC)).into_future(), others)
        .await
        .0
        .unwrap();
    let attempts = sandbox.arrivals_of("createOrder");
    assert!(attempts[1].nonce > attempts[0].nonce);
    assert_eq!(sandbox.orders().len(), 1);
}

#[tokio::test]
async fn a_429_that_cannot_be_waited_out_names_its_bucket_and_its_pause_is_capped() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let refusal = r#"{"code":"RATE_LIMIT_EXCEEDED","bucket":"order"}"#;
    sandbox.inject(
        "createOrder",
        Fault::reply(429, &[("retry-after", "86400")], refusal),
    );
    let error = client.create_order(&bid(BTC)).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome(), error.bucket()),
        (
            ErrorKind::RateLimited,
            Outcome::Refused,
            Some(Bucket::Order)
        )
    );
    assert!((1..=60).contains(&client.create_order(&bid(BTC)).expected_wait().as_secs()));
    let error = client.create_order(&bid(BTC)).no_wait().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::WaitExceeded, Outcome::NeverSent)
    );
    client.cancel_all_orders().no_wait().await.unwrap();
}

#[tokio::test]
async fn a_cap_is_an_error_and_pauses_nothing() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    client.claim_faucet().await.unwrap();
    sandbox.inject(
        "credit",
        Fault::reply(429, &[], r#"{"code":"daily_limit_exceeded"}"#),
    );
    for error in [
        client.claim_faucet().await.unwrap_err(),
        client.credit().await.unwrap_err(),
    ] {
        assert_eq!(
            (error.kind(), error.status().unwrap().as_u16()),
            (ErrorKind::Status, 429)
        );
    }
    assert_eq!(
        (
            client.budget(Bucket::Request).refusals,
            sandbox.arrivals_of("claimFaucet").len()
        ),
        (0, 2)
    );
}

#[tokio::test]
async fn stalled_orders_keep_no_connection_from_a_cancel() {
    let sandbox = Sandbox::start();
    let client = builder(&sandbox).max_in_flight(2).build().unwrap();
    (0..2).for_each(|_| sandbox.inject("createOrder", Fault::Hold));
    let cancel = async {
        until(|| sandbox.orders().len() == 2).await;
        client
            .cancel_order(sandbox.open_orders()[0], BTC)
            .no_wait()
            .await
            .unwrap();
        assert_eq!(client.budget(Bucket::Order).waiting, 3);
        sandbox.release();
    };
    join(repeat(5, || client.create_order(&bid(BTC))), cancel).await;
}

#[tokio::test]
async fn a_cancel_all_fails_the_waiting_orders_that_it_covers() {
    for (swept, survivors) in [(Some(BTC), vec![ETH, BTC]), (None, vec![BTC])] {
        let sandbox = Sandbox::start();
        let client = builder(&sandbox).max_in_flight(1).build().unwrap();
        let sibling = builder(&sandbox).share_owner(&client).build().unwrap();
        sandbox.inject("createOrder", Fault::Hold);
        let place = |market| tokio::spawn(client.create_order(&bid(market)).into_future());
        let (in_flight, btc, eth) = (place(BTC), place(BTC), place(ETH));
        let mixed = tokio::spawn(
            client
                .create_orders_batch(&[bid(ETH), bid(BTC)])
                .into_future(),
        );
        until(|| sandbox.orders().len() == 1).await;
        let cancel = sibling.cancel_all_orders();
        if let Some(market) = swept {
            cancel.market_id(market)
        } else {
            cancel
        }
        .await
        .unwrap();
        let later = place(BTC);
        for error in [
            btc.await.unwrap().unwrap_err(),
            mixed.await.unwrap().unwrap_err(),
        ] {
            assert_eq!(
                (error.kind(), error.outcome()),
                (ErrorKind::Superseded, Outcome::NeverSent)
            );
        }
        sandbox.release();
        let placed =
            [in_flight.await, eth.await, later.await].map(|result| result.unwrap().is_ok());
        assert_eq!(placed, [true, swept.is_some(), true]);
        assert_eq!(
            Vec::from_iter(sandbox.orders()[1..].iter().map(|order| &order.market)),
            survivors
        );
    }
}

#[tokio::test]
async fn keys_of_one_owner_share_when_told_and_cope_when_not() {
    join_all([true, false].map(|told| async move {
        let sandbox = Sandbox::start();
        let (first, key) = (client(&sandbox), sandbox.new_key(None));
        let second =
            anonymous(&sandbox).credentials(Credentials::hmac(key.id, key.secret).unwrap());
        let second = if told {
            second.share_owner(&first)
        } else {
            second
        }
        .build()
        .unwrap();
        join_all([&first, &second].map(|client| {
            join(
                repeat(20, || client.create_order(&bid(BTC))),
                repeat(3, || client.fetch_fills()),
            )
        }))
        .await;
        assert_eq!(sandbox.orders().len(), 40);
        assert!(!told || sandbox.totals().refused() == 0);
    }))
    .await;
}

#[tokio::test]
async fn a_long_list_goes_in_the_cheapest_batches_and_an_oversized_batch_goes_through() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let orders = Vec::from_iter((0..900).map(|n| bid(BTC).client_id(n.to_string())));
    let send = |batch| client.create_orders_batch(batch);
    let results = send_in_batches(&orders[..78], 50, ops::CreateOrdersBatch::weight, send).await;
    for (n, result) in results.into_iter().enumerate() {
        let OrderResult::Ok(placed) = result.unwrap() else {
            panic!("order {n} was rejected")
        };
        assert_eq!(placed.order.client_order_id, Some(n.to_string()));
    }
    assert_eq!(
        client
            .create_orders_batch(&orders[78..])
            .await
            .unwrap()
            .len(),
        822
    );
    let totals = sandbox.totals().bucket(sandbox::Bucket::Order);
    assert_eq!(
        (
            totals.weight,
            totals.refused,
            client.budget(Bucket::Order).weight_sent
        ),
        (22, 0, 22)
    );
}

#[tokio::test]
async fn no_order_outlives_a_cancel_all_that_it_overtook_on_the_wire() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let stall = Fault::StallBefore(Duration::from_millis(300));
    let resting = sandbox.rest_orders(1);
    for operation in ["createOrder", "createOrdersBatch"] {
        sandbox.inject(operation, stall.clone());
    }
    sandbox.inject("editOrder", Fault::Hold);
    let one = tokio::spawn(client.create_order(&bid(BTC)).into_future());
    let batch = tokio::spawn(
        client
            .create_orders_batch(&[bid(BTC), bid(ETH)])
            .into_future(),
    );
    let caught = tokio::spawn(
        client
            .edit_order(
                resting[0],
                BTC,
                &AmendOrderRequest::new().size(Decimal::TWO),
            )
            .into_future(),
    );
    until(|| !sandbox.arrivals_of("editOrder").is_empty()).await;
    let swept = client.cancel_all_orders().market_id(BTC).await.unwrap();
    let later = client.create_order(&bid(BTC)).await.unwrap();
    sandbox.release();
    one.await.unwrap().unwrap();
    caught.await.unwrap().unwrap();
    let OrderResult::Ok(eth) = &batch.await.unwrap().unwrap()[1] else {
        panic!("rejected")
    };
    assert_eq!(
        BTreeSet::from_iter(sandbox.open_orders()),
        BTreeSet::from([later.order.id, eth.order.id])
    );
    assert_eq!(swept.len() + sandbox.arrivals_of("cancelOrder").len(), 3);
}

#[tokio::test]
async fn a_cancel_all_goes_before_the_cancels_that_wait() {
    let sandbox = Sandbox::start();
    let client = builder(&sandbox).max_in_flight(1).build().unwrap();
    sandbox.inject("cancelOrder", Fault::Hold);
    let by_id = join_all(
        sandbox
            .rest_orders(3)
            .into_iter()
            .map(|id| client.cancel_order(id, BTC).into_future()),
    );
    let release = async {
        until(|| sandbox.open_orders().len() == 2).await;
        sandbox.release();
    };
    assert_eq!(
        join3(by_id, client.cancel_all_orders().into_future(), release)
            .await
            .1
            .unwrap()
            .len(),
        2
    );
}

#[tokio::test]
async fn an_order_is_not_sent_late_after_its_thread_was_blocked() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    // Less than any timeout, which would stop the order too.
    let wait = Duration::from_secs(2);
    let mut order = client.create_order(&bid(BTC)).max_wait(wait).into_future();
    assert!((&mut order).now_or_never().is_none(), "it is connecting");
    skip(wait).await;
    assert_eq!(order.await.unwrap_err().outcome(), Outcome::NeverSent);
    assert!(sandbox.orders().is_empty());
}

#[tokio::test]
async fn a_second_client_of_an_unlimited_owner_is_not_refused() {
    let sandbox = Sandbox::with(Config {
        tier: Tier::Unlimited,
        ..Config::default()
    });
    let (first, key) = (client(&sandbox), sandbox.new_key(None));
    first.create_order(&bid(BTC)).await.unwrap();
    first.fetch_open_orders().await.unwrap();
    let second = anonymous(&sandbox).credentials(Credentials::hmac(key.id, key.secret).unwrap());
    let second = second.share_owner(&first).build().unwrap();
    repeat(200, || second.create_order(&bid(BTC))).await;
    assert_eq!(sandbox.totals().refused(), 0);
}

#[tokio::test]
async fn a_failed_status_is_read_again_while_a_queue_drains() {
    let sandbox = Sandbox::with(Config {
        tier: Tier::MarketMaker,
        label_buckets: false,
        ..Config::default()
    });
    let client = client(&sandbox);
    sandbox.inject("fetchRateLimitStatus", Fault::BadGatewayBefore);
    repeat(300, || client.create_order(&bid(BTC))).await;
    assert_eq!(limits(&client), [2_000; 3]);
}
