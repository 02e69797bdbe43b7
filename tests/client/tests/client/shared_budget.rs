//! What `shared_budget` does with no Redis. The tests that need one are in `tests/fleet`.

use std::{io, net::TcpListener};

use nexus_client::{Bucket, ErrorKind, FleetState};
use nexusgen_sandbox::Sandbox;

use crate::support::builder;

#[test]
fn bad_settings_fail_at_build_and_show_no_password() {
    let sandbox = Sandbox::start();
    let plain = || builder(&sandbox);
    let with = |url, name| plain().shared_budget(url, name);
    let good = "redis://:hunter2@127.0.0.1:1";
    let sibling = plain().build().unwrap();
    assert_eq!(sibling.budget(Bucket::Order).fleet, None);
    for (builder, says) in [
        (with("", "bots"), "did not parse"),
        (with("http://:hunter2@127.0.0.1", "bots"), "did not parse"),
        (with("redis://:hunter2/x@127.0.0.1", "bots"), "percent-enc"),
        (with("redis://:hunter2@127.0.0.1:port", "bots"), "parse"),
        (with("redis://:a@127.0.0.1#hunter2@[::1]", "b"), "before an"),
        (with("redis://localhost:1?hunter2@[::1]", "b"), "before an"),
        (with("redis://127.0.0.1/hunter2", "bots"), "database"),
        (with("redis://127.0.0.1?protocol=hunter2", "b"), "protocol"),
        (with("rediss://127.0.0.1/#insecure", "bots"), "checked"),
        (with(good, " "), "name"),
        (with(good, "bots").share_owner(&sibling), "share_owner"),
    ] {
        let shown = format!("{builder:?}");
        let error = builder.build().unwrap_err();
        let shown = format!("{shown} {error} {error:?}");
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(
            shown.contains(says) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn building_needs_no_runtime_and_contacts_nobody() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    let builder = builder(&Sandbox::start()).shared_budget(&url, "unused");
    let client = builder.build().unwrap();
    let fleet = client.budget(Bucket::Order).fleet.unwrap();
    assert_eq!(fleet.state, FleetState::Joining);
    let error = listener.accept().unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WouldBlock);
}
