//! What an API supplies to the send loop.

use std::{
    borrow::Cow,
    fmt::Debug,
    sync::Arc,
    time::{Duration, SystemTime},
};

use nexusgen_limit::{Permit, Place, Snapshot};
use reqwest::{StatusCode, header::HeaderMap};
use tokio::time::Instant;

use crate::{
    Bucket, Error, Request, base_url::BaseUrl, call::Reply, refusal::Refusal, task::Started,
};

/// Finds one call its budget, and reads limits from its replies.
pub trait Pacer: Sync {
    /// Waits for a permit from each bucket that the call is charged to, or gives `None` at `deadline`.
    fn admit(
        &self,
        place: Place,
        deadline: Instant,
    ) -> impl Future<Output = Option<Vec<Permit>>> + Send;

    /// The server answered with anything but a 429.
    fn settle(&self, permits: Vec<Permit>, status: StatusCode, headers: &HeaderMap);

    /// Reads an answer outside 2xx, and with it how long to leave the server alone.
    fn read(&self, reply: &Reply, now: SystemTime) -> Refusal {
        Refusal::read(reply, now)
    }

    /// The server answered 429. `None` means that this is a cap, which waiting will not refill.
    fn throttle(
        &self,
        permits: Vec<Permit>,
        refusal: &Refusal,
        headers: &HeaderMap,
    ) -> Option<Throttle>;
}

/// What a [`Pacer`] made of a 429.
#[derive(Clone, Copy, Debug)]
pub struct Throttle {
    /// The bucket that was empty, if the server said.
    pub bucket: Option<Bucket>,
    /// Whether [`Pacer::admit`] will keep the next attempt back until the pause is over.
    pub queued: bool,
}

/// Puts one call's credentials on each of its attempts.
pub trait Authorizer: Sync {
    /// The right to sign one attempt. It is dropped when the answer comes.
    type Turn: Send;

    /// Waits for that right, or gives `None` at `deadline`.
    fn turn(
        &self,
        place: Place,
        deadline: Instant,
    ) -> impl Future<Output = Option<Self::Turn>> + Send;

    /// Adds credentials to an attempt that is about to leave.
    fn sign(
        &self,
        turn: &mut Self::Turn,
        http: &mut reqwest::Request,
    ) -> impl Future<Output = Result<(), Error>> + Send;

    /// The server has answered the attempt, with anything but a 401.
    fn answered(&self, _turn: Self::Turn) {}

    /// The server has answered the attempt with a 401.
    fn rejected(&self, _turn: Self::Turn) -> Rejection {
        Rejection::Final { hint: None }
    }

    /// What travels as it is and must be struck out if a server echoes it.
    fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>>;
}

/// What an [`Authorizer`] made of a 401.
#[derive(Clone, Debug)]
pub enum Rejection {
    /// It says nothing of the credential, and an attempt that is signed afresh may do.
    SignAgain,
    /// The credential was not accepted.
    Final {
        /// What the error should add: which credential it was, or what to check.
        hint: Option<String>,
    },
}

/// One API's calls, from a checked request to its result. It is what an [`Engine`](crate::Engine) runs on.
pub trait Dispatch: Debug + Send + Sync + 'static {
    /// Checks a request and gives it its place in line.
    fn start(self: Arc<Self>, request: Box<Request>) -> Started;

    /// How long `request` would wait for budget if it were made now.
    fn expected_wait(&self, request: &Request) -> Duration;

    /// Where its calls go.
    fn base(&self) -> &BaseUrl;

    /// The state of one bucket.
    fn budget(&self, bucket: Bucket) -> Snapshot;
}
