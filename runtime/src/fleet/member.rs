//! One process's beat: send its record, hand the answer to its lanes, and notice when Redis has gone.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};
use tracing::{Dispatch, Instrument};

use super::{
    allowance::{Allowance, News},
    pool::Peer,
    record::{Clock, Entry, Record, Roster},
};
use crate::{
    gate::{Gate, Rank},
    limiter::{Lane, LaneId, Limiter},
};

/// How long a member that says nothing keeps its seat.
pub(crate) const LEASE: Duration = Duration::from_secs(2);
/// The time between beats for a member that is idle, that is making calls, and that is next in line for a loan.
pub(super) const IDLE_BEAT: Duration = Duration::from_millis(200);
pub(super) const BUSY_BEAT: Duration = Duration::from_millis(100);
pub(super) const QUICK_BEAT: Duration = Duration::from_millis(25);
/// The least time between beats, however often the bell rings.
const GAP: Duration = Duration::from_millis(5);
/// How long Redis may take to answer, or go on failing, before the member is cut off.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long the first members back from an outage wait for the rest, who may be part way through a vain attempt.
const REGROUP: Duration = Duration::from_millis(1_500);
/// How long after joining a member allows for others that started with it.
const YOUTH: Duration = Duration::from_secs(1);

/// Where members meet.
pub(crate) trait Store {
    /// Stores `record` and reads every live one, in one step. The error is fit to be shown.
    async fn exchange(&mut self, record: &Record) -> Result<Roster, String>;
}

/// Asks for a beat now. It carries the caller's subscriber, so that the member's thread traces to the same place.
#[derive(Clone)]
pub(super) struct Bell(mpsc::Sender<Dispatch>);

impl Bell {
    pub fn ring(&self) {
        if let Ok(slot) = self.0.try_reserve() {
            slot.send(tracing::dispatcher::get_default(Dispatch::clone));
        }
    }
}

#[derive(Clone, Copy)]
enum Contact {
    Joining,
    Connected,
    CutOff,
    /// Redis has answered since this time, and some members are not back yet.
    Regrouping(Instant),
}

pub(crate) struct Member {
    id: u64,
    key: Option<u64>,
    /// By [`LaneId`].
    lanes: [Weak<Gate<Lane>>; LaneId::ALL.len()],
    /// Closed once the lanes are gone.
    bell: mpsc::Receiver<Dispatch>,
    contact: Contact,
    /// As of Redis's last answer.
    clock: Option<Clock>,
    joined_at: Option<Instant>,
    /// The members last counted, and those to wait for after an outage.
    counted: usize,
    size: usize,
}

impl Member {
    /// Gives each of the limiter's lanes an allowance.
    pub fn new(limiter: &Limiter, id: u64, key: Option<u64>, expected: u32) -> Self {
        let (ringer, bell) = mpsc::channel(1);
        let lanes = LaneId::ALL.map(|lane| {
            let (gate, bell) = (limiter.lane(lane), Bell(ringer.clone()));
            let for_cancels = lane == LaneId::Cancel;
            gate.update(|lane, now| {
                lane.enlist(Allowance::new(for_cancels, expected, id, bell, now))
            });
            Arc::downgrade(gate)
        });
        Self {
            id,
            key,
            lanes,
            bell,
            contact: Contact::Joining,
            clock: None,
            joined_at: None,
            counted: 0,
            size: expected as usize,
        }
    }

    /// The subscriber of the first call, or `None` if the client is dropped without making one.
    pub async fn first_call(&mut self) -> Option<Dispatch> {
        self.bell.recv().await
    }

    /// Beats until the client is dropped.
    pub async fn run(mut self, mut store: impl Store, name: &str) {
        let span = tracing::info_span!("fleet", name);
        loop {
            let rest = self.beat(&mut store).instrument(span.clone()).await;
            sleep(GAP).await;
            if let Ok(None) = timeout(rest - GAP, self.bell.recv()).await {
                return;
            }
        }
    }

    /// Returns the time until the next.
    async fn beat(&mut self, store: &mut impl Store) -> Duration {
        // This beat answers every ring so far.
        _ = self.bell.try_recv();
        let sent = Instant::now();
        let answer = timeout(PATIENCE, store.exchange(&self.record(sent))).await;
        let now = Instant::now();
        match answer {
            // A process that was suspended can find an old answer waiting.
            Ok(Ok(roster)) if now <= sent + PATIENCE => return self.hear(&roster, sent, now),
            Ok(Err(cause)) => self.miss(&cause, now),
            _ => self.miss("no answer within a second", now),
        }
        IDLE_BEAT
    }

