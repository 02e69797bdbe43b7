//! A client's secp256k1 keys: which one signs a call, and what it signs.

use reqwest::header::HeaderMap;
use tokio::time::Instant;

pub(crate) use super::agents::Turn;
use super::{
    Credentials, Signable,
    agents::KeyPool,
    credentials::Kind,
    signable::{set_headers, unix_ms},
};
#[cfg(feature = "wallet")]
use super::{
    TradingActions, Wallet, action::Action, credential_error, held_twice, wallet::Revocation,
};
use crate::{Error, Scheme, gate::Place};

#[derive(Default)]
pub(super) struct KeySigners {
    agents: Option<KeyPool>,
    #[cfg(feature = "wallet")]
    actions: Option<TradingActions>,
    #[cfg(feature = "wallet")]
    wallet: Option<(Wallet, Option<&'static str>, KeyPool)>,
}

/// The keys that may sign one call, and the message.
pub(super) struct KeyPlan<'a> {
    pool: &'a KeyPool,
    message: Message,
}

enum Message {
    Read,
    Write,
    #[cfg(feature = "wallet")]
    Action(Action),
    #[cfg(feature = "wallet")]
    Revocation(Revocation),
}

impl KeySigners {
    pub fn new(
        credentials: &[Credentials],
        _network: Option<&'static str>,
        host: &str,
    ) -> Result<Self, Error> {
        let (mut signers, mut agents) = (Self::default(), Vec::new());
        for Credentials(kind) in credentials {
            match kind {
                Kind::Token(_) | Kind::Hmac(_) => {}
                Kind::Agents(keys) => agents.extend(keys),
                #[cfg(feature = "wallet")]
                Kind::Actions(actions) if signers.actions.is_none() => {
                    signers.actions = Some(actions.clone())
                }
                #[cfg(feature = "wallet")]
                Kind::Wallet(wallet) if signers.wallet.is_none() => {
                    signers.wallet = KeyPool::new([wallet.key()], host)
                        .map(|pool| (wallet.clone(), _network, pool));
                }
                #[cfg(feature = "wallet")]
                Kind::Actions(_) | Kind::Wallet(_) => return Err(held_twice()),
            }
        }
        signers.agents = KeyPool::new(agents, host);
        #[cfg(feature = "wallet")]
        if signers.actions.is_some() && signers.agents.is_none() {
            return Err(credential_error(
                "trading actions are signed by an agent key; add `Credentials::agent`",
            ));
        }
        Ok(signers)
    }

    pub fn subaccount(&self) -> Option<[u8; 20]> {
        #[cfg(feature = "wallet")]
        if let Some(actions) = &self.actions {
            return actions.acting_for().map(|address| address.0);
        }
        None
    }

    pub fn holds(&self, scheme: Scheme) -> bool {
        match scheme {
            Scheme::Agent => self.agents.is_some(),
            #[cfg(feature = "wallet")]
            Scheme::Wallet => self.wallet.is_some(),
            _ => false,
        }
    }

    /// `None` if no key signs a call that is authenticated with `schemes`.
    pub fn plan(
        &self,
        schemes: &[Scheme],
        request: &Signable<'_>,
    ) -> Result<Option<KeyPlan<'_>>, Error> {
        let as_agent = schemes.contains(&Scheme::Agent);
        #[cfg(feature = "wallet")]
        if let (Some((wallet, network, pool)), [Scheme::Wallet]) = (&self.wallet, schemes) {
            let message = Message::Revocation(wallet.revocation(*network, request)?);
            return Ok(Some(KeyPlan { pool, message }));
        }
        let Some(pool) = &self.agents else {
            return Ok(None);
        };
        #[cfg(feature = "wallet")]
        if let Some(actions) = &self.actions
            && let Some(action) = actions.action(request, as_agent)?
        {
            return Ok(Some(KeyPlan {
                pool,
                message: Message::Action(action),
            }));
        }
        let message = if request.method.is_read() {
            Message::Read
        } else {
            Message::Write
        };
        Ok(as_agent.then_some(KeyPlan { pool, message }))
    }
}

impl<'a> KeyPlan<'a> {
    /// `None` if the deadline comes first.
    pub async fn turn(&self, place: Place, deadline: Instant) -> Option<Turn<'a>> {
        match self.message {
            Message::Read => Some(self.pool.read_turn()),
            _ => self.pool.write_turn(place, deadline).await,
        }
    }

    pub async fn sign(
        &self,
        turn: &mut Turn<'a>,
        request: &Signable<'_>,
        headers: &mut HeaderMap,
    ) -> Result<(), Error> {
        let (key, nonce) = (turn.key, turn.nonce().await);
        match &self.message {
            Message::Read | Message::Write => {
                set_headers(headers, key.agent_headers(request, unix_ms(), nonce).await?)
            }
            #[cfg(feature = "wallet")]
            Message::Action(action) => {
                set_headers(headers, action.headers(key, unix_ms(), nonce).await?)
            }
            #[cfg(feature = "wallet")]
            Message::Revocation(revocation) => {
                set_headers(headers, revocation.headers(key, nonce).await?)
            }
        }
        Ok(())
    }
}
