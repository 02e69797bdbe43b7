use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use nexusgen_sandbox::{Config, Delay, Fault, RandomFault, Sandbox};

use crate::client::{Reply, connect, order, request, unmetered, wait_until};

fn start_order(sandbox: &Sandbox) -> io::Result<TcpStream> {
    request("POST /orders")
        .json(&order("Buy", "48000", Some("a")))
        .hmac(sandbox.key())
        .start(sandbox.url())
}

/// What a client would say happened.
fn describe(result: io::Result<Reply>) -> String {
    let reply = match result {
        Ok(reply) => reply,
        Err(error) => return format!("{:?}", error.kind()),
    };
    let number = |name| reply.header(name).map(str::parse::<usize>);
    let note = match number("content-length") {
        Some(Ok(length)) if length > reply.text.len() => " cut",
        None if reply.text.len() > 100_000 && reply.json.is_object() => " oversized",
        _ if matches!(number("x-ratelimit-limit"), Some(Err(_))) => " garbled",
        _ if reply.text.starts_with("<html>") => " html",
        _ => reply.header("location").unwrap_or_default(),
    };
    format!("{}{note}", reply.status)
}

#[test]
fn each_fault_shows_as_described_and_the_ledger_knows_the_truth() {
    let brief = Duration::from_millis(5);
    for (fault, seen, placed) in [
        (Fault::ResetBefore, "ConnectionReset", false),
        (Fault::ResetAfter, "ConnectionReset", true),
        (Fault::StallBefore(brief), "201", true),
        (Fault::StallAfter(brief), "201", true),
        (Fault::CutBody, "201 cut", true),
        (Fault::BadGatewayBefore, "502 html", false),
        (Fault::BadGatewayAfter, "502 html", true),
        (Fault::GarbageHeaders, "201 garbled", true),
        (Fault::NotHttp, "InvalidData", true),
        (Fault::Redirect, "307/redirected", false),
        (Fault::Oversized(100_000), "201 oversized", true),
        (Fault::Restart(Duration::ZERO), "ConnectionReset", true),
        (Fault::reply(426, &[("location", "!")], "{}"), "426!", false),
    ] {
        let sandbox = Sandbox::start();
        sandbox.inject("createOrder", fault.clone());
        assert_eq!(
            request("GET /orders").call(&sandbox).status,
            200,
            "{fault:?} struck another operation"
        );
        assert_eq!(
            describe(start_order(&sandbox).and_then(Reply::read)),
            seen,
            "{fault:?}"
        );

        let arrival = &sandbox.arrivals_of("createOrder")[0];
        assert_eq!(
            (arrival.status, sandbox.orders().len()),
            (placed.then_some(201), placed.into()),
            "{fault:?}"
        );
        assert_eq!(
            (&arrival.fault, &arrival.client_ids[..]),
            (&Some(fault), &["a".to_owned()][..])
        );
        assert_eq!(
            describe(start_order(&sandbox).and_then(Reply::read)),
            if placed { "200" } else { "201" }
        );
    }
}

#[test]
fn a_request_is_metered_after_its_inbound_delay_even_if_its_sender_has_left() {
    let sandbox = Sandbox::with(Config {
        delay: Delay::millis(40, 50),
        ..Config::default()
    });
    let started = Instant::now();
    request("GET /status").send(&sandbox);
    assert!(started.elapsed() >= Duration::from_millis(80));

    drop(start_order(&sandbox));
    wait_until(&sandbox, |totals| totals.orders_placed == 1);
    let arrivals = sandbox.arrivals();
    assert!(arrivals[1].at - arrivals[0].at >= Duration::from_millis(80));
}

#[test]
fn every_kind_of_garbage_can_be_sent() {
    let sandbox = Sandbox::with(unmetered());
    let limit = |_| {
        sandbox.inject("fetchStatus", Fault::GarbageHeaders);
        request("GET /status")
            .send(&sandbox)
            .header("x-ratelimit-limit")
            .map(str::to_owned)
    };
    assert_eq!(
        (0..60)
            .map(limit)
            .collect::<std::collections::HashSet<_>>()
            .len(),
        7
    );
}

#[test]
fn a_held_reply_waits_for_its_release() {
    let sandbox = Sandbox::start();
    sandbox.inject("createOrder", Fault::Hold);
    let stream = start_order(&sandbox).unwrap();
    wait_until(&sandbox, |totals| totals.orders_placed == 1);
    request("GET /status").send(&sandbox);
    stream.set_nonblocking(true).unwrap();
    assert_eq!(
        stream.peek(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    stream.set_nonblocking(false).unwrap();
    sandbox.release();
    assert_eq!(Reply::read(stream).unwrap().status, 201);
}

#[test]
fn a_restart_resets_and_refuses_connections_but_keeps_orders() {
    let sandbox = Sandbox::start();
    sandbox.inject("createOrder", Fault::Hold);
    let held = start_order(&sandbox);
    wait_until(&sandbox, |totals| totals.orders_placed == 1);
    sandbox.restart(Duration::MAX);
    assert_eq!(describe(held.and_then(Reply::read)), "ConnectionReset");
    assert_eq!(
        describe(start_order(&sandbox).and_then(Reply::read)),
        "ConnectionRefused"
    );

    sandbox.restart(Duration::from_millis(10));
    wait_until(&sandbox, |_| connect(sandbox.url()).is_ok());
    assert_eq!(describe(start_order(&sandbox).and_then(Reply::read)), "200");
}

#[test]
fn random_faults_follow_the_seed() {
    let run = |seed| {
        let fault = RandomFault {
            operation: "fetchStatus".into(),
            fault: Fault::BadGatewayBefore,
            probability: 0.5,
        };
        let sandbox = Sandbox::with(Config {
            seed,
            faults: vec![fault],
            ..unmetered()
        });
        [(); 40].map(|()| request("GET /status").send(&sandbox).status)
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
#[should_panic(expected = "no operation has the id `placeOrder`")]
fn a_fault_for_an_unknown_operation_is_refused() {
    Sandbox::start().inject("placeOrder", Fault::ResetBefore);
}
