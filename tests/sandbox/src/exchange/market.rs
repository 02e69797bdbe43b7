//! A market: a price, with made-up depth on both sides of it.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{History, Side};
use crate::clock::iso;

const DEPTH: u32 = 20;
pub const LOT: Decimal = Decimal::from_parts(1, 0, 0, false, 3);
pub const MAX_ORDER_SIZE: Decimal = Decimal::ONE_HUNDRED;
pub const MAX_PRICE: Decimal = Decimal::from_parts(1_000_000_000, 0, 0, false, 0);
pub const MAX_LEVERAGE: u32 = 50;
pub const INITIAL_MARGIN: Decimal = Decimal::from_parts(2, 0, 0, false, 2);

pub struct Market {
    pub id: &'static str,
    pub tick: Decimal,
    /// The best bid is one tick below, and the best ask one tick above.
    pub mid: Decimal,
    /// How far from `mid`, which is also the mark, a limit price may be.
    pub band_bps: u32,
    /// Numbers the versions of the book.
    pub sequence: u64,
    pub trades: History<Trade>,
    pub volume: Decimal,
    /// Why and when trading was halted.
    pub halt: Option<(String, u64)>,
}

impl Market {
    pub fn all() -> Vec<Self> {
        let listed = [
            ("BTC-USDX-PERP", 50_000, 50, 500),
            ("ETH-USDX-PERP", 3_000, 5, 500),
            ("SOL-USDX-PERP", 150, 1, 800),
        ];
        let open = |(id, mid, tick_cents, band_bps): (_, u32, _, _)| Self {
            id,
            tick: Decimal::new(tick_cents, 2).normalize(),
            mid: mid.into(),
            band_bps,
            sequence: 1,
            trades: History::default(),
            volume: Decimal::ZERO,
            halt: None,
        };
        listed.map(open).into()
    }

    pub fn accepts_price(&self, price: Decimal) -> bool {
        price > Decimal::ZERO && price <= MAX_PRICE && (price % self.tick).is_zero()
    }

    pub fn is_in_band(&self, price: Decimal) -> bool {
        (price - self.mid).abs() * Decimal::from(10_000) <= self.mid * Decimal::from(self.band_bps)
    }

    /// A bid that rests: 4% below the mark, which is inside every band.
    pub fn low_bid(&self) -> Decimal {
        let ticks = (self.mid * Decimal::new(96, 2) / self.tick).ceil();
        (ticks * self.tick).normalize()
    }

    /// The price at which an order of this side trades at once.
    pub fn touch(&self, side: Side) -> Decimal {
        self.mid + self.tick * side.sign()
    }

    /// The prices and sizes that an order of this side would meet, best first.
    fn levels(&self, side: Side) -> impl Iterator<Item = (Decimal, Decimal)> {
        let level = move |depth: u32| {
            let size = Decimal::new(250 * i64::from(depth) + (self.sequence % 100) as i64, 3);
            (
                self.mid + self.tick * side.sign() * Decimal::from(depth),
                size,
            )
        };
        (1..=DEPTH)
            .map(level)
            .filter(|(price, _)| *price > Decimal::ZERO)
    }

    /// The book as REST serves it.
    pub fn book(&self, now_ms: u64) -> Value {
        let rows = |side| {
            self.levels(side)
                .map(|(price, size)| [float(price), float(size)])
                .collect::<Vec<_>>()
        };
        json!({
            "symbol": self.id, "bids": rows(Side::Sell), "asks": rows(Side::Buy),
            "timestamp": now_ms, "datetime": iso(now_ms), "nonce": self.sequence,
        })
    }

    /// The book as `/stream` serves it.
    pub fn book_update(&self) -> Value {
        let level = |(price, size)| json!({ "price": price, "quantity": size, "order_count": 1 });
        let rows = |side| self.levels(side).map(level).collect::<Vec<_>>();
        let book =
            json!({ "bids": rows(Side::Sell), "asks": rows(Side::Buy), "sequence": self.sequence });
        json!({ "type": "BookUpdate", "market_id": self.id, "book": book })
    }

    pub fn last_price(&self) -> Option<f64> {
        self.trades
            .newest_first()
            .next()
            .map(|trade| float(trade.price))
    }

    pub fn ticker(&self, now_ms: u64) -> Value {
        let size = |side| self.levels(side).next().map(|(_, size)| float(size));
        json!({
            "symbol": self.id, "timestamp": now_ms, "datetime": iso(now_ms),
            "bid": float(self.touch(Side::Sell)), "bidVolume": size(Side::Sell),
            "ask": float(self.touch(Side::Buy)), "askVolume": size(Side::Buy),
            "last": self.last_price(), "close": self.last_price(),
            "high": null, "low": null, "open": null, "change": null, "percentage": null,
            "baseVolume": float(self.volume), "quoteVolume": float(self.volume * self.mid),
            "markPrice": float(self.mid), "indexPrice": float(self.mid), "info": {},
        })
    }

    pub fn candle(&self, opened_ms: u64) -> Value {
        let [mid, high, low] = [self.mid, self.touch(Side::Buy), self.touch(Side::Sell)].map(float);
        json!([opened_ms, mid, high, low, mid, 0.0])
    }
}

/// One execution against the made-up depth.
#[derive(Clone, Copy)]
pub struct Trade {
    pub id: Uuid,
    pub order_id: Uuid,
    pub market: &'static str,
    /// The side of the account's order.
    pub side: Side,
    pub price: Decimal,
    pub size: Decimal,
    pub taker: bool,
    pub at: u64,
}

impl Trade {
    fn role(&self) -> &'static str {
        if self.taker { "taker" } else { "maker" }
    }

    /// As the market's `Trade`.
    pub fn public(&self) -> Value {
        json!({
            "id": self.id, "symbol": self.market, "price": float(self.price), "amount": float(self.size),
            "cost": float(self.price * self.size), "side": self.side.lower_case(), "timestamp": self.at,
            "datetime": iso(self.at), "takerOrMaker": self.role(), "is_liquidation": false, "info": {},
        })
    }

    /// As the account's `Fill`.
    pub fn fill(&self) -> Value {
        json!({
            "id": self.id, "order_id": self.order_id, "market_id": self.market, "side": self.side.lower_case(),
            "price": self.price, "size": self.size, "fee": "0", "taker_or_maker": self.role(),
            "timestamp": self.at, "is_liquidation": false,
        })
    }

    /// As an item of a placement's `fills`.
    pub fn execution(&self) -> Value {
        json!({
            "id": self.id, "price": self.price, "quantity": self.size,
            "maker_order_id": Uuid::nil(), "taker_order_id": self.order_id,
        })
    }
}

/// Market data is served as JSON numbers.
pub fn float(value: Decimal) -> f64 {
    value.to_f64().unwrap_or_default()
}
