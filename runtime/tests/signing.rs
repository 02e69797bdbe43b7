//! Signatures against Nexus's known answers and against a second library.
//!
//! `vectors.json` holds figures from the official SDKs' test suites; every key in it is a public test key.
//! `NEXUS_VECTORS` names another file of the same form.

use k256::ecdsa::{RecoveryId, VerifyingKey};
use nexusgen_runtime::{nexus::Credentials, *};
use serde_json::Value;
use sha3::{Digest, Keccak256};

const KEY: &str = "4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318";

struct Vector(Value);

fn vectors(kind: &str) -> Vec<Vector> {
    let path = std::env::var("NEXUS_VECTORS")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors.json").into());
    let all: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors = Vec::from_iter(all[kind].as_array().unwrap().iter().cloned().map(Vector));
    assert!(!vectors.is_empty(), "{kind}");
    vectors
}

impl Vector {
    fn text(&self, key: &str) -> &str {
        self.0
            .pointer(&format!("/{key}"))
            .and_then(Value::as_str)
            .unwrap()
    }

    fn number(&self, key: &str) -> u64 {
        self.0[key].as_u64().unwrap()
    }

    fn address(&self, key: &str) -> Address {
        self.text(key).parse().unwrap()
    }

    fn request(&self) -> Signable<'_> {
        let methods = [Method::Get, Method::Post, Method::Patch, Method::Delete];
        let method = methods
            .into_iter()
            .find(|method| method.as_str().eq_ignore_ascii_case(self.text("method")))
            .unwrap();
        Signable {
            method,
            path: self.text("path"),
            query: self.text("query"),
            body: self.text("body").as_bytes(),
        }
    }
}

fn header(headers: &HeaderMap, name: &str) -> String {
    headers[name].to_str().unwrap().to_owned()
}

async fn agent_headers(
    key: &SigningKey,
    request: &Signable<'_>,
    timestamp: u64,
    nonce: u64,
) -> HeaderMap {
    HeaderMap::from_iter(key.agent_headers(request, timestamp, nonce).await.unwrap())
}

/// Recovers the signer with `k256`, and checks that the signature is low-S.
fn recover(digest: &[u8], signature: &str) -> Address {
    let bytes = const_hex::decode(signature).unwrap();
    let parsed = k256::ecdsa::Signature::from_slice(&bytes[..64]).unwrap();
    assert!(parsed.normalize_s().is_none(), "high S");
    let key = VerifyingKey::recover_from_prehash(
        digest,
        &parsed,
        RecoveryId::from_byte(bytes[64] - 27).unwrap(),
    )
    .unwrap();
    Address(
        Keccak256::digest(&key.to_encoded_point(false).as_bytes()[1..])[12..]
            .try_into()
            .unwrap(),
    )
}

#[test]
fn hmac_vectors_match() {
    for vector in vectors("hmac") {
        let key = HmacKey::new("nx_test", vector.text("secret_hex")).unwrap();
        let headers =
            HeaderMap::from_iter(key.headers(&vector.request(), vector.number("timestamp_ms")));
        assert_eq!(
            header(&headers, "x-signature"),
            vector.text("expected/signature")
        );
        assert_eq!(
            header(&headers, "x-timestamp"),
            vector.number("timestamp_ms").to_string()
        );
    }
}

#[tokio::test]
async fn agent_vectors_match() {
    for vector in vectors("agent_key") {
        let key = SigningKey::from_hex(vector.0["private_key"].as_str().unwrap_or(KEY)).unwrap();
        let headers = agent_headers(
            &key,
            &vector.request(),
            vector.number("timestamp_ms"),
            vector.number("nonce"),
        )
        .await;
        let signature = header(&headers, "x-signature");
        if vector.0["private_key"].is_null() {
            assert_eq!(
                recover(
                    &Keccak256::digest(vector.text("expected/canonical")),
                    &signature
                ),
                key.address()
            );
        } else {
            assert_eq!(signature, vector.text("expected/signature"));
            assert_eq!(header(&headers, "x-agent"), vector.text("expected/agent"));
        }
    }
}

