//! The client's copy of one server bucket. Time is an argument, and nothing here waits.
//!
//! A call's weight is held while it is in flight and debited when its answer arrives. That assumes the latest
//! possible arrival for old calls and the earliest for a new one, so no delay can get a sole client refused.

#[cfg_attr(not(feature = "redis"), path = "lane/no_fleet.rs")]
mod fleet;

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;

use super::{BucketSnapshot, Meter, share::Share};
use crate::gate::{Backlog, Rank, Resource};

/// How long a call that got no answer stays held, since it may still be on its way to the server.
const STRAGGLER: Duration = Duration::from_millis(250);

/// A call's request for budget.
pub(crate) struct Ask {
    pub weight: u32,
    pub rank: Rank,
    pub deadline: Instant,
}

/// Budget set aside for one call.
pub(crate) struct Hold {
    weight: u32,
    rank: Rank,
    mark: Mark,
}

/// The lane as a call left, against which its reading is judged.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    at: Instant,
    spare: i64,
    admitted: u64,
    settled: u64,
}

impl Mark {
    /// For a call that left at `at` without passing through the lane: its reading can teach the limit, and no more.
    pub fn outside(at: Instant) -> Self {
        Self {
            at,
            spare: 0,
            admitted: 0,
            settled: 0,
        }
    }
}

/// What the server said of a bucket, in weight-1 tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reading {
    limit: u32,
    remaining: u32,
}

impl Reading {
    /// `None` for figures that no bucket can have.
    pub fn new(limit: u32, remaining: u32) -> Option<Self> {
        (limit > 0 && remaining <= limit).then_some(Self { limit, remaining })
    }
}

pub(crate) struct Lane {
    /// `None` while no limit is known.
    meter: Option<Meter>,
    /// The user's own limit, which the server's cannot raise.
    ceiling: Option<u32>,
    limit_changed_at: Option<Instant>,
    share: Option<Share>,
    fleet: Option<fleet::Membership>,
    held: u64,
    /// The weights above 1 among those held.
    held_heavy: Vec<u32>,
    stragglers: VecDeque<(Instant, u32)>,
    in_flight: [u32; Rank::COUNT],
    max_in_flight: u32,
    paused_until: Instant,
    learning_until: Option<Instant>,
    /// Running totals of charges admitted and debited, and of the debited calls' uncapped weight.
    admitted: u64,
    debited: u64,
    settled: u64,
    refusals: u64,
}

impl Lane {
    pub fn new(guess: Option<u32>, ceiling: Option<u32>, max_in_flight: u32, now: Instant) -> Self {
        let limit = guess.into_iter().chain(ceiling).min();
        Self {
            meter: limit.map(|limit| Meter::new(limit, limit.into(), now)),
            ceiling,
            limit_changed_at: None,
            share: None,
            fleet: None,
            held: 0,
            held_heavy: Vec::new(),
            stragglers: VecDeque::new(),
            in_flight: [0; Rank::COUNT],
            max_in_flight,
            paused_until: now,
            learning_until: None,
            admitted: 0,
            debited: 0,
            settled: 0,
            refusals: 0,
        }
    }

    pub fn limit(&self) -> Option<u32> {
        self.meter.map(|meter| meter.rate())
    }

    pub fn is_paused(&self, now: Instant) -> bool {
        now < self.paused_until
    }

    /// Keeps calls that can afford to wait from leaving on a guess before `until`, unless calls have left already.
    pub fn await_limit(&mut self, until: Instant) {
        if self.admitted == 0 {
            self.learning_until = Some(until);
        }
    }

    pub fn stop_awaiting_limit(&mut self) {
        self.learning_until = None;
    }

    pub fn mark(&self, now: Instant) -> Mark {
        Mark {
            at: now,
            spare: self.spare(now),
            admitted: self.admitted,
            settled: self.settled,
        }
    }

    /// The call was answered and charged. Returns whether the limit changed.
    pub fn settle(&mut self, hold: Hold, reading: Option<Reading>, now: Instant) -> bool {
        self.release(&hold);
        let charge = self.debit(hold.weight, reading, now);
        match (reading, self.limit(), &mut self.share) {
            (Some(reading), ..) => {
                let mark = Mark {
                    settled: hold.mark.settled + u64::from(hold.weight),
                    ..hold.mark
                };
                return self.read(mark, reading, charge, now);
            }
            (None, Some(limit), Some(share)) => share.probe(limit, self.debited, charge, now),
            _ => {}
        }
        false
    }

