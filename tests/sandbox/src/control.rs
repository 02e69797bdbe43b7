//! The commands that steer a running sandbox, from this process or another.

use std::ops::Range;
use std::time::Duration;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::auth::{Agent, random_eth_key};
use crate::clock::DAY_MS;
use crate::exchange::OrderRequest;
use crate::gateway::Gateway;
use crate::ledger::Ledger;
use crate::meter::Meter;
use crate::socket::End;
use crate::{Bucket, Config, Fault, SocketTotals, Tier, Topic, Totals};

/// A command's result, or why it was refused.
pub type Outcome = Result<Value, String>;

/// Each is described at the method of [`Sandbox`](crate::Sandbox) that sends it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Totals,
    Arrivals,
    Orders,
    OpenOrders,
    ClearLedger,
    Config,
    Configure(Box<Config>),
    NewKey(Option<u32>),
    NewAgent,
    NewSession,
    NewSubaccount,
    SetTier(Tier),
    Drain(Bucket),
    Redeploy,
    Restart(Duration),
    Inject(String, Fault),
    Release,
    RestOrders(usize),
    Fill(Uuid, Decimal),
    MovePrice(String, Decimal),
    Halt(String, Option<String>),
    Publish(Vec<(Topic, Value)>),
    PublishNumbered(Vec<Topic>, Range<u64>),
    EndSockets(End),
    Renumber,
    Desync(Topic),
    LoseFrames(u32),
    SendText(String),
}

impl Gateway {
    pub fn execute(&mut self, command: Command) -> Outcome {
        let (now, owner) = (self.now(), self.registry.operator);
        let mut result = Value::Null;
        match command {
            Command::Totals => {
                result = json!(Totals {
                    sockets: self.hub.totals(),
                    ..self.ledger.totals
                })
            }
            Command::Arrivals => result = json!(self.ledger.arrivals),
            Command::Orders => result = json!(self.ledger.orders),
            Command::OpenOrders => {
                result = json!(Vec::from_iter(self.exchange.account(owner).open.keys()))
            }
            Command::ClearLedger => {
                (self.ledger, self.hub.totals) = (Ledger::default(), SocketTotals::default())
            }
            Command::Config => result = json!(self.config),
            Command::Configure(config) => {
                config.check()?;
                self.config = Config {
                    prefix: std::mem::take(&mut self.config.prefix),
                    ..*config
                };
            }
            Command::NewKey(Some(0)) => return Err("a key's limit must be at least 1".to_owned()),
            Command::NewKey(limit) => {
                let limit = limit.unwrap_or(self.registry.tier(owner).rate(&self.config));
                result = json!(self.registry.create_key(owner, limit));
            }
            Command::NewAgent => {
                let (address, key) = random_eth_key();
                let agent = Agent {
                    owner,
                    registered_at: now.ms,
                    expires_at: now.ms + 30 * DAY_MS,
                    ..Agent::default()
                };
                self.registry.agents.insert(address, agent);
                result = json!(key);
            }
            Command::NewSession => result = json!(self.registry.sessions.issue(owner, now)),
            Command::NewSubaccount => {
                let (address, _) = random_eth_key();
                self.registry.parents.insert(address, owner);
                result = json!(address);
            }
            Command::SetTier(tier) => drop(self.registry.tiers.insert(owner, tier)),
            Command::Drain(bucket) => {
                self.meter
                    .drain(bucket, self.registry.caller(owner).payer, &self.config, now)
            }
            Command::Redeploy => self.meter = Meter::default(),
            Command::Restart(_) => {
                self.meter = Meter::default();
                self.hub.renumber();
            }
            Command::Inject(operation, fault) => {
                fault.check(&operation)?;
                self.script.push(operation, fault);
            }
            // Held replies belong to their connections.
            Command::Release => {}
            Command::RestOrders(count) => {
                let market = &self.exchange.markets[0];
                let bid = json!({
                    "market_id": market.id, "side": "Buy", "order_type": "Limit",
                    "price": market.low_bid(), "quantity": "1", "time_in_force": "GTC",
                });
                let mut rest = || {
                    let request =
                        OrderRequest::deserialize(&bid).map_err(|error| error.to_string())?;
                    Ok(json!(self.exchange.place(owner, request, now.ms)?.order.id))
                };
                result = (0..count).map(|_| rest()).collect::<Outcome>()?;
            }
            Command::Fill(order, quantity) => self.exchange.fill(order, quantity, now.ms)?,
            Command::MovePrice(market, mid) => {
                self.exchange
                    .move_price(self.exchange.index_of(&market)?, mid, now.ms)?
            }
            Command::Halt(market, reason) => {
                self.set_halt(self.exchange.index_of(&market)?, reason)
            }
            Command::Publish(events) => {
                let seqs = events
                    .into_iter()
                    .map(|(topic, payload)| self.publish(topic, payload));
                result = seqs.collect::<Result<_, _>>()?;
            }
            Command::PublishNumbered(topics, _) if topics.is_empty() => {
                return Err("name at least one topic".to_owned());
            }
            Command::PublishNumbered(topics, numbers) => {
                for number in numbers {
                    self.publish(
                        topics[(number % topics.len() as u64) as usize].clone(),
                        json!({ "n": number }),
                    )?;
                }
            }
            Command::EndSockets(end) => self.hub.end_all(end),
            Command::Renumber => self.hub.renumber(),
            Command::Desync(topic) => self.hub.desync(&topic),
            Command::LoseFrames(count) => self.hub.frames_to_lose = count,
            Command::SendText(text) => self.hub.send_to_all(&text),
        }
        self.publish_events(now);
        Ok(result)
    }
}
