//! The calls of an API that has no crate of its own: the user's credentials, limits and signer, and ordinary HTTP.

mod auth;
#[cfg(feature = "signer")]
mod provider;
mod redirect;
#[cfg(feature = "signer")]
mod signer;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use nexusgen_limit::{InFlight, Limiter, Permit, Place, Quota, Rank, Snapshot};
use reqwest::{StatusCode, header::HeaderMap};
use tokio::time::Instant;

use self::auth::{Auth, Source};
#[cfg(feature = "signer")]
pub use self::signer::Signing;
use crate::{
    Api, Bucket, Credentials, Error, ErrorKind, Request,
    base_url::BaseUrl,
    call::Reply,
    departure::Departure,
    http::connections_per_bucket,
    message::FINAL_URL,
    refusal::Refusal,
    seams::{Dispatch, Pacer, Throttle},
    send_loop::Outgoing,
    sender::Sender,
    settings::Settings,
    task::Started,
    transport::Pool,
};

const MAX_IN_FLIGHT: u32 = 200;
/// Long enough for a minute's window that has just been spent to come back.
const WINDOW_MAX_WAIT: Duration = Duration::from_secs(120);
/// The pause after a 429 that names none starts at a second, and doubles this often.
const MAX_DOUBLINGS: u32 = 6;

/// The settings that only such a client has.
pub(crate) struct Options {
    pub credentials: Vec<Credentials>,
    /// In the order in which they run.
    pub sources: Vec<Box<dyn Source>>,
    pub buckets: Vec<Bucket>,
    pub max_redirects: u32,
}

pub(crate) struct General {
    sender: Sender,
    auth: Auth,
    /// A named bucket has its window, after any limit that the user has set. Any other has one limiter.
    limiters: Vec<(Bucket, Vec<Limiter>)>,
    max_redirects: u32,
}

impl General {
    /// Inline, as is `start`, so that a program whose API has a crate of its own does not compile this module.
    #[inline]
    pub fn new(api: Api, settings: Settings, options: Options) -> Result<Self, Error> {
        let default = connections_per_bucket().min(MAX_IN_FLIGHT);
        let in_flight = InFlight::AtMost(settings.max_in_flight.unwrap_or(default));
        let limiters = options.buckets.into_iter().map(|bucket| {
            let own = settings.limit(bucket).map(Quota::Rate);
            let last = match bucket {
                Bucket::Named(it) => Some(Quota::Window {
                    weight: it.weight,
                    per: it.per,
                }),
                _ => own.is_none().then_some(Quota::Unknown),
            };
            let new = |quota| Limiter::new(quota).with_in_flight(in_flight);
            (bucket, own.into_iter().chain(last).map(new).collect())
        });
        let limiters = limiters.collect();
        let sender = settings.into_sender()?;
        Ok(Self {
            auth: Auth::new(api, options.credentials, options.sources, &sender)?,
            sender,
            limiters,
            max_redirects: options.max_redirects,
        })
    }

    fn limiters(&self, bucket: Bucket) -> &[Limiter] {
        let found = self.limiters.iter().find(|(own, _)| *own == bucket);
        found.map_or(&[], |(_, limiters)| limiters)
    }

