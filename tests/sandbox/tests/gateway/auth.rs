use nexusgen_sandbox::{Bucket, Config, Credential, Denial, Sandbox};
use serde_json::json;
use sha3::{Digest, Keccak256};

use crate::client::{now_ms, order, request, sign, unmetered};

fn last_denial(sandbox: &Sandbox) -> Option<Denial> {
    sandbox.arrivals().pop().unwrap().denial
}

#[test]
fn an_hmac_signature_covers_path_query_and_body_but_not_the_prefix() {
    let sandbox = Sandbox::with(Config {
        prefix: "/v1".into(),
        ..unmetered()
    });
    let signed = request("POST /orders?a=1")
        .json(&order("Buy", "48000", None))
        .hmac(sandbox.key());
    assert_eq!(signed.send(&sandbox).status, 201);
    assert_eq!(
        sandbox.arrivals()[0].credential,
        Credential::Hmac(sandbox.key().id.clone())
    );

    for (target, suffix) in [
        ("/orders?a=2", ""),
        ("/api/v1/orders?a=1", ""),
        ("/orders?a=1", " "),
    ] {
        let mut tampered = signed.clone();
        tampered.target = target.into();
        tampered.body += suffix;
        assert_eq!(tampered.send(&sandbox).outcome(), (401, "UNAUTHORIZED"));
        assert_eq!(last_denial(&sandbox), Some(Denial::Signature));
    }
    let unprefixed = signed
        .start(sandbox.url().trim_end_matches("/v1"))
        .and_then(crate::client::Reply::read)
        .unwrap();
    assert_eq!(
        (unprefixed.status, unprefixed.header("content-type")),
        (404, Some("text/plain"))
    );
    assert_eq!(sandbox.totals().orders_placed, 1);
}

#[test]
fn a_401_spends_the_address_bucket_and_names_none() {
    let sandbox = Sandbox::start();
    let reply = request("GET /account")
        .hmac(Sandbox::start().key())
        .send(&sandbox);
    let headers =
        ["limit", "remaining", "bucket"].map(|name| reply.header(&format!("x-ratelimit-{name}")));
    assert_eq!(
        (reply.status, headers),
        (401, [Some("50"), Some("49"), None])
    );
    let arrival = &sandbox.arrivals()[0];
    assert_eq!(
        (arrival.bucket, arrival.denial),
        (Some(Bucket::Ip), Some(Denial::Unknown))
    );
    assert_eq!(request("GET /nowhere").call(&sandbox).status, 401);
}

#[test]
fn a_skewed_clock_refuses_signatures_and_shows_in_the_date() {
    let sandbox = Sandbox::with(Config {
        clock_skew_ms: 3_600_000,
        ..unmetered()
    });
    let before = now_ms();
    let reply = request("GET /account").call(&sandbox);
    assert_eq!(
        (reply.status, last_denial(&sandbox)),
        (401, Some(Denial::Clock))
    );
    let date = httpdate::parse_http_date(reply.header("date").unwrap()).unwrap();
    assert!(
        date.duration_since(std::time::UNIX_EPOCH)
            .unwrap()
            .as_secs()
            >= before / 1000 + 3600
    );
}

#[test]
fn write_nonces_must_rise_for_each_agent_and_reads_are_exempt() {
    let sandbox = Sandbox::with(unmetered());
    let (first, second) = (sandbox.new_agent(), sandbox.new_agent());
    for (line, agent, nonce, status) in [
        ("DELETE /orders", &first, 10, 200),
        ("DELETE /orders", &first, 10, 401),
        ("POST /ws/token", &first, 9, 401),
        ("GET /orders", &first, 1, 200),
        ("GET /orders", &first, 99, 200),
        ("DELETE /orders", &first, 11, 200),
        ("DELETE /orders", &second, 1, 200),
    ] {
        assert_eq!(
            request(line).agent(agent, nonce).send(&sandbox).status,
            status,
            "{line} {nonce}"
        );
    }
    assert_eq!(sandbox.totals().nonce_rejections, 2);
}

