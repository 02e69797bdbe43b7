//! All that the generator knows about the Nexus Exchange and its documents do not say.

#[cfg(feature = "cli")]
pub(crate) mod releases;
#[cfg(feature = "cli")]
pub(crate) mod tiers;
