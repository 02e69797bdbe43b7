//! One account's orders, positions and funds.

use std::collections::{BTreeMap, HashMap, VecDeque};

use rust_decimal::Decimal;
use serde_json::{Value, json};
use uuid::Uuid;

use super::market::{INITIAL_MARGIN, MAX_LEVERAGE, float};
use super::{History, Market, Order, Rejection, Trade};
use crate::auth::Address;

const STARTING_BALANCE: u32 = 1_000_000;
/// How many of the latest `client_id`s are remembered.
const RETRY_WINDOW: usize = 50_000;

#[derive(Clone, Copy, Default)]
struct Position {
    /// Negative when short.
    size: Decimal,
    entry: Decimal,
    realized: Decimal,
    /// The margin set aside for it, if it was opened in isolated mode.
    allocated: Option<Decimal>,
}

#[derive(Default)]
pub struct Account {
    /// By id, which is also by age.
    pub open: BTreeMap<Uuid, Order>,
    pub finished: History<Order>,
    pub fills: History<Trade>,
    pub closed_positions: History<Value>,
    pub funds: History<Value>,
    /// The time and the balance after each change.
    pub equity: History<Value>,
    pub volume: Decimal,
    /// The day of the last credit, and the total credited on it.
    pub credited: (u64, Decimal),
    pub faucet_ready_at: u64,
    pub cancel_on_disconnect: bool,
    /// The margin mode, which is the whole account's and applies to positions opened from now on.
    pub is_isolated: bool,
    pub bridge_wallets: Vec<Address>,
    gains: Decimal,
    positions: BTreeMap<&'static str, Position>,
    client_ids: HashMap<String, Uuid>,
    client_id_order: VecDeque<String>,
}

impl Account {
    pub fn balance(&self) -> Decimal {
        Decimal::from(STARTING_BALANCE) + self.gains
    }

    pub fn add_funds(&mut self, amount: Decimal, now_ms: u64) {
        self.gains += amount;
        self.equity
            .push(json!({ "timestamp_ms": now_ms, "equity": float(self.balance()) }));
    }

    /// The latest order that carried this `client_id`.
    pub fn order_of(&self, client_id: &str) -> Option<Uuid> {
        self.client_ids.get(client_id).copied()
    }

    pub fn remember(&mut self, client_id: &str, order: Uuid) {
        if self
            .client_ids
            .insert(client_id.to_owned(), order)
            .is_none()
        {
            self.client_id_order.push_back(client_id.to_owned());
        }
        if self.client_id_order.len() > RETRY_WINDOW
            && let Some(oldest) = self.client_id_order.pop_front()
        {
            self.client_ids.remove(&oldest);
        }
    }

    /// Negative when short.
    pub fn position_size(&self, market: &str) -> Decimal {
        self.positions
            .get(market)
            .map_or(Decimal::ZERO, |position| position.size)
    }

    /// Moves margin into or out of an isolated position, and gives what it then holds.
    pub fn allocate(&mut self, market: &str, change: Decimal) -> Result<Decimal, Rejection> {
        let collateral = self.collateral();
        let position = self
            .positions
            .get_mut(market)
            .ok_or(Rejection::NO_POSITION)?;
        let allocated = position.allocated.as_mut().ok_or(Rejection::invalid(
            "MarginModeNotIsolated",
            "this position was opened in cross mode",
        ))?;
        if !(-*allocated..=collateral).contains(&change) {
            return Err(Rejection::invalid(
                "InsufficientMargin",
                "there is less than that to move",
            ));
        }
        *allocated += change;
        Ok(*allocated)
    }

    /// The balance that no isolated position holds.
    pub fn collateral(&self) -> Decimal {
        let allocated = self
            .positions
            .values()
            .filter_map(|position| position.allocated);
        self.balance() - allocated.sum::<Decimal>()
    }

