//! `cargo bench --workspace --bench sockets`: events through cuts, and the cost of an event beside the official SDK's.
//!
//! Add `-- speed` or `-- delivery` to run one half alone.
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
    let is_left_out_by = |other: &str| std::env::args().any(|argument| argument == other);
    let (mut figures, mut faults) = (serde_json::json!({}), 0);
    if !is_left_out_by("speed") {
        let delivery::Outcome {
            events,
            lost,
            duplicated,
            sockets,
        } = delivery::run().await;
        faults = lost + duplicated + sockets.dropped_frames;
        figures = serde_json::json!({
            "events": events,
            "cuts": sockets.cuts,
            "cuts_in_replay": sockets.cuts_in_replay,
            "lost": lost,
            "duplicated": duplicated,
            "dropped_frames": sockets.dropped_frames,
        });
    }
    if !is_left_out_by("delivery") {
        figures["speed_vs_sdk"] = ((speed::run().await * 100.0).round() / 100.0).into();
    }
    println!("{figures}");
    if faults == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
