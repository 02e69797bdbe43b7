//! An allowance's side of a beat: the claim that it sends, and what it makes of the answer.
//!
//! A member gives things up before it says so, and takes them only after Redis has stored its claim and shown that
//! the claims stored before leave enough. So no two members ever count on the same tokens.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

use super::{Allowance, Load};
use crate::{
    FleetState,
    fleet::{
        WHOLE,
        member::{BUSY_BEAT, IDLE_BEAT, QUICK_BEAT},
        pool::{Peer, Pool},
        purse::Seat,
        record::{Ask, Claim, Clock, micros, parts},
    },
};

/// The time that a bucket takes to fill.
const SECOND: Duration = Duration::from_secs(1);
/// The most that is sure to fit beside the others' seats and what these refill in a beat.
const FITS: i64 = WHOLE * 3 / 10;
/// The longest pause that a server can ask for.
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// What a member has spent, in all and lately.
#[derive(Default)]
pub(super) struct Tally {
    total: u64,
    /// The total a second or more ago, and at each beat since.
    settled: u64,
    marks: VecDeque<(Instant, u64)>,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    pub fn add(&mut self, cost: i64) {
        self.total += cost.unsigned_abs();
    }

    fn mark(&mut self, now: Instant) {
        self.marks.push_back((now, self.total));
        while let Some(&(_, total)) = self.marks.front().filter(|(at, _)| *at + SECOND <= now) {
            self.settled = total;
            self.marks.pop_front();
        }
    }

    fn recent(&self) -> i64 {
        (self.total - self.settled).min(WHOLE.unsigned_abs()) as i64
    }
}

/// One answer from Redis, for one bucket.
pub(in crate::fleet) struct News<'a> {
    pub me: u64,
    /// Those that share this bucket, this member among them.
    pub peers: &'a [Peer],
    pub sent: Instant,
    pub clock: Clock,
    /// Whether the fleet is whole enough to lend. After an outage it is not, until the others are back.
    pub is_settled: bool,
    /// Whether this member joined so lately that others may be starting unseen.
    pub is_young: bool,
}

/// What the lane and the member should do about some news.
pub(in crate::fleet) struct Advice {
    /// What is left of a pause after another member's 429.
    pub pause: Option<Duration>,
    pub next_beat: Duration,
}

impl Allowance {
    /// Gives up what it no longer needs, and says what it holds and wants. `queued` is the weight that waits.
    pub(in crate::fleet) fn claim(
        &mut self,
        load: Option<Load>,
        queued: u64,
        clock: Option<Clock>,
        now: Instant,
    ) -> Claim {
        self.tally.mark(now);
        if let Some(clock) = clock
            && let Some(until) = self.refused_until.take()
        {
            self.paused_until = Some(clock.read(until));
        }
        self.is_standing = false;
        match load {
            _ if self.state == FleetState::CutOff => {}
            Some(load) => self.plan(load, queued, now),
            None => {
                self.ask = None;
                self.purse.lower_to(self.seat.room, now);
            }
        }
        let held = load.map_or(0, |load| self.cost(load.held, load));
        Claim {
            rate: parts(self.seat.rate),
            room: parts(self.seat.room.max(self.purse.level(now)).max(held)),
            spent: self.tally.total,
            recent: parts(self.tally.recent()),
            ask: self.ask,
            paused_until: (self.paused_until).filter(|&end| Some(end) > clock.map(|c| c.read(now))),
        }
    }

    fn plan(&mut self, load: Load, queued: u64, now: Instant) {
        // Remembered for a while, so that a call which would not wait finds its loan when it is made again.
        let wanted = self.wanted.filter(|(_, at)| now < *at + SECOND);
        let next = wanted.map_or(0, |(weight, _)| self.cost(weight.into(), load));
        let missing = next - self.spare(load, now);
        let is_short = next > 0 && missing > 0;
        // A seat is of no use behind a call that is too heavy for it, and takes room from the loan.
        let usual = Seat::among(self.members.unwrap_or(self.expected));
        let is_heavy = is_short && !self.for_cancels && next > usual.room;
        // Beside a stranger it is kept all the same: what is lent leaves in bursts, for which there is no room.
        self.is_standing = is_heavy && load.pace == load.limit;
        if self.is_standing {
            self.seat = Seat::default();
            self.purse.reseat(self.seat, now, now);
        }
        // Enough to go on at the recent rate until the next beat.
        let cushion = match self.seat.room {
            0 => 0,
            room => room.max(self.tally.recent() / 8),
        };
        let goal = if is_short {
            let turn = WHOLE / 2 / (i64::from(self.rivals) + 1);
            let calls = (self.cost(queued, load).min(turn) / next).max(1);
            cushion.max(next * calls)
        } else {
            cushion.max(next)
        };
        // An ask may shrink, but to grow it must go to the back: those behind it have counted on its size.
        let place = (self.ask).filter(|ask| !is_short || missing <= ask.amount.into());
        // Behind others, it keeps no more than its seat and counts on none of that: the one in front may need it all.
        let is_behind = is_short && (place.is_none() || self.ahead > 0);
        let keep = if is_behind { self.seat.room } else { goal };
        self.purse.lower_to(self.cost(load.held, load) + keep, now);
        let spare = self.spare(load, now);
        let amount = parts(goal - if is_behind { spare.min(0) } else { spare });
        let clears = is_heavy && next > FITS;
        self.ask = match place {
            _ if amount == 0 => None,
            Some(ask) => Some(Ask {
                amount: amount.min(ask.amount),
                clears,
                ..ask
            }),
            None => (is_short || spare < cushion / 2).then_some(Ask {
                amount,
                since: None,
                clears,
            }),
        };
    }

