//! What an answer's headers and a 429 teach the buckets.

use nexusgen_client::{
    Bucket, HeaderMap, StatusCode,
    limit::{Checkpoint, Permit, Reading, lock},
    reqwest::header::HeaderName,
    send::{Refusal, Throttle},
};
use tokio::time::Instant;

use super::{Budgets, Cost, Label, Payer};
use crate::Tier;

static LIMIT: HeaderName = HeaderName::from_static("x-ratelimit-limit");
static REMAINING: HeaderName = HeaderName::from_static("x-ratelimit-remaining");
static BUCKET: HeaderName = HeaderName::from_static("x-ratelimit-bucket");

impl Budgets {
    /// The server answered with anything but a rate-limit 429.
    pub fn settle(
        &self,
        cost: Cost,
        permits: Vec<Permit>,
        status: StatusCode,
        headers: &HeaderMap,
    ) {
        let sent_at = permits.first().and_then(Permit::sent_at);
        let mut reading = self.reading(cost, status, headers);
        // A caller that is not recognised is charged to its address, whatever its tier.
        let is_stranger = status == StatusCode::UNAUTHORIZED;
        let mut owes_address = match (is_stranger, self.address_for(cost)) {
            (true, _) if self.metered => 1,
            (_, Some(_)) => cost.weight,
            _ => 0,
        };
        let mut is_surprised = false;
        for (label, permit) in self.labelled(cost, permits) {
            if label == Some(Label::Ip) {
                if cost.is_the_accounts() && owes_address == 0 && self.known_tier().is_some() {
                    permit.refund();
                    continue;
                }
                owes_address = 0;
            }
            let own = reading.take_if(|(of, _)| Some(*of) == label);
            is_surprised |= permit.settle(own.map(|(_, reading)| reading));
        }
        if owes_address > 0 {
            self.limiter(Label::Ip).spend(owes_address);
        }
        if let Some((label, reading)) = reading {
            let since = Checkpoint::at(sent_at.unwrap_or_else(Instant::now));
            self.limiter(label).observe(since, reading);
            is_surprised = true;
        }
        if is_surprised {
            self.recheck_soon();
        }
    }

    /// The server refused the call for want of tokens, in the bucket that it names or else in the call's own.
    pub fn throttle(
        &self,
        cost: Cost,
        permits: Vec<Permit>,
        refusal: &Refusal,
        headers: &HeaderMap,
    ) -> Throttle {
        let since = permits.first().and_then(Permit::sent_at);
        let since = Checkpoint::at(since.unwrap_or_else(Instant::now));
        let named = refusal.bucket.as_deref().and_then(Label::parse);
        let own = match self.address_for(cost) {
            Some(_) => Label::Ip,
            None => cost.labels()[cost.labels().len() - 1],
        };
        let (empty, pause) = (named.unwrap_or(own), refusal.pause());
        if let Some((label, reading)) = self.reading(cost, StatusCode::TOO_MANY_REQUESTS, headers)
            && label == empty
        {
            self.limiter(empty).observe(since, reading);
        }
        let mut is_on_path = false;
        for (label, permit) in self.labelled(cost, permits) {
            if label == Some(empty) {
                permit.refused(pause);
                is_on_path = true;
            } else {
                // The buckets that the call passed before the empty one have charged it.
                permit.settle(None);
            }
        }
        if !is_on_path {
            self.limiter(empty).refused(cost.weight, pause);
        }
        tracing::warn!(bucket = empty.as_str(), ?pause, "rate limited");
        self.recheck_soon();
        let is_sure_to_pass_it = cost.labels().contains(&empty) || empty == own;
        Throttle {
            bucket: named.map(Label::bucket),
            queued: is_on_path && is_sure_to_pass_it && cost.weight > 0,
        }
    }

    /// The permits of [`Self::admit`], each with the server's bucket that it is from. A user's limit has none.
    fn labelled(
        &self,
        cost: Cost,
        permits: Vec<Permit>,
    ) -> impl Iterator<Item = (Option<Label>, Permit)> {
        let servers = cost.labels().iter().copied().chain([Label::Ip]);
        let labels = (self.own_limits(cost.bucket).map(|_| None)).chain(servers.map(Some));
        labels.zip(permits)
    }

    /// The headers' numbers, and the bucket that they describe where that is certain.
    fn reading(
        &self,
        cost: Cost,
        status: StatusCode,
        headers: &HeaderMap,
    ) -> Option<(Label, Reading)> {
        if !self.metered {
            return None;
        }
        let text = |name: &HeaderName| headers.get(name)?.to_str().ok();
        let reading = Reading::new(text(&LIMIT)?.parse().ok()?, text(&REMAINING)?.parse().ok()?)?;
        let limit = |label| self.limiter(label).limit().unwrap_or(u32::MAX);
        let label = match (text(&BUCKET), cost.bucket) {
            (Some(label), _) => Label::parse(label)?,
            (None, Bucket::Ip) if cost.payer == Payer::Anonymous => Label::Ip,
            // A caller that is not recognised gets the figures of its address.
            _ if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => return None,
            // These could be the figures of the address.
            _ if self.known_tier().is_none_or(|tier| tier == Tier::Unlimited)
                && reading.limit() == limit(Label::Ip) =>
            {
                return None;
            }
            (None, Bucket::Request)
                if cost.payer == Payer::Key
                    && limit(Label::Key) < limit(Label::Owner)
                    && limit(Label::Owner) != reading.limit() =>
            {
                Label::Key
            }
            (None, Bucket::Request) => Label::Owner,
            (None, _) => return None,
        };
        if Label::ACCOUNT.contains(&label) {
            // The account has buckets of its own, so it is not Unlimited.
            lock(&self.account.tier).get_or_insert_default();
        }
        Some((label, reading))
    }
}
