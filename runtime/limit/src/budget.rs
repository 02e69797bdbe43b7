//! The client's copy of one bucket. Time is an argument, and nothing here waits.

mod holds;
mod meter;
mod share;
mod window;

use std::time::Duration;

use tokio::time::Instant;

pub use self::holds::STALL;
use self::{holds::Holds, meter::Meter, share::Share, window::SlidingWindow};
use crate::{
    InFlight, Quota, Rank, Reading, Snapshot,
    queue::{Backlog, Resource},
};

/// A call's request for budget.
#[derive(Clone, Copy)]
pub(crate) struct Ask {
    pub weight: u32,
    pub rank: Rank,
    pub deadline: Instant,
}

/// Budget set aside for one call.
#[derive(Debug)]
pub(crate) struct Hold {
    key: holds::Key,
    pub weight: u32,
    rank: Rank,
    mark: Mark,
}

/// The budget as a call left, against which its reading is judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    at: Instant,
    spare: i64,
    admitted: u64,
    settled: u64,
}

impl Mark {
    /// For a call that left at `at` and held nothing here: its reading can teach the limit, and no more.
    pub fn outside(at: Instant) -> Self {
        Self {
            at,
            spare: 0,
            admitted: 0,
            settled: 0,
        }
    }

    /// For a bucket that other processes are known to spend from, where a low reading proves nothing.
    pub fn among_others(self) -> Self {
        Self { spare: 0, ..self }
    }
}

/// The time in which the limit is only a guess.
#[derive(Clone, Copy)]
struct Unconfirmed {
    since: Instant,
    until: Instant,
    /// Whether one call may go meanwhile, which no bucket that is full can refuse.
    lets_one_go: bool,
}

pub(crate) struct Budget {
    /// `None` while no limit is known.
    meter: Option<Meter>,
    window: Option<SlidingWindow>,
    limit_changed_at: Option<Instant>,
    unconfirmed: Option<Unconfirmed>,
    share: Option<Share>,
    holds: Holds,
    pub in_flight: InFlight,
    paused_until: Instant,
    /// Running totals of charges admitted and debited, and of the debited calls' uncapped weight.
    admitted: u64,
    debited: u64,
    settled: u64,
    refusals: u64,
    presumed_arrived: u64,
}

impl Budget {
    pub fn new(quota: Quota, now: Instant) -> Self {
        let mut budget = Self {
            meter: None,
            window: None,
            limit_changed_at: None,
            unconfirmed: None,
            share: None,
            holds: Holds::default(),
            in_flight: InFlight::AtMost(u32::MAX),
            paused_until: now,
            admitted: 0,
            debited: 0,
            settled: 0,
            refusals: 0,
            presumed_arrived: 0,
        };
        let full = |limit| Some(Meter::new(limit, limit.into(), now));
        match quota {
            Quota::Unknown => {}
            Quota::TokenBucket(limit) => budget.set_bucket(full(limit)),
            Quota::Rate(limit) => budget.meter = full(limit),
            Quota::Window { weight, per } => budget.window = Some(SlidingWindow::new(weight, per)),
        }
        budget
    }

    pub fn limit(&self) -> Option<u32> {
        self.meter.map(|meter| meter.rate())
    }

    pub fn was_ever_refused(&self) -> bool {
        self.refusals > 0
    }

    pub fn is_paused(&self, now: Instant) -> bool {
        now < self.paused_until
    }

    /// What a call of `weight` is charged, and the limit, if there is one.
    pub fn price(&self, weight: u32) -> Option<(u32, u32)> {
        Some((self.holds.charge(weight), self.limit()?))
    }

    /// Keeps calls from leaving on a guess before `until`, unless calls have left already.
    pub fn await_limit(&mut self, until: Instant, lets_one_go: bool, now: Instant) {
        if self.admitted == 0 {
            self.unconfirmed = Some(Unconfirmed {
                since: now,
                until,
                lets_one_go,
            });
        }
    }

    pub fn stop_awaiting_limit(&mut self) {
        self.unconfirmed = None;
    }

    pub fn mark(&self, now: Instant) -> Mark {
        Mark {
            at: now,
            spare: self.spare(now),
            admitted: self.admitted,
            settled: self.settled,
        }
    }

    pub fn send(&mut self, hold: &mut Hold, now: Instant) {
        hold.key = self.holds.send(hold.key, hold.weight, hold.rank, now);
    }

