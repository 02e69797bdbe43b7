//! Clients that share a budget through a real Redis. Timing is left to the benchmark.

use std::{
    fs,
    future::IntoFuture,
    process::Command,
    sync::{Arc, LazyLock},
    time::{Duration, UNIX_EPOCH},
};

use futures_util::future::{join, join_all};
use nexus_client::{
    Bucket, Client, ClientBuilder, Credentials, ErrorKind, FleetSnapshot, FleetState, Network,
    types::*,
};
use nexusgen_fleet_tests::RedisServer;
use nexusgen_sandbox::{Config, Delay, Fault, HmacKey, Sandbox, Tier};
use tempfile::NamedTempFile;
use tracing_subscriber::filter::LevelFilter;

const MARKET: &str = "BTC-USDX-PERP";

/// Everything that any test traces.
static TRACE: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let file = NamedTempFile::new().unwrap();
    tracing_subscriber::fmt()
        .with_max_level(LevelFilter::DEBUG)
        .with_writer(Arc::new(file.reopen().unwrap()))
        .init();
    file
});

fn traced(fleet: &str) -> String {
    let (trace, span) = (
        fs::read_to_string(TRACE.path()),
        format!("name=\"local:{fleet}\""),
    );
    let trace = trace.unwrap();
    Vec::from_iter(trace.lines().filter(|line| line.contains(&span))).join("\n")
}

fn builder(sandbox: &Sandbox, network: Network, key: &HmacKey) -> ClientBuilder<Client> {
    LazyLock::force(&TRACE);
    Client::builder(network)
        .base_url(sandbox.url())
        .credentials(Credentials::hmac(&key.id, &key.secret).unwrap())
        .max_wait(Duration::from_secs(60))
}

fn member(sandbox: &Sandbox, url: &str, name: &str) -> Client {
    let builder = builder(sandbox, Network::Local, sandbox.key());
    builder.shared_budget(url, name).build().unwrap()
}

fn fleet(client: &Client) -> FleetSnapshot {
    client.budget(Bucket::Order).fleet.unwrap()
}

fn bid() -> OrderRequest {
    let (one, limit) = (Decimal::ONE, OrderType::Limit);
    OrderRequest::new(MARKET, Side::Buy, limit, one, TimeInForce::Gtc).price(Decimal::from(48_000))
}

async fn trade(client: &Client, sandbox: &Sandbox) {
    let resting = sandbox.rest_orders(1)[0];
    client.cancel_order(resting, MARKET).await.unwrap();
    client.create_order(&bid()).await.unwrap();
}

async fn until(what: &str, happened: impl Fn() -> bool) {
    let wait = async {
        while !happened() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(30), wait).await;
    assert!(waited.is_ok(), "never {what}");
}

async fn until_all(clients: &[Client], state: FleetState) {
    let is_so = |client| fleet(client).state == state;
    until(&format!("{state:?}"), || clients.iter().all(is_so)).await;
}

async fn joined<const N: usize>(sandbox: &Sandbox, url: &str, name: &str) -> [Client; N] {
    let clients = [(); N].map(|()| member(sandbox, url, name));
    join_all(clients.iter().map(|client| trade(client, sandbox))).await;
    until_all(&clients, FleetState::Connected).await;
    clients
}

#[tokio::test]
async fn a_cold_fleet_is_never_refused_where_strangers_are() {
    let redis = RedisServer::start();
    let volley = async |is_shared| {
        let sandbox = Sandbox::with(Config {
            delay: Delay::millis(5, 45),
            ..Config::default()
        });
        let calls = (0..4).map(async |_| {
            let client = match is_shared {
                true => member(&sandbox, &redis.url(), "cold"),
                false => (builder(&sandbox, Network::Local, sandbox.key()).build()).unwrap(),
            };
            let trades = join_all((0..15).map(|_| trade(&client, &sandbox)));
            let fills = (0..3).map(async |_| client.fetch_fills().await.unwrap());
            join(trades, join_all(fills)).await;
            client
        });
        join_all(calls).await;
        sandbox.totals().refused()
    };
    let (shared, apart) = join(volley(true), volley(false)).await;
    assert!(shared == 0 && apart > 0, "{shared} and {apart} refused");
}

