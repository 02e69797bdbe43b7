//! The frames of `/ws`.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::Channel;

/// Any frame from the server, borrowed from its text.
#[derive(Default)]
pub(crate) struct Incoming<'a> {
    pub op: Option<Op>,
    channel: Option<Text<'a>>,
    market: Option<Text<'a>>,
    pub seq: Option<u64>,
    pub seq_at_join: Option<u64>,
    /// Where in the text the payload starts.
    pub payload: Option<usize>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Op {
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

impl<'a> Incoming<'a> {
    /// Reads `text`, but an event only as far as its payload, which the consumer will read anyway.
    pub fn read(text: &'a str) -> Option<Self> {
        let (frame, is_valid) = Self::read_fields(text);
        is_valid.then_some(frame)
    }

    /// The fields that come before `text` breaks off.
    pub fn read_start(text: &'a str) -> Self {
        Self::read_fields(text).0
    }

    fn read_fields(text: &'a str) -> (Self, bool) {
        let mut reader = Reader {
            text,
            frame: Self::default(),
            has_market: false,
            has_stopped: false,
        };
        // serde_json takes an object that is left half read for an error.
        let is_whole = serde_json::Deserializer::from_str(text)
            .deserialize_map(&mut reader)
            .is_ok();
        (reader.frame, is_whole || reader.has_stopped)
    }

    pub fn channel(&self) -> Option<&str> {
        Some(&self.channel.as_ref()?.0)
    }

    pub fn market(&self) -> Option<&str> {
        Some(&self.market.as_ref()?.0)
    }

    /// Whether nothing in the frame rules out that it is about `channel`.
    pub fn may_concern(&self, channel: &Channel) -> bool {
        let markets = channel.market().zip(self.market());
        self.channel().is_none_or(|name| name == channel.name())
            && markets.is_none_or(|(ours, named)| ours == named)
    }
}

struct Reader<'a> {
    text: &'a str,
    frame: Incoming<'a>,
    /// Whether `market` has come, if only as null.
    has_market: bool,
    has_stopped: bool,
}

impl Reader<'_> {
    /// Where the value of `key` starts, unless escapes have made the key a copy and not a part of the text.
    fn value_of(&self, key: &str) -> Option<usize> {
        let start = key.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        let after_key = self.text.get(start + key.len() + 1..)?;
        Some(
            self.text.len()
                - after_key
                    .trim_start_matches([':', ' ', '\t', '\r', '\n'])
                    .len(),
        )
    }

    fn has_placed_an_event(&self) -> bool {
        let frame = &self.frame;
        frame.op == Some(Op::Event)
            && frame.channel.is_some()
            && self.has_market
            && frame.seq.is_some()
    }
}

impl<'a> Visitor<'a> for &mut Reader<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a frame")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(Text(key)) = map.next_key()? {
            match &*key {
                "op" => self.frame.op = Some(map.next_value()?),
                "channel" => self.frame.channel = map.next_value()?,
                "market" => (self.frame.market, self.has_market) = (map.next_value()?, true),
                "seq" => self.frame.seq = number(map.next_value()?),
                "seq_at_join" => self.frame.seq_at_join = number(map.next_value()?),
                "message" => self.frame.message = map.next_value()?,
                "payload" => {
                    self.frame.payload = self.value_of(&key);
                    if self.has_placed_an_event() {
                        self.has_stopped = true;
                        break;
                    }
                    map.next_value::<IgnoredAny>()?;
                }
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

/// A sequence number comes bare or in quotes.
fn number(json: &RawValue) -> Option<u64> {
    json.get().trim_matches('"').parse().ok()
}

/// A `subscribe` or `unsubscribe`.
pub(crate) fn outgoing(op: Op, channel: &Channel, since: Option<u64>) -> String {
    let mut frame = serde_json::json!({ "op": op, "channel": channel.name() });
    if let Some(market) = channel.market() {
        frame["market"] = market.into();
    }
    if let Some(since) = since {
        frame["since"] = since.into();
    }
    frame.to_string()
}
