//! Both sockets over real connections. The rules that depend on time are tested in the runtime, on a virtual clock.

use std::time::Duration;

use futures_util::StreamExt;
use nexus_client::types::{
    Decimal, Fill, OrderEvent, OrderRequest, OrderStatus, OrderType, Side, TimeInForce,
};
use nexus_client::ws::{
    Channel, Event, GapCause, MarketEvent, MarketGap, Payload, Socket, StreamChannel, Update,
};
use nexus_client::{Bucket, Client, Credentials, Error, ErrorKind, StatusCode};
use nexusgen_sandbox::{Config, Fault, Sandbox, Tier, Topic};
use serde::de::DeserializeOwned;

use crate::support::{BTC, agent, anonymous, bid, builder, client, hmac};

/// Only a test that would otherwise hang waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn books(count: usize) -> impl Iterator<Item = Channel> {
    (0..count).map(|market| Channel::book(format!("M{market}")))
}

/// The first event of which `pick` makes something.
async fn find<E, T>(
    events: &mut (impl StreamExt<Item = Result<E, Error>> + Unpin),
    mut pick: impl FnMut(E) -> Option<T>,
) -> T {
    let search = async {
        loop {
            if let Some(found) = pick(events.next().await.unwrap().unwrap()) {
                return found;
            }
        }
    };
    tokio::time::timeout(PATIENCE, search).await.unwrap()
}

/// The next update, which no gap may precede.
async fn update(socket: &mut Socket) -> Update {
    find(socket, |event| match event {
        Event::Update(update) => Some(update),
        Event::Gap { .. } => panic!("{event:?}"),
        _ => None,
    })
    .await
}

fn parse<T: DeserializeOwned>(update: Update) -> T {
    match update.payload {
        Payload::Json(json) => json.parse().unwrap(),
        other => panic!("{other:?}"),
    }
}

async fn gap(socket: &mut Socket) -> GapCause {
    find(socket, |event| {
        if let Event::Gap { cause, .. } = event {
            Some(cause)
        } else {
            None
        }
    })
    .await
}

async fn live(client: &Client, channels: impl IntoIterator<Item = Channel>) -> Socket {
    let channels = Vec::from_iter(channels);
    let mut socket = client.connect_web_socket(channels.clone()).await.unwrap();
    for _ in channels {
        find(&mut socket, |event| {
            matches!(event, Event::Subscribed(_)).then_some(())
        })
        .await;
    }
    socket
}

