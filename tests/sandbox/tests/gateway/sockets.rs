use std::io::ErrorKind;
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use nexusgen_sandbox::{Config, Fault, Sandbox, SocketConfig, Topic};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Error, HandshakeError, Message, WebSocket};

use crate::client::{BTC, connect, order, request, unmetered, wait_until};

struct Socket(WebSocket<TcpStream>);

fn sandbox(sockets: SocketConfig) -> Sandbox {
    Sandbox::with(Config {
        sockets,
        ..unmetered()
    })
}

fn token_path(sandbox: &Sandbox) -> String {
    format!(
        "/ws?token={}",
        request("POST /ws/token").call(sandbox).json["token"]
            .as_str()
            .unwrap()
    )
}

impl Socket {
    /// Fails with the status of a refused upgrade.
    fn open(sandbox: &Sandbox, path: &str) -> Result<Self, u16> {
        match tungstenite::client(
            format!("ws://sandbox{path}"),
            connect(sandbox.url()).unwrap().0,
        ) {
            Ok((socket, _)) => Ok(Self(socket)),
            Err(HandshakeError::Failure(Error::Http(reply))) => Err(reply.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    fn ws(sandbox: &Sandbox) -> Self {
        Self::open(sandbox, &token_path(sandbox)).unwrap()
    }

    fn send(&mut self, frame: Value) {
        self.0.send(Message::text(frame.to_string())).unwrap();
    }

    /// None once the socket has been cut.
    fn try_next(&mut self) -> Option<Value> {
        match self.0.read() {
            Ok(message) => Some(serde_json::from_str(message.to_text().unwrap()).unwrap()),
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => {
                panic!("no frame came")
            }
            Err(_) => None,
        }
    }

    fn next(&mut self) -> Value {
        self.try_next().unwrap()
    }

    /// Gives the answer.
    fn subscribe(&mut self, topic: &Topic, since: Option<u64>) -> Value {
        self.send(json!({ "op": "subscribe", "channel": topic.channel, "market": topic.market, "since": since }));
        self.next()
    }
}

#[test]
fn a_token_works_once_even_when_a_ceiling_refuses_it() {
    let sandbox = sandbox(SocketConfig {
        connections_per_ip: 6,
        ..SocketConfig::default()
    });
    assert_eq!(Socket::open(&sandbox, "/ws").err(), Some(401));
    let _open = [(); 5].map(|()| Socket::ws(&sandbox));
    let path = token_path(&sandbox);
    assert_eq!(
        [(); 2].map(|()| Socket::open(&sandbox, &path).err()),
        [Some(429), Some(401)]
    );
    let streams = [(); 2].map(|()| Socket::open(&sandbox, "/stream"));
    assert_eq!(streams.map(Result::err), [None, Some(429)]);
}

#[test]
fn an_upgrade_that_gets_a_502_is_no_socket_though_its_connection_stays_open() {
    let sandbox = sandbox(SocketConfig::default());
    sandbox.inject("connectWebSocket", Fault::BadGatewayAfter);
    let (connection, _) = connect(sandbox.url()).unwrap();
    let url = format!("ws://sandbox{}", token_path(&sandbox));
    assert!(tungstenite::client(url, &connection).is_err());
    let totals = sandbox.totals().sockets;
    assert_eq!((totals.connections, totals.open), (1, 0));
}

#[test]
fn orders_fills_and_snapshots_are_published() {
    let sandbox = sandbox(SocketConfig::default());
    let [mut orders, mut fills, mut positions] = ["orders", "fills", "positions"].map(|channel| {
        let mut socket = Socket::ws(&sandbox);
        let expected =
            json!({ "op": "subscribed", "channel": channel, "market": null, "seq_at_join": 0 });
        assert_eq!(socket.subscribe(&Topic::account(channel), None), expected);
        socket
    });
    assert_eq!(positions.next()["payload"], json!([]));
    let placed = request("POST /orders")
        .json(&order("Buy", "51000", None))
        .call(&sandbox)
        .json;
    assert_eq!(
        orders.next()["payload"]["OrderUpdate"]["order"],
        placed["order"]
    );
    assert_eq!(
        fills.next()["payload"]["Fill"],
        request("GET /fills").call(&sandbox).json[0]
    );
    assert_eq!(positions.next()["payload"][0]["size"], "1");
}

#[test]
fn a_resume_replays_until_its_cursor_is_too_old_or_numbering_restarts() {
    let sandbox = sandbox(SocketConfig {
        replay_depth: 3,
        ..SocketConfig::default()
    });
    let topics = [Topic::market("trades", BTC)];
    sandbox.publish_numbered(&topics, 0..5);
    let mut socket = Socket::ws(&sandbox);
    let stale = json!({ "op": "out_of_sync", "channel": "trades", "market": BTC, "oldest_seq": 3 });
    assert_eq!(socket.subscribe(&topics[0], Some(1)), stale);
    assert_eq!(socket.subscribe(&topics[0], Some(2))["seq_at_join"], 5);
    assert_eq!([(); 3].map(|()| socket.next()["seq"].clone()), [3, 4, 5]);

    sandbox.publish_numbered(&topics, 5..9);
    assert_eq!(
        socket.next()["oldest_seq"],
        7,
        "a reader that falls behind is told"
    );
    socket.subscribe(&topics[0], None);
    sandbox.desync(&Topic::account("trades"));
    assert_eq!(
        socket.next(),
        json!({ "op": "out_of_sync", "channel": "trades", "market": null, "oldest_seq": null })
    );
    assert_eq!(sandbox.totals().sockets.subscriptions, 0);

    sandbox.renumber();
    assert_eq!(socket.try_next(), None);
    assert_eq!(
        Socket::ws(&sandbox).subscribe(&topics[0], Some(9))["seq_at_join"],
        0
    );
}

#[test]
fn cuts_in_a_replay_lose_nothing_for_a_client_that_resumes() {
    let sandbox = sandbox(SocketConfig {
        cut_after_events: Some(100..=100),
        ..SocketConfig::default()
    });
    let topics = [Topic::account("fills")];
    sandbox.publish_numbered(&topics, 0..1000);
    let mut numbers = Vec::new();
    for _ in 0..10 {
        let mut socket = Socket::ws(&sandbox);
        socket.subscribe(&topics[0], Some(numbers.len() as u64));
        numbers.extend(
            std::iter::from_fn(|| socket.try_next())
                .map(|event| event["payload"]["n"].as_u64().unwrap()),
        );
    }
    assert_eq!(numbers, Vec::from_iter(0..1000));
    let totals = sandbox.totals().sockets;
    assert_eq!(
        (totals.events, totals.cuts, totals.cuts_in_replay),
        (1000, 10, 9)
    );
}

#[test]
fn subscriptions_are_counted_over_all_connections_and_a_repeat_is_free() {
    let sandbox = sandbox(SocketConfig {
        frames_per_second: Some(100),
        ..SocketConfig::default()
    });
    let mut sockets = [Socket::ws(&sandbox), Socket::ws(&sandbox)];
    let topic = |index: usize| Topic::market("book", &format!("M{index}"));
    for index in (0..50).chain([0]) {
        assert_eq!(
            sockets[index % 2].subscribe(&topic(index), None)["op"],
            "subscribed"
        );
    }
    assert_eq!(
        sockets[0].subscribe(&topic(50), None)["message"],
        "subscription_limit_exceeded"
    );
    sockets[1].send(json!({ "op": "unsubscribe", "channel": "book", "market": "M1" }));
    assert_eq!(sockets[1].next()["op"], "unsubscribed");
    assert_eq!(sockets[0].subscribe(&topic(50), None)["op"], "subscribed");
}

#[test]
fn frames_beyond_the_burst_are_dropped_and_a_flood_is_closed() {
    let sandbox = sandbox(SocketConfig::default());
    let mut socket = Socket::ws(&sandbox);
    for _ in 0..500 {
        socket
            .0
            .write(Message::text(r#"{"op":"subscribe","channel":"fills"}"#))
            .unwrap();
    }
    socket.0.flush().unwrap();
    let mut acknowledged = 0;
    let close = loop {
        match socket.0.read().unwrap() {
            Message::Close(frame) => break frame.unwrap(),
            message => acknowledged += u64::from(message.to_text().unwrap().contains("subscribed")),
        }
    };
    let totals = sandbox.totals().sockets;
    assert_eq!((u16::from(close.code), totals.policy_closes), (1008, 1));
    assert!(
        acknowledged >= 20 && totals.dropped_frames >= 50,
        "{totals:?}"
    );
    assert_eq!(acknowledged + totals.dropped_frames, totals.frames);
}

#[test]
fn a_lost_frame_and_a_silent_socket_get_no_answer() {
    let sandbox = sandbox(SocketConfig::default());
    let mut socket = Socket::ws(&sandbox);
    sandbox.lose_frames(1);
    socket.send(json!({ "op": "subscribe", "channel": "orders" }));
    assert_eq!(
        socket.subscribe(&Topic::account("fills"), None)["channel"],
        "fills"
    );

    sandbox.silence_sockets();
    sandbox.publish(&Topic::account("fills"), json!({}));
    socket.0.send(Message::Ping(Default::default())).unwrap();
    let totals = sandbox.totals().sockets;
    assert_eq!((totals.open, totals.cuts), (1, 0));
    // The sandbox hangs up once it has read all that was sent, so any answer would come before the end.
    socket.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(socket.try_next(), None);
    wait_until(&sandbox, |totals| totals.sockets.open == 0);
}

#[test]
fn sockets_are_pinged_and_cut_at_their_lifetime() {
    let sandbox = sandbox(SocketConfig {
        ping_every: Some(Duration::from_millis(5)),
        ..SocketConfig::default()
    });
    let mut socket = Socket::ws(&sandbox);
    assert!(socket.0.read().unwrap().is_ping());
    socket.0.flush().unwrap();
    wait_until(&sandbox, |totals| totals.sockets.pongs == 1);

    sandbox.configure(|config| config.sockets.lifetime = Some(Duration::from_millis(5)));
    assert_eq!(Socket::open(&sandbox, "/stream").unwrap().try_next(), None);
    assert_eq!(sandbox.totals().sockets.cuts, 1);
}

#[test]
fn the_stream_serves_books_trades_halts_and_gaps() {
    let sandbox = sandbox(SocketConfig {
        replay_depth: 2,
        ..SocketConfig::default()
    });
    let mut socket = Socket::open(&sandbox, "/stream").unwrap();
    socket.send(
        json!({ "subscribe": [format!("book:{BTC}"), "trades:*", "market_status:*", "stats"] }),
    );
    assert_eq!(socket.next()["book"]["bids"][0]["price"], "49999.5");

    sandbox.move_price("ETH-USDX-PERP", 3001.into());
    sandbox.halt("ETH-USDX-PERP", Some("oracle"));
    assert_eq!(socket.next()["type"], "MarketHalted");
    request("POST /orders/batch")
        .json(&json!(vec![order("Buy", "51000", None); 5]))
        .call(&sandbox);
    assert_eq!(socket.next(), json!({ "type": "gap", "missed": 3 }));
    assert_eq!(
        [(); 2].map(|()| socket.next()["trade"]["price"].clone()),
        [50000.5; 2]
    );

    sandbox.configure(|config| {
        (config.tick, config.sockets.replay_depth) = (Some(Duration::from_millis(5)), 4096)
    });
    assert_eq!(socket.next()["book"]["sequence"], 2);
}

#[test]
fn orders_are_cancelled_once_the_last_socket_has_been_down_for_the_grace_period() {
    let sandbox = sandbox(SocketConfig {
        grace: Some(Duration::from_millis(10)),
        ..SocketConfig::default()
    });
    let status = request("PUT /account/cancel-on-disconnect")
        .json(&json!({ "enabled": true }))
        .call(&sandbox);
    assert_eq!(
        status.json,
        json!({ "enabled": true, "active": true, "grace_secs": 1 })
    );
    sandbox.rest_orders(2);
    let socket = Socket::ws(&sandbox);
    assert_eq!(sandbox.open_orders().len(), 2);
    drop(socket);
    wait_until(&sandbox, |_| sandbox.open_orders().is_empty());
}
