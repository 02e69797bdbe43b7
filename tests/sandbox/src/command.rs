//! The `nexusgen-sandbox` command.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use crate::{Config, Delay, RandomFault, Sandbox, Tier, serve_if_child};

/// A stand-in for the Nexus Exchange gateway on 127.0.0.1. Prints its address and test credentials,
/// and serves until it is interrupted.
#[derive(Parser)]
#[command(name = "nexusgen-sandbox", version)]
struct Arguments {
    /// The port; 0 picks a free one
    #[arg(long, default_value_t = 9090)]
    port: u16,
    /// The tier of the account
    #[arg(long, value_enum, default_value = "pro")]
    tier: Tier,
    /// The HMAC key's own limit a second, if not the tier's
    #[arg(long, value_name = "RATE")]
    key_limit: Option<u32>,
    /// Refuse nothing for its rate
    #[arg(long)]
    unmetered: bool,
    /// The delay each way, in milliseconds
    #[arg(long, num_args = 2, value_names = ["MIN", "MAX"], action = clap::ArgAction::Set)]
    delay: Vec<u32>,
    /// The share of requests, from 0 to 1, that meet a reset, stall, cut body, 502 or garbage
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = share)]
    faults: f64,
    /// Cut each socket after this many seconds
    #[arg(long, value_name = "SECONDS")]
    socket_lifetime: Option<u32>,
    /// Keep prices still, where they otherwise move once a second
    #[arg(long)]
    still: bool,
    /// A base prefix, such as /v1
    #[arg(long)]
    prefix: Option<String>,
    /// The deployment domain of signed trading actions
    #[arg(long)]
    domain: Option<String>,
    /// Require agent registrations to sign this version of the terms
    #[arg(long, value_name = "VERSION")]
    terms_version: Option<u32>,
    /// Seeds delays, faults and prices
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

impl From<Arguments> for Config {
    fn from(arguments: Arguments) -> Self {
        let mut config = Self {
            port: arguments.port,
            seed: arguments.seed,
            prefix: arguments.prefix.unwrap_or_default(),
            tier: arguments.tier,
            key_limit: arguments.key_limit,
            metered: !arguments.unmetered,
            faults: RandomFault::mix(arguments.faults),
            domain: arguments.domain,
            terms_version: arguments.terms_version,
            tick: (!arguments.still).then_some(Duration::from_secs(1)),
            ..Self::default()
        };
        if let [min_ms, max_ms] = arguments.delay[..] {
            config.delay = Delay::millis(min_ms, max_ms);
        }
        config.sockets.lifetime = arguments
            .socket_lifetime
            .map(|seconds| Duration::from_secs(seconds.into()));
        config
    }
}

/// The whole command: reads this process's arguments, and returns only if the sandbox cannot start.
pub fn run_command() -> ExitCode {
    serve_if_child();
    let config = Config::from(Arguments::parse());
    let port = config.port;
    match Sandbox::try_with(config).and_then(|sandbox| announce(&sandbox).map(|()| sandbox)) {
        Ok(_running) => loop {
            std::thread::park();
        },
        Err(error) => {
            eprintln!("error: cannot serve on 127.0.0.1:{port}: {error}");
            ExitCode::from(2)
        }
    }
}

/// Prints lines that a shell can run.
fn announce(sandbox: &Sandbox) -> io::Result<()> {
    let variables = [
        ("NEXUS_BASE_URL", sandbox.url()),
        ("NEXUS_API_KEY", &sandbox.key().id),
        ("NEXUS_API_SECRET", &sandbox.key().secret),
        ("SANDBOX_AGENT_KEY", &sandbox.new_agent().private_key),
        ("SANDBOX_WALLET_KEY", &sandbox.wallet().private_key),
        ("SANDBOX_ADMIN_SECRET", sandbox.admin_secret()),
    ];
    variables
        .iter()
        .try_for_each(|(name, value)| writeln!(io::stdout(), "export {name}={value}"))
}
