//! Where a client's calls go.

use std::{fmt::Display, net::IpAddr};

use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::{Error, ErrorKind};

/// What each operation's path is appended to.
#[derive(Clone, Debug)]
pub struct BaseUrl(Url);

impl BaseUrl {
    /// The text is never echoed, since it may hold a password.
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        let invalid =
            |why: &dyn Display| Error::new(ErrorKind::Invalid, format_args!("the base URL {why}"));
        let scheme = text.trim_start().split_once("://").unwrap_or_default().0;
        if !["http", "https"].contains(&&*scheme.to_ascii_lowercase()) {
            return Err(invalid(
                &"must be an absolute URL that starts with https:// or http://",
            ));
        }
        let url =
            Url::parse(text).map_err(|cause| invalid(&format_args!("is not valid: {cause}")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid(
                &"must not hold a user or password; pass them as credentials",
            ));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(invalid(&"must not have a query or a fragment"));
        }
        Ok(Self(url))
    }

    /// The scheme, host and port.
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    pub(crate) fn is_origin_of(&self, url: &Url) -> bool {
        (self.0.scheme(), self.0.host_str(), self.0.port())
            == (url.scheme(), url.host_str(), url.port())
    }

    /// Whether it is this `server` of a document, which may be relative.
    pub(crate) fn is(&self, server: &str) -> bool {
        let same = |url: Url| self.is_origin_of(&url) && Self(url).prefix() == self.prefix();
        self.0.join(server).is_ok_and(same)
    }

    pub(crate) fn has_host(&self, host: &str) -> bool {
        (self.0.host_str()).is_some_and(|own| own.eq_ignore_ascii_case(host))
    }

    pub(crate) fn is_tls(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let host = (self.0.host_str().unwrap_or_default()).trim_matches(['[', ']']);
        host == "localhost"
            || (host.parse::<IpAddr>()).is_ok_and(|address| address.to_canonical().is_loopback())
    }

    /// The URL of `path`, unless URL rules would turn it into another path.
    pub fn join(&self, path: &str, query: &str) -> Result<Url, Error> {
        let mut url = self.0.clone();
        match self.prefix() {
            "" => url.set_path(path),
            prefix => url.set_path(&[prefix, path].concat()),
        }
        let sent = url.path().strip_prefix(self.prefix());
        if !sent.is_some_and(|sent| {
            sent == path || percent_decode_str(sent).eq(percent_decode_str(path))
        }) {
            return Err(Error::new(
                ErrorKind::Invalid,
                "the path would reach another route: it has a `.` or `..` segment",
            ));
        }
        if !query.is_empty() {
            url.set_query(Some(query));
        }
        Ok(url)
    }

    /// The path of a URL from [`Self::join`], without the base's prefix.
    pub fn path_of<'u>(&self, url: &'u Url) -> &'u str {
        &url.path()[self.prefix().len()..]
    }

    fn prefix(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_the_prefix_and_cannot_leave_its_route() {
        let base = BaseUrl::parse("http://127.0.0.1:1/v1/").unwrap();
        for (path, query, want) in [
            ("/orders", "", Some("http://127.0.0.1:1/v1/orders")),
            (
                "/a%2Fb/",
                "x=1+2",
                Some("http://127.0.0.1:1/v1/a%2Fb/?x=1+2"),
            ),
            ("/orders/.", "", None),
            ("/orders/x/..", "", None),
            ("/orders/%2e%2E/%2e%2e", "", None),
        ] {
            assert_eq!(
                base.join(path, query).ok().as_ref().map(Url::as_str),
                want,
                "{path}"
            );
        }
    }

    #[test]
    fn only_this_machine_counts_as_loopback() {
        for (host, want) in [
            ("localhost", true),
            ("127.8.0.1", true),
            ("[::1]", true),
            ("localhost.example", false),
            ("127.0.0.1.example", false),
        ] {
            assert_eq!(
                BaseUrl::parse(&format!("http://{host}/"))
                    .unwrap()
                    .is_loopback(),
                want,
                "{host}"
            );
        }
    }
}