    /// Sends the request, and then each that a redirect leads to.
    async fn call(
        &self,
        mut request: Box<Request>,
        place: Place,
        departure: &Arc<Departure>,
    ) -> Result<Reply, Error> {
        let (operation, weight) = (request.operation, request.weight);
        if let Bucket::Named(window) = operation.bucket
            && weight > window.weight
        {
            let why = format!(
                "a weight of {weight} can never fit the {} bucket, which holds {}",
                window.name, window.weight
            );
            return Err(Error::new(ErrorKind::Invalid, why));
        }
        let (mut redirects, mut secrets) = (0, Vec::new());
        loop {
            let is_elsewhere = request.is_anonymous
                && !self.sender.base().is_origin_of(&self.sender.url(&request)?);
            let outgoing = Outgoing {
                request: &request,
                sender: &self.sender,
                place,
                departure,
                pool: Pool::Main,
                repeatable: operation.method.is_read(),
                pacer: OneBucket {
                    limiters: if is_elsewhere {
                        &[]
                    } else {
                        self.limiters(operation.bucket)
                    },
                    weight,
                    unexplained: AtomicU32::new(0),
                },
                authorizer: self.auth.plan(&request, &self.sender)?,
            };
            let error = match outgoing.send().await {
                Err(error) if redirects < self.max_redirects => error,
                Ok(mut reply) if request.location.is_some() => {
                    if let Ok(url) = self.sender.url(&request)?.as_str().parse() {
                        reply.headers.insert(FINAL_URL, url);
                    }
                    return Ok(reply);
                }
                result => return result,
            };
            secrets.extend(outgoing.secrets().map(String::from));
            let next = (error.response())
                .and_then(|reply| redirect::follow(&request, reply, &self.sender, &secrets));
            drop(outgoing);
            *request = next.filter(|_| departure.try_again()).ok_or(error)?;
            redirects += 1;
        }
    }
}

impl Dispatch for General {
    #[inline]
    fn start(self: Arc<Self>, request: Box<Request>) -> Started {
        let place = Place::last(rank(&request));
        let default =
            matches!(request.operation.bucket, Bucket::Named(_)).then_some(WINDOW_MAX_WAIT);
        let departure = self.sender.departure(&request, default, None);
        Started {
            departure: departure.clone(),
            work: Box::pin(async move { self.call(request, place, &departure).await }),
        }
    }

    fn expected_wait(&self, request: &Request) -> Duration {
        let limiters = self.limiters(request.operation.bucket).iter();
        (limiters
            .map(|it| it.expected_wait(request.weight, rank(request)))
            .max())
        .unwrap_or_default()
    }

    fn base(&self) -> &BaseUrl {
        self.sender.base()
    }

    fn budget(&self, bucket: Bucket) -> Snapshot {
        let snapshots = self.limiters(bucket).iter().rev().map(Limiter::snapshot);
        (snapshots.reduce(Snapshot::and)).unwrap_or_else(|| Limiter::new(Quota::Unknown).snapshot())
    }
}

impl std::fmt::Debug for General {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.sender.fmt(f)
    }
}

fn rank(request: &Request) -> Rank {
    match request.weight {
        0 => Rank::Free,
        _ => Rank::Normal,
    }
}

/// One call's way through the limiters of its bucket.
struct OneBucket<'a> {
    limiters: &'a [Limiter],
    weight: u32,
    /// Its 429s that named no pause.
    unexplained: AtomicU32,
}

impl Pacer for OneBucket<'_> {
    async fn admit(&self, place: Place, deadline: Instant) -> Option<Vec<Permit>> {
        let mut permits = Vec::with_capacity(self.limiters.len());
        for limiter in self.limiters {
            permits.push(limiter.acquire_by(self.weight, place, deadline).await?);
        }
        Some(permits)
    }

    fn settle(&self, permits: Vec<Permit>, _: StatusCode, _: &HeaderMap) {
        for permit in permits {
            permit.settle(None);
        }
    }

    fn read(&self, reply: &Reply, now: SystemTime) -> Refusal {
        let mut refusal = Refusal::read(reply, now);
        refusal.wait = refusal.retry_after.or_else(|| {
            let doublings = || self.unexplained.fetch_add(1, Relaxed).min(MAX_DOUBLINGS);
            (reply.status == StatusCode::TOO_MANY_REQUESTS)
                .then(|| Duration::from_secs(1 << doublings()))
        });
        refusal
    }

    fn throttle(&self, permits: Vec<Permit>, refusal: &Refusal, _: &HeaderMap) -> Option<Throttle> {
        let queued = self.weight > 0 && !permits.is_empty();
        for permit in permits {
            permit.refused(refusal.pause());
        }
        Some(Throttle {
            bucket: None,
            queued,
        })
    }
}
