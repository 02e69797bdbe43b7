//! The task that connects a session to the network, for either socket.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll, ready},
    time::Duration,
};

use futures_util::{
    future::{Either, select},
    task::AtomicWaker,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    task::{JoinHandle, coop, yield_now},
    time::{Instant, Sleep, sleep_until, timeout},
};
use tracing::Instrument;

use crate::{
    connection::Connection,
    inbox::Item,
    redial::Attempt,
    session::{Protocol, Session, lost},
};
use nexusgen_nexus::client::{Error, limit::lock, send::jitter};

/// Messages read before other tasks get a turn. A consumer on the same thread takes more than this in its own.
const BATCH: usize = 100;
/// How long the server gets to agree to a close.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// Permanent refusals that end the stream. One proves little: a nonce that was overtaken gets a revoked key's 401.
const MAX_REFUSALS: u32 = 5;

/// Opens connections.
pub(crate) trait Dial: Send + 'static {
    type Io: AsyncRead + AsyncWrite + Unpin + Send;

    /// Gives a stream that has been upgraded to WebSocket.
    fn dial(&mut self, attempt: Attempt) -> impl Future<Output = Result<Self::Io, Error>> + Send;

    /// Whether `error`, if it keeps coming, means that no attempt will succeed.
    fn is_permanent(&self, error: &Error) -> bool;

    /// The frames a second that a connection may send.
    fn frame_rate(&self) -> u32;
}

/// The consumer's end of a driver. Dropping it closes the connection.
pub(crate) struct Handle<P: Protocol> {
    shared: Arc<Shared<P>>,
    task: JoinHandle<()>,
}

struct Shared<P: Protocol> {
    state: Mutex<State<P>>,
    // Each is registered before the state is looked at, or while it is locked, so no wake is missed.
    consumer: AtomicWaker,
    driver: AtomicWaker,
}

struct State<P: Protocol> {
    session: Session<P>,
    has_ended: bool,
}

impl<P: Protocol> Shared<P> {
    fn lock(&self) -> MutexGuard<'_, State<P>> {
        lock(&self.state)
    }

    fn end(&self) {
        let mut state = self.lock();
        state.has_ended = true;
        state.session.protocol.handle_end();
        drop(state);
        self.consumer.wake();
        self.driver.wake();
    }
}

impl<P: Protocol> Handle<P> {
    /// Makes the first connection, whose failure is the caller's to handle, and starts the driver.
    pub async fn connect(protocol: P, mut dialer: impl Dial) -> Result<Self, Error> {
        let socket = Connection::new(dialer.dial(Attempt::first(Instant::now())).await?);
        let session = Session::new(protocol, dialer.frame_rate(), jitter, Instant::now());
        let shared = Arc::new(Shared {
            state: Mutex::new(State {
                session,
                has_ended: false,
            }),
            consumer: AtomicWaker::new(),
            driver: AtomicWaker::new(),
        });
        let task = tokio::spawn(Driver(shared.clone()).run(socket, dialer).in_current_span());
        Ok(Self { shared, task })
    }

    /// Changes what the protocol wants.
    pub fn change<T>(&self, change: impl FnOnce(&mut P) -> T) -> T {
        let result = change(&mut self.shared.lock().session.protocol);
        self.shared.driver.wake();
        result
    }

    #[inline]
    pub fn poll_item(&self, cx: &mut Context<'_>) -> Poll<Option<Item<P::Data>>> {
        // A consumer that always finds an item must still let the driver run, if they share a thread.
        let budget = ready!(coop::poll_proceed(cx));
        let mut state = self.shared.lock();
        let Some((item, has_room_again)) = state.session.poll_item() else {
            self.shared.consumer.register(cx.waker());
            return if state.has_ended {
                Poll::Ready(None)
            } else {
                Poll::Pending
            };
        };
        drop(state);
        budget.made_progress();
        if has_room_again {
            self.shared.driver.wake();
        }
        Poll::Ready(Some(item))
    }

    pub fn heard_at(&self) -> Option<Instant> {
        self.shared.lock().session.heard_at()
    }

    pub async fn close(mut self) {
        self.shared.end();
        // A driver that has panicked has nothing left to close.
        _ = (&mut self.task).await;
    }
}

impl<P: Protocol> Drop for Handle<P> {
    fn drop(&mut self) {
        self.shared.end();
    }
}

/// The task's end. However the task stops, the consumer is not left waiting.
struct Driver<P: Protocol>(Arc<Shared<P>>);

impl<P: Protocol> Drop for Driver<P> {
    fn drop(&mut self) {
        self.0.end();
    }
}

/// Why polling the connection stopped.
enum Progress {
    /// There is more to read.
    Busy,
    Ended,
}

