//! The known answers published with Nexus's SDKs.

use hyper::{HeaderMap, Method};

use super::Action::*;
use super::*;
use crate::auth::eth::{personal_digest, recover};

const WALLET: &str = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";
const LOGIN: &str = "0xff4ddf3b1af438fe00d02368ad8fa5fc5e57667e6826dbda3ddddc395a5287bb6eab0bc97652f6e7e1f08f665b868ca143da79e18dae8021799cdafc4af670ea1b";
const ORDER: &str = "/orders/6f1c2b9e-3d4a-4f5b-8c7d-9e0f1a2b3c4d";
const LIMIT: &str = r#"{"market_id":"BTC-USDX-PERP","side":"Buy","order_type":"Limit","price":"65000.5","quantity":"0.25","time_in_force":"GTC","stp":"CancelNewest","client_id":"order-1","max_slippage_bps":50}"#;

fn with_request<T>(
    method: &str,
    path: &str,
    query: &str,
    body: &str,
    read: impl FnOnce(&Incoming) -> T,
) -> T {
    let (method, headers) = (
        &Method::from_bytes(method.as_bytes()).unwrap(),
        &HeaderMap::new(),
    );
    let json = serde_json::from_str(body).unwrap_or_default();
    read(&Incoming {
        method,
        path,
        query,
        headers,
        body: body.as_bytes(),
        json,
    })
}

fn action_digest(action: Action, path: &str, query: &str, body: &str) -> Option<String> {
    let digest = |request: &Incoming| {
        action.digest(
            request,
            Address([0x11; 20]),
            "prd-testnet",
            1_700_000_000_000,
            7,
        )
    };
    with_request("POST", path, query, body, digest).map(const_hex::encode)
}