#[tokio::test]
async fn a_batch_that_costs_the_whole_bucket_goes_through_in_every_member() {
    let (redis, sandbox) = (RedisServer::start(), Sandbox::start());
    sandbox.configure(|config| config.rate = Some(3));
    let clients: [_; 3] = [(); 3].map(|()| member(&sandbox, &redis.url(), "batches"));
    let orders = vec![bid(); 80];
    let batches = (clients.iter()).map(|client| client.create_orders_batch(&orders).into_future());
    for batch in join_all(batches).await {
        batch.unwrap();
    }
    let order = sandbox.totals().order;
    assert_eq!((order.weight, order.refused), (9, 0));
}

#[tokio::test]
async fn keys_are_per_network_and_name_hold_no_secret_and_expire() {
    let (redis, sandbox) = (RedisServer::start(), Sandbox::start());
    let fleets = [
        (Network::Local, "a"),
        (Network::Local, "b"),
        (Network::Testnet, "a"),
    ];
    let clients = fleets.map(|(network, name)| {
        let builder = builder(&sandbox, network, sandbox.key());
        builder.shared_budget(&redis.url(), name).build().unwrap()
    });
    join_all(clients.iter().map(|client| trade(client, &sandbox))).await;
    let keys = redis.command(&["KEYS", "*:order"]);
    let mut keys = Vec::from_iter(keys.lines());
    keys.sort();
    let want =
        ["local:a", "local:b", "testnet:a"].map(|fleet| format!("nexusgen:v2:{fleet}:order"));
    assert_eq!(keys, want);
    clients[0].fetch_open_orders().await.unwrap();
    let (all, own) = (redis.command(&["KEYS", "*"]), sandbox.key());
    assert!(all.contains(":key:") && !all.contains(&own.id) && !all.contains(&own.secret));
    until("empty", || redis.command(&["DBSIZE"]) == "0").await;
}

#[tokio::test]
async fn what_a_member_holds_and_never_settles_comes_free() {
    let (redis, sandbox) = (RedisServer::start(), Sandbox::start());
    let [stuck, other] = joined(&sandbox, &redis.url(), "stuck").await;
    sandbox.inject("createOrdersBatch", Fault::Hold);
    let whole_bucket = tokio::spawn(stuck.create_orders_batch(&vec![bid(); 800]).into_future());
    until("held", || {
        !sandbox.arrivals_of("createOrdersBatch").is_empty()
    })
    .await;
    let error = other.create_order(&bid()).no_wait().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WaitExceeded);
    other.create_order(&bid()).await.unwrap();
    assert!(!whole_bucket.is_finished() && sandbox.totals().refused() == 0);
}

#[tokio::test]
async fn waiting_orders_of_several_members_are_batched_and_none_is_refused() {
    let (redis, sandbox) = (RedisServer::start(), Sandbox::start());
    join_all((0..3).map(async |_| {
        let builder = builder(&sandbox, Network::Local, sandbox.key()).auto_batch(true);
        let client = builder
            .shared_budget(&redis.url(), "crowd")
            .build()
            .unwrap();
        join_all((0..400).map(async |_| client.create_order(&bid()).await.unwrap())).await;
    }))
    .await;
    let orders = sandbox.totals().order;
    assert!(orders.refused == 0 && orders.weight < 100, "{orders:?}");
    assert_eq!(sandbox.orders().len(), 1_200);
}

