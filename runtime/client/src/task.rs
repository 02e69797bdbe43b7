//! Keeps a call moving while its caller looks away.
//!
//! A call holds budget and perhaps a signing key. If it moved only when polled, an order left in a `select!` or a
//! buffered stream would keep them from the very cancel that its caller is awaiting.

use std::{
    future::poll_fn,
    ops::ControlFlow,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
};

use nexusgen_limit::lock;
use tokio::task::{JoinError, JoinHandle};
use tracing::{Span, field::Empty};

use crate::{BoxFuture, Error, ErrorKind, Outcome, Request, call::Reply, departure::Departure};

type Work = BoxFuture<Result<Reply, Error>>;

/// A call that has its place in line.
pub struct Started {
    /// Its attempts, and whatever must follow them.
    pub work: Work,
    /// Says whether it has been written, if its caller goes.
    pub departure: Arc<Departure>,
}

/// Starts a call when first polled, so that calls queue in the order in which they are awaited, and finishes it on a task.
///
/// Dropping the future drops the call there and then, unless it has a [`Guard`](crate::send::Guard) and is on the wire.
pub fn run(
    request: Request,
    start: impl FnOnce(Box<Request>) -> Started + Send + 'static,
) -> BoxFuture<Result<Reply, Error>> {
    // Boxed, so that each future that it passes through stays small.
    let (operation, request) = (request.operation, Box::new(request));
    let begin = move || {
        let span = tracing::info_span!(
            "call",
            operation = operation.id,
            weight = request.weight,
            bucket = operation.bucket.as_str(),
            wait_ms = Empty,
            attempts = Empty,
            status = Empty,
            outcome = Empty,
        );
        first_poll(start(request), span)
    };
    Box::pin(async move {
        let mut running = match begin() {
            ControlFlow::Break(result) => return result.map_err(|error| error.during(operation)),
            ControlFlow::Continue(running) => running,
        };
        (running.result().await).map_err(|error| error.during(operation))
    })
}

/// The result, if the call needs no waiting at all, or else its task.
fn first_poll(started: Started, span: Span) -> ControlFlow<Result<Reply, Error>, Running> {
    let Started {
        mut work,
        departure,
    } = started;
    if !span.is_disabled() {
        work = Box::pin(recorded(work, departure.clone(), span.clone()));
    }
    let poll = || work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    if let Poll::Ready(result) = span.in_scope(poll) {
        return ControlFlow::Break(result);
    }
    let slot = Arc::new(Mutex::new(Some(work)));
    let shared = slot.clone();
    let task = tokio::spawn(poll_fn(move |context| match &mut *lock(&shared) {
        Some(work) => span.in_scope(|| work.as_mut().poll(context).map(Some)),
        None => Poll::Ready(None),
    }));
    ControlFlow::Continue(Running {
        slot,
        task,
        departure: Some(departure),
    })
}

/// Says on `span` how the call ended.
async fn recorded(work: Work, departure: Arc<Departure>, span: Span) -> Result<Reply, Error> {
    let result = work.await;
    let (status, outcome) = match &result {
        Ok(reply) => (Some(reply.status), Outcome::Accepted),
        Err(error) => (error.status(), error.outcome()),
    };
    span.record("attempts", departure.attempts());
    span.record("status", status.map(|status| status.as_u16()));
    span.record("outcome", tracing::field::display(outcome));
    result
}

struct Running {
    slot: Arc<Mutex<Option<Work>>>,
    task: JoinHandle<Option<Result<Reply, Error>>>,
    /// `None` once the caller has the result.
    departure: Option<Arc<Departure>>,
}

impl Running {
    async fn result(&mut self) -> Result<Reply, Error> {
        let joined = (&mut self.task).await;
        self.departure = None;
        match joined.map_err(JoinError::try_into_panic) {
            Ok(Some(result)) => result,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Ok(None) | Err(Err(_)) => {
                let error = Error::new(ErrorKind::Transport, "the tokio runtime shut down");
                Err(error.with_outcome(Outcome::Unknown))
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if (self.departure.take()).is_some_and(|departure| !departure.caller_left()) {
            let work = lock(&self.slot).take();
            drop(work);
            self.task.abort();
        }
    }
}
