//! What request bodies put on the wire.

use nexusgen_cases::body_encodings::types::{Card, Charge, Post};
use nexusgen_cases::body_encodings::{File, Multipart};
use nexusgen_cases::empty_bodies::types::ClosePositionRequest;

use crate::mock::{Seen, connect};

const NOT_UTF8: &[u8] = b"\xff\x00\r\n--\xfe";

/// The body with `B` for its boundary and its bytes escaped.
fn multipart(seen: &Seen) -> String {
    let content_type = seen.header("content-type").unwrap();
    let boundary = content_type
        .strip_prefix("multipart/form-data; boundary=")
        .unwrap();
    let text = seen.body.escape_ascii().to_string();
    text.replace(boundary, "B")
        .replace("\\r\\n", "|")
        .replace("\\\"", "'")
}

#[tokio::test]
async fn an_optional_body_that_is_not_given_sends_no_bytes() {
    let (client, mock) = connect!(empty_bodies);
    client.close_position().await.unwrap();
    let seen = mock.seen();
    assert_eq!((seen.text(), seen.header("content-type")), ("", None));
    client
        .close_position()
        .body(&ClosePositionRequest::new().size(2))
        .await
        .unwrap();
    let seen = mock.seen();
    assert_eq!(
        (seen.text(), seen.header("content-type")),
        (r#"{"size":2}"#, Some("application/json"))
    );
}

#[tokio::test]
async fn text_and_bytes_pass_through() {
    let (client, mock) = connect!(non_json_bodies);
    mock.reply(200, "", "a,\"é\"\r\n");
    assert_eq!(
        client.post_note("say \"hi\"\n").await.unwrap(),
        "a,\"é\"\r\n"
    );
    let seen = mock.seen();
    assert_eq!(
        (seen.text(), seen.header("content-type")),
        ("say \"hi\"\n", Some("text/plain"))
    );

    mock.reply(200, "", NOT_UTF8);
    assert_eq!(client.put_blob(NOT_UTF8).await.unwrap(), NOT_UTF8);
    let seen = mock.seen();
    assert_eq!(
        (&*seen.body, seen.header("content-type")),
        (NOT_UTF8, Some("application/octet-stream"))
    );
}

#[tokio::test]
async fn a_form_follows_its_encoding() {
    let (client, mock) = connect!(body_encodings);
    let charge = Charge::new("0.10000000000000000001".parse().unwrap())
        .note("a&b=c d")
        .tags(vec!["x".into(), "y".into()])
        .codes(vec![1, 2])
        .card(Card::new("4"))
        .spare(Card::new("5"));
    client.charge(&charge).await.unwrap();
    let seen = mock.seen();
    assert_eq!(
        seen.header("content-type"),
        Some("application/x-www-form-urlencoded")
    );
    assert_eq!(
        seen.text(),
        "amount=0.10000000000000000001&note=a%26b%3Dc%20d&tags=x&tags=y&codes=1,2\
         &card%5Bnumber%5D=4&spare=%7B%22number%22%3A%225%22%7D"
    );
}

#[tokio::test]
async fn multipart_follows_its_encoding() {
    let (client, mock) = connect!(body_encodings);
    let post = Post::new("Hi", File::new(NOT_UTF8).name("a\"\r\n.png"))
        .extras(vec![File::new("1"), File::new("2").media_type("text/csv")])
        .tags(vec!["x".into(), "y".into()])
        .sizes(vec![3, 4])
        .order(vec![2, 1])
        .card(Card::new("4"));
    mock.reply(200, "", r#"{"number":"4"}"#);
    client.publish_multipart(&post).await.unwrap();
    let parts = [
        "'title'||Hi",
        r"'cover'; filename='a%22%0D%0A.png'|Content-Type: image/png||\xff\x00|--\xfe",
        "'extras'; filename='extras'|Content-Type: application/octet-stream||1",
        "'extras'; filename='extras'|Content-Type: text/csv||2",
        "'tags'||x",
        "'tags'||y",
        "'sizes'||3,4",
        "'order'|Content-Type: application/json||[2,1]",
        "'card'|Content-Type: application/json||{'number':'4'}",
    ];
    let want = parts
        .map(|part| format!("--B|Content-Disposition: form-data; name={part}|"))
        .concat();
    assert_eq!(multipart(&mock.seen()), want + "--B--|");

    let forged = Post::new("Hi", File::new("1").media_type("a/b\r\nX: y"));
    assert!(
        mock.refused(client.publish_multipart(&forged).await)
            .contains("`cover`")
    );
}

#[tokio::test]
async fn multipart_from_a_map_or_from_the_callers_own_parts() {
    let (client, mock) = connect!(body_encodings);
    client.label(&[("m".to_owned(), 6)].into()).await.unwrap();
    assert_eq!(
        multipart(&mock.seen()),
        "--B|Content-Disposition: form-data; name='m'||6|--B--|"
    );
    client
        .attach(Multipart::default().part("n", None, &7))
        .await
        .unwrap();
    assert_eq!(
        multipart(&mock.seen()),
        "--B|Content-Disposition: form-data; name='n'||7|--B--|"
    );
}

#[tokio::test]
async fn further_properties_can_be_files() {
    let (client, mock) = connect!(body_encodings);
    client
        .bundle(&serde_json::from_str(r#"{"a":"1"}"#).unwrap())
        .await
        .unwrap();
    let head = "Content-Disposition: form-data; name='a'; filename='a'|Content-Type: application/octet-stream";
    assert_eq!(multipart(&mock.seen()), format!("--B|{head}||1|--B--|"));
}

#[tokio::test]
async fn json_is_preferred_and_asked_for() {
    let (client, mock) = connect!(body_encodings);
    mock.reply(200, "", r#"{"number":"5"}"#);
    assert_eq!(client.publish(&Card::new("4")).await.unwrap().number, "5");
    let seen = mock.seen();
    assert_eq!(
        (seen.text(), seen.header("accept")),
        (r#"{"number":"4"}"#, Some("application/vnd.card+json"))
    );
}

#[tokio::test]
async fn the_content_type_is_the_last_bodys_unless_the_caller_sets_one() {
    let (client, mock) = connect!(body_encodings);
    let (card, draft) = (Card::new("4"), || client.save_draft());
    for (call, want) in [
        (
            draft().body_bytes(NOT_UTF8).body(&card),
            "application/merge-patch+json",
        ),
        (
            draft().body(&card).body_bytes(NOT_UTF8),
            "application/octet-stream",
        ),
        (
            draft()
                .header("Content-Type", "image/png")
                .body_bytes(NOT_UTF8),
            "image/png",
        ),
    ] {
        mock.reply(200, "", r#"{"number":"4"}"#);
        assert_eq!(call.await.unwrap(), card);
        assert_eq!(mock.seen().header("content-type"), Some(want));
    }
}

#[tokio::test]
async fn a_number_that_is_not_finite_is_never_sent() {
    let (client, mock) = connect!(body_encodings);
    for level in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let map = [("level".to_owned(), level)].into();
        let parts = Multipart::default().part("level", None, &level);
        for (result, place) in [
            (client.record(&[None, Some(level)]).await, "[1]"),
            (client.record_form(&map).await, "level"),
            (client.record_multipart(&map).await, "level"),
            (client.attach(parts).await, "level"),
        ] {
            let why = mock.refused(result);
            assert!(why.contains(place) && why.contains("not finite"), "{why}");
        }
    }
    client.record(&[None, Some(0.5)]).await.unwrap();
    assert_eq!(mock.seen().text(), "[null,0.5]");
}
