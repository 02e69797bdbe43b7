//! Stands in for `key_signers.rs` where no elliptic curve is compiled: no call ever has a key to sign with.

use reqwest::header::HeaderMap;
use tokio::time::Instant;

use super::{Credentials, Signable};
use crate::{Error, Scheme, gate::Place};

pub(super) struct KeySigners;

pub(crate) struct Turn<'a>(&'a std::convert::Infallible);

pub(super) type KeyPlan<'a> = Turn<'a>;

impl KeySigners {
    pub fn new(_: &[Credentials], _: Option<&'static str>, _: &str) -> Result<Self, Error> {
        Ok(Self)
    }

    pub fn subaccount(&self) -> Option<[u8; 20]> {
        None
    }

    pub fn holds(&self, _: Scheme) -> bool {
        false
    }

    pub fn plan(&self, _: &[Scheme], _: &Signable<'_>) -> Result<Option<KeyPlan<'_>>, Error> {
        Ok(None)
    }
}

impl KeyPlan<'_> {
    pub fn reject(&self) -> String {
        match *self.0 {}
    }

    pub(super) async fn turn(&self, _: Place, _: Instant) -> Option<Self> {
        match *self.0 {}
    }

    pub(super) async fn sign(
        &self,
        _: &mut Self,
        _: &Signable<'_>,
        _: &mut HeaderMap,
    ) -> Result<(), Error> {
        match *self.0 {}
    }
}
