//! What can go wrong with a request, and which request it strikes.

use std::collections::VecDeque;
use std::time::Duration;

use hyper::StatusCode;
use hyper::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::routes;

/// Stands for every operation where an operation id is asked for.
pub const ANY_OPERATION: &str = "*";

/// One thing going wrong with one request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The connection is reset and the request is not processed.
    ResetBefore,
    /// The request is processed, then the connection is reset.
    ResetAfter,
    /// The request is processed this much later, even if the client has given up by then.
    StallBefore(Duration),
    /// The request is processed and its reply comes this much later.
    StallAfter(Duration),
    /// The request is processed and its reply waits for [`Sandbox::release`](crate::Sandbox::release).
    Hold,
    /// The request is processed and the connection closes halfway through the reply's body.
    CutBody,
    /// An HTML 502 from the edge; the request is not processed.
    BadGatewayBefore,
    /// The request is processed, then the edge answers with an HTML 502.
    BadGatewayAfter,
    /// The true reply, with nonsense in its rate-limit and date headers.
    GarbageHeaders,
    /// The request is processed and the answer is not HTTP.
    NotHttp,
    /// A 307 to `/redirected` on this sandbox, which the ledger shows if it is followed. Not processed.
    Redirect,
    /// The true reply, padded with this many spaces and with no length declared.
    Oversized(usize),
    /// The request is processed, then [`Sandbox::restart`](crate::Sandbox::restart) with this downtime.
    Restart(Duration),
    /// This reply instead; the request is not processed.
    Reply {
        /// The status code.
        status: u16,
        /// Names and values. The content type is JSON unless one is given.
        headers: Vec<(String, String)>,
        /// The body, as sent.
        body: String,
    },
}

impl Fault {
    /// A [`Fault::Reply`].
    pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<String>) -> Self {
        let headers = headers
            .iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        Self::Reply {
            status,
            headers,
            body: body.into(),
        }
    }

    /// Whether the gateway still processes the request.
    pub(crate) fn lets_through(&self) -> bool {
        !matches!(
            self,
            Self::ResetBefore | Self::BadGatewayBefore | Self::Redirect | Self::Reply { .. }
        )
    }

    /// Refuses a fault that could never strike, or never be sent.
    pub(crate) fn check(&self, operation: &str) -> Result<(), String> {
        if operation != ANY_OPERATION && !routes::exists(operation) {
            return Err(format!("no operation has the id `{operation}`"));
        }
        if let Self::Reply {
            status, headers, ..
        } = self
        {
            if *status < 200 || StatusCode::from_u16(*status).is_err() {
                return Err(format!("{status} is not the status of a reply"));
            }
            for (name, value) in headers {
                if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                    return Err(format!("{name:?}: {value:?} is not a header"));
                }
            }
        }
        Ok(())
    }
}

/// A fault that strikes a share of the requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RandomFault {
    /// An operation id, or [`ANY_OPERATION`].
    pub operation: String,
    /// What happens.
    pub fault: Fault,
    /// The chance for each request, from 0 to 1.
    pub probability: f64,
}

impl RandomFault {
    /// Resets, half-second stalls, cut bodies, 502s and garbage, on about this share of all requests.
    pub fn mix(share: f64) -> Vec<Self> {
        let stall = Duration::from_millis(500);
        let faults = [
            Fault::ResetBefore,
            Fault::ResetAfter,
            Fault::StallBefore(stall),
            Fault::StallAfter(stall),
            Fault::CutBody,
            Fault::BadGatewayBefore,
            Fault::BadGatewayAfter,
            Fault::GarbageHeaders,
            Fault::NotHttp,
        ];
        let probability = share / faults.len() as f64;
        faults
            .map(|fault| Self {
                operation: ANY_OPERATION.to_owned(),
                fault,
                probability,
            })
            .into()
    }
}

/// Faults waiting for the next request of an operation.
#[derive(Default)]
pub(crate) struct Script(VecDeque<(String, Fault)>);

impl Script {
    pub fn push(&mut self, operation: String, fault: Fault) {
        self.0.push_back((operation, fault));
    }

    /// The first scripted fault for this operation, or else a random one.
    pub fn next(
        &mut self,
        operation: &str,
        random: &[RandomFault],
        rng: &mut fastrand::Rng,
    ) -> Option<Fault> {
        let covers = |wanted: &str| wanted == ANY_OPERATION || wanted == operation;
        if let Some(index) = self.0.iter().position(|(wanted, _)| covers(wanted)) {
            return self.0.remove(index).map(|(_, fault)| fault);
        }
        let strikes =
            |random: &&RandomFault| covers(&random.operation) && rng.f64() < random.probability;
        random
            .iter()
            .find(strikes)
            .map(|random| random.fault.clone())
    }
}
