//! Reads what an answer outside 2xx says, in any of the shapes that servers use.

use std::{
    fmt::Write,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use reqwest::StatusCode;
use serde_json::Value;

use crate::{Response, secrets::strike};

/// The longest pause that a server can ask for, unless a [`Pacer`](crate::send::Pacer) allows more.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// Keeps deadlines from overflowing.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(365 * 24 * 3600);
const MIN_RETRY_AFTER: Duration = Duration::from_secs(1);
/// Servers commonly accept timestamps within 30 s; `Date` is rounded and a little old.
const SUSPECT_SKEW: Duration = Duration::from_secs(25);
/// How much of a server's text an error shows.
const SHOWN_CHARS: usize = 300;

/// The parts of an error reply that decide what happens next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Refusal {
    /// The server's error code.
    pub code: Option<String>,
    message: Option<String>,
    /// The server's name for the bucket that was empty.
    pub bucket: Option<String>,
    /// What the server asked for, and how long the client will wait.
    pub(crate) retry_after: Option<Duration>,
    pub(crate) wait: Option<Duration>,
}

impl Refusal {
    /// Reads `reply`, which came at `now`.
    pub fn read(reply: &Response<Bytes>, now: SystemTime) -> Self {
        let json = serde_json::from_slice::<Value>(&reply.body)
            .ok()
            .filter(Value::is_object);
        let text = |pointers: &[&str]| {
            let json = json.as_ref()?;
            pointers
                .iter()
                .find_map(|pointer| json.pointer(pointer)?.as_str())
                .map(str::to_owned)
        };
        let message = match json {
            Some(_) => text(&["/message", "/error/message", "/detail"]),
            None => Some(String::from_utf8_lossy(&reply.body).trim().to_owned()),
        };
        let retry_after = reply
            .header("retry-after")
            .and_then(|value| retry_after(value, now));
        Self {
            code: text(&["/code", "/error/code", "/error"]),
            message: message.filter(|message| !message.is_empty()),
            bucket: text(&["/bucket"]).or(reply.header("x-ratelimit-bucket").map(str::to_owned)),
            retry_after,
            wait: retry_after.map(|asked| asked.min(MAX_PAUSE)),
        }
    }

    /// How long to leave a bucket alone after a rate-limit 429.
    pub fn pause(&self) -> Duration {
        self.wait.unwrap_or_default().max(MIN_RETRY_AFTER)
    }

    /// One line for people. A server or proxy may echo what it was sent, so `secrets` are struck out.
    pub fn describe(
        &self,
        reply: &Response<Bytes>,
        secrets: impl Iterator<Item = impl AsRef<str>>,
        now: SystemTime,
    ) -> String {
        let said = [&self.code, &self.message]
            .into_iter()
            .flatten()
            .fold(String::new(), |said, part| said + ": " + part);
        let mut line = reply.status.to_string();
        line.extend(
            strike(said, secrets)
                .chars()
                .map(|c| if c.is_control() { ' ' } else { c })
                .take(SHOWN_CHARS),
        );
        if reply.status.is_redirection() {
            line.push_str(
                "; this redirect is not followed, so check the base URL or read `location`",
            );
        }
        if let Some(asked) = self.retry_after.filter(|&asked| asked > MIN_RETRY_AFTER) {
            let _ = write!(line, "; retry after {} s", asked.as_secs_f64().ceil());
        }
        if let Some((skew, direction)) = clock_skew(reply, now) {
            let _ = write!(
                line,
                "; clock skew: this machine is {} s {direction} the server",
                skew.as_secs()
            );
        }
        line
    }
}

fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    let wait = match value.parse::<f64>() {
        Ok(seconds) => {
            Duration::try_from_secs_f64(seconds.clamp(0.0, MAX_RETRY_AFTER.as_secs_f64())).ok()?
        }
        Err(_) => httpdate::parse_http_date(value)
            .ok()?
            .duration_since(now)
            .unwrap_or_default(),
    };
    Some(wait.min(MAX_RETRY_AFTER))
}

fn clock_skew(reply: &Response<Bytes>, now: SystemTime) -> Option<(Duration, &'static str)> {
    let date = reply
        .header("date")
        .filter(|_| reply.status == StatusCode::UNAUTHORIZED)?;
    let skew = match now.duration_since(httpdate::parse_http_date(date).ok()?) {
        Ok(ahead) => (ahead, "ahead of"),
        Err(behind) => (behind.duration(), "behind"),
    };
    (skew.0 >= SUSPECT_SKEW).then_some(skew)
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use super::*;

    fn reply(status: u16, headers: &[(&'static str, &str)], body: &str) -> Response<Bytes> {
        Response {
            status: StatusCode::from_u16(status).unwrap(),
            headers: headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect(),
            body: Bytes::copy_from_slice(body.as_bytes()),
        }
    }

    fn describe(reply: &Response<Bytes>, now: SystemTime) -> String {
        Refusal::read(reply, now).describe(reply, ["hunter2"].into_iter(), now)
    }

    #[test]
    fn every_body_shape_gives_its_code_and_message() {
        for (body, code, message) in [
            (r#"{"code":"A","message":"m"}"#, Some("A"), Some("m")),
            (r#"{"error":"b","message":"m"}"#, Some("b"), Some("m")),
            (
                r#"{"error":{"code":"c","message":"m","details":{}}}"#,
                Some("c"),
                Some("m"),
            ),
            (r#"{"error":"second","code":"first"}"#, Some("first"), None),
            ("no healthy upstream\n", None, Some("no healthy upstream")),
            ("", None, None),
        ] {
            let read = Refusal::read(&reply(400, &[], body), UNIX_EPOCH);
            assert_eq!(
                (read.code.as_deref(), read.message.as_deref()),
                (code, message),
                "{body}"
            );
        }
    }

    #[test]
    fn a_pause_is_between_one_second_and_a_minute() {
        for (header, seconds) in [
            ("3", 3),
            ("0", 1),
            ("-5", 1),
            ("soon", 1),
            ("NaN", 1),
            ("99999999999999999999999", 60),
            ("Thu, 01 Jan 1970 00:00:07 GMT", 7),
            ("Fri, 01 Jan 2100 00:00:00 GMT", 60),
        ] {
            let read = Refusal::read(&reply(429, &[("retry-after", header)], ""), UNIX_EPOCH);
            assert_eq!(read.pause(), Duration::from_secs(seconds), "{header}");
        }
    }

    #[test]
    fn echoed_secrets_are_struck_out_and_addresses_stay() {
        let (signature, address) = ("ab".repeat(65), "cd".repeat(20));
        let echo = reply(
            400,
            &[],
            &format!("Bearer hunter2\n0x{signature} by 0x{address}"),
        );
        assert_eq!(
            describe(&echo, UNIX_EPOCH),
            format!("400 Bad Request: Bearer [secret] 0x[secret] by 0x{address}")
        );
    }

    #[test]
    fn only_a_401_with_a_distant_date_blames_the_clock() {
        let date = [("date", "Thu, 01 Jan 1970 00:01:00 GMT")];
        for (status, now, want) in [
            (
                401,
                100,
                "401 Unauthorized; clock skew: this machine is 40 s ahead of the server",
            ),
            (
                401,
                10,
                "401 Unauthorized; clock skew: this machine is 50 s behind the server",
            ),
            (401, 62, "401 Unauthorized"),
            (403, 100, "403 Forbidden"),
        ] {
            assert_eq!(
                describe(
                    &reply(status, &date, ""),
                    UNIX_EPOCH + Duration::from_secs(now)
                ),
                want
            );
        }
    }
}
