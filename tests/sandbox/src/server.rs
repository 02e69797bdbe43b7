//! The sandbox's thread: the listener, the timers and the commands.

use std::cell::RefCell;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{future, io, panic, thread};

use serde_json::Value;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::{JoinSet, LocalSet};
use tokio::time::sleep;

use crate::clock::NEVER;
use crate::connection;
use crate::control::{Command, Outcome};
use crate::gateway::Gateway;

const BACKLOG: u32 = 4096;

/// A command, and what to do with its outcome.
pub type Queued = (Command, Box<dyn FnOnce(Outcome) + Send>);

pub struct Shared {
    pub gateway: RefCell<Gateway>,
    /// Frees the replies that are held.
    pub released: Notify,
    commands: mpsc::WeakUnboundedSender<Queued>,
}

impl Shared {
    pub async fn ask(&self, command: Command) -> Outcome {
        let (sender, outcome) = oneshot::channel();
        if let Some(commands) = self.commands.upgrade() {
            commands
                .send((command, Box::new(|outcome| drop(sender.send(outcome)))))
                .ok();
        }
        outcome
            .await
            .unwrap_or_else(|_| Err("the sandbox has stopped".to_owned()))
    }
}

/// Serves on a thread of its own until the returned sender is dropped.
pub fn start(
    gateway: Gateway,
) -> io::Result<(SocketAddr, mpsc::UnboundedSender<Queued>, JoinHandle<()>)> {
    let (sender, commands) = mpsc::unbounded_channel();
    let (report, bound) = std::sync::mpsc::channel();
    let weak = sender.downgrade();
    let thread = thread::Builder::new()
        .name("sandbox".to_owned())
        .spawn(move || {
            let open = || {
                let runtime = tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()?;
                let socket = bind((Ipv4Addr::LOCALHOST, gateway.config.port).into())?;
                let address = socket.local_addr()?;
                let listener = runtime.block_on(async { socket.listen(BACKLOG) })?;
                io::Result::Ok((runtime, address, listener))
            };
            match open() {
                Err(error) => drop(report.send(Err(error))),
                Ok((runtime, address, listener)) => {
                    report.send(Ok(address)).ok();
                    let shared = Shared {
                        gateway: RefCell::new(gateway),
                        released: Notify::new(),
                        commands: weak,
                    };
                    let server = Server {
                        shared: Rc::new(shared),
                        address,
                        port: Port::Open(listener),
                        connections: JoinSet::new(),
                    };
                    LocalSet::new().block_on(&runtime, server.run(commands));
                }
            }
        })?;
    Ok((bound.recv().map_err(io::Error::other)??, sender, thread))
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address).map(|()| socket)
}

enum Port {
    Open(TcpListener),
    /// Bound but not listening, so that connections are refused and the port stays ours until this time.
    Closed(Option<TcpSocket>, Instant),
}

impl Port {
    async fn accept(&mut self) -> TcpStream {
        loop {
            match self {
                Self::Open(listener) => match listener.accept().await {
                    Ok((stream, _)) => return stream,
                    // Out of descriptors, most likely: the connection waits in the backlog.
                    Err(_) => sleep(Duration::from_millis(5)).await,
                },
                Self::Closed(_, until) => {
                    wait_for(Some(*until)).await;
                    self.open();
                }
            }
        }
    }

    fn open(&mut self) {
        if let Self::Closed(socket, _) = self
            && let Some(socket) = socket.take()
        {
            *self = Self::Open(socket.listen(BACKLOG).expect("the socket is bound"));
        }
    }

    async fn close(&mut self, address: SocketAddr, downtime: Duration) {
        let until = Instant::now() + downtime.min(NEVER);
        *self = Self::Closed(None, until);
        // A process forked just now may hold a copy of the old listener for a moment.
        for _ in 0..1000 {
            match bind(address) {
                Ok(socket) => return *self = Self::Closed(Some(socket), until),
                Err(_) => sleep(Duration::from_millis(5)).await,
            }
        }
        panic!("the sandbox lost {address} during a restart");
    }
}

struct Server {
    shared: Rc<Shared>,
    address: SocketAddr,
    port: Port,
    connections: JoinSet<()>,
}

impl Server {
    async fn run(mut self, mut commands: mpsc::UnboundedReceiver<Queued>) {
        let mut last_tick = Instant::now();
        loop {
            let next_tick = self
                .shared
                .gateway
                .borrow()
                .config
                .tick
                .map(|tick| last_tick + tick.min(NEVER));
            let grace_end = self.shared.gateway.borrow().hub.next_grace_end();
            tokio::select! {
                stream = self.port.accept() => {
                    self.shared.gateway.borrow_mut().ledger.totals.connections += 1;
                    self.connections.spawn_local(connection::serve(Rc::clone(&self.shared), stream));
                }
                Some(ended) = self.connections.join_next() => {
                    ended.unwrap_or_else(|error| panic::resume_unwind(error.into_panic()));
                }
                () = wait_for(next_tick) => {
                    last_tick = Instant::now();
                    self.shared.gateway.borrow_mut().tick();
                }
                () = wait_for(grace_end) => self.shared.gateway.borrow_mut().cancel_on_disconnect(),
                queued = commands.recv() => match queued {
                    Some((command, report)) => report(self.execute(command).await),
                    None => return self.connections.shutdown().await,
                },
            }
        }
    }

    /// Does the part of a command that concerns connections, and leaves the rest to the gateway.
    async fn execute(&mut self, command: Command) -> Outcome {
        match command {
            Command::Release => self.shared.released.notify_waiters(),
            Command::Restart(downtime) => {
                self.shared.gateway.borrow_mut().execute(command)?;
                self.connections.shutdown().await;
                if downtime.is_zero() {
                    self.port.open();
                } else {
                    self.port.close(self.address, downtime).await;
                }
            }
            _ => return self.shared.gateway.borrow_mut().execute(command),
        }
        Ok(Value::Null)
    }
}

async fn wait_for(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => future::pending().await,
    }
}
