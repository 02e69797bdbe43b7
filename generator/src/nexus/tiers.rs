//! The default limits of each account tier.

use std::fmt;

use crate::ir::Bucket;

/// The runtime's own figures.
mod limits {
    include!(env!("NEXUS_LIMITS"));
}

/// What an account may spend.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tier {
    Pro,
    MarketMaker,
    /// For gateways, whose calls are all charged to the bucket of their address.
    Unlimited,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Pro, Self::MarketMaker, Self::Unlimited];

    /// How often a call can be made when it has its bucket to itself.
    pub fn rate(self, bucket: Bucket, weight: u32) -> Rate {
        let limit: u32 = match (self, bucket) {
            (_, Bucket::Login) => limits::LOGIN,
            (_, Bucket::Ip) | (Self::Unlimited, _) => limits::IP,
            (Self::Pro, _) => limits::PRO,
            (Self::MarketMaker, _) => limits::MARKET_MAKER,
        };
        // A call is never charged more than a full bucket.
        Rate {
            hundredths: (100 * limit).checked_div(weight.min(limit)),
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Calls per second, rounded down. None for a call that costs nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    hundredths: Option<u32>,
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.hundredths {
            Some(hundredths) => write!(f, "{}", f64::from(hundredths) / 100.0),
            None => f.write_str("free"),
        }
    }
}
