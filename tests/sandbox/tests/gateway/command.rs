use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use nexusgen_sandbox::{Config, Fault, HmacKey, Sandbox, Tier};
use serde_json::json;

use crate::client::{Reply, connect, request};

const PROGRAM: &str = env!("CARGO_BIN_EXE_nexusgen-sandbox");

#[test]
fn the_command_prints_working_credentials_and_takes_commands_over_http() {
    let mut child = Command::new(PROGRAM)
        .args(["--port", "0", "--tier", "market-maker"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .take(6)
        .map(Result::unwrap)
        .collect::<Vec<_>>();
    let variables: HashMap<_, _> = lines
        .iter()
        .filter_map(|line| line.strip_prefix("export ")?.split_once('='))
        .collect();
    let key = HmacKey {
        id: variables["NEXUS_API_KEY"].into(),
        secret: variables["NEXUS_API_SECRET"].into(),
    };
    let control = |command| {
        request("POST /sandbox")
            .json(&command)
            .bearer(variables["SANDBOX_ADMIN_SECRET"])
    };
    let requests = [
        request("GET /fills").hmac(&key),
        control(json!("totals")),
        control(json!({ "drain": "pond" })),
    ];
    let replies = requests.map(|request| {
        request
            .start(variables["NEXUS_BASE_URL"])
            .and_then(Reply::read)
    });
    child.kill().and_then(|()| child.wait()).unwrap();

    let [fills, totals, nonsense] = replies.map(Result::unwrap);
    assert_eq!(fills.header("x-ratelimit-limit"), Some("2000"));
    assert_eq!(
        totals.json["request"],
        json!({ "weight": 5, "accepted": 1, "refused": 0 })
    );
    assert_eq!(nonsense.outcome(), (400, "InvalidCommand"));
}

#[test]
fn the_command_says_why_it_cannot_start() {
    let running = Sandbox::start();
    let taken = running.url().rsplit(':').next().unwrap();
    for (arguments, complaint) in [
        (&["--port", taken][..], taken),
        (
            &["--port", "0", "--delay", "9", "1"],
            "the shortest `delay`",
        ),
        (&["--port", "0", "--prefix", "v1"], "`prefix`"),
        (&["--faults", "5"], "from 0 to 1"),
    ] {
        let output = Command::new(PROGRAM).args(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && message.contains(complaint),
            "{arguments:?}: {message}"
        );
    }
}

#[test]
fn a_child_process_is_steered_like_a_thread() {
    let sandbox = Sandbox::spawn(
        PROGRAM,
        Config {
            tier: Tier::Unlimited,
            ..Config::default()
        },
    )
    .unwrap();
    sandbox.inject("fetchFills", Fault::BadGatewayAfter);
    assert_eq!(request("GET /fills").call(&sandbox).status, 502);
    assert_eq!(
        (sandbox.totals().ip.weight, sandbox.arrivals()[0].status),
        (5, Some(200))
    );

    let (idle, _) = connect(sandbox.url()).unwrap();
    drop(sandbox);
    assert!(Reply::read(idle).is_err());
}
