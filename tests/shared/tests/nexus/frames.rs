//! Every sample frame of both sockets, against the committed client.
//!
//! The other end is a script that plays the samples, since the sandbox has frames and numbering of its own.

use futures_util::{SinkExt, StreamExt};
use nexus_client::types::{Decimal, OrderEvent};
use nexus_client::ws::{
    Channel, EngineStamp, Event, GapCause, MarketEvent, MarketGap, Payload, StreamChannel,
};
use nexus_client::{Client, Credentials, Network};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use crate::samples::assert_intact;
use crate::served;

const MARKET: &str = "BTC-USDX-PERP";

/// The server of one socket, and its samples.
struct Script {
    listener: TcpListener,
    socket: Option<WebSocketStream<TcpStream>>,
    unused: Vec<Value>,
}

impl Script {
    async fn new(operation: &str) -> (Self, Client) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = Client::builder(Network::Local)
            .base_url(format!("http://{}", listener.local_addr().unwrap()))
            .credentials(Credentials::hmac("key", "00".repeat(32)).unwrap());
        let unused = served()["websocket"][operation].as_array().unwrap().clone();
        (
            Self {
                listener,
                socket: None,
                unused,
            },
            client.build().unwrap(),
        )
    }

    /// Answers every plain request with a token, until one asks for a socket.
    async fn accept(&mut self) {
        loop {
            let (mut stream, mut start) = (self.listener.accept().await.unwrap().0, [0; 7]);
            stream.peek(&mut start).await.unwrap();
            if matches!(&start, b"GET /ws" | b"GET /st") {
                self.socket = Some(tokio_tungstenite::accept_async(stream).await.unwrap());
                return;
            }
            let mut lines = BufReader::new(&mut stream).lines();
            while lines
                .next_line()
                .await
                .unwrap()
                .is_some_and(|line| !line.is_empty())
            {}
            let reply = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 13\r\n\r\n{\"token\":\"t\"}";
            stream.write_all(reply.as_bytes()).await.unwrap();
        }
    }

    fn take(&mut self, name: &str) -> Value {
        let place = self
            .unused
            .iter()
            .position(|sample| sample["name"] == name)
            .unwrap();
        self.unused.remove(place)["frame"].take()
    }

    async fn send(&mut self, frame: &Value) {
        self.socket
            .as_mut()
            .unwrap()
            .send(Message::text(frame.to_string()))
            .await
            .unwrap();
    }

    async fn play(&mut self, name: &str) -> Value {
        let frame = self.take(name);
        self.send(&frame).await;
        frame
    }

    async fn acknowledge(&mut self, channel: &Channel) {
        let frame = json!({"op": "subscribed", "channel": channel.name(), "market": channel.market(), "seq_at_join": 0});
        self.send(&frame).await;
    }

    /// Reads until the client has sent `frame`.
    async fn await_frame(&mut self, frame: Value) {
        let mut seen = Vec::new();
        while let Some(Ok(message)) = self.socket.as_mut().unwrap().next().await {
            seen.extend(serde_json::from_slice::<Value>(&message.into_data()));
            if seen.last() == Some(&frame) {
                return;
            }
            assert!(seen.len() < 12, "{frame} is not among {seen:#?}");
        }
        panic!("{frame} is not among {seen:#?}");
    }

    async fn expect(&mut self, name: &str) {
        let frame = self.take(name);
        self.await_frame(frame).await;
    }
}

/// The next event, which must match the pattern.
macro_rules! next {
    ($socket:ident, $pattern:pat) => {
        let event = $socket.next().await.unwrap().unwrap();
        let $pattern = event else { panic!("{event:?}") };
    };
}

