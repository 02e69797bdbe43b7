//! The bounded queue between a connection and its consumer.

use std::{collections::VecDeque, mem, time::Duration};

use tokio::time::Instant;

use nexusgen_nexus::client::Error;

pub(crate) const MAX_ITEMS: usize = 8_192;
const MAX_BYTES: usize = 16 << 20;
/// How long a full queue holds up reading, and so pongs. A consumer that is merely behind a burst loses nothing.
const MAX_PAUSE: Duration = Duration::from_millis(500);

/// What waits for the consumer.
#[derive(Debug)]
pub(crate) enum Item<T> {
    Data(T),
    Disconnected(Error),
    Reconnected,
    /// This many frames found no room.
    Skipped(u64),
    /// A frame was too large, and no channel is known to miss it.
    TooLarge,
    Failed(Error),
}

/// Once full, the queue is not open again until it is half empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flow {
    Open,
    /// The connection is not read until then.
    Paused(Instant),
    /// The connection is read, and what comes is not kept.
    Shedding,
}

#[derive(Debug)]
pub(crate) struct Inbox<T> {
    /// Each with the size of the frame that it keeps alive.
    items: VecDeque<(Item<T>, usize)>,
    bytes: usize,
    flow: Flow,
    // What could not be told while shedding. However long that lasts, it comes to three items at most.
    skipped: u64,
    outage: Option<Error>,
    restored: bool,
}

impl<T> Inbox<T> {
    pub fn new() -> Self {
        Self {
            items: VecDeque::new(),
            bytes: 0,
            flow: Flow::Open,
            skipped: 0,
            outage: None,
            restored: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn is_shedding(&self) -> bool {
        self.flow == Flow::Shedding
    }

    pub fn paused_until(&self) -> Option<Instant> {
        match self.flow {
            Flow::Paused(until) => Some(until),
            Flow::Open | Flow::Shedding => None,
        }
    }

    /// Queues what a frame of `bytes` brought, or counts it if there is no room.
    #[inline]
    pub fn offer(&mut self, item: Item<T>, bytes: usize) {
        if self.is_shedding() {
            self.skipped += 1;
        } else {
            self.bytes += bytes;
            self.items.push_back((item, bytes));
        }
    }

    /// Queues an item even if there is no room. The caller bounds how many of these there can be.
    pub fn push(&mut self, item: Item<T>) {
        self.items.push_back((item, 0));
    }

    pub fn disconnected(&mut self, cause: Error) {
        (self.outage, self.restored) = (Some(cause), false);
        self.catch_up();
    }

    pub fn reconnected(&mut self) {
        self.restored = true;
        self.catch_up();
    }

    /// Ends the queue with `error`, after whatever has not been told.
    pub fn fail(&mut self, error: Error) {
        self.reopen();
        self.push(Item::Failed(error));
    }

    /// Notices that the queue has filled, or has stayed full too long.
    pub fn review(&mut self, now: Instant) {
        match self.flow {
            Flow::Open if self.items.len() >= MAX_ITEMS || self.bytes >= MAX_BYTES => {
                self.flow = Flow::Paused(now + MAX_PAUSE);
            }
            Flow::Paused(until) if until <= now => self.flow = Flow::Shedding,
            _ => {}
        }
    }

    /// The oldest item, and whether taking it opened the queue again.
    #[inline]
    pub fn pop(&mut self) -> Option<(Item<T>, bool)> {
        let (item, bytes) = self.items.pop_front()?;
        self.bytes -= bytes;
        let reopens = self.flow != Flow::Open
            && self.items.len() <= MAX_ITEMS / 2
            && self.bytes <= MAX_BYTES / 2;
        if reopens {
            self.reopen();
        }
        Some((item, reopens))
    }

    fn reopen(&mut self) {
        self.flow = Flow::Open;
        self.catch_up();
    }

    fn catch_up(&mut self) {
        if self.is_shedding() {
            return;
        }
        let skipped = mem::take(&mut self.skipped);
        let untold = [
            (skipped > 0).then_some(Item::Skipped(skipped)),
            self.outage.take().map(Item::Disconnected),
            mem::take(&mut self.restored).then_some(Item::Reconnected),
        ];
        self.items
            .extend(untold.into_iter().flatten().map(|item| (item, 0)));
    }
}
