//! One channel of `/ws`: where it stands, and what must be asked for so that no event is missed.

use std::{mem, time::Duration};

use tokio::time::Instant;

use crate::{
    Channel, GapCause,
    ceilings::Slot,
    frame::{self, Op},
};

/// The wait for the first acknowledgement. It doubles with each try, up to eight times this.
const ACK_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// A frame must be sent.
    Due,
    Sent {
        at: Instant,
        since: Option<u64>,
    },
    Live,
    /// Unsubscribed, but remembered because an acknowledgement may still be on its way.
    Left,
}

/// What the consumer is told when the channel is next live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notice {
    Joined,
    /// Joined at the caller's own cursor.
    Resumed,
    Gap(GapCause),
}

#[derive(Debug)]
pub(crate) struct Subscription {
    pub channel: Channel,
    pub phase: Phase,
    /// Frames sent since the last answer.
    pub tries: u32,
    /// `None` while the channel is being left.
    slot: Option<Slot>,
    /// Every event up to this one is delivered, or came before the join.
    cursor: Option<u64>,
    notice: Option<Notice>,
    /// A snapshot describes the past, so its `seq` need not be above the cursor.
    in_snapshot: bool,
    /// The snapshot that follows a join has not come. No resume would replay it.
    awaits_snapshot: bool,
    /// An event may have been passed over on this connection, so later ones must be too until a replay starts.
    awaits_replay: bool,
    /// Subscribes on this connection that have had no acknowledgement.
    unanswered: u32,
    /// How many of the acknowledgements to come may be for a subscribe without `since`, which starts no replay.
    without_replay: u32,
}

impl Subscription {
    /// A channel that is not wanted yet.
    pub fn new(channel: Channel) -> Self {
        Self {
            channel,
            phase: Phase::Due,
            tries: 0,
            slot: None,
            cursor: None,
            notice: None,
            in_snapshot: false,
            awaits_snapshot: false,
            awaits_replay: false,
            unanswered: 0,
            without_replay: 0,
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.slot.is_some()
    }

    /// Whether a frame is due or awaits its answer.
    pub fn is_waiting(&self) -> bool {
        !matches!(self.phase, Phase::Live | Phase::Left)
    }

    pub fn expects_ack(&self) -> bool {
        self.unanswered > 0
    }

    pub fn has_been_live(&self) -> bool {
        !matches!(self.notice, Some(Notice::Joined | Notice::Resumed))
    }

    /// Whether the server can know of it on this connection.
    pub fn is_asked_for(&self) -> bool {
        self.phase != Phase::Due || self.expects_ack() || self.awaits_replay
    }

    /// Whether an `unsubscribed` is the last word, and not the answer to an older frame that a subscribe followed.
    pub fn is_left_once_answered(&self) -> bool {
        !self.is_wanted() && (!self.expects_ack() || self.tries > 1)
    }

    /// Starts from the present, or with the event that follows `cursor`.
    pub fn join(&mut self, slot: Slot, cursor: Option<u64>) {
        let notice = cursor.map_or(Notice::Joined, |_| Notice::Resumed);
        (self.slot, self.notice, self.cursor) = (Some(slot), Some(notice), cursor);
        (self.in_snapshot, self.without_replay) = (false, self.unanswered);
        (self.phase, self.tries) = (Phase::Due, 0);
    }

    pub fn leave(&mut self) {
        (self.slot, self.tries) = (None, 0);
        self.interrupt();
    }

    /// Stops listening, and asks again from the cursor.
    pub fn interrupt(&mut self) {
        if mem::take(&mut self.awaits_snapshot) {
            self.forget_cursor(GapCause::SnapshotMissed);
        }
        (self.phase, self.awaits_replay) = (Phase::Due, true);
    }

    /// What follows the cursor cannot be had, so the channel starts afresh.
    pub fn lose(&mut self, cause: GapCause) {
        self.forget_cursor(cause);
        self.interrupt();
    }

    fn forget_cursor(&mut self, cause: GapCause) {
        self.cursor = None;
        if matches!(self.notice, None | Some(Notice::Resumed)) {
            self.notice = Some(Notice::Gap(cause));
        }
    }

    pub fn handle_loss(&mut self) {
        // A try that the cut interrupted says nothing about the channel.
        self.tries -= u32::from(matches!(self.phase, Phase::Sent { .. }));
        self.interrupt();
        (self.awaits_replay, self.unanswered, self.without_replay) = (false, 0, 0);
    }

    /// The frame that is due, which counts as sent.
    pub fn frame(&mut self, now: Instant) -> String {
        self.tries = self.tries.saturating_add(1);
        self.phase = Phase::Sent {
            at: now,
            since: self.cursor,
        };
        if !self.is_wanted() {
            return frame::outgoing(Op::Unsubscribe, &self.channel, None);
        }
        self.unanswered += 1;
        if self.cursor.is_none() {
            self.without_replay = self.unanswered;
        }
        frame::outgoing(Op::Subscribe, &self.channel, self.cursor)
    }

    /// When the frame that was sent counts as dropped.
    pub fn retry_at(&self) -> Option<Instant> {
        let Phase::Sent { at, .. } = self.phase else {
            return None;
        };
        Some(at + ACK_TIMEOUT * 2u32.pow(self.tries.min(4) - 1))
    }

    /// Takes in a `subscribed`. Returns what to tell the consumer, if the channel is live now.
    pub fn handle_ack(&mut self, seq_at_join: u64) -> Option<Notice> {
        let may_lack_replay = self.without_replay > 0;
        self.without_replay = self.without_replay.saturating_sub(1);
        self.unanswered = self.unanswered.saturating_sub(1);
        match (self.phase, self.cursor) {
            (Phase::Left, _) => self.leave(),
            _ if !self.is_wanted() => {}
            // It answers an older frame than the one that is needed now.
            (Phase::Due, _) => self.interrupt(),
            (_, Some(cursor)) if may_lack_replay && seq_at_join > cursor => self.interrupt(),
            (
                Phase::Sent {
                    since: Some(since), ..
                },
                _,
            ) if !may_lack_replay && seq_at_join < since => {
                self.lose(GapCause::Restarted);
            }
            // On a resume the replay is still to come, so `seq_at_join` must not become the cursor.
            (_, cursor) => {
                if cursor.is_none() {
                    self.cursor = Some(seq_at_join);
                    self.in_snapshot =
                        matches!(self.channel, Channel::Positions | Channel::Balances);
                    self.awaits_snapshot = self.in_snapshot;
                }
                (self.phase, self.tries, self.awaits_replay) = (Phase::Live, 0, false);
                return self.notice.take();
            }
        }
        None
    }

    /// Whether the event numbered `seq` is one that the consumer should get next.
    pub fn wants(&self, seq: u64) -> bool {
        !self.awaits_replay && (self.in_snapshot || self.cursor < Some(seq))
    }

    /// Whether the consumer would miss an event, whose `seq` may not be known.
    pub fn would_miss(&self, seq: Option<u64>) -> bool {
        self.cursor.is_some() && self.wants(seq.unwrap_or(u64::MAX))
    }

    /// The consumer has an event, or has been told that it is lost.
    pub fn delivered(&mut self, seq: Option<u64>) {
        self.awaits_snapshot = false;
        if self.cursor < seq {
            (self.cursor, self.in_snapshot) = (seq, false);
        }
    }
}
