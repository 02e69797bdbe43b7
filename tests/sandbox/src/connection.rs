//! One TCP connection: HTTP through hyper, with delay and faults around the gateway.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::Fault;
use crate::clock::http_date;
use crate::control::Command;
use crate::gateway::Answer;
use crate::reply::Reply;
use crate::server::Shared;
use crate::socket::{Admission, session};

const MAX_BODY: usize = 16 << 20;
const BAD_GATEWAY: &str =
    "<html><head><title>502 Bad Gateway</title></head><body><h1>Bad Gateway</h1></body></html>";

/// What is done with the TCP stream once hyper has let go of it.
enum Takeover {
    Reset,
    /// Writes these bytes and this many spaces, then closes.
    Write(Vec<u8>, usize),
    Socket(Admission),
}

/// The part of a connection that its requests see.
struct Connection {
    shared: Rc<Shared>,
    takeover: RefCell<Option<Takeover>>,
    socket_id: Cell<Option<u64>>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leave_hub();
    }
}

/// Resets the connection when dropped, by a fault or a restart, unless it has ended in good order.
struct ResetOnDrop {
    stream: TcpStream,
    orderly: bool,
}

impl Drop for ResetOnDrop {
    fn drop(&mut self) {
        if !self.orderly {
            self.stream.set_zero_linger().ok();
        }
    }
}

pub async fn serve(shared: Rc<Shared>, stream: TcpStream) {
    stream.set_nodelay(true).ok();
    let mut tcp = ResetOnDrop {
        stream,
        orderly: false,
    };
    let connection = Connection {
        shared,
        takeover: RefCell::new(None),
        socket_id: Cell::new(None),
    };
    // With half-close, a request on its way is still processed after its sender has given up.
    let service = service_fn(|request| connection.respond(request));
    http1::Builder::new()
        .half_close(true)
        .serve_connection(TokioIo::new(&mut tcp.stream), service)
        .await
        .ok();
    match connection.takeover.take() {
        Some(Takeover::Reset) => return,
        Some(Takeover::Write(bytes, spaces)) => {
            let mut padded = bytes
                .as_slice()
                .chain(tokio::io::repeat(b' ').take(spaces as u64));
            tokio::io::copy(&mut padded, &mut tcp.stream).await.ok();
            tcp.stream.shutdown().await.ok();
        }
        Some(Takeover::Socket(admission)) => {
            session::run(&connection.shared.gateway, &mut tcp.stream, admission).await
        }
        None => {}
    }
    tcp.orderly = true;
}

