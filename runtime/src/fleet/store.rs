//! Redis: one hash for a fleet, one field for a member, one script for a beat.

use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, IntoConnectionInfo, RedisError,
    aio::MultiplexedConnection,
};

use super::{
    member::{LEASE, Store},
    record::{Entry, Record, Roster},
};
use crate::{Error, ErrorKind};

/// Drops the records whose lease has run out, stores the caller's behind Redis's time, and returns them all.
const EXCHANGE: &str = r"
local key, id, record, lease_ms = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local time = redis.call('TIME')
local now = string.format('%d%06d', time[1], time[2])
local fields, live, is_new = redis.call('HGETALL', key), {}, 1
for i = 1, #fields, 2 do
  local stamp = tonumber(string.match(fields[i + 1], '^%d+')) or 0
  if math.abs(now - stamp) > lease_ms * 1000 then
    redis.call('HDEL', key, fields[i])
  elseif fields[i] == id then
    is_new = 0
  else
    live[#live + 1] = fields[i + 1]
  end
end
redis.call('HSET', key, id, now .. ' ' .. record)
redis.call('PEXPIRE', key, lease_ms)
return {now, is_new, live}
";

pub(super) struct Redis {
    client: Client,
    key: String,
    connection: Option<MultiplexedConnection>,
}

impl Redis {
    /// The URL is never echoed, since it may hold a password.
    pub fn new(url: &str, network: &str, name: &str) -> Result<Self, Error> {
        let invalid = |why: &dyn std::fmt::Display| {
            let form = "redis://[[user]:password@]host[:port][/db], or rediss:// for TLS";
            let why = format_args!(
                "the Redis URL cannot be used ({why}); write it as {form}, with the password percent-encoded"
            );
            Error::new(ErrorKind::Invalid, why)
        };
        let described = |error: RedisError| {
            // The library's own words come first, and what it quotes of the URL after them.
            let text = error.to_string();
            invalid(&text.split(" - ").next().unwrap_or_default())
        };
        let info = url.into_connection_info().map_err(described)?;
        if matches!(info.addr(), ConnectionAddr::TcpTls { insecure: true, .. }) {
            return Err(invalid(
                &"certificates are always checked; name a private root in SSL_CERT_FILE",
            ));
        }
        // A raw `?` or `#` in a password ends it early, and a part of it would be looked up as the host.
        let (_, tail) = url.split_once(['?', '#']).unwrap_or_default();
        if tail.contains('@') && !matches!(info.addr(), ConnectionAddr::Unix(_)) {
            return Err(invalid(&"it has a `?` or `#` before an `@`"));
        }
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        Ok(Self {
            client: Client::open(info.set_tcp_settings(tcp)).map_err(described)?,
            key: format!("nexusgen:fleet:v1:{network}:{name}"),
            connection: None,
        })
    }

    /// A connection that fails, or is dropped while it waits, is not used again.
    async fn call(
        &mut self,
        id: u64,
        record: &str,
    ) -> Result<(u64, bool, Vec<String>), RedisError> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                // The member has a timeout of its own.
                let config = AsyncConnectionConfig::new()
                    .set_connection_timeout(None)
                    .set_response_timeout(None);
                (self.client)
                    .get_multiplexed_async_connection_with_config(&config)
                    .await?
            }
        };
        let lease_ms = LEASE.as_millis() as u64;
        let answer = redis::cmd("EVAL")
            .arg((EXCHANGE, 1, &self.key, id, record, lease_ms))
            .query_async(&mut connection)
            .await?;
        self.connection = Some(connection);
        Ok(answer)
    }
}

impl Store for Redis {
    async fn exchange(&mut self, record: &Record) -> Result<Roster, String> {
        let text = serde_json::to_string(record).map_err(|error| error.to_string())?;
        let answer = self.call(record.id, &text).await;
        let (time, is_new, others) = answer.map_err(|error| describe(&error))?;
        let own = Entry {
            stamp: time,
            record: record.clone(),
        };
        let entries = others.iter().map(|text| parse(text)).chain([Some(own)]);
        Ok(Roster {
            time,
            is_new,
            entries: (entries.collect::<Option<_>>())
                .ok_or("the fleet's key holds something that is not a member's record")?,
        })
    }
}

fn parse(text: &str) -> Option<Entry> {
    let (stamp, record) = text.split_once(' ')?;
    Some(Entry {
        stamp: stamp.parse().ok()?,
        record: serde_json::from_str(record).ok()?,
    })
}

/// Leaves out the server's own words, which can quote a command and so a password.
fn describe(error: &RedisError) -> String {
    match error.code() {
        Some(code) => format!("Redis answered {code}"),
        None if error.is_io_error() => error.to_string(),
        None => error.category().to_owned(),
    }
}
