//! Chooses the cryptography behind TLS without changing anything that the rest of the process sees.
//!
//! A provider that the program has installed comes first, then `aws-lc-rs`, then `ring`. None is ever installed here.

use std::sync::Arc;

use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier, crypto::CryptoProvider};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::{Error, ErrorKind};

/// The providers that are compiled in, the preferred one first.
const PROVIDERS: &[fn() -> CryptoProvider] = &[
    #[cfg(feature = "aws-lc-rs")]
    rustls::crypto::aws_lc_rs::default_provider,
    #[cfg(feature = "ring")]
    #[allow(deprecated, reason = "the user has asked for it")]
    rustls::crypto::ring::default_provider,
];

/// The client's TLS settings with the system's roots, for a connection that is not HTTP.
pub fn tls_config() -> Result<ClientConfig, Error> {
    let config = with_provider()?
        .with_platform_verifier()
        .map_err(unusable)?;
    Ok(config.with_no_client_auth())
}

/// `is_configured` says that the user will go on to change the builder.
pub(super) fn prepare(
    builder: reqwest::ClientBuilder,
    is_tls: bool,
    is_configured: bool,
) -> Result<reqwest::ClientBuilder, Error> {
    let reqwest_finds_it = cfg!(feature = "aws-lc-rs") || CryptoProvider::get_default().is_some();
    match (reqwest_finds_it, is_tls) {
        (true, true) => Ok(builder),
        // Plain HTTP has no need to read the system's roots, or to have any.
        (true, false) => Ok(builder.tls_certs_only([])),
        (false, false) => {
            let config = with_provider()?.with_root_certificates(RootCertStore::empty());
            Ok(builder.tls_backend_preconfigured(config.with_no_client_auth()))
        }
        // reqwest takes another provider only in a finished configuration, and would drop the user's roots unsaid.
        (false, true) if is_configured => with_provider().and(Err(Error::new(
            ErrorKind::Invalid,
            "with `ring`, `http` settings need the provider installed: first call \
             `rustls::crypto::ring::default_provider().install_default()`",
        ))),
        (false, true) => Ok(builder.tls_backend_preconfigured(tls_config()?)),
    }
}

fn with_provider() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, Error> {
    let compiled = || PROVIDERS.first().map(|provider| Arc::new(provider()));
    let provider = (CryptoProvider::get_default().cloned().or_else(compiled)).ok_or_else(|| {
        let why = "no cryptography for TLS is compiled in: turn on the client's feature `aws-lc-rs` or `ring`";
        Error::new(ErrorKind::Invalid, why)
    })?;
    (ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions())
        .map_err(unusable)
}

fn unusable(cause: rustls::Error) -> Error {
    Error::new(ErrorKind::Invalid, "TLS cannot be set up").with_source(cause)
}
