//! Where Redis is, and connecting to it.

use std::{fmt, sync::Arc};

use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisError,
    aio::MultiplexedConnection,
};
use tokio::net::TcpStream;
use tokio_rustls::{
    TlsConnector,
    rustls::{ClientConfig, pki_types::ServerName},
};

/// A setting that cannot be used, or why Redis cannot be. It never shows a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(why: impl fmt::Display) -> Self {
        Self(why.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Leaves out the server's own words, which can quote a command and so a password.
impl From<RedisError> for Error {
    fn from(error: RedisError) -> Self {
        match error.code() {
            Some(code) => Self::new(format_args!("Redis answered {code}")),
            None if error.is_io_error() => Self::new(error),
            None => Self::new(error.category()),
        }
    }
}

pub(crate) struct Server {
    info: ConnectionInfo,
    /// The `redis` crate's own TLS would install a provider for the whole process.
    tls: Option<TlsConnector>,
}

impl Server {
    /// The URL is never echoed, since it may hold a password.
    pub fn parse(
        url: &str,
        tls: impl FnOnce() -> Result<ClientConfig, String>,
    ) -> Result<Self, Error> {
        let invalid = |why: &str| {
            let form = "redis://[[user]:password@]host[:port][/db], or rediss:// for TLS";
            Error::new(format_args!(
                "the Redis URL cannot be used ({why}); write it as {form}, with the password percent-encoded"
            ))
        };
        let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
        let is_tls = ["rediss", "valkeys"]
            .iter()
            .any(|tls| scheme.eq_ignore_ascii_case(tls));
        let plain = format!("{}://{rest}", if is_tls { "redis" } else { scheme });
        // The library's own words come first, and what it quotes of the URL after them.
        let info = (plain.into_connection_info())
            .map_err(|error| invalid(error.to_string().split(" - ").next().unwrap_or_default()))?;
        if is_tls && rest.ends_with("#insecure") {
            return Err(invalid(
                "certificates are always checked; name a private root in SSL_CERT_FILE",
            ));
        }
        // A raw `?` or `#` in a password ends it early, and a part of it would be looked up as the host.
        let (_, tail) = rest.split_once(['?', '#']).unwrap_or_default();
        if tail.contains('@') && !matches!(info.addr(), ConnectionAddr::Unix(_)) {
            return Err(invalid("it has a `?` or `#` before an `@`"));
        }
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        // Naming the library would cost a round trip, and a permission.
        let login = info.redis_settings().clone().set_skip_set_lib_name();
        let tls = is_tls.then(tls).transpose().map_err(Error::new)?;
        Ok(Self {
            info: info.set_tcp_settings(tcp).set_redis_settings(login),
            tls: tls.map(|config| Arc::new(config).into()),
        })
    }

    /// It has no timeout of its own.
    pub async fn connect(&self) -> Result<MultiplexedConnection, Error> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let (Some(tls), ConnectionAddr::Tcp(host, port)) = (&self.tls, self.info.addr()) else {
            let client = Client::open(self.info.clone())?;
            return Ok(client
                .get_multiplexed_async_connection_with_config(&config)
                .await?);
        };
        let name = ServerName::try_from(host.clone()).map_err(Error::new)?;
        let tcp = TcpStream::connect((host.as_str(), *port))
            .await
            .map_err(Error::new)?;
        tcp.set_nodelay(true).map_err(Error::new)?;
        let stream = tls.connect(name, tcp).await.map_err(Error::new)?;
        let login = self.info.redis_settings();
        let (connection, io) =
            MultiplexedConnection::new_with_config(login, stream, config).await?;
        tokio::spawn(io);
        Ok(connection)
    }
}
