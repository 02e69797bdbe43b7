//! Whose trading actions a client signs.

use std::sync::Arc;

use nexusgen_client::{Error, ErrorKind};
use nexusgen_sign::{Stamp, action::Action};

use crate::{Address, Signable};

/// Says for which deployment and account trading actions are signed. No public network has a domain yet.
#[derive(Clone, Debug)]
pub struct TradingActions {
    domain: Arc<str>,
    owner: Address,
    pub(crate) subaccount: Option<Address>,
}

impl TradingActions {
    /// `domain` is the deployment's name, which its operator gives out. `owner` is the account's wallet, not the agent.
    pub fn new(domain: &str, owner: Address) -> Result<Self, Error> {
        match domain.trim() {
            "" => Err(Error::new(
                ErrorKind::Credentials,
                "the domain of trading actions is empty",
            )),
            domain => Ok(Self {
                domain: domain.into(),
                owner,
                subaccount: None,
            }),
        }
    }

    /// Acts for one of the owner's subaccounts.
    pub fn subaccount(self, subaccount: Address) -> Self {
        Self {
            subaccount: Some(subaccount).filter(|&address| address != self.owner),
            ..self
        }
    }

    /// The digest that an agent signs for `request`, or `None` if its route is not an action.
    pub fn digest(
        &self,
        request: &Signable<'_>,
        timestamp_ms: u64,
        nonce: u64,
    ) -> Result<Option<[u8; 32]>, Error> {
        let stamp = Stamp {
            timestamp_ms,
            nonce,
        };
        Ok(self.action(request)?.map(|action| action.digest(stamp)))
    }

    pub(crate) fn action(&self, request: &Signable<'_>) -> Result<Option<Action>, Error> {
        let account = self.subaccount.unwrap_or(self.owner).into();
        Action::of(request, &self.domain, account)
            .map_err(|why| Error::new(ErrorKind::Invalid, why))
    }
}
