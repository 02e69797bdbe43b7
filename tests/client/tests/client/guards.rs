//! What is refused before it is sent, and what is never shown.

use std::{
    io::Write,
    sync::{Arc, Mutex},
};

use nexus_client::{
    Bucket, Client, Credentials, Error, ErrorKind, Network, Outcome, Wallet, types::*,
};
use nexusgen_sandbox::{Fault, Sandbox};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::*;

#[track_caller]
fn never_sent<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, says: &str) {
    let error = result.unwrap_err();
    assert!(
        (error.kind(), error.outcome()) == (kind, Outcome::NeverSent)
            && error.to_string().contains(says),
        "{error:?}"
    );
}

#[tokio::test]
async fn a_call_that_could_widen_or_lacks_its_credential_spends_nothing() {
    let sandbox = Sandbox::start();
    let client = client(&sandbox);
    never_sent(
        client.cancel_all_orders().market_id("").await,
        ErrorKind::Invalid,
        "market_id",
    );
    never_sent(
        client.cancel_order(Uuid::nil(), " ").await,
        ErrorKind::Invalid,
        "market_id",
    );
    for market in ["", ".", ".."] {
        never_sent(
            client.fetch_ticker(market).await,
            ErrorKind::Invalid,
            "market_id",
        );
    }
    never_sent(
        client.list_api_keys().await,
        ErrorKind::Credentials,
        "`Credentials::bearer`",
    );
    let by_agent = anonymous(&sandbox)
        .credentials(agent(&sandbox))
        .build()
        .unwrap();
    never_sent(
        by_agent.list_agents().await,
        ErrorKind::Credentials,
        "`Credentials::hmac`",
    );
    let by_session = anonymous(&sandbox)
        .credentials(Credentials::bearer(sandbox.new_session()).unwrap())
        .build()
        .unwrap();
    never_sent(
        by_session.list_tiers().await,
        ErrorKind::Credentials,
        "`Credentials::admin`",
    );
    let on_mainnet = Client::builder(Network::Mainnet)
        .base_url(sandbox.url())
        .credentials(hmac(&sandbox))
        .build()
        .unwrap();
    never_sent(
        on_mainnet.claim_faucet().await,
        ErrorKind::Invalid,
        "mainnet",
    );
    never_sent(on_mainnet.credit().await, ErrorKind::Invalid, "mainnet");

    assert_eq!(sandbox.totals().arrivals, 0);
    assert!(
        Bucket::ALL
            .iter()
            .map(|&bucket| client.budget(bucket))
            .all(|bucket| bucket.available == bucket.limit)
    );
}

#[tokio::test]
async fn secrets_do_not_go_over_plain_http_to_another_host() {
    let sandbox = Sandbox::start();
    // The name leads to the sandbox, so that nothing would leave this machine if the guard failed.
    let address = sandbox.url().trim_start_matches("http://").parse().unwrap();
    let remote = || {
        let builder = Client::builder(Network::Local).base_url("http://gateway.test");
        builder.http(move |http| http.no_proxy().resolve("gateway.test", address))
    };
    never_sent(
        remote().credentials(hmac(&sandbox)).build(),
        ErrorKind::Credentials,
        "loopback only",
    );
    let (public, wallet) = (
        remote().build().unwrap(),
        Wallet::from_hex(&sandbox.wallet().private_key).unwrap(),
    );
    never_sent(
        public.sign_in(&wallet).await,
        ErrorKind::Invalid,
        "loopback only",
    );
    public.fetch_tickers().await.unwrap();
}

#[test]
fn settings_that_cannot_work_fail_at_build() {
    let sandbox = Sandbox::start();
    for (url, says) in [
        ("127.0.0.1:9090", "absolute URL"),
        ("localhost:9090", "https://"),
        ("http://me:hunter2@127.0.0.1", "password"),
        ("http://127.0.0.1/?hunter2", "query"),
    ] {
        let result = anonymous(&sandbox).base_url(url).build();
        assert!(!format!("{result:?}").contains("hunter2"));
        never_sent(result, ErrorKind::Invalid, says);
    }
    never_sent(
        builder(&sandbox).limit(Bucket::Order, 0).build(),
        ErrorKind::Invalid,
        "at least 1",
    );
    never_sent(
        builder(&sandbox).credentials(hmac(&sandbox)).build(),
        ErrorKind::Credentials,
        "one credential",
    );
    let elsewhere = Client::builder(Network::Testnet)
        .base_url(sandbox.url())
        .share_owner(&client(&sandbox));
    never_sent(elsewhere.build(), ErrorKind::Invalid, "different networks");
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn traces_show_each_calls_cost_and_nothing_shows_a_secret() {
    let mut log = Log::default();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_span_events(FmtSpan::CLOSE);
    let writer = log.clone();
    // Global, since a subscriber for one thread misses call sites that other tests reach first.
    tracing::subscriber::set_global_default(
        subscriber.with_writer(move || writer.clone()).finish(),
    )
    .unwrap();

    let sandbox = Sandbox::start();
    let (session, wallet) = (
        sandbox.new_session(),
        Wallet::from_hex(&sandbox.wallet().private_key).unwrap(),
    );
    let signature = wallet.login_signature().await.unwrap();
    let builder = builder(&sandbox)
        .credentials(Credentials::bearer(&session).unwrap())
        .credentials(Credentials::wallet(&wallet));
    write!(log, "{builder:?}").unwrap();
    let client = builder.build().unwrap();
    client.fetch_fills().await.unwrap();
    let key = client.create_api_key().with_response().await.unwrap();
    let login = LoginRequest::new("Sign in to Nexus Exchange", signature.as_str());
    let call = client.login(&login);
    write!(log, "{client:?} {key:?} {login:?} {call:?}").unwrap();
    let logged_in = call.await.unwrap();
    let secret = key.body.secret.expose();
    sandbox.inject(
        "createApiKey",
        Fault::reply(200, &[], format!(r#"{{"secret":"{secret}"}}"#)),
    );
    sandbox.inject(
        "createApiKey",
        Fault::reply(200, &[], format!(r#""{secret}""#)),
    );
    sandbox.inject(
        "createApiKey",
        Fault::reply(502, &[], format!("upstream said: Bearer {session}")),
    );
    sandbox.inject(
        "login",
        Fault::reply(400, &[], format!(r#"{{"message":"bad {}"}}"#, *signature)),
    );
    let errors = [
        client.create_api_key().await,
        client.create_api_key().await,
        client.create_api_key().await,
    ]
    .map(Result::unwrap_err);
    let refused = client.sign_in(&wallet).await.unwrap_err();
    let raw = errors[0].response();
    write!(log, "{logged_in:?} {errors:?} {refused:?} {raw:?}").unwrap();

    let log = String::from_utf8_lossy(&log.0.lock().unwrap()).into_owned();
    assert!(log.contains(r#"call{operation="fetchFills" weight=5 bucket="request" wait_ms="#));
    for hidden in [
        secret,
        &session,
        &signature,
        logged_in.token.expose(),
        &sandbox.key().secret,
        &sandbox.wallet().private_key,
    ] {
        assert!(
            !log.contains(&hidden[2..18]),
            "{:?}",
            log.lines().find(|line| line.contains(&hidden[2..18]))
        );
    }
}
