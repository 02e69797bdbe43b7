//! What a client of the Nexus Exchange runs on.

mod builder;

pub use nexusgen_nexus::*;

pub use self::builder::ClientBuilder;

/// What a generated Nexus crate re-exports, so that its users need no other dependency.
pub mod prelude {
    pub use nexusgen_client::prelude::*;

    #[cfg(feature = "agent")]
    pub use super::{Address, Signature, Signer, SignerError, SigningKey};
    #[cfg(feature = "wallet")]
    pub use super::{AgentGrant, TradingActions, Wallet, sign::wallet::alloy_sol_types};
    pub use super::{
        BrokenRule, CancelUntilEmpty, ClientBuilder, Credentials, Polling, Preflight, Rounding,
        Tier,
    };
}
