//! Clients and orders for a simulated world.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use nexus_client::{Client, ClientBuilder, Credentials, Error, Network, SigningKey, types::*};
use tokio::task::JoinHandle;

use crate::{network::World, server::Kind};

pub const BTC: &str = "BTC-USDX-PERP";
pub const ETH: &str = "ETH-USDX-PERP";
pub const PRO: u32 = 20;
pub const MARKET_MAKER: u32 = 2_000;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A client with this many agent keys, or with none an API key.
pub fn builder(world: &World, agents: usize) -> ClientBuilder<Client> {
    // Clients that hold the same key share its nonces, and no two worlds may.
    static KEYS: AtomicU32 = AtomicU32::new(1);
    let key = |_| SigningKey::from_hex(format!("{:064x}", KEYS.fetch_add(1, Ordering::Relaxed)));
    let credentials = match agents {
        0 => Credentials::hmac("nx_simulated", "07".repeat(32)),
        _ => Credentials::agents((0..agents).map(key).map(Result::unwrap)),
    };
    let builder = Client::builder(Network::Local).transport(world.clone());
    builder.credentials(credentials.unwrap())
}

/// The client, once it knows its limits and its round trip, and every bucket is full again.
pub async fn warm(builder: ClientBuilder<Client>) -> Client {
    let client = builder.build().unwrap();
    for _ in 0..10 {
        client.cancel_all_orders().await.unwrap();
    }
    tokio::time::sleep(ms(1_000)).await;
    client
}

pub fn bid(market: &str, client_id: impl ToString) -> OrderRequest {
    let (one, limit) = (Decimal::ONE, OrderType::Limit);
    let order = OrderRequest::new(market, Side::Buy, limit, one, TimeInForce::Gtc);
    order.price(one).client_id(client_id.to_string())
}

pub type Placing = JoinHandle<Result<OrderResponse, Error>>;

/// Starts an order, which has its place in line when this returns.
pub async fn place(client: &Client, client_id: impl ToString) -> Placing {
    let order = tokio::spawn(client.create_order(&bid(BTC, client_id)).into_future());
    tokio::task::yield_now().await;
    order
}

pub async fn place_all(
    client: &Client,
    ids: impl IntoIterator<Item = impl ToString>,
) -> Vec<Placing> {
    let mut orders = Vec::new();
    for id in ids {
        orders.push(place(client, id).await);
    }
    orders
}

impl World {
    /// The `client_id`s of the orders that were ever placed, oldest first.
    pub fn placed(&self) -> Vec<String> {
        Vec::from_iter(
            self.state()
                .server
                .orders
                .iter()
                .map(|it| it.client_id.clone()),
        )
    }

    pub fn resting(&self) -> Vec<String> {
        let state = self.state();
        let resting = state.server.orders.iter().filter(|order| order.rests);
        resting.map(|order| order.client_id.clone()).collect()
    }

    /// How many orders each request of these kinds carried.
    pub fn written(&self, kinds: &[Kind]) -> Vec<usize> {
        let state = self.state();
        let requests = state
            .log
            .iter()
            .filter(|it| kinds.contains(&it.request.kind));
        requests.map(|it| it.request.orders.len()).collect()
    }
}