    /// Takes what its last claim has won.
    pub(in crate::fleet) fn hear(&mut self, news: &News<'_>, now: Instant) -> Advice {
        let outlook = self.pool.follow(news.peers, news.me, news.sent, now);
        let pause = (outlook.paused_until)
            .and_then(|until| until.checked_sub(news.clock.micros))
            .map(|left| Duration::from_micros(left.min(micros(MAX_PAUSE))));
        if pause.is_some() {
            self.empty(now);
        }
        if !news.is_settled {
            let next_beat = BUSY_BEAT;
            return Advice { pause, next_beat };
        }
        let members = self.count(news);
        let reserved = match self.for_cancels {
            true => Seat::cut_off(self.expected, true).room * i64::from(self.vacant(members)),
            false => 0,
        };
        let free = match pause {
            Some(_) => 0,
            None => outlook.free - reserved,
        };
        (self.rivals, self.ahead) = (outlook.rivals, outlook.ahead);
        let loan = self.borrow(free, news.clock.micros, now);
        self.free = free - loan;

        let mut had = self.purse.seat();
        if self.state == FleetState::Joining {
            had.rate = 0;
        }
        let won = self.seat.min(Seat {
            rate: had.rate.max(outlook.unclaimed.rate),
            room: (had.room.max(self.purse.level(now))).max(outlook.unclaimed.room - reserved),
        });
        let seat = match outlook.clearing || self.is_standing {
            true => Seat::default(),
            false => Seat::among(members),
        };
        self.purse.reseat(won.min(seat), now, now);
        self.state = FleetState::Connected;
        let next_beat = if seat != std::mem::replace(&mut self.seat, seat) {
            QUICK_BEAT
        } else if loan > 0 || self.purse.level(now) > seat.room {
            // Others cannot use the room of a loan until they hear that it is spent.
            QUICK_BEAT * 2
        } else if self.ask.is_some() {
            BUSY_BEAT.min(QUICK_BEAT * (outlook.ahead + 1))
        } else if self.tally.recent() > 0 || self.rivals > 0 {
            // The older a record, the more its member may have spent, and the less there is to lend.
            BUSY_BEAT
        } else {
            IDLE_BEAT
        };
        Advice { pause, next_beat }
    }

    /// Falls back to an even share, which needs no word from anyone.
    pub(in crate::fleet) fn cut_off(&mut self, load: Option<Load>, now: Instant) {
        self.seat = Seat::cut_off(self.seats, self.for_cancels);
        if self.state == FleetState::Joining && !self.for_cancels {
            self.purse.add(self.seat.room, now);
        }
        let held = load.map_or(0, |load| self.cost(load.held, load));
        self.purse.lower_to(self.seat.room.max(held), now);
        self.purse.reseat(self.seat, now, now);
        self.state = FleetState::CutOff;
        self.ask = None;
        self.pool = Pool::new(now);
    }

    fn count(&mut self, news: &News<'_>) -> u32 {
        let members = news.peers.len().max(1) as u32;
        self.members = Some(members);
        self.seats = members.max(if news.is_young { self.expected } else { 0 });
        self.rank = news.peers.iter().filter(|peer| peer.id < news.me).count() as u32;
        self.clock = news.clock;
        members
    }

    /// The newcomers whose first cancels are allowed for.
    fn vacant(&self, members: u32) -> u32 {
        (self.seats - members).max(1)
    }

    fn borrow(&mut self, free: i64, stamp: u64, now: Instant) -> i64 {
        let Some(ask) = self.ask else {
            return 0;
        };
        // Only the first in line takes a part, so that parts of several calls cannot block each other.
        let loan = match parts(free).min(ask.amount) {
            part if part < ask.amount && self.ahead > 0 => 0,
            loan => loan,
        };
        self.purse.add(loan.into(), now);
        self.ask = (loan < ask.amount).then_some(Ask {
            amount: ask.amount - loan,
            since: ask.since.or(Some(stamp)),
            ..ask
        });
        loan.into()
    }
}
