//! What parameters put on the wire.

use nexusgen_cases::parameter_styles::types::Colour;
use nexusgen_cases::{enum_value_collisions, path_encoding};

use crate::mock::{Mock, connect};

#[tokio::test]
async fn paths_keep_the_base_path_and_encode_values() {
    let mock = Mock::start().await;
    for suffix in ["", "/", "/api/v2", "/api/v2/"] {
        let client = path_encoding::Client::builder(format!("{}{suffix}", mock.url))
            .build()
            .unwrap();
        client.get_market("A/B c+d?").await.unwrap();
        assert_eq!(
            mock.seen().line,
            "GET /api/v2/markets/A%2FB%20c%2Bd%3F/",
            "{suffix}"
        );
        client.export_pair("X", "Y", "csv").await.unwrap();
        assert_eq!(
            mock.seen().line,
            "GET /api/v2/pairs/X-Y.csv:export",
            "{suffix}"
        );
    }
}

#[tokio::test]
async fn a_path_value_that_names_another_route_is_never_sent() {
    let (client, mock) = connect!(path_encoding);
    for symbol in ["", ".", ".."] {
        assert!(
            mock.refused(client.get_market(symbol).await)
                .contains("`symbol`")
        );
    }
    client.get_market("%2e%2e").await.unwrap();
    assert_eq!(mock.seen().line, "GET /api/v2/markets/%252e%252e/");
}

#[tokio::test]
async fn query_arrays_follow_their_style() {
    let (client, mock) = connect!(query_array_styles);
    let (words, owned) = (["a", "b"], ["a,b".to_owned(), "c".to_owned()]);
    client
        .search()
        .many(&words)
        .csv(&words)
        .spaced(&words)
        .piped(&words)
        .await
        .unwrap();
    assert_eq!(
        mock.seen().line,
        "GET /search?many=a&many=b&csv=a,b&spaced=a%20b&piped=a%7Cb"
    );
    client.search().csv(&owned).await.unwrap();
    assert_eq!(mock.seen().line, "GET /search?csv=a%2Cb,c");
    mock.refused(client.search().spaced(&["a b", "c"]).await);
    mock.refused(client.search().piped(&["a|b"]).await);
    client.search().await.unwrap();
    assert_eq!(mock.seen().line, "GET /search");
}

#[tokio::test]
async fn enum_values_reach_the_query_as_listed() {
    use enum_value_collisions::types::{Interval, Sort, Test};
    let (client, mock) = connect!(enum_value_collisions);
    for (interval, sort, test, want) in [
        (
            Interval::_1m,
            Sort::PlusTime,
            Test::LtEq,
            "interval=1m&sort=%2Btime&test=%3C%3D",
        ),
        (
            Interval::_1mUpper,
            Sort::Empty,
            Test::from("a\"b"),
            "interval=1M&sort=&test=a%22b",
        ),
        (
            Interval::_1_5m,
            Sort::TimeUpper,
            Test::from("±"),
            "interval=1.5m&sort=TIME&test=%C2%B1",
        ),
    ] {
        client
            .list_candles(interval)
            .sort(sort)
            .test(test)
            .await
            .unwrap();
        assert_eq!(mock.seen().line, format!("GET /candles?{want}"));
    }
}

#[tokio::test]
async fn path_styles() {
    let (client, mock) = connect!(parameter_styles);
    let colour = Colour::new(1, 2);
    client
        .paint(&[3, 4], &[5, 6], &colour, &colour)
        .await
        .unwrap();
    assert_eq!(
        mock.seen().line,
        "GET /paint/3,4/.5.6/;matrix=red,1,blue,2/red=1,blue=2"
    );
    mock.refused(client.paint(&[], &[5], &colour, &colour).await);
}

#[tokio::test]
async fn query_styles() {
    let (client, mock) = connect!(parameter_styles);
    let (colour, find) = (Colour::new(1, 2).name("a&b"), || client.find());
    for (call, want) in [
        (find().page(1).ratio(0.5).page(2), "ratio=0.5&page=2"),
        (find().flat(&colour), "red=1&blue=2&name=a%26b"),
        (
            find().deep(&colour),
            "deep%5Bred%5D=1&deep%5Bblue%5D=2&deep%5Bname%5D=a%26b",
        ),
        (find().next("/a?b=c&d#e"), "next=/a?b%3Dc%26d%23e"),
        (
            find().r#where(&Colour::new(1, 2)),
            "where=%7B%22red%22%3A1%2C%22blue%22%3A2%7D",
        ),
    ] {
        call.await.unwrap();
        assert_eq!(mock.seen().line, format!("GET /find?v=2&{want}"));
    }
    assert!(
        mock.refused(find().ratio(f64::NAN).await)
            .contains("`ratio`")
    );
}

#[tokio::test]
async fn headers_and_cookies() {
    let (client, mock) = connect!(parameter_styles);
    let call = client
        .find()
        .x_sizes(&[1, 2])
        .x_note("a b/c")
        .session("YQ==; admin=1")
        .theme("dark");
    call.header("X-Trace", "t1")
        .header("cookie", "own=1")
        .await
        .unwrap();
    let seen = mock.seen();
    assert_eq!(
        ["x-sizes", "x-note", "x-trace", "cookie"].map(|name| seen.header(name).unwrap()),
        [
            "1,2",
            "a b/c",
            "t1",
            "session=YQ==%3B%20admin=1; theme=dark; own=1"
        ]
    );
    for call in [
        client.find().x_note("hunter2\r\nX-Admin: 1"),
        client.find().header("bad name", "hunter2"),
        client.find().header("Content-Length", "5"),
    ] {
        assert!(!format!("{call:?}").contains("hunter2"));
        assert!(!mock.refused(call.await).contains("hunter2"));
    }
}

#[tokio::test]
async fn arguments_go_path_then_query_then_header() {
    let (client, mock) = connect!(parameter_styles);
    client.delete_rows("p", &[1, 2], "h").await.unwrap();
    let seen = mock.seen();
    assert_eq!(
        (&*seen.line, seen.header("id")),
        ("DELETE /rows/p?id=1&id=2", Some("h"))
    );
    // With a filter gone, these would delete rows that were not meant.
    assert!(
        mock.refused(client.delete_rows("p", &[], "h").await)
            .contains("`id`")
    );
    assert!(
        mock.refused(client.delete_rows("p", &[1], "h").only(&[]).await)
            .contains("`only`")
    );
}

#[tokio::test]
async fn placeholders_in_a_routes_query_are_query_parameters() {
    let (client, mock) = connect!(parameter_styles);
    mock.reply(200, "", b"\x1f\x8b");
    assert_eq!(
        client.export("a&b").page(2).await.unwrap(),
        &b"\x1f\x8b"[..]
    );
    assert_eq!(mock.seen().line, "GET /export?all&as=a%26b&page=2");
}
