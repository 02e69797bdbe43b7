//! `cargo bench --workspace --bench sockets`: events through cuts, and the cost of an event beside the official SDK's.
//!
//! The last line is JSON. The run fails if an event is lost or doubled, or if the server drops a frame.

mod delivery;
mod speed;

use std::process::ExitCode;

use nexus_client::{Client, Credentials, Network};
use nexusgen_sandbox::Sandbox;

fn client(sandbox: &Sandbox) -> Client {
    let key = Credentials::hmac(&sandbox.key().id, &sandbox.key().secret)
        .expect("the sandbox's key is valid");
    let builder = Client::builder(Network::Local).base_url(sandbox.url());
    builder
        .credentials(key)
        .build()
        .expect("the settings are valid")
}

/// One thread, so that its CPU time is all that a client spends.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let speed_vs_sdk = speed::run().await;
    let delivery::Outcome {
        events,
        lost,
        duplicated,
        sockets,
    } = delivery::run().await;
    let figures = serde_json::json!({
        "events": events,
        "cuts": sockets.cuts,
        "cuts_in_replay": sockets.cuts_in_replay,
        "lost": lost,
        "duplicated": duplicated,
        "dropped_frames": sockets.dropped_frames,
        "speed_vs_sdk": (speed_vs_sdk * 100.0).round() / 100.0,
    });
    println!("{figures}");
    if lost + duplicated + sockets.dropped_frames == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
