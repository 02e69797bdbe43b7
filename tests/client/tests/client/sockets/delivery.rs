//! Each event arrives once, in order and typed, or a gap says that it did not.

use nexus_client::Credentials;
use nexus_client::types::{Decimal, Fill, OrderEvent, OrderStatus, Side};
use nexus_client::ws::{
    Channel, Event, GapCause, MarketEvent, MarketGap, Payload, Socket, StreamChannel, Update,
};
use nexusgen_sandbox::{Config, Sandbox, Topic};
use serde::de::DeserializeOwned;

use super::{books, find, live, update, wait_for};
use crate::support::*;

fn parse<T: DeserializeOwned>(update: Update) -> T {
    match update.payload {
        Payload::Json(json) => json.parse().unwrap(),
        other => panic!("{other:?}"),
    }
}

async fn gap(socket: &mut Socket) -> GapCause {
    find(socket, |event| match event {
        Event::Gap { cause, .. } => Some(cause),
        _ => None,
    })
    .await
}

#[tokio::test]
async fn a_fill_made_during_a_cut_arrives_once_with_any_credential() {
    let sandbox = Sandbox::with(Config {
        prefix: "/v1".into(),
        ..Config::default()
    });
    for credentials in [
        hmac(&sandbox),
        agent(&sandbox),
        Credentials::bearer(sandbox.new_session()).unwrap(),
    ] {
        let mut socket = live(
            &anonymous(&sandbox)
                .credentials(credentials)
                .build()
                .unwrap(),
            [Channel::Fills],
        )
        .await;
        let order = sandbox.rest_orders(1)[0];
        for (tenths, cut) in [(1, true), (2, false)] {
            if cut {
                sandbox.cut_sockets();
            }
            sandbox.fill(order, Decimal::new(tenths, 1));
            let fill: Fill = parse(update(&mut socket).await);
            assert_eq!((fill.order_id, fill.size), (order, Decimal::new(tenths, 1)));
        }
    }
    let mints = sandbox.arrivals_of("createWsToken");
    assert!(mints.len() as u64 >= sandbox.totals().sockets.connections && mints.len() >= 6);
    assert!(
        mints
            .iter()
            .all(|mint| (mint.bucket, mint.weight) == (Some(nexusgen_sandbox::Bucket::Request), 1))
    );
}

#[tokio::test]
async fn payloads_have_the_types_of_the_document() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let mut socket = live(&client, [Channel::trades(BTC)]).await;
    client
        .create_order(&market_order(Side::Buy, Decimal::new(25, 2)))
        .await
        .unwrap();
    let Payload::Trade(trade) = update(&mut socket).await.payload else {
        panic!("not a trade")
    };
    assert_eq!(trade, client.fetch_trades(BTC).await.unwrap()[0]);

    socket.unsubscribe(&Channel::trades(BTC));
    socket.subscribe(Channel::ticker(BTC)).unwrap();
    wait_for(&mut socket, |event| matches!(event, Event::Subscribed(_))).await;
    sandbox.move_price(BTC, Decimal::from(51_000));
    let Payload::Ticker(ticker) = update(&mut socket).await.payload else {
        panic!("not a ticker")
    };
    assert_eq!(ticker.mark_price, Some(Decimal::from(51_000)));
}

#[tokio::test]
async fn fifty_channels_lose_nothing_through_cuts_and_lost_frames() {
    let sandbox = Sandbox::start();
    let mut socket = live(&client(&sandbox), books(50)).await;
    let topics: Vec<_> = books(50)
        .map(|book| Topic::market("book", book.market().unwrap()))
        .collect();
    sandbox.configure(|config| config.sockets.cut_after_events = Some(150..=250));
    sandbox.lose_frames(2);
    sandbox.cut_sockets();
    sandbox.publish_numbered(&topics, 0..1_000);

    let mut seen = Vec::new();
    while seen.len() < 1_000 {
        let update = update(&mut socket).await;
        seen.push((update.channel, update.seq));
    }
    // The sort is stable, so it keeps each channel's order.
    seen.sort_by(|a, b| a.0.cmp(&b.0));
    assert!(
        seen.iter()
            .map(|(_, seq)| *seq)
            .eq((1..=20).cycle().take(1_000))
    );
    let totals = sandbox.totals().sockets;
    assert!(totals.cuts_in_replay > 0, "{totals:?}");
    assert_eq!(
        (totals.dropped_frames, totals.refused_subscriptions),
        (0, 0)
    );
}

