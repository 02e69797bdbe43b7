//! The protocol of `/ws`: the channels of one socket, and the frames that keep them live.

use std::{collections::BTreeMap, time::Duration};

use tokio::time::Instant;
use tungstenite::Utf8Bytes;

use crate::{
    Channel, GapCause, Json,
    ceilings::{Ceilings, Slot},
    event::Queued,
    frame::{Incoming, Op},
    inbox::{Inbox, Item},
    session::Protocol,
    subscription::{Notice, Phase, Subscription},
};
use nexusgen_nexus::{
    Tier,
    client::{Error, ErrorKind, Outcome},
};

/// With the two seconds before the ping, a dead connection is found in half of cancel-on-disconnect's grace period.
const PONG_TIMEOUT: Duration = Duration::from_secs(3);
/// Unanswered frames after which the consumer is told.
const MAX_TRIES: u32 = 5;
/// The same when the server says that the account is at its ceiling. One retry outlasts an unsubscribe on its way.
const MAX_TRIES_AT_CEILING: u32 = 2;

#[derive(Debug)]
pub(crate) struct Subscriptions {
    table: Table,
    /// The channels with a frame due or unanswered, longest waiting first, so that frequent cuts starve none.
    waiting: Vec<Channel>,
    /// The latest `error` frame and when it came. Such a frame names no channel.
    last_error: Option<(String, Instant)>,
    ceilings: Ceilings,
    /// `None` once the socket has ended.
    connection: Option<Slot>,
}

