//! Keeps a call moving while its caller looks away.
//!
//! A call holds budget and perhaps an agent key. If it moved only when polled, an order left in a `select!` or a
//! buffered stream would keep them from the very cancel that its caller is awaiting.

use std::{
    future::poll_fn,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
};

use tokio::task::JoinHandle;

use super::BoxFuture;
use crate::sync::lock;

/// Starts `call` here, so that calls queue in the order in which they are awaited, and finishes it on a task.
///
/// Dropping the future drops the call there and then. `None` means that the runtime shut down under it.
pub(super) async fn drive<T: Send + 'static>(mut call: BoxFuture<T>) -> Option<T> {
    if let Poll::Ready(output) = call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        return Some(output);
    }
    let slot = Arc::new(Mutex::new(Some(call)));
    let shared = slot.clone();
    let task = tokio::spawn(poll_fn(move |context| match &mut *lock(&shared) {
        Some(call) => call.as_mut().poll(context).map(Some),
        None => Poll::Ready(None),
    }));
    let mut driven = Driven { slot, task };
    match (&mut driven.task).await {
        Ok(output) => output,
        Err(stopped) => std::panic::resume_unwind(stopped.try_into_panic().ok()?),
    }
}

struct Driven<T> {
    slot: Arc<Mutex<Option<BoxFuture<T>>>>,
    task: JoinHandle<Option<T>>,
}

impl<T> Drop for Driven<T> {
    fn drop(&mut self) {
        let call = lock(&self.slot).take();
        drop(call);
        self.task.abort();
    }
}
