//! The open sockets, the logs that they read, and the ceilings on both.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};
use tokio_tungstenite::tungstenite::Utf8Bytes;

use super::Topic;
use crate::auth::Address;
use crate::log::Log;
use crate::meter::TokenBucket;
use crate::{SocketConfig, SocketTotals, Tier};

/// How many events of one log a socket sends before it turns to the next.
const TURN: u64 = 64;

/// How the sandbox ends a socket.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// Dropped with no close frame.
    Cut,
    /// Left open, with nothing more sent or answered.
    Silence,
    /// Closed with this code.
    Close(u16),
}

/// What the task of an accepted socket needs: its id, and word of its end and of new frames.
pub struct Admission {
    pub id: u64,
    pub ended: oneshot::Receiver<End>,
    pub changes: watch::Receiver<()>,
}

/// What one account may have on `/ws`.
#[derive(Clone, Copy)]
struct Ceilings {
    connections: usize,
    subscriptions: usize,
    frames_per_second: u32,
}

/// None if the tier is exempt.
fn ceilings(tier: Tier, config: &SocketConfig) -> Option<Ceilings> {
    let (connections, subscriptions, frames) = match tier {
        Tier::Pro => (5, 50, 10),
        Tier::MarketMaker => (100, 1000, 50),
        Tier::Unlimited => return None,
    };
    Some(Ceilings {
        connections,
        subscriptions: config.subscriptions.unwrap_or(subscriptions),
        frames_per_second: config.frames_per_second.unwrap_or(frames),
    })
}

/// A topic, and the account that it belongs to if it is not public.
pub(super) type LogKey = (Option<Address>, Topic);

pub(super) struct Subscription {
    pub cursor: u64,
    /// Events up to this one are a replay.
    pub joined_at: u64,
}

/// A `/stream` frame, with the kind and market that subscribers filter on.
pub(super) struct Broadcast {
    pub kind: &'static str,
    pub market: &'static str,
    pub frame: Utf8Bytes,
}

impl Broadcast {
    pub fn matches(&self, filters: &[String]) -> bool {
        let mut filters = filters.iter().filter_map(|filter| filter.split_once(':'));
        filters.any(|(kind, market)| kind == self.kind && (market == "*" || market == self.market))
    }
}

pub(super) struct Peer {
    /// None on `/stream`.
    pub account: Option<Address>,
    pub subscription_limit: usize,
    pub subscriptions: BTreeMap<LogKey, Subscription>,
    /// On `/stream`, once its one message has come: the channel names and the cursor.
    pub stream: Option<(Vec<String>, u64)>,
    pub outbox: Vec<Utf8Bytes>,
    pub frames: Option<TokenBucket>,
    /// When the present window of dropped frames began, and how many it has seen.
    pub flood: (Duration, u32),
    events_until_cut: u64,
    end: Option<oneshot::Sender<End>>,
}

impl Peer {
    pub fn say(&mut self, frame: Value) {
        self.outbox.push(frame.to_string().into());
    }
}

pub(super) fn out_of_sync(topic: &Topic, oldest_seq: Option<u64>) -> Value {
    json!({ "op": "out_of_sync", "channel": topic.channel, "market": topic.market, "oldest_seq": oldest_seq })
}

#[derive(Default)]
pub struct Hub {
    pub totals: SocketTotals,
    /// How many of the next frames to lose, as a bad network would.
    pub frames_to_lose: u32,
    pub(super) peers: BTreeMap<u64, Peer>,
    pub(super) logs: HashMap<LogKey, Log<Utf8Bytes>>,
    pub(super) broadcasts: Log<Broadcast>,
    pub(super) changes: watch::Sender<()>,
    /// When the grace period ends for each account that has no socket left.
    grace_ends: HashMap<Address, Instant>,
    admitted: u64,
}

impl Hub {
    /// None if a connection ceiling is reached.
    pub fn admit(
        &mut self,
        holder: Option<(Address, Tier)>,
        config: &SocketConfig,
        rng: &mut fastrand::Rng,
    ) -> Option<Admission> {
        let ceilings = holder.and_then(|(_, tier)| ceilings(tier, config));
        let account = holder.map(|(account, _)| account);
        let own = self
            .peers
            .values()
            .filter(|peer| peer.account == account)
            .count();
        if self.peers.len() >= config.connections_per_ip
            || ceilings.is_some_and(|most| own >= most.connections)
        {
            self.totals.refused_connections += 1;
            return None;
        }
        let (end, ended) = oneshot::channel();
        let frame_rate = ceilings.map(|most| most.frames_per_second);
        let peer = Peer {
            account,
            subscription_limit: ceilings.map_or(usize::MAX, |most| most.subscriptions),
            subscriptions: BTreeMap::new(),
            stream: None,
            outbox: Vec::new(),
            frames: frame_rate.map(|rate| TokenBucket::new(rate, rate.saturating_mul(2))),
            flood: (Duration::ZERO, 0),
            events_until_cut: config
                .cut_after_events
                .clone()
                .map_or(u64::MAX, |range| rng.u64(range)),
            end: Some(end),
        };
        if let Some(account) = &account {
            self.grace_ends.remove(account);
        }
        self.totals.connections += 1;
        self.admitted += 1;
        self.peers.insert(self.admitted, peer);
        Some(Admission {
            id: self.admitted,
            ended,
            changes: self.changes.subscribe(),
        })
    }