    /// The call was answered and charged. Returns whether the limit changed.
    pub fn settle(
        &mut self,
        hold: Hold,
        reading: Option<Reading>,
        is_shared: bool,
        now: Instant,
    ) -> bool {
        self.holds.remove(hold.key);
        let charge = self.debit(hold.weight, now);
        if let (Some(limit), Some(share)) = (self.limit(), &mut self.share)
            && (reading.is_none() || is_shared)
        {
            share.recover(limit, now);
        }
        let mark = Mark {
            settled: hold.mark.settled + u64::from(hold.weight),
            ..hold.mark
        };
        reading.is_some_and(|reading| match is_shared {
            true => self.read(mark.among_others(), reading, 0, now),
            false => self.read(mark, reading, charge, now),
        })
    }

    /// The call was sent and no answer will come.
    pub fn give_up(&mut self, hold: Hold, now: Instant) {
        self.holds.give_up(hold.key, hold.weight, hold.rank, now);
    }

    /// Takes in a reading that cost nothing here. Returns whether the limit changed.
    pub fn observe(&mut self, mark: Mark, reading: Reading, now: Instant) -> bool {
        self.read(mark, reading, 0, now)
    }

    /// The server has no such bucket for this client.
    pub fn lift(&mut self) {
        self.set_bucket(None);
    }

    /// The server refused a call of `weight` for want of tokens: stops for `pause`, and goes on more slowly.
    pub fn refuse(&mut self, weight: u32, pause: Duration, now: Instant) {
        self.refusals += 1;
        let same_burst = self.is_paused(now);
        self.paused_until = self.paused_until.max(now + pause);
        let charge = self.holds.charge(weight);
        if let Some(window) = &mut self.window {
            // Servers count the calls that they refuse too.
            window.debit(charge, now);
        }
        if let Some(meter) = &mut self.meter {
            meter.lower_to(0, now);
            let rate = (self.share.as_ref()).map_or(meter.rate(), |share| share.pace.rate());
            let rate = if same_burst { rate } else { rate / 2 };
            let rate = rate.max(charge).max(meter.rate() / 16).min(meter.rate());
            self.share = Some(Share::new(rate, charge, self.paused_until));
        }
    }

    /// Charges a call that has arrived. Returns the charge.
    pub fn debit(&mut self, weight: u32, now: Instant) -> u32 {
        let charge = self.holds.charge(weight);
        self.debited += u64::from(charge);
        self.settled += u64::from(weight);
        if let Some(meter) = &mut self.meter {
            meter.debit(charge, now);
        }
        if let Some(window) = &mut self.window {
            window.debit(charge, now);
        }
        charge
    }

    /// Charges a call that reached this bucket without a hold.
    pub fn spend(&mut self, weight: u32, now: Instant) {
        self.admitted += u64::from(self.debit(weight, now));
    }

    /// How long until `weight` more tokens are free after `queued` others, if answers come at once.
    pub fn wait(&mut self, weight: u32, queued: u64, now: Instant) -> Duration {
        self.advance(now);
        if weight == 0 {
            return Duration::ZERO;
        }
        let time_to = |meter: &Meter, ahead: u64| {
            meter.time_to(ahead + u64::from(weight.min(meter.rate())), now)
        };
        let own = (self.meter.as_ref()).map(|meter| time_to(meter, self.holds.held() + queued));
        let shared = (self.share.as_ref()).map(|share| time_to(&share.pace, queued));
        let needed = self.holds.held() + queued + u64::from(weight);
        own.max(shared)
            .max(
                self.window
                    .as_ref()
                    .map(|window| window.time_to(needed, now)),
            )
            .unwrap_or_default()
            .max(self.paused_until.saturating_duration_since(now))
    }

    pub fn snapshot(&mut self, backlog: Backlog, now: Instant) -> Snapshot {
        self.advance(now);
        let shared = (self.share.as_ref()).map_or(i64::MAX, |share| share.pace.tokens(now));
        let available = match self.is_paused(now) {
            true => 0,
            false => self.spare(now).min(shared).max(0) as u32,
        };
        let limit = self
            .limit()
            .or(self.window.as_ref().map(|window| window.budget));
        Snapshot {
            limit,
            available: limit.map(|_| available),
            waiting: backlog.calls,
            in_flight: self.holds.in_flight(),
            weight_sent: self.debited,
            refusals: self.refusals,
            presumed_arrived: self.presumed_arrived,
            paused_for: self.paused_until.saturating_duration_since(now),
            contested: self.share.is_some(),
            fleet: None,
        }
    }

    /// The least that the server's bucket can hold, if nobody else spends from it.
    fn spare(&self, now: Instant) -> i64 {
        let tokens = self.meter.map(|meter| meter.tokens(now));
        (tokens.or(self.window.as_ref().map(SlidingWindow::free)))
            .map_or(0, |free| free - self.holds.held() as i64)
    }

    /// The server charges a call at most one second of tokens, so the cap on charges follows the limit.
    fn set_bucket(&mut self, meter: Option<Meter>) {
        (self.meter, self.share) = (meter, None);
        self.holds.set_cap(self.limit());
    }

