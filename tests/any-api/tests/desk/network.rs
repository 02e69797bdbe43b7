//! A network that records requests and answers as a test says.

use std::{
    collections::VecDeque,
    future::poll_fn,
    io,
    pin::{Pin, pin},
    sync::{Arc, Mutex},
    task::{Context, Poll},
    time::{Duration, SystemTime},
};

use http_body::{Body, Frame};
use nexusgen_any_api::{
    Bytes, Client, ClientBuilder, Error, ErrorKind, HeaderMap, Outcome, reqwest,
};
use nexusgen_runtime::{
    BoxFuture,
    send::{Pool, Transport},
};
use tokio::time::{Instant, sleep};

pub const BASE: &str = "https://desk.example";

pub fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

#[derive(Clone)]
pub struct Seen {
    pub at: Instant,
    /// The method and the URL, less [`BASE`].
    pub line: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy)]
pub enum End {
    Clean,
    Cut,
    Silence,
}

pub struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    pieces: VecDeque<Bytes>,
    end: End,
    delay: Duration,
}

pub fn answer(status: u16) -> Answer {
    Answer {
        status,
        headers: Vec::new(),
        pieces: VecDeque::new(),
        end: End::Clean,
        delay: Duration::from_millis(10),
    }
}

impl Answer {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// Sends `text` a few bytes at a time.
    pub fn body(self, text: &str) -> Self {
        let pieces = text
            .as_bytes()
            .chunks(3)
            .map(Bytes::copy_from_slice)
            .collect();
        Self { pieces, ..self }
    }

    pub fn end(self, end: End) -> Self {
        Self { end, ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

impl Body for Answer {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        match (self.pieces.pop_front(), self.end) {
            (Some(piece), _) => Poll::Ready(Some(Ok(Frame::data(piece)))),
            (None, End::Clean) => Poll::Ready(None),
            (None, End::Cut) => Poll::Ready(Some(Err(io::ErrorKind::UnexpectedEof.into()))),
            (None, End::Silence) => Poll::Pending,
        }
    }
}

type Server = dyn FnMut(&Seen) -> Answer + Send;

#[derive(Clone)]
pub struct Network {
    seen: Arc<Mutex<Vec<Seen>>>,
    server: Arc<Mutex<Server>>,
}

impl Network {
    pub fn new(server: impl FnMut(&Seen) -> Answer + Send + 'static) -> Self {
        Self {
            seen: Arc::default(),
            server: Arc::new(Mutex::new(server)),
        }
    }

    /// Gives `answers` in turn, and then 204.
    pub fn script(answers: impl IntoIterator<Item = Answer>) -> Self {
        let mut answers = VecDeque::from_iter(answers);
        Self::new(move |_| answers.pop_front().unwrap_or(answer(204)))
    }

    pub fn builder(&self) -> ClientBuilder<Client> {
        Client::builder(BASE).transport(self.clone())
    }

    pub fn client(&self) -> Client {
        self.builder().build().unwrap()
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|it| it.line).collect()
    }

    /// The whole seconds from each request to the next.
    pub fn gaps(&self) -> Vec<u64> {
        Vec::from_iter(
            self.seen()
                .windows(2)
                .map(|it| (it[1].at - it[0].at).as_secs()),
        )
    }
}

impl Transport for Network {
    fn send(
        &self,
        mut request: reqwest::Request,
        _: Pool,
    ) -> BoxFuture<Result<reqwest::Response, Error>> {
        let network = self.clone();
        Box::pin(async move {
            let mut body = Vec::new();
            let mut source = pin!(request.body_mut().take().unwrap_or_default());
            while let Some(frame) = poll_fn(|cx| source.as_mut().poll_frame(cx)).await {
                let failed = |why| {
                    Error::new(ErrorKind::Transport, "cut")
                        .with_outcome(Outcome::Unknown)
                        .with_source(why)
                };
                body.extend(frame.map_err(failed)?.into_data().unwrap());
            }
            let url = request.url().as_str();
            let seen = Seen {
                at: Instant::now(),
                line: format!(
                    "{} {}",
                    request.method(),
                    url.strip_prefix(BASE).unwrap_or(url)
                ),
                headers: request.headers().clone(),
                body,
                timeout: request.timeout().copied(),
            };
            let answer = (network.server.lock().unwrap())(&seen);
            network.seen.lock().unwrap().push(seen);
            sleep(answer.delay).await;
            let mut reply = ::http::Response::builder().status(answer.status);
            for (name, value) in &answer.headers {
                reply = reply.header(*name, value);
            }
            Ok(reply.body(reqwest::Body::wrap(answer)).unwrap().into())
        })
    }

    fn clock(&self) -> fn() -> SystemTime {
        || {
            thread_local!(static START: Instant = Instant::now());
            SystemTime::UNIX_EPOCH + START.with(Instant::elapsed)
        }
    }
}
