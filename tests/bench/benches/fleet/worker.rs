//! One bot: a process that makes calls at set rates, answered or not, and reports how they went.

use std::{io, time::Duration};

use nexus_client::{Client, Credentials, Network, types::*};
use serde::{Deserialize, Serialize};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};

const MARKET: &str = "BTC-USDX-PERP";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub url: String,
    pub key_id: String,
    pub secret: String,
    pub redis_url: Option<String>,
    pub seconds: f64,
    /// Weight a second, for orders and for fills each.
    pub weight_per_second: f64,
    /// Cancelled at even intervals.
    pub resting: Vec<Uuid>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub failed: u64,
    /// When each cancel was made and how long it took, in seconds.
    pub cancels: Vec<(f64, f64)>,
}

/// Reads a job, says that it is ready, and starts at the next line.
pub fn work() {
    let mut lines = io::stdin().lines().map(Result::unwrap);
    let job: Job = serde_json::from_str(&lines.next().unwrap()).unwrap();
    let mut builder = Client::builder(Network::Local)
        .base_url(&job.url)
        .credentials(Credentials::hmac(&job.key_id, &job.secret).unwrap());
    if let Some(url) = &job.redis_url {
        builder = builder.shared_budget(url, "bench");
    }
    let client = builder.build().unwrap();
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build().unwrap();
    println!("ready");
    if lines.next().is_some() {
        let report = runtime.block_on(run(&client, &job));
        println!("{}", serde_json::to_string(&report).unwrap());
        // The trial ends it.
        lines.next();
    }
}

#[derive(Clone, Copy)]
enum Call {
    Order,
    Fills,
    Cancel(Uuid),
}

async fn run(client: &Client, job: &Job) -> Report {
    let weight = job.weight_per_second * job.seconds;
    let streams = [
        vec![Call::Order; weight.round() as usize],
        vec![Call::Fills; (weight / 5.0).round() as usize],
        Vec::from_iter(job.resting.iter().copied().map(Call::Cancel)),
    ];
    let mut plan = Vec::from_iter(streams.iter().flat_map(|calls| {
        let interval = job.seconds / calls.len() as f64;
        (calls.iter().enumerate()).map(move |(index, &call)| (index as f64 * interval, call))
    }));
    plan.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (start, mut calls) = (Instant::now(), JoinSet::new());
    for (at, call) in plan {
        sleep_until(start + Duration::from_secs_f64(at)).await;
        let (client, made) = (client.clone(), Instant::now());
        calls.spawn(async move { (at, call, make(&client, call).await, made.elapsed()) });
    }
    let mut report = Report::default();
    for (at, call, is_done, took) in calls.join_all().await {
        report.failed += u64::from(!is_done);
        if let Call::Cancel(_) = call {
            report.cancels.push((at, took.as_secs_f64()));
        }
    }
    report
}

async fn make(client: &Client, call: Call) -> bool {
    match call {
        Call::Order => {
            let (one, limit) = (Decimal::ONE, OrderType::Limit);
            let order = OrderRequest::new(MARKET, Side::Buy, limit, one, TimeInForce::Ioc);
            client
                .create_order(&order.price(Decimal::from(48_000)))
                .await
                .is_ok()
        }
        Call::Fills => client.fetch_fills().await.is_ok(),
        Call::Cancel(id) => client.cancel_order(id, MARKET).await.is_ok(),
    }
}
