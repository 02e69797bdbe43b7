//! From frames to typed events.

use super::*;
use crate::{BookLevel, EngineStamp, MarketGap, Payload, Update, frame::Incoming};

fn update(channel: Channel, frame: &str) -> Update<Types> {
    let mut rig = Rig::live(&[channel], 0);
    rig.receive(frame);
    match rig.next() {
        Some(Ok(Event::Update(update))) => update,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_payload_is_typed_by_its_channel_and_otherwise_kept_as_it_came() {
    for (channel, payload, want) in [
        (
            Channel::trades("A"),
            r#"{"price":1}"#,
            "Trade(Priced { price: 1 })",
        ),
        (
            Channel::ticker("A"),
            r#"{"price":2}"#,
            "Ticker(Priced { price: 2 })",
        ),
        (
            Channel::Liquidations,
            r#"{"price":3}"#,
            "Liquidation(Priced { price: 3 })",
        ),
        (
            Channel::trades("A"),
            r#"{"px": 1}"#,
            r#"Json(Json({"px": 1}))"#,
        ),
        (
            Channel::Fills,
            "[0.12345678901234567890123]",
            "Json(Json([0.12345678901234567890123]))",
        ),
    ] {
        let frame = format!(
            r#"{{"payload":{payload},"seq":1,"market":"A","channel":"{}","op":"event"}}"#,
            channel.name()
        );
        let update = update(channel, &frame);
        assert_eq!(
            (&*format!("{:?}", update.payload), update.json().as_str()),
            (want, payload)
        );
    }
}

#[test]
fn the_envelope_is_read_in_any_spelling_of_json() {
    let frame = r#"{ "op": "event", "channel": "b\u006fok", "market": "A\/B", "seq": "18446744073709551615", "new": [],
        "engine_envelope": { "epoch": 3, "sequence": 9, "emitted_at": 7 }, "payload": "é" }"#;
    let update = update(Channel::book("A/B"), frame);
    let stamp = EngineStamp {
        epoch: 3,
        sequence: 9,
        emitted_at: 7,
    };
    assert_eq!((update.seq, update.engine()), (u64::MAX, Some(stamp)));
    assert!(matches!(update.payload, Payload::Json(json) if json.parse::<&str>().unwrap() == "é"));
}

#[test]
fn a_frame_is_walked_as_serde_json_would_read_it_wherever_it_is_spaced_or_cut() {
    let tokens = r#"{ "op" : "event" , "a\"}" : [ 1 , { "seq" : "\\" } ] , "channel" : "bo\u006fk" , "seq" : 12 ,
        "é" : -1.5e3 , "market" : "M\/é" , "t" : true , "seq_at_join" : "7" , "message" : null }"#;
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..50 {
        let spaced = tokens
            .split_whitespace()
            .flat_map(|token| [rng.choice(["", "", " ", "\r\n\t"]).unwrap(), token]);
        let text = String::from_iter(spaced);
        let frame = Incoming::read(&text).unwrap();
        assert_eq!(
            (
                frame.channel(),
                frame.market(),
                frame.seq,
                frame.seq_at_join
            ),
            (Some("book"), Some("M/é"), Some(12), Some(7))
        );
        for (end, _) in text.char_indices() {
            assert!(Incoming::read(&text[..end]).is_none(), "{}", &text[..end]);
        }
        assert!(Incoming::read(&(text + "}")).is_none());
    }
}

