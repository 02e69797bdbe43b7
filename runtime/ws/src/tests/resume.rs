//! Cursors, duplicates and gaps.

use super::*;

const FILLS: &Channel = &Channel::Fills;

#[test]
fn a_channel_with_no_event_yet_resumes_from_where_it_joined() {
    for seq_at_join in [0, 42] {
        let mut rig = Rig::ws(&[Channel::Fills]);
        assert_eq!(rig.sent(), ["subscribe fills"]);
        rig.receive(ack(FILLS, seq_at_join));
        rig.cut();
        assert_eq!(rig.sent(), [format!("subscribe fills since {seq_at_join}")]);
        assert_eq!(
            rig.events(),
            ["subscribed fills", "Disconnected", "Reconnected"]
        );
    }
}

#[test]
fn a_cut_inside_a_replay_resumes_from_the_last_event_and_not_from_the_acknowledgement() {
    let mut rig = Rig::live(&[Channel::Fills], 5);
    rig.cut();
    rig.receive(ack(FILLS, 9));
    rig.receive(event(FILLS, 6));
    rig.cut();
    assert_eq!(
        rig.sent(),
        ["subscribe fills since 5", "subscribe fills since 6"]
    );
    rig.receive(ack(FILLS, 9));
    rig.receive(event(FILLS, 9));
    assert_eq!(
        rig.events(),
        [
            "Disconnected",
            "Reconnected",
            "fills 6",
            "Disconnected",
            "Reconnected",
            "fills 9"
        ]
    );
}

#[test]
fn duplicates_are_dropped_by_channel_and_market() {
    let channels = books(2);
    let mut rig = Rig::live(&channels, 5);
    for (market, seq) in [(0, 5), (0, 7), (1, 6), (0, 7), (0, 6), (1, 7)] {
        rig.receive(event(&channels[market], seq));
    }
    assert_eq!(rig.events(), ["book:M00 7", "book:M01 6", "book:M01 7"]);
}

#[test]
fn a_replay_that_comes_before_its_acknowledgement_is_kept() {
    let mut rig = Rig::live(&[Channel::Fills], 5);
    rig.cut();
    for frame in [event(FILLS, 6), ack(FILLS, 6), event(FILLS, 7)] {
        rig.receive(frame);
    }
    assert_eq!(rig.events()[2..], ["fills 6", "fills 7"]);
}

#[test]
fn a_snapshot_is_delivered_though_it_is_not_above_the_cursor() {
    let mut rig = Rig::live(&[Channel::Positions], 5);
    for seq in [5, 5, 6, 6, 5] {
        rig.receive(event(&Channel::Positions, seq));
    }
    assert_eq!(rig.events(), ["positions 5", "positions 5", "positions 6"]);
}

#[test]
fn a_gap_is_told_only_once_the_channel_is_live_again() {
    for (cause, signal) in [
        ("OutOfSync", notice("out_of_sync", FILLS)),
        ("Restarted", ack(FILLS, 2)),
    ] {
        let mut rig = Rig::live(&[Channel::Fills], 40);
        rig.cut();
        rig.events();
        rig.receive(signal);
        rig.receive(event(FILLS, 41));
        assert_eq!(rig.events(), NOTHING, "{cause}");
        // The gap outlives another cut.
        rig.cut();
        assert_eq!(
            rig.sent(),
            [
                "subscribe fills since 40",
                "subscribe fills",
                "subscribe fills"
            ],
            "{cause}"
        );
        rig.receive(ack(FILLS, 3));
        rig.receive(event(FILLS, 4));
        assert_eq!(
            rig.events()[2..],
            [&format!("gap fills {cause}"), "fills 4"]
        );
    }
}

#[test]
fn out_of_sync_ends_one_market_or_all_of_a_channel() {
    let channels = [
        Channel::trades("A"),
        Channel::trades("B"),
        Channel::book("A"),
    ];
    for (market, want) in [
        (json!("B"), &["subscribe trades:B"][..]),
        (Value::Null, &["subscribe trades:A", "subscribe trades:B"]),
    ] {
        let mut rig = Rig::live(&channels, 1);
        rig.receive(json!({ "op": "out_of_sync", "channel": "trades", "market": market, "oldest_seq": null }));
        assert_eq!(rig.sent(), want);
    }
}

#[test]
fn a_subscribe_that_was_applied_twice_leaves_no_hole() {
    let mut rig = Rig::ws(&[Channel::Fills]);
    rig.advance(1_000);
    // The second join replaces the first, and starts after events that the first had not yet sent.
    for frame in [
        ack(FILLS, 10),
        event(FILLS, 11),
        ack(FILLS, 13),
        event(FILLS, 14),
    ] {
        rig.receive(frame);
    }
    assert_eq!(
        rig.sent(),
        [
            "subscribe fills",
            "subscribe fills",
            "subscribe fills since 11"
        ]
    );
    for frame in [
        ack(FILLS, 14),
        event(FILLS, 12),
        event(FILLS, 13),
        event(FILLS, 14),
    ] {
        rig.receive(frame);
    }
    assert_eq!(
        rig.events(),
        [
            "subscribed fills",
            "fills 11",
            "fills 12",
            "fills 13",
            "fills 14"
        ]
    );
}

