//! Random delays, lost frames, cuts, desyncs and changes of mind, against a model of the server.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;

use super::*;

const STEP: u64 = 20;
const REPLAY_DEPTH: u64 = 60;

/// Messages on their way, which arrive in order.
#[derive(Default)]
struct Wire(VecDeque<(u128, Message)>);

impl Wire {
    fn arrived(&mut self, now: u128) -> Option<Message> {
        self.0.front().filter(|(at, _)| *at <= now)?;
        Some(self.0.pop_front()?.1)
    }
}

/// One connection, as the server holds it.
#[derive(Default)]
struct Connection {
    up: Wire,
    down: Wire,
    /// The last event sent on each channel that is subscribed to.
    cursors: BTreeMap<Channel, u64>,
    /// When the bucket of 20 frames, refilled at 10 a second, is full again.
    full_at: u128,
}

struct World {
    rig: Rig<Subscriptions>,
    rng: Rng,
    connection: Connection,
    /// The number of each channel's latest event.
    latest: BTreeMap<Channel, u64>,
    /// The channels that the consumer wants, and for each the last event that it got since the channel went live.
    seen: BTreeMap<Channel, Option<u64>>,
    /// For each channel, its latest event when the consumer was told that it is live: REST would cover up to there.
    fetched: BTreeMap<Channel, u64>,
    is_stormy: bool,
    dropped_frames: u32,
    updates: u32,
}

impl World {
    fn one_in(&mut self, odds: u32) -> bool {
        self.is_stormy && self.rng.u32(..odds) == 0
    }

    fn say(&mut self, message: Message) {
        let delay = if self.one_in(300) {
            1_500
        } else {
            self.rng.u128(..60)
        };
        self.connection
            .down
            .0
            .push_back((self.rig.elapsed() + delay, message));
    }

    fn say_json(&mut self, frame: Value) {
        self.say(Message::text(frame.to_string()));
    }

    fn take_frame(&mut self, message: &Message) {
        let now = self.rig.elapsed();
        if self.connection.full_at > now + 1_900 {
            self.dropped_frames += 1;
            return;
        }
        self.connection.full_at = self.connection.full_at.max(now) + 100;
        if message.is_ping() {
            return self.say(Message::Pong(Default::default()));
        }
        let frame: Value = serde_json::from_str(message.to_text().unwrap()).unwrap();
        let channel = Channel::book(frame["market"].as_str().unwrap());
        if self.one_in(30) {
            return;
        }
        self.connection.cursors.remove(&channel);
        let latest = self.latest[&channel];
        match frame["since"].as_u64().unwrap_or(latest) {
            _ if frame["op"] == "unsubscribe" => self.say_json(notice("unsubscribed", &channel)),
            since if since + REPLAY_DEPTH < latest => {
                self.say_json(notice("out_of_sync", &channel))
            }
            since => {
                self.say_json(ack(&channel, latest));
                self.connection.cursors.insert(channel, since);
            }
        }
    }

    fn serve(&mut self) {
        for (at, message) in mem::take(&mut self.rig.sent) {
            self.connection
                .up
                .0
                .push_back((at + self.rng.u128(..400), message));
        }
        while let Some(message) = self.connection.up.arrived(self.rig.elapsed()) {
            self.take_frame(&message);
        }
        for (channel, latest) in self.latest.clone() {
            let latest = latest + u64::from(self.one_in(8));
            self.latest.insert(channel.clone(), latest);
            match self.connection.cursors.get(&channel).copied() {
                Some(_) if self.one_in(3_000) => {
                    self.connection.cursors.remove(&channel);
                    self.say_json(notice("out_of_sync", &channel));
                }
                // Sending lags behind, so that cuts and repeated subscribes find events unsent.
                Some(cursor) if cursor < latest && self.rng.bool() => {
                    self.say_json(event(&channel, cursor + 1));
                    self.connection.cursors.insert(channel, cursor + 1);
                }
                _ => {}
            }
        }
    }

    fn consume(&mut self) {
        while let Some(message) = self.connection.down.arrived(self.rig.elapsed()) {
            self.rig
                .session
                .handle_message(message, self.rig.now)
                .unwrap();
        }
        while let Some(event) = self.rig.next() {
            match event {
                Ok(Event::Subscribed(channel) | Event::Gap { channel, .. }) => {
                    self.fetched.insert(channel.clone(), self.latest[&channel]);
                    self.seen.insert(channel, None);
                }
                Ok(Event::Update(update)) => {
                    self.updates += 1;
                    match self
                        .seen
                        .insert(update.channel.clone(), Some(update.seq))
                        .expect("it is subscribed to")
                    {
                        Some(last) => assert_eq!(update.seq, last + 1, "{}", update.channel),
                        None => assert!(
                            update.seq <= self.fetched[&update.channel] + 1,
                            "{}",
                            update.channel
                        ),
                    }
                }
                Ok(Event::Disconnected(_) | Event::Reconnected | Event::Unknown(_)) => {}
                other => panic!("{other:?}"),
            }
        }
    }

    fn step(&mut self) {
        self.rig.advance(STEP);
        self.serve();
        self.consume();
        if self.one_in(250) || self.rig.died_at.take().is_some() {
            self.rig.sent.clear();
            self.connection = Connection::default();
            self.rig.cut();
        }
        if self.one_in(15) {
            let channel = books(2).swap_remove(self.rng.usize(..2));
            if self.seen.remove(&channel).is_some() {
                self.fetched.remove(&channel);
                self.rig.unsubscribe(&channel);
            } else {
                self.rig.subscribe(&channel);
                self.seen.insert(channel, None);
            }
        }
    }
}

#[test]
fn nothing_is_lost_unless_told_and_nothing_is_doubled_or_dropped() {
    let mut updates = 0;
    for seed in 0..40 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let channels = books(rng.usize(2..30));
        let mut world = World {
            rig: Rig::ws(&channels),
            rng,
            connection: Connection::default(),
            latest: channels
                .iter()
                .map(|channel| (channel.clone(), 0))
                .collect(),
            seen: channels
                .into_iter()
                .map(|channel| (channel, None))
                .collect(),
            fetched: BTreeMap::new(),
            is_stormy: true,
            dropped_frames: 0,
            updates: 0,
        };
        world.rig.answers_pings = false;
        (0..1_000).for_each(|_| world.step());
        world.is_stormy = false;
        (0..700).for_each(|_| world.step());

        for (channel, last) in &world.seen {
            assert_eq!(
                last.unwrap_or(world.fetched[channel]),
                world.latest[channel],
                "{channel}"
            );
        }
        assert!(
            world.connection.cursors.keys().eq(world.seen.keys()),
            "the server holds what is wanted and no more"
        );
        assert_eq!(world.dropped_frames, 0);
        updates += world.updates;
    }
    assert!(updates > 40_000, "{updates}");
}
