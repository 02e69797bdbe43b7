//! The buckets of `[limits]`, and a compile-time check of a polling plan against them.

use std::time::Duration;

/// One call, repeated at an interval. `B` is the generated `Bucket`.
#[derive(Clone, Copy, Debug)]
pub struct Polling<B> {
    /// The operation's `BUCKET`.
    pub bucket: B,
    weight: u32,
    every: Duration,
}

impl<B: Copy> Polling<B> {
    /// A call with an operation's `BUCKET` and `WEIGHT`, made once in `every`.
    pub const fn new(bucket: B, weight: u32, every: Duration) -> Self {
        Self {
            bucket,
            weight,
            every,
        }
    }

    /// The most that it puts in one window of the length `per`.
    pub const fn weight_in(&self, per: Duration) -> u128 {
        match self.every.as_nanos() {
            0 => u128::MAX,
            every => per
                .as_nanos()
                .div_ceil(every)
                .saturating_mul(self.weight as u128),
        }
    }
}

/// Expands to a client's own `Bucket` and `Polling`. Each variant has its name, its budget and its period in milliseconds.
#[doc(hidden)]
#[macro_export]
macro_rules! buckets {
    ($($variant:ident($name:literal, $weight:literal, $millis:literal)),*) => {
        /// One of the independent budgets that calls are charged to.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(clippy::enum_variant_names)]
        pub enum Bucket {
            $(#[doc = concat!($weight, " in ", $millis, " ms.")] $variant,)*
        }

        /// One call, repeated at an interval.
        pub type Polling = $crate::plan::Polling<Bucket>;

        impl Bucket {
            /// Every bucket.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// Its budget and period.
            pub const fn window(self) -> &'static $crate::Window {
                match self {
                    $(Self::$variant => const {
                        &$crate::Window {
                            name: $name,
                            weight: $weight,
                            per: ::std::time::Duration::from_millis($millis),
                        }
                    },)*
                }
            }

            /// Its name in the settings.
            pub const fn as_str(self) -> &'static str {
                self.window().name
            }

            /// Whether `plan` stays within every bucket. Assert it in a `const`, and a plan that does not fit fails to
            /// compile.
            pub const fn fits(mut plan: &[Polling]) -> bool {
                let mut used = [0_u128; Self::ALL.len()];
                while let [call, rest @ ..] = plan {
                    let (window, used) = (call.bucket.window(), &mut used[call.bucket as usize]);
                    *used = used.saturating_add(call.weight_in(window.per));
                    if *used > window.weight as u128 {
                        return false;
                    }
                    plan = rest;
                }
                true
            }
        }

        impl From<Bucket> for $crate::Bucket {
            fn from(bucket: Bucket) -> Self {
                Self::Named(bucket.window())
            }
        }

        impl ::std::fmt::Display for Bucket {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
