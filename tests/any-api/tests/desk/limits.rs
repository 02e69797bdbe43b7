use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::join_all;
use nexusgen_any_api::{Bucket, ErrorKind, Outcome, Polling, ops};
use tokio::time::{Instant, timeout};

use crate::network::{Network, answer, secs};

const fn book_every(millis: u64) -> Polling {
    Polling::new(
        ops::Book::BUCKET,
        ops::Book::WEIGHT,
        Duration::from_millis(millis),
    )
}
const _: () = assert!(ops::Book::WEIGHT == 20 && ops::Place::WEIGHT == 1);
const _: () = assert!(matches!(
    (ops::Book::BUCKET, ops::Place::BUCKET),
    (Bucket::Spot, Bucket::Orders)
));
const _: () = assert!(Bucket::fits(&[book_every(2_000)]) && !Bucket::fits(&[book_every(1_999)]));
const _: () = assert!(!Bucket::fits(&[book_every(2_000), book_every(60_000)]));

#[tokio::test(start_paused = true)]
async fn no_window_holds_more_than_the_budget_whenever_calls_arrive() {
    for (seed, slowest_millis, least_used) in [
        (1, 300, 0.95),
        (2, 300, 0.95),
        (3, 9_000, 0.7),
        (4, 150_000, 0.0),
    ] {
        let arrivals = Arc::new(Mutex::new(Vec::new()));
        let (mut random, log) = (fastrand::Rng::with_seed(seed), arrivals.clone());
        let network = Network::new(move |seen| {
            let delay = Duration::from_millis(random.u64(1..slowest_millis));
            let weight: u32 = seen.line.rsplit('=').next().unwrap().parse().unwrap();
            log.lock()
                .unwrap()
                .push((seen.at + delay.mul_f64(random.f64()), weight));
            answer(204).after(delay)
        });
        let (client, mut random, start) = (
            network.client(),
            fastrand::Rng::with_seed(seed),
            Instant::now(),
        );
        let calls = (0..1_500).map(|_| {
            let weight = random.u32(1..30);
            client
                .book()
                .weight(weight)
                .query("w", weight)
                .max_wait(Duration::MAX)
                .into_future()
        });
        assert!(join_all(calls).await.iter().all(Result::is_ok));

        let arrivals = arrivals.lock().unwrap();
        let weight_from = |from| {
            (arrivals
                .iter()
                .filter(|(at, _)| (from..from + secs(60)).contains(at)))
            .map(|it| it.1)
            .sum::<u32>()
        };
        let fullest = arrivals.iter().map(|it| weight_from(it.0)).max().unwrap();
        let used = f64::from(arrivals.iter().map(|it| it.1).sum::<u32>())
            / 10.0
            / (start.elapsed().as_secs_f64() + 60.0);
        assert!(
            fullest <= 600 && used >= least_used,
            "seed {seed}: {fullest}, {used}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_stalled_call_keeps_its_weight_until_a_period_after_its_answer() {
    let network = Network::script([answer(204).after(secs(50))]);
    let client = network.client();
    let (heavy, light) = tokio::join!(biased; client.book().weight(600), client.book());
    assert!(heavy.is_ok() && light.is_ok());
    assert_eq!(network.gaps(), [110]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_was_dropped_on_the_wire_is_charged() {
    let network = Network::script([answer(204).after(secs(50))]);
    let client = network.client();
    assert!(timeout(secs(5), client.book().weight(600)).await.is_err());
    client.book().await.unwrap();
    assert_eq!(network.gaps(), [65]);
}

#[tokio::test(start_paused = true)]
async fn a_spent_bucket_says_so_and_a_weight_that_cannot_fit_fails_at_once() {
    let client = Network::script([]).client();
    let error = client.book().weight(601).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::Invalid, Outcome::NeverSent)
    );

    client.book().weight(590).await.unwrap();
    let (spot, orders) = (client.budget(Bucket::Spot), client.budget(Bucket::Orders));
    assert_eq!(
        (spot.limit, spot.available, orders.available),
        (Some(600), Some(10), Some(10))
    );
    assert_eq!(client.book().expected_wait(), secs(60));
    let error = client.book().no_wait().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.bucket()),
        (ErrorKind::WaitExceeded, Some(Bucket::Spot.into()))
    );
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_the_users_spreads_a_window_out() {
    let network = Network::script([]);
    let client = network.builder().limit(Bucket::Spot, 20).build().unwrap();
    join_all((0..3).map(|_| client.book().into_future())).await;
    assert_eq!(network.gaps(), [1, 1]);
}
