//! Cancels until it is certain that nothing rests.

use std::{collections::HashSet, time::Duration};

use nexusgen_client::{BoxFuture, Error, ErrorKind, Outcome, Request, limit::Ticket};
use tokio::time::{Instant, sleep, timeout_at};

use crate::{
    Exchange, Operations,
    orders::{indexer_lag, pauses, reported},
    route::market_query,
};

/// Long enough for an order to time out, be looked for, and have its signature expire.
const TIME_LIMIT: Duration = Duration::from_secs(90);
/// The cancel-alls that are sent even if reads are too far behind ever to confirm one.
const LEAST_ROUNDS: usize = 3;

/// Cancels all orders again and again, until none rests and no earlier one can still arrive.
#[derive(Debug)]
#[must_use = "a call does nothing until it is awaited"]
pub struct CancelUntilEmpty {
    exchange: Exchange,
    market: Option<String>,
}

/// What the rounds so far have shown.
struct Progress {
    /// Only orders made before this are waited for.
    ticket: Ticket,
    /// Since when none of those could arrive any more.
    quiet_since: Option<Instant>,
    /// The `client_id`s of the orders that were cancelled.
    cancelled: HashSet<String>,
    lag: Duration,
}

impl CancelUntilEmpty {
    /// What a generated client's `cancel_until_empty` calls.
    pub fn new(exchange: &Exchange) -> Self {
        Self {
            exchange: exchange.clone(),
            market: None,
        }
    }

    /// Leaves other markets alone.
    pub fn market_id(mut self, market: &str) -> Self {
        self.market = Some(market.to_owned());
        self
    }

    async fn run(self) -> Result<(), Error> {
        let deadline = Instant::now() + TIME_LIMIT;
        let mut progress = Progress {
            ticket: Ticket::next(),
            quiet_since: None,
            cancelled: HashSet::new(),
            lag: Duration::ZERO,
        };
        let mut why = "the exchange did not answer".to_owned();
        for (round, pause) in (1..).zip(pauses()) {
            why = match timeout_at(deadline, self.round(&mut progress)).await {
                Ok(Ok(None)) => {
                    // It has outlasted them, so no later cancel-all need report them.
                    let subaccount = self.exchange.gateway().keyring.subaccount;
                    let arrivals = &self.exchange.cancel_alls().arrivals;
                    arrivals.take_untold(progress.ticket, subaccount, self.market.as_deref());
                    return Ok(());
                }
                Ok(Ok(Some(doubt))) => doubt,
                Ok(Err(error)) if is_final(&error) => return Err(error),
                Ok(Err(error)) => error.to_string(),
                Err(_) => break,
            };
            let is_hopeless = round >= LEAST_ROUNDS && progress.lag > TIME_LIMIT;
            if is_hopeless || Instant::now() + pause >= deadline {
                break;
            }
            sleep(pause).await;
        }
        let error = Error::new(
            ErrorKind::OrderMayRest,
            format_args!("orders may still rest: {why}"),
        );
        Err(error.with_outcome(Outcome::Unknown))
    }

    /// Cancels and reads once. Returns why an order may rest all the same.
    async fn round(&self, progress: &mut Progress) -> Result<Option<String>, Error> {
        let (exchange, market) = (&self.exchange, self.market.as_deref());
        let operations = exchange.operations();
        let cancel_all = Operations::require(operations.cancel_all, "cancels all orders")?;
        let open_orders = Operations::require(operations.open_orders, "lists the open orders")?;

        let subaccount = exchange.gateway().keyring.subaccount;
        let arrivals = &exchange.cancel_alls().arrivals;
        let expects_any = |progress: &Progress| {
            arrivals.expects_any(progress.ticket, subaccount, market, &progress.cancelled)
        };
        if !expects_any(progress) {
            progress.quiet_since.get_or_insert_with(Instant::now);
        }
        let query = market.map(market_query).unwrap_or_default();
        let cancelled = exchange
            .cancel_all_unconfirmed(Request {
                query,
                ..Request::new(cancel_all)
            })
            .await?;
        let cancelled = reported(&cancelled.body).into_iter().flatten();
        (progress.cancelled).extend(cancelled.filter_map(|order| order.client_id()));
        // One may have been written just before the first cancel-all began to withhold them.
        progress.quiet_since = progress.quiet_since.filter(|_| !expects_any(progress));
        let Some(quiet_since) = progress.quiet_since else {
            return Ok(Some("an earlier order may still arrive".into()));
        };

        if subaccount.is_some() {
            let why = "all orders were cancelled, but a subaccount's open orders cannot be read to confirm that";
            return Err(Error::new(ErrorKind::OrderMayRest, why).with_outcome(Outcome::Unknown));
        }
        let quiet_for = quiet_since.elapsed();
        let reply = exchange.call(Request::new(open_orders)).await?;
        progress.lag = indexer_lag(&reply).unwrap_or_default();
        let is_list = reply.body.trim_ascii_start().starts_with(b"[");
        let Some(mut open) = reported(&reply.body).filter(|_| is_list) else {
            return Ok(Some("the list of open orders cannot be read".into()));
        };
        open.retain(|order| (market.zip(order.market())).is_none_or(|(ours, its)| ours == its));
        Ok(match open.len() {
            _ if progress.lag > quiet_for => Some(format!(
                "reads are {:?} behind, so they cannot confirm the cancel",
                progress.lag
            )),
            0 => None,
            count => Some(format!("{count} are listed as open")),
        })
    }
}

/// Whether another round would fail in the same way.
fn is_final(error: &Error) -> bool {
    let is_refusal = |status| matches!(status, 400..500) && !matches!(status, 408 | 429);
    matches!(
        error.kind(),
        ErrorKind::Invalid | ErrorKind::Credentials | ErrorKind::OrderMayRest
    ) || error
        .status()
        .is_some_and(|status| is_refusal(status.as_u16()))
}

impl IntoFuture for CancelUntilEmpty {
    type Output = Result<(), Error>;
    type IntoFuture = BoxFuture<Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
