//! Every operation of the pinned document succeeds, with a reply that its schema accepts.

use std::path::Path;

use nexus_exchange::{EthSigner, Network};
use nexusgen::load::Document;
use nexusgen::overlay::{self, Origins};
use nexusgen_sandbox::{Bucket, Config, Sandbox};
use serde_json::{Value, json};

use crate::client::{
    BTC, Reply, Request, isolate_margin, now_ms, order, personal_sign, request, unmetered,
};

fn pinned_document() -> Value {
    let read = |name| {
        Document::read(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("../../specs")
                .join(name),
        )
        .unwrap()
    };
    let mut document = read("nexus-0.8.1.yaml");
    overlay::apply(
        &mut document,
        &read("served.overlay.yaml"),
        &mut Origins::default(),
    )
    .unwrap();
    let schemas = document.tree["components"]["schemas"]
        .as_object_mut()
        .unwrap();
    // An error's `code` was not renamed: `error` is another body shape.
    schemas
        .iter_mut()
        .filter(|(name, _)| *name != "ApiError")
        .for_each(|(_, schema)| as_served(schema));
    document.tree
}

/// Reads a schema as the overlay means it. A renamed property has its served name alone, so that the old
/// name cannot pass; a required property that may be null may also be absent.
fn as_served(schema: &mut Value) {
    let Some(properties) = schema.get("properties").and_then(Value::as_object).cloned() else {
        return;
    };
    let listed = schema["required"].as_array().cloned().unwrap_or_default();
    let mut required = Vec::new();
    for (name, property) in &properties {
        // `clientOrderId` is the served name, and its alias only another that a reader allows for.
        let alias = property["x-nexusgen-aliases"][0].as_str();
        let served = alias.filter(|_| name != "clientOrderId").unwrap_or(name);
        schema["properties"][name] = false.into();
        schema["properties"][served] = property.clone();
        if listed.contains(&json!(name)) && !property.to_string().contains(r#""null""#) {
            required.push(served);
        }
    }
    schema["required"] = required.into();
}

/// Checks a reply against the schema that the operation gives for its status.
fn validate(document: &Value, operation: &Value, reply: &Reply) {
    let id = &operation["operationId"];
    let mut response = &operation["responses"][reply.status.to_string()];
    if let Some(reference) = response["$ref"].as_str() {
        response = document.pointer(&reference[1..]).unwrap();
    }
    assert!(
        response.is_object(),
        "{id} does not list this status: {reply:?}"
    );
    if let Some(schema) = response.pointer("/content/application~1json/schema") {
        let root = json!({ "allOf": [schema], "components": { "schemas": document["components"]["schemas"] } });
        let validator = jsonschema::draft202012::options()
            .should_validate_formats(true)
            .build(&root)
            .unwrap();
        let errors: Vec<_> = validator
            .iter_errors(&reply.json)
            .map(|error| format!("{}: {error}", error.instance_path()))
            .collect();
        assert!(errors.is_empty(), "{id}: {errors:#?}");
    }
}

