//! The protocol of `/stream`: one message names the channels, and nothing is acknowledged or replayed.

use std::time::Duration;

use tokio::time::Instant;
use tungstenite::Utf8Bytes;

use crate::{
    Json, StreamChannel,
    inbox::{Inbox, Item},
    session::Protocol,
};
use nexusgen_nexus::client::{Error, ErrorKind};

// The server reads nothing after the first message, so a pong cannot be counted on and only data proves life.
/// Books come about once a second.
const PERIODIC_SILENCE: Duration = Duration::from_secs(8);
/// Trades and halts may never come, but the public hosts cut a live connection sooner than this.
const QUIET_SILENCE: Duration = Duration::from_secs(38);

#[derive(Debug)]
pub(crate) struct Broadcast {
    subscribe: String,
    is_sent: bool,
    is_periodic: bool,
}

impl Broadcast {
    pub fn new(channels: impl IntoIterator<Item = StreamChannel>) -> Result<Self, Error> {
        let (mut names, mut is_periodic) = (Vec::new(), false);
        for channel in channels {
            channel.check()?;
            is_periodic |= channel.is_periodic();
            let name = channel.to_string();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if names.is_empty() {
            let why = "`/stream` needs at least one channel, since none can be added later";
            return Err(Error::new(ErrorKind::Invalid, why));
        }
        let subscribe = serde_json::json!({ "subscribe": names }).to_string();
        Ok(Self {
            subscribe,
            is_sent: false,
            is_periodic,
        })
    }
}

impl Protocol for Broadcast {
    type Data = Json;

    fn pong_timeout(&self) -> Duration {
        if self.is_periodic {
            PERIODIC_SILENCE
        } else {
            QUIET_SILENCE
        }
    }

    #[inline]
    fn handle_frame(&mut self, frame: Utf8Bytes, inbox: &mut Inbox<Json>, _: Instant) -> bool {
        let bytes = frame.len();
        inbox.offer(Item::Data(Json::whole(frame)), bytes);
        false
    }

    fn handle_too_large(&mut self, _: &str, inbox: &mut Inbox<Json>) {
        inbox.offer(Item::TooLarge, 0);
    }

    fn handle_loss(&mut self) {
        self.is_sent = false;
    }

    fn has_frame(&self, _: &Inbox<Json>) -> bool {
        !self.is_sent
    }

    fn poll_frame(&mut self, _: &Inbox<Json>, _: Instant) -> Option<String> {
        (!std::mem::replace(&mut self.is_sent, true)).then(|| self.subscribe.clone())
    }
}