    /// The call was sent and no answer will come.
    pub fn abandon(&mut self, hold: Hold, now: Instant) {
        self.in_flight[hold.rank as usize] -= 1;
        self.stragglers.push_back((now + STRAGGLER, hold.weight));
    }

    /// Takes in a reading that cost nothing here. Returns whether the limit changed.
    pub fn observe(&mut self, mark: Mark, reading: Reading, now: Instant) -> bool {
        self.read(mark, reading, 0, now)
    }

    /// The server has no such bucket for this client.
    pub fn lift(&mut self, now: Instant) {
        if self.limit() != self.ceiling {
            self.set_meter(
                self.ceiling
                    .map(|limit| Meter::new(limit, limit.into(), now)),
            );
        }
    }

    /// The server refused a call of `weight` for want of tokens in this bucket.
    pub fn refuse(&mut self, weight: u32, pause: Duration, now: Instant) {
        self.refusals += 1;
        self.pause(weight, pause, now);
        self.warn_fleet(now);
    }

    /// Stops for `pause`, and goes on more slowly.
    pub fn pause(&mut self, weight: u32, pause: Duration, now: Instant) {
        let same_burst = self.is_paused(now);
        self.paused_until = self.paused_until.max(now + pause);
        let charge = self.charge(weight);
        if let Some(meter) = &mut self.meter {
            meter.lower_to(0, now);
            let rate = self
                .share
                .as_ref()
                .map_or(meter.rate(), |share| share.pace().rate());
            let rate = if same_burst { rate } else { rate / 2 };
            self.share = Some(Share::new(rate.max(charge), charge, self.paused_until));
        }
    }

    /// Tokens that are spent or promised and have not refilled yet.
    pub fn outstanding(&self, now: Instant) -> u32 {
        self.limit().map_or(0, |limit| {
            (i64::from(limit) - self.spare(now))
                .try_into()
                .unwrap_or(limit)
        })
    }

    /// Accounts for `tokens` that left through another lane but are charged to this one.
    pub fn assume_sent(&mut self, tokens: u32, now: Instant) {
        self.hold(tokens);
        self.stragglers.push_back((now + STRAGGLER, tokens));
    }

    /// How long until `weight` more tokens are free after `queued` others, if answers come at once.
    pub fn wait(&mut self, weight: u32, queued: u64, now: Instant) -> Duration {
        self.advance(now);
        if weight == 0 {
            return Duration::ZERO;
        }
        let charge = self.charge(weight);
        let own = self
            .meter
            .map(|meter| meter.time_to(self.held + queued + u64::from(charge), now));
        let pace = self.share.as_ref().map(Share::pace);
        let shared =
            pace.map(|pace| pace.time_to(queued + u64::from(charge.min(pace.rate())), now));
        own.max(shared)
            .unwrap_or_default()
            .max(self.paused_until.saturating_duration_since(now))
    }

    pub fn snapshot(&mut self, backlog: Backlog, now: Instant) -> BucketSnapshot {
        self.advance(now);
        let shared = self
            .share
            .as_ref()
            .map_or(i64::MAX, |share| share.pace().tokens(now));
        let available = if self.is_paused(now) {
            0
        } else {
            self.spare(now).min(shared).max(0) as u32
        };
        let own = BucketSnapshot {
            limit: self.limit(),
            available: self.meter.map(|_| available),
            waiting: backlog.calls,
            in_flight: self.in_flight.iter().sum(),
            weight_sent: self.debited,
            refusals: self.refusals,
            paused_for: self.paused_until.saturating_duration_since(now),
            contested: self.share.is_some(),
            fleet: None,
        };
        self.with_fleet(own, now)
    }

    /// The server charges at most one second of tokens, so that any call can go through.
    fn charge(&self, weight: u32) -> u32 {
        self.limit().map_or(weight, |limit| weight.min(limit))
    }

    /// The least that the server's bucket can hold, if nobody else spends from it.
    fn spare(&self, now: Instant) -> i64 {
        self.meter
            .map_or(0, |meter| meter.tokens(now) - self.held as i64)
    }

    fn release(&mut self, hold: &Hold) {
        self.in_flight[hold.rank as usize] -= 1;
        self.unhold(hold.weight);
    }

    fn hold(&mut self, weight: u32) {
        let charge = u64::from(self.charge(weight));
        self.held += charge;
        self.admitted += charge;
        if weight > 1 {
            self.held_heavy.push(weight);
        }
    }

    fn unhold(&mut self, weight: u32) {
        self.held -= u64::from(self.charge(weight));
        if weight > 1
            && let Some(index) = self.held_heavy.iter().position(|&held| held == weight)
        {
            self.held_heavy.swap_remove(index);
        }
    }

