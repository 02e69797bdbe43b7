//! A client's credentials: which of them a call uses, and putting them on it.

use std::{
    borrow::Cow,
    sync::{Arc, Mutex},
};

use nexusgen_client::{
    self as client, Error, ErrorKind, HeaderMap, Request, Scheme,
    limit::{Place, lock},
    reqwest,
    send::{Authorizer, Rejection, Sender, Tokens, choose},
};
use nexusgen_sign::{Header, HmacKey};
use tokio::time::Instant;

#[cfg(feature = "agent")]
use crate::key_signers::{KeyPlan, KeySigners};
use crate::{
    ADMIN, AGENT, Api, Credentials, HMAC, Signable, WALLET,
    budgets::Payer,
    credentials::{Kind, held_twice},
    turns::{KeyId, KeyPool, KeyUse, Turn, unix_ms},
};

pub(crate) struct Keyring {
    tokens: Tokens,
    hmac: Option<Arc<HmacKey>>,
    #[cfg(feature = "agent")]
    signers: KeySigners,
    /// The subaccount that orders are placed for, if not the owner.
    pub subaccount: Option<KeyId>,
}

impl Keyring {
    pub fn new(
        credentials: &[Credentials],
        api: &Api,
        _network: &'static str,
        sender: &Sender,
    ) -> Result<Self, Error> {
        if !credentials.is_empty() {
            sender.require_privacy(ErrorKind::Credentials)?;
        }
        let (mut tokens, mut hmac) = (Vec::new(), None);
        for Credentials(kind) in credentials {
            if let Kind::Token(token) = kind {
                tokens.push(token.clone());
            } else if let Kind::Hmac(key) = kind
                && hmac.replace(key.clone()).is_some()
            {
                return Err(held_twice());
            }
        }
        let schemes = api.schemes;
        let keyring = Self {
            tokens: Tokens::new(tokens, client::Api { schemes })?,
            hmac,
            #[cfg(feature = "agent")]
            signers: KeySigners::new(credentials, _network, sender)?,
            subaccount: None,
        };
        #[cfg(feature = "wallet")]
        let keyring = Self {
            subaccount: keyring.signers.subaccount().map(|address| address.0),
            ..keyring
        };
        Ok(keyring)
    }

    fn meets(&self, scheme: Scheme, own: &HeaderMap) -> bool {
        match scheme {
            HMAC => self.hmac.is_some(),
            #[cfg(feature = "agent")]
            Scheme::Signed(_) => self.signers.holds(scheme),
            _ => self.tokens.meets(scheme, own),
        }
    }

    /// The schemes that `request` is authenticated with. Those that need no turn are preferred.
    pub fn choose(&self, request: &Request) -> Result<&'static [Scheme], Error> {
        let rank = |scheme| match scheme {
            _ if Tokens::is_in(&request.headers, scheme) => 0,
            HMAC => 1,
            Scheme::Signed(_) => 3,
            _ => 2,
        };
        let describe = |scheme| match scheme {
            HMAC => Some("`Credentials::hmac`"),
            AGENT => Some("`Credentials::agent`"),
            WALLET => Some("`Credentials::wallet`"),
            ADMIN => Some("`Credentials::admin`"),
            _ => None,
        };
        let meets = |scheme| self.meets(scheme, &request.headers);
        choose(request.operation, meets, rank, describe)
    }

    /// Settles how a call is authenticated, and refuses one that cannot be.
    pub fn plan<'a>(
        &'a self,
        request: &'a Request,
        sender: &'a Sender,
    ) -> Result<AuthPlan<'a>, Error> {
        let schemes = self.choose(request)?;
        Ok(AuthPlan {
            keyring: self,
            sender,
            request,
            schemes,
            #[cfg(feature = "agent")]
            key: (self.signers).plan(schemes, &signable(request, &request.path, &request.query))?,
            signed: None,
        })
    }
}

pub(crate) fn payer(schemes: &[Scheme]) -> Payer {
    match schemes {
        [] => Payer::Anonymous,
        _ if schemes.contains(&HMAC) => Payer::Key,
        _ => Payer::Account,
    }
}

/// The fingerprint of the API key among `credentials`.
pub(crate) fn fingerprint(credentials: &[Credentials]) -> Option<u64> {
    credentials.iter().find_map(|Credentials(kind)| match kind {
        Kind::Hmac(key) => Some(key.fingerprint()),
        _ => None,
    })
}

