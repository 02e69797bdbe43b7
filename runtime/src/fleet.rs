//! One budget for several processes.
//!
//! Each member has a [`Seat`](purse::Seat) in every bucket, which it spends from without asking anyone, and borrows
//! what the others leave. Redis only keeps each member's latest [`Record`](record::Record) and stamps it with the
//! time: every decision is made here.

mod allowance;
mod member;
mod pool;
mod purse;
mod record;
mod store;

use std::thread;

use tracing::instrument::WithSubscriber;

pub(crate) use self::{
    allowance::{Allowance, Load},
    member::Member,
};
#[cfg(test)]
pub(crate) use self::{
    member::{LEASE, Store},
    record::{Entry, Record, Roster},
};
use crate::{Credentials, Error, ErrorKind, limiter::Limiter};

/// Amounts are in millionths of a bucket, so members need not agree on its limit. One refills in a microsecond.
const WHOLE: i64 = 1_000_000;

/// The user's settings for a fleet.
pub(crate) struct FleetSettings {
    /// The Redis URL and the fleet's name.
    pub meeting: Option<(zeroize::Zeroizing<String>, String)>,
    /// How many members to allow for while they cannot be counted.
    pub size: u32,
}

impl Default for FleetSettings {
    fn default() -> Self {
        Self {
            meeting: None,
            size: 8,
        }
    }
}

impl FleetSettings {
    /// Makes `limiter` a member of the fleet, if there is one. Redis hears of it at its first call.
    pub fn enlist(
        self,
        limiter: &Limiter,
        network: &str,
        credentials: &[Credentials],
        has_sibling: bool,
    ) -> Result<(), Error> {
        let invalid = |why: &str| Error::new(ErrorKind::Invalid, why);
        let Some((url, name)) = self.meeting else {
            return Ok(());
        };
        let name = name.trim().to_owned();
        if name.is_empty() {
            return Err(invalid("the name given to `shared_budget` is empty"));
        }
        if self.size == 0 {
            return Err(invalid("`fleet_size` must be at least 1"));
        }
        if has_sibling {
            return Err(invalid(
                "`shared_budget` shares every bucket already; leave out `share_owner` and `share_address`",
            ));
        }
        let store = store::Redis::new(&url, network, &name)?;
        let key = credentials.iter().find_map(Credentials::key_fingerprint);
        let id = ring::rand::generate(&ring::rand::SystemRandom::new())
            .map(|random| u64::from_le_bytes(random.expose()))
            .map_err(|_| invalid("the system gave no random number to name this member by"))?;
        let mut member = Member::new(limiter, id, key, self.size);
        // A thread of its own keeps the lease alive however busy or idle the caller's runtime is.
        let run = move |runtime: tokio::runtime::Runtime| {
            runtime.block_on(async {
                if let Some(subscriber) = member.first_call().await {
                    member.run(store, &name).with_subscriber(subscriber).await;
                }
            });
        };
        let (hand_over, runtime) = std::sync::mpsc::channel();
        thread::Builder::new()
            .name("nexusgen-fleet".to_owned())
            .spawn(move || runtime.recv().map(run))
            .and_then(|_| {
                tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
            })
            // Only now, because a runtime dropped by a failed spawn would panic inside the caller's.
            .map(|runtime| _ = hand_over.send(runtime))
            .map_err(|cause| invalid("the fleet's thread cannot be started").with_source(cause))
    }
}
