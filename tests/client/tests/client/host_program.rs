//! The client inside someone else's program: its runtimes, its TLS, its limit on open files, and being frozen.

use std::{process::Command, time::Duration};

use futures_util::future::{join, join_all};
use nexus_client::{Client, Credentials, Network, Outcome, Uuid};
use nexusgen_sandbox::{Config, Delay, Sandbox, Tier};
use tokio::runtime::{Builder, Runtime};

use crate::support::*;

const CHILD: &str = "NEXUSGEN_TEST_CHILD";

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Runs `test` again in a process of its own, after the shell command `first`, and gives it `words`.
fn child(test: &str, first: &str, words: &[&str]) -> Command {
    let mut shell = Command::new("sh");
    (shell.arg("-c").arg(format!("{first}; exec \"$0\" \"$@\"")))
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", &format!("host_program::{test}")])
        .env(CHILD, words.join(" "))
        .stdout(std::process::Stdio::piped());
    shell
}

#[track_caller]
fn passes(child: std::process::Child) {
    let said = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(said.contains("ok. 1 passed"), "{said}");
}

/// Has `test` pass in a process of its own, unless this is that process.
#[track_caller]
fn ran_alone(test: &str) -> bool {
    let is_parent = std::env::var(CHILD).is_err();
    if is_parent {
        passes(child(test, ":", &[]).spawn().unwrap());
    }
    is_parent
}

/// In a child, a client for the URL and key that it was given, and the words after those.
fn as_child() -> Option<(Client, Vec<String>)> {
    let mut words = Vec::from_iter(std::env::var(CHILD).ok()?.split(' ').map(str::to_owned));
    let rest = words.split_off(3);
    let builder = Client::builder(Network::Local).base_url(&words[0]);
    let key = Credentials::hmac(&words[1], &words[2]).unwrap();
    Some((builder.credentials(key).build().unwrap(), rest))
}

fn access(sandbox: &Sandbox) -> Vec<&str> {
    vec![sandbox.url(), &sandbox.key().id, &sandbox.key().secret]
}

#[test]
fn one_client_works_from_runtimes_that_idle_and_that_end() {
    let sandbox = Sandbox::start();
    for client in [
        builder(&sandbox),
        anonymous(&sandbox).credentials(agent(&sandbox)),
    ] {
        let client = client.build().unwrap();
        let trade = |runtime: &Runtime| {
            let placed = runtime.block_on(client.create_order(&bid(BTC)).into_future());
            let cancel = client.cancel_order(placed.unwrap().order.id, BTC);
            runtime.block_on(cancel.into_future()).unwrap();
        };
        let (first, second) = (runtime(), runtime());
        [&first, &second, &first, &runtime(), &runtime(), &second]
            .into_iter()
            .for_each(trade);
    }
}

#[test]
fn an_order_is_placed_after_the_gateway_restarted_while_its_runtime_idled() {
    // A process that another test forks holds the sandbox's connections for a moment, which delays their reset.
    if ran_alone("an_order_is_placed_after_the_gateway_restarted_while_its_runtime_idled") {
        return;
    }
    let (sandbox, runtime) = (Sandbox::start(), runtime());
    let client = client(&sandbox);
    for _ in 0..10 {
        runtime
            .block_on(client.create_order(&bid(BTC)).into_future())
            .unwrap();
        sandbox.restart(Duration::ZERO);
    }
    assert_eq!(sandbox.orders().len(), 10);
}

#[test]
fn building_a_client_installs_no_tls_provider() {
    if ran_alone("building_a_client_installs_no_tls_provider") {
        return;
    }
    for url in ["https://127.0.0.1:1", "http://127.0.0.1:1"] {
        Client::builder(Network::Local)
            .base_url(url)
            .build()
            .unwrap();
    }
    assert!(rustls::crypto::CryptoProvider::get_default().is_none());
}

#[cfg(unix)]
#[tokio::test]
async fn cancels_find_connections_within_a_low_limit_on_open_files() {
    let Some((client, resting)) = as_child() else {
        let sandbox = Sandbox::with(Config {
            tier: Tier::MarketMaker,
            delay: Delay::millis(150, 150),
            ..Config::default()
        });
        let resting = Vec::from_iter(sandbox.rest_orders(50).iter().map(Uuid::to_string));
        let words = [
            access(&sandbox),
            resting.iter().map(String::as_str).collect(),
        ]
        .concat();
        let test = "cancels_find_connections_within_a_low_limit_on_open_files";
        return passes(child(test, "ulimit -n 256", &words).spawn().unwrap());
    };
    // The program's own files count too.
    let _files = [(); 60].map(|()| std::fs::File::open("/dev/null").unwrap());
    let orders = (0..200).map(async |_| client.create_order(&bid(BTC)).await.map(drop));
    let reads = (0..100).map(async |_| client.fetch_positions().await.map(drop));
    let (orders, reads) = join(join_all(orders), join_all(reads)).await;
    let cancels = (resting.iter()).map(async |id| {
        client
            .cancel_order(id.parse().unwrap(), BTC)
            .await
            .map(drop)
    });
    for result in [orders, reads, join_all(cancels).await].concat() {
        result.unwrap();
    }
}

#[cfg(unix)]
#[tokio::test]
async fn orders_that_a_stopped_process_had_not_written_are_never_sent() {
    /// More than the bucket lets through within their `max_wait`, so that some are left whenever the signal comes.
    const ORDERS: u64 = 1_600;
    let Some((client, _)) = as_child() else {
        let sandbox = Sandbox::with(Config {
            rate: Some(500),
            ..Config::default()
        });
        let test = "orders_that_a_stopped_process_had_not_written_are_never_sent";
        let bot = child(test, ":", &access(&sandbox)).spawn().unwrap();
        let signal = |name| {
            let kill = Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", bot.id())])
                .status();
            assert!(kill.unwrap().success());
        };
        sandbox.wait_until(|totals| totals.order.accepted > 0).await;
        signal("STOP");
        // Longer than the orders' `max_wait`.
        tokio::time::sleep(Duration::from_millis(2_500)).await;
        let before = sandbox.totals().order.accepted;
        signal("CONT");
        passes(bot);
        let after = sandbox.totals().order.accepted;
        return assert!(
            before < ORDERS && after - before <= 1,
            "{before}, then {after}"
        );
    };
    client.fetch_open_orders().await.unwrap();
    let order = || {
        client
            .create_order(&bid(BTC))
            .max_wait(Duration::from_secs(2))
    };
    // On a busy machine, making the orders may use up all their time.
    for _ in 0..10 {
        let results = join_all((0..ORDERS).map(|_| order().into_future())).await;
        let mut errors = results.iter().filter_map(|result| result.as_ref().err());
        assert!(errors.all(|error| error.outcome() == Outcome::NeverSent));
        if results.iter().any(Result::is_ok) {
            return;
        }
    }
    panic!("no order was placed");
}
