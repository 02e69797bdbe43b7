//! Numbered events on 50 channels of a Pro account, over connections that are cut every thousand events or so.

use std::time::{Duration, Instant};

use nexus_client::ws::{Channel, Event, Socket};
use nexusgen_sandbox::{Sandbox, SocketTotals, Topic};
use serde::Deserialize;
use tokio::time::timeout;

const CHANNELS: usize = 50;
const ROUNDS: u64 = 4;
const EVENTS_PER_ROUND: u64 = 32_000;
/// An event that has not come after this much silence is lost.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Outcome {
    pub events: u64,
    pub lost: u64,
    pub duplicated: u64,
    pub sockets: SocketTotals,
}

#[derive(Deserialize)]
struct Numbered {
    n: usize,
}

/// How often each event has arrived, by the number in its payload and not by the `seq` that the client goes by.
struct Tally {
    arrivals: Vec<u64>,
    distinct: u64,
}

impl Tally {
    /// Reads until `count` different events have come, or none has for `patience`.
    async fn read(&mut self, socket: &mut Socket, count: u64, patience: Duration) {
        while self.distinct < count
            && let Ok(Some(event)) = timeout(patience, socket.next()).await
        {
            if let Event::Update(update) = event.expect("the socket stays up") {
                let Numbered { n } = update.json().parse().expect("the payload is as published");
                self.arrivals[n] += 1;
                self.distinct += u64::from(self.arrivals[n] == 1);
            }
        }
    }
}

pub async fn run() -> Outcome {
    let sandbox = Sandbox::start();
    sandbox.configure(|config| config.sockets.cut_after_events = Some(500..=1_500));
    let markets = (0..CHANNELS).map(|market| format!("M{market}-USDX-PERP"));
    let topics: Vec<_> = markets
        .clone()
        .map(|market| Topic::market("book", &market))
        .collect();
    let socket = crate::client(&sandbox)
        .connect_web_socket(markets.map(Channel::book))
        .await;
    let mut socket = socket.expect("the sandbox accepts a socket");

    let (start, events) = (Instant::now(), ROUNDS * EVENTS_PER_ROUND);
    let mut tally = Tally {
        arrivals: vec![0; events as usize],
        distinct: 0,
    };
    for round in 0..ROUNDS {
        // Each round starts with every channel live, so its first cut is among live events and the rest in replays.
        sandbox
            .wait_until(|totals| totals.sockets.subscriptions == CHANNELS)
            .await;
        let end = (round + 1) * EVENTS_PER_ROUND;
        sandbox.publish_numbered(&topics, end - EVENTS_PER_ROUND..end);
        tally.read(&mut socket, end, PATIENCE).await;
    }
    // A duplicate could still come with the last resumes.
    sandbox
        .wait_until(|totals| totals.sockets.subscriptions == CHANNELS)
        .await;
    tally
        .read(&mut socket, u64::MAX, Duration::from_millis(500))
        .await;

    let sockets = sandbox.totals().sockets;
    println!(
        "{events} events on {CHANNELS} channels through {} cuts, {} of them inside a replay, in {:.0?}\n",
        sockets.cuts,
        sockets.cuts_in_replay,
        start.elapsed()
    );
    let duplicated = tally.arrivals.iter().sum::<u64>() - tally.distinct;
    Outcome {
        events,
        lost: events - tally.distinct,
        duplicated,
        sockets,
    }
}