#[test]
fn unsubscribing_stops_events_and_forgets_the_cursor() {
    let mut rig = Rig::live(&[Channel::Fills], 5);
    rig.unsubscribe(FILLS);
    rig.receive(event(FILLS, 6));
    rig.receive(notice("unsubscribed", FILLS));
    rig.advance(60_000);
    rig.subscribe(FILLS);
    rig.receive(ack(FILLS, 9));
    assert_eq!(rig.sent(), ["unsubscribe fills", "subscribe fills"]);
    assert_eq!(rig.events(), ["subscribed fills"]);
}

#[test]
fn late_answers_about_a_channel_that_was_left_are_not_taken_for_a_new_join() {
    let mut rig = Rig::live(&[Channel::Fills], 5);
    rig.unsubscribe(FILLS);
    rig.subscribe(FILLS);
    rig.unsubscribe(FILLS);
    rig.advance(1_000);
    rig.receive(notice("unsubscribed", FILLS));
    rig.subscribe(FILLS);
    rig.sent();
    for frame in [
        ack(FILLS, 6),
        event(FILLS, 7),
        notice("unsubscribed", FILLS),
        ack(FILLS, 9),
        event(FILLS, 10),
    ] {
        rig.receive(frame);
    }
    assert_eq!(rig.events(), ["subscribed fills", "fills 7"]);
    assert_eq!(rig.sent(), ["subscribe fills since 7"; 2]);
}

#[test]
fn changes_made_while_disconnected_take_effect_on_the_next_connection() {
    let mut rig = Rig::live(&[Channel::Fills, Channel::Orders], 5);
    rig.session.handle_loss(lost("cut"), rig.now);
    rig.unsubscribe(FILLS);
    rig.subscribe(&Channel::Balances);
    rig.cut();
    assert_eq!(
        rig.sent(),
        ["subscribe orders since 5", "subscribe balances"]
    );
}

#[test]
fn the_account_resumes_first_and_then_the_market_that_has_waited_longest() {
    let mut rig = Rig::ws(&books(25));
    rig.subscribe(FILLS);
    books(20)
        .iter()
        .for_each(|channel| rig.receive(ack(channel, 0)));
    rig.sent();
    rig.cut();
    let sent = rig.sent();
    assert_eq!(
        [&sent[0], &sent[1], &sent[6]],
        [
            "subscribe fills",
            "subscribe book:M20",
            "subscribe book:M00 since 0"
        ]
    );
}

#[test]
fn a_snapshot_that_was_interrupted_is_a_gap_and_is_asked_for_again() {
    for channel in [Channel::Balances, Channel::Positions] {
        for is_cut in [true, false] {
            let mut rig = Rig::live(std::slice::from_ref(&channel), 5);
            if is_cut {
                rig.cut();
            } else {
                rig.receive(notice("unsubscribed", &channel));
            }
            rig.events();
            assert_eq!(rig.sent(), [format!("subscribe {channel}")]);
            rig.receive(ack(&channel, 5));
            rig.receive(event(&channel, 5));
            assert_eq!(
                rig.events(),
                [
                    format!("gap {channel} SnapshotMissed"),
                    format!("{channel} 5")
                ]
            );
            rig.cut();
            assert_eq!(rig.sent(), [format!("subscribe {channel} since 5")]);
        }
    }
}

#[test]
fn a_stored_cursor_is_replayed_from_or_is_a_gap() {
    for (answers, want) in [
        (
            vec![ack(FILLS, 9), event(FILLS, 7), event(FILLS, 8)],
            &["subscribed fills", "fills 8"][..],
        ),
        (
            vec![notice("out_of_sync", FILLS), ack(FILLS, 9)],
            &["gap fills OutOfSync"],
        ),
        (vec![ack(FILLS, 2), ack(FILLS, 2)], &["gap fills Restarted"]),
    ] {
        let mut rig = Rig::ws(&[]);
        rig.resume(FILLS, 7).unwrap();
        rig.cut();
        rig.events();
        assert_eq!(rig.sent(), ["subscribe fills since 7"; 2]);
        answers.into_iter().for_each(|frame| rig.receive(frame));
        assert_eq!(rig.events(), want);
    }
}

#[test]
fn a_stored_cursor_is_never_dropped_for_a_later_one() {
    let mut rig = Rig::live(&[Channel::Fills], 20);
    let error = rig.resume(FILLS, 7).unwrap_err();
    assert!(error.to_string().contains("already follows"), "{error}");

    rig.cut();
    rig.events();
    rig.unsubscribe(FILLS);
    rig.resume(FILLS, 7).unwrap();
    // These answer the resume from 20.
    rig.receive(ack(FILLS, 21));
    rig.receive(event(FILLS, 21));
    assert_eq!(rig.events(), NOTHING);
    rig.receive(ack(FILLS, 21));
    rig.receive(event(FILLS, 8));
    assert_eq!(rig.events(), ["subscribed fills", "fills 8"]);
}
