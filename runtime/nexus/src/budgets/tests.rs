//! Each rule of the budgets on its own, in virtual time.

mod learning;
mod simulation;
mod stalls;

use std::time::SystemTime;

use futures_util::future::{join, join_all};
use nexusgen_client::{HeaderMap, Response, StatusCode, send::Refusal};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::*;

fn settings(limits: &[(Bucket, u32)]) -> Settings {
    Settings {
        limits: limits.to_vec(),
        // The default depends on the machine.
        max_in_flight: Some(200),
        ..Settings::new("")
    }
}

fn budgets(settings: &Settings, sharing: Sharing<'_>) -> Budgets {
    static KEYS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    let key = KEYS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    Budgets::new(settings, Learning::HeadersAndStatus, Some(key), sharing)
}

fn same_owner(other: &Budgets) -> Sharing<'_> {
    Sharing {
        owner: Some(other),
        ..Sharing::default()
    }
}

fn cost(bucket: Bucket, weight: u32) -> Cost {
    let payer = match bucket {
        Bucket::Ip | Bucket::Login => Payer::Anonymous,
        _ => Payer::Key,
    };
    Cost {
        bucket,
        weight,
        payer,
    }
}

/// A call that has left.
struct Sent<'a> {
    budgets: &'a Budgets,
    cost: Cost,
    permits: Vec<Permit>,
}

impl<'a> Sent<'a> {
    async fn within(budgets: &'a Budgets, cost: Cost, place: Place, max_wait: u64) -> Option<Self> {
        let mut permits = budgets
            .admit(cost, place, Instant::now() + ms(max_wait))
            .await?;
        permits.iter_mut().for_each(Permit::sent);
        Some(Self {
            budgets,
            cost,
            permits,
        })
    }

    fn settle(self, status: StatusCode, headers: &HeaderMap) {
        self.budgets
            .settle(self.cost, self.permits, status, headers);
    }

    /// Returns whether the pause will hold back the call's next attempt.
    fn refuse(self, named: Option<Label>, pause: Duration, headers: &HeaderMap) -> bool {
        let reply = Response {
            status: StatusCode::TOO_MANY_REQUESTS,
            headers: HeaderMap::from_iter([(
                "retry-after".parse().unwrap(),
                pause.as_secs().into(),
            )]),
            body: json!({"bucket": named.map(Label::as_str)})
                .to_string()
                .into(),
        };
        let refusal = Refusal::read(&reply, SystemTime::now());
        (self
            .budgets
            .throttle(self.cost, self.permits, &refusal, headers))
        .queued
    }

    fn refund(self) {
        self.permits.into_iter().for_each(Permit::refund);
    }
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn headers(label: Option<&str>, limit: u32, remaining: u32) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("x-ratelimit-limit", limit.into());
    headers.insert("x-ratelimit-remaining", remaining.into());
    if let Some(label) = label {
        headers.insert("x-ratelimit-bucket", label.parse().unwrap());
    }
    headers
}

/// A limiter on Pro figures, and a clock that starts with it.
struct Rig {
    limiter: Budgets,
    start: Instant,
}

impl Rig {
    fn new() -> Self {
        let rig = Self::untaught();
        *lock(&rig.limiter.account.tier) = Some(Tier::Pro);
        rig
    }

    /// One that has not heard whether its account has buckets of its own.
    fn untaught() -> Self {
        Self::of(budgets(&settings(&[]), Sharing::default()))
    }

    fn of(limiter: Budgets) -> Self {
        Self {
            limiter,
            start: Instant::now(),
        }
    }

    async fn within(&self, bucket: Bucket, weight: u32, max_wait: u64) -> Option<Sent<'_>> {
        let place = Place::last(Cost::rank(bucket, weight));
        Sent::within(&self.limiter, cost(bucket, weight), place, max_wait).await
    }

    async fn send(&self, bucket: Bucket, weight: u32) -> Sent<'_> {
        self.within(bucket, weight, 60_000).await.unwrap()
    }

    /// Makes a call that is answered at once, and returns when it left.
    async fn call(&self, bucket: Bucket, weight: u32) -> u128 {
        self.send(bucket, weight)
            .await
            .settle(StatusCode::OK, &HeaderMap::new());
        self.start.elapsed().as_millis()
    }

    fn status(&self, status: Value) {
        self.limiter.learn_status(
            self.limiter.checkpoints(),
            Some(status.to_string().as_bytes()),
        );
    }

    fn limits(&self) -> [u32; 5] {
        Bucket::ALL.map(|bucket| self.limiter.snapshot(bucket).limit.unwrap())
    }
}

#[tokio::test(start_paused = true)]
async fn waiters_leave_in_order_and_a_heavy_one_is_not_overtaken() {
    let rig = Rig::new();
    let left = join_all([20, 1, 10, 1, 500, 1].map(|weight| rig.call(Bucket::Order, weight))).await;
    assert_eq!(left, [0, 50, 550, 600, 1_600, 1_650]);
}

#[tokio::test(start_paused = true)]
async fn weight_in_flight_does_not_refill_until_it_is_answered() {
    let rig = Rig::new();
    let slow = async {
        let permit = rig.send(Bucket::Order, 20).await;
        sleep(ms(700)).await;
        permit.settle(StatusCode::OK, &HeaderMap::new());
    };
    assert_eq!(join(slow, rig.call(Bucket::Order, 1)).await.1, 750);
}

