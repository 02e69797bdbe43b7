//! `settled` and `cancel_until_empty` where time matters.

use nexus_client::{Client, ErrorKind, Outcome, types::*};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    network::{Fault, World},
    server::Kind,
    support::*,
};

async fn start() -> (World, Client) {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    (world, client)
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_settles_nothing_and_the_error_names_the_order() {
    let (world, client) = start().await;
    world.state().server.lag = ms(3_600_000);
    world.inject(Kind::Order, Fault::StallAfter(ms(11_000)));
    let began = Instant::now();
    let error = client
        .create_order(&bid(BTC, "settled"))
        .max_wait(ms(2_000))
        .settled()
        .await
        .unwrap_err();
    assert_eq!(error.outcome(), Outcome::Unknown);
    assert!(
        error.to_string().contains("`client_id` \"settled\" in BTC"),
        "{error}"
    );
    assert!(began.elapsed() <= ms(20_100));
    assert_eq!(
        (world.written(&[Kind::Order]).len(), world.resting().len()),
        (1, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn an_order_is_not_sent_again_long_after_however_long_it_may_wait() {
    let (world, client) = start().await;
    world.inject(Kind::Order, Fault::StallBefore(ms(15_000)));
    let call = client
        .create_order(&bid(BTC, "forgotten"))
        .max_wait(ms(600_000));
    assert_eq!(call.settled().await.unwrap().status, OrderStatus::Open);
    assert_eq!(world.placed(), ["forgotten"]);
}

#[tokio::test(start_paused = true)]
async fn an_order_found_after_a_cancel_all_is_cancelled_whether_or_not_its_caller_waits() {
    for patience in [100, 60_000] {
        let (world, client) = start().await;
        world.inject(Kind::Order, Fault::StallBefore(ms(12_000)));
        let order = client.create_order(&bid(BTC, "settled")).settled();
        let order = tokio::spawn(timeout(ms(patience), order));
        sleep(ms(200)).await;
        client.cancel_all_orders().await.unwrap();
        assert!(order.await.unwrap().is_ok_and(|it| it.is_ok()) == (patience > 100));
        assert_eq!((world.placed().len(), world.resting().len()), (1, 0));
        assert_eq!(world.written(&[Kind::Order]).len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_of_the_second_attempt_says_nothing_of_the_first() {
    let (world, client) = start().await;
    world.inject(Kind::Order, Fault::ResetAfter);
    world.inject(Kind::Order, Fault::Edge(400));
    client
        .create_order(&bid(BTC, "settled"))
        .settled()
        .await
        .unwrap();
    assert_eq!(world.resting(), ["settled"]);
}

#[tokio::test(start_paused = true)]
async fn cancelling_until_empty_outlasts_an_order_that_arrives_after_its_call_has_failed() {
    for patience in [100, 60_000] {
        let (world, client) = start().await;
        world.inject(Kind::Order, Fault::StallBefore(ms(29_000)));
        tokio::spawn(timeout(
            ms(patience),
            client.create_order(&bid(BTC, "late")).into_future(),
        ));
        sleep(ms(200)).await;
        let began = Instant::now();
        client.cancel_until_empty().market_id(ETH).await.unwrap();
        assert!(began.elapsed() < ms(200), "another market need not wait");
        client.cancel_until_empty().await.unwrap();
        assert_eq!((world.placed().len(), world.resting().len()), (1, 0));
        assert!(
            began.elapsed() < ms(32_000),
            "it ends once the order is seen"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn cancelling_until_empty_trusts_only_a_read_that_has_caught_up() {
    let (world, client) = start().await;
    world.state().server.lag = ms(3_000);
    let began = Instant::now();
    client.cancel_until_empty().await.unwrap();
    assert!((ms(3_000)..ms(4_500)).contains(&began.elapsed()));

    world.state().server.lag = ms(3_600_000);
    let error = client.cancel_until_empty().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OrderMayRest);
    assert!(error.to_string().contains("behind"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn cancelling_until_empty_gives_up_on_an_exchange_that_stays_down() {
    let (world, client) = start().await;
    (0..1_000).for_each(|_| world.inject(Kind::CancelAll, Fault::Edge(503)));
    let began = Instant::now();
    let error = client.cancel_until_empty().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::OrderMayRest, Outcome::Unknown)
    );
    assert!((ms(88_000)..=ms(90_000)).contains(&began.elapsed()));
}