#[test]
fn a_payload_ends_where_it_should_whatever_follows_it() {
    let head = r#"{"op":"event","channel":"fills","market":null,"seq":1,"payload" : "#;
    let stamp = r#","engine_envelope":{"epoch":1,"sequence":2}}"#;
    for payload in ["12", "null", r#""}""#, r#"{"payload":[1],"seq":9}"#] {
        for (tail, sequence) in [("}", None), (" }\n", None), (stamp, Some(2))] {
            let update = update(Channel::Fills, &[head, payload, tail].concat());
            assert_eq!((update.seq, update.json().as_str()), (1, payload));
            assert_eq!(update.engine().map(|stamp| stamp.sequence), sequence);
        }
    }
    let cut_short = update(Channel::Fills, &[head, r#"{"size":"#].concat());
    assert_eq!(cut_short.json().as_str(), r#"{"size":"#);
    assert!(cut_short.json().parse::<Value>().is_err());
}

#[test]
fn a_frame_that_cannot_be_placed_is_passed_through() {
    let mut rig = Rig::live(&[Channel::Fills], 0);
    for frame in [
        "",
        "<html>",
        "[]",
        r#"{"op":"maintenance","in":60}"#,
        r#"{"op":"error"}"#,
        r#"{"op":"event","channel":"fills","payload":{}}"#,
        r#"{"op":"event","channel":"fills","seq":-1,"payload":{}}"#,
        r#"{"op":"event","channel":"engine","seq":1,"payload":{}}"#,
    ] {
        rig.receive(frame);
        assert_eq!(rig.events(), [format!("Unknown(Json({frame}))")]);
    }
    rig.session
        .handle_message(
            Message::binary(event(&Channel::Fills, 1).to_string()),
            rig.now,
        )
        .unwrap();
    assert_eq!(rig.events(), ["fills 1"]);
}

#[test]
fn a_stream_types_books_trades_halts_and_gaps() {
    let mut rig = Rig::stream(&[StreamChannel::book("*")]);
    let level =
        json!({ "price": "0.1234567890123456789012345678", "quantity": 2.5, "order_count": 3 });
    for frame in [
        json!({ "type": "BookUpdate", "market_id": "A", "book": { "bids": [level], "asks": [], "sequence": 8 } }),
        json!({ "type": "Trade", "market_id": "A", "trade": { "price": 4 } }),
        json!({ "type": "MarketHalted", "market_id": "A", "reason": "why", "timestamp": 5 }),
        json!({ "type": "MarketResumed", "market_id": "A", "timestamp": 6 }),
        json!({ "type": "gap", "missed": 7 }),
        json!({ "type": "Trade", "market_id": "A" }),
        json!({ "type": "Stats" }),
    ] {
        rig.receive(frame);
    }
    let events = rig.events();
    let [
        MarketEvent::Book(book),
        MarketEvent::Trade {
            trade: Priced { price: 4 },
            ..
        },
        MarketEvent::Halted {
            reason: Some(reason),
            timestamp: 5,
            ..
        },
        MarketEvent::Resumed { timestamp: 6, .. },
        MarketEvent::Gap(MarketGap::Server { missed: 7 }),
        MarketEvent::Unknown(_),
        MarketEvent::Unknown(_),
    ] = &events[..]
    else {
        panic!("{events:?}");
    };
    let [price, quantity] =
        ["0.1234567890123456789012345678", "2.5"].map(|text| text.parse().unwrap());
    assert_eq!(
        book.bids,
        [BookLevel {
            price,
            quantity,
            order_count: 3
        }]
    );
    assert_eq!(
        (&*book.market_id, book.sequence, &**reason),
        ("A", 8, "why")
    );
}

#[test]
fn a_fill_is_the_same_bare_or_wrapped_and_no_other_tag_is_taken_for_one() {
    let fill = r#"{"size":"1"}"#;
    for (payload, want) in [
        (fill, fill),
        (r#"{"Fill":{"size":"1"}}"#, fill),
        (r#"{ "Fill" : {"size":"1"} }"#, fill),
        (r#"{"FillBusted":{}}"#, r#"{"FillBusted":{}}"#),
        (r#"{"Fill":true}"#, r#"{"Fill":true}"#),
    ] {
        let frame = format!(r#"{{"op":"event","channel":"fills","seq":1,"payload":{payload}}}"#);
        let update = update(Channel::Fills, &frame);
        assert_eq!(update.json().as_str(), payload);
        assert!(
            matches!(update.payload, Payload::Json(json) if json.as_str() == want),
            "{payload}"
        );
    }
}
