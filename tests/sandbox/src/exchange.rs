//! Just enough of an exchange for orders to behave. Accounts trade with made-up depth, never with each other.

mod account;
pub mod market;
mod order;
pub mod page;
mod rejection;

use std::collections::HashMap;

use rust_decimal::Decimal;
use uuid::Uuid;

pub use self::account::Account;
use self::market::{LOT, MAX_ORDER_SIZE};
pub use self::market::{Market, Trade};
pub use self::order::{Amount, Order, OrderRequest, OrderType, Side, Status, TimeInForce};
pub use self::page::History;
pub use self::rejection::Rejection;
use crate::auth::Address;

/// Beyond this many resting orders, an account's oldest expires.
const MAX_OPEN_ORDERS: usize = 50_000;

/// An accepted placement.
pub struct Placement {
    pub order: Order,
    pub trade: Option<Trade>,
    /// Whether the `client_id` named an order that still rests, so that nothing new was placed.
    pub replayed: bool,
}

/// Something for the sockets to publish.
pub enum Event {
    Order(Order),
    Trade(Address, Trade),
    /// The market with this index has a new book.
    Book(usize),
}

pub struct Exchange {
    pub markets: Vec<Market>,
    pub events: Vec<Event>,
    accounts: HashMap<Address, Account>,
    ids: u64,
}

impl Default for Exchange {
    fn default() -> Self {
        Self {
            markets: Market::all(),
            events: Vec::new(),
            accounts: HashMap::new(),
            ids: 0,
        }
    }
}

impl Exchange {
    pub fn account(&mut self, address: Address) -> &mut Account {
        self.accounts.entry(address).or_default()
    }

    /// An account beside the markets that value it.
    pub fn portfolio(&mut self, address: Address) -> (&Account, &[Market]) {
        (self.accounts.entry(address).or_default(), &self.markets)
    }

    pub fn index_of(&self, market: &str) -> Result<usize, Rejection> {
        self.markets
            .iter()
            .position(|listed| listed.id == market)
            .ok_or(Rejection::NO_MARKET)
    }

    pub fn market(&self, market: &str) -> Result<&Market, Rejection> {
        self.index_of(market).map(|index| &self.markets[index])
    }

    /// Ids look like version 4 UUIDs and rise with time.
    fn next_id(&mut self) -> Uuid {
        self.ids += 1;
        Uuid::from_u64_pair(0x5a4d_b0c5_0000_4000, 0x8000_0000_0000_0000 | self.ids)
    }

    /// The order that a request describes, checked but not yet placed.
    pub fn draft(
        &mut self,
        account: Address,
        request: OrderRequest,
        now_ms: u64,
    ) -> Result<Order, Rejection> {
        if let Some(message) = request.missing() {
            return Err(Rejection::invalid("InvalidBody", message));
        }
        let order = Order {
            id: self.next_id(),
            account,
            market: self.market(&request.market_id)?.id,
            side: request.side,
            order_type: request.order_type,
            time_in_force: request.time_in_force,
            price: request.price.map(|price| price.0),
            quantity: request.quantity.0,
            filled: Decimal::ZERO,
            options: request.options,
            client_id: request.client_id,
            status: Status::Open,
            cancellation_reason: None,
            created_at: now_ms,
            updated_at: now_ms,
        };
        self.check(&order).map(|()| order)
    }

    fn check(&self, order: &Order) -> Result<(), Rejection> {
        let market = self.market(order.market)?;
        let size = order.quantity;
        let (code, message) = if market.halt.is_some() {
            ("MarketHalted", "this market is halted")
        } else if order
            .client_id
            .as_ref()
            .is_some_and(|id| !(1..=128).contains(&id.len()))
        {
            ("InvalidBody", "client_id must have 1 to 128 bytes")
        } else if order
            .price
            .is_some_and(|price| !market.accepts_price(price))
        {
            (
                "InvalidTickSize",
                "the price is not a positive multiple of the tick",
            )
        } else if size < LOT || size > MAX_ORDER_SIZE || !(size % LOT).is_zero() {
            (
                "InvalidLotSize",
                "the quantity must be a multiple of 0.001, up to 100",
            )
        } else if order.price.is_some_and(|price| !market.is_in_band(price)) {
            (
                "PriceBandExceeded",
                "the price is further from the mark than the market's price_band_bps",
            )
        } else if self.fillable(order) < order.remaining() {
            (
                "ReduceOnlyExceeded",
                "a reduce-only order needs an opposite position of at least its size",
            )
        } else if order.time_in_force == TimeInForce::PostOnly
            && order.crosses(market.touch(order.side))
        {
            (
                "WouldTakeLiquidity",
                "a post-only order would trade at once",
            )
        } else {
            return Ok(());
        };
        Err(Rejection::invalid(code, message))
    }

