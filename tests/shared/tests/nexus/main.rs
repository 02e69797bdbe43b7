//! Checks against Nexus's published releases and sample payloads, read from `../shared` where they lie.

mod agreement;
mod costs;
mod frames;
mod releases;
mod samples;

use std::path::{Path, PathBuf};

use nexus_client::{Client, Credentials, Network};
use nexusgen::Config;
use nexusgen::ir::Api;
use nexusgen_sandbox::Sandbox;
use serde_json::Value;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

fn shared(file: &str) -> PathBuf {
    let path = repository().join("../shared/nexus").join(file);
    assert!(path.is_file(), "{} is missing", path.display());
    path
}

fn official(version: &str) -> Config {
    Config::new(shared(&format!("official/v{version}.json")))
}

fn ours() -> Config {
    Config::new(repository().join("specs/nexus-0.8.1.yaml"))
}

fn with_overlay(config: Config) -> Config {
    config.overlay(repository().join("specs/served.overlay.yaml"))
}

fn lower(config: &Config) -> Api {
    config
        .lower()
        .unwrap_or_else(|problems| panic!("{problems}"))
        .0
}

fn served() -> Value {
    serde_json::from_slice(&std::fs::read(shared("served.json")).unwrap()).unwrap()
}

fn client(sandbox: &Sandbox) -> Client {
    let key = Credentials::hmac(&sandbox.key().id, &sandbox.key().secret).unwrap();
    Client::builder(Network::Local)
        .base_url(sandbox.url())
        .credentials(key)
        .build()
        .unwrap()
}