/// A request that should succeed, on an account with an open position and some history.
fn sample(sandbox: &Sandbox, method: &str, path: &str, operation: &Value) -> Request {
    let (id, wallet) = (operation["operationId"].as_str().unwrap(), sandbox.wallet());
    let signer = EthSigner::from_hex(&wallet.private_key).unwrap();
    let parameter = match id {
        "fetchOrder" | "editOrder" | "cancelOrder" => {
            format!("{}?market_id={BTC}", sandbox.rest_orders(1)[0])
        }
        "deleteApiKey" => sandbox.new_key(None).id,
        "renameAgent" | "revokeAgent" => sandbox.new_agent().address,
        "getBridgeDeposit" | "fetchBridgeDeposit" => {
            request("GET /bridge/deposits").call(sandbox).json[0]["id"]
                .as_str()
                .unwrap()
                .replace(':', "%3A")
        }
        _ if path.contains("{address}") => wallet.address.clone(),
        _ => BTC.to_owned(),
    };
    let body = match id {
        "createOrder" | "previewOrder" => order("Buy", "51000", Some(id)),
        "createOrdersBatch" => json!([order("Buy", "51000", None), order("Buy", "0.1", None)]),
        "editOrder" => json!({ "size": "2" }),
        "login" => json!(signer.sign_in().unwrap()),
        "registerAgent" => {
            let (agent, expiry) = (format!("0x{}", "ab".repeat(20)), now_ms() + 7 * 86_400_000);
            json!(
                signer
                    .register_agent(&agent, expiry, 1, 20056, &Network::Local, None)
                    .unwrap()
            )
        }
        "registerBridgeWallet" => {
            let mut proof = json!({ "address": wallet.address });
            proof["message"] = request("POST /bridge/wallets/challenge")
                .json(&proof)
                .call(sandbox)
                .json["message"]
                .take();
            proof["signature"] = personal_sign(wallet, proof["message"].as_str().unwrap()).into();
            proof
        }
        "adjustMargin" => json!({ "market_id": BTC, "amount": "10", "direction": "add" }),
        "setLeverage" => json!({ "market_id": BTC, "leverage": 5 }),
        "setMarginMode" => json!({ "market_id": BTC, "margin_mode": "isolated" }),
        "setCancelOnDisconnect" => json!({ "enabled": true }),
        "renameAgent" => json!({ "label": "quotes" }),
        "setTier" => json!({ "address": wallet.address, "tier": "Pro" }),
        "createBridgeWalletChallenge" => json!({ "address": wallet.address }),
        _ => json!({ "amount": "10" }),
    };
    let target = match path.split_once('{') {
        Some((before, rest)) => [before, &parameter, rest.split_once('}').unwrap().1].concat(),
        None => path.to_owned(),
    };
    let mut sample = request(&format!("{} {target}", method.to_uppercase()));
    if operation.get("requestBody").is_some() {
        sample = sample.json(&body);
    }
    let scheme = operation["security"][0]
        .as_object()
        .and_then(|schemes| schemes.keys().next());
    match scheme.map(String::as_str) {
        None => sample,
        Some("bearerAuth") => sample.bearer(&sandbox.new_session()),
        Some("adminAuth") => sample.bearer(sandbox.admin_secret()),
        Some("walletSignature") => {
            let revocation = signer
                .revoke_agent(&parameter, now_ms(), 20056, &Network::Local)
                .unwrap();
            let sample = sample
                .header("x-wallet-account", &wallet.address)
                .header("x-wallet-nonce", revocation.nonce);
            sample.header("x-wallet-signature", &revocation.signature)
        }
        Some(_) => sample.hmac(sandbox.key()),
    }
}

#[test]
fn every_operation_answers_as_the_document_says() {
    let (document, sandbox) = (pinned_document(), Sandbox::with(unmetered()));
    isolate_margin(BTC).call(&sandbox);
    let history = json!([
        order("Buy", "51000", None),
        order("Sell", "48000", None),
        order("Sell", "48000", None)
    ]);
    request("POST /orders/batch").json(&history).call(&sandbox);
    request("POST /deposits")
        .json(&json!({ "amount": "1" }))
        .call(&sandbox);
    request("POST /orders")
        .json(&order("Buy", "51000", None))
        .call(&sandbox);
    let mut empty = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let Some(id) = operation["operationId"]
                .as_str()
                .filter(|id| !id.starts_with("connect"))
            else {
                continue;
            };
            sandbox.rest_orders(1);
            sandbox.new_agent();
            let reply = sample(&sandbox, method, path, operation).send(&sandbox);
            assert!((200..300).contains(&reply.status), "{id}: {reply:?}");
            assert_eq!(sandbox.arrivals().pop().unwrap().operation, id);
            validate(&document, operation, &reply);
            empty.extend((reply.json == json!([])).then_some(id));
        }
    }
    empty.sort();
    assert_eq!(
        empty,
        ["fetchAdlEvents", "fetchAdlHistory", "fetchWithdrawals"],
        "an empty list proves little"
    );
}

#[test]
fn errors_answer_as_the_document_says() {
    let (document, sandbox) = (
        pinned_document(),
        Sandbox::with(Config {
            rate: Some(1),
            ..Config::default()
        }),
    );
    let place = |price, client_id| {
        sandbox.redeploy();
        request("POST /orders")
            .json(&order("Buy", price, client_id))
            .call(&sandbox)
    };
    let refuse = || {
        sandbox.drain(Bucket::Order);
        request("POST /orders").call(&sandbox)
    };
    let refused = std::iter::repeat_with(refuse)
        .take(20)
        .find(|reply| reply.status == 429)
        .unwrap();
    let unsigned = request("POST /orders").send(&sandbox);
    let replies = [
        refused,
        unsigned,
        place("0.1", None),
        place("51000", Some("a")),
        place("51000", Some("a")),
    ];
    assert_eq!(
        replies.each_ref().map(|reply| reply.status),
        [429, 401, 400, 201, 409]
    );
    for reply in &replies {
        validate(&document, &document["paths"]["/orders"]["post"], reply);
    }
}
