//! A loopback server that records requests byte for byte and answers from a script.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use nexusgen_runtime::{Error, ErrorKind, Outcome};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// A client of the case `$case` and the server that it calls.
macro_rules! connect {
    ($case:ident $(, $credentials:expr)*) => {{
        let mock = $crate::mock::Mock::start().await;
        let builder = nexusgen_cases::$case::Client::builder(&mock.url);
        (builder$(.credentials($credentials.unwrap()))*.build().unwrap(), mock)
    }};
}
pub(crate) use connect;

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    replies: VecDeque<Vec<u8>>,
    seen: Vec<Seen>,
}

/// A request as it arrived.
pub struct Seen {
    /// The method and the target, such as `GET /a?b=c`.
    pub line: String,
    pub body: Vec<u8>,
    headers: Vec<(String, String)>,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.headers.iter().filter(|(key, _)| key == name);
        let (_, value) = values.next()?;
        assert!(values.next().is_none(), "`{name}` was sent twice");
        Some(value)
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

impl Mock {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                serve(stream, &shared).await;
            }
        });
        Self { url, state }
    }

    /// Queues a reply. Each of `headers` ends in CRLF. With none queued, the answer is 204.
    pub fn reply(&self, status: u16, headers: &str, body: impl AsRef<[u8]>) {
        let reply = response(status, headers, body.as_ref());
        self.state.lock().unwrap().replies.push_back(reply);
    }

    /// The requests since the last look.
    pub fn all(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state.lock().unwrap().seen)
    }

    /// The one request since the last look.
    #[track_caller]
    pub fn seen(&self) -> Seen {
        let mut all = self.all();
        assert_eq!(all.len(), 1, "requests");
        all.remove(0)
    }

    /// The message of a call that must have been refused before it was sent.
    #[track_caller]
    pub fn refused<T: std::fmt::Debug>(&self, result: Result<T, Error>) -> String {
        let error = result.unwrap_err();
        assert_eq!(
            (error.kind(), error.outcome()),
            (ErrorKind::Invalid, Outcome::NeverSent)
        );
        assert!(self.all().is_empty());
        error.to_string()
    }
}

fn response(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
    );
    [head.as_bytes(), body].concat()
}

async fn serve(stream: TcpStream, state: &Mutex<State>) {
    let mut lines = BufReader::new(stream).lines();
    let line = lines
        .next_line()
        .await
        .unwrap()
        .unwrap()
        .replace(" HTTP/1.1", "");
    let mut seen = Seen {
        line,
        body: Vec::new(),
        headers: Vec::new(),
    };
    while let Some((name, value)) = lines.next_line().await.unwrap().unwrap().split_once(": ") {
        seen.headers.push((name.to_owned(), value.to_owned()));
    }
    let mut stream = lines.into_inner();
    seen.body = vec![
        0;
        seen.header("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    stream.read_exact(&mut seen.body).await.unwrap();
    let reply = {
        let mut state = state.lock().unwrap();
        state.seen.push(seen);
        state.replies.pop_front()
    };
    stream
        .write_all(&reply.unwrap_or_else(|| response(204, "", b"")))
        .await
        .unwrap();
}
