//! What a call costs.

use std::fmt;

use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub};

use super::ShortName;

/// A bucket that the settings name, and its budget.
#[derive(Clone, Debug)]
pub struct Window {
    /// Its name in the settings.
    pub name: ShortName,
    /// The most weight in one period.
    pub weight: u32,
    /// The period as the settings give it.
    pub per: String,
    /// The period in milliseconds.
    pub millis: u64,
}

impl Window {
    /// The one among `all` that is `bucket`.
    pub fn find(all: &[Self], bucket: Bucket) -> Option<&Self> {
        all.iter()
            .find(|window| Bucket::Named(window.name) == bucket)
    }

    /// How often a call can be made when it has the bucket to itself, such as `300 per 1m`.
    pub fn rate(&self, weight: u32) -> String {
        (self.weight.checked_div(weight)).map_or("free".to_owned(), |calls| {
            format!("{calls} per {}", self.per)
        })
    }
}

/// The charge for one call.
#[derive(Clone, Debug)]
pub struct Cost {
    /// The declared weight, or 1. A formula wins over it.
    pub weight: u32,
    /// The weight as a function of the body.
    pub formula: Option<Formula>,
    /// The budget that pays.
    pub bucket: Bucket,
}

impl Cost {
    /// The weight of a call whose body has a list of `count` items.
    pub fn weight_for(&self, count: u32) -> u32 {
        self.formula
            .as_ref()
            .map_or(self.weight, |formula| formula.weight(count))
    }
}

/// An independent budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bucket {
    /// Calls with a credential that no other bucket covers.
    Request,
    /// Placing, amending and previewing orders.
    Order,
    /// Cancelling orders.
    Cancel,
    /// Calls that need no credential.
    Ip,
    /// Logging in.
    Login,
    /// One that the settings name.
    Named(ShortName),
}

impl Bucket {
    /// Every bucket but the named ones.
    pub const ALL: [Self; 5] = [
        Self::Request,
        Self::Order,
        Self::Cancel,
        Self::Ip,
        Self::Login,
    ];

    /// The name in lower case, or as the settings have it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Request => "request",
            Self::Order => "order",
            Self::Cancel => "cancel",
            Self::Ip => "ip",
            Self::Login => "login",
            Self::Named(name) => name.as_str(),
        }
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A weight that depends on the length of a list in the body.
#[derive(Clone, Debug)]
pub struct Formula {
    /// The formula as the document gives it.
    pub source: String,
    /// The name of the length, if the formula uses it.
    pub variable: Option<String>,
    /// The parsed form. Two formulas that differ only in spacing or naming have equal terms.
    pub term: Term,
}

impl Formula {
    /// The weight for a list of `count` items, as the generated `const fn` gives it.
    pub fn weight(&self, count: u32) -> u32 {
        let Some(value) = self.term.value(count) else {
            return u32::MAX;
        };
        u32::try_from(value.ceil().to_integer().max(0)).unwrap_or(u32::MAX)
    }
}

/// Part of a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// A whole number.
    Int(u32),
    /// The variable.
    Count,
    /// Rounds down.
    Floor(Box<Term>),
    /// Rounds up.
    Ceil(Box<Term>),
    /// An operator or function of two terms.
    Binary(Operator, Box<Term>, Box<Term>),
}

/// A way to combine two terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `+`
    Plus,
    /// `-`
    Minus,
    /// `*`
    Times,
    /// `/`, which is exact.
    Over,
    /// `min`
    Min,
    /// `max`
    Max,
}

impl Term {
    /// The exact value, or `None` on division by zero or a fraction that outgrows 64 bits.
    pub(crate) fn value(&self, count: u32) -> Option<Ratio<i128>> {
        let value = match self {
            Self::Int(value) => i128::from(*value).into(),
            Self::Count => i128::from(count).into(),
            Self::Floor(term) => term.value(count)?.floor(),
            Self::Ceil(term) => term.value(count)?.ceil(),
            Self::Binary(operator, left, right) => {
                let (left, right) = (left.value(count)?, right.value(count)?);
                match operator {
                    Operator::Plus => left.checked_add(&right)?,
                    Operator::Minus => left.checked_sub(&right)?,
                    Operator::Times => left.checked_mul(&right)?,
                    Operator::Over => left.checked_div(&right)?,
                    Operator::Min => left.min(right),
                    Operator::Max => left.max(right),
                }
            }
        };
        let fits = |part: &i128| i64::try_from(part.abs()).is_ok();
        (fits(value.numer()) && fits(value.denom())).then_some(value)
    }
}
