//! The account's ceilings on connections, subscriptions and frames, as the rate-limit guide gives them.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::Channel;
use nexusgen_nexus::{
    SocketCounts, Tier,
    client::{Error, ErrorKind},
};

/// What an account holds on all of its `/ws` sockets. Clones share the counts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ceilings(pub SocketCounts);

impl Ceilings {
    pub(crate) fn connection(&self, tier: Tier) -> Result<Slot, Error> {
        let most = by_tier(tier, 5, 100);
        Slot::take(&self.0.connections, most).ok_or_else(|| {
            let why = format!(
                "cannot open another socket: the {tier:?} tier allows {most}; subscribe on an open one, or close one"
            );
            Error::new(ErrorKind::Ceiling, why)
        })
    }

    pub(crate) fn subscription(&self, tier: Tier, channel: &Channel) -> Result<Slot, Error> {
        let most = by_tier(tier, 50, 1_000);
        Slot::take(&self.0.subscriptions, most).ok_or_else(|| {
            let why = format!(
                "cannot subscribe to `{channel}`: the {tier:?} tier allows {most} subscriptions over all of an \
                 account's sockets; unsubscribe from one"
            );
            Error::new(ErrorKind::Ceiling, why)
        })
    }
}

/// The frames a second that one connection may keep up.
pub(crate) fn frame_rate(tier: Tier) -> u32 {
    by_tier(tier, 10, 50)
}

fn by_tier(tier: Tier, pro: u32, market_maker: u32) -> u32 {
    match tier {
        Tier::Pro => pro,
        Tier::MarketMaker => market_maker,
        Tier::Unlimited => u32::MAX,
    }
}

/// One place under a ceiling, given back when dropped.
#[derive(Debug)]
pub(crate) struct Slot(Arc<AtomicU32>);

impl Slot {
    fn take(count: &Arc<AtomicU32>, most: u32) -> Option<Self> {
        let taken = count.fetch_update(Relaxed, Relaxed, |held| (held < most).then(|| held + 1));
        taken.ok().map(|_| Self(count.clone()))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