#[test]
fn hmac_signatures_match() {
    let secret = const_hex::decode("00112233445566778899aabbccddeeff".repeat(2)).unwrap();
    #[rustfmt::skip]
    let cases = [
        ("GET", "/keys", "", "", 1776033900000, "44cd3a44cd884cfc455ea66124ad06b9e6f4b701fcce692dd772b29096ea3e4e"),
        ("GET", "/orders", "limit=50&cursor=abc", "", 1776033900000, "87b7a9ba5e28360dafe1e26d6c9bb28ae33ba399a60f6bd52e7b6551d997129e"),
        ("GET", "/orders", "cursor=abc&limit=50", "", 1776033900000, "1b16e06518899ba005b42303b59f51ab644b9c170fc855dd501285474d52801f"),
        ("POST", "/keys", "", r#"{"label":"café ✓ 注文"}"#, 1776033900000, "98e669a73731e1d73172b280e5042a51706ff2cf35df28b54b93fba89a04c752"),
        ("GET", "/keys", "", "", 1776033945000, "810b027c51a9b97c84f504f78fb1e449fdfe58c7b70189a830f9e56131219f52"),
    ];
    for (method, path, query, body, timestamp, signature) in cases {
        assert_eq!(
            with_request(method, path, query, body, |request| hmac(
                &secret, request, timestamp
            )),
            signature
        );
    }
}

#[test]
fn agent_signatures_recover_their_agents() {
    #[rustfmt::skip]
    let cases = [
        ("GET", "/account/summary", "", "", 1776033900000, 1776033900000, "0x1a642f0e3c3af545e7acbd38b07251b3990914f1",
            "0xd94b40dff9c3d0e0a649178b6eb3159d9a3522a1ccc66390b42a7a444b8e52c85f2d2a9d66e8a48ac5040d8e96f526d352b3b7a686634280b9192eb6c12a61b61b"),
        ("POST", "/orders", "", r#"{"market_id":"BTC-USDX-PERP","side":"Buy","order_type":"Limit","quantity":"0.1","price":"50000"}"#, 1776033900123, 42, "0x2c7536e3605d9c16a7a3d7b1898e529396a65c23",
            "0xeef09105834062da10d208be38311995d04cbc5e05043b89e7cbe6d4497d11b51f61729639551a8cfb6ea3e4fe0765afeba7bf3b5f5e09f63bc095c89005b61d1c"),
        ("DELETE", "/orders", "market_id=BTC-USDX-PERP", "", 1776033900456, 43, "0x2c7536e3605d9c16a7a3d7b1898e529396a65c23",
            "0x002554d4216daa303818dfcc5a15eb86940691e11ad6ab25a270916ec5a43a1a5eb4c18dd898aa3ebd099c1683337e3c545417c2b67a0d384f1d0355ffa807f91c"),
    ];
    for (method, path, query, body, timestamp, nonce, address, signature) in cases {
        let digest = with_request(method, path, query, body, |request| {
            agent(request, timestamp, nonce)
        });
        assert_eq!(recover(&digest, signature).unwrap().to_string(), address);
    }
}

#[test]
fn wallet_signatures_recover_their_wallet() {
    let login = personal_digest("Sign in to Nexus Exchange");
    assert_eq!(recover(&login, LOGIN).unwrap().to_string(), WALLET);

    let agent = "0xaaaaaaaaaaaaaaaaaaaabbbbbbbbbbbbbbbbbbbb"
        .parse()
        .unwrap();
    let signature = "0x40cc533ba443982d33463c30426a3e81569d07d68be841daefb2bf6baf4c890403efb48f19c76ab06bceec7530b149a5c91d71688f6c7009de47a99d2e68af951c";
    let signer = |network| {
        recover(
            &register_agent(network, agent, 1_700_000_000, 1, None),
            signature,
        )
        .unwrap()
        .to_string()
    };
    assert_eq!(signer("testnet"), WALLET);
    assert_ne!(signer("mainnet"), WALLET);
    assert_eq!(
        const_hex::encode(register_agent("mainnet", agent, 1_700_000_000, 1, Some(1))),
        "422802a8fc760529083693ce0a8cc3b06b2492b25723b0a4b88a26a28ec86a85"
    );

    let revocation = revoke_agent(
        "testnet",
        CHAIN_ID,
        Address([0x11; 20]),
        Address([0xab; 20]),
        1_790_000_000_000,
    );
    assert_eq!(
        const_hex::encode(revocation),
        "73669adde69e6f7cd9f9ecc0825887403ee05d5fc6322d462e91c42920192bcb"
    );
}

#[test]
fn only_the_canonical_form_of_a_signature_is_accepted() {
    let digest = personal_digest("Sign in to Nexus Exchange");
    let low =
        k256::ecdsa::Signature::from_slice(&const_hex::decode(&LOGIN[..130]).unwrap()).unwrap();
    let high = k256::ecdsa::Signature::from_scalars(low.r(), -low.s()).unwrap();
    let high_s = const_hex::encode_prefixed(high.to_bytes()) + "1c";
    for signature in [
        &high_s,
        &format!("{}00", &LOGIN[..130]),
        &LOGIN[2..],
        &LOGIN[..130],
    ] {
        assert_eq!(recover(&digest, signature), None, "{signature}");
    }
}

#[test]
fn action_digests_match() {
    #[rustfmt::skip]
    let cases = [
        (PlaceOrder, "/orders", "", LIMIT,
            "15c5dd8665e1f92b194fb0b4932c561532a5100da669f8dbd402b8335fd58c7b"),
        (PlaceOrders, "/orders/batch", "", r#"[{"market_id":"BTC-USDX-PERP","side":"Buy","order_type":"Limit","price":"65000.5","quantity":"0.25","time_in_force":"GTC","stp":"CancelNewest","client_id":"order-1","max_slippage_bps":50},{"market_id":"ETH-USDX-PERP","side":"Sell","order_type":"TrailingStop","quantity":"1.5","time_in_force":"IOC","reduce_only":true,"trailing_offset_bps":25}]"#,
            "53c15273f220674d0510aff5eee8d892730917d499297d33595ac893d0b8ce2f"),
        (AmendOrder, ORDER, "market_id=BTC-USDX-PERP", r#"{"price":"65100"}"#,
            "723bc9cf519a7319623275969385653b538b3b8256835f0f1bb73b11378c9c06"),
        (CancelOrder, ORDER, "market_id=BTC-USDX-PERP", "",
            "04e7207aba00c39b57ba72949490c5a76bef60ad4079fc548df4fe622e032eef"),
        (CancelAllOrders, "/orders", "", "",
            "d9b1603bf0dda6e8c534997901394243f134c2ad36ce0b272c488c8fad285a5f"),
        (AdjustMargin, "/account/margin", "", r#"{"market_id":"BTC-USDX-PERP","amount":"100","direction":"add"}"#,
            "56ee08e84884de1e3baebcaa9f36d5ae9a8568a29b2650003e06827d388cf896"),
        (SetMarginMode, "/account/margin-mode", "", r#"{"market_id":"BTC-USDX-PERP","margin_mode":"isolated"}"#,
            "b4888215bfc76f851acda76338aa6163d05f894bf752efb2c092024fd187d5bc"),
        (SetLeverage, "/leverage", "", r#"{"market_id":"BTC-USDX-PERP","leverage":10}"#,
            "f2740853950fe99dc8fcc1acc8f6f345c37414666469bf4c4d82c4011a2ede5d"),
        (PlaceOrder, "/orders", "", r#"{"market_id":"BTC-USDX-PERP","side":"Sell","order_type":"StopLimit","price":"64900","quantity":"0.5","time_in_force":"GTC","stop_price":"65000","trigger_price":"64950","limit_offset_bps":15}"#,
            "21f7423a134a55e4bc11d15ca9c4bd8e618825740ed5a935f57110451a44be97"),
        (AmendOrder, ORDER, "market_id=BTC-USDX-PERP", r#"{"price":"65100","size":"0.75"}"#,
            "0deda3a52b83258a40b4f2e4522d15977b107f2ecf0e7096fb1232967815182b"),
        (CancelAllOrders, "/orders", "market_id=BTC-USDX-PERP", "",
            "52ae8f0733f20bb01ca01651dfe35694fc6e30c32c0a7833bb245d765ecab489"),
        (CancelOrder, ORDER, "market_id=BTC%2DUSDX%2DPERP", "",
            "04e7207aba00c39b57ba72949490c5a76bef60ad4079fc548df4fe622e032eef"),
        (PlaceOrder, "/api/v1/orders/", "", LIMIT,
            "15c5dd8665e1f92b194fb0b4932c561532a5100da669f8dbd402b8335fd58c7b"),
        (PlaceOrder, "/orders", "", r#"{"market_id":"BTC-USDX-PERP","side":"Buy","stop_price":null,"order_type":"Limit","price":"65000.5","quantity":"0.25","time_in_force":"GTC","stp":"CancelNewest","client_id":"order-1","max_slippage_bps":50}"#,
            "15c5dd8665e1f92b194fb0b4932c561532a5100da669f8dbd402b8335fd58c7b"),
    ];
    for (action, path, query, body, digest) in cases {
        assert_eq!(
            action_digest(action, path, query, body).as_deref(),
            Some(digest),
            "{action:?} {query} {body}"
        );
    }
}

#[test]
fn ambiguous_requests_have_no_action() {
    for (action, query, body) in [
        (PlaceOrder, "", LIMIT.replace("order-1", "").as_str()),
        (PlaceOrder, "", &LIMIT.replace(r#""65000.5""#, "65000.5")),
        (
            PlaceOrder,
            "",
            &LIMIT.replace('}', r#","reduce_only":null}"#),
        ),
        (PlaceOrder, "", ""),
        (CancelAllOrders, "market_id=", ""),
        (CancelOrder, "", ""),
        (SetLeverage, "", r#"{"market_id":"M","leverage":2.5}"#),
        (SetLeverage, "", r#"{"market_id":"M"}"#),
    ] {
        assert_eq!(
            action_digest(action, ORDER, query, body),
            None,
            "{action:?} {query} {body}"
        );
    }
}
