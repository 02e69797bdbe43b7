//! Connecting and reconnecting: ceilings, tokens, and their place among other calls.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use nexus_client::ws::{Channel, Event, Socket};
use nexus_client::{Bucket, Error, ErrorKind, StatusCode};
use nexusgen_sandbox::{Config, Fault, Sandbox, Tier, Topic};

use super::{books, live, update, wait_for};
use crate::support::*;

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
    wait_for(
        &mut socket,
        |event| matches!(event, Event::Disconnected(why) if why.kind() == ErrorKind::Ceiling),
    )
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
    wait_for(&mut socket, |event| matches!(event, Event::Reconnected)).await;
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
    try_join_all((0..8).map(|_| client.fetch_markets().into_future()))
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
    let reads = join_all((0..8).map(
        async |_| {
            while client.fetch_fills().max_wait(LONG).await.is_ok() {}
        },
    ));
    let reconnect = async {
        sandbox
            .wait_until(|totals| totals.request.weight > 25)
            .await;
        sandbox.cut_sockets();
        wait_for(&mut socket, |event| matches!(event, Event::Reconnected)).await;
    };
    tokio::select! {
        () = reconnect => {}
        _ = reads => panic!("the reads failed"),
    }
}

#[tokio::test]
async fn a_cut_socket_is_back_before_the_stalled_reads_that_filled_its_bucket_end() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    let _socket = client.connect_web_socket([]).await.unwrap();
    let reads = [(); 4].map(|()| {
        sandbox.inject("fetchFills", Fault::Hold);
        tokio::spawn(client.fetch_fills().into_future())
    });
    until(|| sandbox.arrivals_of("fetchFills").len() == 4).await;
    sandbox.cut_sockets();
    until(|| sandbox.arrivals_of("connectWebSocket").len() == 2).await;
    assert_eq!(
        sandbox.arrivals_of("fetchFills").len(),
        4,
        "none has timed out"
    );
    assert_eq!(client.budget(Bucket::Request).presumed_arrived, 1);
    drop(reads);
}
