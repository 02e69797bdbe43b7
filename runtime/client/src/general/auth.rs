//! The credentials of one call: the client's tokens, then the provider's, then the signer's.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    mem,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use nexusgen_limit::{Place, lock};
use reqwest::header::AUTHORIZATION;
use tokio::time::Instant;

use super::{
    provider::Provider,
    signer::{Signer, Signing},
};
use crate::{
    Api, Credentials, Error, ErrorKind, HeaderMap, Request, Scheme,
    credentials::{Tokens, choose},
    seams::{Authorizer, Rejection},
    sender::Sender,
    token::{Token, credential_error, retain_query},
};

/// Of what a signer sets, anything shorter is a time or a count, and to strike it out would spoil other text.
const SHORTEST_SIGNATURE: usize = 16;
const BEARER: Scheme = Scheme::Bearer("");

/// What the user has given the builder.
#[derive(Default)]
pub(crate) struct Given {
    pub credentials: Vec<Credentials>,
    pub provider: Option<Provider>,
    pub signer: Option<Signer>,
}

pub(super) struct Auth {
    api: Api,
    tokens: Tokens,
    provider: Option<Provider>,
    signer: Option<Signer>,
    /// What the signer has ever set, which a server's link may repeat.
    signed_names: Mutex<BTreeSet<String>>,
}

impl Auth {
    pub fn new(api: Api, given: Given, sender: &Sender) -> Result<Self, Error> {
        let Given {
            credentials,
            provider,
            signer,
        } = given;
        if !credentials.is_empty() || provider.is_some() || signer.is_some() {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        let tokens = Tokens::new(credentials, api)?;
        let takes_bearer = api.schemes.is_empty() || api.schemes.iter().any(is_bearer);
        if provider.is_some() && (!takes_bearer || tokens.meets(BEARER, &HeaderMap::new())) {
            return Err(credential_error(
                "the provider's token would never be sent: the client holds a bearer token, or the document takes none",
            ));
        }
        Ok(Self {
            api,
            tokens,
            provider,
            signer,
            signed_names: Mutex::default(),
        })
    }

    /// Chooses a call's credentials, or refuses it before any budget is spent.
    pub fn plan<'a>(&'a self, request: &'a Request, sender: &'a Sender) -> Result<Plan<'a>, Error> {
        let (operation, own) = (request.operation, &request.headers);
        let meets = |scheme| match scheme {
            Scheme::Signed(_) => self.signer.is_some(),
            Scheme::Bearer(_) if self.provider.is_some() => true,
            _ => self.tokens.meets(scheme, own) || Tokens::is_in(&sender.headers, scheme),
        };
        // A call's own credential comes before the client's.
        let rank = |scheme| u8::from(!Tokens::is_in(own, scheme));
        let describe = |scheme| is_signed(&scheme).then_some("`ClientBuilder::signer`");
        let schemes = match choose(operation, meets, rank, describe) {
            _ if request.is_anonymous => &[],
            // Documents describe a signature as keys, which no client holds.
            Err(_) if self.signer.is_some() && !self.api.schemes.iter().any(is_signed) => {
                operation.security[0]
            }
            chosen => chosen?,
        };
        if !schemes.is_empty() || own.contains_key(AUTHORIZATION) {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        Ok(Plan {
            auth: self,
            request,
            sender,
            schemes,
            sent: Mutex::default(),
            has_refreshed: AtomicBool::new(false),
        })
    }
}

fn is_bearer(scheme: &Scheme) -> bool {
    matches!(scheme, Scheme::Bearer(_))
}

fn is_signed(scheme: &Scheme) -> bool {
    matches!(scheme, Scheme::Signed(_))
}

pub(super) struct Plan<'a> {
    auth: &'a Auth,
    request: &'a Request,
    sender: &'a Sender,
    schemes: &'static [Scheme],
    /// The tokens and signatures of the call's attempts.
    sent: Mutex<Vec<String>>,
    has_refreshed: AtomicBool,
}

impl Plan<'_> {
    async fn run(&self, signer: &Signer, http: &mut reqwest::Request) -> Result<(), Error> {
        let mut url = http.url().clone();
        if self.request.location.is_some() {
            retain_query(&mut url, |name, _| {
                !lock(&self.auth.signed_names).contains(name)
            });
        }
        let signed = signer(Signing {
            operation: self.request.operation,
            url,
            headers: mem::take(http.headers_mut()),
            body: self.request.body.clone(),
            now: self.sender.clock()(),
            added: Vec::new(),
        });
        let signed = (signed.await)
            .map_err(|cause| credential_error("the signer failed").with_source(cause))?;
        (*http.url_mut(), *http.headers_mut()) = (signed.url, signed.headers);
        for (name, value) in signed.added {
            let is_secret =
                value.len() >= SHORTEST_SIGNATURE || self.sender.secret_names.has(&name);
            lock(&self.sent).extend((is_secret && !value.is_empty()).then_some(value));
            lock(&self.auth.signed_names).insert(name);
        }
        Ok(())
    }
}

impl Authorizer for Plan<'_> {
    /// The provider's token, if the attempt has one.
    type Turn = Option<Arc<Token>>;

    async fn turn(&self, _: Place, _: Instant) -> Option<Self::Turn> {
        Some(None)
    }

    async fn sign(&self, turn: &mut Self::Turn, http: &mut reqwest::Request) -> Result<(), Error> {
        let Auth {
            api,
            tokens,
            provider,
            signer,
            ..
        } = self.auth;
        if self.request.is_anonymous {
            return Ok(());
        }
        tokens.attach(self.schemes, http)?;
        if let Some(provider) = provider
            && (api.schemes.is_empty() || self.schemes.iter().any(is_bearer))
            && !http.headers().contains_key(AUTHORIZATION)
        {
            let token = turn.insert(provider.token().await?);
            lock(&self.sent).extend(token.spellings().map(Cow::into_owned));
            token.attach(BEARER, http)?;
        }
        // Where the settings say which operations are signed, no other is.
        match signer {
            Some(signer)
                if self.schemes.iter().any(is_signed) || !api.schemes.iter().any(is_signed) =>
            {
                self.run(signer, http).await
            }
            _ => Ok(()),
        }
    }

    fn rejected(&self, turn: Self::Turn) -> Rejection {
        match (&self.auth.provider, turn) {
            (Some(provider), Some(token)) if !self.has_refreshed.swap(true, Relaxed) => {
                provider.forget(&token);
                Rejection::SignAgain
            }
            _ => Rejection::Final { signer: None },
        }
    }

    fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let sent = lock(&self.sent).clone().into_iter().map(Cow::from);
        (self
            .auth
            .tokens
            .secrets(self.schemes, &self.request.headers))
        .chain(sent)
    }
}
