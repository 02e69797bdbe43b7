//! Calls from code that is not `async`.

use std::{future::pending, io, panic::resume_unwind, sync::LazyLock, thread};

use tokio::runtime::{Builder, Handle};

use crate::Exchange;

const THREAD_NAME: &str = "nexusgen";

/// Runs `work` on a runtime and a thread of its own, which go on however the user's threads are blocked.
#[doc(hidden)]
pub fn run_apart(work: impl Future<Output = ()> + Send + 'static) -> io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = thread::Builder::new().name(THREAD_NAME.into());
    thread.spawn(move || runtime.block_on(work))?;
    Ok(handle)
}

impl Exchange {
    /// Blocks this thread until a call, or any other future, is done. It works on any thread, in a runtime or not.
    pub fn block_on<F>(&self, call: F) -> F::Output
    where
        F: IntoFuture<IntoFuture: Send, Output: Send>,
    {
        const SPARE: &str = "the system has a thread and a file to spare";
        static SHARED: LazyLock<Handle> = LazyLock::new(|| run_apart(pending()).expect(SPARE));

        // The shared runtime cannot run the call if this is its own thread.
        let (_until_done, done) = tokio::sync::oneshot::channel::<()>();
        let runtime = match thread::current().name() {
            Some(THREAD_NAME) => run_apart(async { _ = done.await }).expect(SPARE),
            _ => SHARED.clone(),
        };
        let future = call.into_future();
        let wait = || runtime.block_on(future);
        match Handle::try_current() {
            Err(_) => wait(),
            // tokio refuses to block on a thread that runs tasks.
            Ok(_) => thread::scope(|scope| scope.spawn(wait).join())
                .unwrap_or_else(|panic| resume_unwind(panic)),
        }
    }
}
