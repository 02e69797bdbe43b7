//! Keeps the buckets of [`nexusgen_limit`] in Redis or Valkey, so that several processes share one budget.
//!
//! A bucket there follows the same rule as one in memory. `hold.lua` sets a call's cost aside and says when it may
//! leave, and `settle.lua` debits it once it is answered. A hold that nobody settles expires, so a process can die at
//! any moment. When Redis is slow or gone, calls go on under their own process's limiter.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod bucket;
mod link;
mod scripts;
mod server;

use std::{fmt, sync::Arc, thread};

use nexusgen_limit::Store;
use tokio::{runtime, sync::mpsc};
pub use tokio_rustls::rustls::ClientConfig;

pub use self::server::Error;
use self::{bucket::Bucket, link::Link, server::Server};

/// The processes that share buckets under one name. Clones are the same member of it.
#[derive(Clone)]
pub struct Fleet {
    link: Arc<Link>,
    runtime: runtime::Handle,
    /// The thread ends when the last of these is gone. Each bucket's task has one.
    keep_alive: mpsc::Sender<()>,
}

impl Fleet {
    /// Checks `url` and starts a thread, but contacts nobody until a call is made. `tls` is asked only for `rediss://`.
    pub fn new(
        url: &str,
        name: &str,
        tls: impl FnOnce() -> Result<ClientConfig, String>,
    ) -> Result<Self, Error> {
        let link = Arc::new(Link::new(Server::parse(url, tls)?, name)?);
        let (keep_alive, mut in_use) = mpsc::channel(1);
        let (started, runtime) = std::sync::mpsc::channel();
        // A thread of its own, so that holds are settled however busy or idle the caller's runtimes are.
        let run = move || match runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                _ = started.send(runtime.handle().clone());
                runtime.block_on(in_use.recv());
            }
            Err(_) => drop(started),
        };
        let thread = thread::Builder::new().name("nexusgen-redis".to_owned());
        let runtime = thread.spawn(run).ok().and_then(|_| runtime.recv().ok());
        Ok(Self {
            link,
            runtime: runtime.ok_or_else(|| Error::new("the thread for Redis cannot be started"))?,
            keep_alive,
        })
    }

    /// The fleet's bucket called `name`.
    pub fn bucket(&self, name: &str) -> Arc<dyn Store> {
        let (bucket, task) = Bucket::new(self.link.clone(), name);
        let keep_alive = self.keep_alive.clone();
        self.runtime.spawn(async move {
            task.await;
            drop(keep_alive);
        });
        Arc::new(bucket)
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet").finish_non_exhaustive()
    }
}
