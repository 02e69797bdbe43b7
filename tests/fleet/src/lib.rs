//! A `redis-server` of one's own on loopback, for tests and benchmarks.
//!
//! `NEXUSGEN_REDIS_SERVER` names another program to run in its place, such as `valkey-server`.

use std::{
    fs,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use tempfile::TempDir;

/// A running server that keeps nothing on disk. It is killed when dropped.
pub struct RedisServer {
    process: Child,
    port: u16,
    folder: TempDir,
    password: Option<String>,
    is_tls: bool,
}

impl RedisServer {
    /// Starts a server that asks for nothing.
    pub fn start() -> Self {
        Self::with(None, false)
    }

    /// Starts a server on a free port. With TLS, its certificate is signed by [`root`](Self::root).
    pub fn with(password: Option<&str>, is_tls: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        if is_tls {
            let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
            for rest in [
                "-subj /CN=root -keyout root.key -out root.pem",
                "-subj /CN=redis -keyout redis.key -out redis.pem -CA root.pem -CAkey root.key \
                 -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
            ] {
                let arguments = new.split(' ').chain(rest.split_whitespace());
                run(Command::new("openssl").args(arguments).current_dir(&folder));
            }
        }
        // Another process can take a free port before the server binds it.
        for _ in 0..5 {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let port = listener.local_addr().unwrap().port();
            drop(listener);
            if let Some(process) = launch(&folder, port, password, is_tls) {
                return Self {
                    process,
                    port,
                    folder,
                    password: password.map(str::to_owned),
                    is_tls,
                };
            }
        }
        panic!("redis-server did not start: {}", log(&folder));
    }

    /// Its URL, without a password.
    pub fn url(&self) -> String {
        let scheme = if self.is_tls { "rediss" } else { "redis" };
        format!("{scheme}://127.0.0.1:{}", self.port)
    }

    /// The PEM file of the root that signed its certificate.
    pub fn root(&self) -> PathBuf {
        self.folder.path().join("root.pem")
    }

    /// Runs a command through `redis-cli` on a server that asks for nothing, and returns the answer.
    pub fn command(&self, words: &[&str]) -> String {
        let mut cli = Command::new("redis-cli");
        run(cli
            .args(["-h", "127.0.0.1", "-p", &self.port.to_string()])
            .args(words))
    }

    /// Stops it dead with its connections open.
    pub fn stall(&self) {
        self.signal("STOP");
    }

    /// Lets it go on after [`stall`](Self::stall).
    pub fn resume(&self) {
        self.signal("CONT");
    }

    /// Kills it.
    pub fn kill(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }

    /// Kills it if it runs, and starts it again, empty, on the same port.
    pub fn restart(&mut self) {
        self.kill();
        let password = self.password.as_deref();
        self.process = launch(&self.folder, self.port, password, self.is_tls)
            .unwrap_or_else(|| panic!("redis-server did not restart: {}", log(&self.folder)));
    }

    fn signal(&self, name: &str) {
        let line = format!("kill -{name} {}", self.process.id());
        run(Command::new("sh").args(["-c", &line]));
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Returns once the server listens, or `None` if it has given up.
fn launch(folder: &TempDir, port: u16, password: Option<&str>, is_tls: bool) -> Option<Child> {
    let ports = match is_tls {
        true => format!(
            "--port 0 --tls-port {port} --tls-cert-file redis.pem --tls-key-file redis.key --tls-auth-clients no"
        ),
        false => format!("--port {port}"),
    };
    let program = std::env::var_os("NEXUSGEN_REDIS_SERVER").unwrap_or("redis-server".into());
    let mut process = Command::new(program)
        .args(["--bind", "127.0.0.1", "--save", ""])
        .args(["--requirepass", password.unwrap_or_default()])
        .args(ports.split(' '))
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(fs::File::create(folder.path().join("log")).unwrap())
        .spawn()
        .expect("redis-server must be installed");
    for _ in 0..3_000 {
        if log(folder).contains("Ready to accept connections") {
            return Some(process);
        }
        if process.try_wait().unwrap().is_some() {
            break;
        }
        sleep(Duration::from_millis(10));
    }
    _ = process.kill();
    _ = process.wait();
    None
}

fn log(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("log")).unwrap_or_default()
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
