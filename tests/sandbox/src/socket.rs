//! The `/ws` and `/stream` sockets.
//!
//! Events go into bounded logs, and each socket reads them at its own cursor. A slow client therefore
//! costs no memory: it falls off the end of a log, and is told so.

mod hub;
mod protocol;
mod publish;
pub mod session;

use serde::{Deserialize, Serialize};

pub use self::hub::{Admission, End, Hub};

/// A channel of `/ws`, with its market if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Topic {
    /// The channel, such as `trades` or `fills`.
    pub channel: String,
    /// The market, which need not be a listed one.
    pub market: Option<String>,
}

impl Topic {
    /// A channel of one market.
    pub fn market(channel: &str, market: &str) -> Self {
        Self {
            channel: channel.to_owned(),
            market: Some(market.to_owned()),
        }
    }

    /// A channel with no market, such as one of the ready account's.
    pub fn account(channel: &str) -> Self {
        Self {
            channel: channel.to_owned(),
            market: None,
        }
    }
}
