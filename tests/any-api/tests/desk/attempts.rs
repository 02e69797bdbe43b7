use std::{
    fmt::Write,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::join_all;
use nexusgen_any_api::{
    Attempt, Credentials, Method, Operation, Outcome, ops, types::LoginRequest,
};
use nexusgen_runtime::Engine;
use tokio::time::timeout;
use tracing::span::{Attributes, Id, Record};

use crate::network::{BASE, Network, answer, secs};

fn log() -> (Arc<Mutex<Vec<Attempt>>>, impl Fn(&Attempt) + Send + Sync) {
    let log = Arc::new(Mutex::new(Vec::new()));
    (log.clone(), move |it: &Attempt| {
        log.lock().unwrap().push(it.clone())
    })
}

#[tokio::test(start_paused = true)]
async fn each_attempt_is_seen_even_if_its_caller_has_gone_or_a_hook_panics() {
    let refusal = answer(429)
        .header("retry-after", "3")
        .header("x-request-id", "r1");
    let network = Network::script([
        refusal.after(secs(1)),
        answer(204),
        answer(204).after(secs(9)),
    ]);
    let (log, hook) = log();
    let builder = network.builder().on_attempt(|_| panic!("a full disk"));
    let client = builder.on_attempt(hook).build().unwrap();
    client.book().await.unwrap();
    assert!(timeout(secs(2), client.copy()).await.is_err());

    let log = log.lock().unwrap();
    let seen = log.iter().map(|it| {
        let status = it.status.map(|status| status.as_u16());
        (
            it.operation,
            it.number,
            it.wait.as_secs(),
            it.latency.as_secs(),
            status,
            it.outcome,
            it.request_id.as_deref(),
        )
    });
    assert_eq!(
        Vec::from_iter(seen),
        [
            ("book", 1, 0, 1, Some(429), Outcome::Refused, Some("r1")),
            ("book", 2, 4, 0, Some(204), Outcome::Accepted, None),
            ("copy", 1, 0, 2, None, Outcome::Unknown, None),
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn secrets_are_struck_out_by_value_and_by_name_and_the_rest_is_as_it_was() {
    let reply = r#"{"echo":"held-one, own-one", "access\u005ftoken" : ["a",{"b":1}],"price":0.10000000000000000001}"#;
    let network = Network::script([answer(200).body(reply), answer(200).body("a bare token")]);
    let (log, hook) = log();
    let builder = network
        .builder()
        .credentials(Credentials::bearer("held-one").unwrap());
    let client = builder
        .header("x-api-key", "own-one")
        .on_attempt(hook)
        .build()
        .unwrap();
    let login = client.login("from-mail", &LoginRequest::new("ann", "1234"));
    login
        .query("client_secret", "hunter2")
        .query("lang", "en")
        .await
        .unwrap();
    client.book().await.unwrap();

    let log = log.lock().unwrap();
    assert_eq!(
        log[0].target,
        "/login/[secret]?client_secret=[secret]&lang=en"
    );
    assert_eq!(log[0].request_body, r#"{"user":"ann","pin":"[secret]"}"#);
    assert_eq!(
        log[0].reply_body,
        r#"{"echo":"[secret], [secret]", "access\u005ftoken":"[secret]","price":0.10000000000000000001}"#
    );
    assert_eq!(log[1].reply_body, "[12 bytes]");
}

#[tokio::test(start_paused = true)]
async fn a_nexus_client_is_seen_too_and_batches_no_order_with_settings_of_its_own() {
    use nexus_client::{Client, Credentials, Network as Nexus, types::*};
    let network = Network::new(|_| answer(400).body(r#"{"secret":"minted"}"#));
    let (log, hook) = log();
    let builder = Client::builder(Nexus::Local)
        .base_url(BASE)
        .transport(network.clone());
    let builder = builder.credentials(Credentials::hmac("nx", "07".repeat(32)).unwrap());
    let client = builder
        .auto_batch(true)
        .header("x-desk", "blue")
        .on_attempt(hook)
        .build()
        .unwrap();
    let order = OrderRequest::new(
        "BTC-USDX-PERP",
        Side::Buy,
        OrderType::Market,
        Decimal::ONE,
        TimeInForce::Ioc,
    );
    let batches = || {
        log.lock()
            .unwrap()
            .iter()
            .filter(|it| it.operation == "createOrdersBatch")
            .count()
    };

    join_all((0..60).map(|_| client.create_order(&order).timeout(secs(1)).into_future())).await;
    join_all((0..60).map(|_| client.create_order(&order).query("a", 1).into_future())).await;
    assert_eq!(batches(), 0);
    join_all((0..60).map(|_| client.create_order(&order).into_future())).await;
    assert!(batches() > 0);
    assert!(
        network
            .seen()
            .iter()
            .all(|it| it.headers["x-desk"] == "blue")
    );
    assert_eq!(log.lock().unwrap().len(), network.seen().len());
    assert!(!format!("{log:?}").contains("minted"));
}

#[tokio::test(start_paused = true)]
async fn setters_and_operations_keep_their_names_beside_what_every_call_has() {
    const FUNDING: Operation = Operation {
        id: "funding",
        method: Method::Post,
        path: "/funding/{market}",
        ..*ops::Book::OPERATION
    };
    let network = Network::script([answer(204), answer(200).body("[1]")]);
    let client = network.builder().header("x-desk", "blue").build().unwrap();
    let call = client
        .call()
        .query("q")
        .timeout(3)
        .weight(4)
        .header("x-desk", "red");
    call.call_query("a b", ["1", "&"])
        .call_timeout(Duration::from_millis(5))
        .call_weight(7)
        .await
        .unwrap();
    let reply = Engine::call(&client, &FUNDING)
        .path("market", "A/B")
        .json(&true)
        .await;

    assert_eq!(reply.unwrap()[0], 1);
    assert_eq!(
        network.lines(),
        [
            "GET /clash?a%20b=1&a%20b=%26&query=q&timeout=3&weight=4",
            "POST /funding/A%2FB"
        ]
    );
    let seen = network.seen();
    assert_eq!(
        [&seen[0].headers["x-desk"], &seen[1].headers["x-desk"]],
        ["red", "blue"]
    );
    assert_eq!(
        (seen[0].timeout, seen[1].timeout),
        (Some(Duration::from_millis(5)), None)
    );
    assert_eq!(client.budget(ops::Book::BUCKET).weight_sent, 27);
    assert!(network.builder().header("x-desk", "a\nb").build().is_err());
}

/// Keeps what is recorded on spans.
struct Recorder(Arc<Mutex<String>>);

impl tracing::Subscriber for Recorder {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(
            &mut |name: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                write!(self.0.lock().unwrap(), "{name}={value:?} ").unwrap()
            },
        );
    }
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[tokio::test(start_paused = true)]
async fn the_span_says_how_a_call_ended() {
    let recorded = Arc::<Mutex<String>>::default();
    // With a lone subscriber, `tracing` lets another test's thread decide that the span is off.
    let _second = tracing::Dispatch::new(Recorder(Arc::default()));
    let _guard = tracing::subscriber::set_default(Recorder(recorded.clone()));
    Network::script([answer(503), answer(404)])
        .client()
        .book()
        .await
        .unwrap_err();
    assert_eq!(
        *recorded.lock().unwrap(),
        "attempts=2 status=404 outcome=refused "
    );
}
