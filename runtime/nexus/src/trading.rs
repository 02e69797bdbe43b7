//! The calls that need more than the send loop: orders, and the cancel-alls that they must not outlive.

use std::{future::poll_fn, pin::pin, sync::Arc, task::Poll, time::Duration};

use futures_util::future::{Either, FusedFuture, FutureExt, join_all, select};
use nexusgen_client::{
    Error, ErrorKind, Outcome, Request, StatusCode,
    call::Reply,
    limit::Ticket,
    send::{Departure, Started},
};

use crate::{
    Operations,
    batcher::Batcher,
    cancel_all::{CancelAll, CancelAlls, Missed, WatchedOrder, superseded},
    gateway::Gateway,
    route::market_query,
    settle::identify,
};

/// Cleaning up must go on however little the user's own calls are willing to wait.
const CLEAN_UP_WAIT: Duration = Duration::from_secs(60);

/// Whether a cancel-all, once answered, waits for the earlier orders whose callers have gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Confirm {
    Yes,
    No,
}

pub(crate) struct Trading {
    pub gateway: Arc<Gateway>,
    pub cancel_alls: Arc<CancelAlls>,
    pub batcher: Option<Arc<Batcher>>,
}

impl Trading {
    pub fn start_cancel_all(
        self: Arc<Self>,
        request: Box<Request>,
        ticket: Ticket,
        confirm: Confirm,
    ) -> Started {
        let departure = self.gateway.departure(&request, None);
        let kept = departure.clone();
        let work = async move {
            // It does the work of the cancels that wait before it.
            let mut call = self.gateway.prepare(&request, ticket.ahead(), &departure)?;
            let subaccount = self.gateway.keyring.subaccount;
            let cancel_all = CancelAll::begin(&self.cancel_alls, subaccount, &request, ticket);
            call.authorizer.signed = Some(&cancel_all.signed);
            let reply = call.send().await?;
            cancel_all.answered(&reply.body);
            if confirm == Confirm::No {
                return Ok(reply);
            }
            match cancel_all.confirm().await {
                Ok(()) => Ok(reply),
                Err(error) => Err(error.with_reply(reply, None)),
            }
        };
        Started {
            work: Box::pin(work),
            departure: kept,
        }
    }

    pub fn start_order(self: Arc<Self>, mut request: Box<Request>, ticket: Ticket) -> Started {
        if request.settles {
            identify(&mut request);
        }
        let subaccount = self.gateway.keyring.subaccount;
        let order = WatchedOrder::new(&self.cancel_alls, subaccount, request, ticket);
        let departure = self.gateway.departure(&order.request, Some(order.clone()));
        let kept = departure.clone();
        let work = async move {
            let mut unfinished = Unfinished(Some(&order));
            let mut result = match order.request.settles {
                true => Box::pin(self.place_and_settle(&order, &departure)).await,
                false => self.place(&order, &departure).await,
            };
            if let Ok(reply) = &result
                && order.is_covered()
                && let Err(error) = Box::pin(self.cancel_missed(&order, reply)).await
            {
                result = Err(error.with_reply(reply.clone(), None));
            }
            let is_placed =
                |it: &&Error| matches!(it.outcome(), Outcome::Unknown | Outcome::Accepted);
            unfinished.0.take();
            order.finish(result.as_ref().err().filter(is_placed));
            result
        };
        Started {
            work: Box::pin(work),
            departure: kept,
        }
    }

    /// Sends an order, unless a cancel-all comes first.
    pub async fn place(
        &self,
        order: &Arc<WatchedOrder>,
        departure: &Arc<Departure>,
    ) -> Result<Reply, Error> {
        let mut call = (self.gateway).prepare(&order.request, order.ticket, departure)?;
        call.authorizer.signed = Some(&order.signed);
        let is_resent = || self.cancel_alls.in_doubt.has(&order.request);
        let batcher = (self.batcher.as_ref())
            .filter(|it| order.request.timeout.is_none() && it.takes(&call) && !is_resent());
        let sending = pin!(match batcher {
            Some(batcher) => Either::Left(Box::pin(batcher.send(&call, order))),
            None => Either::Right(call.send()),
        });
        let mut covered = None;
        let withheld = poll_fn(|cx| {
            if departure.is_admitted() {
                return Poll::Pending;
            }
            let covered = covered.get_or_insert_with(|| Box::pin(order.covered().fuse()));
            _ = covered.as_mut().poll(cx);
            match covered.is_terminated() && departure.withhold() {
                true => Poll::Ready(Err(superseded())),
                false => Poll::Pending,
            }
        });
        let (result, _) = select(sending, withheld).await.factor_first();
        result.map_err(|error| {
            // Those are what would have been tried again.
            let was_turned_away = error.outcome() == Outcome::NeverSent
                || error.kind() == ErrorKind::RateLimited
                || error.status() == Some(StatusCode::UNAUTHORIZED);
            if was_turned_away && order.is_covered() {
                superseded().with_outcome(match departure.was_ever_written() {
                    true => Outcome::Refused,
                    false => Outcome::NeverSent,
                })
            } else if error.status() == Some(StatusCode::CONFLICT) {
                // The order exists already, and may have filled.
                error.with_outcome(Outcome::Unknown)
            } else {
                error
            }
        })
    }

    /// Cancels whatever of an order reached the server after a cancel-all that was made later.
    async fn cancel_missed(&self, order: &WatchedOrder, reply: &Reply) -> Result<(), Error> {
        let may_rest = |why: &str| {
            let why = format!("it arrived after a later cancel-all and may still rest: {why}");
            Error::new(ErrorKind::OrderMayRest, why).with_outcome(Outcome::Accepted)
        };
        let missed = order.missed(&reply.body).await;
        let missed = missed.ok_or_else(|| may_rest("its reply does not say which order it is"))?;
        let results = join_all(missed.iter().map(|missed| self.cancel(missed))).await;
        let failures =
            (missed.iter().zip(results)).filter_map(|(Missed { id, market }, result)| {
                let error = result.err()?;
                (error.status() != Some(StatusCode::NOT_FOUND))
                    .then(|| format!("order {id} in {market} could not be cancelled: {error}"))
            });
        match Vec::from_iter(failures).join("; ") {
            failures if failures.is_empty() => Ok(()),
            failures => Err(may_rest(&failures)),
        }
    }

    async fn cancel(&self, Missed { id, market }: &Missed) -> Result<Reply, Error> {
        let operation = self.gateway.api.operations.cancel_order;
        let operation = Operations::require(operation, "cancels an order by id")?;
        let (list, _) = operation.path.rsplit_once('{').unwrap_or_default();
        let request = Request {
            path: format!("{list}{id}"),
            query: market_query(market),
            max_wait: Some(CLEAN_UP_WAIT),
            ..Request::new(operation)
        };
        self.gateway.clone().call(request).await
    }
}

/// Tells a cancel-all that waits for an order that no answer will come, if the order's runtime shuts down under it.
struct Unfinished<'a>(Option<&'a WatchedOrder>);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        if let Some(order) = self.0 {
            order.abandon();
        }
    }
}
