//! The part of a bucket that one member may spend without asking.

use std::time::Duration;

use tokio::time::Instant;

use super::{WHOLE, record::parts};
use crate::limiter::Meter;

/// A small bucket inside the server's. The seats' rates add up to no more than its rate, and their rooms to no more
/// than its capacity, so together they cannot overdraw it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Seat {
    pub rate: i64,
    pub room: i64,
}

impl Seat {
    /// For a member in touch. It leaves a newcomer's rate free, and half of the room for lending.
    pub fn among(members: u32) -> Self {
        Self {
            rate: WHOLE / (i64::from(members) + 1),
            room: WHOLE / 2 / i64::from(members),
        }
    }

    /// For a member that cannot borrow. The room left over is for calls heavier than a seat, which cancels are not.
    pub fn cut_off(members: u32, for_cancels: bool) -> Self {
        let even = WHOLE / i64::from(members);
        Self {
            rate: even,
            room: if for_cancels { even * 4 / 5 } else { even / 2 },
        }
    }

    pub fn min(self, other: Self) -> Self {
        Self {
            rate: self.rate.min(other.rate),
            room: self.room.min(other.room),
        }
    }
}

/// A seat and what is in it. Borrowing can take the level above the seat's room, and a heavy call below zero.
pub(super) struct Purse {
    seat: Seat,
    /// What this meter lacks of being full, the purse lacks of `top`.
    refill: Meter,
    top: i64,
    /// Nothing refills before this.
    from: Instant,
}

impl Purse {
    pub fn new(seat: Seat, level: i64, from: Instant) -> Self {
        let (top, rate) = (seat.room.max(level), parts(seat.rate).max(1));
        Self {
            seat,
            refill: Meter::new(rate, i64::from(rate) - (top - level), from),
            top,
            from,
        }
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    pub fn level(&self, now: Instant) -> i64 {
        self.top + self.refill.tokens(now) - i64::from(self.refill.rate())
    }

    /// How long the seat's rate takes to supply `level`, if there is room for it. With no rate, as long as the
    /// whole bucket's takes.
    pub fn time_to(&self, level: i64, now: Instant) -> Duration {
        let rate = match self.seat.rate {
            0 => WHOLE,
            rate => rate,
        };
        let missing = parts(level - self.level(now));
        Meter::new(parts(rate), 0, self.from.max(now)).time_to(missing.into(), now)
    }

    pub fn add(&mut self, amount: i64, now: Instant) {
        *self = Self::new(self.seat, self.level(now) + amount, self.from.max(now));
    }

    pub fn lower_to(&mut self, level: i64, now: Instant) {
        self.add((level - self.level(now)).min(0), now);
    }

    /// Keeps the level, and refills as `seat` does from `from` on.
    pub fn reseat(&mut self, seat: Seat, from: Instant, now: Instant) {
        *self = Self::new(seat, self.level(now), from);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refills_to_the_room_of_its_seat_and_no_further() {
        let (start, ms) = (Instant::now(), Duration::from_millis);
        let seat = Seat {
            rate: 1_000,
            room: 300,
        };
        let mut purse = Purse::new(seat, 0, start);
        for (step, at, added, level) in [
            ("refilling", 100, 0, 100),
            ("full", 5_000, 0, 300),
            ("borrowed", 5_000, 2_000, 2_300),
            ("nothing refills above the room", 6_000, -1_900, 400),
            ("overdrawn", 7_000, -2_400, -2_000),
            ("repaid", 9_000, 0, 0),
            ("full again", 20_000, 0, 300),
        ] {
            purse.add(added, start + ms(at));
            assert_eq!(purse.level(start + ms(at)), level, "{step}");
        }
    }
}
