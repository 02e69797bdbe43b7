//! What the answer to a batch means for each of its orders.

use std::time::SystemTime;

use nexusgen_client::{
    Error, ErrorKind, Outcome, Response, StatusCode,
    call::Reply,
    send::{Attempted, Failure, Refusal},
};
use serde::Deserialize;
use serde_json::value::RawValue;

pub(super) enum Verdict {
    Attempted(Attempted),
    /// The batch was not written, because of another order in it.
    WaitAgain,
    /// The batch was refused as a whole, perhaps because of another order in it.
    GoAlone(Error),
}

/// One verdict for each of `orders`, in order.
pub(super) fn verdicts(attempted: Attempted, orders: usize, now: SystemTime) -> Vec<Verdict> {
    let each = |verdict: &dyn Fn() -> Verdict| Vec::from_iter((0..orders).map(|_| verdict()));
    let reply = match attempted {
        attempted if orders == 1 => return vec![Verdict::Attempted(attempted)],
        Ok(reply) => reply,
        Err((error, _)) if error.status().is_some_and(may_be_one_orders_fault) => {
            return each(&|| Verdict::GoAlone(error.clone()));
        }
        Err(failed) => return each(&|| Verdict::Attempted(Err(failed.clone()))),
    };
    match serde_json::from_slice::<Vec<&RawValue>>(&reply.body) {
        Ok(entries) if entries.len() == orders => (entries.into_iter())
            .map(|entry| entry_result(&reply, entry, now).map_err(|error| (error, Failure::Final)))
            .map(Verdict::Attempted)
            .collect(),
        // With an entry missing, there is no telling which is whose.
        _ => {
            let why = format!("a batch of {orders} orders was not answered with as many results");
            let error = Error::new(ErrorKind::Decode, why).with_outcome(Outcome::Unknown);
            each(&|| Verdict::Attempted(Err((error.clone(), Failure::Final))))
        }
    }
}

fn may_be_one_orders_fault(status: StatusCode) -> bool {
    matches!(status.as_u16(), 400 | 413 | 422)
}

/// One entry of a batch's reply, as the reply that its order would have had alone.
fn entry_result(batch: &Reply, entry: &RawValue, now: SystemTime) -> Result<Reply, Error> {
    #[derive(Deserialize)]
    struct Entry<'a> {
        outcome: &'a str,
    }
    let reply = Response {
        status: batch.status,
        headers: batch.headers.clone(),
        body: batch.body.slice_ref(entry.get().as_bytes()),
    };
    let outcome = serde_json::from_str(entry.get()).map(|Entry { outcome }| outcome);
    if matches!(outcome, Ok("ok")) {
        return Ok(reply);
    }
    let refusal = Refusal::read(&reply, now);
    // An order that was placed before may have filled.
    let is_refused =
        matches!(outcome, Ok("err")) && refusal.code.as_deref() != Some("DuplicateClientId");
    let said = refusal.describe(&reply, std::iter::empty::<&str>(), now);
    let error = Error::new(
        ErrorKind::Status,
        format_args!("not placed by its batch, {said}"),
    );
    let outcome = if is_refused {
        Outcome::Refused
    } else {
        Outcome::Unknown
    };
    Err(error.with_outcome(outcome).with_reply(reply, refusal.code))
}