#[tokio::test]
async fn events_that_cannot_be_replayed_are_a_gap() {
    let sandbox = Sandbox::start();
    let (mut socket, fills) = (
        live(&client(&sandbox), [Channel::Fills]).await,
        [Topic::account("fills")],
    );
    sandbox.configure(|config| config.sockets.replay_depth = 2);
    sandbox.publish_numbered(&fills, 0..10);
    assert_eq!(gap(&mut socket).await, GapCause::OutOfSync);
    sandbox.renumber();
    assert_eq!(gap(&mut socket).await, GapCause::Restarted);
    sandbox.publish_numbered(&fills, 0..1);
    assert_eq!(update(&mut socket).await.seq, 1);
}

#[tokio::test]
async fn the_public_stream_needs_no_credential_and_closes_when_dropped() {
    let sandbox = Sandbox::start();
    let channels = [
        StreamChannel::book(BTC),
        StreamChannel::trades("*"),
        StreamChannel::market_status("*"),
    ];
    let mut stream = anonymous(&sandbox)
        .build()
        .unwrap()
        .connect_stream(channels)
        .await
        .unwrap();
    let book = |event| match event {
        MarketEvent::Book(book) => Some(book),
        _ => None,
    };
    let before = find(&mut stream, book).await;
    assert!(
        before.market_id == BTC && before.bids[0].price < before.asks[0].price,
        "{before:?}"
    );

    sandbox.cut_sockets();
    wait_for(&mut stream, |event| {
        matches!(event, MarketEvent::Gap(MarketGap::Reconnected))
    })
    .await;
    find(&mut stream, book).await;
    client(&sandbox)
        .create_order(&market_order(Side::Buy, Decimal::new(25, 2)))
        .await
        .unwrap();
    sandbox.halt(BTC, Some("oracle"));
    let trade = find(&mut stream, |event| match event {
        MarketEvent::Trade { trade, .. } => Some(trade),
        _ => None,
    });
    assert_eq!(trade.await.amount, Decimal::new(25, 2));
    let reason = find(&mut stream, |event| match event {
        MarketEvent::Halted { reason, .. } => reason,
        _ => None,
    });
    assert_eq!(reason.await, "oracle");

    drop(stream);
    assert_eq!(
        sandbox
            .wait_until(|totals| totals.sockets.open == 0)
            .await
            .sockets
            .tokens,
        0
    );
}

#[tokio::test]
async fn fills_and_orders_are_read_in_every_shape_that_the_sandbox_serves() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let (mut orders, mut fills) = (
        live(&client, [Channel::Orders]).await,
        live(&client, [Channel::Fills]).await,
    );
    let id = client
        .create_order(&bid(BTC).client_id("mine"))
        .await
        .unwrap()
        .order
        .id;
    for is_wrapped in [true, false] {
        sandbox.fill(id, Decimal::new(1, 1));
        let update = update(&mut fills).await;
        assert_eq!(
            update.json().as_str().starts_with(r#"{"Fill":"#),
            is_wrapped
        );
        assert_eq!(parse::<Fill>(update).order_id, id);
    }
    client.cancel_order(id, BTC).await.unwrap();

    for status in [
        OrderStatus::Open,
        OrderStatus::PartiallyFilled,
        OrderStatus::PartiallyFilled,
    ] {
        let order = parse::<OrderEvent>(update(&mut orders).await)
            .order_update
            .unwrap()
            .order;
        assert_eq!(
            (
                order.id,
                &*order.market_id,
                order.status,
                order.client_order_id.as_deref()
            ),
            (id.to_string(), BTC, status, Some("mine"))
        );
    }
    let event: OrderEvent = parse(update(&mut orders).await);
    assert_eq!(event.order_cancelled.unwrap().order_id, id.to_string());
}

#[tokio::test]
async fn another_client_resumes_from_a_stored_cursor() {
    let sandbox = Sandbox::start();
    let (mut first, fills) = (
        live(&client(&sandbox), [Channel::Fills]).await,
        [Topic::account("fills")],
    );
    sandbox.publish_numbered(&fills, 0..3);
    let stored = update(&mut first).await.seq;
    first.close().await;

    let mut second = live(&client(&sandbox), []).await;
    second.resume(Channel::Fills, stored).unwrap();
    for seq in [2, 3] {
        assert_eq!(update(&mut second).await.seq, seq);
    }
}

#[tokio::test]
async fn an_event_over_4_mib_in_a_replay_is_a_gap_and_the_rest_goes_on() {
    let sandbox = Sandbox::start();
    let fills = Topic::account("fills");
    sandbox.publish(&fills, "x".repeat(5 << 20).into());
    sandbox.publish(&fills, "small".into());
    let mut socket = live(&client(&sandbox), []).await;
    socket.resume(Channel::Fills, 0).unwrap();
    assert_eq!(gap(&mut socket).await, GapCause::TooLarge);
    assert_eq!(update(&mut socket).await.seq, 2);
}