#[test]
fn each_operation_takes_only_its_own_credentials() {
    let sandbox = Sandbox::with(unmetered());
    let (agent, session) = (sandbox.new_agent(), sandbox.new_session());
    let revoke = format!("DELETE /agents/{}", agent.address);
    for (sent, outcome) in [
        (
            request("GET /agents").agent(&agent, 1),
            (403, "AGENT_KEY_FORBIDDEN"),
        ),
        (
            request("POST /withdrawals").hmac(sandbox.key()),
            (401, "UNAUTHORIZED"),
        ),
        (
            request(&revoke).agent(&agent, 3),
            (401, "WALLET_SIGNATURE_REQUIRED"),
        ),
        (
            request(&revoke).hmac(sandbox.key()),
            (401, "WALLET_SIGNATURE_REQUIRED"),
        ),
        (
            request("GET /keys").hmac(sandbox.key()),
            (401, "UNAUTHORIZED"),
        ),
        (request("GET /keys").bearer(&session), (200, "")),
        (
            request("GET /orders").bearer(&session),
            (401, "UNAUTHORIZED"),
        ),
        (
            request("GET /admin/tiers").bearer(&session),
            (403, "FORBIDDEN"),
        ),
        (
            request("GET /admin/tiers").bearer(sandbox.admin_secret()),
            (200, ""),
        ),
        (
            request("POST /sandbox")
                .json(&json!("totals"))
                .bearer(&session),
            (403, "FORBIDDEN"),
        ),
    ] {
        assert_eq!(sent.send(&sandbox).outcome(), outcome, "{}", sent.target);
    }
}

/// What the wallet signs to register the agent whose address is `agent`, on the local network with nonce 1.
fn registration(agent: u64, expires_at: u64, terms_version: Option<u64>) -> Vec<u8> {
    let hash = |bytes: &[u8]| Keccak256::digest(bytes).to_vec();
    let word = |number: u64| [&[0; 24][..], &number.to_be_bytes()].concat();
    let domain = [
        hash(b"EIP712Domain(string name,string version,uint256 chainId,bytes32 salt)"),
        hash(b"Nexus Exchange"),
        hash(b"1"),
        word(20056),
        hash(b"local"),
    ];
    let kind = match terms_version {
        Some(_) => "RegisterAgent(address agent,uint64 expiresAt,uint64 nonce,uint32 termsVersion)",
        None => "RegisterAgent(address agent,uint64 expiresAt,uint64 nonce)",
    };
    let mut message = hash(kind.as_bytes());
    message.extend(
        [agent, expires_at, 1]
            .into_iter()
            .chain(terms_version)
            .flat_map(word),
    );
    [vec![0x19, 1], hash(&domain.concat()), hash(&message)].concat()
}

#[test]
fn a_registration_may_sign_the_terms_and_can_be_required_to() {
    let sandbox = Sandbox::with(unmetered());
    let (accepted, stale) = ((200, ""), (403, "TermsVersionNotCurrent"));
    for (agent, required, signed, sent, outcome) in [
        (1, None, None, None, accepted),
        (2, None, Some(1), Some(1), accepted),
        (3, None, None, Some(1), (401, "SIGNER_MISMATCH")),
        (4, Some(2), None, None, stale),
        (5, Some(2), Some(1), Some(1), stale),
        (6, Some(2), Some(2), Some(2), accepted),
    ] {
        sandbox.configure(|config| config.terms_version = required);
        let (wallet, expires_at) = (sandbox.wallet(), now_ms() + 7 * 86_400_000);
        let body = json!({
            "wallet": wallet.address, "agent": format!("0x{agent:040x}"), "expires_at": expires_at, "nonce": 1,
            "terms_version": sent, "signature": sign(wallet, registration(agent, expires_at, signed)),
        });
        let reply = request("POST /agents/register").json(&body).send(&sandbox);
        assert_eq!(reply.outcome(), outcome, "{body}");
    }
}