impl Connection {
    async fn respond(&self, request: Request<Incoming>) -> io::Result<Response<Full<Bytes>>> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MAX_BODY)
            .collect()
            .await
            .map_err(io::Error::other)?
            .to_bytes();
        let request = Request::from_parts(head, body);
        let outcome = if request.method() == Method::POST && request.uri().path() == "/sandbox" {
            Ok(self.control(&request).await)
        } else {
            self.relay(&request).await
        };
        let reply = outcome.map_err(|takeover| {
            self.takeover.replace(Some(takeover));
            io::Error::other("a fault has taken the connection")
        })?;
        let mut response = Response::new(Full::new(reply.body));
        *response.status_mut() = reply.status;
        for (name, value) in reply.headers {
            response.headers_mut().insert(name, value);
        }
        Ok(response)
    }

    /// Carries a request to the gateway and its reply back, through whatever lies between.
    async fn relay(&self, request: &Request<Bytes>) -> Result<Reply, Takeover> {
        let (fault, mut inbound, mut outbound) = {
            let gateway = &mut *self.shared.gateway.borrow_mut();
            let delay = gateway.config.delay;
            (
                gateway.fault_for(request),
                delay.draw(&mut gateway.rng),
                delay.draw(&mut gateway.rng),
            )
        };
        match fault {
            Some(Fault::StallBefore(stall)) => inbound = inbound.saturating_add(stall),
            Some(Fault::StallAfter(stall)) => outbound = outbound.saturating_add(stall),
            _ => {}
        }
        pause(inbound).await;
        let released = self.shared.released.notified();
        let answer = self
            .shared
            .gateway
            .borrow_mut()
            .receive(request, fault.as_ref());
        let Answer { reply, admission } = answer.unwrap_or_else(|| bad_gateway().into());
        self.socket_id
            .set(admission.as_ref().map(|admission| admission.id));
        self.takeover.replace(admission.map(Takeover::Socket));
        let reply = self.stamp(reply);
        if fault == Some(Fault::Hold) {
            released.await;
        }
        pause(outbound).await;
        match fault {
            None | Some(Fault::StallBefore(_) | Fault::StallAfter(_) | Fault::Hold) => Ok(reply),
            Some(Fault::ResetBefore | Fault::ResetAfter) => Err(Takeover::Reset),
            Some(Fault::BadGatewayBefore | Fault::BadGatewayAfter) => {
                // The connection may be used again, and an upgrade that it asked for is off.
                self.takeover.take();
                self.leave_hub();
                Ok(bad_gateway())
            }
            Some(Fault::CutBody) => {
                let length = reply.body.len();
                Err(Takeover::Write(
                    raw(reply.header("content-length", length), length / 2),
                    0,
                ))
            }
            Some(Fault::Oversized(spaces)) => {
                let length = reply.body.len();
                Err(Takeover::Write(
                    raw(reply.header("connection", "close"), length),
                    spaces,
                ))
            }
            Some(Fault::NotHttp) => Err(Takeover::Write(
                b"\x16\x03\x01 this is not HTTP\r\n\r\n".to_vec(),
                0,
            )),
            Some(Fault::GarbageHeaders) => {
                Ok(garble(reply, &mut self.shared.gateway.borrow_mut().rng))
            }
            Some(Fault::Redirect) => {
                Ok(Reply::new(307, "text/plain", "").header("location", "/redirected"))
            }
            Some(Fault::Restart(downtime)) => {
                self.shared.ask(Command::Restart(downtime)).await.ok();
                Err(Takeover::Reset)
            }
            Some(Fault::Reply {
                status,
                headers,
                body,
            }) => {
                let mut reply = self.stamp(Reply::new(status, "application/json", body));
                let parse = |(name, value): (String, String)| {
                    Some((name.parse().ok()?, value.parse().ok()?))
                };
                reply.headers.extend(headers.into_iter().filter_map(parse));
                Ok(reply)
            }
        }
    }

    fn leave_hub(&self) {
        if let Some(id) = self.socket_id.take() {
            let gateway = &mut *self.shared.gateway.borrow_mut();
            gateway.hub.leave(id, gateway.config.sockets.grace);
        }
    }

    fn stamp(&self, reply: Reply) -> Reply {
        let gateway = self.shared.gateway.borrow();
        let id = format_args!("sandbox-{}", gateway.ledger.totals.arrivals);
        let reply = match gateway.config.indexer_lag_ms {
            Some(lag) => reply.header("x-indexer-lag-ms", lag),
            None => reply,
        };
        reply
            .header("date", http_date(gateway.now().ms))
            .header("x-request-id", id)
    }

    /// `POST /sandbox`: one command, for a caller with the admin secret. Never delayed, metered or recorded.
    async fn control(&self, request: &Request<Bytes>) -> Reply {
        let expected = format!(
            "Bearer {}",
            self.shared.gateway.borrow().registry.admin_secret
        );
        if request
            .headers()
            .get("authorization")
            .is_none_or(|given| *given != expected)
        {
            return Reply::error(403, "FORBIDDEN", "the admin secret is required");
        }
        let result = match serde_json::from_slice(request.body()) {
            Ok(command) => self.shared.ask(command).await,
            Err(error) => Err(error.to_string()),
        };
        result.map_or_else(
            |problem| Reply::error(400, "InvalidCommand", &problem),
            |value| Reply::json(200, value),
        )
    }
}

/// Even a sleep of zero would wait for the timer's next millisecond.
async fn pause(duration: Duration) {
    if !duration.is_zero() {
        tokio::time::sleep(duration).await;
    }
}

fn bad_gateway() -> Reply {
    Reply::new(502, "text/html", BAD_GATEWAY)
}

/// A reply as it goes on the wire, with only the first `length` bytes of its body.
fn raw(reply: Reply, length: usize) -> Vec<u8> {
    let mut bytes = format!("HTTP/1.1 {}\r\n", reply.status).into_bytes();
    for (name, value) in &reply.headers {
        bytes.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    }
    [&bytes, &b"\r\n"[..], &reply.body[..length]].concat()
}

/// Fills the headers that a client reads with values that no gateway could mean.
fn garble(reply: Reply, rng: &mut fastrand::Rng) -> Reply {
    const NONSENSE: [&str; 7] = [
        "",
        "-1",
        "NaN",
        "1e999",
        "99999999999999999999999999",
        "20, 20",
        "zwölf",
    ];
    let names = [
        "x-ratelimit-limit",
        "x-ratelimit-remaining",
        "x-ratelimit-reset",
        "x-ratelimit-bucket",
        "retry-after",
        "date",
    ];
    names.into_iter().fold(reply, |reply, name| {
        reply.header(name, NONSENSE[rng.usize(..NONSENSE.len())])
    })
}
