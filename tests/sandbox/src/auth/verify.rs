//! Checks a request's credential against what its operation accepts.

use std::str::FromStr;

use super::digest::{self, Action};
use super::eth::{self, Word};
use super::{Address, Agent, KeyId, Registry};
use crate::clock::Now;
use crate::meter::Payer;
use crate::reply::{Incoming, Reply};
use crate::{Arrival, Config, Credential, Denial};

const WINDOW_MS: u64 = 30_000;

/// The credentials that an operation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// None; any that is sent is ignored.
    Public,
    /// None, but an HMAC key or an agent key that is sent must be valid.
    Optional,
    /// An HMAC key or an agent key.
    Trader,
    /// The same, and it is a trading action.
    Signed(Action),
    /// An HMAC key; an agent key gets a 403 with this code.
    KeyOnly(&'static str),
    /// An HMAC key, an agent key or a session token.
    Anyone,
    /// A session token.
    Session,
    /// The wallet's signature of a revocation.
    Revocation,
    /// The admin secret.
    Admin,
}

/// A caller whose credential has been verified.
#[derive(Clone, Copy)]
pub struct Caller {
    pub payer: Payer,
    /// The account acted on: the payer's, or one of its subaccounts.
    pub account: Address,
}

/// One verification, which notes what it learns in the ledger entry.
struct Check<'a> {
    registry: &'a mut Registry,
    request: &'a Incoming<'a>,
    config: &'a Config,
    now: Now,
    arrival: &'a mut Arrival,
}

enum Refusal {
    Denied(Denial),
    Forbidden(&'static str),
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl Registry {
    /// The caller, or none on a public route.
    pub fn verify(
        &mut self,
        access: Access,
        request: &Incoming,
        config: &Config,
        now: Now,
        arrival: &mut Arrival,
    ) -> Result<Option<Caller>, Reply> {
        Check {
            registry: self,
            request,
            config,
            now,
            arrival,
        }
        .caller(access)
        .map_err(|refusal| match refusal {
            Refusal::Forbidden(code) => Reply::error(403, code, "this credential may not do that"),
            Refusal::Denied(denial) => {
                arrival.denial = Some(denial);
                match (access, denial) {
                    (Access::Admin, _) => {
                        Reply::error(403, "FORBIDDEN", "the admin secret is required")
                    }
                    (Access::Revocation, Denial::Missing) => Reply::error(
                        401,
                        "WALLET_SIGNATURE_REQUIRED",
                        "only the wallet can revoke an agent",
                    ),
                    _ => Reply::unauthorized(),
                }
            }
        })
    }

    /// The account itself as a caller, with no key's limit in the way.
    pub fn caller(&self, owner: Address) -> Caller {
        Caller {
            payer: Payer {
                owner,
                tier: self.tier(owner),
                key: None,
            },
            account: owner,
        }
    }
}

impl<'a> Check<'a> {
    fn caller(&mut self, access: Access) -> Result<Option<Caller>, Refusal> {
        let by_agent = self.has("x-agent");
        let by_key = self.has("x-api-key");
        Ok(Some(match access {
            Access::Public => return Ok(None),
            Access::Optional if !by_agent && !by_key => return Ok(None),
            Access::Admin => self.admin()?,
            Access::Revocation => self.revocation()?,
            Access::Session => self.session()?,
            Access::Anyone if !by_agent && !by_key => self.session()?,
            _ if by_agent == by_key => return Err(Denial::Missing.into()),
            Access::Signed(action) if self.has("x-action-signature") => {
                self.action(action, by_agent)?
            }
            Access::Signed(_) if self.config.enforce_actions => return Err(Denial::Action.into()),
            Access::KeyOnly(code) if by_agent => {
                return self
                    .agent()
                    .map_err(Into::into)
                    .and(Err(Refusal::Forbidden(code)));
            }
            _ if by_agent => self.agent()?,
            _ => self.hmac()?,
        }))
    }

    fn has(&self, name: &str) -> bool {
        self.request.headers.contains_key(name)
    }

    fn text(&self, name: &str) -> Result<&'a str, Denial> {
        self.request.header(name).ok_or(Denial::Missing)
    }

    fn parsed<T: FromStr>(&self, name: &str) -> Result<T, Denial> {
        self.text(name)?.parse().map_err(|_| Denial::Missing)
    }

    fn timestamp(&self, name: &str) -> Result<u64, Denial> {
        let timestamp: u64 = self.parsed(name)?;
        require(timestamp.abs_diff(self.now.ms) <= WINDOW_MS, Denial::Clock).map(|()| timestamp)
    }

    fn signer(&self, digest: &Word, header: &str) -> Result<Address, Denial> {
        eth::recover(digest, self.text(header)?).ok_or(Denial::Signature)
    }

    fn bearer(&self) -> Result<&'a str, Denial> {
        self.text("authorization")?
            .strip_prefix("Bearer ")
            .ok_or(Denial::Missing)
    }

    fn admin(&mut self) -> Result<Caller, Denial> {
        require(
            self.bearer()? == self.registry.admin_secret,
            Denial::Unknown,
        )?;
        self.arrival.credential = Credential::Admin;
        Ok(self.registry.caller(self.registry.operator))
    }

    fn session(&mut self) -> Result<Caller, Denial> {
        let owner = self
            .registry
            .sessions
            .holder(self.bearer()?, self.now)
            .ok_or(Denial::Unknown)?;
        self.arrival.credential = Credential::Bearer;
        Ok(self.registry.caller(owner))
    }

