//! The frames of `/ws`.

use std::{borrow::Cow, ops::Range};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Channel;

/// Any frame from the server, read in one pass that copies nothing and leaves the payload as text.
#[derive(Deserialize)]
pub(super) struct Incoming<'a> {
    pub op: Op,
    #[serde(borrow)]
    channel: Option<Text<'a>>,
    #[serde(borrow)]
    market: Option<Text<'a>>,
    #[serde(borrow)]
    seq: Option<&'a RawValue>,
    #[serde(borrow)]
    seq_at_join: Option<&'a RawValue>,
    #[serde(borrow)]
    pub payload: Option<&'a RawValue>,
    #[serde(borrow)]
    pub engine_envelope: Option<&'a RawValue>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Op {
    Subscribe,
    Unsubscribe,
    Subscribed,
    Unsubscribed,
    Event,
    OutOfSync,
    Error,
}

/// Serde borrows a `Cow` only as a field of its own, not inside an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Incoming<'_> {
    pub fn channel(&self) -> Option<&str> {
        Some(&self.channel.as_ref()?.0)
    }

    pub fn market(&self) -> Option<&str> {
        Some(&self.market.as_ref()?.0)
    }

    pub fn seq(&self) -> Option<u64> {
        number(self.seq?)
    }

    pub fn seq_at_join(&self) -> Option<u64> {
        number(self.seq_at_join?)
    }
}

/// A sequence number comes bare or in quotes.
fn number(json: &RawValue) -> Option<u64> {
    json.get().trim_matches('"').parse().ok()
}

/// Where `part`, which was read from `frame`, lies in it.
pub(super) fn position(part: &RawValue, frame: &str) -> Range<usize> {
    let start = part.get().as_ptr().addr() - frame.as_ptr().addr();
    start..start + part.get().len()
}

/// A `subscribe` or `unsubscribe`.
pub(super) fn outgoing(op: Op, channel: &Channel, since: Option<u64>) -> String {
    let mut frame = serde_json::json!({ "op": op, "channel": channel.name() });
    if let Some(market) = channel.market() {
        frame["market"] = market.into();
    }
    if let Some(since) = since {
        frame["since"] = since.into();
    }
    frame.to_string()
}