impl<P: Protocol> Driver<P> {
    async fn run<D: Dial>(self, mut socket: Connection<D::Io>, mut dialer: D) {
        while let Err(cause) = self.serve(&mut socket).await {
            // The server counts a connection until it is closed, so this comes before the next one is opened.
            drop(socket);
            socket =
                match select(pin!(self.ended()), pin!(self.reconnect(cause, &mut dialer))).await {
                    Either::Right((Some(socket), _)) => socket,
                    _ => return,
                };
        }
        _ = timeout(CLOSE_TIMEOUT, socket.close()).await;
    }

    async fn ended(&self) {
        poll_fn(|cx| {
            self.0.driver.register(cx.waker());
            if self.0.lock().has_ended {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }

    /// Tries until there is a connection, or no hope of one.
    async fn reconnect<D: Dial>(
        &self,
        mut cause: Error,
        dialer: &mut D,
    ) -> Option<Connection<D::Io>> {
        let mut refusals = 0;
        loop {
            tracing::debug!(%cause, "reconnecting");
            let attempt = self.tell(|session| session.handle_loss(cause, Instant::now()));
            sleep_until(attempt.at).await;
            cause = match timeout(attempt.timeout, dialer.dial(attempt)).await {
                Ok(Ok(io)) => {
                    self.tell(|session| {
                        session.handle_reconnect(dialer.frame_rate(), Instant::now())
                    });
                    return Some(Connection::new(io));
                }
                Ok(Err(error)) => error,
                Err(_) => lost(format_args!(
                    "no connection was made within {:?}",
                    attempt.timeout
                )),
            };
            refusals += u32::from(dialer.is_permanent(&cause));
            if refusals == MAX_REFUSALS {
                self.tell(|session| session.handle_failure(cause));
                return None;
            }
        }
    }

    /// Tells the session something that the consumer will hear of.
    fn tell<T>(&self, event: impl FnOnce(&mut Session<P>) -> T) -> T {
        let result = event(&mut self.0.lock().session);
        self.0.consumer.wake();
        result
    }

    /// Serves one connection until it is lost, or until the consumer is gone.
    async fn serve<Io>(&self, socket: &mut Connection<Io>) -> Result<(), Error>
    where
        Io: AsyncRead + AsyncWrite + Unpin,
    {
        let mut timer = pin!(sleep_until(Instant::now()));
        while let Progress::Busy =
            poll_fn(|cx| self.poll_connection(socket, timer.as_mut(), cx)).await?
        {
            yield_now().await;
        }
        Ok(())
    }

    /// Reads before it looks at the clock, so that a stall of this process is not taken for the server's silence.
    fn poll_connection<Io>(
        &self,
        socket: &mut Connection<Io>,
        mut timer: Pin<&mut Sleep>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Progress, Error>>
    where
        Io: AsyncRead + AsyncWrite + Unpin,
    {
        self.0.driver.register(cx.waker());
        let now = Instant::now();
        let is_busy = self.read(socket, now, cx)?;

        let mut state = self.0.lock();
        if state.has_ended {
            return Poll::Ready(Ok(Progress::Ended));
        }
        let session = &mut state.session;
        if socket.take_has_read() {
            session.handle_bytes(now);
        }
        let was_reading = session.is_reading();
        session.handle_timeout(now)?;
        while let Some(message) = session.poll_transmit(now) {
            socket.queue(message)?;
        }
        let (deadline, resumes) = (
            session.poll_timeout(now),
            !was_reading && session.is_reading(),
        );
        let has_items = session.has_items();
        drop(state);

        if has_items {
            self.0.consumer.wake();
        }
        _ = socket.poll_flush(cx)?;
        if is_busy || resumes {
            return Poll::Ready(Ok(Progress::Busy));
        }
        // Each message moves the deadline later. It is cheaper to wake early once than to move the timer each time.
        if let Some(deadline) = deadline {
            if deadline < timer.deadline() || timer.deadline() <= now {
                timer.as_mut().reset(deadline);
            }
            ready!(timer.poll(cx));
            return Poll::Ready(Ok(Progress::Busy));
        }
        Poll::Pending
    }

    /// Reads a batch at most. Returns whether there may be more.
    fn read<Io>(
        &self,
        socket: &mut Connection<Io>,
        now: Instant,
        cx: &mut Context<'_>,
    ) -> Result<bool, Error>
    where
        Io: AsyncRead + AsyncWrite + Unpin,
    {
        let mut is_reading = self.0.lock().session.is_reading();
        for _ in 0..BATCH {
            if !is_reading {
                return Ok(false);
            }
            let Poll::Ready(message) = socket.poll_message(cx)? else {
                return Ok(false);
            };
            let session = &mut self.0.lock().session;
            session.handle_message(message, now)?;
            is_reading = session.is_reading();
        }
        Ok(true)
    }
}
