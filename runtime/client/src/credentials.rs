//! Secrets that are sent as they are, and which of them a call uses.

use std::{borrow::Cow, fmt};

use reqwest::header::{AUTHORIZATION, HeaderMap};

use crate::{
    Api, Error, KeyPlace, Operation, Scheme,
    token::{Token, TokenKind, credential_error},
};

/// One way to authenticate. It is checked when made, never shown, and wiped when dropped.
#[derive(Clone)]
pub struct Credentials(Token);

impl Credentials {
    /// A bearer token, for every scheme that takes one.
    pub fn bearer(token: impl AsRef<str>) -> Result<Self, Error> {
        Token::new(TokenKind::Bearer, None, token.as_ref()).map(Self)
    }

    /// A bearer token for the one scheme that the document calls `scheme`.
    pub fn bearer_for(scheme: &str, token: impl AsRef<str>) -> Result<Self, Error> {
        Token::new(TokenKind::Bearer, Some(scheme), token.as_ref()).map(Self)
    }

    /// A user name and password.
    pub fn basic(user: impl AsRef<str>, password: impl AsRef<str>) -> Result<Self, Error> {
        Token::basic(user.as_ref(), password.as_ref()).map(Self)
    }

    /// The key of the `apiKey` scheme that the document calls `scheme`.
    pub fn api_key(scheme: &str, key: impl AsRef<str>) -> Result<Self, Error> {
        Token::new(TokenKind::ApiKey, Some(scheme), key.as_ref()).map(Self)
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Credentials").field(&self.0.kind).finish()
    }
}

/// A client's [`Credentials`].
pub struct Tokens {
    /// Those for one named scheme come first.
    held: Vec<Token>,
    /// What to send with every call, where the document says nothing of authentication at all.
    undeclared: Option<Scheme>,
}

impl Tokens {
    /// Refuses a credential that would never be sent.
    pub fn new(
        credentials: impl IntoIterator<Item = Credentials>,
        api: Api,
    ) -> Result<Self, Error> {
        let (mut held, mut undeclared) = (Vec::<Token>::new(), None);
        for Credentials(token) in credentials {
            if (held.iter()).any(|held| (held.kind, &held.scheme) == (token.kind, &token.scheme)) {
                return Err(credential_error(
                    "a client holds one credential of each kind; build a client for each",
                ));
            }
            let is_only_guess = api.schemes.is_empty() && token.scheme.is_none() && held.is_empty();
            match token.kind {
                TokenKind::Bearer if is_only_guess => undeclared = Some(Scheme::Bearer("")),
                TokenKind::Basic if is_only_guess => undeclared = Some(Scheme::Basic("")),
                _ if api.schemes.iter().any(|&scheme| token.fits(scheme)) => {}
                _ => return Err(fits_no_scheme(&token, api)),
            }
            held.push(token);
        }
        held.sort_by_key(|token| token.scheme.is_none());
        Ok(Self { held, undeclared })
    }

    /// Whether `headers` hold a credential for `scheme`.
    pub fn is_in(headers: &HeaderMap, scheme: Scheme) -> bool {
        header_of(scheme).is_some_and(|name| headers.contains_key(name))
    }

    /// Whether a call with these headers of its own can meet `scheme`.
    pub fn meets(&self, scheme: Scheme, own: &HeaderMap) -> bool {
        self.find(scheme).is_some() || Self::is_in(own, scheme)
    }

    /// Adds the tokens of `schemes`. A header that the call has set itself stays.
    pub fn attach(&self, schemes: &[Scheme], http: &mut reqwest::Request) -> Result<(), Error> {
        for &scheme in schemes.iter().chain(&self.undeclared) {
            if let Some(token) = self.find(scheme)
                && !Self::is_in(http.headers(), scheme)
            {
                token.attach(scheme, http)?;
            }
        }
        Ok(())
    }

    /// The tokens as a server could echo them, and any credential among a call's own headers.
    pub fn secrets<'a>(
        &'a self,
        schemes: &'a [Scheme],
        own: &'a HeaderMap,
    ) -> impl Iterator<Item = Cow<'a, str>> {
        let names = schemes.iter().filter_map(|&scheme| header_of(scheme));
        let own = (names.chain([AUTHORIZATION.as_str()]))
            .filter_map(|name| own.get(name)?.to_str().ok()?.rsplit(' ').next())
            .filter(|secret| !secret.is_empty());
        (self.held.iter().flat_map(Token::spellings)).chain(own.map(Cow::from))
    }

    fn find(&self, scheme: Scheme) -> Option<&Token> {
        self.held.iter().find(|token| token.fits(scheme))
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}

/// The header that `scheme` travels in, if it travels in one of its own.
fn header_of(scheme: Scheme) -> Option<&'static str> {
    match scheme {
        Scheme::Bearer(_) | Scheme::Basic(_) => Some("authorization"),
        Scheme::ApiKey {
            place: KeyPlace::Header,
            name,
            ..
        } => Some(name),
        Scheme::ApiKey { .. } | Scheme::Signed(_) => None,
    }
}

fn fits_no_scheme(token: &Token, api: Api) -> Error {
    let given = match (&token.scheme, token.kind) {
        (Some(name), _) => format!("the credential for {name:?}"),
        (None, TokenKind::Basic) => "a user name and password".to_owned(),
        (None, _) => "a bearer token".to_owned(),
    };
    let defined = Vec::from_iter(api.schemes.iter().map(|&scheme| match scheme {
        Scheme::Bearer(name) | Scheme::Basic(name) => format!("{name:?} ({})", constructor(scheme)),
        _ => constructor(scheme),
    }));
    credential_error(match defined.is_empty() {
        true => format!("{given} would never be sent: the document defines no security scheme"),
        false => format!(
            "{given} would never be sent: the document's schemes are {}",
            defined.join(", ")
        ),
    })
}

/// How a user gives the credential of `scheme`.
fn constructor(scheme: Scheme) -> String {
    match scheme {
        Scheme::Bearer(_) => "`Credentials::bearer`".to_owned(),
        Scheme::Basic(_) => "`Credentials::basic`".to_owned(),
        Scheme::ApiKey { scheme, .. } => format!("`Credentials::api_key({scheme:?}, ..)`"),
        Scheme::Signed(name) => format!("a signature for {name:?}"),
    }
}

/// The alternative of an operation's security list that a call uses: of those that it `meets`, the first with the
/// lowest `rank`, and any credential before none.
///
/// `describe` may say how a user gives the credential of a scheme, for the error if there is no such alternative.
pub fn choose(
    operation: &Operation,
    meets: impl Fn(Scheme) -> bool,
    rank: impl Fn(Scheme) -> u8,
    describe: impl Fn(Scheme) -> Option<&'static str>,
) -> Result<&'static [Scheme], Error> {
    if operation.security.is_empty() {
        return Ok(&[]);
    }
    let best = (operation.security.iter().copied())
        .filter(|schemes| schemes.iter().all(|&scheme| meets(scheme)))
        .min_by_key(|schemes| schemes.first().map_or(u8::MAX, |&scheme| rank(scheme)));
    best.ok_or_else(|| {
        let one = |scheme: &Scheme| describe(*scheme).map_or(constructor(*scheme), str::to_owned);
        let all = |schemes: &&[Scheme]| Vec::from_iter(schemes.iter().map(one)).join(" and ");
        let wanted = Vec::from_iter(operation.security.iter().map(all)).join(" or ");
        credential_error(format_args!(
            "the client holds no credential that this operation accepts; it needs {wanted}"
        ))
    })
}