#[tokio::test(start_paused = true)]
async fn an_empty_paused_and_busy_order_bucket_delays_no_other() {
    let two_in_flight = Settings {
        max_in_flight: Some(2),
        ..settings(&[])
    };
    let rig = Rig::of(budgets(&two_in_flight, Sharing::default()));
    let (refused, _stalled) = (
        rig.send(Bucket::Order, 10).await,
        rig.send(Bucket::Order, 1).await,
    );
    assert!(
        rig.within(Bucket::Order, 1, 0).await.is_none(),
        "two calls are in flight"
    );
    assert!(refused.refuse(Some(Label::Order), ms(5_000), &HeaderMap::new()));
    let left = join_all(Bucket::ALL.map(|bucket| rig.call(bucket, 1))).await;
    assert_eq!(left, [0, 5_000, 0, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_waiter_costs_nothing_and_a_dropped_call_is_debited() {
    let rig = Rig::new();
    rig.call(Bucket::Order, 20).await;
    let dropped = timeout(ms(100), rig.send(Bucket::Order, 20));
    assert_eq!(join(dropped, rig.call(Bucket::Order, 2)).await.1, 100);
    drop(rig.send(Bucket::Cancel, 20).await);
    assert_eq!(rig.call(Bucket::Cancel, 1).await, 400);
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_nobody_polls_does_not_hold_up_the_queue() {
    let rig = Rig::new();
    rig.call(Bucket::Order, 20).await;
    let mut forgotten = Box::pin(rig.call(Bucket::Order, 1));
    assert!(timeout(ms(1), &mut forgotten).await.is_err());
    assert_eq!(rig.call(Bucket::Order, 1).await, 100);
}

#[tokio::test(start_paused = true)]
async fn a_wait_can_be_foreseen_and_is_bounded() {
    let rig = Rig::new();
    let expected = |weight| {
        rig.limiter.expected_wait(Cost {
            bucket: Bucket::Order,
            weight,
            payer: Payer::Key,
        })
    };
    assert_eq!(expected(20), ms(0));
    rig.call(Bucket::Order, 20).await;
    let behind_ten = async {
        (
            expected(4),
            rig.limiter.snapshot(Bucket::Order).waiting,
            rig.call(Bucket::Order, 4).await,
        )
    };
    assert_eq!(
        join(rig.call(Bucket::Order, 10), behind_ten).await.1,
        (ms(700), 1, 700)
    );
    assert!(rig.within(Bucket::Order, 10, 499).await.is_none());
    assert_eq!(rig.start.elapsed(), ms(1_199));
}

#[tokio::test(start_paused = true)]
async fn after_a_429_the_queue_drains_without_a_burst() {
    let rig = Rig::new();
    rig.send(Bucket::Order, 1)
        .await
        .refuse(None, ms(2_000), &HeaderMap::new());
    let call = async {
        for _ in 0..4 {
            rig.send(Bucket::Order, 1)
                .await
                .settle(StatusCode::OK, &headers(Some("order"), 20, 19));
        }
    };
    call.await;
    assert_eq!(
        (
            rig.start.elapsed(),
            rig.limiter.snapshot(Bucket::Order).refusals
        ),
        (ms(2_150), 1)
    );
}

#[tokio::test(start_paused = true)]
async fn the_users_limit_binds_below_the_servers_and_alone_paces_an_unmarked_api() {
    let limits = settings(&[(Bucket::Order, 10)]);
    let rig = Rig::of(Budgets::new(
        &limits,
        Learning::Nothing,
        None,
        Sharing::default(),
    ));
    assert!(!rig.limiter.claim_status(Instant::now()));
    let left = join_all(
        [Bucket::Cancel, Bucket::Cancel, Bucket::Order, Bucket::Order]
            .map(|bucket| rig.call(bucket, 99)),
    )
    .await;
    assert_eq!(left, [0, 0, 0, 9_900], "each is charged its full 99");

    let rig = Rig::of(budgets(&limits, Sharing::default()));
    rig.status(json!({"tier": "marketmaker", "limit": 2_000, "remaining": 2_000}));
    assert_eq!(rig.limits(), [2_000, 10, 2_000, 50, 5]);
}

#[tokio::test(start_paused = true)]
async fn clients_share_the_buckets_that_they_are_told_to() {
    for (owner, address, want) in [
        (true, false, [50, 20]),
        (false, true, [0, 20]),
        (false, false, [0, 0]),
    ] {
        let first = Rig::new();
        let sibling = Some(&first.limiter);
        let sharing = Sharing {
            owner: sibling.filter(|_| owner),
            address: sibling.filter(|_| address),
            stores: None,
        };
        let second = Rig::of(budgets(&settings(&[]), sharing));
        lock(&second.limiter.account.tier).get_or_insert_default();
        join(first.call(Bucket::Order, 99), first.call(Bucket::Ip, 99)).await;
        assert_eq!(
            join_all([second.call(Bucket::Order, 1), second.call(Bucket::Ip, 1)]).await,
            want
        );
    }
}

#[test]
fn a_waiter_is_woken_after_another_runtime_has_stopped() {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()
            .unwrap()
    };
    let (stopped, running) = (runtime(), runtime());
    let rig = running.block_on(async { Rig::new() });
    running.block_on(rig.call(Bucket::Cancel, 20));
    let mut waiter = Box::pin(rig.call(Bucket::Cancel, 20));
    let in_flight = running.block_on(rig.send(Bucket::Cancel, 1));
    assert!(running.block_on(async { timeout(ms(1), &mut waiter).await.is_err() }));
    stopped.block_on(async { in_flight.refund() });
    drop(stopped);
    assert!(running.block_on(waiter) < 2_000);
}
