//! Finds out what became of a placement or an amend whose answer was lost.
//!
//! It is first sent again, which cannot double it: the exchange knows a placement by its `client_id`, and an order can be
//! replaced only once. Where that gives no answer, it is looked for. Reads may lag, so only what they show counts, and
//! never what they lack.

mod search;

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use nexusgen_client::{
    Error, ErrorKind, Outcome, Request, StatusCode,
    call::Reply,
    send::{Departure, Guard},
};
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep, timeout_at};
use uuid::Uuid;

use self::search::Sought;
use crate::{
    arrivals::SIGNATURE_LIFE, cancel_all::WatchedOrder, orders::pauses, route::Route,
    trading::Trading,
};

/// How long after a call it may be sent again. Nexus does not say for how long it remembers a `client_id`.
const RESEND_TIME: Duration = Duration::from_secs(10);
/// How long it is then looked for.
const SEARCH_TIME: Duration = Duration::from_secs(10);

/// Gives a placement a `client_id` if it has none.
pub(crate) fn identify(request: &mut Request) {
    let body = request.body.as_deref().unwrap_or_default();
    if Route::of(request.operation) == Route::PLACE_ORDER
        && let Ok(mut order) = serde_json::from_slice::<Map<String, Value>>(body)
        && order.get("client_id").is_none_or(Value::is_null)
    {
        order.insert("client_id".into(), Uuid::new_v4().to_string().into());
        request.body = Some(Value::from(order).to_string().into());
    }
}

/// Lets an order be written again only while it could be written for the first time: within its `max_wait`, with its
/// caller waiting, and before any cancel-all that covers it.
struct Resend {
    first: Arc<Departure>,
    window: Arc<Departure>,
}

impl Guard for Resend {
    fn check(&self) -> Result<(), Error> {
        self.first.check().and_then(|()| self.window.check())
    }
}

impl Trading {
    /// Sends an order, and gives a reply that holds it as the exchange does.
    pub async fn place_and_settle(
        &self,
        order: &Arc<WatchedOrder>,
        first: &Arc<Departure>,
    ) -> Result<Reply, Error> {
        let clock = self.gateway.sender.clock();
        let made_at = clock().duration_since(UNIX_EPOCH).unwrap_or_default();
        let resend = Arc::new(Resend {
            first: first.clone(),
            window: Departure::new(RESEND_TIME, clock, None),
        });
        let mut doubt = match self.place(order, first).await {
            Err(error) if matches!(error.outcome(), Outcome::Unknown | Outcome::Accepted) => error,
            known => return known,
        };
        self.cancel_alls.in_doubt.add(&order.request);

        let is_conflict = |error: &Error| error.status() == Some(StatusCode::CONFLICT);
        for pause in pauses() {
            if is_conflict(&doubt) || resend.check().is_err() {
                break;
            }
            let wait = first.time_left().min(resend.window.time_left());
            match self
                .place(order, &Departure::new(wait, clock, Some(resend.clone())))
                .await
            {
                Ok(reply) => return Ok(reply),
                Err(error) if is_conflict(&error) => doubt = error,
                // That says nothing of the first attempt.
                Err(error) if error.outcome() == Outcome::Refused => break,
                Err(_) => sleep(pause).await,
            }
        }

        let not_before = made_at.saturating_sub(SIGNATURE_LIFE);
        let Some(sought) = Sought::new(&order.request, not_before, is_conflict(&doubt)) else {
            return Err(doubt);
        };
        // Reads show the credential's own account.
        if order.subaccount.is_some() {
            return Err(unsettled(&sought, doubt));
        }
        let search = async {
            for pause in pauses() {
                if let Some(found) = sought.search(&self.gateway).await {
                    return Some(found);
                }
                sleep(pause).await;
            }
            None
        };
        let found = timeout_at(Instant::now() + SEARCH_TIME, search).await;
        found
            .ok()
            .flatten()
            .unwrap_or_else(|| Err(unsettled(&sought, doubt)))
    }
}

fn unsettled(sought: &Sought, doubt: Error) -> Error {
    let kind = match doubt.kind() {
        ErrorKind::Status => ErrorKind::Status,
        _ => ErrorKind::Transport,
    };
    let mut error = Error::new(
        kind,
        format_args!("it could not be settled; look for {sought}"),
    );
    if let Some(reply) = doubt.response() {
        error = error.with_reply(reply.clone(), doubt.code().map(String::from));
    }
    error.with_outcome(Outcome::Unknown).with_source(doubt)
}
