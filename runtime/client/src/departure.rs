//! Decides, at the last moment, whether a call is written.
//!
//! Signing, connecting and a frozen process all come after the wait for budget. So the last check is made by the
//! request's body, when the connection asks for it. A connection buffers the head until then, and a body that says no
//! takes the head with it.

use std::{
    fmt::{self, Display},
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll},
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use nexusgen_limit::lock;
use tokio::time::Instant;

use crate::{Error, ErrorKind, Request, transport::Clock};

/// How long a call that does not wait for budget has to be signed and to find a connection.
const NO_WAIT_GRACE: Duration = Duration::from_secs(2);
/// What `Duration::MAX` becomes, so that deadlines do not overflow.
pub(crate) const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// An API's own say in whether a call is written. A call that has one runs to its end once written, even if dropped.
pub trait Guard: Send + Sync {
    /// Fails if the call must not be written.
    fn check(&self) -> Result<(), Error>;

    /// The call is being written, unless this fails.
    fn commit(&self) -> Result<(), Error> {
        self.check()
    }

    /// The caller has gone without the result of a call that was written.
    fn caller_left(self: Arc<Self>) {}
}

/// One call's deadline, and whether its latest attempt has been written.
pub struct Departure {
    made_at: Instant,
    max_wait: Duration,
    /// The monotonic clock does not count the time that a machine sleeps.
    write_by_wall: SystemTime,
    clock: Clock,
    guard: Option<Arc<dyn Guard>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Rises when an attempt is called off, so that its body cannot be written after all.
    attempt: u32,
    is_admitted: bool,
    /// How many attempts have had their budget, or been written as part of another request.
    begun: u32,
    is_written: bool,
    was_ever_written: bool,
    /// No attempt that is not written yet ever will be.
    is_closed: bool,
}

impl Departure {
    /// For a call that is made now.
    pub fn new(max_wait: Duration, clock: Clock, guard: Option<Arc<dyn Guard>>) -> Arc<Self> {
        let max_wait = max_wait.min(FOREVER);
        Arc::new(Self {
            made_at: Instant::now(),
            max_wait,
            write_by_wall: clock() + time_to_write(max_wait),
            clock,
            guard,
            state: Mutex::default(),
        })
    }

    /// When the call was made.
    pub fn made_at(&self) -> Instant {
        self.made_at
    }

    /// When it stops waiting for budget or a key.
    pub fn wait_until(&self) -> Instant {
        self.made_at + self.max_wait
    }

    /// When it can no longer be written.
    pub fn write_by(&self) -> Instant {
        self.made_at + time_to_write(self.max_wait)
    }

    /// What is left of its wait.
    pub fn time_left(&self) -> Duration {
        self.wait_until().saturating_duration_since(Instant::now())
    }

    /// The error of a call for which `what` in time.
    pub fn late(&self, what: impl Display) -> Error {
        let late = |why: fmt::Arguments<'_>| Error::new(ErrorKind::WaitExceeded, why);
        match self.max_wait {
            Duration::ZERO => late(format_args!("{what}, and the call does not wait")),
            max_wait => late(format_args!("{what} within {max_wait:?}")),
        }
    }

    /// Fails if the call could not be written now.
    pub fn check(&self) -> Result<(), Error> {
        self.check_time(&lock(&self.state))?;
        self.guard.as_ref().map_or(Ok(()), |guard| guard.check())
    }