#[tokio::test]
async fn wallet_vectors_match() {
    for vector in vectors("login") {
        let wallet = Wallet::from_hex(vector.text("private_key")).unwrap();
        assert_eq!(
            wallet.address().to_string(),
            vector.text("expected/address")
        );
        assert_eq!(
            *wallet.login_signature().await.unwrap(),
            vector.text("expected/signature")
        );
    }
    for vector in vectors("register_agent") {
        let wallet = Wallet::from_hex(vector.text("private_key"))
            .unwrap()
            .chain_id(vector.number("chain_id"));
        let (expiry, nonce) = (vector.number("expires_at"), vector.number("nonce"));
        let digest = wallet.registration_digest(
            vector.text("network"),
            vector.address("agent"),
            expiry,
            nonce,
        );
        assert_eq!(
            const_hex::encode_prefixed(digest),
            vector.text("expected/digest")
        );
        assert_eq!(
            recover(&digest, vector.text("expected/signature")),
            wallet.address()
        );
    }
    for vector in vectors("revoke_agent") {
        let wallet = Wallet::from(SigningKey::from_signer(Kms {
            claims: vector.address("account"),
            ..Kms::new()
        }));
        let digest = wallet.revocation_digest(
            vector.text("network"),
            vector.address("agent"),
            vector.number("nonce"),
        );
        assert_eq!(
            const_hex::encode_prefixed(digest),
            vector.text("expected/digest")
        );
    }
}

#[test]
fn trading_action_vectors_match_and_unsignable_ones_are_refused() {
    for vector in vectors("trading_action") {
        let actions =
            TradingActions::new(vector.text("domain"), vector.address("account")).unwrap();
        let digest = actions.digest(
            &vector.request(),
            vector.number("timestamp_ms"),
            vector.number("nonce"),
        );
        assert_eq!(
            const_hex::encode_prefixed(digest.unwrap().unwrap()),
            vector.text("expected/digest")
        );
    }
    let actions = TradingActions::new("devnet", Address([1; 20])).unwrap();
    for vector in vectors("trading_action_unsignable") {
        let error = actions.digest(&vector.request(), 1, 1).unwrap_err();
        assert_eq!(
            (error.kind(), error.outcome()),
            (ErrorKind::Invalid, Outcome::NeverSent),
            "{}",
            vector.0
        );
    }
    let preview = Signable {
        method: Method::Post,
        path: "/orders/preview",
        query: "",
        body: b"{}",
    };
    assert_eq!(actions.digest(&preview, 1, 1).unwrap(), None);
}

#[tokio::test]
async fn a_second_library_recovers_the_agent_from_random_requests() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..100 {
        let mut random = |most: usize| {
            String::from_iter((0..rng.usize(1..=most)).map(|_| rng.char('!'..='\u{500}')))
        };
        let (path, query, body) = (random(40), random(200), random(600));
        let key = SigningKey::from_hex(const_hex::encode(Keccak256::digest(&path))).unwrap();
        let method = rng
            .choice([Method::Get, Method::Post, Method::Patch, Method::Delete])
            .unwrap();
        let (timestamp, nonce) = (rng.u64(..), rng.u64(..));
        let request = Signable {
            method,
            path: &path,
            query: &query,
            body: body.as_bytes(),
        };
        let headers = agent_headers(&key, &request, timestamp, nonce).await;
        let body_hash =
            const_hex::encode(<k256::sha2::Sha256 as k256::sha2::Digest>::digest(&body));
        let canonical = format!(
            "{}\n{path}\n{query}\n{body_hash}\n{timestamp}\n{nonce}",
            method.as_str()
        );
        let signer = recover(
            &Keccak256::digest(canonical),
            &header(&headers, "x-signature"),
        );
        assert_eq!(signer.to_string(), header(&headers, "x-agent"));
    }
}

/// Signs with `KEY` as a key service does: slowly, in DER, and with a high S.
struct Kms {
    claims: Address,
    takes: std::time::Duration,
}

impl Kms {
    fn new() -> Self {
        Self {
            claims: SigningKey::from_hex(KEY).unwrap().address(),
            takes: std::time::Duration::from_secs(1),
        }
    }
}

impl Signer for Kms {
    fn address(&self) -> Address {
        self.claims
    }

    async fn sign(&self, digest: [u8; 32]) -> Result<Signature, SignerError> {
        tokio::time::sleep(self.takes).await;
        let key = k256::ecdsa::SigningKey::from_slice(&const_hex::decode(KEY)?)?;
        let (low, _) = key.sign_prehash_recoverable(&digest)?;
        let high = k256::ecdsa::Signature::from_scalars(low.r(), -low.s())?;
        Ok(Signature::Der(high.to_der().as_bytes().to_vec()))
    }
}

#[tokio::test(start_paused = true)]
async fn a_key_elsewhere_signs_like_one_in_memory_or_fails_clearly() {
    let request = Signable {
        method: Method::Post,
        path: "/orders",
        query: "",
        body: b"{}",
    };
    let (local, remote) = (
        SigningKey::from_hex(KEY).unwrap(),
        SigningKey::from_signer(Kms::new()),
    );
    for nonce in 0..8 {
        assert_eq!(
            agent_headers(&remote, &request, 1, nonce).await,
            agent_headers(&local, &request, 1, nonce).await
        );
    }
    let hung = Kms {
        takes: std::time::Duration::from_secs(3_600),
        ..Kms::new()
    };
    for (kms, why) in [
        (
            Kms {
                claims: Address([7; 20]),
                ..Kms::new()
            },
            "another key",
        ),
        (hung, "in time"),
    ] {
        let error = SigningKey::from_signer(kms)
            .agent_headers(&request, 1, 1)
            .await
            .unwrap_err();
        assert!(
            error.to_string().contains(why) && error.outcome() == Outcome::NeverSent,
            "{error}"
        );
    }
}

