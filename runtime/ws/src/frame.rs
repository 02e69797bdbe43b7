//! The frames of `/ws`.

use std::borrow::Cow;

use serde::{
    Deserialize, Serialize,
    de::{
        IgnoredAny,
        value::{Error, StrDeserializer},
    },
};

use crate::{Channel, fields::Fields};

/// Any frame from the server, borrowed from its text.
#[derive(Default)]
pub(crate) struct Incoming<'a> {
    pub op: Option<Op>,
    channel: Option<Cow<'a, str>>,
    market: Option<Cow<'a, str>>,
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

impl<'a> Incoming<'a> {
    /// Reads `text`, but an event only as far as its payload, which the consumer will read anyway.
    pub fn read(text: &'a str) -> Option<Self> {
        let mut frame = Self::default();
        frame.read_fields(text)?;
        Some(frame)
    }

    /// The fields that come before `text` breaks off.
    pub fn read_start(text: &'a str) -> Self {
        let mut frame = Self::default();
        frame.read_fields(text);
        frame
    }

    fn read_fields(&mut self, text: &'a str) -> Option<()> {
        let (mut has_market, mut has_stopped) = (false, false);
        let whole = Fields::new(text).each(|name, fields| {
            match name {
                "op" => {
                    let op = fields.string()?;
                    self.op = Some(Op::deserialize(StrDeserializer::<Error>::new(&op)).ok()?);
                }
                "channel" => self.channel = fields.or_null(Fields::string)?,
                "market" => (self.market, has_market) = (fields.or_null(Fields::string)?, true),
                "seq" => self.seq = fields.number()?,
                "seq_at_join" => self.seq_at_join = fields.number()?,
                "message" => self.message = fields.value()?,
                "payload" => {
                    self.payload = Some(text.len() - fields.rest.len());
                    let is_placed = self.channel.is_some() && has_market && self.seq.is_some();
                    has_stopped = self.op == Some(Op::Event) && is_placed;
                    if has_stopped {
                        return None;
                    }
                    fields.value::<IgnoredAny>()?;
                }
                _ => _ = fields.value::<IgnoredAny>()?,
            }
            Some(())
        });
        whole.or(has_stopped.then_some(()))
    }

    pub fn channel(&self) -> Option<&str> {
        self.channel.as_deref()
    }

    pub fn market(&self) -> Option<&str> {
        self.market.as_deref()
    }

    /// Whether nothing in the frame rules out that it is about `channel`.
    pub fn may_concern(&self, channel: &Channel) -> bool {
        let markets = channel.market().zip(self.market());
        self.channel().is_none_or(|name| name == channel.name())
            && markets.is_none_or(|(ours, named)| ours == named)
    }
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