fn signable<'a>(request: &'a Request, path: &'a str, query: &'a str) -> Signable<'a> {
    Signable {
        method: request.operation.method,
        path,
        query,
        body: request.body.as_deref().unwrap_or_default(),
    }
}

/// The key and nonce of a call's latest attempt, if an agent key alone signed it.
#[derive(Default)]
pub(crate) struct Signed(Mutex<Option<KeyUse>>);

impl Signed {
    pub fn get(&self) -> Option<KeyUse> {
        *lock(&self.0)
    }

    pub fn set(&self, key_use: Option<KeyUse>) {
        *lock(&self.0) = key_use;
    }
}

/// How one call is authenticated.
pub(crate) struct AuthPlan<'a> {
    keyring: &'a Keyring,
    sender: &'a Sender,
    request: &'a Request,
    pub schemes: &'static [Scheme],
    #[cfg(feature = "agent")]
    key: Option<KeyPlan<'a>>,
    /// Where to note each attempt's signature.
    pub signed: Option<&'a Signed>,
}

impl<'a> AuthPlan<'a> {
    fn pool(&self) -> Option<&'a KeyPool> {
        #[cfg(feature = "agent")]
        if let Some(key) = &self.key {
            return key.pool();
        }
        None
    }

    /// The address of the key that signs, if one does.
    fn signer(&self, _turn: Option<&Turn<'_>>) -> Option<String> {
        #[cfg(feature = "agent")]
        if let Some(key) = &self.key {
            return Some(key.key(_turn).address().into());
        }
        None
    }
}

impl<'a> Authorizer for AuthPlan<'a> {
    type Turn = Option<Turn<'a>>;

    async fn turn(&self, place: Place, deadline: Instant) -> Option<Self::Turn> {
        match self.pool() {
            Some(pool) => pool.turn(place, deadline).await.map(Some),
            None => Some(None),
        }
    }

    /// Signs the path and query as the URL has them.
    async fn sign(&self, turn: &mut Self::Turn, http: &mut reqwest::Request) -> Result<(), Error> {
        self.keyring.tokens.attach(self.schemes, http)?;
        let mut headers = std::mem::take(http.headers_mut());
        let path = self.sender.base().path_of(http.url());
        let sent = signable(self.request, path, http.url().query().unwrap_or_default());
        #[cfg(feature = "agent")]
        if let Some(key) = &self.key {
            // Boxed, so that calls which no such key signs stay small.
            let signing = Box::pin(key.headers(turn.as_ref(), &sent, self.sender));
            add(&mut headers, signing.await?)?;
        }
        if let (Some(key), Payer::Key) = (&self.keyring.hmac, payer(self.schemes)) {
            add(
                &mut headers,
                key.headers(&sent, unix_ms(self.sender.clock())),
            )?;
        }
        if let (Some(signed), [AGENT]) = (self.signed, self.schemes) {
            signed.set(turn.as_ref().map(Turn::key_use));
        }
        *http.headers_mut() = headers;
        Ok(())
    }

    fn answered(&self, turn: Self::Turn) {
        if let Some(turn) = turn {
            turn.answered();
        }
    }

    fn rejected(&self, turn: Self::Turn) -> Rejection {
        let by_key = (self.schemes == [HMAC]).then(|| {
            "check the API key and its secret, and that they are for this network".to_owned()
        });
        let hint = (self
            .signer(turn.as_ref())
            .map(|it| format!("signed by {it}")))
        .or(by_key);
        match turn {
            Some(turn) if turn.is_overtaken() => return Rejection::SignAgain,
            Some(turn) => turn.rejected(),
            None => {}
        }
        Rejection::Final { hint }
    }

    fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (self.keyring.tokens).secrets(self.schemes, &self.request.headers)
    }
}

/// Refuses to replace a header that the call has set itself.
fn add(headers: &mut HeaderMap, signed: impl IntoIterator<Item = Header>) -> Result<(), Error> {
    for (name, value) in signed {
        if headers.insert(&name, value).is_some() {
            let why = format!("`{name}` is part of the signature and cannot be set");
            return Err(Error::new(ErrorKind::Invalid, why));
        }
    }
    Ok(())
}