fn market_buy() -> OrderRequest {
    OrderRequest::new(
        BTC,
        Side::Buy,
        OrderType::Market,
        Decimal::new(25, 2),
        TimeInForce::Ioc,
    )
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
    client.create_order(&market_buy()).await.unwrap();
    let Payload::Trade(trade) = update(&mut socket).await.payload else {
        panic!("not a trade")
    };
    assert_eq!(trade, client.fetch_trades(BTC).await.unwrap()[0]);

    socket.unsubscribe(&Channel::trades(BTC));
    socket.subscribe(Channel::ticker(BTC)).unwrap();
    find(&mut socket, |event| {
        matches!(event, Event::Subscribed(_)).then_some(())
    })
    .await;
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
async fn ceilings_follow_the_tier_and_are_shared_by_clients_of_one_owner() {
    let sandbox = Sandbox::start();
    let first = client(&sandbox);
    let second = builder(&sandbox).share_owner(&first).build().unwrap();
    assert_eq!(
        first
            .connect_web_socket(books(51))
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Ceiling
    );
    let full = first.connect_web_socket(books(50)).await.unwrap();
    let other = second.connect_web_socket([]).await.unwrap();
    assert_eq!(
        other.subscribe(Channel::Fills).unwrap_err().kind(),
        ErrorKind::Ceiling
    );
    full.close().await;
    other.subscribe(Channel::Fills).unwrap();

    let sandbox = Sandbox::with(Config {
        tier: Tier::MarketMaker,
        ..Config::default()
    });
    let _socket = live(&client(&sandbox), books(100)).await;
    assert_eq!(sandbox.totals().sockets.dropped_frames, 0);
}

#[tokio::test]
async fn the_servers_connection_ceiling_fails_a_first_connection_and_delays_a_later_one() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let mut socket = live(&client, [Channel::Fills]).await;
    sandbox.configure(|config| config.sockets.connections_per_ip = 1);
    let error = client.connect_web_socket([]).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.code()),
        (ErrorKind::Ceiling, Some("ws_conn_limit_exceeded"))
    );
    assert_eq!(client.budget(Bucket::Request).refusals, 0);

    sandbox.inject(
        "connectWebSocket",
        Fault::reply(429, &[], r#"{"code":"ws_conn_limit_exceeded"}"#),
    );
    sandbox.inject(
        "connectWebSocket",
        Fault::reply(401, &[], r#"{"code":"ws_token_missing"}"#),
    );
    sandbox.close_sockets(1008);
    sandbox.publish_numbered(&[Topic::account("fills")], 0..1);
    find(&mut socket, |event| {
        matches!(event, Event::Disconnected(why) if why.kind() == ErrorKind::Ceiling).then_some(())
    })
    .await;
    assert_eq!(update(&mut socket).await.seq, 1);
}

#[tokio::test]
async fn a_reconnect_does_not_queue_behind_reads() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let mut socket = live(&client, [Channel::Fills]).await;
    // Fifty seconds of the request budget.
    let reads: Vec<_> = (0..200)
        .map(|_| tokio::spawn(client.fetch_fills().into_future()))
        .collect();
    sandbox
        .wait_until(|totals| totals.request.weight > 20)
        .await;
    sandbox.cut_sockets();
    find(&mut socket, |event| {
        matches!(event, Event::Reconnected).then_some(())
    })
    .await;
    assert!(reads.iter().filter(|read| read.is_finished()).count() < 100);
}

/// Cuts the socket, refuses its next tokens, and gives the connections that were opened until it was back or ended.
async fn refuse_tokens(sandbox: &Sandbox, socket: &mut Socket, count: usize) -> Result<u64, Error> {
    for _ in 0..count {
        let refusal = Fault::reply(401, &[], r#"{"code":"UNAUTHORIZED"}"#);
        sandbox.inject("createWsToken", refusal);
    }
    let before = sandbox.totals().connections;
    sandbox.cut_sockets();
    while !matches!(socket.next().await.unwrap()?, Event::Reconnected) {}
    Ok(sandbox.totals().connections - before)
}

#[tokio::test]
async fn an_upgrade_takes_no_idle_connection_and_nor_does_the_token_of_a_second_attempt() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let mut socket = live(&client, [Channel::Fills]).await;
    futures_util::future::try_join_all((0..8).map(|_| client.fetch_markets().into_future()))
        .await
        .unwrap();
    for (refusals, at_least) in [(0, 1), (2, 3)] {
        let opened = refuse_tokens(&sandbox, &mut socket, refusals)
            .await
            .unwrap();
        assert!(opened >= at_least, "{opened} after {refusals} refusals");
    }
}

#[tokio::test]
async fn a_stray_401_is_outlived_and_a_revoked_key_ends_the_stream() {
    let sandbox = Sandbox::start();
    let mut socket = live(&client(&sandbox), [Channel::Fills]).await;
    refuse_tokens(&sandbox, &mut socket, 1).await.unwrap();
    // More than it takes, since an attempt that times out may use one up.
    let error = refuse_tokens(&sandbox, &mut socket, 10).await.unwrap_err();
    assert_eq!(error.status(), Some(StatusCode::UNAUTHORIZED));
    assert!(socket.next().await.is_none());
}

