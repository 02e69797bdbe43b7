//! Keeps connections within the process's limit on open files, and leaves a quarter of it to urgent calls.
//!
//! Counting calls in flight is not enough: idle connections, other clients and the program's own files take descriptors
//! too. So a connection is opened only after the process's files have been counted. While it waits, its call takes any
//! connection that comes free.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::{Duration, Instant},
};

use nexusgen_limit::lock;
use tower_layer::{LayerFn, layer_fn};
use tower_service::Service;

use crate::{BoxFuture, transport::Pool};

/// A limit this high is far beyond what a client opens, and such a process may have too many files to count quickly.
const AMPLE: u32 = 16_384;
/// How long a count is relied on.
const COUNT_EVERY: Duration = Duration::from_millis(50);
/// What even urgent calls leave to the program, and to name lookups.
const LEFT_FREE: u32 = 8;

/// How many calls of one bucket can be in flight and leave room for the other buckets.
pub fn connections_per_bucket() -> u32 {
    (limit() / 8 * 3).max(1)
}

pub(super) fn are_scarce() -> bool {
    limit() < AMPLE
}

fn limit() -> u32 {
    #[cfg(unix)]
    if let Ok((soft, _)) = rlimit::Resource::NOFILE.get() {
        return soft.min(AMPLE.into()) as u32;
    }
    AMPLE
}

/// The process's files as last counted, with the connections begun since.
struct Count {
    open: u32,
    connecting: u32,
    at: Option<Instant>,
}

static COUNT: Mutex<Count> = Mutex::new(Count {
    open: 0,
    connecting: 0,
    at: None,
});

static URGENT_CALLS: AtomicU32 = AtomicU32::new(0);

/// A call on a reserved connection, for as long as it awaits its answer.
pub(super) struct UrgentCall(());

impl UrgentCall {
    pub fn begin() -> Self {
        URGENT_CALLS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for UrgentCall {
    fn drop(&mut self) {
        URGENT_CALLS.fetch_sub(1, Relaxed);
    }
}

/// A connection that is being made, and may not have its descriptor yet.
struct Connecting;

impl Connecting {
    /// `None` if `pool` may not have another descriptor now.
    fn begin(pool: Pool, limit: u32) -> Option<Self> {
        let mut count = lock(&COUNT);
        if count.at.is_none_or(|at| at.elapsed() >= COUNT_EVERY) {
            // A system with no such folder is not rationed. One that has no descriptor left says so when connecting.
            count.open = std::fs::read_dir("/dev/fd").map_or(0, |files| files.count() as u32);
            count.at = Some(Instant::now());
        }
        let most = match pool {
            // What urgent calls are using already has been counted, and need not be kept free again.
            Pool::Main => {
                limit
                    - (limit / 4)
                        .saturating_sub(URGENT_CALLS.load(Relaxed))
                        .max(limit / 16)
            }
            Pool::Reserved | Pool::Fresh => limit.saturating_sub(LEFT_FREE),
        };
        (count.open + count.connecting < most).then(|| {
            count.connecting += 1;
            Self
        })
    }
}

impl Drop for Connecting {
    fn drop(&mut self) {
        let mut count = lock(&COUNT);
        count.connecting -= 1;
        count.open += 1;
    }
}

/// A connector that waits for room. The timeout on connecting bounds the wait.
#[derive(Clone)]
pub(super) struct Rationed<S> {
    connector: S,
    pool: Pool,
}

impl<S> Rationed<S> {
    pub fn layer(pool: Pool) -> LayerFn<impl Fn(S) -> Self + Clone> {
        layer_fn(move |connector| Self { connector, pool })
    }
}

impl<S, Target> Service<Target> for Rationed<S>
where
    S: Service<Target, Future: Send> + Clone + Send + 'static,
    Target: Send + 'static,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.connector.poll_ready(cx)
    }

    fn call(&mut self, target: Target) -> Self::Future {
        // The one that was polled is the one that is ready.
        let unpolled = self.connector.clone();
        let (mut connector, pool) = (std::mem::replace(&mut self.connector, unpolled), self.pool);
        Box::pin(async move {
            let mut pause = Duration::ZERO;
            let _connecting = loop {
                if let Some(connecting) = Connecting::begin(pool, limit()) {
                    break connecting;
                }
                pause += COUNT_EVERY;
                tokio::time::sleep(pause).await;
            };
            connector.call(target).await
        })
    }
}
