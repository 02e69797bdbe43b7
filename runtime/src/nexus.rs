//! What the engine knows of the Nexus Exchange beyond its document.

mod route;
mod sweeps;
mod tier;

pub use self::tier::{Polling, Tier};
pub(crate) use self::{
    route::{RATE_LIMIT_STATUS, Route, market_ids},
    sweeps::Sweeps,
};