    /// How much of an order may trade now. A reduce-only order can at most close the position.
    fn fillable(&self, order: &Order) -> Decimal {
        if !order.options.reduce_only {
            return order.remaining();
        }
        let account = self.accounts.get(&order.account);
        let held = account.map_or(Decimal::ZERO, |account| account.position_size(order.market));
        (-held * order.side.sign()).clamp(Decimal::ZERO, order.remaining())
    }

    pub fn place(
        &mut self,
        address: Address,
        request: OrderRequest,
        now_ms: u64,
    ) -> Result<Placement, Rejection> {
        let account = self.account(address);
        if let Some(earlier) = request
            .client_id
            .as_deref()
            .and_then(|id| account.order_of(id))
        {
            let order = account
                .open
                .get(&earlier)
                .ok_or(Rejection::DUPLICATE)?
                .clone();
            return Ok(Placement {
                order,
                trade: None,
                replayed: true,
            });
        }
        let order = self.draft(address, request, now_ms)?;
        self.submit(order, now_ms)
    }

    /// Trades a checked order if it crosses, and rests or expires it if not.
    fn submit(&mut self, mut order: Order, now_ms: u64) -> Result<Placement, Rejection> {
        let touch = self.market(order.market)?.touch(order.side);
        if let Some(client_id) = &order.client_id {
            self.account(order.account).remember(client_id, order.id);
        }
        let size = order.remaining();
        let trade = order
            .crosses(touch)
            .then(|| self.trade(&mut order, touch, size, true, now_ms));
        let immediate = matches!(order.time_in_force, TimeInForce::Ioc | TimeInForce::Fok);
        if trade.is_none() && immediate && order.order_type == OrderType::Limit {
            order.status = Status::Expired;
        }
        Ok(Placement {
            order: self.store(order, now_ms),
            trade,
            replayed: false,
        })
    }

    fn trade(
        &mut self,
        order: &mut Order,
        price: Decimal,
        size: Decimal,
        taker: bool,
        at: u64,
    ) -> Trade {
        let (id, market) = (self.next_id(), order.market);
        let trade = Trade {
            id,
            order_id: order.id,
            market,
            side: order.side,
            price,
            size,
            taker,
            at,
        };
        order.filled += size;
        order.status = if order.remaining().is_zero() {
            Status::Filled
        } else {
            Status::PartiallyFilled
        };
        self.account(order.account).record(trade);
        if let Some(market) = self.markets.iter_mut().find(|listed| listed.id == market) {
            market.trades.push(trade);
            market.volume += size;
        }
        self.events.push(Event::Trade(order.account, trade));
        trade
    }

    /// Files a new or changed order under open or finished, and announces it.
    fn store(&mut self, mut order: Order, now_ms: u64) -> Order {
        order.updated_at = now_ms;
        self.events.push(Event::Order(order.clone()));
        let account = self.account(order.account);
        if order.is_open() {
            account.open.insert(order.id, order.clone());
        } else {
            account.open.remove(&order.id);
            account.finished.push(order.clone());
        }
        if account.open.len() > MAX_OPEN_ORDERS
            && let Some((_, oldest)) = account.open.pop_first()
        {
            self.store(
                Order {
                    status: Status::Expired,
                    ..oldest
                },
                now_ms,
            );
        }
        order
    }

