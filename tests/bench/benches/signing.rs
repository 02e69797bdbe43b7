//! From a request to its finished headers, beside the official SDK and beside the bare cryptography.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use hmac::{Hmac, KeyInit, Mac};
use nexus_exchange::{AgentSigner, Credential, Credentials, auth::SigningContext};
use nexusgen_runtime::{HmacKey, Method, Signable, SigningKey};
use sha2::{Digest, Sha256};

const KEY: &str = "4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318";
const BODY: &[u8] = br#"{"market_id":"ETH-USDX-PERP","side":"Sell","order_type":"Limit","price":"3141.5","quantity":"2.25","time_in_force":"PostOnly","client_id":"quote-00000042"}"#;
const NOW_MS: u64 = 1_798_875_000_000;
const ROUNDS: usize = 10;
const SAMPLES_A_ROUND: usize = 2_000;

/// A way to sign, and how long each signature took.
struct Contender<'a> {
    name: &'static str,
    sign: Box<dyn FnMut() + 'a>,
    samples: Vec<Duration>,
    untimed: Duration,
}

impl<'a> Contender<'a> {
    fn new<T>(name: &'static str, mut sign: impl FnMut() -> T + 'a) -> Self {
        Self {
            name,
            sign: Box::new(move || drop(black_box(sign()))),
            samples: Vec::new(),
            untimed: Duration::ZERO,
        }
    }

    /// Times single signatures for the percentiles, then a loop without the clock's own cost for the rate.
    fn round(&mut self) {
        for _ in 0..SAMPLES_A_ROUND {
            let start = Instant::now();
            (self.sign)();
            self.samples.push(start.elapsed());
        }
        let start = Instant::now();
        (0..SAMPLES_A_ROUND).for_each(|_| (self.sign)());
        self.untimed += start.elapsed();
    }

    fn percentile(&self, percent: usize) -> f64 {
        self.samples[self.samples.len() * percent / 100].as_secs_f64() * 1e6
    }

    fn per_second(&self) -> f64 {
        self.samples.len() as f64 / self.untimed.as_secs_f64()
    }
}

/// The SDK comes first. Rounds alternate, so that a change in the machine's speed touches all alike.
fn compare(scheme: &str, mut contenders: [Contender<'_>; 3]) {
    for round in 0..=ROUNDS {
        for contender in &mut contenders {
            contender.round();
            if round == 0 {
                (contender.samples, contender.untimed) = (Vec::new(), Duration::ZERO);
            }
        }
    }
    contenders
        .iter_mut()
        .for_each(|contender| contender.samples.sort());
    for contender in &contenders {
        println!(
            "| {scheme} | {} | {:.2} | {:.2} | {:.0} | {:.2} | {:.2} |",
            contender.name,
            contender.percentile(50),
            contender.percentile(95),
            contender.per_second(),
            contenders[0].percentile(50) / contender.percentile(50),
            contender.per_second() / contenders[0].per_second(),
        );
    }
}

fn main() {
    let ours = Signable {
        method: Method::Post,
        path: "/orders",
        query: "",
        body: BODY,
    };
    let theirs = SigningContext::new("POST", "/orders", "", BODY, NOW_MS);
    println!(
        "| Scheme | Signer | p50, µs | p95, µs | Per second | p50 vs SDK | Rate vs SDK |\n|---|---|--:|--:|--:|--:|--:|"
    );

    let (sdk, key) = (
        Credentials::api_key("nx_bench", KEY),
        HmacKey::new("nx_bench", KEY).unwrap(),
    );
    let bare = Hmac::<Sha256>::new_from_slice(&[1; 32]).unwrap();
    compare(
        "HMAC",
        [
            Contender::new("nexus-exchange", || {
                sdk.auth_headers(black_box(&theirs)).unwrap()
            }),
            Contender::new("nexusgen", || {
                key.headers(black_box(&ours), black_box(NOW_MS))
            }),
            Contender::new("hashing alone", || {
                let mut mac = bare.clone();
                mac.update(black_box(&[0; 60]));
                mac.update(&Sha256::digest(black_box(BODY)));
                mac.finalize()
            }),
        ],
    );

    let (sdk, key) = (
        AgentSigner::from_hex(KEY).unwrap(),
        SigningKey::from_hex(KEY).unwrap(),
    );
    let (curve, secret) = (
        secp256k1::Secp256k1::new(),
        secp256k1::SecretKey::from_byte_array([1; 32]).unwrap(),
    );
    let (mut nonces, mut digests) = (NOW_MS.., (0..=u8::MAX).cycle());
    compare(
        "Agent key",
        [
            Contender::new("nexus-exchange", || {
                sdk.auth_headers(black_box(&theirs)).unwrap()
            }),
            Contender::new("nexusgen", || {
                key.agent_headers(black_box(&ours), NOW_MS, nonces.next().unwrap())
                    .now_or_never()
                    .unwrap()
                    .unwrap()
            }),
            Contender::new("libsecp256k1 alone", || {
                curve.sign_ecdsa_recoverable(
                    secp256k1::Message::from_digest([digests.next().unwrap(); 32]),
                    &secret,
                )
            }),
        ],
    );
}
