//! One member's part in one bucket: whether a call may leave. Time is an argument, and nothing here waits.

mod beat;

use std::time::Duration;

use tokio::time::Instant;

pub(super) use self::beat::News;
use self::beat::Tally;
use super::{
    WHOLE,
    member::Bell,
    pool::Pool,
    purse::{Purse, Seat},
    record::{Ask, Clock, parts},
};
use crate::{FleetSnapshot, FleetState, gate::Rank};

/// How long a member that starts with cancels has to announce itself before its seat begins to refill.
const GRACE: Duration = Duration::from_millis(250);
/// How late in its turn a heavy call may still leave, in microseconds.
const TURN: u64 = 50_000;

/// The lane around an allowance, in the server's tokens.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    /// The weight in flight.
    pub held: u64,
    /// The lane's limit, which the user may have set below the server's.
    pub limit: u32,
    /// The rate to which it has slowed for a spender outside the fleet, or else `limit`.
    pub pace: u32,
}

pub(crate) struct Allowance {
    for_cancels: bool,
    bell: Bell,
    state: FleetState,
    /// The user's `fleet_size`.
    expected: u32,
    /// The members last counted.
    members: Option<u32>,
    /// The members to allow for, counted or not.
    seats: u32,
    /// The server's limit, once it has stated one.
    limit: Option<u32>,
    /// The seat to claim. The purse's is never larger.
    seat: Seat,
    /// Whether it has given up its seat to wait for a heavy call's loan.
    is_standing: bool,
    purse: Purse,
    tally: Tally,
    pool: Pool,
    /// What was left to borrow at the last beat, how many others wanted it, and how many of them were ahead.
    free: i64,
    rivals: u32,
    ahead: u32,
    /// The weight of the call that was last held back, and when.
    wanted: Option<(u32, Instant)>,
    ask: Option<Ask>,
    /// The end of a pause that the others have not been told of, and of the last that they have.
    refused_until: Option<Instant>,
    paused_until: Option<u64>,
    /// The clock and the position by which heavy calls take turns while cut off.
    clock: Clock,
    rank: u32,
}

impl Allowance {
    pub(super) fn new(for_cancels: bool, expected: u32, id: u64, bell: Bell, now: Instant) -> Self {
        // The others keep this much of the cancel bucket free for a member that they have not heard of.
        let start = match for_cancels {
            true => Seat::cut_off(expected, true),
            false => Seat::default(),
        };
        Self {
            for_cancels,
            bell,
            state: FleetState::Joining,
            expected,
            members: None,
            seats: expected,
            limit: None,
            seat: if for_cancels {
                start
            } else {
                Seat::among(expected)
            },
            is_standing: false,
            purse: Purse::new(start, start.room, now),
            tally: Tally::default(),
            pool: Pool::new(now),
            free: WHOLE,
            rivals: 0,
            ahead: 0,
            wanted: None,
            ask: None,
            refused_until: None,
            paused_until: None,
            // Members that never meet take their turns at random.
            clock: Clock {
                micros: id >> 1,
                at: now,
            },
            rank: 0,
        }
    }

    /// A call has been made: it is time to join, if this is the first.
    pub fn note_call(&self) {
        if self.state == FleetState::Joining {
            self.bell.ring();
        }
    }

    /// Lets a call leave, or says when to ask again.
    pub fn admit(
        &mut self,
        weight: u32,
        rank: Rank,
        load: Load,
        now: Instant,
    ) -> Result<(), Instant> {
        let (cost, held) = (self.cost(weight.into(), load), self.cost(load.held, load));
        let wait = match (cost > self.seat.room, rank, self.state) {
            // A cancel overdraws a full seat rather than wait for a loan.
            (true, Rank::Cancel, _) => self.purse.time_to(held + self.seat.room, now),
            (true, _, FleetState::CutOff) => {
                let repaid = self.purse.time_to(held, now);
                repaid + self.time_to_turn(cost, now + repaid)
            }
            _ => self.purse.time_to(held + cost, now),
        };
        if wait.is_zero() {
            self.wanted = None;
            return Ok(());
        }
        self.wanted = Some((weight, now));
        let missing = held + cost - self.purse.level(now);
        let is_asked = self.ask.is_some_and(|ask| missing <= ask.amount.into());
        if self.state == FleetState::Connected && !is_asked {
            self.bell.ring();
        }
        Err(now + wait)
    }