    /// Changes the limit, and with it the cap on what calls in flight are charged.
    fn set_meter(&mut self, meter: Option<Meter>) {
        let heavy = std::mem::take(&mut self.held_heavy);
        self.held -= heavy
            .iter()
            .map(|&weight| u64::from(self.charge(weight)))
            .sum::<u64>();
        (self.meter, self.share) = (meter, None);
        heavy.into_iter().for_each(|weight| self.hold(weight));
    }

    /// Returns the charge.
    fn debit(&mut self, weight: u32, reading: Option<Reading>, now: Instant) -> u32 {
        let charge = self.charge(weight);
        self.debited += u64::from(charge);
        self.settled += u64::from(weight);
        if let Some(meter) = &mut self.meter {
            meter.debit(charge, now);
        }
        self.debit_fleet(weight, reading, now);
        charge
    }

    fn advance(&mut self, now: Instant) {
        while let Some(&(due, weight)) = self.stragglers.front().filter(|(due, _)| *due <= now) {
            self.stragglers.pop_front();
            self.unhold(weight);
            self.debit(weight, None, due);
        }
        if let Some(meter) = &mut self.meter
            && let Some(share) = self.share.take_if(|share| share.is_over(meter.rate(), now))
        {
            // The level has not counted the other spender, so what it saved up meanwhile is not there to burst with.
            meter.lower_to(
                (share.pace().tokens(now) + self.held as i64).max(0) as u32,
                now,
            );
        }
    }

    /// Adopts a new limit, or slows down where the reading proves that someone else spends.
    fn read(&mut self, mark: Mark, reading: Reading, charge: u32, now: Instant) -> bool {
        if self
            .limit_changed_at
            .is_some_and(|changed| mark.at < changed)
        {
            return false;
        }
        let in_fleet = self.read_in_fleet(reading, charge, now);
        let limit = reading.limit.min(self.ceiling.unwrap_or(u32::MAX));
        if self.limit() != Some(limit) {
            // Calls answered since this one left may have reached the server after it.
            let proven =
                i64::from(reading.remaining) - self.settled.saturating_sub(mark.settled) as i64;
            self.set_meter(Some(Meter::new(limit, proven.max(0), now)));
            self.limit_changed_at = Some(now);
            return true;
        }
        // `remaining` is rounded down, and may count every call admitted since this one left.
        let alone = mark.spare - (self.admitted - mark.admitted) as i64;
        let shortfall = u32::try_from(alone - i64::from(reading.remaining) - 1).unwrap_or(0);
        let shortfall = in_fleet.unwrap_or(shortfall);
        if charge == 0 {
            // One look cannot tell a steady spender from a process that has just stopped.
            if let (Some(meter), None, 1..) = (&mut self.meter, &self.share, shortfall) {
                meter.lower_to(reading.remaining, now);
            }
            return false;
        }
        if self.is_paused(now) {
            return false;
        }
        if shortfall > 0 {
            self.share
                .get_or_insert_with(|| Share::new(limit, reading.remaining, now));
        }
        if let Some(share) = &mut self.share {
            share.follow(limit, shortfall, reading.remaining, charge, now);
        }
        false
    }
}

impl Resource for Lane {
    type Ask = Ask;
    type Grant = Hold;

    fn try_grant(&mut self, ask: &Ask, now: Instant) -> Result<Hold, Option<Instant>> {
        let wait = self.wait(ask.weight, 0, now);
        let learnt_at = self.learning_until.map(|until| until.min(ask.deadline));
        if ask.weight > 0 && learnt_at.is_some_and(|learnt_at| now < learnt_at) {
            return Err(learnt_at);
        }
        if self.in_flight[ask.rank as usize] >= self.max_in_flight {
            return Err(None);
        }
        if !wait.is_zero() {
            return Err(Some(now + wait));
        }
        self.ask_fleet(ask, now)?;
        let charge = self.charge(ask.weight);
        self.hold(ask.weight);
        self.in_flight[ask.rank as usize] += 1;
        if let Some(share) = &mut self.share {
            share.pace_mut().debit(charge, now);
        }
        Ok(Hold {
            weight: ask.weight,
            rank: ask.rank,
            mark: self.mark(now),
        })
    }

    fn give_back(&mut self, hold: Hold, now: Instant) {
        self.release(&hold);
        let charge = self.charge(hold.weight);
        if !self.is_paused(now)
            && let Some(share) = &mut self.share
        {
            share.pace_mut().credit(charge, now);
        }
    }

    fn load(&self, ask: &Ask) -> u32 {
        self.charge(ask.weight)
    }
}