#[tokio::test]
async fn every_frame_of_ws_is_sent_or_understood() {
    let (mut script, client) = Script::new("connectWebSocket").await;
    let trades = Channel::trades(MARKET);
    let (socket, ()) = tokio::join!(client.connect_web_socket([Channel::Fills]), script.accept());
    let mut socket = socket.unwrap();
    script
        .await_frame(json!({"op": "subscribe", "channel": "fills"}))
        .await;
    script.play("subscribed").await;
    next!(socket, Event::Subscribed(Channel::Fills));

    script.socket = None;
    script.accept().await;
    script.expect("resume").await;
    script.play("cursor too old").await;
    script
        .await_frame(json!({"op": "subscribe", "channel": "fills"}))
        .await;
    script.acknowledge(&Channel::Fills).await;
    next!(socket, Event::Disconnected(_));
    next!(socket, Event::Reconnected);
    next!(
        socket,
        Event::Gap {
            channel: Channel::Fills,
            cause: GapCause::OutOfSync
        }
    );

    for channel in [Channel::Orders, Channel::Liquidations, trades.clone()] {
        socket.subscribe(channel).unwrap();
    }
    script.expect("subscribe").await;
    for channel in [&Channel::Orders, &Channel::Liquidations, &trades] {
        script.acknowledge(channel).await;
        next!(socket, Event::Subscribed(_));
    }

    let frame = script.play("order update").await;
    next!(socket, Event::Update(update));
    let stamp = EngineStamp {
        epoch: 3,
        sequence: 99,
        emitted_at: 1_790_000_000_123,
    };
    assert_eq!(
        (&update.channel, update.seq, update.engine()),
        (&Channel::Orders, 43, Some(stamp))
    );
    assert!(
        matches!(&update.payload, Payload::Json(json) if json.parse::<Value>().unwrap() == frame["payload"])
    );
    let event: OrderEvent = update.json().parse().unwrap();
    assert!(event.order_update.is_some());
    assert_intact(&frame["payload"], &event, "orders");

    let frame = script.play("liquidation alert").await;
    next!(socket, Event::Update(update));
    let Payload::Liquidation(liquidation) = update.payload else {
        panic!("{update:?}")
    };
    assert_intact(&frame["payload"], &liquidation, "liquidations");

    script.play("every market of a channel fell behind").await;
    script
        .await_frame(json!({"op": "subscribe", "channel": "trades", "market": MARKET}))
        .await;
    script.acknowledge(&trades).await;
    next!(
        socket,
        Event::Gap {
            channel: Channel::Trades(_),
            cause: GapCause::OutOfSync
        }
    );

    socket.unsubscribe(&Channel::Fills);
    socket.unsubscribe(&trades);
    script.expect("unsubscribe").await;
    script.play("unsubscribed").await;
    script.play("too many subscriptions").await;
    next!(socket, Event::ServerError(message));
    assert_eq!(message, "subscription_limit_exceeded");
    assert_eq!(script.unused, [] as [Value; 0]);
}

#[tokio::test]
async fn every_frame_of_stream_is_sent_or_understood() {
    let (mut script, client) = Script::new("connectStream").await;
    let channels = [
        StreamChannel::book(MARKET),
        StreamChannel::trades(MARKET),
        StreamChannel::market_status(MARKET),
    ];
    let (stream, ()) = tokio::join!(client.connect_stream(channels), script.accept());
    let mut stream = stream.unwrap();
    script.expect("subscribe").await;

    let frame = script.play("book").await;
    next!(stream, MarketEvent::Book(book));
    let [bids, asks] = [&book.bids, &book.asks].map(|levels| {
        let text = Decimal::to_string;
        let levels = levels.iter().map(|it| json!({"price": text(&it.price), "quantity": text(&it.quantity), "order_count": it.order_count}));
        levels.collect::<Value>()
    });
    assert_eq!(
        frame["book"],
        json!({"bids": bids, "asks": asks, "sequence": book.sequence})
    );
    assert_eq!(book.market_id, MARKET);

    let frame = script.play("trade").await;
    next!(stream, MarketEvent::Trade { market_id, trade });
    assert_intact(
        &frame,
        &json!({"type": "Trade", "market_id": market_id, "trade": trade}),
        "trade",
    );

    let frame = script.play("halted").await;
    next!(
        stream,
        MarketEvent::Halted {
            market_id,
            reason,
            timestamp
        }
    );
    assert_eq!(
        frame,
        json!({"type": "MarketHalted", "market_id": market_id, "reason": reason, "timestamp": timestamp})
    );

    let frame = script.play("resumed").await;
    next!(
        stream,
        MarketEvent::Resumed {
            market_id,
            timestamp
        }
    );
    assert_eq!(
        frame,
        json!({"type": "MarketResumed", "market_id": market_id, "timestamp": timestamp})
    );

    script.play("gap").await;
    next!(stream, MarketEvent::Gap(MarketGap::Server { missed: 42 }));
    assert_eq!(script.unused, [] as [Value; 0]);
}
