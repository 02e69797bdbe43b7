//! The gateway's two clocks.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

/// One moment, read once for each request.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Since the sandbox started; never steps.
    pub uptime: Duration,
    /// Unix milliseconds, skew included.
    pub ms: u64,
}

impl Now {
    pub fn read(started: Instant, skew_ms: i64) -> Self {
        let unix = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Self {
            uptime: started.elapsed(),
            ms: (unix.as_millis() as u64).saturating_add_signed(skew_ms),
        }
    }
}

/// A wait that outlasts any run, and can still be added to an `Instant`.
pub const NEVER: Duration = Duration::from_secs(86_400 * 365);

/// Milliseconds in a day.
pub const DAY_MS: u64 = 86_400_000;

/// The `datetime` that replies carry beside a timestamp.
pub fn iso(ms: u64) -> String {
    let time = chrono::DateTime::from_timestamp_millis(ms as i64).unwrap_or_default();
    time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}

/// The value of a `Date` header.
pub fn http_date(ms: u64) -> String {
    const END_OF_9999_MS: u64 = 253_402_300_799_000;
    httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_millis(ms.min(END_OF_9999_MS)))
}
