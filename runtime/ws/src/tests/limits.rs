//! The ceilings on frames, subscriptions and connections.

use super::*;
use crate::ceilings::frame_rate;
use nexusgen_nexus::client::ErrorKind;

/// Subscribes to `count` channels, answers each after `delay`, and gives the time at which each frame left.
fn departures(tier: Tier, count: usize, delay: u128) -> Vec<u128> {
    let channels = books(count);
    let (mut rig, mut answered) = (
        Rig::new(subscriptions(&channels, tier), frame_rate(tier)),
        0,
    );
    while answered < count {
        if rig
            .sent
            .get(answered)
            .is_some_and(|(at, _)| at + delay <= rig.elapsed())
        {
            rig.receive(ack(&channels[answered], 0));
            answered += 1;
        } else {
            rig.advance(1);
        }
    }
    rig.sent.iter().map(|(at, _)| *at).collect()
}

#[test]
fn frames_leave_in_a_burst_of_two_seconds_and_then_at_the_rate_of_the_tier() {
    for (tier, count, burst, step) in [
        (Tier::Pro, 50, 20, 100),
        (Tier::MarketMaker, 120, 100, 20),
        (Tier::Unlimited, 120, 120, 0),
    ] {
        let want: Vec<_> = (1..=count)
            .map(|nth: u128| nth.saturating_sub(burst) * step)
            .collect();
        assert_eq!(departures(tier, count as usize, 0), want, "{tier:?}");
    }
}

#[test]
fn the_bucket_refills_only_from_when_a_burst_is_known_to_have_arrived() {
    assert_eq!(departures(Tier::Pro, 22, 350)[19..], [0, 450, 550]);
}

#[test]
fn a_ping_waits_for_a_token_like_any_frame() {
    let mut rig = Rig::new(subscriptions(&books(5), Tier::Pro), 1);
    rig.answers_pings = false;
    rig.advance(3_000);
    let sent: Vec<_> = rig
        .sent
        .iter()
        .map(|(at, message)| (*at, message.is_ping()))
        .collect();
    assert_eq!(
        sent,
        [(0, false), (0, false), (2_000, true), (3_000, false)]
    );
}

#[test]
fn an_unanswered_subscribe_is_repeated_with_a_back_off_and_then_given_up() {
    let mut rig = Rig::ws(&[Channel::book("NOPE")]);
    rig.advance(22_999);
    let times: Vec<_> = rig.sent_at().into_iter().map(|(at, _)| at).collect();
    assert_eq!(times, [0, 1_000, 3_000, 7_000, 15_000]);
    rig.receive(json!({ "op": "error", "message": "no such market" }));
    rig.advance(1);
    assert_eq!(
        rig.events(),
        [
            r#"ServerError("no such market")"#,
            r#"Transport: subscribing to `book:NOPE` had no acknowledgement in 5 tries, and the server said "no such market"; it is given up"#,
        ]
    );
    rig.advance(600_000);
    assert_eq!(rig.sent(), ["unsubscribe book:NOPE"; 5]);
}

#[test]
fn a_channel_that_has_been_live_is_never_given_up() {
    let mut rig = Rig::live(&[Channel::Fills], 5);
    rig.cut();
    rig.advance(120_000);
    rig.receive(ack(&Channel::Fills, 6));
    rig.receive(event(&Channel::Fills, 6));
    let told = "Transport: subscribing to `fills` had no acknowledgement in 5 tries; it is still being tried";
    assert_eq!(rig.events()[2..], [told, "fills 6"]);
}

#[test]
fn the_servers_own_subscription_ceiling_is_an_error_that_names_the_channel() {
    let mut rig = Rig::ws(&[Channel::Orders]);
    for wait in [1_000, 2_000] {
        rig.receive(json!({ "op": "error", "message": "subscription_limit_exceeded" }));
        rig.advance(wait);
    }
    let error = rig.events().pop().unwrap();
    assert!(
        error.starts_with("Ceiling: subscribing to `orders`") && error.ends_with("given up"),
        "{error}"
    );
}

#[test]
fn subscriptions_are_counted_over_all_sockets_and_a_repeat_is_free() {
    for (tier, most) in [(Tier::Pro, 50), (Tier::MarketMaker, 1_000)] {
        let (ceilings, channels) = (Ceilings::default(), books(most));
        let [mut first, mut second] =
            [(); 2].map(|()| Subscriptions::new(ceilings.clone(), tier).unwrap());
        for channel in channels[1..].iter().chain(&channels[1..]) {
            first.subscribe(channel.clone(), tier).unwrap();
        }
        second.subscribe(channels[0].clone(), tier).unwrap();
        second.subscribe(channels[0].clone(), tier).unwrap();

        let error = second.subscribe(Channel::Fills, tier).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Ceiling);
        assert!(
            error.to_string().contains(&format!(
                "`fills`: the {tier:?} tier allows {most} subscriptions"
            )),
            "{error}"
        );
        first.unsubscribe(&channels[1]);
        second.subscribe(Channel::Fills, tier).unwrap();
        first.handle_end();
        second.subscribe(Channel::Orders, tier).unwrap();
        assert_eq!(
            first.subscribe(Channel::Orders, tier).unwrap_err().kind(),
            ErrorKind::Invalid
        );
    }
}

#[test]
fn an_unsubscribe_goes_before_the_subscribe_that_takes_its_place() {
    let mut rig = Rig::live(&books(1), 0);
    rig.session
        .protocol
        .subscribe(Channel::Fills, Tier::Pro)
        .unwrap();
    rig.unsubscribe(&books(1)[0]);
    assert_eq!(rig.sent(), ["unsubscribe book:M00", "subscribe fills"]);
}

#[test]
fn connections_are_counted() {
    for (tier, most) in [(Tier::Pro, 5), (Tier::MarketMaker, 100)] {
        let ceilings = Ceilings::default();
        let open = || Subscriptions::new(ceilings.clone(), tier);
        let mut sockets: Vec<_> = (0..most).map(|_| open().unwrap()).collect();
        assert_eq!(open().unwrap_err().kind(), ErrorKind::Ceiling);
        sockets.pop();
        assert!(open().is_ok());
    }
}

#[test]
fn a_market_that_would_match_nothing_is_refused() {
    let mut socket = subscriptions(&[], Tier::Pro);
    for market in ["", " ", "BTC-USDX-PERP\n", "\u{feff}BTC"] {
        let errors = [
            socket
                .subscribe(Channel::book(market), Tier::Pro)
                .unwrap_err(),
            Broadcast::new([StreamChannel::book(market)]).unwrap_err(),
        ];
        for error in errors {
            assert_eq!(
                error.to_string(),
                format!("cannot subscribe to `book`: {market:?} is not a market id")
            );
        }
    }
    assert!(socket.subscribe(Channel::book("*"), Tier::Pro).is_err());
    assert!(Broadcast::new([]).is_err());
}
