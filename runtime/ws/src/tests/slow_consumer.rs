//! A consumer that falls behind.

use super::*;
use crate::{MarketGap, inbox::MAX_ITEMS};

const FULL: u64 = MAX_ITEMS as u64;
const FILLS: &Channel = &Channel::Fills;

/// A socket whose consumer has left events 1 to `FULL` unread.
fn full() -> Rig<Subscriptions> {
    let mut rig = Rig::live(&[Channel::Fills], 0);
    for seq in 1..=FULL {
        assert!(rig.session.is_reading());
        rig.receive(event(FILLS, seq));
    }
    rig
}

#[test]
fn a_full_buffer_holds_up_reading_for_half_a_second_at_most() {
    let mut rig = full();
    rig.advance(499);
    assert!(!rig.session.is_reading());
    rig.advance(1);
    assert!(rig.session.is_reading());
}

#[test]
fn a_consumer_that_catches_up_in_that_time_costs_nothing() {
    let mut rig = full();
    rig.advance(499);
    let wakes: Vec<_> = (1..=FULL)
        .filter(|_| rig.session.poll_item().unwrap().1)
        .collect();
    assert_eq!(wakes, [FULL / 2]);
    rig.advance(1_000);
    rig.receive(event(FILLS, FULL + 1));
    assert_eq!(
        (rig.events(), rig.sent().len()),
        (vec![format!("fills {}", FULL + 1)], 0)
    );
}

#[test]
fn what_found_no_room_is_replayed_or_told_as_a_gap() {
    let next = format!("fills {}", FULL + 1);
    for (answer, want) in [
        ([ack(FILLS, FULL + 9), event(FILLS, FULL + 1)], &*next),
        (
            [notice("out_of_sync", FILLS), ack(FILLS, FULL + 9)],
            "gap fills OutOfSync",
        ),
    ] {
        let mut rig = full();
        rig.advance(500);
        (1..=8).for_each(|more| rig.receive(event(FILLS, FULL + more)));
        rig.advance(60_000);
        assert_eq!((rig.sent().len(), rig.died_at), (0, None));
        assert_eq!(rig.events().len(), MAX_ITEMS);

        rig.receive(event(FILLS, FULL + 9));
        assert_eq!(rig.sent(), [format!("subscribe fills since {FULL}")]);
        answer.into_iter().for_each(|frame| rig.receive(frame));
        assert_eq!(rig.events(), [want]);
    }
}

#[test]
fn notices_do_not_pile_up_behind_a_consumer_that_has_stopped() {
    let mut rig = full();
    rig.advance(500);
    for _ in 0..1_000 {
        rig.receive("what?");
        rig.receive(notice("out_of_sync", FILLS));
        rig.receive(ack(FILLS, 1));
        rig.cut();
    }
    assert_eq!(
        rig.events()[MAX_ITEMS..],
        ["Skipped(1000)", "Disconnected", "Reconnected"]
    );
}

#[test]
fn a_stream_keeps_sixteen_mebibytes_and_counts_the_rest() {
    let mut rig = Rig::stream(&[StreamChannel::trades("*")]);
    let frame = "x".repeat(1 << 20);
    for _ in 0..20 {
        rig.receive(&frame);
        rig.advance(500);
    }
    assert!(matches!(
        rig.events()[16..],
        [MarketEvent::Gap(MarketGap::SlowConsumer { missed: 4 })]
    ));
}

#[test]
fn a_snapshot_that_found_no_room_is_a_gap() {
    let mut rig = Rig::live(&[Channel::Fills, Channel::Balances], 0);
    (1..=FULL).for_each(|seq| rig.receive(event(FILLS, seq)));
    rig.advance(500);
    rig.receive(event(&Channel::Balances, 0));
    rig.events();
    assert_eq!(rig.sent(), ["subscribe balances"]);
    rig.receive(ack(&Channel::Balances, 0));
    assert_eq!(rig.events(), ["gap balances SnapshotMissed"]);
}
