//! The way to the model server: delay, stalls, slow connections and lost answers, and a wall clock that can jump.

use std::{
    cell::Cell,
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use fastrand::Rng;
use http_body_util::BodyExt;
use nexus_client::{Error, ErrorKind, Outcome, reqwest};
use nexusgen_runtime::{
    BoxFuture,
    send::{Clock, Pool, Transport},
};
use serde_json::{Value, json};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, timeout},
};

use crate::server::{Answer, Kind, Server, Written};

thread_local! {
    /// When this thread's world began, and how long its machine has slept since.
    static WALL: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

pub fn wall_clock() -> SystemTime {
    let (start, slept) = WALL.get().expect("a world has begun");
    UNIX_EPOCH + Duration::from_secs(1_800_000_000) + start.elapsed() + slept
}

/// The machine sleeps: the wall clock moves, and the monotonic one does not.
pub fn suspend(duration: Duration) {
    WALL.set(WALL.get().map(|(start, slept)| (start, slept + duration)));
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    SlowConnect(Duration),
    StallBefore(Duration),
    StallAfter(Duration),
    ResetBefore,
    ResetAfter,
    /// This status from the edge, and the request is not processed.
    Edge(u16),
    /// A 429 of the order bucket that asks for this many seconds.
    RetryAfter(u64),
    /// A batch's reply loses its last entry.
    ShortReply,
}

/// One request that the client handed over.
#[derive(Clone, Debug)]
pub struct Record {
    pub request: Written,
    pub asked_at: Instant,
    pub written_at: (Instant, SystemTime),
    pub fault: Option<Fault>,
}

pub struct State {
    pub server: Server,
    pub rng: Rng,
    pub one_way_ms: (u64, u64),
    /// The client's bound on a whole request.
    pub timeout: Duration,
    /// The chances of a stall of 2 to 8 s, and of any other fault.
    pub stalls: f64,
    pub faults: f64,
    pub script: VecDeque<(Kind, Fault)>,
    pub log: Vec<Record>,
    /// When each request was handed over, written or not.
    pub asked: Vec<(Kind, Instant)>,
    /// Whether a request has arrived long after the client gave up on it.
    pub has_strays: bool,
}

#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

impl World {
    /// A faultless network with a 50 ms round trip.
    pub fn new(rate: u32, seed: u64) -> Self {
        WALL.set(Some((Instant::now(), Duration::ZERO)));
        Self(Arc::new(Mutex::new(State {
            server: Server::new(rate),
            rng: Rng::with_seed(seed),
            one_way_ms: (25, 25),
            timeout: Duration::from_secs(10),
            stalls: 0.0,
            faults: 0.0,
            script: VecDeque::new(),
            log: Vec::new(),
            asked: Vec::new(),
            has_strays: false,
        })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Makes `fault` strike the next request of `kind`.
    pub fn inject(&self, kind: Kind, fault: Fault) {
        self.state().script.push_back((kind, fault));
    }

    fn fault(&self, kind: Kind) -> Option<Fault> {
        let state = &mut *self.state();
        state.asked.push((kind, Instant::now()));
        if let Some(index) = state.script.iter().position(|(of, _)| *of == kind) {
            return state.script.remove(index).map(|(_, fault)| fault);
        }
        let (rng, ms) = (&mut state.rng, Duration::from_millis);
        let (stall, connect) = (ms(rng.u64(2_000..=8_000)), ms(rng.u64(..1_500)));
        if rng.f64() < state.stalls {
            return rng.choice([Fault::StallBefore(stall), Fault::StallAfter(stall)]);
        }
        let others = [
            Fault::SlowConnect(connect),
            Fault::ResetBefore,
            Fault::ResetAfter,
            Fault::Edge(503),
            Fault::ShortReply,
        ];
        rng.choice(others).filter(|_| rng.f64() < state.faults)
    }

    fn one_way(&self) -> Duration {
        let state = &mut *self.state();
        Duration::from_millis(state.rng.u64(state.one_way_ms.0..=state.one_way_ms.1))
    }

    async fn exchange(self, mut http: reqwest::Request) -> Result<reqwest::Response, Error> {
        let (kind, asked_at) = (kind_of(&http), Instant::now());
        let fault = self.fault(kind);
        if let Some(Fault::SlowConnect(delay)) = fault {
            sleep(delay).await;
        }
        let body = match http.body_mut().take() {
            Some(body) => body.collect().await.map_err(|_| lost())?.to_bytes(),
            None => Default::default(),
        };
        let request = read(kind, &http, &body);
        self.state().log.push(Record {
            request: request.clone(),
            asked_at,
            written_at: (Instant::now(), wall_clock()),
            fault,
        });
        // The request goes on its way whatever becomes of the client.
        let (answer, answered) = oneshot::channel();
        tokio::spawn(self.clone().serve(request, fault, answer));
        let answer: Answer = answered.await.map_err(|_| lost())?;
        let mut reply = http::Response::builder().status(answer.status);
        for (name, value) in answer.headers {
            reply = reply.header(name, value);
        }
        Ok(reply.body(answer.body.to_string()).unwrap().into())
    }

    async fn serve(self, request: Written, fault: Option<Fault>, reply: oneshot::Sender<Answer>) {
        let (before, after) = match fault {
            Some(Fault::StallBefore(stall)) => (stall, Duration::ZERO),
            Some(Fault::StallAfter(stall)) => (Duration::ZERO, stall),
            _ => Default::default(),
        };
        sleep(self.one_way() + before).await;
        self.state().has_strays |= reply.is_closed() && !before.is_zero();
        let mut answer = match fault {
            Some(Fault::ResetBefore) => return,
            Some(Fault::Edge(status)) => Answer {
                status,
                headers: Vec::new(),
                body: json!("from the edge"),
            },
            Some(Fault::RetryAfter(seconds)) => Answer {
                status: 429,
                headers: vec![("retry-after", seconds.to_string())],
                body: json!({"code": "RATE_LIMIT_EXCEEDED", "bucket": "order"}),
            },
            _ => self.state().server.answer(&request),
        };
        if let (Some(Fault::ShortReply), Kind::Batch, Value::Array(entries)) =
            (fault, request.kind, &mut answer.body)
        {
            entries.pop();
        }
        sleep(self.one_way() + after).await;
        if fault != Some(Fault::ResetAfter) {
            _ = reply.send(answer);
        }
    }
}

impl Transport for World {
    fn send(&self, http: reqwest::Request, _: Pool) -> BoxFuture<Result<reqwest::Response, Error>> {
        let exchange = timeout(self.state().timeout, self.clone().exchange(http));
        Box::pin(async { exchange.await.map_err(|_| lost())? })
    }

    fn clock(&self) -> Clock {
        wall_clock
    }
}

fn lost() -> Error {
    Error::new(ErrorKind::Transport, "no answer").with_outcome(Outcome::Unknown)
}

fn kind_of(http: &reqwest::Request) -> Kind {
    match (http.method().as_str(), http.url().path()) {
        ("POST", "/orders") => Kind::Order,
        ("POST", "/orders/batch") => Kind::Batch,
        ("DELETE", "/orders") => Kind::CancelAll,
        ("DELETE", _) => Kind::Cancel,
        ("GET", "/account/rate-limit") => Kind::Status,
        ("GET", "/orders") => Kind::OpenOrders,
        ("GET", "/orders/history") => Kind::History,
        ("GET", "/fills") => Kind::Read,
        other => panic!("the model does not serve {other:?}"),
    }
}

fn read(kind: Kind, http: &reqwest::Request, body: &[u8]) -> Written {
    let header = |name| Some(http.headers().get(name)?.to_str().ok()?.to_owned());
    let nonce = header("x-nonce").map(|nonce| nonce.parse().unwrap());
    let mut query = http.url().query_pairs();
    Written {
        kind,
        path: http.url().path().to_owned(),
        market: query.next().map(|(_, market)| market.into_owned()),
        nonce: header("x-agent")
            .zip(nonce)
            .filter(|_| http.method() != "GET"),
        orders: match serde_json::from_slice(body) {
            Ok(Value::Array(orders)) => orders,
            one => Vec::from_iter(one.ok()),
        },
    }
}
