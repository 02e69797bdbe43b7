//! What the frames from a client do.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::hub::{End, LogKey, Subscription, out_of_sync};
use super::{Topic, publish};
use crate::auth::Address;
use crate::gateway::Gateway;

const MARKET_CHANNELS: [&str; 4] = ["trades", "book", "candles", "ticker"];
const ACCOUNT_CHANNELS: [&str; 5] = ["orders", "fills", "positions", "balances", "liquidations"];
const FLOOD_WINDOW: Duration = Duration::from_secs(1);
/// This many frames dropped in one window close the socket. Nexus does not publish its figure.
const FLOOD_LIMIT: u32 = 50;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Op {
    Subscribe,
    Unsubscribe,
}

#[derive(Deserialize)]
struct Frame {
    op: Op,
    channel: String,
    market: Option<String>,
    since: Option<u64>,
}

/// The log that a topic names, for a socket of this account.
pub(super) fn log_key(account: Address, topic: Topic) -> Result<LogKey, String> {
    match (topic.channel.as_str(), &topic.market) {
        (channel, Some(_)) if MARKET_CHANNELS.contains(&channel) => Ok((None, topic)),
        (channel, None) if MARKET_CHANNELS.contains(&channel) => {
            Err(format!("`{channel}` needs a market"))
        }
        (channel, _) if ACCOUNT_CHANNELS.contains(&channel) => {
            Ok((Some(account), Topic::account(channel)))
        }
        ("engine", _) => Ok((None, Topic::account("engine"))),
        (channel, _) => Err(format!("unknown channel `{channel}`")),
    }
}

impl Gateway {
    /// Takes a text frame from a client or, with no text, a ping.
    pub(super) fn take_frame(&mut self, id: u64, text: Option<&str>) {
        let Some(peer) = self.hub.peers.get(&id) else {
            return;
        };
        match (peer.account, text) {
            (None, Some(text)) if peer.stream.is_none() => self.join_stream(id, text),
            (None, _) => {}
            (Some(account), _) => {
                if self.admit_frame(id)
                    && let Some(Err(message)) = text.map(|text| self.apply(id, account, text))
                    && let Some(peer) = self.hub.peers.get_mut(&id)
                {
                    peer.say(json!({ "op": "error", "message": message }));
                }
            }
        }
    }

    /// Meters a frame. The first one dropped in a window earns a notice, which does not say which it was.
    fn admit_frame(&mut self, id: u64) -> bool {
        let now = self.now().uptime;
        let hub = &mut self.hub;
        let Some(peer) = hub.peers.get_mut(&id) else {
            return false;
        };
        hub.totals.frames += 1;
        if peer
            .frames
            .as_mut()
            .is_none_or(|frames| frames.take(1, now))
        {
            let lost = hub.frames_to_lose > 0;
            hub.frames_to_lose -= u32::from(lost);
            return !lost;
        }
        hub.totals.dropped_frames += 1;
        if peer.flood.1 == 0 || now - peer.flood.0 >= FLOOD_WINDOW {
            peer.flood = (now, 0);
            peer.say(json!({ "op": "error", "message": "frame rate exceeded" }));
        }
        peer.flood.1 += 1;
        if peer.flood.1 == FLOOD_LIMIT {
            hub.totals.policy_closes += 1;
            hub.end(id, End::Close(1008));
        }
        false
    }

    fn apply(&mut self, id: u64, account: Address, text: &str) -> Result<(), String> {
        let Frame {
            op,
            channel,
            market,
            since,
        } = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let key = log_key(account, Topic { channel, market })?;
        let Topic { channel, market } = &key.1;
        let hub = &mut self.hub;
        let own = hub
            .peers
            .values()
            .filter(|peer| peer.account == Some(account));
        let held: usize = own.map(|peer| peer.subscriptions.len()).sum();
        let Some(peer) = hub.peers.get_mut(&id) else {
            return Ok(());
        };
        let repeat = peer.subscriptions.remove(&key).is_some();
        if let Op::Unsubscribe = op {
            peer.say(json!({ "op": "unsubscribed", "channel": channel, "market": market }));
            return Ok(());
        }
        if !repeat && held >= peer.subscription_limit {
            hub.totals.refused_subscriptions += 1;
            return Err("subscription_limit_exceeded".to_owned());
        }
        let log = hub.logs.entry(key.clone()).or_default();
        let cursor = since.unwrap_or(log.seq).min(log.seq);
        if cursor < log.forgotten() {
            peer.say(out_of_sync(&key.1, Some(log.forgotten() + 1)));
            hub.totals.gaps += 1;
            return Ok(());
        }
        peer.say(json!({ "op": "subscribed", "channel": channel, "market": market, "seq_at_join": log.seq }));
        peer.subscriptions.insert(
            key.clone(),
            Subscription {
                cursor,
                joined_at: log.seq,
            },
        );
        if since.is_none() {
            self.publish_snapshot(account, channel);
        }
        Ok(())
    }

    /// `/stream` reads one message, acknowledges nothing, and starts each book with a snapshot.
    fn join_stream(&mut self, id: u64, text: &str) {
        #[derive(Deserialize)]
        struct Join {
            subscribe: Vec<String>,
        }
        let Some(peer) = self.hub.peers.get_mut(&id) else {
            return;
        };
        let filters = serde_json::from_str(text)
            .map(|join: Join| join.subscribe)
            .unwrap_or_default();
        let books = self.exchange.markets.iter().map(publish::book_broadcast);
        peer.outbox.extend(
            books
                .filter(|book| book.matches(&filters))
                .map(|book| book.frame),
        );
        peer.stream = Some((filters, self.hub.broadcasts.seq));
    }
}
