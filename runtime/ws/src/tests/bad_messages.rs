//! Messages that are too large, too slow or not UTF-8. Each would come again with every resume.

use std::future::poll_fn;

use futures_util::{SinkExt, StreamExt, stream};
use tokio::{
    io::{AsyncWriteExt, duplex},
    sync::mpsc,
    time::sleep,
};
use tungstenite::protocol::frame::{
    Frame,
    coding::{Data, OpCode},
};

use super::{
    driver::{Server, connect, next, read, write},
    *,
};
use crate::{MarketGap, connection::Connection, driver::Handle, truncate::MAX_MESSAGE_BYTES};

const FILL_1: &str = r#""op":"event","channel":"fills","market":null,"seq":1,"#;

/// An object of `bytes` bytes that has `fields` and then a payload.
fn padded(fields: &str, bytes: usize) -> Vec<u8> {
    let start = format!(r#"{{{fields}"payload":""#);
    let room = bytes - start.len() - 2;
    [
        &start,
        &"é".repeat(room / 2),
        &"x".repeat(room % 2),
        r#""}"#,
    ]
    .concat()
    .into()
}

/// A text message on the wire, in frames of `size` bytes with a ping after each.
fn frames(message: &[u8], size: usize) -> Vec<u8> {
    let (mut wire, count) = (Vec::new(), message.len().div_ceil(size));
    for (index, part) in message.chunks(size).enumerate() {
        let kind = if index == 0 {
            Data::Text
        } else {
            Data::Continue
        };
        let frame = Frame::message(part.to_vec(), OpCode::Data(kind), index + 1 == count);
        frame.format(&mut wire).unwrap();
        Frame::ping(Vec::new()).format(&mut wire).unwrap();
    }
    wire
}

#[tokio::test(start_paused = true)]
async fn an_event_over_the_limit_is_a_gap_and_the_next_follows_on_the_same_connection() {
    for (bytes, frame_size, want) in [
        (MAX_MESSAGE_BYTES, usize::MAX, "fills 1"),
        (MAX_MESSAGE_BYTES, 1 << 20, "fills 1"),
        (MAX_MESSAGE_BYTES + 1, usize::MAX, "gap fills TooLarge"),
        (3 * MAX_MESSAGE_BYTES, usize::MAX, "gap fills TooLarge"),
        (3 * MAX_MESSAGE_BYTES, 999_999, "gap fills TooLarge"),
    ] {
        let (handle, _server, mut connection) = connect().await;
        let wire = frames(&padded(FILL_1, bytes), frame_size);
        connection.get_mut().write_all(&wire).await.unwrap();
        write(&mut connection, event(&Channel::Fills, 2)).await;
        for want in [want, "fills 2"] {
            assert_eq!(
                next(&handle).await.unwrap(),
                want,
                "{bytes} in {frame_size}"
            );
        }
    }
}

#[test]
fn the_gap_is_told_to_every_channel_that_the_event_may_belong_to() {
    let all = [
        "gap book:M00 TooLarge",
        "gap book:M01 TooLarge",
        "gap fills TooLarge",
    ];
    for (fields, want, since) in [
        (FILL_1, &all[2..], 1),
        (r#""channel":"fills","op":"event","#, &all[2..], 0),
        (r#""channel":"book","market":"M01","#, &all[1..2], 0),
        (r#""channel":"book","seq":9,"#, &all[..2], 0),
        (r#""seq":9,"#, &all, 0),
        (r#""channel":"fills","seq":0,"#, &[], 0),
        (r#""channel":"engine","#, &["Skipped(1)"], 0),
        (r#""op":"error","#, &["Skipped(1)"], 0),
    ] {
        let mut rig = Rig::live(&[books(2), vec![Channel::Fills]].concat(), 0);
        let start = Message::binary(padded(fields, MAX_MESSAGE_BYTES + 1));
        rig.session.handle_message(start, rig.now).unwrap();
        assert_eq!(rig.events(), want, "{fields}");
        rig.cut();
        let resumes = [
            &format!("subscribe fills since {since}"),
            "subscribe book:M00 since 0",
            "subscribe book:M01 since 0",
        ];
        assert_eq!(rig.sent(), resumes, "{fields}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_tells_of_a_frame_over_the_limit_and_goes_on() {
    let (dialer, attempts) = mpsc::unbounded_channel();
    let (mut server, books) = (Server(attempts), Broadcast::new([StreamChannel::book("*")]));
    let (handle, mut connection) =
        tokio::join!(Handle::connect(books.unwrap(), dialer), server.accept());
    let handle = handle.unwrap();
    read(&mut connection).await;
    let large = Message::binary(padded("", 2 * MAX_MESSAGE_BYTES));
    connection.send(large).await.unwrap();
    write(&mut connection, json!({ "type": "gap", "missed": 7 })).await;
    for want in [MarketGap::TooLarge, MarketGap::Server { missed: 7 }] {
        let event = MarketEvent::<Types>::decode(poll_fn(|cx| handle.poll_item(cx)).await.unwrap());
        assert!(
            matches!(event, Ok(MarketEvent::Gap(gap)) if gap == want),
            "{event:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_event_that_takes_a_minute_to_come_or_is_not_utf8_is_delivered() {
    let (handle, _server, mut connection) = connect().await;
    let mut message = padded(FILL_1, 600);
    message[500] = 0xff;
    for part in frames(&message, usize::MAX).chunks(10) {
        connection.get_mut().write_all(part).await.unwrap();
        sleep(ms(1_000)).await;
    }
    assert_eq!(next(&handle).await.unwrap(), "fills 1");
}

#[tokio::test]
async fn messages_are_unchanged_wherever_frames_and_reads_divide_them() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let messages = [1, 125, 126, 65_535, 65_536, 7]
            .map(|bytes| Vec::from_iter((0..bytes).map(|_| rng.u8(..))));
        let (near, far) = duplex(rng.usize(1..1 << (seed + 1)));
        let wire = messages
            .iter()
            .flat_map(|it| frames(it, rng.usize(1..100_000)));
        let (wire, (_pongs, mut near)) = (Vec::from_iter(wire), tokio::io::split(near));
        tokio::spawn(async move { near.write_all(&wire).await });
        let mut connection = Connection::new(far);
        let data = stream::poll_fn(|cx| connection.poll_message(cx).map(Result::ok));
        let data = data.filter(|message| std::future::ready(!message.is_ping()));
        let got: Vec<_> = data.take(messages.len()).collect().await;
        assert!(got == messages.map(Message::binary), "seed {seed}");
    }
}