    fn advance(&mut self, now: Instant) {
        while let Some((weight, at)) = self.holds.next_debit(now) {
            self.debit(weight, at);
        }
        if let Some(window) = &mut self.window {
            window.advance(now);
        }
        if let Some(meter) = &mut self.meter
            && let Some(share) = self.share.take_if(|share| share.is_over(meter.rate(), now))
        {
            // The level has not counted the other spender, so what it saved up meanwhile is not there to burst with.
            let level = share.pace.tokens(now) + self.holds.held() as i64;
            meter.lower_to(level.max(0) as u32, now);
        }
    }

    /// Presumes that the oldest stalled calls arrived long ago, until the rest leave room for a call of `weight`.
    fn make_room(&mut self, weight: u32, now: Instant) {
        let Some(meter) = &mut self.meter else {
            return;
        };
        let limit = meter.rate();
        let most = u64::from(limit - weight.max(limit / 4).min(limit));
        while self.holds.held_by_stalled() > most
            && let Some(stalled) = self.holds.let_go_of_oldest()
        {
            self.presumed_arrived += 1;
            // A bucket's worth of its charge has refilled since it left.
            meter.debit(self.holds.charge(stalled).saturating_sub(limit), now);
        }
    }

    /// Adopts a new limit, or slows down where the reading proves that someone else spends.
    fn read(&mut self, mark: Mark, reading: Reading, charge: u32, now: Instant) -> bool {
        let Reading { limit, remaining } = reading;
        if (self.limit_changed_at).is_some_and(|changed| mark.at < changed) {
            return false;
        }
        if self.limit() != Some(limit) {
            // Calls answered since this one left may have reached the server after it.
            let proven = i64::from(remaining) - self.settled.saturating_sub(mark.settled) as i64;
            self.set_bucket(Some(Meter::new(limit, proven.max(0), now)));
            self.limit_changed_at = Some(now);
            return true;
        }
        // `remaining` is rounded down, and may count every call admitted since this one left.
        let alone = mark.spare - (self.admitted - mark.admitted) as i64;
        let shortfall = u32::try_from(alone - i64::from(remaining) - 1).unwrap_or(0);
        if charge == 0 {
            // One look cannot tell a steady spender from a process that has just stopped.
            if let (Some(meter), None, 1..) = (&mut self.meter, &self.share, shortfall) {
                meter.lower_to(remaining, now);
            }
            return false;
        }
        if self.is_paused(now) {
            return false;
        }
        if shortfall > 0 {
            (self.share).get_or_insert_with(|| Share::new(limit, remaining, now));
        }
        if let Some(share) = &mut self.share {
            share.follow(limit, shortfall, remaining, charge, now);
        }
        false
    }
}

impl Resource for Budget {
    type Ask = Ask;
    type Grant = Hold;

    fn try_grant(&mut self, ask: &Ask, now: Instant) -> Result<Hold, Option<Instant>> {
        self.advance(now);
        if ask.weight > 0 {
            if let Some(guess) = self.unconfirmed
                && !(guess.lets_one_go && self.admitted == 0)
            {
                // A call leaves on the guess in time to be written.
                let half = ask.deadline.saturating_duration_since(guess.since) / 2;
                let until = guess.until.min(guess.since + half);
                if now < until && now < ask.deadline {
                    return Err(Some(until));
                }
            }
            self.make_room(ask.weight, now);
        }
        let (calls, stalled) = self.holds.calls(ask.rank);
        if !self.in_flight.has_room(calls, stalled) {
            return Err(self.holds.next_change());
        }
        let wait = self.wait(ask.weight, 0, now);
        if !wait.is_zero() {
            let refilled = now + wait;
            let change = self.holds.next_change().unwrap_or(refilled);
            return Err(Some(refilled.min(change)));
        }
        let charge = self.holds.charge(ask.weight);
        self.admitted += u64::from(charge);
        if let Some(share) = &mut self.share {
            share.pace.debit(charge, now);
        }
        let key = (self.holds).reserve(ask.weight, ask.rank, ask.deadline.max(now));
        Ok(Hold {
            key,
            weight: ask.weight,
            rank: ask.rank,
            mark: self.mark(now),
        })
    }

    fn give_back(&mut self, hold: Hold, now: Instant) {
        self.holds.remove(hold.key);
        let charge = self.holds.charge(hold.weight);
        if !self.is_paused(now)
            && let Some(share) = &mut self.share
        {
            share.pace.credit(charge, now);
        }
    }

    fn load(&self, ask: &Ask) -> u32 {
        self.holds.charge(ask.weight)
    }
}
