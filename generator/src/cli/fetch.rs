//! Downloads a document. Nothing else in the generator uses the network.

use std::io::{self, IsTerminal, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use super::terminal;
use crate::diagnostic::{Diagnostic, Location};
use crate::load::text::read_limited;

/// The longest that a whole download may take, and the longest that it may stall.
const TIMEOUT: Duration = Duration::from_secs(120);
const STALL_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) fn is_url(source: &str) -> bool {
    source
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()))
}

/// The URL without the parts that may hold a secret, for messages and for the pins file.
pub(super) fn public_part(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!(
        "{scheme}://{}{path}",
        authority.rsplit('@').next().unwrap_or_default()
    )
}

/// The bytes at a URL, and its name for messages.
pub(super) fn download(url: &str) -> Result<(Location, Vec<u8>), Diagnostic> {
    let location = Location::file(public_part(url));
    match get(url, STALL_TIMEOUT) {
        Ok(bytes) => Ok((location, bytes)),
        Err(error) => {
            let why = match error {
                ureq::Error::StatusCode(status) => {
                    format!("the server answered with status {status}")
                }
                ureq::Error::BadUri(_) | ureq::Error::Http(_) => {
                    "this is not a valid http or https URL".to_owned()
                }
                ureq::Error::Timeout(_) => {
                    format!("it timed out: it may take {TIMEOUT:?} and stall for {STALL_TIMEOUT:?}")
                }
                ureq::Error::Io(error) => error.to_string(),
                error => error.to_string().replace(url, &location.file),
            };
            Err(
                Diagnostic::error(&location, format!("the download failed: {why}"))
                    .help("check the address, or download the file yourself and pass its path"),
            )
        }
    }
}

fn get(url: &str, stall_timeout: Duration) -> Result<Vec<u8>, ureq::Error> {
    let uri: Uri = url.parse().map_err(ureq::http::Error::from)?;
    #[allow(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and needs no CMake to build"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let mut config = Agent::config_builder()
        .user_agent(concat!("nexusgen/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build())
        .https_only(uri.scheme_str() == Some("https"))
        .timeout_global(Some(TIMEOUT))
        .timeout_connect(Some(stall_timeout))
        .timeout_per_read(Some(stall_timeout));
    if uri.host().is_some_and(is_loopback) {
        config = config.proxy(None);
    }
    let response = config.build().new_agent().get(uri).call()?;
    if response.status() != 200 {
        return Err(ureq::Error::StatusCode(response.status().as_u16()));
    }
    let (_, body) = response.into_parts();
    let total = body.content_length();
    let shown = io::stderr().is_terminal();
    let progress = Progress {
        body: body.into_reader(),
        received: 0,
        total,
        shown,
    };
    let bytes = read_limited(progress, total.unwrap_or(0));
    if shown {
        terminal::note("\n");
    }
    Ok(bytes?)
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Keeps a count of what has arrived on one line of the terminal.
struct Progress<R> {
    body: R,
    received: usize,
    total: Option<u64>,
    shown: bool,
}

impl<R: Read> Read for Progress<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.body.read(buffer)?;
        self.received += read;
        if self.shown {
            let total = self
                .total
                .map(|total| format!(" of {}", total.div_ceil(1024)))
                .unwrap_or_default();
            terminal::note(format_args!(
                "\rDownloading: {}{total} KiB",
                self.received.div_ceil(1024)
            ));
        }
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_server_that_never_answers_times_out() {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/openapi.json", silent.local_addr().unwrap());
        let error = get(&url, Duration::from_millis(50)).unwrap_err();
        assert!(matches!(error, ureq::Error::Timeout(_)), "{error}");
    }
}
