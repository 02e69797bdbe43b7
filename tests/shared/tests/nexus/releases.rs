//! Every official release, as published, gives a crate that compiles without a warning.

use std::fs;
use std::path::Path;
use std::process::Command;

use nexusgen::{Config, Runtime};

use crate::{official, repository, with_overlay};

/// New names for all that the trading helpers use, and an operation that takes the name of one.
const RENAMED: &str = r#"[rename]
operations = { createOrder = "buy", editOrder = "change", fetchOpenOrders = "resting", fetchFills = "preflight" }
schemas = { Order = "Held", OrderRequest = "Wanted", Market = "Instrument", Position = "Holding" }"#;
const SELECTED: &str = r#"[select]
operations = ["editOrder", "fetchOpenOrders", "fetchOrderHistory", "fetchMarkets", "connectWebSocket"]"#;

fn with_settings(settings: &str) -> Config {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("releases.toml");
    fs::write(
        &file,
        format!("spec = {:?}\n{settings}", official("0.8.1").spec),
    )
    .unwrap();
    with_overlay(Config::read(file).unwrap())
}

#[test]
fn every_release_generates_unmodified_and_compiles() {
    let releases = [
        ("nexus-071", official("0.7.1")),
        ("nexus-073", official("0.7.3")),
        ("nexus-081", official("0.8.1")),
        ("nexus-081-served", with_overlay(official("0.8.1"))),
        ("nexus-renamed", with_settings(RENAMED)),
        ("nexus-selected", with_settings(SELECTED)),
    ];
    // One workspace, so that the dependencies are checked once.
    let workspace = Path::new(env!("CARGO_TARGET_TMPDIR")).join("releases");
    let members: Vec<_> = releases.iter().map(|(name, _)| name).collect();
    // With this workspace's profile, what it has already checked is not checked again.
    let profile = "[profile.dev.package.\"*\"]\ndebug = false\n";
    fs::create_dir_all(&workspace).unwrap();
    fs::write(
        workspace.join("Cargo.toml"),
        format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n\n{profile}"),
    )
    .unwrap();
    fs::copy(
        repository().join("Cargo.lock"),
        workspace.join("Cargo.lock"),
    )
    .unwrap();

    for (name, mut config) in releases {
        let mut runtime = Runtime::default();
        runtime.path = Some(repository().join("runtime"));
        (config.name, config.out, config.runtime) = (
            Some(name.to_owned()),
            Some(workspace.join(name)),
            Some(runtime),
        );
        let generated = config
            .generate()
            .and_then(|generated| generated.files.write());
        generated.unwrap_or_else(|problems| panic!("{name}: {problems}"));
        let client = fs::read_to_string(workspace.join(name).join("src/client.rs")).unwrap();
        assert!(client.contains("fn round_price("), "{name}");
    }

    let clippy = Command::new(env!("CARGO"))
        .args([
            "clippy",
            "--quiet",
            "--workspace",
            "--no-default-features",
            "--features",
            "ws",
            "--target-dir",
        ])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
        .args(["--", "-D", "warnings"])
        .current_dir(&workspace)
        .output()
        .unwrap();
    assert!(
        clippy.status.success(),
        "{}",
        String::from_utf8_lossy(&clippy.stderr)
    );
}
