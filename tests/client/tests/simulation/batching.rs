//! `auto_batch`: what leaves together, and what each caller is told.

use futures_util::future::join_all;
use nexus_client::{Client, ErrorKind, Outcome};
use tokio::time::{Instant, sleep};

use crate::{
    network::{Fault, World},
    server::Kind,
    support::*,
};

const ORDERS: &[Kind] = &[Kind::Order, Kind::Batch];

/// A client on one agent key, with one order in flight, behind which all others must wait.
async fn busy() -> (World, Client) {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 1).auto_batch(true)).await;
    place(&client, "first").await;
    (world, client)
}

async fn outcomes(orders: Vec<Placing>) -> Vec<Option<Outcome>> {
    let results = join_all(orders).await.into_iter().map(Result::unwrap);
    results
        .map(|it| it.err().map(|error| error.outcome()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn orders_go_alone_while_they_can_and_then_in_the_cheapest_batches_in_order() {
    let world = World::new(PRO, 0);
    let client = warm(builder(&world, 0).auto_batch(true)).await;
    let start = Instant::now();
    let orders = place_all(&client, 0..120).await;
    for (id, order) in orders.into_iter().enumerate() {
        let placed = order.await.unwrap().unwrap().order;
        assert_eq!(placed.client_order_id, Some(id.to_string()));
        assert!(id >= 20 || start.elapsed() == ms(50));
    }
    assert_eq!(
        world.written(ORDERS),
        [vec![1; 20], vec![39, 39, 22]].concat()
    );
    assert_eq!(
        world.placed(),
        Vec::from_iter((0..120).map(|id| id.to_string()))
    );
}

#[tokio::test(start_paused = true)]
async fn a_rejected_entry_is_refused_with_its_code_and_a_malformed_one_fails_no_other() {
    for (bad, code, written) in [
        ("poor", "InsufficientMargin", vec![1, 3]),
        ("malformed", "InvalidBody", vec![1, 3, 1, 1, 1]),
    ] {
        let (world, client) = busy().await;
        let results = join_all(place_all(&client, ["a", bad, "b"]).await).await;
        let error = results[1].as_ref().unwrap().as_ref().unwrap_err();
        assert_eq!(
            (error.outcome(), error.code()),
            (Outcome::Refused, Some(code))
        );
        assert_eq!(world.placed(), ["first", "a", "b"]);
        assert_eq!(world.written(ORDERS), written);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_or_short_reply_leaves_its_own_orders_unknown_and_they_are_resent_alone() {
    for fault in [Fault::ResetAfter, Fault::ShortReply] {
        let (world, client) = busy().await;
        world.inject(Kind::Batch, fault);
        let outcomes = outcomes(place_all(&client, 0..41).await).await;
        assert_eq!(
            outcomes,
            [vec![Some(Outcome::Unknown); 39], vec![None; 2]].concat()
        );
        join_all(place_all(&client, 0..3).await).await;
        assert_eq!(world.written(ORDERS), [1, 39, 2, 1, 1, 1]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_order_that_is_late_dropped_or_superseded_is_left_out_even_while_its_batch_connects() {
    for after in [0, 100] {
        let (world, client) = busy().await;
        world.inject(Kind::Batch, Fault::SlowConnect(ms(200)));
        let other = |id| client.create_order(&bid(ETH, id));
        let late = tokio::spawn(other("late").max_wait(ms(after + 10)).into_future());
        let [dropped, kept, too] =
            ["dropped", "kept", "too"].map(|id| tokio::spawn(other(id).into_future()));
        let superseded = place(&client, "superseded").await;
        sleep(ms(after + 1)).await;
        dropped.abort();
        client.cancel_all_orders().market_id(BTC).await.unwrap();
        for (order, kind) in [
            (late, ErrorKind::WaitExceeded),
            (superseded, ErrorKind::Superseded),
        ] {
            let error = order.await.unwrap().unwrap_err();
            assert_eq!((error.kind(), error.outcome()), (kind, Outcome::NeverSent));
        }
        assert_eq!(outcomes(vec![kept, too]).await, [None, None]);
        assert_eq!(world.resting(), ["kept", "too"]);
        assert_eq!(world.placed(), ["first", "kept", "too"]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_order_with_a_header_of_its_own_goes_alone() {
    let (world, client) = busy().await;
    let marked = client
        .create_order(&bid(BTC, "marked"))
        .header("x-desk", "blue");
    let marked = tokio::spawn(marked.into_future());
    join_all(place_all(&client, 0..3).await.into_iter().chain([marked])).await;
    assert_eq!(world.written(ORDERS), [1, 1, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_crowd_places_35_times_the_orders_on_the_same_budget() {
    for (agents, least) in [(0, 35 * 21), (1, 30 * 19)] {
        let world = World::new(PRO, 1);
        let client = warm(builder(&world, agents).auto_batch(true)).await;
        world.state().one_way_ms = (5, 45);
        let end = Instant::now() + ms(10_000);
        join_all((0..120).map(async |task| {
            while Instant::now() < end {
                client.create_order(&bid(BTC, task)).await.unwrap();
            }
        }))
        .await;
        let (per_second, refusals) = (world.placed().len() / 10, world.state().server.refusals);
        assert!(
            per_second >= least && refusals == 0,
            "{per_second}, {refusals} refused"
        );
    }
}
