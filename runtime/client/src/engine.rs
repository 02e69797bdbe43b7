//! The untyped client behind every generated one.

use std::{sync::Arc, time::Duration};

use crate::{
    BoxFuture, Bucket, BucketSnapshot, Error, Operation, Request,
    call::{Call, RawCall, Reply},
    seams::Dispatch,
    task,
};

/// Paces, signs, sends and retries calls. Clones share budgets, keys and connections.
#[derive(Clone, Debug)]
pub struct Engine(pub(crate) Arc<dyn Dispatch>);

impl Engine {
    /// An engine for the API that `dispatch` serves.
    pub fn new(dispatch: Arc<dyn Dispatch>) -> Self {
        Self(dispatch)
    }

    /// Makes a call. Only a 2xx answer is `Ok`. The call takes its place in line when first polled, and from then on
    /// runs until it ends or is dropped.
    pub fn execute(self, request: Request) -> BoxFuture<Result<Reply, Error>> {
        task::run(request, |request| self.0.start(request))
    }

    /// How long `request` would wait for budget if it were made now, leaving aside round trips.
    pub fn expected_wait(&self, request: &Request) -> Duration {
        self.0.expected_wait(request)
    }

    /// The state of one bucket.
    pub fn budget(&self, bucket: impl Into<Bucket>) -> BucketSnapshot {
        self.0.budget(bucket.into())
    }

    /// A call of a route that the document lacks. It is paced, signed and retried as `operation` says.
    pub fn call(&self, operation: &'static Operation) -> RawCall {
        RawCall(Call::new(self, operation))
    }
}
