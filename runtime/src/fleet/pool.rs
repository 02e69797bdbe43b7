//! One member's view of a whole bucket, and so of what is left to borrow.

use std::collections::HashMap;

use tokio::time::Instant;

use super::{
    WHOLE,
    member::IDLE_BEAT,
    purse::Seat,
    record::{Claim, micros, parts},
};
use crate::limiter::Meter;

/// One member's claim on this bucket, as read from a roster.
#[derive(Clone, Copy)]
pub(super) struct Peer {
    pub id: u64,
    pub stamp: u64,
    /// At least the microseconds since it was written.
    pub age: u32,
    pub claim: Claim,
}

impl Peer {
    /// The most that it can have in hand, in flight, or spent and not reported, `age` after its record.
    fn exposure(&self, age: u32) -> i64 {
        let refilled = u64::from(self.claim.rate) * u64::from(age) / WHOLE.unsigned_abs();
        i64::from(self.claim.room) + refilled as i64
    }

    fn asked(&self) -> i64 {
        self.claim.ask.map_or(0, |ask| ask.amount.into())
    }

    /// Lower goes first.
    fn place(&self) -> Option<(u64, u64)> {
        Some((self.claim.ask?.since.unwrap_or(self.stamp), self.id))
    }
}

/// What a roster means for one member.
pub(super) struct Outlook {
    /// What it may borrow once those ahead of it have had theirs.
    pub free: i64,
    /// Other members in the queue, and how many of them are ahead.
    pub rivals: u32,
    pub ahead: u32,
    /// The largest seat that the others' claims leave.
    pub unclaimed: Seat,
    /// Whether someone's call needs everyone's seat.
    pub clearing: bool,
    /// The end of a pause that another member has announced since the last roster.
    pub paused_until: Option<u64>,
}

pub(super) struct Pool {
    /// The least that the server's bucket would hold if nothing had been spent but what was reported.
    bucket: Meter,
    peers: HashMap<u64, Peer>,
}

impl Pool {
    pub fn new(now: Instant) -> Self {
        Self {
            bucket: Meter::new(parts(WHOLE), WHOLE, now),
            peers: HashMap::new(),
        }
    }

    pub fn lower_to(&mut self, level: i64, now: Instant) {
        self.bucket.lower_to(parts(level), now);
    }

    /// Takes in the claims that Redis held at some moment between `sent` and `now`.
    pub fn follow(&mut self, peers: &[Peer], me: u64, sent: Instant, now: Instant) -> Outlook {
        let others = || peers.iter().filter(|peer| peer.id != me);
        let paused_until = others().filter_map(|peer| {
            let known = self.peers.get(&peer.id);
            let heard = known.and_then(|known| known.claim.paused_until);
            peer.claim.paused_until.filter(|&new| Some(new) != heard)
        });
        let paused_until = paused_until.max();
        let level = self.debit_reports(peers, sent, now);
        let mine = peers.iter().find(|peer| peer.id == me);
        let mine = mine.and_then(Peer::place).unwrap_or((u64::MAX, me));
        let ahead = || others().filter(|peer| peer.place().is_some_and(|place| place < mine));
        let exposed: i64 = peers.iter().map(|peer| peer.exposure(peer.age)).sum();
        let left = |claimed: fn(&Peer) -> i64| WHOLE - others().map(claimed).sum::<i64>();
        Outlook {
            free: level - exposed - ahead().map(Peer::asked).sum::<i64>(),
            rivals: others().filter(|peer| peer.claim.ask.is_some()).count() as u32,
            ahead: ahead().count() as u32,
            unclaimed: Seat {
                rate: left(|peer| peer.claim.rate.into()),
                // An ask may have been met since it was written.
                room: left(|peer| i64::from(peer.claim.room) + peer.asked()),
            },
            clearing: (peers.iter()).any(|peer| peer.claim.ask.is_some_and(|ask| ask.clears)),
            paused_until,
        }
    }

    /// Debits what is new as late as it can have happened, and returns the level when Redis was read, at the least.
    fn debit_reports(&mut self, peers: &[Peer], sent: Instant, now: Instant) -> i64 {
        let (mut debit, mut cap) = (0, WHOLE);
        for peer in peers {
            let Claim { spent, recent, .. } = peer.claim;
            debit += match self.peers.remove(&peer.id) {
                Some(known) => spent.saturating_sub(known.claim.spent),
                None if spent <= recent.into() => spent,
                None => {
                    // Its past is unknown, but a bucket lacks no more than was spent in the last second.
                    let all = peers.iter().map(|peer| i64::from(peer.claim.recent));
                    cap = WHOLE - all.sum::<i64>();
                    recent.into()
                }
            }
            .min(WHOLE.unsigned_abs()) as i64;
        }
        // Those that are gone may have spent all they had before their next record was due.
        let gone = self.peers.drain().map(|(_, peer)| peer);
        debit += gone
            .map(|peer| peer.exposure(micros(IDLE_BEAT) as u32) + peer.asked())
            .sum::<i64>();
        self.peers.extend(peers.iter().map(|peer| (peer.id, *peer)));
        let level = |at| (self.bucket.tokens(at) - debit).min(cap).max(0);
        let when_read = level(sent);
        self.bucket = Meter::new(parts(WHOLE), level(now), now);
        when_read
    }
}
