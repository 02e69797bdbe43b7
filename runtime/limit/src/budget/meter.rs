//! Token-bucket arithmetic, in integers.

use std::time::Duration;

use tokio::time::Instant;

/// A level is kept in billionths of a token, so that a nanosecond refills exactly `rate` of them.
const SCALE: i128 = 1_000_000_000;

/// A bucket that refills continuously and holds one second of tokens. Its level may be negative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meter {
    rate: u32,
    level: i128,
    /// When `level` was right. While this is in the future, nothing refills.
    at: Instant,
}

impl Meter {
    pub fn new(rate: u32, tokens: i64, at: Instant) -> Self {
        let rate = rate.max(1);
        Self {
            rate,
            level: i128::from(tokens.min(rate.into())) * SCALE,
            at,
        }
    }

    /// Tokens per second, which is also the capacity.
    pub fn rate(&self) -> u32 {
        self.rate
    }

    /// Whole tokens, rounded down.
    pub fn tokens(&self, now: Instant) -> i64 {
        self.level_at(now).div_euclid(SCALE) as i64
    }

    /// How long refilling takes to supply `tokens`, if they are spent as they come.
    pub fn time_to(&self, tokens: u64, now: Instant) -> Duration {
        let missing = i128::from(tokens) * SCALE - self.level_at(now);
        if missing <= 0 {
            return Duration::ZERO;
        }
        let nanos = missing.unsigned_abs().div_ceil(self.rate.into());
        self.at.saturating_duration_since(now)
            + Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    pub fn debit(&mut self, tokens: u32, now: Instant) {
        self.set(self.level_at(now) - i128::from(tokens) * SCALE, now);
    }

    pub fn credit(&mut self, tokens: u32, now: Instant) {
        self.set(self.level_at(now) + i128::from(tokens) * SCALE, now);
    }

    pub fn lower_to(&mut self, tokens: u32, now: Instant) {
        self.set(self.level_at(now).min(i128::from(tokens) * SCALE), now);
    }

    pub fn set_rate(&mut self, rate: u32, now: Instant) {
        let level = self.level_at(now);
        self.rate = rate.max(1);
        self.set(level, now);
    }

    fn set(&mut self, level: i128, now: Instant) {
        self.level = level.min(self.capacity());
        self.at = self.at.max(now);
    }

    fn capacity(&self) -> i128 {
        i128::from(self.rate) * SCALE
    }

    fn level_at(&self, now: Instant) -> i128 {
        let refill =
            now.saturating_duration_since(self.at).as_nanos() as i128 * i128::from(self.rate);
        (self.level + refill).min(self.capacity())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refills_continuously_up_to_one_second() {
        let (start, ms) = (Instant::now(), Duration::from_millis);
        let mut meter = Meter::new(20, 20, start);
        meter.debit(25, start);
        for (at, tokens, wait_for_five) in [
            (0, -5, 500),
            (249, -1, 251),
            (250, 0, 250),
            (500, 5, 0),
            (9_000, 20, 0),
        ] {
            let now = start + ms(at);
            assert_eq!(
                (meter.tokens(now), meter.time_to(5, now)),
                (tokens, ms(wait_for_five)),
                "at {at} ms"
            );
        }
    }

    #[test]
    fn does_not_refill_before_its_start() {
        let (now, ms) = (Instant::now(), Duration::from_millis);
        let meter = Meter::new(10, 0, now + ms(1_000));
        assert_eq!(meter.time_to(1, now), ms(1_100));
    }
}
