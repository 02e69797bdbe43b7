// Nexus's published limits, in weight per second. The generator includes this file for its table of costs.

/// Each of a Pro account's buckets, and a new key's own.
pub const PRO: u32 = 20;
/// Each of a MarketMaker account's buckets.
pub const MARKET_MAKER: u32 = 2_000;
/// An address's calls that need no credential, and all calls of the Unlimited tier.
pub const IP: u32 = 50;
/// An address's logins.
pub const LOGIN: u32 = 5;