    fn gates(&self) -> impl Iterator<Item = (LaneId, Arc<Gate<Lane>>)> {
        let lanes = LaneId::ALL.into_iter().zip(&self.lanes);
        lanes.filter_map(|(id, gate)| Some((id, gate.upgrade()?)))
    }

    fn record(&self, now: Instant) -> Record {
        let mut record = Record {
            id: self.id,
            key: self.key,
            as_of: self.clock.map(|clock| clock.read(now)),
            claims: Default::default(),
        };
        for (id, gate) in self.gates() {
            let claim = gate.inspect(|lane, backlog| {
                // Read under the lock, since calls settle on other threads.
                let now = Instant::now();
                let (allowance, load) = lane.allowance(now)?;
                Some(allowance.claim(load, backlog.ahead_of(Rank::Normal), self.clock, now))
            });
            record.claims[id as usize] = claim.unwrap_or_default();
        }
        record
    }

    fn miss(&mut self, cause: &str, now: Instant) {
        let is_recent = self.clock.is_some_and(|clock| now < clock.at + PATIENCE);
        match self.contact {
            Contact::Connected if is_recent => tracing::debug!(cause, "Redis missed a beat"),
            Contact::CutOff => {}
            _ => self.cut_off(cause),
        }
    }

    fn cut_off(&mut self, cause: &str) {
        if matches!(self.contact, Contact::Joining | Contact::Connected) {
            tracing::warn!(
                cause,
                shares = self.size,
                "cut off from Redis; carrying on at an even share of the budget"
            );
        }
        self.contact = Contact::CutOff;
        for (_, gate) in self.gates() {
            gate.update(|lane, now| {
                if let Some((allowance, load)) = lane.allowance(now) {
                    allowance.cut_off(load, now);
                }
            });
        }
    }

    fn hear(&mut self, roster: &Roster, sent: Instant, now: Instant) -> Duration {
        let clock = Clock {
            micros: roster.time,
            at: now,
        };
        self.clock = Some(clock);
        let is_settled = self.regroup(roster, now);
        let is_young = now < *self.joined_at.get_or_insert(now) + YOUTH;
        if is_settled {
            let members = roster.entries.len();
            if members != std::mem::replace(&mut self.counted, members) {
                tracing::info!(members, "counted the fleet");
            }
            self.size = members.max(if is_young { self.size } else { 0 });
        }
        let mut rest = IDLE_BEAT;
        for (id, gate) in self.gates() {
            let sharers = (roster.entries.iter())
                .filter(|entry| id != LaneId::Key || entry.record.key == self.key);
            let peers = Vec::from_iter(sharers.map(|entry| peer(entry, id, roster.time)));
            let news = News {
                me: self.id,
                peers: &peers,
                sent,
                clock,
                is_settled,
                is_young,
            };
            let advice = gate.update(|lane, now| {
                let advice = lane.allowance(now)?.0.hear(&news, now);
                if let Some(pause) = advice.pause {
                    lane.pause(1, pause, now);
                }
                Some(advice)
            });
            let Some(advice) = advice else { continue };
            if let Some(pause) = advice.pause {
                let bucket = id.label();
                tracing::info!(bucket, ?pause, "another member was rate limited");
            }
            rest = rest.min(advice.next_beat);
        }
        rest
    }

    /// Returns whether the roster can be taken for the whole fleet.
    fn regroup(&mut self, roster: &Roster, now: Instant) -> bool {
        if roster.is_new && matches!(self.contact, Contact::Connected | Contact::Regrouping(_)) {
            self.cut_off("Redis has lost this member's record");
        }
        let members = roster.entries.len();
        let since = match self.contact {
            Contact::Connected => return true,
            Contact::Joining => None,
            Contact::CutOff => Some(now),
            Contact::Regrouping(since) => Some(since),
        };
        if let Some(since) = since.filter(|&since| members < self.size && now < since + REGROUP) {
            self.contact = Contact::Regrouping(since);
            return false;
        }
        tracing::info!("connected to the fleet");
        self.contact = Contact::Connected;
        true
    }
}

fn peer(entry: &Entry, lane: LaneId, time: u64) -> Peer {
    let written = (entry.record.as_of).map_or(entry.stamp, |as_of| as_of.min(entry.stamp));
    // More than a lease and a slow answer can only come of Redis's clock being set.
    let age = Duration::from_micros(time.saturating_sub(written)).min(LEASE + PATIENCE);
    Peer {
        id: entry.record.id,
        stamp: entry.stamp,
        age: age.as_micros() as u32,
        claim: entry.record.claims[lane as usize],
    }
}
