//! A client's secp256k1 keys: which of them sign a call, and what they sign.

use nexusgen_client::{Error, Scheme, send::Sender};
#[cfg(feature = "wallet")]
use nexusgen_sign::wallet::Deployment;
use nexusgen_sign::{Header, Stamp};

use crate::{
    AGENT, Credentials, Signable, SigningKey,
    credentials::Kind,
    turns::{KeyPool, Turn, unix_ms},
};
#[cfg(feature = "wallet")]
use crate::{
    Address, TradingActions, WALLET,
    credentials::{credential_error, held_twice},
};

/// Keys of one kind, and the turns at them.
struct KeySet {
    keys: Vec<SigningKey>,
    pool: KeyPool,
}

impl KeySet {
    /// `None` without keys.
    fn new<'k>(given: impl IntoIterator<Item = &'k SigningKey>, sender: &Sender) -> Option<Self> {
        let (mut keys, mut ids) = (Vec::new(), Vec::new());
        for key in given {
            if !ids.contains(&key.address().0) {
                ids.push(key.address().0);
                keys.push(key.clone());
            }
        }
        (!keys.is_empty()).then(|| Self {
            pool: KeyPool::new(&ids, &sender.base().origin(), sender.clock()),
            keys,
        })
    }
}

#[derive(Default)]
pub(crate) struct KeySigners {
    agents: Option<KeySet>,
    #[cfg(feature = "wallet")]
    actions: Option<TradingActions>,
    #[cfg(feature = "wallet")]
    wallet: Option<(Deployment<'static>, KeySet)>,
}

/// The keys that may sign one call, and the message.
pub(crate) struct KeyPlan<'a> {
    keys: &'a KeySet,
    message: Message,
}

enum Message {
    /// The request itself. The server ignores the nonce of a read.
    Request { is_read: bool },
    /// `as_agent` says that the action is the request's only credential.
    #[cfg(feature = "wallet")]
    Action {
        action: nexusgen_sign::action::Action,
        as_agent: bool,
        subaccount: Option<Address>,
    },
    #[cfg(feature = "wallet")]
    Revocation {
        deployment: Deployment<'static>,
        agent: Address,
    },
}

impl KeySigners {
    pub fn new(
        credentials: &[Credentials],
        _network: &'static str,
        sender: &Sender,
    ) -> Result<Self, Error> {
        let (mut signers, mut agents) = (Self::default(), Vec::new());
        for Credentials(kind) in credentials {
            match kind {
                Kind::Token(_) | Kind::Hmac(_) => {}
                Kind::Agents(keys) => agents.extend(keys),
                #[cfg(feature = "wallet")]
                Kind::Actions(actions) if signers.actions.is_none() => {
                    signers.actions = Some(actions.clone());
                }
                #[cfg(feature = "wallet")]
                Kind::Wallet(wallet) if signers.wallet.is_none() => {
                    signers.wallet =
                        KeySet::new([&wallet.key], sender).map(|key| (wallet.on(_network), key));
                }
                #[cfg(feature = "wallet")]
                Kind::Actions(_) | Kind::Wallet(_) => return Err(held_twice()),
            }
        }
        signers.agents = KeySet::new(agents, sender);
        #[cfg(feature = "wallet")]
        if signers.actions.is_some() && signers.agents.is_none() {
            return Err(credential_error(
                "trading actions are signed by an agent key; add `Credentials::agent`",
            ));
        }
        Ok(signers)
    }

    #[cfg(feature = "wallet")]
    pub fn subaccount(&self) -> Option<Address> {
        self.actions.as_ref()?.subaccount
    }

    pub fn holds(&self, scheme: Scheme) -> bool {
        match scheme {
            AGENT => self.agents.is_some(),
            #[cfg(feature = "wallet")]
            WALLET => self.wallet.is_some(),
            _ => false,
        }
    }

    /// `None` if no key signs a call that is authenticated with `schemes`.
    pub fn plan(
        &self,
        schemes: &[Scheme],
        request: &Signable<'_>,
    ) -> Result<Option<KeyPlan<'_>>, Error> {
        #[cfg(feature = "wallet")]
        if let (Some((deployment, keys)), [WALLET]) = (&self.wallet, schemes) {
            let agent = nexusgen_sign::bare_path(request.path).strip_prefix("/agents/");
            let agent = agent.filter(|_| request.method == nexusgen_client::Method::Delete);
            let unknown = "what a wallet signs for this operation is not published; use an API key";
            let message = Message::Revocation {
                deployment: *deployment,
                agent: agent.ok_or_else(|| credential_error(unknown))?.parse()?,
            };
            return Ok(Some(KeyPlan { keys, message }));
        }
        let (Some(keys), as_agent) = (&self.agents, schemes.contains(&AGENT)) else {
            return Ok(None);
        };
        #[cfg(feature = "wallet")]
        if let Some(actions) = &self.actions
            && let Some(action) = actions.action(request)?
        {
            let message = Message::Action {
                action,
                as_agent,
                subaccount: actions.subaccount,
            };
            return Ok(Some(KeyPlan { keys, message }));
        }
        let is_read = request.method.is_read();
        let message = Message::Request { is_read };
        Ok(as_agent.then_some(KeyPlan { keys, message }))
    }
}

impl<'a> KeyPlan<'a> {
    /// Where the call waits for its turn, unless it needs none.
    pub fn pool(&self) -> Option<&'a KeyPool> {
        (!matches!(self.message, Message::Request { is_read: true })).then_some(&self.keys.pool)
    }

    pub fn key(&self, turn: Option<&Turn<'_>>) -> &'a SigningKey {
        &self.keys.keys[turn.map_or(0, Turn::index)]
    }

    pub async fn headers(
        &self,
        turn: Option<&Turn<'_>>,
        request: &Signable<'_>,
        sender: &Sender,
    ) -> Result<Vec<Header>, Error> {
        if let Some(turn) = turn {
            turn.ready().await;
        }
        let (key, timestamp_ms) = (self.key(turn), unix_ms(sender.clock()));
        let stamp = Stamp {
            timestamp_ms,
            nonce: turn.map_or(timestamp_ms, |turn| turn.key_use().nonce),
        };
        Ok(match &self.message {
            Message::Request { .. } => (key
                .agent_headers(request, stamp.timestamp_ms, stamp.nonce)
                .await?)
                .into(),
            #[cfg(feature = "wallet")]
            Message::Action {
                action,
                as_agent,
                subaccount,
            } => {
                let signature = key.sign(action.digest(stamp)).await?;
                let agent = as_agent.then(|| key.address().into());
                nexusgen_sign::action::headers(stamp, &signature, agent, subaccount.map(Into::into))
                    .collect()
            }
            #[cfg(feature = "wallet")]
            Message::Revocation { deployment, agent } => {
                let account = key.address().into();
                let digest = deployment.revocation_digest(account, (*agent).into(), stamp.nonce);
                (deployment.revocation_headers(account, stamp.nonce, &key.sign(digest).await?))
                    .into()
            }
        })
    }
}
