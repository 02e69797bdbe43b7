//! The credentials of one call: the client's tokens, then the provider's, then the signer's.

#![cfg_attr(not(feature = "signer"), allow(dead_code))]

use std::{
    borrow::Cow,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use futures_util::future::BoxFuture;
use nexusgen_limit::{Place, lock};
use reqwest::header::AUTHORIZATION;
use tokio::time::Instant;

use crate::{
    Api, Credentials, Error, ErrorKind, Request, Scheme,
    credentials::{Tokens, choose},
    seams::{Authorizer, Rejection},
    sender::Sender,
    token::{Token, spellings},
};

/// A shorter value under a name such as `token` is more likely a symbol, and to strike it out would spoil other text.
const SHORTEST_NAMED: usize = 6;

/// Code of the user's that makes credentials for each attempt.
pub(crate) trait Source: Send + Sync {
    /// Fails if a client that has these would never send what it makes.
    fn check(&self, _: Api, _: &Tokens) -> Result<(), Error> {
        Ok(())
    }

    fn meets(&self, scheme: Scheme, api: Api) -> bool;

    fn add<'a>(
        &'a self,
        plan: &'a AuthPlan<'_>,
        http: &'a mut reqwest::Request,
    ) -> BoxFuture<'a, Result<(), Error>>;

    /// The server has rejected the call's attempt. Returns whether another may get something better.
    fn renew(&self, _: &AuthPlan<'_>) -> bool {
        false
    }
}

pub(crate) struct Auth {
    pub api: Api,
    tokens: Tokens,
    sources: Vec<Box<dyn Source>>,
}

impl Auth {
    pub fn new(
        api: Api,
        credentials: Vec<Credentials>,
        sources: Vec<Box<dyn Source>>,
        sender: &Sender,
    ) -> Result<Self, Error> {
        if !credentials.is_empty() || !sources.is_empty() {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        let tokens = Tokens::new(credentials, api)?;
        sources.iter().try_for_each(|it| it.check(api, &tokens))?;
        Ok(Self {
            api,
            tokens,
            sources,
        })
    }

    /// Chooses a call's credentials, or refuses it before any budget is spent.
    pub fn plan<'a>(
        &'a self,
        request: &'a Request,
        sender: &'a Sender,
    ) -> Result<AuthPlan<'a>, Error> {
        let (operation, own) = (request.operation, &request.headers);
        let holds =
            |scheme| self.tokens.meets(scheme, own) || Tokens::is_in(&sender.headers, scheme);
        let source = |scheme| (self.sources.iter()).position(|it| it.meets(scheme, self.api));
        let meets = |scheme| holds(scheme) || source(scheme).is_some();
        // A call's own credential comes before the client's, and one that is held before one that is made.
        let rank = |scheme| match holds(scheme) {
            true => u8::from(!Tokens::is_in(own, scheme)),
            false => 2 + u8::from(source(scheme) != Some(0)),
        };
        let describe =
            |scheme| matches!(scheme, Scheme::Signed(_)).then_some("`ClientBuilder::signer`");
        let schemes = match request.is_anonymous {
            true => &[],
            false => choose(operation, meets, rank, describe)?,
        };
        if !schemes.is_empty() || own.contains_key(AUTHORIZATION) {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        Ok(AuthPlan {
            auth: self,
            request,
            sender,
            schemes,
            made: Mutex::default(),
            provided: Mutex::default(),
            was_rejected: AtomicBool::new(false),
        })
    }
}

pub(crate) struct AuthPlan<'a> {
    pub auth: &'a Auth,
    pub request: &'a Request,
    pub sender: &'a Sender,
    pub schemes: &'static [Scheme],
    /// The tokens and signatures that sources have made for the call's attempts.
    pub made: Mutex<Vec<String>>,
    /// The provider's token on the latest attempt.
    pub provided: Mutex<Option<Arc<Token>>>,
    was_rejected: AtomicBool,
}

impl Authorizer for AuthPlan<'_> {
    type Turn = ();

    async fn turn(&self, _: Place, _: Instant) -> Option<()> {
        Some(())
    }

    async fn sign(&self, (): &mut (), http: &mut reqwest::Request) -> Result<(), Error> {
        if !self.request.is_anonymous {
            self.auth.tokens.attach(self.schemes, http)?;
            for source in &self.auth.sources {
                source.add(self, http).await?;
            }
        }
        Ok(())
    }

    fn rejected(&self, (): ()) -> Rejection {
        let is_first = !self.was_rejected.swap(true, Relaxed);
        match is_first && self.auth.sources.iter().any(|it| it.renew(self)) {
            true => Rejection::SignAgain,
            false => Rejection::Final { hint: None },
        }
    }

    fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let made = lock(&self.made).clone().into_iter().map(Cow::from);
        let is_key = |own: &str| {
            (self.auth.api.schemes.iter())
                .any(|it| matches!(it, Scheme::ApiKey { name, .. } if *name == own))
        };
        let own = form_urlencoded::parse(self.request.query.as_bytes());
        let own = own.filter(move |(name, value)| {
            let is_named = value.len() >= SHORTEST_NAMED && self.sender.secret_names.has(name);
            is_named || (is_key(name) && !value.is_empty())
        });
        let held = [&self.request.headers, &self.sender.headers]
            .map(|headers| self.auth.tokens.secrets(self.auth.api.schemes, headers));
        let own = own.flat_map(|(_, value)| spellings(&value).map(|it| it.into_owned().into()));
        held.into_iter().flatten().chain(made).chain(own)
    }
}
