//! The arithmetic of weight formulas, usable in `const`.

use crate::model::Maybe;

/// An exact fraction. Overflow and division by zero give an undefined value, never a panic.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    numerator: i64,
    /// Positive, or zero for the undefined value.
    denominator: i64,
}

impl Exact {
    const UNDEFINED: Self = Self {
        numerator: 0,
        denominator: 0,
    };

    /// A whole number.
    pub const fn int(value: u32) -> Self {
        Self::new(value as i128, 1)
    }

    /// The length of a list.
    pub const fn count(length: usize) -> Self {
        Self::new(length as i128, 1)
    }

    /// `self + other`
    pub const fn plus(self, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * d + c * b, b * d)
    }

    /// `self - other`
    pub const fn minus(self, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * d - c * b, b * d)
    }

    /// `self * other`
    pub const fn times(self, other: Self) -> Self {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * c, b * d)
    }

    /// `self / other`, with nothing rounded.
    pub const fn over(self, other: Self) -> Self {
        let (c, d) = other.wide();
        self.times(Self::new(d, c))
    }

    /// Rounds down.
    pub const fn floor(self) -> Self {
        match self.wide() {
            (_, 0) => self,
            (a, b) => Self::new(a.div_euclid(b), 1),
        }
    }

    /// Rounds up.
    pub const fn ceil(self) -> Self {
        match self.wide() {
            (_, 0) => self,
            (a, b) => Self::new(-(-a).div_euclid(b), 1),
        }
    }

    /// The lesser.
    pub const fn min(self, other: Self) -> Self {
        self.pick(other, true)
    }

    /// The greater.
    pub const fn max(self, other: Self) -> Self {
        self.pick(other, false)
    }

    /// The weight to charge: rounded up, and the greatest weight if undefined or too large, since
    /// waiting too long is safer than being refused.
    pub const fn weight(self) -> u32 {
        match self.ceil().wide() {
            (_, 0) | (0x1_0000_0000.., _) => u32::MAX,
            (..0, _) => 0,
            (whole, _) => whole as u32,
        }
    }

    const fn pick(self, other: Self, lesser: bool) -> Self {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        if b == 0 || d == 0 {
            Self::UNDEFINED
        } else if (a * d < c * b) == lesser {
            self
        } else {
            other
        }
    }

    /// Two products of these, and their sum, fit in `i128`.
    const fn wide(self) -> (i128, i128) {
        (self.numerator as i128, self.denominator as i128)
    }

    const fn new(numerator: i128, denominator: i128) -> Self {
        if denominator == 0 {
            return Self::UNDEFINED;
        }
        let (mut divisor, mut rest) = (numerator.abs(), denominator.abs());
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let divisor = divisor * denominator.signum();
        let (numerator, denominator) = (numerator / divisor, denominator / divisor);
        if numerator.abs() > i64::MAX as i128 || denominator > i64::MAX as i128 {
            return Self::UNDEFINED;
        }
        Self {
            numerator: numerator as i64,
            denominator: denominator as i64,
        }
    }
}

/// A body, or a property of one, whose length a weight formula reads.
pub trait Count {
    /// The number of items: none if absent.
    fn count(&self) -> usize;
}

impl<T> Count for [T] {
    fn count(&self) -> usize {
        self.len()
    }
}

impl<T> Count for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }
}

impl<T: Count> Count for Option<T> {
    fn count(&self) -> usize {
        self.as_ref().map_or(0, T::count)
    }
}

impl<T: Count> Count for Maybe<T> {
    fn count(&self) -> usize {
        self.value().map_or(0, T::count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_is_exact_and_never_panics() {
        let n = Exact::int;
        let (third, undefined) = (n(1).over(n(3)), n(1).over(n(0)));
        let huge = Exact::count(usize::MAX / 2);
        for (case, value, want) in [
            ("thirds add up", third.plus(third).plus(third).floor(), 1),
            (
                "division waits for rounding",
                n(7).over(n(2)).times(n(2)).floor(),
                7,
            ),
            ("a fraction left over rounds up", n(7).over(n(2)), 4),
            (
                "floor of a negative",
                n(5).plus(n(0).minus(third).floor()),
                4,
            ),
            ("ceil of a negative", n(5).plus(n(0).minus(third).ceil()), 5),
            (
                "a negative divisor",
                n(5).plus(n(4).over(n(0).minus(n(2)))),
                3,
            ),
            ("min", third.min(n(1).over(n(4))).times(n(12)), 3),
            ("max", third.max(n(1).over(n(4))).times(n(12)), 4),
            ("below zero", n(1).minus(n(2)), 0),
            ("division by zero", undefined, u32::MAX),
            (
                "undefined spreads through min",
                undefined.min(n(1)),
                u32::MAX,
            ),
            (
                "undefined spreads as a divisor",
                n(1).over(undefined),
                u32::MAX,
            ),
            (
                "undefined spreads through zero",
                undefined.times(n(0)),
                u32::MAX,
            ),
            ("overflow", huge.times(huge).times(huge), u32::MAX),
            ("too large a weight", n(u32::MAX).plus(n(1)), u32::MAX),
        ] {
            assert_eq!(value.weight(), want, "{case}");
        }
    }
}
