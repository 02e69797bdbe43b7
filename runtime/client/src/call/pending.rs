//! The futures of a call.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::{Reply, Undecodable};
use crate::{BoxFuture, Error, Operation, Response};

/// A call on its way to a decoded body. It is `Send` and `'static`.
#[must_use = "a call does nothing until it is awaited"]
pub struct Pending<T> {
    pub(super) operation: &'static Operation,
    pub(super) execution: BoxFuture<Result<Reply, Error>>,
    pub(super) decode: fn(&Reply) -> Result<T, Undecodable>,
}

impl<T> Pending<T> {
    fn poll_response(&mut self, cx: &mut Context<'_>) -> Poll<Result<Response<T>, Error>> {
        let reply = ready!(self.execution.as_mut().poll(cx))?;
        Poll::Ready(match (self.decode)(&reply) {
            Ok(body) => Ok(Response {
                status: reply.status,
                headers: reply.headers,
                body,
            }),
            Err(why) => Err(Error::decode(self.operation, reply, why)),
        })
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_response(cx).map_ok(|response| response.body)
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pending").field(&self.operation.id).finish()
    }
}

/// The call `C` on its way to a [`Response`]: status, headers and decoded body.
#[must_use = "a call does nothing until it is awaited"]
pub struct WithResponse<C: IntoFuture>(C::IntoFuture);

impl<C: IntoFuture> WithResponse<C> {
    /// Wraps a call.
    pub fn new(call: C) -> Self {
        Self(call.into_future())
    }
}

impl<T, C: IntoFuture<IntoFuture = Pending<T>>> Future for WithResponse<C> {
    type Output = Result<Response<T>, Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.get_mut().0.poll_response(cx)
    }
}

impl<C: IntoFuture<IntoFuture: fmt::Debug>> fmt::Debug for WithResponse<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WithResponse").field(&self.0).finish()
    }
}
