//! A market's rules for prices and sizes.

use std::fmt;

use nexusgen_client::{Decimal, Error, ErrorKind};

/// Which multiple of a step a value becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// The one at or below it.
    Down,
    /// The one at or above it.
    Up,
    /// The nearer of those, or the upper one at a tie.
    Nearest,
}

impl Rounding {
    /// `value` as a multiple of `step`. With no step, or no such multiple that a `Decimal` holds, it stays as it is.
    pub fn apply(self, value: Decimal, step: Option<Decimal>) -> Decimal {
        let rounded = || {
            let step = step.filter(|step| *step > Decimal::ZERO)?;
            let rest = value.checked_rem(step)?;
            let above = if rest < Decimal::ZERO {
                rest + step
            } else {
                rest
            };
            let goes_up = match self {
                Self::Down => false,
                Self::Up => !above.is_zero(),
                Self::Nearest => above >= step - above,
            };
            let down = value.checked_sub(above)?;
            if goes_up {
                down.checked_add(step)
            } else {
                Some(down)
            }
        };
        rounded().unwrap_or(value).normalize()
    }
}

/// The rule that an order breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrokenRule {
    /// The order is for another market.
    Market,
    /// The price is not a positive multiple of this tick.
    Tick(Decimal),
    /// The size is not a positive multiple of this lot.
    Lot(Decimal),
    /// The size is below this.
    MinSize(Decimal),
    /// The size is above this.
    MaxSize(Decimal),
    /// The price is more than this many basis points from the mark.
    PriceBand(Decimal),
}

impl fmt::Display for BrokenRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Market => write!(f, "the order is for another market"),
            Self::Tick(tick) => write!(
                f,
                "the price is not a positive multiple of the tick, {tick}"
            ),
            Self::Lot(lot) => write!(f, "the size is not a positive multiple of the lot, {lot}"),
            Self::MinSize(least) => write!(f, "the size is below the market's least, {least}"),
            Self::MaxSize(most) => write!(f, "the size is above the market's most, {most}"),
            Self::PriceBand(bps) => write!(f, "the price is over {bps} basis points from the mark"),
        }
    }
}

impl std::error::Error for BrokenRule {}

impl From<BrokenRule> for Error {
    fn from(rule: BrokenRule) -> Self {
        Self::new(ErrorKind::Invalid, rule)
    }
}

/// What a generated `Market` checks an order against. A rule that the market does not state is `None`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names are the exchange's")]
pub struct Rules {
    pub tick_size: Option<Decimal>,
    pub lot_size: Option<Decimal>,
    pub min_order_size: Option<Decimal>,
    pub max_order_size: Option<Decimal>,
    pub price_band_bps: Option<Decimal>,
}

impl Rules {
    /// Fails with the first rule that an order of this limit price and size breaks.
    pub fn check(
        &self,
        price: Option<Decimal>,
        size: Decimal,
        mark: Decimal,
    ) -> Result<(), BrokenRule> {
        let is_off = |value: Decimal, step| {
            value <= Decimal::ZERO || Rounding::Down.apply(value, Some(step)) != value
        };
        let is_outside = |price: Decimal, bps: Decimal| {
            price.saturating_sub(mark).abs() > mark.saturating_mul(bps / Decimal::from(10_000))
        };
        let broken = [
            (self
                .tick_size
                .filter(|tick| price.is_some_and(|it| is_off(it, *tick))))
            .map(BrokenRule::Tick),
            (self.lot_size.filter(|lot| is_off(size, *lot))).map(BrokenRule::Lot),
            (self.min_order_size.filter(|least| size < *least)).map(BrokenRule::MinSize),
            (self.max_order_size.filter(|most| size > *most)).map(BrokenRule::MaxSize),
            (self
                .price_band_bps
                .filter(|bps| price.is_some_and(|it| is_outside(it, *bps))))
            .map(BrokenRule::PriceBand),
        ];
        broken.into_iter().flatten().next().map_or(Ok(()), Err)
    }
}
