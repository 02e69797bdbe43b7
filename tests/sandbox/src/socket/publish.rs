//! Turns what happens on the exchange into frames. A channel's log begins when it is first used.

use serde_json::{Value, json};

use super::Topic;
use super::hub::{Broadcast, Hub, LogKey};
use super::protocol::log_key;
use crate::auth::Address;
use crate::clock::Now;
use crate::exchange::{Event, Market, Order, Status, Trade};
use crate::gateway::Gateway;

pub(super) fn book_broadcast(market: &Market) -> Broadcast {
    Broadcast {
        kind: "book",
        market: market.id,
        frame: market.book_update().to_string().into(),
    }
}

/// Nexus has not published these payloads, so each shape that its own bots allow for comes in turn.
fn order_payload(order: &Order, seq: u64, now: Now) -> Value {
    let shown = match (seq % 2, order.status) {
        (1, _) => json!(order),
        (_, Status::Cancelled) => return json!({ "OrderCancelled": { "order_id": order.id } }),
        _ => json!({
            "id": order.id, "client_order_id": order.client_id, "status": order.status,
            "market_id": order.market, "side": order.side,
        }),
    };
    json!({ "OrderUpdate": { "order": shown, "epoch": 1, "sequence": seq, "emitted_at": now.ms } })
}

/// Wrapped in a tag like the account's other events, and bare, in turn.
fn fill_payload(trade: &Trade, seq: u64) -> Value {
    match seq % 2 {
        1 => json!({ "Fill": trade.fill() }),
        _ => trade.fill(),
    }
}

impl Hub {
    /// Appends an event to a log, if it exists. `payload` is given the event's `seq`.
    fn append(&mut self, key: &LogKey, depth: usize, payload: impl FnOnce(u64) -> Value) {
        if let Some(log) = self.logs.get_mut(key) {
            let (Topic { channel, market }, seq) = (&key.1, log.seq + 1);
            let (market, payload) = (json!(market), payload(seq));
            let frame = format!(
                r#"{{"op":"event","channel":"{channel}","market":{market},"seq":{seq},"payload":{payload}}}"#
            );
            log.push(frame.into(), depth);
            self.changes.send_replace(());
        }
    }

    fn broadcast(&mut self, depth: usize, broadcast: impl FnOnce() -> Broadcast) {
        if self.peers.values().any(|peer| peer.stream.is_some()) {
            self.broadcasts.push(broadcast(), depth);
            self.changes.send_replace(());
        }
    }
}

impl Gateway {
    /// Publishes what the exchange has done since the last call.
    pub fn publish_events(&mut self, now: Now) {
        let depth = self.config.sockets.replay_depth;
        let own = |account, channel| (Some(account), Topic::account(channel));
        let public = |channel, market| (None, Topic::market(channel, market));
        for event in std::mem::take(&mut self.exchange.events) {
            match event {
                Event::Order(order) => {
                    self.hub
                        .append(&own(order.account, "orders"), depth, |seq| {
                            order_payload(&order, seq, now)
                        })
                }
                Event::Trade(account, trade) => {
                    self.hub.append(&own(account, "fills"), depth, |seq| {
                        fill_payload(&trade, seq)
                    });
                    self.hub
                        .append(&public("trades", trade.market), depth, |_| trade.public());
                    self.hub.broadcast(depth, || {
                        let frame = json!({ "type": "Trade", "market_id": trade.market, "trade": trade.public() });
                        Broadcast { kind: "trades", market: trade.market, frame: frame.to_string().into() }
                    });
                    self.publish_snapshot(account, "positions");
                    self.publish_snapshot(account, "balances");
                }
                Event::Book(index) => {
                    let market = &self.exchange.markets[index];
                    self.hub
                        .append(&public("book", market.id), depth, |_| market.book(now.ms));
                    self.hub.append(&public("ticker", market.id), depth, |_| {
                        market.ticker(now.ms)
                    });
                    self.hub.append(&public("candles", market.id), depth, |_| {
                        market.candle(now.ms / 60_000 * 60_000)
                    });
                    self.hub.broadcast(depth, || book_broadcast(market));
                }
            }
        }
    }

    /// Publishes the account's present state on `positions` or `balances`; other channels have none.
    pub(super) fn publish_snapshot(&mut self, address: Address, channel: &str) {
        let (account, markets) = self.exchange.portfolio(address);
        let (key, depth) = (
            (Some(address), Topic::account(channel)),
            self.config.sockets.replay_depth,
        );
        match channel {
            "positions" => self.hub.append(&key, depth, |_| account.positions(markets)),
            "balances" => self.hub.append(&key, depth, |_| account.balances(markets)),
            _ => {}
        }
    }

    /// Publishes any payload on a public topic, or on one of the ready account's, and gives its `seq`.
    pub fn publish(&mut self, topic: Topic, payload: Value) -> Result<u64, String> {
        let key = log_key(self.registry.operator, topic)?;
        self.hub.logs.entry(key.clone()).or_default();
        self.hub
            .append(&key, self.config.sockets.replay_depth, |_| payload);
        Ok(self.hub.logs[&key].seq)
    }

    /// Halts a market for a reason, or resumes it.
    pub fn set_halt(&mut self, index: usize, reason: Option<String>) {
        let (now_ms, market) = (self.now().ms, &mut self.exchange.markets[index]);
        let frame = match &reason {
            Some(reason) => {
                json!({ "type": "MarketHalted", "market_id": market.id, "reason": reason, "timestamp": now_ms })
            }
            None => json!({ "type": "MarketResumed", "market_id": market.id, "timestamp": now_ms }),
        };
        market.halt = reason.map(|reason| (reason, now_ms));
        let broadcast = || Broadcast {
            kind: "market_status",
            market: market.id,
            frame: frame.to_string().into(),
        };
        self.hub
            .broadcast(self.config.sockets.replay_depth, broadcast);
    }
}
