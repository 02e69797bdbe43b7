//! What a Nexus document gets without an overlay.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use nexusgen_cases::nexus_features::types::CancelManyRequest;
use nexusgen_cases::nexus_features::{Bucket, Client, Items, Network, ops};

use crate::mock::Mock;

const _: () = {
    assert!(matches!(ops::CancelMany::BUCKET, Bucket::Cancel));
    assert!(ops::CancelMany::weight(0) == 2);
    assert!(ops::CancelMany::weight(4) == 3);
    assert!(ops::CancelMany::weight(6) == 4);
    assert!(ops::Spread::weight(3) == 61);
    assert!(ops::Spread::weight(0) == u32::MAX);
    assert!(ops::Spread::weight(usize::MAX) == u32::MAX);
    assert!(ops::Connect::WEIGHT == 1);
};

async fn connect() -> (Client, Mock) {
    let mock = Mock::start().await;
    (
        Client::builder(Network::Local)
            .base_url(&mock.url)
            .build()
            .unwrap(),
        mock,
    )
}

/// Queues a page for each cursor and body.
fn pages(mock: &Mock, pages: &[(&str, &str)]) {
    for (cursor, body) in pages {
        mock.reply(200, &format!("x-next-cursor: {cursor}\r\n"), body);
    }
}

async fn rows(items: Items<i64>) -> Vec<i64> {
    items.map(Result::unwrap).collect().await
}

#[test]
fn the_networks_are_known_without_being_listed() {
    assert_eq!(
        [Network::Testnet, Network::Mainnet, Network::Local].map(Network::base_url),
        [
            "https://api.testnet.nexus.xyz/v1",
            "https://api.nexus.xyz/v1",
            "http://localhost:9090"
        ]
    );
}

#[tokio::test]
async fn a_call_counts_its_own_body() {
    let (client, _mock) = connect().await;
    let body = CancelManyRequest::new();
    assert!(format!("{:?}", client.cancel_many(&body)).contains("weight: 2"));
    assert!(format!("{:?}", client.cancel_many(&body.ids(vec![0; 30]))).contains("weight: 20"));
    assert!(format!("{:?}", client.spread().body(&[1, 2])).contains("weight: 58"));
    assert_eq!(client.spread().expected_wait(), Duration::ZERO);
}

#[tokio::test]
async fn only_a_blank_cursor_ends_the_walk() {
    let (client, mock) = connect().await;
    pages(&mock, &[("a+/=", "[1,2]"), ("b", "[]"), (" ", "[3]")]);
    assert_eq!(rows(client.fetch_rows().limit(2).items()).await, [1, 2, 3]);
    let lines: Vec<_> = mock.all().into_iter().map(|seen| seen.line).collect();
    assert_eq!(
        lines,
        [
            "GET /rows?limit=2",
            "GET /rows?limit=2&cursor=a%2B%2F%3D",
            "GET /rows?limit=2&cursor=b"
        ]
    );
}

#[tokio::test]
async fn a_repeated_cursor_is_an_error_and_gives_no_item_twice() {
    let (client, mock) = connect().await;
    let walk = |items: Items<i64>| {
        items
            .map(|item| item.map_err(|error| error.kind()))
            .collect::<Vec<_>>()
    };
    let repeated = Err(nexusgen_runtime::ErrorKind::Decode);
    pages(&mock, &[("a", "[1]"), ("b", "[2]"), ("a", "[1]")]);
    assert_eq!(
        walk(client.fetch_rows().items()).await,
        [Ok(1), Ok(2), repeated]
    );
    pages(&mock, &[("start", "[4]")]);
    assert_eq!(
        walk(client.fetch_rows().cursor("start").items()).await,
        [repeated]
    );
    assert_eq!(mock.all().len(), 4);
}

#[tokio::test]
async fn an_error_ends_the_walk_and_leaves_the_cursor_to_resume_from() {
    let (client, mock) = connect().await;
    pages(&mock, &[("a", "[1]")]);
    mock.reply(403, "", "");
    let mut items = client.fetch_rows().items();
    assert_eq!(items.next().await.unwrap().unwrap(), 1);
    assert_eq!(mock.all().len(), 1, "the next page is not fetched ahead");
    assert_eq!(
        items.next().await.unwrap().unwrap_err().status().unwrap(),
        403
    );
    assert!(items.next().await.is_none());
    assert_eq!(items.cursor(), Some("a"));
}

#[tokio::test]
async fn dropping_next_repeats_no_page() {
    let (client, mock) = connect().await;
    pages(&mock, &[("", "[1]")]);
    let mut items = client.fetch_rows().items();
    assert!(items.next().now_or_never().is_none());
    assert_eq!(rows(items).await, [1]);
    assert_eq!(mock.all().len(), 1);
}

#[tokio::test]
async fn secrets_in_replies_stay_out_of_debug() {
    let (client, mock) = connect().await;
    mock.reply(200, "", r#"{"key_id":"k","secret":"hunter2"}"#);
    mock.reply(200, "", r#"{"token":"hunter2"}"#);
    mock.reply(200, "", r#""hunter2""#);
    let key = client.mint().with_response().await.unwrap();
    let ticket = client.ticket().await.unwrap();
    let error = client.ticket().await.unwrap_err();
    assert_eq!(key.body.expose()["secret"], "hunter2");
    assert_eq!(ticket.token.expose(), "hunter2");
    let shown = format!("{key:?} {ticket:?} {error:?} {error}");
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn a_reply_decodes_bare_or_wrapped() {
    let (client, mock) = connect().await;
    for body in [r#"{"id":7}"#, r#"{"row":{"id":7},"fills":[]}"#] {
        mock.reply(200, "", body);
        assert_eq!(client.amend().await.unwrap().id, 7);
    }
}
