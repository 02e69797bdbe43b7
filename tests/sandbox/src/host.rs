//! Where a sandbox runs: on a thread of this process, or in a child process.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{self, Child, ChildStdout, Stdio};
use std::sync::Mutex;
use std::thread::JoinHandle;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedSender;

use crate::auth::random_eth_key;
use crate::control::{Command, Outcome};
use crate::gateway::Gateway;
use crate::server::{self, Queued};
use crate::{Config, EthKey, HmacKey};

/// Holds the child's configuration, and tells it that it is one.
const CHILD_VARIABLE: &str = "NEXUSGEN_SANDBOX_CHILD";

/// What a client needs to know about a sandbox.
#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    pub url: String,
    pub key: HmacKey,
    pub wallet: EthKey,
    pub admin_secret: String,
}

pub enum Host {
    Thread(Option<(UnboundedSender<Queued>, JoinHandle<()>)>),
    /// Takes a command on each line of its input, and answers on a line of its output.
    Process(Mutex<(Child, BufReader<ChildStdout>)>),
}

impl Host {
    pub fn thread(config: Config) -> io::Result<(Self, Endpoint)> {
        config.check().map_err(invalid)?;
        let (owner, wallet) = random_eth_key();
        let (prefix, limit) = (
            config.prefix.clone(),
            config.key_limit.unwrap_or(config.tier.rate(&config)),
        );
        let mut gateway = Gateway::new(config, owner);
        let (key, admin_secret) = (
            gateway.registry.create_key(owner, limit),
            gateway.registry.admin_secret.clone(),
        );
        let (address, commands, thread) = server::start(gateway)?;
        Ok((
            Self::Thread(Some((commands, thread))),
            Endpoint {
                url: format!("http://{address}{prefix}"),
                key,
                wallet,
                admin_secret,
            },
        ))
    }

    pub fn process(program: &Path, config: &Config) -> io::Result<(Self, Endpoint)> {
        config.check().map_err(invalid)?;
        if std::env::var_os(CHILD_VARIABLE).is_some() {
            return Err(invalid(
                "this program was started as a sandbox: its `main` must call `serve_if_child` first",
            ));
        }
        let mut command = process::Command::new(program);
        command
            .env(CHILD_VARIABLE, serde_json::to_string(config)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // Ctrl-C goes to the terminal's whole group, and a bot needs its gateway while it shuts down.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let endpoint = read_line(&mut output);
        // Built before the endpoint is judged, so that a child that failed is still reaped.
        let host = Self::Process(Mutex::new((child, output)));
        Ok((host, endpoint?))
    }

    pub fn ask(&self, command: Command) -> io::Result<Outcome> {
        match self {
            Self::Thread(running) => {
                let (sender, outcome) = std::sync::mpsc::channel();
                if let Some((commands, _)) = running {
                    commands
                        .send((command, Box::new(move |outcome| drop(sender.send(outcome)))))
                        .ok();
                }
                outcome.recv().map_err(io::Error::other)
            }
            Self::Process(pipes) => {
                let (child, output) = &mut *pipes.lock().expect("nothing panics under this lock");
                write_line(child.stdin.as_mut().expect("it is piped"), &command)?;
                read_line(output)
            }
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        match self {
            Self::Thread(running) => {
                if let Some((commands, thread)) = running.take() {
                    drop(commands);
                    thread.join().ok();
                }
            }
            Self::Process(pipes) => {
                if let Ok((child, _)) = pipes.get_mut() {
                    child.kill().and_then(|()| child.wait()).ok();
                }
            }
        }
    }
}

/// If [`Sandbox::spawn`](crate::Sandbox::spawn) started this process, serves until the parent is gone and
/// then exits. Otherwise returns at once. A benchmark calls this first, and can then spawn itself.
pub fn serve_if_child() {
    let Ok(config) = std::env::var(CHILD_VARIABLE) else {
        return;
    };
    let serve = || {
        let (host, endpoint) = Host::thread(serde_json::from_str(&config)?)?;
        write_line(&mut io::stdout(), &endpoint)?;
        io::stdin().lines().try_for_each(|line| {
            write_line(&mut io::stdout(), &host.ask(serde_json::from_str(&line?)?)?)
        })
    };
    process::exit(
        serve()
            .inspect_err(|error| eprintln!("sandbox: {error}"))
            .is_err()
            .into(),
    );
}

fn invalid(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, problem.into())
}

fn write_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    output.write_all((serde_json::to_string(value)? + "\n").as_bytes())?;
    output.flush()
}

fn read_line<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<T> {
    let line = input
        .lines()
        .next()
        .ok_or_else(|| io::Error::other("the sandbox process has ended"))??;
    Ok(serde_json::from_str(&line)?)
}