    pub fn record(&mut self, trade: Trade) {
        self.fills.push(trade);
        self.volume += trade.price * trade.size;
        let change = trade.size * trade.side.sign();
        let opened = Position {
            entry: trade.price,
            allocated: self.is_isolated.then_some(Decimal::ZERO),
            ..Position::default()
        };
        let mut position = self.positions.remove(trade.market).unwrap_or(opened);
        let (before, after) = (position.size, position.size + change);
        let mut gain = Decimal::ZERO;
        if before * change >= Decimal::ZERO {
            position.entry = ((position.entry * before + trade.price * change) / after).round_dp(8);
        } else {
            gain =
                (position.entry - trade.price) * trade.size.min(before.abs()) * trade.side.sign();
            position.realized += gain;
            if before * after <= Decimal::ZERO {
                self.closed_positions.push(json!({
                    "symbol": trade.market, "side": direction(before), "size": before.abs(),
                    "entryPrice": position.entry, "lastPrice": trade.price,
                    "realizedPnl": position.realized, "lastUpdateTimestamp": trade.at,
                }));
                position = opened;
            }
        }
        if !after.is_zero() {
            self.positions.insert(
                trade.market,
                Position {
                    size: after,
                    ..position
                },
            );
        }
        self.add_funds(gain, trade.at);
    }

    /// Each position with its market, unrealised gain and margin.
    fn valued<'a>(
        &'a self,
        markets: &'a [Market],
    ) -> impl Iterator<Item = (&'a Market, &'a Position, Decimal, Decimal)> {
        markets.iter().filter_map(|market| {
            let position = self.positions.get(market.id)?;
            let margin = position.size.abs() * market.mid * INITIAL_MARGIN;
            Some((
                market,
                position,
                (market.mid - position.entry) * position.size,
                margin,
            ))
        })
    }

    pub fn positions(&self, markets: &[Market]) -> Value {
        const UNKNOWN: &str = "margin_state_not_mirrored";
        let show = |(market, position, unrealized, margin): (
            &Market,
            &Position,
            Decimal,
            Decimal,
        )| {
            json!({
                "symbol": market.id, "side": direction(position.size), "size": position.size.abs(),
                "entryPrice": position.entry, "unrealizedPnl": unrealized, "realizedPnl": position.realized,
                "liquidationPrice": null, "liquidationPrice_error": UNKNOWN,
                "notional": position.size.abs() * market.mid, "notional_error": null,
                "roe": (unrealized / margin).round_dp(8), "roe_error": null,
                "initialMargin": margin, "initialMargin_error": null,
                "max_leverage": MAX_LEVERAGE, "max_leverage_error": null,
                "funding_paid": "0", "leverage": null, "leverage_error": UNKNOWN,
            })
        };
        self.valued(markets).map(show).collect()
    }

    pub fn summary(&self, markets: &[Market]) -> Value {
        let unrealized: Decimal = self
            .valued(markets)
            .map(|(_, _, unrealized, _)| unrealized)
            .sum();
        let margin: Decimal = self.valued(markets).map(|(.., margin)| margin).sum();
        let equity = self.balance() + unrealized;
        json!({
            "collateral": self.balance(), "total_equity": equity, "total_unrealized_pnl": unrealized,
            "total_realized_pnl_24h": "0", "total_volume_24h": self.volume,
            "open_positions_count": self.positions.len(), "open_orders_count": self.open.len(),
            "margin_used": margin, "available_margin": equity - margin, "withdrawable": equity - margin,
        })
    }

    /// The reply of `GET /account`.
    pub fn balances(&self, markets: &[Market]) -> Value {
        let summary = self.summary(markets);
        json!({
            "balance": self.balance(), "collateral": self.balance(), "equity": summary["total_equity"],
            "available_margin": summary["available_margin"], "positions": self.positions(markets),
        })
    }
}

fn direction(size: Decimal) -> &'static str {
    if size.is_sign_negative() {
        "Short"
    } else {
        "Long"
    }
}
