//! What the status call and headers teach the limiter.

use super::*;

fn full(limit: u32) -> Value {
    json!({"limit": limit, "remaining": limit, "reset_at_ms": 0})
}

fn unlimited() -> Value {
    json!({"tier": "Unlimited", "limit": null, "remaining": null, "reset_at_ms": null, "buckets": {}})
}

#[tokio::test(start_paused = true)]
async fn a_status_sets_each_limit() {
    let buckets = json!({"owner": full(2_000), "order": full(2_000), "cancel": full(2_000)});
    let mut old_key = buckets.clone();
    old_key["key"] = full(20);
    for (name, status, want) in [
        (
            "a market maker",
            json!({"tier": "marketmaker", "buckets": buckets}),
            [2_000, 2_000, 2_000, 50, 5],
        ),
        (
            "with an old key",
            json!({"tier": "MarketMaker", "buckets": old_key}),
            [20, 2_000, 2_000, 50, 5],
        ),
        (
            "an older gateway",
            json!({"tier": "pro", "limit": 8, "remaining": 8}),
            [8, 8, 8, 50, 5],
        ),
        (
            "and an old key",
            json!({"tier": "market_maker", "limit": 20, "remaining": 20}),
            [20, 2_000, 2_000, 50, 5],
        ),
        ("unlimited", unlimited(), [50, 50, 50, 50, 5]),
        (
            "nonsense",
            json!({"tier": "pro", "limit": 0, "remaining": 9}),
            [20, 20, 20, 50, 5],
        ),
        ("not a status", json!([]), [20, 20, 20, 50, 5]),
    ] {
        let rig = Rig::new();
        rig.status(status);
        assert_eq!(rig.limits(), want, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn before_the_first_status_one_order_goes_and_only_those_that_can_wait_wait() {
    for (answered_at, want) in [(300, 300), (9_000, 2_000)] {
        let rig = Rig::untaught();
        let claim = || rig.limiter.claim_status(Instant::now());
        assert!(claim() && !claim());
        assert_eq!(rig.call(Bucket::Order, 1).await, 0);
        assert!(rig.within(Bucket::Order, 1, 0).await.is_some());
        let fails = async {
            sleep(ms(answered_at)).await;
            rig.limiter.learn_status(rig.limiter.checkpoints(), None);
        };
        let one_of_each = join_all(Bucket::ALL.map(|bucket| rig.call(bucket, 1)));
        assert_eq!(join(one_of_each, fails).await.0, [want, want, 0, 0, 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_shares_an_owner_knows_its_tier() {
    let first = Rig::untaught();
    first.status(unlimited());
    let second = Rig::of(budgets(&settings(&[]), same_owner(&first.limiter)));
    assert_eq!(
        join_all([50, 1].map(|weight| second.call(Bucket::Order, weight))).await,
        [0, 20]
    );
}

#[tokio::test(start_paused = true)]
async fn clients_with_one_key_share_its_bucket_and_each_keeps_its_own_limit() {
    let with_key = |limits, sharing| {
        Rig::of(Budgets::new(
            &settings(limits),
            Learning::HeadersAndStatus,
            Some(7),
            sharing,
        ))
    };
    let first = with_key(&[], Sharing::default());
    first.status(json!({"tier": "marketmaker", "limit": 10, "remaining": 10}));
    let second = with_key(&[(Bucket::Order, 3)], same_owner(&first.limiter));
    first.call(Bucket::Request, 10).await;
    assert_eq!(second.call(Bucket::Request, 1).await, 100);
    assert_eq!([first.limits()[1], second.limits()[1]], [10, 3]);
}

#[tokio::test(start_paused = true)]
async fn headers_teach_only_the_bucket_that_they_describe() {
    for (name, bucket, status, label, limit, want) in [
        (
            "a promotion",
            Bucket::Order,
            201,
            Some("order"),
            2_000,
            [20, 2_000, 20, 50, 5],
        ),
        (
            "a lower key",
            Bucket::Request,
            200,
            Some("key"),
            9,
            [9, 20, 20, 50, 5],
        ),
        (
            "no label on a read",
            Bucket::Request,
            200,
            None,
            30,
            [30, 20, 20, 50, 5],
        ),
        (
            "no label on an order",
            Bucket::Order,
            201,
            None,
            2_000,
            [20, 20, 20, 50, 5],
        ),
        (
            "the address's figures on a 401",
            Bucket::Request,
            401,
            None,
            50,
            [20, 20, 20, 50, 5],
        ),
        (
            "another bucket's label",
            Bucket::Request,
            401,
            Some("ip"),
            40,
            [20, 20, 20, 40, 5],
        ),
        (
            "an unknown label",
            Bucket::Request,
            200,
            Some("new"),
            99,
            [20, 20, 20, 50, 5],
        ),
        (
            "a limit of nothing",
            Bucket::Cancel,
            200,
            Some("cancel"),
            0,
            [20, 20, 20, 50, 5],
        ),
    ] {
        let rig = Rig::new();
        rig.send(bucket, 1).await.settle(
            StatusCode::from_u16(status).unwrap(),
            &headers(label, limit, 0),
        );
        assert_eq!(rig.limits(), want, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_answer_does_not_bring_back_an_old_limit() {
    let rig = Rig::new();
    let (slow, fast) = (
        rig.send(Bucket::Order, 1).await,
        rig.send(Bucket::Order, 1).await,
    );
    sleep(ms(10)).await;
    fast.settle(StatusCode::OK, &headers(Some("order"), 5, 4));
    slow.settle(StatusCode::OK, &headers(Some("order"), 20, 19));
    assert_eq!(rig.limits()[1], 5);
}

#[tokio::test(start_paused = true)]
async fn unlimited_calls_share_the_ip_bucket_with_cancels_first() {
    let rig = Rig::new();
    rig.status(unlimited());
    rig.call(Bucket::Ip, 50).await;
    let left = join_all(
        [Bucket::Request, Bucket::Order, Bucket::Cancel].map(|bucket| rig.call(bucket, 1)),
    )
    .await;
    assert_eq!(left, [40, 60, 20]);
}

#[tokio::test(start_paused = true)]
async fn the_users_limit_binds_on_the_unlimited_tier() {
    let rig = Rig::of(budgets(
        &settings(&[(Bucket::Order, 25)]),
        Sharing::default(),
    ));
    rig.status(unlimited());
    assert_eq!(
        join_all([25, 1].map(|weight| rig.call(Bucket::Order, weight))).await,
        [0, 40]
    );
    assert_eq!(rig.limits(), [50, 25, 50, 50, 5]);
}

#[tokio::test(start_paused = true)]
async fn a_bucket_that_an_earlier_process_emptied_refills_at_the_full_rate() {
    let rig = Rig::new();
    rig.status(json!({"tier": "pro", "buckets": {"cancel": {"limit": 20, "remaining": 0}}}));
    assert_eq!(
        join_all([1, 19].map(|weight| rig.call(Bucket::Cancel, weight))).await,
        [50, 1_000]
    );
}

#[tokio::test(start_paused = true)]
async fn keys_of_one_owner_keep_their_own_limits_on_an_older_gateway() {
    let old_key = Rig::new();
    let new_key = Rig::of(budgets(&settings(&[]), same_owner(&old_key.limiter)));
    for (rig, limit) in [(&old_key, 20), (&new_key, 2_000)] {
        rig.status(json!({"tier": "marketmaker", "limit": limit, "remaining": limit}));
    }
    assert_eq!([old_key.limits()[0], new_key.limits()[0]], [20, 2_000]);
}
