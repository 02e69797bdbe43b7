use std::time::Duration;

use nexusgen_any_api::{ErrorKind, Events, Upload, types::Row};
use tokio::{
    io::{AsyncWriteExt, duplex},
    time::{Instant, sleep},
};

use crate::network::{
    End::{self, *},
    Network, answer, secs,
};

const SSE: &str = "text/event-stream; charset=utf-8";

async fn all(events: Events<Row>) -> String {
    let (mut events, mut all) = (events.max_event_bytes(20), Vec::new());
    while let Some(event) = events.next().await {
        all.push(event.map_or_else(
            |error| format!("{:?}", error.kind()),
            |row| row.id.to_string(),
        ));
    }
    all.join(" ")
}

fn serve(media_type: &str, body: &str, end: End) -> Network {
    Network::script([answer(200)
        .header("content-type", media_type)
        .body(body)
        .end(end)])
}

#[tokio::test(start_paused = true)]
async fn events_come_as_they_arrive_and_a_cut_is_an_error() {
    for (rest, end, want) in [
        (
            ": ping\n\nretry: 5\n\ndata:\n\ndata: {\"id\":\r\ndata: 2}\r\n\r\n",
            Clean,
            "1 2",
        ),
        ("data: [DONE]\n\n", Silence, "1"),
        ("data: [DONE]", Clean, "1"),
        ("data: {}\n\ndata: {\"id\":3}\n\n", Clean, "1 Decode 3"),
        ("", Cut, "1 Transport"),
        ("", Silence, "1 Transport"),
        ("data: {\"id\":2}\n", Clean, "1 Transport"),
        ("da", Clean, "1 Transport"),
        ("event: fill\r\nid: 7\r\n", Clean, "1 Transport"),
        ("id: 7\r\n\r\n: ping\n", Clean, "1"),
        ("data: 123456789012345678901", Silence, "1 Decode"),
    ] {
        let network = serve(SSE, &format!("data: {{\"id\":1}}\n\n{rest}"), end);
        assert_eq!(all(network.client().watch().events()).await, want, "{rest}");
        assert_eq!(network.seen().len(), 1);
    }
    let whole = serve("application/json", "{\"id\":1}", Clean);
    assert_eq!(all(whole.client().watch().events()).await, "Decode");
    assert_eq!(
        all(Network::script([answer(404)]).client().watch().events()).await,
        "Status"
    );
}

#[tokio::test(start_paused = true)]
async fn json_lines_are_events_too() {
    for (body, end, want) in [
        ("{\"id\":1}\r\n\n\u{1e}{\"id\":2}", Clean, "1 2"),
        ("{\"id\":1}\n{\"id\"", Clean, "1 Transport"),
        ("{\"id\":1}\n12", Clean, "1 Transport"),
        ("{\"id\":1}\n{\"id\":2}", Cut, "1 Transport"),
        ("123456789012345678901", Silence, "Decode"),
    ] {
        let network = serve("application/jsonl", body, end);
        assert_eq!(all(network.client().lines().events()).await, want, "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_item_schema_may_describe_the_whole_event() {
    let mut events = serve(SSE, "id: 7\nevent: halt\ndata: né\n\n", Clean)
        .client()
        .notices()
        .events();
    let notice = events.next().await.unwrap().unwrap();
    assert_eq!(
        (notice.event.as_deref(), notice.data.as_deref()),
        (Some("halt"), Some("né"))
    );
    assert_eq!((events.name(), events.last_id()), (Some("halt"), Some("7")));
}

#[tokio::test(start_paused = true)]
async fn a_download_is_bounded_by_silence_and_not_by_size_or_a_slow_reader() {
    let network = Network::script([answer(503), answer(200).body("abcdefgh").end(Silence)]);
    let client = network.builder().max_reply_bytes(2).build().unwrap();
    let mut pieces = client.download().timeout(secs(5)).bytes_stream();
    for want in ["abc", "def", "gh"] {
        assert_eq!(pieces.next().await.unwrap().unwrap(), want);
        sleep(secs(100)).await;
    }
    let start = Instant::now();
    assert_eq!(
        pieces.next().await.unwrap().unwrap_err().kind(),
        ErrorKind::Transport
    );
    assert_eq!(start.elapsed(), secs(5));
    assert!(pieces.next().await.is_none());
    assert!(network.seen()[1].timeout > Some(secs(86_400)));
}

#[tokio::test(start_paused = true)]
async fn an_upload_may_take_any_time_while_it_moves() {
    for (pause, is_sent) in [(secs(50), true), (secs(61), false)] {
        let (network, (mut writer, reader)) = (Network::script([]), duplex(8));
        tokio::spawn(async move {
            for _ in 0..4 {
                _ = writer.write_all(b"ab").await;
                sleep(pause).await;
            }
        });
        assert_eq!(
            network
                .client()
                .upload(Upload::from_reader(reader))
                .await
                .is_ok(),
            is_sent
        );
        let seen = network
            .seen()
            .pop()
            .map(|it| (it.body, it.headers.contains_key("content-length")));
        assert_eq!(seen, is_sent.then(|| (b"abababab".to_vec(), false)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_reader_is_never_sent_twice_or_short() {
    let network = Network::new(|_| answer(429).after(Duration::ZERO));
    let error = network
        .client()
        .upload(Upload::from_sized_reader(&b"abcd"[..], 3))
        .await
        .unwrap_err();
    let [seen] = &network.seen()[..] else {
        panic!("it was sent again")
    };
    assert_eq!(
        (error.kind(), &seen.body[..]),
        (ErrorKind::RateLimited, &b"abc"[..])
    );
    assert_eq!(seen.headers["content-length"], "3");

    let short = Network::script([])
        .client()
        .upload(Upload::from_sized_reader(&b"ab"[..], 3));
    assert!(format!("{:?}", short.await).contains("ended before the stated length"));
}
