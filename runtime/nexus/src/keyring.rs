//! A client's credentials: which of them a call uses, and putting them on it.

use std::{borrow::Cow, sync::Arc};

use tokio::time::Instant;

use super::{
    Credentials, HmacKey, Signable, credential_error,
    credentials::Kind,
    held_twice,
    key_signers::{KeyPlan, KeySigners, Turn},
    signable::{set_headers, unix_ms},
    token::Token,
};
use crate::{Error, Operation, Request, Scheme, gate::Place, limiter::Payer, transport::Transport};

pub(crate) struct Keyring {
    /// Those for one named scheme come first.
    tokens: Vec<Token>,
    hmac: Option<Arc<HmacKey>>,
    signers: KeySigners,
}

/// The alternative of an operation's security list that a call uses.
#[derive(Clone, Copy)]
pub(crate) struct Choice(&'static [Scheme]);

impl Choice {
    pub fn payer(self) -> Payer {
        match self.0 {
            [] => Payer::Anonymous,
            schemes if schemes.contains(&Scheme::Hmac) => Payer::Key,
            _ => Payer::Account,
        }
    }

    pub fn can_read_status(self) -> bool {
        matches!(self.0, [Scheme::Hmac | Scheme::Agent])
    }
}

impl Keyring {
    pub fn new(
        credentials: &[Credentials],
        network: Option<&'static str>,
        transport: &Transport,
    ) -> Result<Self, Error> {
        if !credentials.is_empty() && !transport.is_private() {
            return Err(credential_error(
                "credentials go over plain HTTP to loopback only; use an https:// base URL",
            ));
        }
        let (mut tokens, mut hmac) = (Vec::<Token>::new(), None);
        for Credentials(kind) in credentials {
            if let Kind::Token(token) = kind {
                if tokens
                    .iter()
                    .any(|held| (held.kind, &held.scheme) == (token.kind, &token.scheme))
                {
                    return Err(held_twice());
                }
                tokens.push(token.clone());
            } else if let Kind::Hmac(key) = kind
                && hmac.replace(key.clone()).is_some()
            {
                return Err(held_twice());
            }
        }
        tokens.sort_by_key(|token| token.scheme.is_none());
        let signers = KeySigners::new(credentials, network, &transport.origin())?;
        Ok(Self {
            tokens,
            hmac,
            signers,
        })
    }

    /// The subaccount that orders are placed for, if not the owner.
    pub fn subaccount(&self) -> Option<[u8; 20]> {
        self.signers.subaccount()
    }

    /// The secrets that travel as they are, and that a server could therefore echo.
    pub fn secrets(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.tokens.iter().flat_map(Token::spellings)
    }

    fn token(&self, scheme: Scheme) -> Option<&Token> {
        self.tokens.iter().find(|token| token.fits(scheme))
    }

    fn holds(&self, scheme: Scheme) -> bool {
        (scheme == Scheme::Hmac && self.hmac.is_some())
            || self.signers.holds(scheme)
            || self.token(scheme).is_some()
    }

    /// Prefers credentials that need no turn, and any credential to none.
    pub fn choose(&self, operation: &Operation) -> Result<Choice, Error> {
        if operation.security.is_empty() {
            return Ok(Choice(&[]));
        }
        let held = operation
            .security
            .iter()
            .filter(|schemes| schemes.iter().all(|&scheme| self.holds(scheme)));
        let best = held.min_by_key(|schemes| match schemes.first() {
            Some(Scheme::Hmac) => 0,
            Some(Scheme::Agent | Scheme::Wallet) => 2,
            Some(_) => 1,
            None => 3,
        });
        best.map(|schemes| Choice(schemes)).ok_or_else(|| {
            let describe =
                |schemes: &&[Scheme]| Vec::from_iter(schemes.iter().map(constructor)).join(" and ");
            let wanted = Vec::from_iter(operation.security.iter().map(describe)).join(" or ");
            credential_error(format_args!(
                "the client holds no credential that this operation accepts; it needs {wanted}"
            ))
        })
    }

    /// Settles how a call is authenticated, and refuses one that cannot be.
    pub fn plan(&self, request: &Request) -> Result<AuthPlan<'_>, Error> {
        let choice = self.choose(request.operation)?;
        let key = self
            .signers
            .plan(choice.0, &signable(request, &request.path, &request.query))?;
        Ok(AuthPlan {
            keyring: self,
            choice,
            key,
        })
    }
}

fn constructor(scheme: &Scheme) -> String {
    let call = match scheme {
        Scheme::Hmac => "hmac",
        Scheme::Agent => "agent",
        Scheme::Wallet => "wallet",
        Scheme::Admin => "admin",
        Scheme::Bearer(_) => "bearer",
        Scheme::Basic(_) => "basic",
        Scheme::ApiKey { scheme, .. } => &format!("api_key({scheme:?}, ..)"),
    };
    format!("`Credentials::{call}`")
}

fn signable<'a>(request: &'a Request, path: &'a str, query: &'a str) -> Signable<'a> {
    Signable {
        method: request.operation.method,
        path,
        query,
        body: request.body.as_deref().unwrap_or_default(),
    }
}

/// How one call is authenticated.
pub(crate) struct AuthPlan<'a> {
    keyring: &'a Keyring,
    pub choice: Choice,
    key: Option<KeyPlan<'a>>,
}

impl<'a> AuthPlan<'a> {
    /// Waits for the call's signing key, if it has one. `Err` means that the deadline came first.
    pub async fn turn(&self, place: Place, deadline: Instant) -> Result<Option<Turn<'a>>, ()> {
        match &self.key {
            Some(key) => key.turn(place, deadline).await.map(Some).ok_or(()),
            None => Ok(None),
        }
    }

    /// Adds credentials to `http`, signing the path and query as its URL has them.
    pub async fn sign(
        &self,
        http: &mut reqwest::Request,
        request: &Request,
        transport: &Transport,
        turn: Option<&mut Turn<'a>>,
    ) -> Result<(), Error> {
        for &scheme in self.choice.0 {
            if let Some(token) = self.keyring.token(scheme) {
                token.attach(scheme, http)?;
            }
        }
        let mut headers = std::mem::take(http.headers_mut());
        let sent = signable(
            request,
            transport.signed_path(http.url()),
            http.url().query().unwrap_or_default(),
        );
        if let (Some(key), Some(turn)) = (&self.key, turn) {
            key.sign(turn, &sent, &mut headers).await?;
        }
        if let (Some(key), Payer::Key) = (&self.keyring.hmac, self.choice.payer()) {
            set_headers(&mut headers, key.headers(&sent, unix_ms()));
        }
        *http.headers_mut() = headers;
        Ok(())
    }
}
