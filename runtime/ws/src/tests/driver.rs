//! The task, over connections in memory and on tokio's paused clock.

use std::future::{pending, poll_fn};

use futures_util::{SinkExt, StreamExt};
use tokio::{
    io::{DuplexStream, duplex},
    sync::{mpsc, oneshot},
    time::sleep,
};
use tokio_tungstenite::{WebSocketStream, tungstenite::protocol::Role};

use super::*;
use crate::{
    driver::{Dial, Handle},
    inbox::MAX_ITEMS,
    redial::Attempt,
};
use nexusgen_nexus::client::ErrorKind;

pub(super) type Connection = WebSocketStream<DuplexStream>;
/// An attempt to connect, for the test to answer.
pub(super) type Knock = oneshot::Sender<Result<DuplexStream, Error>>;

impl Dial for mpsc::UnboundedSender<Knock> {
    type Io = DuplexStream;

    async fn dial(&mut self, _: Attempt) -> Result<DuplexStream, Error> {
        let (knock, answer) = oneshot::channel();
        self.send(knock).unwrap();
        match answer.await {
            Ok(answer) => answer,
            Err(_) => pending().await,
        }
    }

    fn is_permanent(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Credentials
    }

    fn frame_rate(&self) -> u32 {
        10
    }
}

pub(super) struct Server(pub mpsc::UnboundedReceiver<Knock>);

impl Server {
    async fn knock(&mut self) -> Knock {
        self.0.recv().await.unwrap()
    }

    pub async fn accept(&mut self) -> Connection {
        let (near, far) = duplex(1 << 16);
        self.knock().await.send(Ok(far)).unwrap();
        WebSocketStream::from_raw_socket(near, Role::Server, None).await
    }
}

pub(super) async fn read(connection: &mut Connection) -> Message {
    connection.next().await.unwrap().unwrap()
}

pub(super) async fn write(connection: &mut Connection, frame: Value) {
    connection
        .send(Message::text(frame.to_string()))
        .await
        .unwrap();
}

pub(super) async fn next(handle: &Handle<Subscriptions>) -> Option<String> {
    poll_fn(|cx| handle.poll_item(cx))
        .await
        .map(Event::decode)
        .map(describe_event)
}

/// A socket that is live on `fills` from 0.
pub(super) async fn connect() -> (Handle<Subscriptions>, Server, Connection) {
    let (dialer, knocks) = mpsc::unbounded_channel();
    let mut server = Server(knocks);
    let protocol = subscriptions(&[Channel::Fills], Tier::Pro);
    let (handle, mut connection) = tokio::join!(Handle::connect(protocol, dialer), server.accept());
    let handle = handle.unwrap();
    assert_eq!(
        describe_message(&read(&mut connection).await),
        "subscribe fills"
    );
    write(&mut connection, ack(&Channel::Fills, 0)).await;
    assert_eq!(next(&handle).await.unwrap(), "subscribed fills");
    (handle, server, connection)
}

#[tokio::test(start_paused = true)]
async fn a_silent_connection_is_replaced_within_the_grace_period_even_if_one_attempt_stalls() {
    let (handle, mut server, mut silent) = connect().await;
    write(&mut silent, event(&Channel::Fills, 1)).await;
    let start = Instant::now();
    drop(server.knock().await);
    assert_eq!(start.elapsed().as_secs(), 5);
    let mut connection = server.accept().await;
    assert_eq!(
        describe_message(&read(&mut connection).await),
        "subscribe fills since 1"
    );
    assert_eq!(start.elapsed().as_secs(), 8);
    for want in ["fills 1", "Disconnected", "Disconnected", "Reconnected"] {
        assert_eq!(next(&handle).await.unwrap(), want);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_that_keeps_coming_ends_the_stream() {
    let (handle, mut server, connection) = connect().await;
    drop(connection);
    for kind in [[ErrorKind::Ceiling; 5], [ErrorKind::Credentials; 5]].concat() {
        server
            .knock()
            .await
            .send(Err(Error::new(kind, "no")))
            .unwrap();
    }
    for _ in 0..10 {
        assert_eq!(next(&handle).await.unwrap(), "Disconnected");
    }
    for want in [Some("Credentials: no"), None, None] {
        assert_eq!(next(&handle).await.as_deref(), want);
    }
}

#[tokio::test(start_paused = true)]
async fn a_consumer_that_has_stopped_does_not_stop_pongs() {
    let (handle, _server, mut connection) = connect().await;
    let start = Instant::now();
    for seq in 1..=2 * MAX_ITEMS as u64 {
        write(&mut connection, event(&Channel::Fills, seq)).await;
    }
    connection
        .send(Message::Ping("alive?".into()))
        .await
        .unwrap();
    assert_eq!(read(&mut connection).await, Message::Pong("alive?".into()));
    assert_eq!(start.elapsed().as_millis() / 100, 5);

    for seq in 1..=MAX_ITEMS {
        assert_eq!(next(&handle).await.unwrap(), format!("fills {seq}"));
    }
    assert_eq!(
        describe_message(&read(&mut connection).await),
        format!("subscribe fills since {MAX_ITEMS}")
    );
    assert_eq!(start.elapsed().as_millis() / 100, 5);
}

#[tokio::test(start_paused = true)]
async fn a_consumer_that_never_waits_still_lets_the_driver_run() {
    let (handle, _server, mut connection) = connect().await;
    for seq in 1..=2_000 {
        write(&mut connection, event(&Channel::Fills, seq)).await;
    }
    sleep(ms(1)).await;
    connection
        .send(Message::Ping(Default::default()))
        .await
        .unwrap();
    let pong = tokio::spawn(async move { (read(&mut connection).await, connection) });
    for _ in 0..1_000 {
        next(&handle).await;
    }
    assert!(pong.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_subscription_is_sent_as_soon_as_it_is_made() {
    let (handle, _server, mut connection) = connect().await;
    let start = Instant::now();
    handle
        .change(|socket| socket.subscribe(Channel::Orders, Tier::Pro))
        .unwrap();
    assert_eq!(
        describe_message(&read(&mut connection).await),
        "subscribe orders"
    );
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn dropping_the_consumer_closes_the_connection_or_stops_reconnecting() {
    let (handle, mut server, mut connection) = connect().await;
    drop(handle);
    assert_eq!(read(&mut connection).await, Message::Close(None));
    assert!(server.0.recv().await.is_none());

    let (handle, mut server, connection) = connect().await;
    drop(connection);
    let _unanswered = server.knock().await;
    let start = Instant::now();
    handle.close().await;
    assert!(server.0.recv().await.is_none());
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_sends_an_error_and_closes_draws_25_attempts_in_20_s_at_most() {
    let (_handle, mut server, mut connection) = connect().await;
    let (start, mut attempts) = (Instant::now(), 0);
    while start.elapsed() < ms(20_000) {
        attempts += 1;
        write(&mut connection, json!({ "op": "error", "message": "no" })).await;
        connection.close(None).await.unwrap();
        connection = server.accept().await;
    }
    assert!((10..=25).contains(&attempts), "{attempts}");
}
