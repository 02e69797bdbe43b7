//! Calls from code that is not `async`.

use std::{future::pending, panic::resume_unwind, sync::LazyLock, thread};

use tokio::runtime::{Builder, Handle};

use crate::Exchange;

/// A runtime on a thread of its own, which goes on however the user's threads are blocked. It starts at first use.
#[doc(hidden)]
pub fn background() -> &'static Handle {
    static HANDLE: LazyLock<Handle> = LazyLock::new(|| {
        let start = || {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            let handle = runtime.handle().clone();
            let thread = thread::Builder::new().name("nexusgen".into());
            thread.spawn(move || runtime.block_on(pending::<()>()))?;
            std::io::Result::Ok(handle)
        };
        start().expect("the system has a thread and a file to spare")
    });
    &HANDLE
}

impl Exchange {
    /// Blocks this thread until a call, or any other future, is done. It works on any thread, in a runtime or not.
    pub fn block_on<F>(&self, call: F) -> F::Output
    where
        F: IntoFuture<IntoFuture: Send, Output: Send>,
    {
        let future = call.into_future();
        let wait = || background().block_on(future);
        match Handle::try_current() {
            Err(_) => wait(),
            // tokio refuses to block on a thread that runs tasks.
            Ok(_) => thread::scope(|scope| scope.spawn(wait).join())
                .unwrap_or_else(|panic| resume_unwind(panic)),
        }
    }
}
