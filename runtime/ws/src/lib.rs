//! The exchange's two WebSockets, as streams of events that outlive their connections.
//!
//! A [`Socket`] follows market and account channels on `/ws`, and resumes each where it left off. A [`MarketStream`]
//! follows public market data on `/stream`, which has no replay. Both keep to the server's ceilings, reconnect by
//! themselves, and say so whenever an event is lost.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// From the wire inwards: `dial` opens a `connection`, `truncate` bounds its messages and `driver` moves them.
// `session` decides what to send and when to reconnect, with no I/O and no clock. `subscriptions` (`/ws`) and
// `broadcast` (`/stream`) are its protocols.
mod broadcast;
mod ceilings;
mod channel;
mod connection;
mod dial;
mod driver;
mod event;
mod fields;
mod frame;
mod inbox;
mod json;
mod market;
mod pacer;
mod redial;
mod session;
mod socket;
mod subscription;
mod subscriptions;
mod switch;
#[cfg(test)]
mod tests;
mod truncate;

pub use self::{
    channel::{Channel, StreamChannel},
    event::{EngineStamp, Event, GapCause, Payload, Payloads, Update},
    json::Json,
    market::{Book, BookLevel, MarketEvent, MarketGap},
    socket::{MarketStream, Socket},
    switch::DeadMansSwitch,
};
