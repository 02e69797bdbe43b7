//! One bad moment at a time.

use futures_util::future::join_all;
use nexus_client::{Bucket, ErrorKind, Outcome};
use tokio::time::{Instant, advance, sleep, timeout};

use crate::{
    network::{Fault, World, suspend},
    server::Kind,
    support::*,
};

#[tokio::test(start_paused = true)]
async fn an_order_that_outlives_a_cancel_all_and_cannot_be_cancelled_is_named_by_a_failure() {
    for is_caller_there in [true, false] {
        let world = World::new(PRO, 0);
        let client = warm(builder(&world, 0)).await;
        world.inject(Kind::Order, Fault::StallBefore(ms(500)));
        (0..5).for_each(|_| world.inject(Kind::Cancel, Fault::Edge(503)));
        let order = place(&client, "late").await;
        let error = if is_caller_there {
            client.cancel_all_orders().await.unwrap();
            order.await.unwrap().unwrap_err()
        } else {
            order.abort();
            client.cancel_all_orders().await.unwrap_err()
        };
        let id = world.state().server.orders[0].id.to_string();
        assert_eq!(error.kind(), ErrorKind::OrderMayRest);
        assert!(error.to_string().contains(&id), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_order_is_cleaned_up_whenever_its_caller_leaves() {
    // Before its answer, between that and the cancel-all's, and after both.
    for (leaves_after, order_stall) in [(10, 100), (200, 100), (400, 900)] {
        let world = World::new(PRO, 0);
        let client = warm(builder(&world, 0)).await;
        world.inject(Kind::Order, Fault::StallBefore(ms(order_stall)));
        world.inject(Kind::CancelAll, Fault::StallAfter(ms(300)));
        let order = client.create_order(&bid(BTC, "left")).into_future();
        let order = timeout(ms(leaves_after), order);
        let (order, cancelled) =
            tokio::join!(biased; order, client.cancel_all_orders().into_future());
        assert!(order.is_err() && cancelled.unwrap().is_empty());
        if leaves_after > 350 {
            sleep(ms(1_000)).await;
        }
        assert_eq!((world.placed().len(), world.resting().len()), (1, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancel_all_says_so_if_an_order_whose_caller_left_is_never_answered() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    world.inject(Kind::Order, Fault::StallBefore(ms(20_000)));
    place(&client, "lost-17").await.abort();
    let error = client.cancel_all_orders().await.unwrap_err();
    assert!(error.to_string().contains("lost-17"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_cancel_all_waits_30_seconds_in_all_for_orders_whose_calls_never_end() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    // As when the orders' runtime is no longer driven, so that they do not even time out.
    world.state().timeout = ms(3_600_000);
    for id in ["stuck-1", "stuck-2"] {
        world.inject(Kind::Order, Fault::StallBefore(ms(600_000)));
        place(&client, id).await.abort();
    }
    let start = Instant::now();
    let error = client.cancel_all_orders().await.unwrap_err();
    assert_eq!(start.elapsed(), ms(50 + 30_000));
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::OrderMayRest, Outcome::Unknown)
    );
    let said = error.to_string();
    assert!(
        said.contains("stuck-1") && said.contains("stuck-2"),
        "{said}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_cancel_all_waits_for_no_order_that_it_can_account_for() {
    // Its reply lists the order, or its nonce rules the order out.
    for (agents, fault) in [
        (0, Fault::StallAfter(ms(5_000))),
        (1, Fault::StallBefore(ms(5_000))),
    ] {
        let world = World::new(PRO, 0);
        let client = warm(builder(&world, agents)).await;
        world.inject(Kind::Order, fault);
        place(&client, "left").await.abort();
        sleep(ms(1)).await;
        let start = Instant::now();
        client.cancel_all_orders().await.unwrap();
        assert_eq!(start.elapsed(), ms(50));
        sleep(ms(10_000)).await;
        assert!(world.resting().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_takes_its_place_in_line_when_first_polled() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    let kill_switch = client.cancel_all_orders().into_future();
    let orders = place_all(&client, 0..60).await;
    kill_switch.await.unwrap();
    join_all(orders).await;
    assert_eq!((world.placed().len(), world.resting().len()), (20, 0));
}

#[tokio::test(start_paused = true)]
async fn a_cancel_takes_one_round_trip_on_agent_keys_behind_queued_and_stalled_orders() {
    let stalls = [
        None,
        Some(Fault::StallBefore(ms(3_000))),
        Some(Fault::StallAfter(ms(3_000))),
    ];
    for (keys, stall) in stalls.into_iter().flat_map(|it| [(1, it), (2, it)]) {
        let world = World::new(PRO, 0);
        let client = warm(builder(&world, keys)).await;
        let resting = world.state().server.rest("old", BTC).id;
        stall
            .into_iter()
            .for_each(|stall| world.inject(Kind::Order, stall));
        let orders = place_all(&client, 0..20).await;
        sleep(ms(2)).await;
        let start = Instant::now();
        client.cancel_order(resting, BTC).await.unwrap();
        assert_eq!(start.elapsed(), ms(50), "{keys} keys, {stall:?}");
        assert_eq!(
            world.written(&[Kind::Order, Kind::Cancel])[..2],
            [1, 0],
            "it is the second write"
        );
        assert!(
            join_all(orders)
                .await
                .iter()
                .all(|it| matches!(it, Ok(Ok(_))))
        );
        assert_eq!(world.resting().len(), 20, "each is placed once");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stalled_order_keeps_its_key_from_orders_but_not_from_a_read_or_a_cancel() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 1)).await;
    world.inject(Kind::Order, Fault::StallAfter(ms(5_000)));
    let stalled = place(&client, "stalled").await;
    let error = client.create_order(&bid(BTC, "next")).no_wait().await;
    assert_eq!(error.unwrap_err().kind(), ErrorKind::WaitExceeded);
    client.fetch_open_orders().no_wait().await.unwrap();
    stalled.abort();
    assert!(stalled.await.is_err());
    client.cancel_all_orders().no_wait().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_order_is_sent_again_when_the_pause_that_its_429_asks_for_is_over() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    world.inject(Kind::Order, Fault::RetryAfter(3));
    let start = Instant::now();
    client.create_order(&bid(BTC, "again")).await.unwrap();
    assert_eq!(start.elapsed(), ms(50 + 3_000 + 50));
    assert_eq!(world.placed(), ["again"]);
}

#[tokio::test(start_paused = true)]
async fn twenty_stalled_calls_keep_the_next_waiting_for_less_than_two_seconds() {
    for kind in [Kind::Order, Kind::CancelAll] {
        let world = World::new(PRO, 0);
        let client = warm(builder(&world, 0)).await;
        let call = move |client: nexus_client::Client| async move {
            match kind {
                Kind::Order => client.create_order(&bid(BTC, "")).await.is_ok(),
                _ => client.cancel_all_orders().await.is_ok(),
            }
        };
        for _ in 0..20 {
            world.inject(kind, Fault::StallBefore(ms(60_000)));
            tokio::spawn(call(client.clone()));
        }
        sleep(ms(1_000)).await;
        let start = Instant::now();
        assert!(
            call(client).await && start.elapsed() < ms(2_000),
            "{kind:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn one_stall_in_a_hundred_costs_little_budget_and_draws_no_429() {
    for (rate, agents) in [(PRO, 0), (PRO, 1), (PRO, 2), (MARKET_MAKER, 0)] {
        let world = World::new(rate, 1);
        let client = warm(builder(&world, agents).max_wait(ms(600_000))).await;
        let seconds = if rate == PRO { 100 } else { 10 };
        let start = Instant::now();
        world.state().one_way_ms = (5, 45);
        world.state().stalls = 0.01;
        let orders = (0..rate * seconds).map(|id| client.create_order(&bid(BTC, id)).into_future());
        let orders = Vec::from_iter(orders.map(tokio::spawn));
        sleep(ms(u64::from(seconds) * 1_000)).await;
        let used = world.placed().len() as f64 / f64::from(rate) / start.elapsed().as_secs_f64();
        assert!(
            join_all(orders)
                .await
                .iter()
                .all(|it| matches!(it, Ok(Ok(_))))
        );
        let refusals = world.state().server.refusals;
        assert!(
            used >= 0.9 && refusals == 0,
            "{agents} keys: {used}, {refusals} refused"
        );
        assert_eq!(world.placed().len() as u32, rate * seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn no_order_is_written_late_after_a_freeze_a_sleep_or_a_slow_connection() {
    for delay in ["freeze", "sleep", "connect"] {
        let world = World::new(PRO, 0);
        let client = warm(builder(&world, 0).max_wait(ms(2_000))).await;
        let connects_in = if delay == "connect" { 3_000 } else { 10 };
        (0..40).for_each(|_| world.inject(Kind::Order, Fault::SlowConnect(ms(connects_in))));
        let orders = place_all(&client, 0..40).await;
        match delay {
            "freeze" => advance(ms(15_000)).await,
            "sleep" => suspend(ms(15_000)),
            _ => {}
        }
        for result in join_all(orders).await {
            let error = result.unwrap().unwrap_err();
            let want = (ErrorKind::WaitExceeded, Outcome::NeverSent);
            assert_eq!((error.kind(), error.outcome()), want, "{delay}");
        }
        sleep(ms(5_000)).await;
        assert!(world.written(&[Kind::Order]).is_empty(), "{delay}");
        assert_eq!(client.budget(Bucket::Order).weight_sent, 0, "{delay}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_clients_first_order_takes_one_round_trip() {
    let (world, start) = (World::new(PRO, 0), Instant::now());
    let client = builder(&world, 0).build().unwrap();
    client.create_order(&bid(BTC, "first")).await.unwrap();
    assert_eq!(start.elapsed(), ms(50));
}

#[tokio::test(start_paused = true)]
async fn a_cancel_does_not_wait_for_the_first_status() {
    let (world, start) = (World::new(PRO, 0), Instant::now());
    let client = builder(&world, 0).build().unwrap();
    world.inject(Kind::Status, Fault::StallAfter(ms(5_000)));
    let resting = world.state().server.rest("old", BTC).id;
    client.cancel_order(resting, BTC).no_wait().await.unwrap();
    assert_eq!(start.elapsed(), ms(50));
}

#[tokio::test(start_paused = true)]
async fn calls_go_on_at_pro_figures_if_the_first_status_fails() {
    let world = World::new(MARKET_MAKER, 0);
    let client = builder(&world, 0).build().unwrap();
    world.inject(Kind::Status, Fault::Edge(502));
    client.fetch_open_orders().await.unwrap();
    let limits = [Bucket::Order, Bucket::Cancel].map(|bucket| client.budget(bucket).limit);
    assert_eq!(limits, [Some(PRO); 2]);
}

#[tokio::test(start_paused = true)]
async fn the_first_cancel_all_tells_of_an_order_that_timed_out_unheard_and_may_yet_arrive() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    world.inject(Kind::Order, Fault::StallBefore(ms(20_000)));
    place(&client, "lost-17").await.abort();
    sleep(ms(15_000)).await;
    client.cancel_all_orders().market_id(ETH).await.unwrap();
    let error = client.cancel_all_orders().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OrderMayRest);
    assert!(error.to_string().contains("lost-17"), "{error}");
    client.cancel_all_orders().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_cancel_all_also_waits_for_an_order_whose_caller_leaves_while_it_waits() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0)).await;
    world.inject(Kind::Order, Fault::StallBefore(ms(500)));
    world.inject(Kind::Order, Fault::StallBefore(ms(1_500)));
    place(&client, "first").await.abort();
    let second = place(&client, "second").await;
    let leave = async {
        sleep(ms(300)).await;
        second.abort();
    };
    let (cancelled, ()) = tokio::join!(client.cancel_all_orders().into_future(), leave);
    cancelled.unwrap();
    assert_eq!((world.placed().len(), world.resting().len()), (2, 0));
}