#[test]
fn keys_work_as_people_paste_them() {
    let request = Signable {
        method: Method::Get,
        path: "/",
        query: "",
        body: b"",
    };
    let signed = |id, secret: &str| HmacKey::new(id, secret).unwrap().headers(&request, 1);
    let upper = KEY.to_uppercase();
    for pasted in [
        format!("0x{KEY}"),
        format!("0X{upper}"),
        format!("{KEY}\n"),
        format!("  {upper}\r\n"),
    ] {
        assert_eq!(
            SigningKey::from_hex(&pasted)
                .unwrap()
                .expose_hex()
                .unwrap()
                .as_str(),
            KEY
        );
        assert_eq!(signed(" nx_1\n", &pasted), signed("nx_1", KEY));
    }
}

#[test]
fn no_key_is_echoed_or_shown() {
    for (result, want) in [
        (
            Credentials::agent(&KEY[1..]),
            "a private key must have 64 hex digits, not 63",
        ),
        (
            Credentials::agent(format!("0x{KEY}g")),
            "a private key must be hex, and its character 67 is not",
        ),
        (
            Credentials::agent("f".repeat(64)),
            "a private key must be above 0 and below the order of secp256k1",
        ),
        (
            Credentials::hmac("nx_1", format!("0x0x{KEY}")),
            "an API secret must be hex, and its character 4 is not",
        ),
        (
            Credentials::hmac("nx\n1", KEY),
            "an API key's id must be printable ASCII without spaces",
        ),
        (
            Credentials::bearer(format!("{KEY}\r\nx: y")),
            "a token or key must be printable ASCII on one line, and not empty",
        ),
    ] {
        assert_eq!(
            format!("{:?}", result.unwrap_err()),
            format!("Credentials: {want}")
        );
    }
    let wallet = Credentials::wallet(&Wallet::from_hex(KEY).unwrap());
    let others = [
        Credentials::agent(KEY),
        Credentials::hmac("nx_1", KEY),
        Credentials::bearer(KEY),
        Credentials::admin(KEY),
    ];
    let shown = format!("{wallet:?} {:?}", others.map(Result::unwrap));
    assert!(!shown.contains(&KEY[..8]), "{shown}");
}

#[test]
fn a_registration_that_accepts_the_terms_matches_its_vectors() {
    use nexus::sign::wallet::{Deployment, Registration};

    for vector in vectors("register_agent_with_terms") {
        let deployment = Deployment {
            network: vector.text("network"),
            chain_id: vector.number("chain_id"),
        };
        let digest = deployment.registration_digest(Registration {
            agent: vector.address("agent").into(),
            expires_at: vector.number("expires_at"),
            nonce: vector.number("nonce"),
            terms_version: Some(vector.number("terms_version") as u32),
        });
        assert_eq!(
            const_hex::encode_prefixed(digest),
            vector.text("expected/digest")
        );
    }
}

#[tokio::test]
async fn a_wallet_signs_any_typed_message() {
    use nexus::prelude::alloy_sol_types::{self, sol};

    sol! {
        #![sol(alloy_sol_types = alloy_sol_types)]
        struct WithdrawIntent { uint256 amount; address asset; uint64 nonce; }
    }
    let wallet = Wallet::from_hex(KEY).unwrap();
    let intent = WithdrawIntent {
        amount: 5.try_into().unwrap(),
        asset: [0xcc; 20].into(),
        nonce: 9,
    };
    let signature = wallet.sign_typed_data(&intent, &wallet.domain()).await;

    let hash = |parts: &[&[u8]]| Keccak256::digest(parts.concat()).to_vec();
    let word = |bytes: &[u8]| [&[0; 32][bytes.len()..], bytes].concat();
    let domain = hash(&[
        &hash(&[b"EIP712Domain(string name,string version,uint256 chainId)"]),
        &hash(&[b"Nexus Exchange"]),
        &hash(&[b"1"]),
        &word(&20_056u32.to_be_bytes()),
    ]);
    let message = hash(&[
        &hash(&[b"WithdrawIntent(uint256 amount,address asset,uint64 nonce)"]),
        &word(&[5]),
        &word(&[0xcc; 20]),
        &word(&[9]),
    ]);
    let digest = hash(&[b"\x19\x01", &domain, &message]);
    assert_eq!(recover(&digest, &signature.unwrap()), wallet.address());
}
