//! The two scripts, and what Redis must allow them.

use std::time::Duration;

use redis::{Cmd, RedisError, aio::MultiplexedConnection};

use crate::server::Error;

/// What every key starts with.
const PREFIX: &str = "nexusgen:v2";
/// The commands that the scripts run, with arguments that change nothing that matters.
const PERMISSIONS: &[&[&str]] = &[
    &["TIME"],
    &["HMGET", "held"],
    &["HSET", "held", "0"],
    &["PEXPIRE", "1"],
    &["ZADD", "0", "0:0"],
    &["ZRANGEBYSCORE", "0", "0"],
    &["ZREM", "0:0"],
];

/// The keys of one bucket.
pub(crate) struct Keys([String; 2]);

/// One call's hold. The scripts read the cost from its name.
#[derive(Clone)]
pub(crate) struct HoldName(String);

impl HoldName {
    pub fn new(member: u64, number: u64, cost: Duration) -> Self {
        Self(format!("{member:x}.{number:x}:{}", micros(cost)))
    }
}

/// What has happened to a bucket that Redis has not been told.
#[derive(Default)]
pub(crate) struct Report {
    pub ended: Vec<HoldName>,
    pub spent: Duration,
    /// The least time until the bucket is full.
    pub full_in: Duration,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.ended.is_empty() && self.spent.is_zero() && self.full_in.is_zero()
    }
}

/// The answer to a list of claims.
#[derive(Default)]
pub(crate) struct Granted {
    /// For each of the first so many claims, how long until it may leave.
    pub waits: Vec<Duration>,
    /// How long until the next claim could leave.
    pub backlog: Duration,
    /// When to ask again for the rest.
    pub retry: Duration,
}

fn micros(duration: Duration) -> u64 {
    duration.as_nanos().div_ceil(1_000) as u64
}

impl Keys {
    pub fn new(fleet: &str, bucket: &str) -> Self {
        let hash = format!("{PREFIX}:{fleet}:{bucket}");
        Self([hash.clone(), hash + ":holds"])
    }

    fn eval(&self, script: &str) -> Cmd {
        let mut eval = redis::cmd("EVAL");
        eval.arg(script).arg(2).arg(&self.0[..]);
        eval
    }

    /// Tells Redis of `report` and asks for `claims`, in one round trip.
    pub async fn exchange(
        &self,
        connection: &mut MultiplexedConnection,
        member: u64,
        report: &Report,
        claims: &[HoldName],
    ) -> Result<Granted, RedisError> {
        let names = |holds: &[HoldName]| Vec::from_iter(holds.iter().map(|hold| hold.0.clone()));
        let mut pipeline = redis::pipe();
        if !report.is_empty() {
            let mut settle = self.eval(include_str!("settle.lua"));
            (settle.arg(micros(report.spent)).arg(micros(report.full_in)))
                .arg(names(&report.ended));
            pipeline.add_command(settle).ignore();
        }
        if !claims.is_empty() {
            let mut hold = self.eval(include_str!("hold.lua"));
            hold.arg(format!("{member:x}")).arg(names(claims));
            pipeline.add_command(hold);
        }
        let answers: Vec<Vec<u64>> = pipeline.query_async(connection).await?;
        let mut times = answers.into_iter().flatten().map(Duration::from_micros);
        Ok(Granted {
            backlog: times.next().unwrap_or_default(),
            retry: times.next().unwrap_or_default(),
            waits: times.collect(),
        })
    }

    /// Finds which permission is missing, if that is why a script failed. Inside a script Redis does not say.
    pub async fn diagnose(&self, connection: &mut MultiplexedConnection) -> Option<Error> {
        let lacks =
            |what: String| Error::new(format_args!("the Redis user lacks the permission {what}"));
        let is_denied = |error: RedisError| error.code() == Some("NOPERM");
        let mut no_keys = redis::cmd("EVAL");
        if no_keys
            .arg("return 0")
            .arg(0)
            .exec_async(connection)
            .await
            .is_err_and(is_denied)
        {
            return Some(lacks("`+eval`".to_owned()));
        }
        if self
            .eval("return 0")
            .exec_async(connection)
            .await
            .is_err_and(is_denied)
        {
            return Some(lacks(format!("`~{PREFIX}:*`")));
        }
        let (mut missing, scratch) = (Vec::new(), format!("{}:check", self.0[0]));
        for permission in PERMISSIONS {
            let (name, arguments) = permission.split_first()?;
            let mut command = redis::cmd(name);
            if !arguments.is_empty() {
                command.arg(&scratch).arg(arguments);
            }
            if command.exec_async(connection).await.is_err_and(is_denied) {
                missing.push(format!("`+{}`", name.to_lowercase()));
            }
        }
        // Whatever the checks have left.
        _ = redis::cmd("PEXPIRE")
            .arg(&scratch)
            .arg(1)
            .exec_async(connection)
            .await;
        (!missing.is_empty()).then(|| lacks(missing.join(", ")))
    }
}
