//! The published rate-limit tiers, and a compile-time check of a polling plan against them.

use std::time::Duration;

use nexusgen_client::Bucket;

use crate::limits;

/// An account's rate-limit tier. Its figures are Nexus's current defaults; the client follows the server's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// Every account's default.
    #[default]
    Pro,
    /// Granted by Nexus on request.
    MarketMaker,
    /// For gateways: no account buckets, and everything is charged to the address.
    Unlimited,
}

/// One call, repeated at an interval.
#[derive(Clone, Copy, Debug)]
pub struct Polling {
    bucket: Bucket,
    weight: u32,
    every: Duration,
}

impl Polling {
    /// A call with an operation's `BUCKET` and `WEIGHT`, made once in `every`.
    pub const fn new(bucket: Bucket, weight: u32, every: Duration) -> Self {
        Self {
            bucket,
            weight,
            every,
        }
    }
}

impl Tier {
    /// The weight per second of a bucket.
    pub const fn limit(self, bucket: Bucket) -> u32 {
        match (self, bucket) {
            (_, Bucket::Login) => limits::LOGIN,
            (_, Bucket::Ip) | (Self::Unlimited, _) => limits::IP,
            (Self::Pro, _) => limits::PRO,
            (Self::MarketMaker, _) => limits::MARKET_MAKER,
        }
    }

    /// Whether `plan` stays within every bucket. Assert it in a `const`, and a plan that does not fit fails to compile.
    ///
    /// ```
    /// # use {nexusgen_client::Bucket, nexusgen_nexus::{Polling, Tier}, std::time::Duration};
    /// const FILLS: Polling = Polling::new(Bucket::Request, 5, Duration::from_millis(250));
    /// const _: () = assert!(Tier::Pro.fits(&[FILLS]));
    /// ```
    ///
    /// ```compile_fail,E0080
    /// # use {nexusgen_client::Bucket, nexusgen_nexus::{Polling, Tier}, std::time::Duration};
    /// const FILLS: Polling = Polling::new(Bucket::Request, 5, Duration::from_millis(249));
    /// const _: () = assert!(Tier::Pro.fits(&[FILLS]));
    /// ```
    pub const fn fits(self, mut plan: &[Polling]) -> bool {
        /// Rates are summed in billionths of a token per second.
        const SCALE: u128 = 1_000_000_000;
        let mut used = [0; Bucket::ALL.len()];
        while let [call, rest @ ..] = plan {
            let bucket = match (self, call.bucket) {
                (Self::Unlimited, Bucket::Request | Bucket::Order | Bucket::Cancel) => Bucket::Ip,
                (_, bucket) => bucket,
            };
            let limit = self.limit(bucket);
            let charge = if call.weight < limit {
                call.weight
            } else {
                limit
            };
            let Some(rate) = (charge as u128 * SCALE * SCALE).checked_div(call.every.as_nanos())
            else {
                return false;
            };
            let used = &mut used[match bucket {
                Bucket::Request | Bucket::Named(_) => 0,
                Bucket::Order => 1,
                Bucket::Cancel => 2,
                Bucket::Ip => 3,
                Bucket::Login => 4,
            }];
            *used += rate;
            if *used > limit as u128 * SCALE {
                return false;
            }
            plan = rest;
        }
        true
    }

    /// An unknown name counts as Pro: the limits come with it anyway.
    pub(crate) fn from_name(name: &str) -> Self {
        match name
            .to_ascii_lowercase()
            .replace(['_', '-', ' '], "")
            .as_str()
        {
            "marketmaker" => Self::MarketMaker,
            "unlimited" => Self::Unlimited,
            _ => Self::Pro,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_summed_per_bucket() {
        let every = |bucket, weight, ms| Polling::new(bucket, weight, Duration::from_millis(ms));
        let full =
            [Bucket::Request, Bucket::Order, Bucket::Cancel].map(|bucket| every(bucket, 1, 50));
        for (name, tier, plan, fits) in [
            ("independent buckets", Tier::Pro, &full[..], true),
            ("one shared bucket", Tier::Unlimited, &full[..], false),
            (
                "thirds add up exactly",
                Tier::Pro,
                &[every(Bucket::Request, 5, 750); 3],
                true,
            ),
            (
                "five heavy reads a second",
                Tier::Pro,
                &[every(Bucket::Request, 5, 1_000); 5],
                false,
            ),
            (
                "the same on a higher tier",
                Tier::MarketMaker,
                &[every(Bucket::Request, 5, 1_000); 5],
                true,
            ),
            (
                "a charge is capped",
                Tier::Pro,
                &[every(Bucket::Order, 26, 1_000)],
                true,
            ),
            ("no interval", Tier::Pro, &[every(Bucket::Ip, 1, 0)], false),
        ] {
            assert_eq!(tier.fits(plan), fits, "{name}");
        }
    }
}
