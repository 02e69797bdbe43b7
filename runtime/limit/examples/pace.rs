//! Paces three seconds of budget, made at once, to a pretend server that is 30 ms away.

use std::time::Duration;

use futures_util::future::join_all;
use nexusgen_limit::{Limiter, Quota};
use tokio::time::{Instant, sleep};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (limiter, start) = (Limiter::new(Quota::TokenBucket(20)), Instant::now());
    let call = async |number| {
        let mut permit = limiter.acquire(5).await;
        permit.sent();
        println!("call {number} leaves after {:.2?}", start.elapsed());
        // Any HTTP client goes here. On a 429, call `permit.refused(retry_after)` and start again.
        sleep(Duration::from_millis(30)).await;
        permit.settle(None);
    };
    join_all((1..=12).map(call)).await;
    println!("{:#?}", limiter.snapshot());
}