    /// Counts calls that share one request as written from now on, or none of them if any must not be.
    pub fn commit_together<'a>(calls: impl Iterator<Item = &'a Self>) -> Result<(), Error> {
        let mut states = Vec::new();
        for call in calls {
            let state = lock(&call.state);
            call.check_time(&state)?;
            (call.guard.as_ref()).map_or(Ok(()), |guard| guard.commit())?;
            states.push(state);
        }
        for mut state in states {
            state.begun += 1;
            (state.is_written, state.was_ever_written) = (true, true);
        }
        Ok(())
    }

    /// Ends the call's attempts. Returns whether that came in time, with none on the wire.
    pub fn withhold(&self) -> bool {
        let mut state = lock(&self.state);
        state.is_closed = true;
        !state.is_written
    }

    /// Whether an attempt is signed and on its way, so that nothing need wake it: its last check is still to come.
    pub fn is_admitted(&self) -> bool {
        lock(&self.state).is_admitted
    }

    /// Whether any attempt has been written.
    pub fn was_ever_written(&self) -> bool {
        lock(&self.state).was_ever_written
    }

    /// The latest attempt is over. Returns whether there may be another.
    pub fn try_again(&self) -> bool {
        let mut state = lock(&self.state);
        state.is_admitted = false;
        state.is_written &= state.is_closed;
        !state.is_closed
    }

    /// Counts an attempt, and gives its number.
    pub(crate) fn begin_attempt(&self) -> u32 {
        let mut state = lock(&self.state);
        state.begun += 1;
        state.begun
    }

    pub(crate) fn attempts(&self) -> u32 {
        lock(&self.state).begun
    }

    /// Keeps the latest attempt from being written. Returns whether that came in time.
    pub(crate) fn call_off_attempt(&self) -> bool {
        let mut state = lock(&self.state);
        state.attempt += 1;
        !state.is_written
    }

    /// The caller has gone. Returns whether the call must run on.
    pub(crate) fn caller_left(&self) -> bool {
        let guard = (!self.withhold()).then(|| self.guard.clone()).flatten();
        guard.map(Guard::caller_left).is_some()
    }

    /// The body that makes the last check. A request that has none is checked now.
    pub(crate) fn body(
        self: &Arc<Self>,
        request: &Request,
    ) -> Result<Option<reqwest::Body>, Error> {
        let attempt = {
            let mut state = lock(&self.state);
            state.is_admitted = true;
            state.attempt
        };
        #[cfg(feature = "streams")]
        if let Some(body) = request
            .streaming
            .as_ref()
            .and_then(|it| it.body(self, attempt))
        {
            return Ok(Some(body));
        }
        let Some(bytes) = request.body.clone().filter(|bytes| !bytes.is_empty()) else {
            return self.commit_attempt(attempt).map(|()| None);
        };
        Ok(Some(reqwest::Body::wrap(CheckedBody {
            bytes,
            attempt,
            departure: self.clone(),
        })))
    }

    pub(crate) fn commit_attempt(&self, attempt: u32) -> Result<(), Error> {
        let mut state = lock(&self.state);
        self.check_time(&state)?;
        if state.attempt != attempt {
            return Err(self.late("it found no connection"));
        }
        (self.guard.as_ref()).map_or(Ok(()), |guard| guard.commit())?;
        (state.is_written, state.was_ever_written) = (true, true);
        Ok(())
    }

    fn check_time(&self, state: &State) -> Result<(), Error> {
        let is_late = Instant::now() > self.write_by() || (self.clock)() > self.write_by_wall;
        match is_late || state.is_closed {
            true => Err(self.late("it could not be written")),
            false => Ok(()),
        }
    }
}

fn time_to_write(max_wait: Duration) -> Duration {
    match max_wait {
        Duration::ZERO => NO_WAIT_GRACE,
        max_wait => max_wait,
    }
}

impl fmt::Debug for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Departure")
            .field("max_wait", &self.max_wait)
            .finish_non_exhaustive()
    }
}

struct CheckedBody {
    /// Empty once it has been asked for.
    bytes: Bytes,
    attempt: u32,
    departure: Arc<Departure>,
}

impl Body for CheckedBody {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let bytes = Some(std::mem::take(&mut self.bytes)).filter(|bytes| !bytes.is_empty());
        Poll::Ready(bytes.map(|bytes| {
            self.departure.commit_attempt(self.attempt)?;
            Ok(Frame::data(bytes))
        }))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes.len() as u64)
    }
}
