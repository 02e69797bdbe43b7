//! The cost of waiting: time and memory with many calls queued, and an admission decision under contention.

use std::{
    alloc::System,
    future::IntoFuture,
    time::{Duration, Instant},
};

use cap::Cap;
use futures_util::future::join_all;
use nexus_client::{Bucket, Client, Credentials, ErrorKind, Network, types::*};
use nexusgen_runtime::limit::{Limiter, Quota};
use nexusgen_sandbox::{Config, Fault, Sandbox};

#[global_allocator]
static MEMORY: Cap<System> = Cap::new(System, usize::MAX);

fn order() -> OrderRequest {
    OrderRequest::new(
        "BTC-USDX-PERP",
        Side::Buy,
        OrderType::Limit,
        Decimal::ONE,
        TimeInForce::Gtc,
    )
    .price(Decimal::from(48_000))
}

/// A client whose order bucket a 429 has paused for a minute.
async fn paused_client(sandbox: &Sandbox) -> Client {
    let credentials = Credentials::hmac(&sandbox.key().id, &sandbox.key().secret).unwrap();
    let builder = Client::builder(Network::Local)
        .base_url(sandbox.url())
        .credentials(credentials);
    let client = builder.max_wait(Duration::from_secs(120)).build().unwrap();
    sandbox.inject(
        "createOrder",
        Fault::reply(
            429,
            &[("retry-after", "60"), ("x-ratelimit-bucket", "order")],
            "",
        ),
    );
    assert_eq!(
        client
            .create_order(&order())
            .no_wait()
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::RateLimited
    );
    client
}

async fn waiting_calls(sandbox: &Sandbox) {
    println!(
        "| Orders waiting | To queue, µs each | Bytes each | A cancel-all returns, ms | All have failed, ms |\n|--:|--:|--:|--:|--:|"
    );
    for calls in [1_000, 10_000, 100_000] {
        let (client, order) = (paused_client(sandbox).await, order());
        let (start, before) = (Instant::now(), MEMORY.allocated());
        let waiting = Vec::from_iter(
            (0..calls).map(|_| tokio::spawn(client.create_order(&order).into_future())),
        );
        while client.budget(Bucket::Order).waiting < calls {
            tokio::task::yield_now().await;
        }
        let (queued, bytes) = (
            start.elapsed().as_secs_f64() * 1e6 / calls as f64,
            (MEMORY.allocated() - before) / calls,
        );
        let start = Instant::now();
        client.cancel_all_orders().await.unwrap();
        let cancelled = start.elapsed().as_secs_f64() * 1e3;
        for call in waiting {
            assert_eq!(
                call.await.unwrap().unwrap_err().kind(),
                ErrorKind::Superseded
            );
        }
        println!(
            "| {calls} | {queued:.2} | {bytes} | {cancelled:.1} | {:.1} |",
            start.elapsed().as_secs_f64() * 1e3
        );
    }
}

async fn admission(sandbox: &Sandbox) {
    const CALLS: u32 = 640_000;
    println!("\n| Tasks | A no-wait order, encoded and turned away, ns |\n|--:|--:|");
    for tasks in [1, 2, 8, 64] {
        let (client, start) = (paused_client(sandbox).await, Instant::now());
        let ask = |client: Client| async move {
            let order = order();
            for _ in 0..CALLS / tasks {
                assert_eq!(
                    client
                        .create_order(&order)
                        .no_wait()
                        .await
                        .unwrap_err()
                        .kind(),
                    ErrorKind::WaitExceeded
                );
            }
        };
        join_all((0..tasks).map(|_| tokio::spawn(ask(client.clone()))))
            .await
            .into_iter()
            .for_each(Result::unwrap);
        println!("| {tasks} | {} |", (start.elapsed() / CALLS).as_nanos());
    }
}

/// `nexusgen-limit` by itself, with budget to spare. `governor` does less: it debits at once, and has no queue.
async fn limiter_alone() {
    const CALLS: u32 = 1_000_000;
    println!("\n| Limiter | One call's budget, ns |\n|---|--:|");
    let (limiter, start) = (Limiter::new(Quota::TokenBucket(u32::MAX)), Instant::now());
    for _ in 0..CALLS {
        let mut permit = limiter.acquire(1).await;
        permit.sent();
        permit.settle(None);
    }
    let each = (start.elapsed() / CALLS).as_nanos();
    println!("| nexusgen-limit: acquire, send and settle | {each} |");

    let quota = governor::Quota::per_second(1_000_000_000.try_into().unwrap());
    let (limiter, start) = (governor::RateLimiter::direct(quota), Instant::now());
    for _ in 0..CALLS {
        limiter.until_ready().await;
    }
    println!("| governor | {} |", (start.elapsed() / CALLS).as_nanos());
}

fn main() {
    nexusgen_sandbox::serve_if_child();
    let sandbox = Sandbox::spawn(std::env::current_exe().unwrap(), Config::default()).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        waiting_calls(&sandbox).await;
        admission(&sandbox).await;
        limiter_alone().await;
    });
}
