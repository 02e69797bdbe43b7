//! Drives one open socket.

use std::cell::RefCell;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::{Admission, End};
use crate::clock::NEVER;
use crate::gateway::Gateway;

/// How long a client has to answer a close frame.
const CLOSING: Duration = Duration::from_secs(5);

type Socket<'a> = WebSocketStream<&'a mut TcpStream>;

pub async fn run(gateway: &RefCell<Gateway>, stream: &mut TcpStream, admission: Admission) {
    let Admission {
        id,
        mut ended,
        changes,
    } = admission;
    let lifetime = gateway.borrow().config.sockets.lifetime.unwrap_or(NEVER);
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .max_message_size(Some(1 << 20));
    let mut socket = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await;
    let end = tokio::select! {
        biased;
        end = &mut ended => end.unwrap_or(End::Cut),
        () = sleep(lifetime) => End::Cut,
        result = relay_frames(gateway, &mut socket, id, changes) => match result {
            Ok(()) => End::Cut,
            Err(_) => return,
        },
    };
    gateway.borrow_mut().hub.end(id, end);
    match end {
        End::Cut => {}
        End::Silence => drop(tokio::io::copy(socket.get_mut(), &mut tokio::io::sink()).await),
        End::Close(code) => {
            let close = async {
                socket
                    .close(Some(CloseFrame {
                        code: code.into(),
                        reason: "".into(),
                    }))
                    .await
                    .ok();
                while let Some(Ok(_)) = socket.next().await {}
            };
            timeout(CLOSING, close).await.ok();
        }
    }
}

/// Returns when the socket has sent the last event before its cut; fails when the client has gone.
async fn relay_frames(
    gateway: &RefCell<Gateway>,
    socket: &mut Socket<'_>,
    id: u64,
    mut changes: watch::Receiver<()>,
) -> Result<(), Error> {
    let speaks_ws = gateway
        .borrow()
        .hub
        .peers
        .get(&id)
        .is_some_and(|peer| peer.account.is_some());
    let ping_every = gateway
        .borrow()
        .config
        .sockets
        .ping_every
        .filter(|_| speaks_ws)
        .unwrap_or(NEVER)
        .min(NEVER);
    let mut next_ping = Instant::now() + ping_every;
    loop {
        let (frames, cut) = gateway.borrow_mut().hub.poll(id);
        if !frames.is_empty() {
            changes.mark_changed();
        }
        for frame in frames {
            socket.feed(Message::Text(frame)).await?;
        }
        socket.flush().await?;
        if cut {
            return Ok(());
        }
        tokio::select! {
            _ = changes.changed() => {}
            () = sleep_until(next_ping) => {
                next_ping = Instant::now() + ping_every;
                socket.send(Message::Ping(Default::default())).await?;
            }
            message = socket.next() => match message.ok_or(Error::ConnectionClosed)?? {
                Message::Text(text) => gateway.borrow_mut().take_frame(id, Some(&text)),
                Message::Ping(_) => gateway.borrow_mut().take_frame(id, None),
                Message::Pong(_) => gateway.borrow_mut().hub.totals.pongs += 1,
                _ => {}
            },
        }
        // Lets a decision to end this socket take effect before the next frame is read.
        tokio::task::yield_now().await;
    }
}
