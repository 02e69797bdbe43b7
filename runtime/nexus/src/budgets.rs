//! The server's buckets: which of them a call passes, and who shares them.

mod readings;
mod status;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use nexusgen_client::{
    Bucket,
    limit::{InFlight, Limiter, Permit, Place, Quota, Rank, Snapshot, Store, lock},
    send::{Settings, connections_per_bucket},
};
use tokio::time::Instant;

use self::status::Schedule;
use crate::Tier;

/// Enough for 2,000 calls a second at a 250 ms round trip.
const MAX_IN_FLIGHT: u32 = 500;

/// Gives the shared [`Store`] of the bucket with this name.
pub type Stores = Box<dyn Fn(&str) -> Arc<dyn Store> + Send>;

/// A bucket as the server names it. [`Bucket::Request`] is two of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Key,
    Owner,
    Order,
    Cancel,
    Ip,
    Login,
}

impl Label {
    const ALL: [Self; 6] = [
        Self::Key,
        Self::Owner,
        Self::Order,
        Self::Cancel,
        Self::Ip,
        Self::Login,
    ];
    /// Those that the status call reports. Cancels come first, so that they are the first to follow a change.
    const ACCOUNT: [Self; 4] = [Self::Cancel, Self::Order, Self::Key, Self::Owner];

    fn as_str(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Owner => "owner",
            other => other.bucket().as_str(),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        (Self::ALL.into_iter()).find(|label| label.as_str().eq_ignore_ascii_case(text))
    }

    pub fn bucket(self) -> Bucket {
        match self {
            Self::Key | Self::Owner => Bucket::Request,
            Self::Order => Bucket::Order,
            Self::Cancel => Bucket::Cancel,
            Self::Ip => Bucket::Ip,
            Self::Login => Bucket::Login,
        }
    }
}

/// Whom the server bills for a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payer {
    Anonymous,
    /// An account, through a credential that has no bucket of its own.
    Account,
    /// An account, through an API key.
    Key,
}

/// What a call costs, and whom.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub bucket: Bucket,
    pub weight: u32,
    pub payer: Payer,
}

impl Cost {
    pub fn rank(bucket: Bucket, weight: u32) -> Rank {
        match (bucket, weight) {
            (Bucket::Cancel, _) => Rank::Urgent,
            (_, 0) => Rank::Free,
            _ => Rank::Normal,
        }
    }

    /// The buckets that the call passes on any tier, always in the same order so that no two calls wait for each other.
    fn labels(self) -> &'static [Label] {
        use Label::{Cancel, Ip, Key, Login, Order, Owner};
        match (self.bucket, self.payer) {
            (Bucket::Login, _) => &[Login],
            (Bucket::Order, _) => &[Order],
            (Bucket::Cancel, _) => &[Cancel],
            (Bucket::Request, Payer::Key) => &[Key, Owner],
            (Bucket::Request | Bucket::Named(_), _) => &[Owner],
            (Bucket::Ip, Payer::Anonymous) => &[Ip],
            // Which bucket a signed call to a public route draws on is not published, so it pays both.
            (Bucket::Ip, Payer::Key) => &[Ip, Key, Owner],
            (Bucket::Ip, Payer::Account) => &[Ip, Owner],
        }
    }

    /// Whether the Unlimited tier would charge it to the address in place of the account.
    fn is_the_accounts(self) -> bool {
        !matches!(self.bucket, Bucket::Ip | Bucket::Login)
    }
}

/// How much the document lets a client learn of its limits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Learning {
    /// It has no rate-limit markers, so only the user's limits pace calls.
    Nothing,
    /// It has no status call.
    Headers,
    HeadersAndStatus,
}

/// Who else spends from a client's buckets.
#[derive(Default)]
pub(crate) struct Sharing<'a> {
    pub owner: Option<&'a Budgets>,
    pub address: Option<&'a Budgets>,
    pub stores: Option<Stores>,
}

/// What the clients of one owner have learnt together.
#[derive(Default)]
struct Account {
    /// `None` until the server has shown whether the account has buckets of its own.
    tier: Mutex<Option<Tier>>,
    /// By fingerprint, since two clients may hold the same key.
    keys: Mutex<HashMap<u64, Limiter>>,
}

pub(crate) struct Budgets {
    /// By [`Label`]. Other clients may hold the same limiters.
    limiters: [Limiter; Label::ALL.len()],
    /// The limits that users have set, on this client and on those that it shares with. A call passes these first.
    own_limits: Vec<(Bucket, Limiter)>,
    account: Arc<Account>,
    /// Whether the server's readings are followed.
    metered: bool,
    /// `None` if there is no status to read.
    schedule: Option<Mutex<Schedule>>,
}