    fn hmac(&mut self) -> Result<Caller, Denial> {
        let name = self.text("x-api-key")?;
        let id = KeyId::parse(name).ok_or(Denial::Unknown)?;
        let key = self.registry.keys.get(&id).ok_or(Denial::Unknown)?;
        let expected = digest::hmac(&key.secret, self.request, self.timestamp("x-timestamp")?);
        require(self.text("x-signature")? == expected, Denial::Signature)?;
        self.arrival.credential = Credential::Hmac(name.to_owned());
        let mut caller = self.registry.caller(key.owner);
        caller.payer.key = Some((id, key.limit));
        Ok(caller)
    }

    fn live_agent(&mut self, address: Address) -> Result<&mut Agent, Denial> {
        let agent = self.registry.agents.get_mut(&address);
        agent
            .filter(|agent| !agent.revoked && self.now.ms < agent.expires_at)
            .ok_or(Denial::Unknown)
    }

    /// The caller that `x-agent` claims to be, before any signature is checked.
    fn claimed_agent(&mut self) -> Result<(Address, Caller), Denial> {
        let address: Address = self.parsed("x-agent")?;
        require(
            self.text("x-agent")? == address.to_string(),
            Denial::Missing,
        )?;
        let owner = self.live_agent(address)?.owner;
        Ok((address, self.registry.caller(owner)))
    }

    /// A write uses up its nonce here, so also when it is then refused with a 429.
    fn use_nonce(&mut self, address: Address, nonce: u64) -> Result<(), Denial> {
        self.arrival.nonce = Some(nonce);
        if !self.request.method.is_safe() {
            let agent = self.live_agent(address)?;
            require(Some(nonce) > agent.last_nonce, Denial::Nonce)?;
            agent.last_nonce = Some(nonce);
        }
        Ok(())
    }

    fn agent(&mut self) -> Result<Caller, Denial> {
        let (address, caller) = self.claimed_agent()?;
        let nonce = self.parsed("x-nonce")?;
        let digest = digest::agent(self.request, self.timestamp("x-timestamp")?, nonce);
        require(
            self.signer(&digest, "x-signature")? == address,
            Denial::Signature,
        )?;
        self.use_nonce(address, nonce)?;
        self.arrival.credential = Credential::Agent(address.to_string());
        Ok(caller)
    }

    fn action(&mut self, action: Action, by_agent: bool) -> Result<Caller, Refusal> {
        let (claimed, mut caller) = if by_agent {
            require(
                !["x-signature", "x-timestamp", "x-nonce"]
                    .iter()
                    .any(|name| self.has(name)),
                Denial::Action,
            )?;
            self.claimed_agent()
                .map(|(address, caller)| (Some(address), caller))?
        } else {
            (None, self.hmac()?)
        };
        let domain = self.config.domain.as_deref().ok_or(Denial::Action)?;
        let owner = caller.payer.owner;
        if self.has("x-acting-account") {
            caller.account = self.parsed("x-acting-account")?;
            let owned = caller.account == owner
                || self.registry.parents.get(&caller.account) == Some(&owner);
            if !(self.config.enforce_actions && owned) {
                return Err(Refusal::Forbidden("ActingAccountUnverified"));
            }
        }
        let (timestamp, nonce) = (
            self.timestamp("x-action-timestamp")?,
            self.parsed("x-action-nonce")?,
        );
        let digest = action
            .digest(self.request, caller.account, domain, timestamp, nonce)
            .ok_or(Denial::Action)?;
        let signer = self.signer(&digest, "x-action-signature")?;
        let authorised = self
            .live_agent(signer)
            .is_ok_and(|agent| agent.owner == owner);
        require(
            authorised && claimed.is_none_or(|claimed| claimed == signer),
            Denial::Signature,
        )?;
        self.use_nonce(signer, nonce)?;
        self.arrival.action = Some(format!("{action:?}").into());
        if by_agent {
            self.arrival.credential = Credential::Agent(signer.to_string());
        }
        Ok(caller)
    }

    fn revocation(&mut self) -> Result<Caller, Denial> {
        require(
            !["x-api-key", "x-agent", "authorization"]
                .iter()
                .any(|name| self.has(name)),
            Denial::Missing,
        )?;
        let (account, nonce): (Address, u64) = (
            self.parsed("x-wallet-account")?,
            self.parsed("x-wallet-nonce")?,
        );
        let agent = self
            .request
            .path
            .rsplit('/')
            .next()
            .and_then(|text| text.parse().ok())
            .ok_or(Denial::Unknown)?;
        let chain_id = if self.has("x-wallet-chain-id") {
            self.parsed("x-wallet-chain-id")?
        } else {
            eth::CHAIN_ID
        };
        let digest = digest::revoke_agent(&self.config.network, chain_id, account, agent, nonce);
        require(
            self.signer(&digest, "x-wallet-signature")? == account,
            Denial::Signature,
        )?;
        require(
            (self.now.ms.saturating_sub(300_000)..=self.now.ms + 60_000).contains(&nonce),
            Denial::Clock,
        )?;
        let last = self.registry.wallet_nonces.entry(account).or_default();
        require(nonce > *last, Denial::Nonce)?;
        *last = nonce;
        self.arrival.credential = Credential::Wallet;
        Ok(self.registry.caller(account))
    }
}

fn require(condition: bool, otherwise: Denial) -> Result<(), Denial> {
    if condition { Ok(()) } else { Err(otherwise) }
}
