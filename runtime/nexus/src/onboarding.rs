//! Logging a wallet in, and registering its agents.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nexusgen_client::{
    Error, ErrorKind, Operation,
    call::{Call, Reply},
    limit::{Place, Rank},
};
use nexusgen_sign::wallet::{LOGIN_MESSAGE, Registration};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use zeroize::Zeroizing;

use crate::{
    AgentGrant, Credentials, Exchange, Operations, Wallet,
    turns::{KeyPool, unix_ms},
};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Keeps an expiry at either bound inside it, whatever the skew of the server's clock.
const EXPIRY_MARGIN: Duration = Duration::from_secs(60);
/// How long a registration waits for the wallet's other writes.
const WALLET_WAIT: Duration = Duration::from_secs(60);

impl Exchange {
    /// Logs in, and returns the session token that manages API keys. It lasts 24 hours.
    pub async fn sign_in(&self, wallet: &Wallet) -> Result<Credentials, Error> {
        #[derive(Serialize)]
        struct Login<'a> {
            message: &'a str,
            signature: &'a str,
        }
        #[derive(Deserialize)]
        struct Session {
            token: String,
        }
        let operation = Operations::require(self.operations().login, "logs a wallet in")?;
        let login = Login {
            message: LOGIN_MESSAGE,
            signature: &wallet.login_signature().await?,
        };
        let reply = self.post(operation, &login).await?;
        match serde_json::from_slice(&reply.body) {
            Ok(Session { token }) => Credentials::bearer(&*Zeroizing::new(token)),
            Err(_) => Err(Error::decode(
                operation,
                reply,
                "`token` is missing or is not a string",
            )),
        }
    }

    /// Registers an agent on this client's network, and returns when it expires.
    pub async fn authorize_agent(
        &self,
        wallet: &Wallet,
        grant: &AgentGrant,
    ) -> Result<SystemTime, Error> {
        #[derive(Serialize)]
        struct Body<'a> {
            wallet: String,
            agent: String,
            expires_at: u64,
            nonce: u64,
            signature: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            label: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            terms_version: Option<u32>,
        }
        let operation =
            Operations::require(self.operations().register_agent, "registers an agent")?;
        if !(DAY..=90 * DAY).contains(&grant.valid_for) {
            return Err(Error::invalid(
                operation,
                "an agent is valid for 1 to 90 days",
            ));
        }
        let valid_for = (grant.valid_for).clamp(DAY + EXPIRY_MARGIN, 90 * DAY - EXPIRY_MARGIN);

        let (host, clock) = (self.sender().base().origin(), self.sender().clock());
        let key = KeyPool::new(&[wallet.address().0], &host, clock);
        let turn = key.turn(Place::last(Rank::Normal), Instant::now() + WALLET_WAIT);
        let busy = || Error::new(ErrorKind::WaitExceeded, "the wallet did not come free");
        let turn = turn.await.ok_or_else(busy)?;
        turn.ready().await;

        let registration = Registration {
            agent: grant.agent.into(),
            expires_at: unix_ms(clock) + valid_for.as_millis() as u64,
            nonce: turn.key_use().nonce,
            terms_version: grant.terms_version,
        };
        let digest = wallet.on(self.network()).registration_digest(registration);
        let body = Body {
            wallet: wallet.address().into(),
            agent: grant.agent.into(),
            expires_at: registration.expires_at,
            nonce: registration.nonce,
            signature: &wallet.sign_digest(digest).await?,
            label: grant.label.as_deref(),
            terms_version: grant.terms_version,
        };
        self.post(operation, &body).await?;
        Ok(UNIX_EPOCH + Duration::from_millis(registration.expires_at))
    }

    async fn post(
        &self,
        operation: &'static Operation,
        body: &(impl Serialize + Sync),
    ) -> Result<Reply, Error> {
        let call = Call::new(self, operation).json("application/json", body);
        call.execute().await
    }
}
