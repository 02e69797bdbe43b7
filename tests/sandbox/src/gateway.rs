//! The gateway's state, and the path of one request through it: route, verify, meter, handle, record.

use std::time::Instant;

use bytes::Bytes;
use hyper::Request;
use serde_json::Value;

use crate::auth::{Address, Registry};
use crate::clock::Now;
use crate::exchange::Exchange;
use crate::fault::Script;
use crate::handlers::Call;
use crate::ledger::Ledger;
use crate::meter::Meter;
use crate::reply::{Incoming, Reply};
use crate::routes::{self, Route};
use crate::socket::{Admission, Hub};
use crate::{Arrival, Bucket, Config, Fault, body};

const CREDENTIAL_HEADERS: [&str; 4] = [
    "x-api-key",
    "x-agent",
    "authorization",
    "x-wallet-signature",
];

pub struct Gateway {
    pub config: Config,
    pub registry: Registry,
    pub meter: Meter,
    pub exchange: Exchange,
    pub hub: Hub,
    pub ledger: Ledger,
    pub script: Script,
    pub rng: fastrand::Rng,
    pub started: Instant,
}

/// What the gateway made of a request.
pub struct Answer {
    pub reply: Reply,
    /// Present if the connection is now a socket.
    pub admission: Option<Admission>,
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self {
            reply,
            admission: None,
        }
    }
}

impl Gateway {
    pub fn new(config: Config, operator: Address) -> Self {
        let mut registry = Registry::new(operator);
        registry.tiers.insert(operator, config.tier);
        Self {
            registry,
            meter: Meter::default(),
            exchange: Exchange::default(),
            hub: Hub::default(),
            ledger: Ledger::default(),
            script: Script::default(),
            rng: fastrand::Rng::with_seed(config.seed),
            started: Instant::now(),
            config,
        }
    }

    pub fn now(&self) -> Now {
        Now::read(self.started, self.config.clock_skew_ms)
    }

    /// The path without the base prefix; none if it lacks the prefix.
    fn unprefixed<'a>(&self, request: &'a Request<Bytes>) -> Option<&'a str> {
        request
            .uri()
            .path()
            .strip_prefix(&self.config.prefix)
            .filter(|path| path.starts_with('/'))
    }

    /// The fault that is to strike a request.
    pub fn fault_for(&mut self, request: &Request<Bytes>) -> Option<Fault> {
        let (route, _) = routes::find(request.method().as_str(), self.unprefixed(request)?)?;
        self.script
            .next(route.id, &self.config.faults, &mut self.rng)
    }

    /// Records a request, and processes it unless its fault keeps it from the gateway.
    pub fn receive(&mut self, request: &Request<Bytes>, fault: Option<&Fault>) -> Option<Answer> {
        let now = self.now();
        let path = self.unprefixed(request);
        let incoming = Incoming {
            method: request.method(),
            path: path.unwrap_or_default(),
            query: request.uri().query().unwrap_or_default(),
            headers: request.headers(),
            body: request.body(),
            json: serde_json::from_slice(request.body()).unwrap_or_default(),
        };
        let route = routes::find(incoming.method.as_str(), incoming.path);
        let mut arrival = Arrival {
            at: now.uptime,
            operation: route.map_or("unknown", |(route, _)| route.id).into(),
            target: request.uri().to_string(),
            signed: CREDENTIAL_HEADERS
                .iter()
                .any(|&name| incoming.headers.contains_key(name)),
            fault: fault.cloned(),
            client_ids: client_ids(&incoming.json),
            ..Arrival::default()
        };
        let answer = fault
            .is_none_or(Fault::lets_through)
            .then(|| match (path, route) {
                (None, _) => Reply::new(404, "text/plain", "no route has this prefix").into(),
                (_, None) => self
                    .refuse_unverified(Reply::unauthorized(), now, &mut arrival)
                    .into(),
                (_, Some((route, parameter))) => {
                    self.process(route, parameter, &incoming, now, &mut arrival)
                }
            });
        arrival.status = answer.as_ref().map(|answer| answer.reply.status.as_u16());
        self.ledger.record(arrival, self.config.ledger_capacity);
        answer
    }

    fn process(
        &mut self,
        route: &Route,
        parameter: &str,
        request: &Incoming,
        now: Now,
        arrival: &mut Arrival,
    ) -> Answer {
        let caller = match self
            .registry
            .verify(route.access, request, &self.config, now, arrival)
        {
            Ok(caller) => caller,
            Err(reply) => return self.refuse_unverified(reply, now, arrival).into(),
        };
        let (payer, labelled) = (caller.map(|caller| caller.payer), self.config.label_buckets);
        let charge = route
            .cost(request)
            .map(|(bucket, weight)| self.meter.charge(bucket, weight, payer, &self.config, now));
        if let Some(charge) = &charge {
            charge.note(arrival);
            if !charge.accepted {
                return charge
                    .refusal(payer.map(|payer| payer.tier), labelled)
                    .into();
            }
        }
        let parameter = &percent_encoding::percent_decode_str(parameter).decode_utf8_lossy();
        let caller = caller.unwrap_or_else(|| self.registry.caller(Address::default()));
        let mut call = Call {
            gateway: self,
            request,
            parameter,
            caller,
            now,
            admission: None,
        };
        let (Ok(reply) | Err(reply)) =
            body::check(route.id, request).and_then(|()| (route.handler)(&mut call));
        let admission = call.admission;
        self.publish_events(now);
        let reply = match charge {
            Some(charge) => charge.describe(reply, labelled),
            None => reply,
        };
        Answer { reply, admission }
    }

    /// A request with no valid credential is charged to its address, and its headers name no bucket.
    fn refuse_unverified(&mut self, reply: Reply, now: Now, arrival: &mut Arrival) -> Reply {
        let charge = self.meter.charge(Bucket::Ip, 1, None, &self.config, now);
        charge.note(arrival);
        if charge.accepted {
            charge.describe(reply, false)
        } else {
            charge.refusal(None, self.config.label_buckets)
        }
    }

    /// Moves the markets by one step.
    pub fn tick(&mut self) {
        let now = self.now();
        self.exchange.wander(&mut self.rng, now.ms);
        self.publish_events(now);
    }

    /// Cancels the orders of each protected account whose last socket has been down for the grace period.
    pub fn cancel_on_disconnect(&mut self) {
        let now = self.now();
        for account in self.hub.take_lapsed(Instant::now()) {
            if self.exchange.account(account).cancel_on_disconnect {
                self.exchange
                    .cancel_all(account, None, "CancelOnDisconnect", now.ms);
            }
        }
        self.publish_events(now);
    }
}

fn client_ids(body: &Value) -> Vec<String> {
    let orders = body
        .as_array()
        .map_or(std::slice::from_ref(body), Vec::as_slice);
    orders
        .iter()
        .filter_map(|order| order["client_id"].as_str())
        .map(str::to_owned)
        .collect()
}
