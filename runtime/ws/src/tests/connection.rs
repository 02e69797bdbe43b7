//! Finding a dead connection, and making the next one.

use tungstenite::protocol::{CloseFrame, frame::coding::CloseCode};

use super::*;
use crate::{
    MarketGap,
    redial::{Ending, Redial},
};

/// Fails an attempt or a connection, and gives the milliseconds until the next attempt and those that it may take.
fn fail(rig: &mut Rig<Subscriptions>) -> (u128, u128) {
    let attempt = rig.session.handle_loss(lost("cut"), rig.now);
    let pause = attempt.at - mem::replace(&mut rig.now, attempt.at);
    (pause.as_millis(), attempt.timeout.as_millis())
}

#[test]
fn a_routine_cut_is_mended_at_once_and_failures_back_off_within_the_grace_period() {
    let mut rig = Rig::live(&[Channel::Fills], 0);
    rig.advance(30_000);
    let attempts: Vec<_> = (0..7).map(|_| fail(&mut rig)).collect();
    let want = [
        (0, 3_000),
        (200, 6_000),
        (400, 12_000),
        (800, 12_000),
        (1_600, 12_000),
        (2_000, 12_000),
        (2_000, 12_000),
    ];
    assert_eq!(attempts, want);

    for (uptime, pause) in [(0, 2_000), (4_999, 2_000), (5_000, 0), (0, 200)] {
        rig.session.handle_reconnect(10, rig.now);
        rig.receive(ack(&Channel::Fills, 0));
        rig.advance(uptime);
        assert_eq!(fail(&mut rig), (pause, 3_000), "after {uptime} ms");
    }
}

#[test]
fn no_way_of_ending_a_connection_early_draws_over_25_attempts_in_20_s() {
    for seed in 0..200 {
        let (mut rng, start) = (fastrand::Rng::with_seed(seed), Instant::now());
        let mut redial = Redial::new(|_| Duration::ZERO, start);
        let (mut now, mut attempts) = (start, 0);
        while now < start + ms(20_000) {
            attempts += 1;
            let ending = rng.bool().then(|| Ending {
                uptime: ms(rng.u64(..=seed)),
                flooded: rng.bool(),
            });
            now += ending.map_or(Duration::ZERO, |ending| ending.uptime);
            now = redial.after(ending, now).at;
        }
        assert!(attempts <= 25, "seed {seed}: {attempts}");
    }
}

#[test]
fn uptime_earns_the_attempts_that_go_ahead_of_calls() {
    for (name, uptimes, want) in [
        ("a server that closes at once", &[0; 5][..], "Y...."),
        ("routine cuts", &[29; 5], "YYYYY"),
        ("an outage after an hour", &[3_600, 0, 0, 0, 0], "YYY.."),
        ("a server that is barely healthy", &[5; 7], "YY.Y.Y."),
    ] {
        let now = Instant::now();
        let mut redial = Redial::new(|most| most, now);
        let urgent = uptimes.iter().map(|seconds| {
            let ending = Ending {
                uptime: ms(seconds * 1_000),
                flooded: false,
            };
            if redial.after(Some(ending), now).is_urgent {
                'Y'
            } else {
                '.'
            }
        });
        assert_eq!(String::from_iter(urgent), want, "{name}");
    }
}

#[test]
fn a_close_for_flooding_halves_the_frame_rate_for_a_while() {
    let mut rig = Rig::ws(&books(50));
    for (pause, burst) in [(1_000, 10), (1_000, 4), (1_000, 2), (1_600, 2)] {
        let close = Message::Close(Some(CloseFrame {
            code: CloseCode::Policy,
            reason: "slow down".into(),
        }));
        let cause = rig.session.handle_message(close, rig.now).unwrap_err();
        assert_eq!(
            cause.to_string(),
            r#"the server closed the connection with code 1008 "slow down""#
        );
        rig.sent.clear();
        assert_eq!(fail(&mut rig).0, pause);
        rig.session.handle_reconnect(10, rig.now);
        assert_eq!(rig.sent().len(), burst);
    }
    rig.now += ms(600_000);
    rig.cut();
    assert_eq!(rig.sent().len(), 20);
}

#[test]
fn a_silent_connection_is_dead_after_five_seconds_unless_it_answers_pings() {
    let mut rig = Rig::live(&[Channel::Fills], 0);
    rig.advance(60_000);
    assert_eq!((rig.died_at, rig.sent.len()), (None, 30));
    rig.answers_pings = false;
    rig.advance(4_000);
    rig.receive(event(&Channel::Fills, 1));
    rig.advance(60_000);
    assert_eq!(rig.died_at, Some(69_000));
    assert_eq!(rig.events(), ["fills 1", "Disconnected"]);
}

#[test]
fn a_stream_that_never_pongs_may_be_silent_as_long_as_its_channels_allow() {
    for (channel, dead_at) in [
        (StreamChannel::book("*"), 10_000),
        (StreamChannel::market_status("*"), 40_000),
    ] {
        let mut rig = Rig::stream(&[channel]);
        rig.advance(100_000);
        assert_eq!(rig.died_at, Some(dead_at));
    }
}

#[test]
fn a_stream_names_its_channels_once_on_each_connection_and_tells_of_the_gap_between() {
    let mut rig = Rig::stream(&[
        StreamChannel::book("A"),
        StreamChannel::trades("*"),
        StreamChannel::book("A"),
    ]);
    rig.advance(6_000);
    rig.cut();
    assert_eq!(
        rig.sent_at(),
        [0, 6_000].map(|at| (at, r#"["book:A","trades:*"]"#.to_owned()))
    );
    assert!(matches!(
        rig.events()[..],
        [
            MarketEvent::Disconnected(_),
            MarketEvent::Gap(MarketGap::Reconnected)
        ]
    ));
}

#[test]
fn a_stream_whose_task_starts_late_names_its_channels_before_it_pings() {
    let mut rig = Rig::stream(&[StreamChannel::trades("*")]);
    rig.sent.clear();
    rig.session.handle_loss(lost("cut"), rig.now);
    rig.session.handle_reconnect(10, rig.now);
    rig.now += ms(3_000);
    rig.turn();
    let sent = rig.sent.iter().map(|(_, sent)| describe_message(sent));
    assert_eq!(Vec::from_iter(sent), [r#"["trades:*"]"#, "ping"]);
}
