//! Secrets that are sent as they are: bearer tokens, passwords and plain API keys.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{
    Url,
    header::{AUTHORIZATION, COOKIE, HeaderName, HeaderValue},
};
use zeroize::Zeroizing;

use crate::{Error, ErrorKind, KeyPlace, Scheme};

/// All but RFC 3986's unreserved characters.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Bearer,
    Basic,
    ApiKey,
}

#[derive(Clone)]
pub(crate) struct Token {
    pub kind: TokenKind,
    /// The one scheme that it is for, or `None` for every scheme of its kind.
    pub scheme: Option<String>,
    text: Zeroizing<String>,
}

impl Token {
    pub fn new(kind: TokenKind, scheme: Option<&str>, text: &str) -> Result<Self, Error> {
        let text = text.trim();
        if text.is_empty() || text.chars().any(|c| !c.is_ascii() || c.is_control()) {
            return Err(credential_error(
                "a token or key must be printable ASCII on one line, and not empty",
            ));
        }
        Ok(Self {
            kind,
            scheme: scheme.map(str::to_owned),
            text: text.to_owned().into(),
        })
    }

    pub fn basic(user: &str, password: &str) -> Result<Self, Error> {
        if user.contains(':') {
            return Err(credential_error("a user name cannot hold `:`"));
        }
        let pair = Zeroizing::new([user, password].join(":"));
        Self::new(
            TokenKind::Basic,
            None,
            &Zeroizing::new(STANDARD.encode(&*pair)),
        )
    }

    pub fn spellings(&self) -> [Cow<'_, str>; 2] {
        spellings(&self.text)
    }

    pub fn fits(&self, scheme: Scheme) -> bool {
        let (kind, name) = match scheme {
            Scheme::Bearer(name) => (TokenKind::Bearer, name),
            Scheme::Basic(name) => (TokenKind::Basic, name),
            Scheme::ApiKey { scheme, .. } => (TokenKind::ApiKey, scheme),
            Scheme::Signed(_) => return false,
        };
        self.kind == kind && self.scheme.as_ref().is_none_or(|own| own == name)
    }

    pub fn attach(&self, scheme: Scheme, http: &mut reqwest::Request) -> Result<(), Error> {
        let text = self.text.as_str();
        let (name, value) = match scheme {
            Scheme::ApiKey {
                place: KeyPlace::Query,
                name,
                ..
            } => {
                // As with a header, one that the call has set itself stays.
                if http.url().query_pairs().all(|(own, _)| own != name) {
                    set_query(http.url_mut(), name, text);
                }
                return Ok(());
            }
            Scheme::ApiKey {
                place: KeyPlace::Cookie,
                ..
            } if text.contains(';') => {
                return Err(credential_error(
                    "a key that travels in a cookie cannot hold `;`",
                ));
            }
            Scheme::ApiKey {
                place: KeyPlace::Cookie,
                name,
                ..
            } => {
                let others = http
                    .headers()
                    .get(COOKIE)
                    .and_then(|cookies| cookies.to_str().ok());
                (
                    Ok(COOKIE),
                    format!(
                        "{}{name}={text}",
                        others.map_or(String::new(), |cookies| format!("{cookies}; "))
                    ),
                )
            }
            Scheme::ApiKey { name, .. } => (HeaderName::try_from(name), text.to_owned()),
            Scheme::Basic(_) => (Ok(AUTHORIZATION), format!("Basic {text}")),
            _ => (Ok(AUTHORIZATION), format!("Bearer {text}")),
        };
        let (Ok(name), Ok(mut value)) = (name, HeaderValue::try_from(value)) else {
            return Err(credential_error(format_args!(
                "{scheme:?} has a name that HTTP does not allow"
            )));
        };
        value.set_sensitive(true);
        http.headers_mut().insert(name, value);
        Ok(())
    }
}

/// A secret as in a header, less any word such as `Bearer` before it, and as in a URL.
pub(crate) fn spellings(text: &str) -> [Cow<'_, str>; 2] {
    let after_word = text.split_once(' ').map(|(_, rest)| rest);
    let bare = after_word.filter(|rest| !rest.is_empty()).unwrap_or(text);
    [bare.into(), utf8_percent_encode(text, RESERVED).into()]
}

/// Puts a parameter last in the query, in place of any of that name.
pub(crate) fn set_query(url: &mut Url, name: &str, value: &str) {
    retain_query(url, |other, _| other != name);
    let [name, value] = [name, value].map(|part| utf8_percent_encode(part, RESERVED));
    let others = url
        .query()
        .map_or(String::new(), |query| format!("{query}&"));
    url.set_query(Some(&format!("{others}{name}={value}")));
}

/// Keeps the parameters whose name and value pass `test`, written as they were.
pub(crate) fn retain_query(url: &mut Url, test: impl Fn(&str, &str) -> bool) {
    let is_kept = |pair: &&str| {
        form_urlencoded::parse(pair.as_bytes()).any(|(name, value)| test(&name, &value))
    };
    let kept = Vec::from_iter(url.query().unwrap_or_default().split('&').filter(is_kept)).join("&");
    url.set_query(Some(&*kept).filter(|kept| !kept.is_empty()));
}

pub(crate) fn credential_error(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Credentials, why)
}
