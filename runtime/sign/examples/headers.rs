//! Prints the headers of one order, signed with an API key and with an agent key.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nexusgen_sign::{HmacKey, Nonces, PrivateKey, Signable, Stamp, agent};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let order = Signable {
        method: http::Method::POST,
        path: "/orders",
        query: "",
        body: br#"{"market_id":"BTC-USDX-PERP","side":"Buy","order_type":"Market","quantity":"0.01","time_in_force":"IOC"}"#,
    };
    let timestamp_ms = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as u64;

    let api_key = HmacKey::new("nx_example", &"07".repeat(32))?;
    println!("{:#?}", api_key.headers(&order, timestamp_ms));

    let (key, mut nonces) = (PrivateKey::generate()?, Nonces::new(timestamp_ms));
    let (nonce, wait) = nonces.next(timestamp_ms, Duration::ZERO);
    std::thread::sleep(wait);
    let stamp = Stamp {
        timestamp_ms,
        nonce,
    };
    let signature = key.sign(agent::digest(&order, stamp));
    println!("{:#?}", agent::headers(key.address(), stamp, &signature));
    Ok(())
}
