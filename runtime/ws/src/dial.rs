//! Opens a connection through the exchange's own HTTP client, so that its proxy and TLS settings apply.

use std::time::SystemTime;

use nexusgen_nexus::{
    Exchange, Operations,
    client::{
        Error, ErrorKind, Operation, Outcome, Request, Secret, StatusCode,
        limit::Ticket,
        reqwest::{
            self, Upgraded,
            header::{self, HeaderMap, HeaderValue},
        },
        send::{Pool, Refusal},
    },
};
use serde::Deserialize;
use tungstenite::handshake::{client::generate_key, derive_accept_key};

use crate::{ceilings, driver::Dial, redial::Attempt, session::lost};

pub(crate) enum Dialer {
    Ws(Exchange, Places),
    Stream(Exchange),
}

/// Where a socket's tokens stand in the line for budget.
pub(crate) struct Places {
    /// As old as the socket. Behind a long queue of reads, a reconnect could outlast the grace period of
    /// cancel-on-disconnect.
    pub urgent: Ticket,
    /// Kept by an attempt that runs out of time in line, or a long line would never let the socket through.
    pub ordinary: Option<Ticket>,
}

impl Dial for Dialer {
    type Io = Upgraded;

    async fn dial(&mut self, attempt: Attempt) -> Result<Upgraded, Error> {
        // A change of network kills every idle connection without a word, and each would stall one attempt.
        let pool = if attempt.is_retry {
            Pool::Fresh
        } else {
            Pool::Main
        };
        let (exchange, operation, token) = match self {
            Self::Ws(exchange, places) => {
                let socket = Operations::require(exchange.operations().socket, "opens `/ws`")?;
                let ticket = if attempt.is_urgent {
                    places.urgent
                } else {
                    *places.ordinary.get_or_insert_with(Ticket::next)
                };
                let token = mint_token(exchange, ticket, pool).await;
                if !token
                    .as_ref()
                    .is_err_and(|error| error.outcome() == Outcome::NeverSent)
                {
                    places.ordinary = None;
                }
                (&*exchange, socket, Some(token?))
            }
            Self::Stream(exchange) => {
                let stream = Operations::require(exchange.operations().stream, "opens `/stream`")?;
                (&*exchange, stream, None)
            }
        };
        let token = token.as_ref().map(Secret::expose);
        handshake(exchange, operation.path, token)
            .await
            .map_err(|error| error.during(operation))
    }

    /// A 401 at the upgrade is about one token, and the next may do. A 401 for a token is about the credential.
    fn is_permanent(&self, error: &Error) -> bool {
        match error.status() {
            Some(StatusCode::FORBIDDEN | StatusCode::UPGRADE_REQUIRED) => true,
            Some(StatusCode::UNAUTHORIZED) => {
                (error.operation()).is_none_or(|it: &Operation| !it.method.is_read())
            }
            _ => error.kind() == ErrorKind::Invalid,
        }
    }

    fn frame_rate(&self) -> u32 {
        let (Self::Ws(exchange, _) | Self::Stream(exchange)) = self;
        ceilings::frame_rate(exchange.tier())
    }
}

async fn mint_token(exchange: &Exchange, ticket: Ticket, pool: Pool) -> Result<Secret, Error> {
    #[derive(Deserialize)]
    struct Minted {
        token: Secret,
    }

    let mint = Operations::require(
        exchange.operations().socket_token,
        "mints a token for `/ws`",
    )?;
    let reply = exchange
        .execute_as(Request::new(mint), ticket, pool)
        .await?;
    match serde_json::from_slice::<Minted>(&reply.body) {
        Ok(minted) => Ok(minted.token),
        // Serde's message could quote the token.
        Err(_) => Err(Error::decode(mint, reply, "it has no `token` string")),
    }
}

/// The opening handshake of RFC 6455, section 4.1.
async fn handshake(
    exchange: &Exchange,
    path: &str,
    token: Option<&str>,
) -> Result<Upgraded, Error> {
    let key = generate_key();
    let fields = [
        (header::CONNECTION, "Upgrade"),
        (header::UPGRADE, "websocket"),
        (header::SEC_WEBSOCKET_VERSION, "13"),
        (header::SEC_WEBSOCKET_KEY, &key),
    ];
    let headers: HeaderMap = fields
        .into_iter()
        .filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?)))
        .collect();
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(token.map(|token| ("token", token)))
        .finish();

    let sender = exchange.sender();
    let mut http = reqwest::Request::new(reqwest::Method::GET, sender.base().join(path, &query)?);
    *http.headers_mut() = headers;
    // No bucket meters an upgrade.
    let reply = sender.send_once(http, Pool::Fresh).await?;
    if reply.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(refused(exchange, reply, token).await);
    }
    let accept = reply.headers().get(header::SEC_WEBSOCKET_ACCEPT);
    if accept.is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
        return Err(
            lost("the server's answer is not a WebSocket handshake").with_outcome(Outcome::Unknown)
        );
    }
    reply.upgrade().await.map_err(|cause| {
        lost("the connection failed during the upgrade")
            .with_outcome(Outcome::Unknown)
            .with_source(cause.without_url())
    })
}

async fn refused(exchange: &Exchange, http: reqwest::Response, token: Option<&str>) -> Error {
    let (reply, _) = exchange.sender().read(http).await;
    let now = SystemTime::now();
    let refusal = Refusal::read(&reply, now);
    let why = refusal.describe(&reply, token.into_iter(), now);
    let error = match refusal.code.as_deref() {
        Some("ws_conn_limit_exceeded") => Error::new(
            ErrorKind::Ceiling,
            format_args!(
                "{why}; this address or account has all the sockets that it may, so close one"
            ),
        ),
        _ => Error::new(ErrorKind::Status, why),
    };
    error
        .with_outcome(Outcome::Refused)
        .with_reply(reply, refusal.code)
}
