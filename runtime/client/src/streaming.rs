//! Attempts whose bodies are never held whole. A bound on silence takes the place of the bound on the whole request.

use std::{
    fmt, io, mem,
    pin::{Pin, pin},
    sync::{Arc, Mutex},
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use nexusgen_limit::lock;
use reqwest::header::CONTENT_LENGTH;
use tokio::{
    io::{AsyncRead, ReadBuf},
    time::{Instant, timeout_at},
};

use crate::{
    BoxError, BoxFuture, Error, ErrorKind, HeaderMap, Outcome, Response,
    call::{Call, Reply},
    departure::{Departure, FOREVER},
    http::TIMEOUT,
    sender::Sender,
    transport::Pool,
};

const CHUNK_BYTES: usize = 64 << 10;

type Reader = Pin<Box<dyn AsyncRead + Send>>;

/// A binary body: anything that becomes [`Bytes`], or a reader.
pub struct Upload(Content);

enum Content {
    Whole(Bytes),
    Reader(Reader, Option<u64>),
}

impl Upload {
    /// Sends all that `reader` gives, in chunks. Once reading has begun, the call is not retried.
    pub fn from_reader(reader: impl AsyncRead + Send + 'static) -> Self {
        Self(Content::Reader(Box::pin(reader), None))
    }

    /// The same with a `content-length`. It sends the first `length` bytes, and fails if there are fewer.
    pub fn from_sized_reader(reader: impl AsyncRead + Send + 'static, length: u64) -> Self {
        match length {
            0 => Bytes::new().into(),
            _ => Self(Content::Reader(Box::pin(reader), Some(length))),
        }
    }
}

impl<T: Into<Bytes>> From<T> for Upload {
    fn from(bytes: T) -> Self {
        Self(Content::Whole(bytes.into()))
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").finish_non_exhaustive()
    }
}

impl Call {
    /// Sets a binary body.
    pub fn upload(mut self, media_type: &'static str, body: Upload) -> Self {
        let (bytes, streaming) = match body.0 {
            Content::Whole(bytes) => (bytes, None),
            Content::Reader(reader, length) => {
                let streaming = Arc::<Streaming>::default();
                lock(&streaming.0).upload = Some((reader, length));
                (Bytes::new(), Some(streaming))
            }
        };
        self.request.streaming = streaming;
        self.bytes(media_type, bytes)
    }
}

/// What a streamed call shares with its attempts.
#[derive(Default)]
pub struct Streaming(Mutex<State>);

#[derive(Default)]
struct State {
    /// Until an attempt starts to read it.
    upload: Option<(Reader, Option<u64>)>,
    /// Whether the caller reads a success's body, and then that body.
    wants_download: bool,
    download: Option<reqwest::Response>,
    idle_timeout: Duration,
    moved_at: Option<Instant>,
}

impl Streaming {
    pub(crate) fn want_download(&self) {
        lock(&self.0).wants_download = true;
    }

    pub(crate) fn take_download(&self) -> Option<reqwest::Response> {
        lock(&self.0).download.take()
    }

    pub(crate) fn body(
        self: &Arc<Self>,
        departure: &Arc<Departure>,
        attempt: u32,
    ) -> Option<reqwest::Body> {
        let left = lock(&self.0).upload.as_ref()?.1;
        Some(reqwest::Body::wrap(ReaderBody {
            streaming: self.clone(),
            departure: departure.clone(),
            attempt,
            reader: Mutex::default(),
            left,
            buffer: vec![0; CHUNK_BYTES],
        }))
    }

    pub(crate) fn send(
        self: &Arc<Self>,
        sender: &Sender,
        mut http: reqwest::Request,
        pool: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        let mut state = lock(&self.0);
        state.idle_timeout = http.timeout_mut().replace(FOREVER).unwrap_or(TIMEOUT);
        match state.upload {
            Some((_, Some(length))) => _ = http.headers_mut().insert(CONTENT_LENGTH, length.into()),
            Some((_, None)) => _ = http.headers_mut().remove(CONTENT_LENGTH),
            None => {}
        }
        drop(state);
        let (streaming, answer) = (self.clone(), sender.send_once(http, pool));
        Box::pin(async move { streaming.unless_idle(answer).await? })
    }

    /// Leaves the body of a download for the caller, and reads any other.
    pub(crate) async fn receive(
        &self,
        sender: &Sender,
        mut http: reqwest::Response,
    ) -> (Reply, Option<Error>) {
        let mut head = Response {
            status: http.status(),
            headers: HeaderMap::new(),
            body: Bytes::new(),
        };
        if head.status.is_success() && lock(&self.0).wants_download {
            head.headers = mem::take(http.headers_mut());
            lock(&self.0).download = Some(http);
            return (head, None);
        }
        (self.unless_idle(sender.read(http)).await).unwrap_or_else(|idle| (head, Some(idle)))
    }

    /// Fails once `work` and the upload have both been silent for too long.
    pub(crate) async fn unless_idle<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        let (mut work, mut since, limit) = (pin!(work), Instant::now(), lock(&self.0).idle_timeout);
        loop {
            if let Ok(output) = timeout_at(since + limit, &mut work).await {
                return Ok(output);
            }
            since = lock(&self.0)
                .moved_at
                .filter(|&moved| moved > since)
                .ok_or_else(|| {
                    let why = format_args!("the stream was silent for {limit:?}");
                    Error::new(ErrorKind::Transport, why).with_outcome(Outcome::Unknown)
                })?;
        }
    }
}

struct ReaderBody {
    streaming: Arc<Streaming>,
    departure: Arc<Departure>,
    attempt: u32,
    /// Behind a lock only because reqwest wants a body that is `Sync`.
    reader: Mutex<Option<Reader>>,
    left: Option<u64>,
    buffer: Vec<u8>,
}

impl Body for ReaderBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let this = self.get_mut();
        let mut reader = lock(&this.reader);
        if reader.is_none() {
            this.departure.commit_attempt(this.attempt)?;
            // What has been read cannot be sent again.
            this.departure.withhold();
            *reader = lock(&this.streaming.0)
                .upload
                .take()
                .map(|(reader, _)| reader);
        }
        let Some(reader) = reader.as_mut().filter(|_| this.left != Some(0)) else {
            return Poll::Ready(None);
        };
        let most = this.left.unwrap_or(u64::MAX).min(CHUNK_BYTES as u64);
        let mut buffer = ReadBuf::new(&mut this.buffer[..most as usize]);
        ready!(reader.as_mut().poll_read(cx, &mut buffer))?;
        lock(&this.streaming.0).moved_at = Some(Instant::now());
        let read = buffer.filled();
        this.left = this.left.map(|left| left - read.len() as u64);
        Poll::Ready(match (read, this.left) {
            ([], None) => None,
            ([], Some(_)) => Some(Err(io::Error::other(
                "the reader ended before the stated length",
            )
            .into())),
            _ => Some(Ok(Frame::data(Bytes::copy_from_slice(read)))),
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.left.map_or_else(SizeHint::new, SizeHint::with_exact)
    }
}
