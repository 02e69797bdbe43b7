//! The calls of an API that needs nothing of its own: tokens as they are, and the limits that the user sets.

use std::{borrow::Cow, sync::Arc, time::Duration};

use nexusgen_limit::{InFlight, Limiter, Permit, Place, Quota, Rank, Snapshot};
use reqwest::{
    StatusCode,
    header::{AUTHORIZATION, HeaderMap},
};
use tokio::time::Instant;

use crate::{
    Api, Bucket, Credentials, Error, ErrorKind, Request, Scheme,
    call::Reply,
    credentials::{Tokens, choose},
    departure::Departure,
    http::connections_per_bucket,
    refusal::Refusal,
    seams::{Authorizer, Dispatch, Pacer, Throttle},
    send_loop::Outgoing,
    sender::Sender,
    settings::Settings,
    task::Started,
    transport::Pool,
};

const MAX_IN_FLIGHT: u32 = 200;

#[derive(Debug)]
pub(crate) struct General {
    sender: Sender,
    tokens: Tokens,
    /// By [`Bucket`].
    limiters: [Limiter; Bucket::ALL.len()],
}

impl General {
    pub fn new(api: Api, settings: Settings, credentials: Vec<Credentials>) -> Result<Self, Error> {
        let default = connections_per_bucket().min(MAX_IN_FLIGHT);
        let in_flight = InFlight::AtMost(settings.max_in_flight.unwrap_or(default));
        let limiters = Bucket::ALL.map(|bucket| {
            let quota = settings.limit(bucket).map_or(Quota::Unknown, Quota::Rate);
            Limiter::new(quota).with_in_flight(in_flight)
        });
        let sender = settings.into_sender()?;
        if !credentials.is_empty() {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        Ok(Self {
            sender,
            tokens: Tokens::new(credentials, api)?,
            limiters,
        })
    }

    fn limiter(&self, bucket: Bucket) -> &Limiter {
        &self.limiters[bucket as usize]
    }

    async fn call(
        &self,
        request: &Request,
        place: Place,
        departure: &Arc<Departure>,
    ) -> Result<Reply, Error> {
        let (operation, own) = (request.operation, &request.headers);
        let meets = |scheme| self.tokens.meets(scheme, own);
        // A call's own credential comes before the client's.
        let rank = |scheme| u8::from(!Tokens::is_in(own, scheme));
        let schemes = choose(operation, meets, rank, |_| None)?;
        if !schemes.is_empty() || own.contains_key(AUTHORIZATION) {
            self.sender.require_privacy(ErrorKind::Credentials)?;
        }
        let outgoing = Outgoing {
            request,
            sender: &self.sender,
            place,
            departure,
            pool: Pool::Main,
            repeatable: operation.method.is_read(),
            pacer: OneBucket(self.limiter(operation.bucket), request.weight),
            authorizer: WithTokens(&self.tokens, schemes, own),
        };
        outgoing.send().await
    }
}

impl Dispatch for General {
    fn start(self: Arc<Self>, request: Request) -> Started {
        let place = Place::last(rank(&request));
        let departure = self.sender.departure(&request, None, None);
        Started {
            departure: departure.clone(),
            work: Box::pin(async move { self.call(&request, place, &departure).await }),
        }
    }

    fn expected_wait(&self, request: &Request) -> Duration {
        (self.limiter(request.operation.bucket)).expected_wait(request.weight, rank(request))
    }

    fn budget(&self, bucket: Bucket) -> Snapshot {
        self.limiter(bucket).snapshot()
    }
}

fn rank(request: &Request) -> Rank {
    match request.weight {
        0 => Rank::Free,
        _ => Rank::Normal,
    }
}

/// A call's limiter and its weight.
struct OneBucket<'a>(&'a Limiter, u32);

impl Pacer for OneBucket<'_> {
    async fn admit(&self, place: Place, deadline: Instant) -> Option<Vec<Permit>> {
        Some(vec![self.0.acquire_by(self.1, place, deadline).await?])
    }

    fn settle(&self, permits: Vec<Permit>, _: StatusCode, _: &HeaderMap) {
        for permit in permits {
            permit.settle(None);
        }
    }

    fn throttle(&self, permits: Vec<Permit>, refusal: &Refusal, _: &HeaderMap) -> Option<Throttle> {
        for permit in permits {
            permit.refused(refusal.pause());
        }
        Some(Throttle {
            bucket: None,
            queued: self.1 > 0,
        })
    }
}

/// The client's tokens, the schemes that a call uses, and the call's own headers.
struct WithTokens<'a>(&'a Tokens, &'static [Scheme], &'a HeaderMap);

impl Authorizer for WithTokens<'_> {
    type Turn = ();

    async fn turn(&self, _: Place, _: Instant) -> Option<()> {
        Some(())
    }

    async fn sign(&self, (): &mut (), http: &mut reqwest::Request) -> Result<(), Error> {
        self.0.attach(self.1, http)
    }

    fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.0.secrets(self.1, self.2)
    }
}
