//! The checks to make before the first order.

use std::time::{Duration, SystemTime};

use nexusgen_client::{Error, ErrorKind, Request, call::Reply};

use crate::{Exchange, Operations, Tier, orders::indexer_lag};

/// Signatures are good for 30 s, and a slow network needs most of that.
pub(crate) const MAX_SKEW: Duration = Duration::from_secs(5);
/// With reads further behind, an order in doubt could seldom be found in time.
const MAX_LAG: Duration = Duration::from_secs(5);

/// What a client found out about an exchange that is fit to trade on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preflight {
    /// How far at least the two clocks are apart, if the server gave its `Date`. That has whole seconds only.
    pub clock_skew: Option<Duration>,
    /// How far reads are behind the matching engine, if the server said.
    pub indexer_lag: Option<Duration>,
    /// The version of the API that the client asked for, and was served.
    pub api_version: &'static str,
    /// The account's tier.
    pub tier: Tier,
}

impl Preflight {
    /// What a generated client's `preflight` calls. The server refuses an unsupported version by itself, with a 426.
    pub async fn run(exchange: &Exchange) -> Result<Self, Error> {
        let (operations, clock) = (exchange.operations(), exchange.sender().clock());
        let (mut skews, mut lags) = (Vec::new(), Vec::new());
        for operation in [operations.rate_limit_status, operations.open_orders] {
            let operation = Operations::require(operation, "reads the limits or the open orders")?;
            let asked_at = clock();
            let reply = exchange.call(Request::new(operation)).await?;
            skews.extend(skew(&reply, asked_at, clock()));
            lags.extend(indexer_lag(&reply));
        }
        let report = Self {
            clock_skew: skews.into_iter().max(),
            indexer_lag: lags.into_iter().max(),
            api_version: exchange.gateway().api.version,
            tier: exchange.tier(),
        };
        let problems = [
            (report.clock_skew.filter(|skew| *skew > MAX_SKEW))
                .map(|skew| format!("this machine's clock is {skew:.0?} from the server's")),
            (report.indexer_lag.filter(|lag| *lag > MAX_LAG))
                .map(|lag| format!("reads are {lag:.0?} behind the matching engine")),
            (exchange.fleet_error()).map(|error| format!("the shared budget is cut off: {error}")),
        ];
        match Vec::from_iter(problems.into_iter().flatten()).join("; ") {
            problems if problems.is_empty() => Ok(report),
            problems => Err(Error::new(
                ErrorKind::Invalid,
                format_args!("it is not safe to trade: {problems}"),
            )),
        }
    }
}

/// How far the second that `Date` names lies outside the call, so that a slow reply is not taken for a wrong clock.
fn skew(reply: &Reply, asked_at: SystemTime, answered_at: SystemTime) -> Option<Duration> {
    let date = httpdate::parse_http_date(reply.header("date")?).ok()?;
    let behind = asked_at.duration_since(date + Duration::from_secs(1));
    Some(
        date.duration_since(answered_at)
            .or(behind)
            .unwrap_or_default(),
    )
}
