//! One socket across all of its connections, with no I/O and no clock.
//!
//! `handle_*` methods are what happened, and `poll_*` methods are what to do about it.

use std::time::Duration;

use tokio::time::Instant;
use tungstenite::{Message, Utf8Bytes, protocol::frame::coding::CloseCode};

use crate::{
    inbox::{Inbox, Item},
    pacer::Pacer,
    redial::{Attempt, Ending, Redial},
    truncate::MAX_MESSAGE_BYTES,
};
use nexusgen_nexus::client::{Error, ErrorKind};

/// A connection that has been silent this long is pinged.
const PING_AFTER: Duration = Duration::from_secs(2);

/// What differs between `/ws` and `/stream`.
pub(crate) trait Protocol: Send + 'static {
    type Data: Send;

    /// How long after a ping a connection that is still silent counts as dead.
    fn pong_timeout(&self) -> Duration;

    /// Takes in a frame. Returns whether it answers one of ours.
    fn handle_frame(
        &mut self,
        frame: Utf8Bytes,
        inbox: &mut Inbox<Self::Data>,
        now: Instant,
    ) -> bool;

    /// Takes in the start of a frame that is too large to deliver.
    fn handle_too_large(&mut self, start: &str, inbox: &mut Inbox<Self::Data>);

    /// The connection is gone, and with it all that was asked on it.
    fn handle_loss(&mut self);

    /// There will be no more connections.
    fn handle_end(&mut self) {}

    /// Whether [`Self::poll_frame`] has something.
    fn has_frame(&self, inbox: &Inbox<Self::Data>) -> bool;

    fn poll_frame(&mut self, inbox: &Inbox<Self::Data>, now: Instant) -> Option<String>;

    fn handle_timeout(&mut self, _inbox: &mut Inbox<Self::Data>, _now: Instant) {}

    fn poll_timeout(&self) -> Option<Instant> {
        None
    }
}

#[derive(Debug)]
pub(crate) struct Session<P: Protocol> {
    pub protocol: P,
    inbox: Inbox<P::Data>,
    link: Option<Link>,
    redial: Redial,
}

/// The state of the connection that is open.
#[derive(Debug)]
struct Link {
    pacer: Pacer,
    opened_at: Instant,
    heard_at: Instant,
    /// When the ping left that nothing has followed.
    pinged_at: Option<Instant>,
    has_spoken: bool,
    flooded: bool,
}

impl Link {
    fn new(frame_rate: u32, now: Instant) -> Self {
        Self {
            pacer: Pacer::new(frame_rate, now),
            opened_at: now,
            heard_at: now,
            pinged_at: None,
            has_spoken: false,
            flooded: false,
        }
    }

    fn ping_due(&self) -> Option<Instant> {
        self.pinged_at.is_none().then(|| self.heard_at + PING_AFTER)
    }

    fn ending(&self, now: Instant) -> Ending {
        Ending {
            uptime: now - self.opened_at,
            flooded: self.flooded,
        }
    }
}

impl<P: Protocol> Session<P> {
    /// A session whose first connection has just opened.
    pub fn new(
        protocol: P,
        frame_rate: u32,
        jitter: fn(Duration) -> Duration,
        now: Instant,
    ) -> Self {
        Self {
            protocol,
            inbox: Inbox::new(),
            link: Some(Link::new(frame_rate, now)),
            redial: Redial::new(jitter, now),
        }
    }

    pub fn handle_reconnect(&mut self, frame_rate: u32, now: Instant) {
        self.link = Some(Link::new(self.redial.frame_rate(frame_rate, now), now));
        self.inbox.reconnected();
    }