#[tokio::test]
async fn the_documented_permissions_are_enough_and_each_missing_one_is_named() {
    let (redis, sandbox) = (RedisServer::start(), Sandbox::start());
    let mut lines = include_str!("../../../docs/fleets.md").lines();
    let rule = lines.find_map(|line| line.strip_prefix("ACL SETUSER nexusgen on >password "));
    let rule = Vec::from_iter(rule.unwrap().split(' '));
    for (user, missing) in rule.iter().chain(&["nothing"]).enumerate() {
        let user = format!("user{user}");
        let granted = rule.iter().copied().filter(|word| word != missing);
        redis.command(&Vec::from_iter(
            ["ACL", "SETUSER", &user, "on", ">pw"]
                .into_iter()
                .chain(granted),
        ));
        let url = redis.url().replace("//", &format!("//{user}:pw@"));
        let client = member(&sandbox, &url, &user);
        trade(&client, &sandbox).await;
        let named = || client.fleet_error().map(|error| error.to_string());
        if *missing == "nothing" {
            assert_eq!(
                (fleet(&client).state, named()),
                (FleetState::Connected, None)
            );
        } else {
            until(missing, || {
                named().is_some_and(|why| why.contains(&format!("`{missing}`")))
            })
            .await;
        }
    }
}

#[tokio::test]
async fn a_refusal_pauses_the_bucket_for_those_who_share_it() {
    let (redis, sandbox) = (RedisServer::start(), Sandbox::start());
    let [refused, same_key] = joined(&sandbox, &redis.url(), "pause").await;
    let other_key = builder(&sandbox, Network::Local, &sandbox.new_key(None));
    let other_key = (other_key.shared_budget(&redis.url(), "pause").build()).unwrap();
    trade(&other_key, &sandbox).await;
    let refuse = |operation, bucket| {
        let body = format!(r#"{{"code":"RATE_LIMIT_EXCEEDED","bucket":"{bucket}"}}"#);
        let headers = vec![("retry-after".to_owned(), "60".to_owned())];
        let status = 429;
        sandbox.inject(
            operation,
            Fault::Reply {
                status,
                headers,
                body,
            },
        );
    };
    refuse("fetchOpenOrders", "key");
    refused.fetch_open_orders().await.unwrap_err();
    refuse("createOrder", "order");
    refused.create_order(&bid()).await.unwrap_err();
    let is_paused = |bucket: &str| {
        let key = redis.command(&["KEYS", &format!("*:pause:{bucket}")]);
        (key.lines()).any(|key| redis.command(&["TTL", key]).parse::<i32>().unwrap() > 30)
    };
    until("told", || is_paused("order") && is_paused("key:*")).await;
    for (client, shares_key) in [(&same_key, true), (&other_key, false)] {
        let brief = Duration::from_secs(5);
        let error = client
            .create_order(&bid())
            .max_wait(brief)
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WaitExceeded);
        assert!(client.create_order(&bid()).expected_wait() > brief);
        assert_eq!(
            client.fetch_open_orders().max_wait(brief).await.is_err(),
            shares_key
        );
        client.cancel_all_orders().await.unwrap();
        assert_eq!(client.budget(Bucket::Order).refusals, 0);
    }
}

#[tokio::test]
async fn members_trade_through_a_stall_and_a_restart_and_rejoin() {
    let (mut redis, sandbox) = (RedisServer::start(), Sandbox::start());
    let clients: [_; 2] = joined(&sandbox, &redis.url(), "outage").await;
    type Step = fn(&mut RedisServer);
    let outages: [(Step, Step); 2] = [
        (|redis| redis.stall(), |redis| redis.resume()),
        (RedisServer::kill, RedisServer::restart),
    ];
    for (begin, end) in outages {
        begin(&mut redis);
        join_all(clients.iter().map(|client| trade(client, &sandbox))).await;
        until_all(&clients, FleetState::CutOff).await;
        join_all(clients.iter().map(|client| trade(client, &sandbox))).await;
        end(&mut redis);
        until_all(&clients, FleetState::Connected).await;
    }
    assert_eq!(sandbox.totals().refused(), 0);
    let trace = traced("outage");
    assert!(trace.matches("cut off from Redis").count() >= 4, "{trace}");
    assert!(trace.matches("connected to the").count() >= 6, "{trace}");
}