#[tokio::test]
async fn a_failed_connection_says_why_and_never_shows_its_token() {
    let sandbox = Sandbox::start();
    let error = anonymous(&sandbox)
        .build()
        .unwrap()
        .connect_web_socket([])
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Credentials);

    let minted = |body: &str| Fault::reply(200, &[], body);
    for (token, upgrade, want) in [
        (
            r#"{"token":"s3cr3t"}"#,
            Some(Fault::reply(400, &[], "bad request /ws?token=s3cr3t")),
            "400 Bad Request",
        ),
        (
            r#"{"token":"s3cr3t"}"#,
            Some(Fault::ResetBefore),
            "the connection failed",
        ),
        (r#""s3cr3t""#, None, "it has no `token`"),
    ] {
        sandbox.inject("createWsToken", minted(token));
        upgrade
            .into_iter()
            .for_each(|fault| sandbox.inject("connectWebSocket", fault));
        let shown = format!(
            "{:?}",
            client(&sandbox).connect_web_socket([]).await.unwrap_err()
        );
        assert!(shown.contains(want) && !shown.contains("s3cr3t"), "{shown}");
    }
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
    let book = |event| {
        if let MarketEvent::Book(book) = event {
            Some(book)
        } else {
            None
        }
    };
    let before = find(&mut stream, book).await;
    assert!(
        before.market_id == BTC && before.bids[0].price < before.asks[0].price,
        "{before:?}"
    );

    sandbox.cut_sockets();
    find(&mut stream, |event| {
        matches!(event, MarketEvent::Gap(MarketGap::Reconnected)).then_some(())
    })
    .await;
    find(&mut stream, book).await;
    client(&sandbox).create_order(&market_buy()).await.unwrap();
    sandbox.halt(BTC, Some("oracle"));
    let trade = find(&mut stream, |event| {
        if let MarketEvent::Trade { trade, .. } = event {
            Some(trade)
        } else {
            None
        }
    });
    assert_eq!(trade.await.amount, Decimal::new(25, 2));
    let reason = find(&mut stream, |event| {
        if let MarketEvent::Halted { reason, .. } = event {
            reason
        } else {
            None
        }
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

#[tokio::test]
async fn reads_go_on_under_a_low_limit_while_five_sockets_keep_failing() {
    let sandbox = Sandbox::start();
    let client = builder(&sandbox).limit(Bucket::Request, 2).build().unwrap();
    let mut sockets = Vec::new();
    for _ in 0..5 {
        sockets.push(live(&client, []).await);
    }
    let close_all = async {
        loop {
            sandbox.send_text(r#"{"op":"error","message":"no"}"#);
            sandbox.close_sockets(1011);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let read = async {
        sandbox.wait_until(|totals| totals.sockets.tokens > 5).await;
        let before = sandbox.totals().sockets.tokens;
        for _ in 0..2 {
            client.fetch_positions().await.unwrap();
        }
        sandbox.totals().sockets.tokens - before
    };
    let tokens = tokio::select! { tokens = read => tokens, () = close_all => unreachable!() };
    // Each socket is ahead of a read once at most, and may mint again while that read's answer is on its way.
    assert!(tokens <= 15, "{tokens}");
}

#[tokio::test]
async fn a_socket_keeps_its_place_in_a_line_that_is_longer_than_one_attempt_waits() {
    let sandbox = Sandbox::start();
    let impatient = builder(&sandbox).max_wait(Duration::from_millis(200));
    let client = impatient.build().unwrap();
    let mut socket = live(&client, [Channel::Fills]).await;
    // This spends the one attempt that would go ahead.
    refuse_tokens(&sandbox, &mut socket, 0).await.unwrap();
    // Two seconds of the request budget are always waiting.
    let reads = futures_util::future::join_all((0..8).map(async |_| {
        while client.fetch_fills().max_wait(PATIENCE).await.is_ok() {}
    }));
    let reconnect = async {
        sandbox
            .wait_until(|totals| totals.request.weight > 25)
            .await;
        sandbox.cut_sockets();
        find(&mut socket, |event| {
            matches!(event, Event::Reconnected).then_some(())
        })
        .await;
    };
    tokio::select! {
        () = reconnect => {}
        _ = reads => panic!("the reads failed"),
    }
}