    /// About how long `weight` would wait, if it got what is free now and an even share after that.
    pub fn expected_wait(&self, weight: u64, load: Load, now: Instant) -> Duration {
        let loan = match self.state {
            FleetState::CutOff => 0,
            _ => self.free.max(0),
        };
        let missing = self.price(weight, load) - self.spare(load, now) - loan;
        let members = self.members.unwrap_or(self.expected);
        Duration::from_micros(missing.max(0).unsigned_abs()).saturating_mul(members)
    }

    /// A call has been answered, or given up on. A limit `stated` in the answer prices it better than a guess.
    pub fn debit(&mut self, weight: u32, stated: Option<u32>, load: Load, now: Instant) {
        self.limit = self.limit.or(stated);
        let cost = self.cost(weight.into(), load);
        if self.state == FleetState::Joining && self.tally.is_empty() {
            self.purse.reseat(self.purse.seat(), now + GRACE, now);
        }
        self.purse.add(-cost, now);
        self.tally.add(cost);
    }

    /// The server has stated the bucket's figures.
    pub fn learn(&mut self, limit: u32, remaining: u32, now: Instant) {
        if self.limit.replace(limit).is_some_and(|old| old != limit) {
            // A bucket that has just been resized need not be as full as it was.
            let scaled = |amount| amount * i64::from(remaining) / i64::from(limit);
            self.pool.lower_to(scaled(WHOLE), now);
            self.purse.lower_to(scaled(self.seat.room), now);
        }
    }

    /// The server has refused this member, and the others should pause too.
    pub fn refuse(&mut self, until: Instant, now: Instant) {
        self.empty(now);
        self.refused_until = Some(until);
        self.bell.ring();
    }

    /// The weight that could leave without a loan.
    pub fn available(&self, load: Load, now: Instant) -> u32 {
        parts(self.spare(load, now) / self.cost(1, load))
    }

    pub fn snapshot(&self, load: Option<Load>) -> FleetSnapshot {
        let rate = self.purse.seat().rate;
        FleetSnapshot {
            state: self.state,
            members: self.members,
            own_per_minute: load.map(|load| parts(rate * 60 / self.cost(1, load))),
        }
    }

    fn empty(&mut self, now: Instant) {
        self.purse.lower_to(0, now);
        self.pool.lower_to(0, now);
    }

    fn spare(&self, load: Load, now: Instant) -> i64 {
        self.purse.level(now) - self.cost(load.held, load)
    }

    /// While a stranger spends too, everything is dearer, so that the fleet as a whole slows to the lane's pace.
    fn price(&self, weight: u64, load: Load) -> i64 {
        let dividend = u128::from(weight) * WHOLE as u128 * u128::from(load.limit);
        let divisor = u128::from(self.limit.unwrap_or(load.limit)) * u128::from(load.pace);
        dividend.div_ceil(divisor).min(i64::MAX as u128 / 2) as i64
    }

    /// The server charges a call at most the whole bucket.
    fn cost(&self, weight: u64, load: Load) -> i64 {
        self.price(weight, load).min(WHOLE)
    }

    /// Members whose calls cost the same each get a slot, a little longer than the bucket takes to refill one call.
    fn time_to_turn(&self, cost: i64, at: Instant) -> Duration {
        let slot = cost.unsigned_abs() * 9 / 8;
        let round = slot * u64::from(self.seats);
        let late = (self.clock.read(at) % round + round - slot * u64::from(self.rank)) % round;
        Duration::from_micros(if late < TURN { 0 } else { round - late })
    }
}