impl Budgets {
    /// `key` is the fingerprint of the client's API key.
    pub fn new(
        settings: &Settings,
        learning: Learning,
        key: Option<u64>,
        sharing: Sharing<'_>,
    ) -> Self {
        let metered = learning != Learning::Nothing;
        let in_flight = settings.max_in_flight.map_or(
            InFlight::Usually(connections_per_bucket().min(MAX_IN_FLIGHT)),
            InFlight::AtMost,
        );
        let new = |quota, shared_as: Option<&str>| match sharing.stores.as_ref().zip(shared_as) {
            Some((stores, name)) => Limiter::new(quota).with_store(stores(name)),
            None => Limiter::new(quota),
        };
        let sibling = |bucket| match bucket {
            Bucket::Ip | Bucket::Login => sharing.address.or(sharing.owner),
            _ => sharing.owner,
        };
        let account = (sharing.owner).map_or_else(Arc::default, |other| other.account.clone());
        let limiters = Label::ALL.map(|label| match (label, key, sibling(label.bucket())) {
            (Label::Key, None, _) => Limiter::new(Quota::Unknown),
            (Label::Key, Some(key), _) => (lock(&account.keys).entry(key))
                .or_insert_with(|| new(Quota::Unknown, Some(&format!("key:{key:016x}"))))
                .clone(),
            (_, _, Some(sibling)) => sibling.limiter(label).clone(),
            (_, _, None) if metered => {
                let guess = Quota::TokenBucket(Tier::Pro.limit(label.bucket()));
                new(guess, Some(label.as_str())).with_in_flight(in_flight)
            }
            (_, _, None) => Limiter::new(Quota::Unknown).with_in_flight(in_flight),
        });
        let mut own_limits = Vec::new();
        for bucket in Bucket::ALL {
            // With no markers the user's limit stands for the server's, and so is the fleet's.
            let shared_as = (!metered).then_some(bucket.as_str());
            let own = (settings.limit(bucket)).map(|limit| new(Quota::Rate(limit), shared_as));
            let inherited =
                (sibling(bucket).into_iter()).flat_map(|other| other.own_limits(bucket));
            let all = own.into_iter().chain(inherited.cloned());
            own_limits.extend(all.map(|limiter| (bucket, limiter)));
        }
        let has_status = learning == Learning::HeadersAndStatus;
        if !has_status {
            lock(&account.tier).get_or_insert_default();
        }
        Self {
            limiters,
            own_limits,
            account,
            metered,
            schedule: has_status.then(Mutex::default),
        }
    }

    fn limiter(&self, label: Label) -> &Limiter {
        &self.limiters[label as usize]
    }

    fn own_limits(&self, bucket: Bucket) -> impl Iterator<Item = &Limiter> {
        (self.own_limits.iter()).filter_map(move |(of, limiter)| (*of == bucket).then_some(limiter))
    }

    /// The limiters that a call passes on any tier.
    fn path(&self, cost: Cost) -> impl Iterator<Item = &Limiter> {
        let servers = cost.labels().iter().map(|&label| self.limiter(label));
        self.own_limits(cost.bucket).chain(servers)
    }

    fn known_tier(&self) -> Option<Tier> {
        *lock(&self.account.tier)
    }

    /// The tier that the server last reported, or Pro.
    pub fn tier(&self) -> Tier {
        self.known_tier().unwrap_or_default()
    }

    /// The ip bucket, if the tier is known to send this call through it.
    fn address_for(&self, cost: Cost) -> Option<&Limiter> {
        (cost.is_the_accounts() && self.known_tier() == Some(Tier::Unlimited))
            .then(|| self.limiter(Label::Ip))
    }

    /// Waits for a call's budget, or gives `None` at `deadline`.
    ///
    /// The permits are in the order of [`Self::path`]. One more follows from the ip bucket if the tier is Unlimited, or
    /// may yet turn out to be.
    pub async fn admit(
        &self,
        mut cost: Cost,
        place: Place,
        deadline: Instant,
    ) -> Option<Vec<Permit>> {
        let mut permits = Vec::with_capacity(1);
        let is_unlimited = self.known_tier() == Some(Tier::Unlimited);
        if is_unlimited && cost.bucket == Bucket::Ip {
            cost.payer = Payer::Anonymous;
        }
        for limiter in self.path(cost) {
            permits.push(limiter.acquire_by(cost.weight, place, deadline).await?);
        }
        if cost.is_the_accounts() && matches!(self.known_tier(), None | Some(Tier::Unlimited)) {
            // A cancel does not wait for a bucket that it probably does not share.
            let must_wait = place.rank != Rank::Urgent || self.known_tier().is_some();
            let deadline = if must_wait { deadline } else { Instant::now() };
            let permit = (self.limiter(Label::Ip)).acquire_by(cost.weight, place, deadline);
            match permit.await {
                None if must_wait => return None,
                permit => permits.extend(permit),
            }
        }
        Some(permits)
    }

    /// How long a call made now would wait, if answers came at once.
    pub fn expected_wait(&self, cost: Cost) -> Duration {
        let rank = Cost::rank(cost.bucket, cost.weight);
        let limiters = self.path(cost).chain(self.address_for(cost));
        let waits = limiters.map(|limiter| limiter.expected_wait(cost.weight, rank));
        waits.max().unwrap_or_default()
    }

    /// Why the client is cut off from the processes that it shares buckets with, if it is.
    pub fn fleet_problem(&self) -> Option<String> {
        let own = self.own_limits.iter().map(|(_, limiter)| limiter);
        self.limiters
            .iter()
            .chain(own)
            .find_map(Limiter::store_problem)
    }

    pub fn snapshot(&self, bucket: Bucket) -> Snapshot {
        let cost = Cost {
            bucket,
            weight: 1,
            payer: Payer::Anonymous,
        };
        let key = (bucket == Bucket::Request).then(|| self.limiter(Label::Key));
        let others = (self.own_limits(bucket).chain(key)).chain(self.address_for(cost));
        let main = self.limiter(cost.labels()[0]).snapshot();
        others.map(Limiter::snapshot).fold(main, Snapshot::and)
    }
}