    /// Takes in a message. An error means that the connection is over.
    #[inline]
    pub fn handle_message(&mut self, message: Message, now: Instant) -> Result<(), Error> {
        let Some(link) = &mut self.link else {
            return Ok(());
        };
        let is_answer = match message {
            Message::Text(frame) => self.protocol.handle_frame(frame, &mut self.inbox, now),
            Message::Binary(bytes) if bytes.len() > MAX_MESSAGE_BYTES => {
                let start = String::from_utf8_lossy(&bytes);
                self.protocol.handle_too_large(&start, &mut self.inbox);
                false
            }
            Message::Binary(bytes) => {
                let frame = Utf8Bytes::try_from(bytes.clone())
                    .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned().into());
                self.protocol.handle_frame(frame, &mut self.inbox, now)
            }
            Message::Pong(_) => true,
            // tungstenite has answered the ping.
            Message::Ping(_) | Message::Frame(_) => false,
            Message::Close(close) => {
                link.flooded = close
                    .as_ref()
                    .is_some_and(|close| close.code == CloseCode::Policy);
                let said = close
                    .map(|close| format!(" with code {} {:?}", close.code, close.reason.as_str()));
                return Err(lost(format_args!(
                    "the server closed the connection{}",
                    said.unwrap_or_default()
                )));
            }
        };
        if is_answer {
            link.pacer.answered(now);
        }
        self.handle_bytes(now);
        self.inbox.review(now);
        Ok(())
    }

    /// Something came, if only a part of a long message that a pong must wait behind.
    pub fn handle_bytes(&mut self, now: Instant) {
        if let Some(link) = &mut self.link {
            (link.heard_at, link.pinged_at) = (now, None);
        }
    }

    /// Lets time pass. An error means that the connection is dead.
    pub fn handle_timeout(&mut self, now: Instant) -> Result<(), Error> {
        self.protocol.handle_timeout(&mut self.inbox, now);
        self.inbox.review(now);
        match self.dead_at() {
            Some(at) if at <= now => Err(lost("the connection has gone silent")),
            _ => Ok(()),
        }
    }

    /// The connection ended, or an attempt at one failed. Returns when to try again.
    pub fn handle_loss(&mut self, cause: Error, now: Instant) -> Attempt {
        let ending = self.link.take().map(|link| link.ending(now));
        self.protocol.handle_loss();
        self.inbox.review(now);
        self.inbox.disconnected(cause);
        self.redial.after(ending, now)
    }

    /// No more attempts will be made, because of `error`.
    pub fn handle_failure(&mut self, error: Error) {
        self.inbox.fail(error);
    }

    /// Whether to read from the connection.
    pub fn is_reading(&self) -> bool {
        self.inbox.paused_until().is_none()
    }

    /// The next message to send, if one is due and the pace allows it.
    pub fn poll_transmit(&mut self, now: Instant) -> Option<Message> {
        let link = self.link.as_mut()?;
        if link.pacer.ready_at(now) > now {
            return None;
        }
        // `/stream` reads one message only, which must not be a ping however late this is.
        let may_ping = link.has_spoken || !self.protocol.has_frame(&self.inbox);
        let message = if may_ping && link.ping_due().is_some_and(|at| at <= now) {
            link.pinged_at = Some(now);
            Message::Ping(Default::default())
        } else {
            Message::text(self.protocol.poll_frame(&self.inbox, now)?)
        };
        link.has_spoken = true;
        link.pacer.sent(now);
        Some(message)
    }

    /// When to call [`Self::handle_timeout`] and [`Self::poll_transmit`] again, unless something else happens first.
    pub fn poll_timeout(&mut self, now: Instant) -> Option<Instant> {
        let link = self.link.as_mut()?;
        let due = if self.protocol.has_frame(&self.inbox) {
            Some(now)
        } else {
            link.ping_due()
        };
        let send_at = due.map(|at| at.max(link.pacer.ready_at(now)));
        [
            send_at,
            self.dead_at(),
            self.protocol.poll_timeout(),
            self.inbox.paused_until(),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// When the server was last heard, if there is a connection.
    pub fn heard_at(&self) -> Option<Instant> {
        Some(self.link.as_ref()?.heard_at)
    }

    pub fn has_items(&self) -> bool {
        !self.inbox.is_empty()
    }

    /// The next item for the consumer, and whether taking it has made something else due.
    #[inline]
    pub fn poll_item(&mut self) -> Option<(Item<P::Data>, bool)> {
        self.inbox.pop()
    }

    fn dead_at(&self) -> Option<Instant> {
        Some(self.link.as_ref()?.pinged_at? + self.protocol.pong_timeout())
    }
}

/// Why a connection is over.
pub(crate) fn lost(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Transport, why)
}