    pub fn resting(
        &mut self,
        account: Address,
        market: &str,
        id: Uuid,
    ) -> Result<Order, Rejection> {
        self.account(account)
            .open
            .get(&id)
            .filter(|order| order.market == market)
            .cloned()
            .ok_or(Rejection::NO_ORDER)
    }

    pub fn cancel(&mut self, order: Order, reason: &'static str, now_ms: u64) -> Order {
        self.store(
            Order {
                status: Status::Cancelled,
                cancellation_reason: Some(reason),
                ..order
            },
            now_ms,
        )
    }

    pub fn cancel_all(
        &mut self,
        account: Address,
        market: Option<&str>,
        reason: &'static str,
        now_ms: u64,
    ) -> Vec<Order> {
        let open = self.account(account).open.values();
        let covered: Vec<_> = open
            .filter(|order| market.is_none_or(|market| market == order.market))
            .cloned()
            .collect();
        covered
            .into_iter()
            .map(|order| self.cancel(order, reason, now_ms))
            .collect()
    }

    /// Replaces an order with one that has a new id. `size` is the new total, fills included.
    pub fn amend(
        &mut self,
        old: Order,
        price: Option<Decimal>,
        size: Option<Decimal>,
        now_ms: u64,
    ) -> Result<Order, Rejection> {
        let quantity = size.unwrap_or(old.quantity);
        if price.or(size).is_none() || quantity <= old.filled {
            return Err(Rejection::invalid(
                "InvalidAmend",
                "give a price, or a size above the filled amount",
            ));
        }
        let new = Order {
            id: self.next_id(),
            price: price.or(old.price),
            quantity,
            created_at: now_ms,
            ..old.clone()
        };
        self.check(&new)?;
        self.cancel(old, "AmendReplace", now_ms);
        self.submit(new, now_ms).map(|placement| placement.order)
    }

    /// Fills up to `size` of a resting order of any account at its own price.
    pub fn fill(&mut self, id: Uuid, size: Decimal, now_ms: u64) -> Result<(), Rejection> {
        let found = self
            .accounts
            .values()
            .find_map(|account| account.open.get(&id));
        let mut order = found.cloned().ok_or(Rejection::NO_ORDER)?;
        if size < LOT {
            return Err(Rejection::invalid(
                "InvalidLotSize",
                "a fill is at least 0.001",
            ));
        }
        let price = order.price.unwrap_or(self.market(order.market)?.mid);
        let size = size.min(self.fillable(&order));
        if !size.is_zero() {
            self.trade(&mut order, price, size, false, now_ms);
        }
        if order.is_open() && self.fillable(&order).is_zero() {
            order.status = Status::Expired;
        }
        self.store(order, now_ms);
        Ok(())
    }

    /// Moves a market, and fills the resting orders that it passes.
    pub fn move_price(&mut self, index: usize, mid: Decimal, now_ms: u64) -> Result<(), Rejection> {
        let market = &mut self.markets[index];
        if !market.accepts_price(mid) || mid == market.tick {
            return Err(Rejection::invalid(
                "InvalidTickSize",
                "the price must be two or more whole ticks",
            ));
        }
        market.mid = mid;
        market.sequence += 1;
        self.events.push(Event::Book(index));
        let open = self
            .accounts
            .values()
            .flat_map(|account| account.open.values());
        let passed = open
            .filter(|order| order.market == market.id && order.crosses(market.touch(order.side)));
        let mut passed: Vec<_> = passed.map(|order| order.id).collect();
        passed.sort();
        passed
            .into_iter()
            .try_for_each(|id| self.fill(id, MAX_ORDER_SIZE, now_ms))
    }

    /// Moves every market that is trading by up to two ticks.
    pub fn wander(&mut self, rng: &mut fastrand::Rng, now_ms: u64) {
        for index in 0..self.markets.len() {
            let market = &self.markets[index];
            let mid = market.mid + market.tick * Decimal::from(rng.i32(-2..=2));
            if market.halt.is_none() {
                // A step out of the range of prices is not taken.
                self.move_price(index, mid, now_ms).ok();
            }
        }
    }
}