#[tokio::test]
async fn a_member_trades_before_redis_has_ever_answered() {
    let (mut redis, sandbox) = (RedisServer::start(), Sandbox::start());
    redis.kill();
    let builder = builder(&sandbox, Network::Local, sandbox.key());
    let builder = builder.shared_budget(&redis.url(), "late");
    let clients = [builder.build().unwrap()];
    trade(&clients[0], &sandbox).await;
    until_all(&clients, FleetState::CutOff).await;
    redis.restart();
    until_all(&clients, FleetState::Connected).await;
}

#[tokio::test]
async fn a_password_is_used_and_never_shown() {
    let (redis, sandbox) = (
        RedisServer::with(Some("p@ss/7c1e"), false),
        Sandbox::start(),
    );
    let url = |password| redis.url().replace("//", &format!("//:{password}@"));
    let [right] = joined(&sandbox, &url("p%40ss%2F7c1e"), "right").await;
    for (url, name, says) in [
        (url("wrong7c1e"), "wrong", "WRONGPASS"),
        (redis.url(), "none", "NOAUTH"),
    ] {
        let client = member(&sandbox, &url, name);
        trade(&client, &sandbox).await;
        until(says, || traced(name).contains(says)).await;
        assert_eq!(fleet(&client).state, FleetState::CutOff);
    }
    let shown = fs::read_to_string(TRACE.path()).unwrap() + &format!("{right:?}");
    assert!(
        !shown.contains("ss/7c1e") && !shown.contains("2F7c1e") && !shown.contains("wrong7c1e")
    );
}

/// Roots come from the environment, so the half that trusts the server runs in a process of its own.
#[tokio::test]
async fn tls_works_with_a_trusted_certificate_only() {
    const URL: &str = "NEXUSGEN_TEST_REDIS";
    let sandbox = Sandbox::start();
    if let Ok(url) = std::env::var(URL) {
        joined::<2>(&sandbox, &url, "trusted").await;
        assert!(rustls::crypto::CryptoProvider::get_default().is_none());
        return;
    }
    let redis = RedisServer::with(Some("hunter2"), true);
    let url = redis.url().replace("//", "//:hunter2@");
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "tls_works_with_a_trusted_certificate_only"])
        .env(URL, &url)
        .env("SSL_CERT_FILE", redis.root())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&child.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}");
    let client = member(&sandbox, &url, "untrusted");
    trade(&client, &sandbox).await;
    until("cut off", || traced("untrusted").contains("cut off")).await;
    assert_eq!(fleet(&client).state, FleetState::CutOff);
}

#[tokio::test]
async fn a_cancel_that_left_on_pro_figures_is_debited_at_the_true_limit() {
    let redis = RedisServer::start();
    let sandbox = Sandbox::with(Config {
        tier: Tier::MarketMaker,
        delay: Delay::millis(20, 20),
        ..Config::default()
    });
    let client = member(&sandbox, &redis.url(), "guess");
    let resting = sandbox.rest_orders(20);
    let cancels = resting
        .iter()
        .map(|id| client.cancel_order(*id, MARKET).into_future());
    assert!(join_all(cancels).await.iter().all(Result::is_ok));
    let key = redis.command(&["KEYS", "*guess*cancel*"]);
    let key = key.lines().min_by_key(|key| key.len()).unwrap();
    let field = |name| {
        redis
            .command(&["HGET", key, name])
            .trim()
            .parse::<f64>()
            .unwrap()
    };
    until("settled", || field("held") == 0.0).await;
    let now: f64 = UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    // On Pro figures the bucket would be empty, and full again in a second.
    assert!(field("full_at") / 1e6 < now + 0.3);
}