/// Subscriptions by channel name and then by market, which is empty for the account's.
#[derive(Debug, Default)]
struct Table(BTreeMap<&'static str, BTreeMap<Box<str>, Subscription>>);

impl Table {
    fn get(&self, channel: &Channel) -> Option<&Subscription> {
        self.0
            .get(channel.name())?
            .get(channel.market().unwrap_or_default())
    }

    fn get_mut(&mut self, channel: &Channel) -> Option<&mut Subscription> {
        self.0
            .get_mut(channel.name())?
            .get_mut(channel.market().unwrap_or_default())
    }

    fn entry(&mut self, channel: &Channel) -> &mut Subscription {
        let markets = self.0.entry(channel.name()).or_default();
        let entry = markets.entry(channel.market().unwrap_or_default().into());
        entry.or_insert_with(|| Subscription::new(channel.clone()))
    }

    /// The subscription that a frame is about. An account's channel matches whatever market the frame names.
    fn find(&mut self, frame: &Incoming<'_>) -> Option<&mut Subscription> {
        let markets = self.0.get_mut(frame.channel()?)?;
        // Not a look-up of `""`: comparing two empty strings takes some processors 150 ns.
        match markets.first_key_value()?.0.is_empty() {
            true => markets.values_mut().next(),
            false => markets.get_mut(frame.market()?),
        }
    }

    fn remove(&mut self, channel: &Channel) {
        if let Some(markets) = self.0.get_mut(channel.name()) {
            markets.remove(channel.market().unwrap_or_default());
        }
    }
}

/// Applies `change`, and keeps `waiting` in step with it.
fn update<T>(
    waiting: &mut Vec<Channel>,
    subscription: &mut Subscription,
    change: impl FnOnce(&mut Subscription) -> T,
) -> T {
    let was_waiting = subscription.is_waiting();
    let result = change(subscription);
    match (was_waiting, subscription.is_waiting()) {
        (false, true) => waiting.push(subscription.channel.clone()),
        (true, false) => waiting.retain(|channel| *channel != subscription.channel),
        _ => {}
    }
    result
}

impl Subscriptions {
    /// Takes one of the account's connections, which it keeps across reconnects.
    pub fn new(ceilings: Ceilings, tier: Tier) -> Result<Self, Error> {
        let connection = Some(ceilings.connection(tier)?);
        Ok(Self {
            table: Table::default(),
            waiting: Vec::new(),
            last_error: None,
            ceilings,
            connection,
        })
    }

    pub fn subscribe(&mut self, channel: Channel, tier: Tier) -> Result<(), Error> {
        self.join(channel, None, tier)
    }

    /// Subscribes from the event that follows `seq`.
    pub fn resume(&mut self, channel: Channel, seq: u64, tier: Tier) -> Result<(), Error> {
        if self
            .table
            .get(&channel)
            .is_some_and(Subscription::is_wanted)
        {
            let why = format!(
                "cannot resume `{channel}`: this socket already follows it; leave it out when connecting, or \
                 unsubscribe first"
            );
            return Err(Error::new(ErrorKind::Invalid, why));
        }
        self.join(channel, Some(seq), tier)
    }

    fn join(&mut self, channel: Channel, cursor: Option<u64>, tier: Tier) -> Result<(), Error> {
        channel.check()?;
        if self.connection.is_none() {
            let why = format!("cannot subscribe to `{channel}`: the socket has ended");
            return Err(Error::new(ErrorKind::Invalid, why));
        }
        let known = self.table.get(&channel).map(Subscription::is_wanted);
        if known != Some(true) {
            let slot = self.ceilings.subscription(tier, &channel)?;
            update(&mut self.waiting, self.table.entry(&channel), |it| {
                it.join(slot, cursor)
            });
        }
        if known.is_none() {
            self.waiting.push(channel);
        }
        Ok(())
    }

    pub fn unsubscribe(&mut self, channel: &Channel) {
        match self.table.get_mut(channel) {
            Some(subscription) if !subscription.is_wanted() => {}
            Some(subscription) if subscription.is_asked_for() => {
                update(&mut self.waiting, subscription, Subscription::leave);
            }
            _ => self.forget(channel),
        }
    }

    fn forget(&mut self, channel: &Channel) {
        match self.table.get_mut(channel) {
            Some(subscription) if subscription.expects_ack() => subscription.phase = Phase::Left,
            _ => self.table.remove(channel),
        }
        self.waiting.retain(|waiting| waiting != channel);
    }

    fn all_waiting(&self) -> impl Iterator<Item = &Subscription> {
        self.waiting
            .iter()
            .filter_map(|channel| self.table.get(channel))
    }

    /// The subscriptions with a frame to send. While the consumer is behind, there is no use in asking for more.
    fn due(&self, inbox: &Inbox<Queued>) -> impl Iterator<Item = &Subscription> {
        let is_shedding = inbox.is_shedding();
        self.all_waiting()
            .filter(move |it| it.phase == Phase::Due && !(is_shedding && it.is_wanted()))
    }

    /// Acts on a frame. `None` if it is not one that this socket can place.
    fn apply(&mut self, text: &Utf8Bytes, inbox: &mut Inbox<Queued>, now: Instant) -> Option<Op> {
        let frame = Incoming::read(text)?;
        match frame.op? {
            Op::Event => {
                let (seq, subscription) = (frame.seq?, self.table.find(&frame)?);
                if !subscription.wants(seq) {
                    return frame.op;
                }
                if inbox.is_shedding() {
                    // The cursor stays, so the server replays this once the consumer has caught up.
                    update(&mut self.waiting, subscription, Subscription::interrupt);
                } else {
                    subscription.delivered(Some(seq));
                    let event = Queued::Update {
                        channel: subscription.channel.clone(),
                        seq,
                        json: Json::new(text.clone(), frame.payload.unwrap_or(0)),
                    };
                    inbox.offer(Item::Data(event), text.len());
                }
            }
            Op::Subscribed => {
                let (seq_at_join, subscription) = (frame.seq_at_join?, self.table.find(&frame)?);
                let notice = update(&mut self.waiting, subscription, |it| {
                    it.handle_ack(seq_at_join)
                });
                let gap = notice.map(|notice| match notice {
                    Notice::Joined | Notice::Resumed => None,
                    Notice::Gap(cause) => Some(cause),
                });
                if let Some(gap) = gap {
                    inbox.push(Item::Data(Queued::Live(subscription.channel.clone(), gap)));
                }
            }
            Op::Unsubscribed => match self.table.find(&frame) {
                Some(subscription) if subscription.is_left_once_answered() => {
                    let channel = subscription.channel.clone();
                    self.forget(&channel);
                }
                Some(subscription) if subscription.phase == Phase::Live => {
                    update(&mut self.waiting, subscription, Subscription::interrupt);
                }
                _ => {}
            },
            // Without a market it covers every market of the channel.
            Op::OutOfSync => {
                for subscription in self.table.0.get_mut(frame.channel()?)?.values_mut() {
                    if subscription.is_wanted() && frame.may_concern(&subscription.channel) {
                        update(&mut self.waiting, subscription, |it| {
                            it.lose(GapCause::OutOfSync)
                        });
                    }
                }
            }
            Op::Error => {
                let message = frame.message?;
                self.last_error = Some((message.clone(), now));
                inbox.offer(Item::Data(Queued::ServerError(message)), text.len());
            }
            Op::Subscribe | Op::Unsubscribe => return None,
        }
        frame.op
    }

    /// The error to report about a subscribe that has gone unanswered, if it is time to.
    fn timeout_error(&self, subscription: &Subscription) -> Option<Error> {
        let Phase::Sent { at, .. } = subscription.phase else {
            return None;
        };
        let said = self
            .last_error
            .as_ref()
            .filter(|(_, when)| *when >= at)
            .map(|(message, _)| message);
        let at_ceiling =
            said.is_some_and(|message| message.contains("subscription_limit_exceeded"));
        let (tries, channel) = (subscription.tries, &subscription.channel);
        let (is_time, next) = match subscription.has_been_live() {
            true => (tries == MAX_TRIES, "it is still being tried"),
            false if at_ceiling => (tries >= MAX_TRIES_AT_CEILING, "it is given up"),
            false => (tries >= MAX_TRIES, "it is given up"),
        };
        is_time.then(|| {
            let said = said
                .map(|message| format!(", and the server said {message:?}"))
                .unwrap_or_default();
            let kind = if at_ceiling {
                ErrorKind::Ceiling
            } else {
                ErrorKind::Transport
            };
            let why = format!(
                "subscribing to `{channel}` had no acknowledgement in {tries} tries{said}; {next}"
            );
            Error::new(kind, why).with_outcome(Outcome::Refused)
        })
    }
}

impl Protocol for Subscriptions {
    type Data = Queued;

    fn pong_timeout(&self) -> Duration {
        PONG_TIMEOUT
    }

    fn handle_frame(&mut self, frame: Utf8Bytes, inbox: &mut Inbox<Queued>, now: Instant) -> bool {
        let op = self.apply(&frame, inbox, now);
        if op.is_none() {
            let bytes = frame.len();
            inbox.offer(Item::Data(Queued::Unknown(Json::whole(frame))), bytes);
        }
        matches!(op, Some(Op::Subscribed | Op::Unsubscribed))
    }

    /// Every channel that the frame may belong to has a gap, and goes on.
    fn handle_too_large(&mut self, start: &str, inbox: &mut Inbox<Queued>) {
        let frame = Incoming::read_start(start);
        if frame.op.is_some_and(|op| op != Op::Event) {
            return inbox.offer(Item::TooLarge, 0);
        }
        // A number means nothing without its channel.
        let seq = self.table.find(&frame).and(frame.seq);
        let all = self.table.0.values_mut().flat_map(BTreeMap::values_mut);
        let concerned = Vec::from_iter(all.filter(|it| frame.may_concern(&it.channel)));
        if concerned.is_empty() {
            inbox.offer(Item::TooLarge, 0);
        }
        for subscription in concerned.into_iter().filter(|it| it.would_miss(seq)) {
            if inbox.is_shedding() {
                update(&mut self.waiting, subscription, Subscription::interrupt);
            } else {
                subscription.delivered(seq);
                let gap = Queued::Live(subscription.channel.clone(), Some(GapCause::TooLarge));
                inbox.push(Item::Data(gap));
            }
        }
    }

    fn handle_loss(&mut self) {
        for markets in self.table.0.values_mut() {
            markets.retain(|_, subscription| subscription.is_wanted());
            for subscription in markets.values_mut() {
                update(&mut self.waiting, subscription, Subscription::handle_loss);
            }
        }
        self.waiting
            .retain(|channel| self.table.get(channel).is_some());
    }

    fn handle_end(&mut self) {
        (self.table, self.waiting, self.connection) = Default::default();
    }

    fn has_frame(&self, inbox: &Inbox<Queued>) -> bool {
        self.due(inbox).next().is_some()
    }

    /// Unsubscribes go first, since they make room, and then the account's channels.
    fn poll_frame(&mut self, inbox: &Inbox<Queued>, now: Instant) -> Option<String> {
        let first = self
            .due(inbox)
            .min_by_key(|it| (it.is_wanted(), it.channel.market().is_some()))?;
        let channel = first.channel.clone();
        Some(self.table.get_mut(&channel)?.frame(now))
    }

    fn handle_timeout(&mut self, inbox: &mut Inbox<Queued>, now: Instant) {
        let late: Vec<_> = (self.all_waiting())
            .filter(|it| it.retry_at().is_some_and(|at| at <= now))
            .map(|it| (it.channel.clone(), self.timeout_error(it)))
            .collect();
        for (channel, error) in late {
            let subscription = self.table.entry(&channel);
            subscription.phase = Phase::Due;
            match error {
                _ if !subscription.is_wanted() && subscription.tries >= MAX_TRIES => {
                    self.forget(&channel)
                }
                Some(error) if subscription.is_wanted() => {
                    if !subscription.has_been_live() {
                        subscription.leave();
                    }
                    inbox.push(Item::Failed(error));
                }
                _ => {}
            }
        }
    }

    fn poll_timeout(&self) -> Option<Instant> {
        self.all_waiting().filter_map(Subscription::retry_at).min()
    }
}
