//! Every rule of the sockets, in virtual time.

mod bad_messages;
mod connection;
mod decoding;
mod driver;
mod limits;
mod resume;
mod simulation;
mod slow_consumer;
mod switch;

use std::{mem, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use tungstenite::Message;

use crate::{
    Channel, Event, MarketEvent, Payloads, StreamChannel,
    broadcast::Broadcast,
    ceilings::Ceilings,
    session::{Protocol, Session, lost},
    subscriptions::Subscriptions,
};
use nexusgen_nexus::{Tier, client::Error};

#[derive(Clone, Debug)]
enum Types {}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Priced {
    price: u32,
}

impl Payloads for Types {
    type Trade = Priced;
    type Ticker = Priced;
    type Liquidation = Priced;
}

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// `count` channels of different markets.
fn books(count: usize) -> Vec<Channel> {
    (0..count)
        .map(|market| Channel::book(format!("M{market:02}")))
        .collect()
}

fn ack(channel: &Channel, seq_at_join: u64) -> Value {
    json!({ "op": "subscribed", "channel": channel.name(), "market": channel.market(), "seq_at_join": seq_at_join })
}

fn event(channel: &Channel, seq: u64) -> Value {
    json!({ "op": "event", "channel": channel.name(), "market": channel.market(), "seq": seq, "payload": {} })
}

fn notice(op: &str, channel: &Channel) -> Value {
    json!({ "op": op, "channel": channel.name(), "market": channel.market() })
}

fn subscriptions(channels: &[Channel], tier: Tier) -> Subscriptions {
    let mut subscriptions = Subscriptions::new(Ceilings::default(), tier).unwrap();
    for channel in channels {
        subscriptions.subscribe(channel.clone(), tier).unwrap();
    }
    subscriptions
}

/// A message from the client in a few words, such as `subscribe book:BTC since 4`.
fn describe_message(message: &Message) -> String {
    let Message::Text(text) = message else {
        return "ping".to_owned();
    };
    let frame: Value = serde_json::from_str(text).unwrap();
    let part = |key, prefix| {
        frame
            .get(key)
            .map(|it| format!("{prefix}{}", it.to_string().trim_matches('"')))
    };
    let parts = [
        part("op", ""),
        part("channel", " "),
        part("market", ":"),
        part("since", " since "),
        part("subscribe", ""),
    ];
    parts.into_iter().flatten().collect()
}

fn describe_event(event: Result<Event<Types>, Error>) -> String {
    match event {
        Ok(Event::Update(update)) => format!("{} {}", update.channel, update.seq),
        Ok(Event::Subscribed(channel)) => format!("subscribed {channel}"),
        Ok(Event::Gap { channel, cause }) => format!("gap {channel} {cause:?}"),
        Ok(Event::Disconnected(_)) => "Disconnected".to_owned(),
        Ok(other) => format!("{other:?}"),
        Err(error) => format!("{:?}: {error}", error.kind()),
    }
}

/// A session with a clock that the test moves, driven as the driver would.
struct Rig<P: Protocol> {
    session: Session<P>,
    start: Instant,
    now: Instant,
    /// Each with the millisecond at which it left.
    sent: Vec<(u128, Message)>,
    answers_pings: bool,
    /// When the session declared its connection dead.
    died_at: Option<u128>,
}

impl<P: Protocol> Rig<P> {
    fn new(protocol: P, frame_rate: u32) -> Self {
        let now = Instant::now();
        let session = Session::new(protocol, frame_rate, |most| most, now);
        let mut rig = Self {
            session,
            start: now,
            now,
            sent: Vec::new(),
            answers_pings: true,
            died_at: None,
        };
        rig.turn();
        rig
    }

    fn elapsed(&self) -> u128 {
        (self.now - self.start).as_millis()
    }

    fn turn(&mut self) {
        if self.session.handle_timeout(self.now).is_err() {
            self.died_at = Some(self.elapsed());
            self.session.handle_loss(lost("silence"), self.now);
        }
        while let Some(message) = self.session.poll_transmit(self.now) {
            if message.is_ping() && self.answers_pings {
                self.session
                    .handle_message(Message::Pong(Default::default()), self.now)
                    .unwrap();
            }
            self.sent.push((self.elapsed(), message));
        }
    }

    /// Lets time pass, waking the session only when it asks to be woken.
    fn advance(&mut self, millis: u64) {
        let end = self.now + ms(millis);
        self.turn();
        while let Some(at) = self.session.poll_timeout(self.now).filter(|&at| at <= end) {
            assert!(at > self.now, "the driver would spin");
            self.now = at;
            self.turn();
        }
        self.now = end;
    }

    fn receive(&mut self, frame: impl ToString) {
        self.session
            .handle_message(Message::text(frame.to_string()), self.now)
            .unwrap();
        self.turn();
    }

    /// Cuts the connection, and opens another when the session wants to.
    fn cut(&mut self) {
        self.now = self.session.handle_loss(lost("cut"), self.now).at;
        self.session.handle_reconnect(10, self.now);
        self.turn();
    }

    /// What was sent since the last call, pings aside, and when.
    fn sent_at(&mut self) -> Vec<(u128, String)> {
        self.turn();
        let frames = mem::take(&mut self.sent)
            .into_iter()
            .filter(|(_, message)| message.is_text());
        frames
            .map(|(at, message)| (at, describe_message(&message)))
            .collect()
    }

    fn sent(&mut self) -> Vec<String> {
        self.sent_at().into_iter().map(|(_, frame)| frame).collect()
    }
}

impl Rig<Subscriptions> {
    fn ws(channels: &[Channel]) -> Self {
        Self::new(subscriptions(channels, Tier::Pro), 10)
    }

    /// A socket whose channels joined at `seq`, with nothing left to read.
    fn live(channels: &[Channel], seq: u64) -> Self {
        let mut rig = Self::ws(channels);
        channels
            .iter()
            .for_each(|channel| rig.receive(ack(channel, seq)));
        assert_eq!(
            (rig.sent().len(), rig.events().len()),
            (channels.len(), channels.len())
        );
        rig
    }

    fn subscribe(&mut self, channel: &Channel) {
        self.session
            .protocol
            .subscribe(channel.clone(), Tier::Pro)
            .unwrap();
        self.turn();
    }

    fn resume(&mut self, channel: &Channel, seq: u64) -> Result<(), Error> {
        self.session
            .protocol
            .resume(channel.clone(), seq, Tier::Pro)?;
        self.turn();
        Ok(())
    }

    fn unsubscribe(&mut self, channel: &Channel) {
        self.session.protocol.unsubscribe(channel);
        self.turn();
    }

    fn next(&mut self) -> Option<Result<Event<Types>, Error>> {
        Some(Event::decode(self.session.poll_item()?.0))
    }

    fn events(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.next())
            .map(describe_event)
            .collect()
    }
}

impl Rig<Broadcast> {
    fn stream(channels: &[StreamChannel]) -> Self {
        let mut rig = Self::new(Broadcast::new(channels.to_vec()).unwrap(), 10);
        rig.answers_pings = false;
        rig
    }

    fn events(&mut self) -> Vec<MarketEvent<Types>> {
        std::iter::from_fn(|| MarketEvent::decode(self.session.poll_item()?.0).ok()).collect()
    }
}

const NOTHING: [&str; 0] = [];
