//! The record of what arrived and what it cost.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Duration;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::log::keep_latest;
use crate::{Bucket, Fault};

/// The credential that a request proved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    /// None was needed, or none was valid.
    #[default]
    None,
    /// The HMAC key with this id.
    Hmac(String),
    /// The agent key with this address.
    Agent(String),
    /// A session token.
    Bearer,
    /// A wallet's signature.
    Wallet,
    /// The admin secret.
    Admin,
}

/// One request that reached the sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    /// When it was metered, since the sandbox started.
    pub at: Duration,
    /// The operation id (without `V1` for a twin), or `unknown`.
    pub operation: Cow<'static, str>,
    /// The path and query as sent.
    pub target: String,
    /// The credential that it proved.
    pub credential: Credential,
    /// Whether it carried any credential header, valid or not.
    pub signed: bool,
    /// The agent nonce that it carried.
    pub nonce: Option<u64>,
    /// The name of the trading action that it proved, such as `PlaceOrder`.
    pub action: Option<Cow<'static, str>>,
    /// The bucket that it drew on or was refused by. A socket upgrade has none.
    pub bucket: Option<Bucket>,
    /// Its weight, capped at one second of the bucket. A refused request is not charged it.
    pub weight: u32,
    /// Whether it got a rate-limit 429.
    pub refused: bool,
    /// The gateway's status, whatever a fault then made of the reply; none if it was not processed.
    pub status: Option<u16>,
    /// Why it got a 401, which the reply does not say.
    pub denial: Option<Denial>,
    /// The fault that struck it.
    pub fault: Option<Fault>,
    /// The `client_id` of each order in its body, placed or not.
    pub client_ids: Vec<String>,
}

/// Why a credential was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Denial {
    /// A header is absent or malformed, or the operation does not take this kind of credential.
    Missing,
    /// The key, agent or token is not known, or has expired.
    Unknown,
    /// The timestamp is outside the window.
    Clock,
    /// The signature does not match.
    Signature,
    /// The nonce is not above the last one accepted.
    Nonce,
    /// The trading action cannot be built, is required and absent, or has no domain here.
    Action,
}

/// An order that the exchange created from a placement. Amends and replays are not listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedOrder {
    /// The id that it was given.
    pub id: Uuid,
    /// The account that holds it.
    pub account: String,
    /// The `client_id` sent.
    pub client_id: Option<String>,
    /// The market.
    pub market: String,
    /// The limit price.
    pub price: Option<Decimal>,
    /// The quantity.
    pub quantity: Decimal,
}

/// The traffic of one bucket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BucketTotals {
    /// The weight charged.
    pub weight: u64,
    /// Requests that the bucket let through, whatever their status.
    pub accepted: u64,
    /// Requests that got a rate-limit 429.
    pub refused: u64,
}

/// What the two sockets have seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SocketTotals {
    /// Sockets open now.
    pub open: usize,
    /// Subscriptions held now: those of `/ws`, and the channel names given to `/stream`.
    pub subscriptions: usize,
    /// Tokens minted.
    pub tokens: u64,
    /// Upgrades accepted.
    pub connections: u64,
    /// Upgrades refused by a connection ceiling.
    pub refused_connections: u64,
    /// Subscribes refused by the subscription ceiling.
    pub refused_subscriptions: u64,
    /// Text frames and pings received on `/ws`.
    pub frames: u64,
    /// Of those, the ones dropped for exceeding the frame rate.
    pub dropped_frames: u64,
    /// Pongs received.
    pub pongs: u64,
    /// Events sent, replays included.
    pub events: u64,
    /// `out_of_sync` and `gap` frames sent.
    pub gaps: u64,
    /// Sockets dropped without a close frame.
    pub cuts: u64,
    /// Of those, the ones with part of a replay unsent.
    pub cuts_in_replay: u64,
    /// Sockets closed with 1008 for flooding.
    pub policy_closes: u64,
}

/// Counts since the sandbox started, or since its ledger was cleared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// The `key` and `owner` buckets.
    pub request: BucketTotals,
    /// The `order` bucket.
    pub order: BucketTotals,
    /// The `cancel` bucket.
    pub cancel: BucketTotals,
    /// The `ip` bucket.
    pub ip: BucketTotals,
    /// The `login` bucket.
    pub login: BucketTotals,
    /// Requests that arrived, processed or not.
    pub arrivals: u64,
    /// Requests that got a 401.
    pub unauthorized: u64,
    /// Of those, the ones whose nonce was too low.
    pub nonce_rejections: u64,
    /// Requests struck by a fault.
    pub faults: u64,
    /// Orders created.
    pub orders_placed: u64,
    /// Placements that would have doubled an order but for their `client_id`.
    pub repeated_client_ids: u64,
    /// TCP connections accepted.
    pub connections: u64,
    /// The two sockets.
    pub sockets: SocketTotals,
}

impl Totals {
    /// The traffic of one bucket.
    pub fn bucket(mut self, bucket: Bucket) -> BucketTotals {
        *self.bucket_mut(bucket)
    }

    /// Rate-limit 429s over all buckets.
    pub fn refused(self) -> u64 {
        Bucket::ALL
            .iter()
            .map(|&bucket| self.bucket(bucket).refused)
            .sum()
    }

    fn bucket_mut(&mut self, bucket: Bucket) -> &mut BucketTotals {
        match bucket {
            Bucket::Request => &mut self.request,
            Bucket::Order => &mut self.order,
            Bucket::Cancel => &mut self.cancel,
            Bucket::Ip => &mut self.ip,
            Bucket::Login => &mut self.login,
        }
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub arrivals: VecDeque<Arrival>,
    pub orders: VecDeque<PlacedOrder>,
    pub totals: Totals,
}

impl Ledger {
    pub fn record(&mut self, arrival: Arrival, capacity: usize) {
        let totals = &mut self.totals;
        totals.arrivals += 1;
        totals.unauthorized += u64::from(arrival.status == Some(401));
        totals.nonce_rejections += u64::from(arrival.denial == Some(Denial::Nonce));
        totals.faults += u64::from(arrival.fault.is_some());
        match arrival.bucket.map(|bucket| totals.bucket_mut(bucket)) {
            Some(bucket) if arrival.refused => bucket.refused += 1,
            Some(bucket) => {
                bucket.accepted += 1;
                bucket.weight += u64::from(arrival.weight);
            }
            None => {}
        }
        keep_latest(&mut self.arrivals, arrival, capacity);
    }
}
