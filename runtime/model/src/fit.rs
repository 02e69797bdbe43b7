//! How well a value fits the type that it was read as.
//!
//! Generated types are lenient: they skip unknown properties and keep unknown enum values. So
//! several branches of a union may accept one value, and the right one is the one that needed the
//! least leniency. Serde passes no context down, so the tally is kept per thread.

use std::cell::Cell;

/// Something that a type put up with, from the most to the least telling.
#[derive(Clone, Copy)]
pub(super) enum Misfit {
    /// A wrong constant or tag, or a required property that is missing.
    Contradicted,
    /// A value of another JSON type, which can mean only one thing.
    Bent,
    /// A property or item that there is no field for.
    Lost,
    /// A value that the enum does not list.
    Unlisted,
    /// A value that is kept, but not in a field or form of its own.
    Loose,
}

/// A count of each [`Misfit`]. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tally([u32; 5]);

impl Tally {
    pub(super) const PERFECT: Self = Self([0; 5]);
}

thread_local! {
    static TALLY: Cell<Tally> = const { Cell::new(Tally::PERFECT) };
}

pub(super) fn note(misfit: Misfit) {
    let mut one = Tally::PERFECT;
    one.0[misfit as usize] = 1;
    add(one);
}

/// Counts `more` against the value being read.
pub(super) fn add(more: Tally) {
    let Tally(counts) = TALLY.get();
    TALLY.set(Tally(std::array::from_fn(|kind| {
        counts[kind].saturating_add(more.0[kind])
    })));
}

/// Runs `read` and tallies it apart from the value around it.
pub(super) fn measure<T>(read: impl FnOnce() -> T) -> (T, Tally) {
    let outer = TALLY.replace(Tally::PERFECT);
    let value = read();
    (value, TALLY.replace(outer))
}