    /// Forgets a socket, and starts its account's grace period if it was the last.
    pub fn leave(&mut self, id: u64, grace: Option<Duration>) {
        if let Some(account) = self.peers.remove(&id).and_then(|peer| peer.account)
            && self
                .peers
                .values()
                .all(|peer| peer.account != Some(account))
            && let Some(deadline) = grace.and_then(|grace| Instant::now().checked_add(grace))
        {
            self.grace_ends.insert(account, deadline);
        }
    }

    pub fn next_grace_end(&self) -> Option<Instant> {
        self.grace_ends.values().min().copied()
    }

    /// The accounts whose grace period is over.
    pub fn take_lapsed(&mut self, now: Instant) -> Vec<Address> {
        self.grace_ends
            .extract_if(|_, deadline| *deadline <= now)
            .map(|(account, _)| account)
            .collect()
    }

    pub fn totals(&self) -> SocketTotals {
        let held = |peer: &Peer| {
            peer.subscriptions.len() + peer.stream.as_ref().map_or(0, |(names, _)| names.len())
        };
        SocketTotals {
            open: self.peers.len(),
            subscriptions: self.peers.values().map(held).sum(),
            ..self.totals
        }
    }

    /// Ends a socket, which from this moment holds no subscription and is sent no event.
    pub fn end(&mut self, id: u64, end: End) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        if peer
            .end
            .take()
            .is_some_and(|sender| sender.send(end).is_ok())
            && matches!(end, End::Cut)
        {
            self.totals.cuts += 1;
            self.totals.cuts_in_replay += u64::from(
                peer.subscriptions
                    .values()
                    .any(|held| held.cursor < held.joined_at),
            );
        }
        (peer.subscriptions, peer.stream) = (BTreeMap::new(), None);
    }

    pub fn end_all(&mut self, end: End) {
        for id in self.peers.keys().copied().collect::<Vec<_>>() {
            self.end(id, end);
        }
    }

    /// Cuts every socket and numbers every channel from 1 again.
    pub fn renumber(&mut self) {
        self.end_all(End::Cut);
        self.logs.values_mut().for_each(|log| *log = Log::default());
    }

    /// Ends the subscriptions to a topic with `out_of_sync`; to the whole channel if it names no market.
    pub fn desync(&mut self, topic: &Topic) {
        let covered = |held: &Topic| {
            held.channel == topic.channel && (topic.market.is_none() || held == topic)
        };
        for peer in self.peers.values_mut() {
            let before = peer.subscriptions.len();
            peer.subscriptions.retain(|(_, held), _| !covered(held));
            if peer.subscriptions.len() < before {
                peer.say(out_of_sync(topic, None));
                self.totals.gaps += 1;
            }
        }
        self.changes.send_replace(());
    }

    /// Sends a text frame to every socket.
    pub fn send_to_all(&mut self, text: &str) {
        self.peers
            .values_mut()
            .for_each(|peer| peer.outbox.push(text.into()));
        self.changes.send_replace(());
    }

    /// The next frames of a socket, and whether it is to be cut once they are sent.
    pub(super) fn poll(&mut self, id: u64) -> (Vec<Utf8Bytes>, bool) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return (Vec::new(), true);
        };
        let mut frames = std::mem::take(&mut peer.outbox);
        let mut budget = peer.events_until_cut;
        peer.subscriptions.retain(|key, held| {
            let log = &self.logs[key];
            if held.cursor < log.forgotten() {
                frames.push(
                    out_of_sync(&key.1, Some(log.forgotten() + 1))
                        .to_string()
                        .into(),
                );
                self.totals.gaps += 1;
                return false;
            }
            let count = (log.seq - held.cursor).min(TURN).min(budget);
            frames.extend(log.after(held.cursor).take(count as usize).cloned());
            held.cursor += count;
            budget -= count;
            true
        });
        if let Some((filters, cursor)) = &mut peer.stream {
            let log = &self.broadcasts;
            if *cursor < log.forgotten() {
                frames.push(
                    json!({ "type": "gap", "missed": log.forgotten() - *cursor })
                        .to_string()
                        .into(),
                );
                self.totals.gaps += 1;
            }
            let before = frames.len();
            let wanted = log
                .after(log.forgotten().max(*cursor))
                .filter(|broadcast| broadcast.matches(filters));
            frames.extend(
                wanted
                    .take(budget.try_into().unwrap_or(usize::MAX))
                    .map(|broadcast| broadcast.frame.clone()),
            );
            *cursor = log.seq;
            budget -= (frames.len() - before) as u64;
        }
        self.totals.events += peer.events_until_cut - budget;
        peer.events_until_cut = budget;
        (frames, budget == 0)
    }
}

#[cfg(test)]
mod tests;
