//! Calls every generated operation, and compares what the sandbox charged with the constants.

use nexus_client::{Bucket, Client, Credentials, Error, Wallet, ops, types::*};
use nexusgen_sandbox::{Config, Fault, Sandbox, Tier};
use secp256k1::{Message, Secp256k1, SecretKey};
use sha3::{Digest, Keccak256};

use crate::support::{BTC, bid, builder};

const _: () = assert!(ops::FetchFills::WEIGHT == 5);
const _: () = assert!(matches!(ops::CancelOrder::BUCKET, Bucket::Cancel));
const _: () = assert!(ops::CreateOrdersBatch::weight(39) == 1);
const _: () = assert!(ops::CreateOrdersBatch::weight(40) == 2);

/// These have no method: the `ws` feature opens them, under ceilings instead of a bucket.
const SOCKETS: [&str; 2] = [
    ops::ConnectWebSocket::OPERATION.id,
    ops::ConnectStream::OPERATION.id,
];

fn start() -> Result<(Sandbox, Client, Wallet), Error> {
    let sandbox = Sandbox::with(Config {
        tier: Tier::MarketMaker,
        ..Config::default()
    });
    let wallet = Wallet::from_hex(&sandbox.wallet().private_key)?;
    let client = builder(&sandbox)
        .credentials(Credentials::bearer(sandbox.new_session())?)
        .credentials(Credentials::admin(sandbox.admin_secret())?)
        .credentials(Credentials::wallet(&wallet))
        .build()?;
    Ok((sandbox, client, wallet))
}

#[tokio::test]
async fn every_operation_is_charged_its_constants() -> Result<(), Error> {
    let (sandbox, client, wallet) = start()?;
    trading(&client, &sandbox).await?;
    account(&client, &sandbox).await?;
    funds(&client, &sandbox).await?;
    markets(&client).await?;
    identity(&client, &sandbox, &wallet).await?;

    for operation in ops::ALL
        .iter()
        .filter(|operation| !SOCKETS.contains(&operation.id))
    {
        let arrivals = sandbox.arrivals_of(operation.id);
        assert!(!arrivals.is_empty(), "{} was not called", operation.id);
        for arrival in arrivals {
            assert_eq!(
                (format!("{:?}", arrival.bucket), arrival.weight),
                (format!("{:?}", Some(operation.bucket)), operation.weight),
                "{}",
                operation.id
            );
        }
    }
    assert_eq!(sandbox.totals().refused(), 0);
    Ok(())
}

#[tokio::test]
async fn a_batch_is_charged_its_formula() -> Result<(), Error> {
    let (sandbox, client, _) = start()?;
    let sizes = [1, 39, 40, 79, 80];
    for size in sizes {
        assert_eq!(
            client
                .create_orders_batch(&vec![bid(BTC); size])
                .await?
                .len(),
            size
        );
    }
    let arrivals = sandbox.arrivals_of("createOrdersBatch");
    let charged: Vec<u32> = arrivals.iter().map(|arrival| arrival.weight).collect();
    assert_eq!(charged, sizes.map(ops::CreateOrdersBatch::weight));
    Ok(())
}

#[test]
fn no_operation_moves_money_out_since_none_has_a_known_credential_and_body() {
    let writes = ops::ALL
        .iter()
        .filter(|operation| operation.method.as_str() != "GET");
    for path in writes.map(|operation| operation.path) {
        assert!(
            !path.contains("withdraw") && !path.contains("transfer"),
            "{path}"
        );
    }
}

#[tokio::test]
async fn an_order_is_read_in_either_spelling_of_its_status_and_client_id() -> Result<(), Error> {
    let (sandbox, client, _) = start()?;
    for (status, want) in [
        ("open", OrderStatus::Open),
        ("closed", OrderStatus::Filled),
        ("canceled", OrderStatus::Cancelled),
        ("expired", OrderStatus::Expired),
        ("rejected", OrderStatus::Rejected),
    ] {
        let orders = format!(
            r#"[{{"id":"{}","symbol":"{BTC}","side":"Buy","type":"Limit","timeInForce":"GTC","amount":"1",
                "filled":"0","status":"{status}","client_order_id":"mine"}}]"#,
            Uuid::nil()
        );
        for operation in ["fetchOpenOrders", "fetchOrderHistory"] {
            sandbox.inject(operation, Fault::reply(200, &[], &orders));
        }
        let open = client.fetch_open_orders().await?.remove(0);
        let past = client.fetch_order_history().await?.remove(0);
        let want = (want, Some("mine".to_owned()));
        assert_eq!((open.status, open.client_order_id), want);
        assert_eq!((past.status, past.client_order_id), want);
    }
    Ok(())
}

async fn trading(client: &Client, sandbox: &Sandbox) -> Result<(), Error> {
    client
        .set_margin_mode(&SetMarginModeRequest::new(BTC, "isolated"))
        .await?;
    client.preview_order(&bid(BTC)).await?;
    let placed = client.create_order(&bid(BTC)).await?.order;
    client.fetch_order(placed.id, BTC).await?;
    let amend = AmendOrderRequest::new().price(Decimal::from(48_001));
    let amended = client.edit_order(placed.id, BTC, &amend).await?;
    client.cancel_order(amended.id, BTC).await?;
    client.create_orders_batch(&[bid(BTC), bid(BTC)]).await?;
    sandbox.fill(client.fetch_open_orders().await?[0].id, Decimal::new(1, 3));
    client.cancel_all_orders().market_id(BTC).await?;
    client.fetch_order_history().await?;
    client.fetch_fills().limit(100).await?;
    Ok(())
}

async fn account(client: &Client, sandbox: &Sandbox) -> Result<(), Error> {
    client.fetch_balance().await?;
    client.fetch_account_summary().await?;
    client.fetch_account_state().await?;
    client.fetch_account_fees().await?;
    client.fetch_account_activity().await?;
    client.fetch_account_funding().await?;
    client.fetch_equity_history().await?;
    client.fetch_portfolio_history().await?;
    client.fetch_adl_history(&sandbox.wallet().address).await?;
    client.fetch_positions().await?;
    client.fetch_closed_positions().await?;
    client.fetch_positions_pnl().await?;
    client.fetch_rate_limit_status().await?;
    client.fetch_cancel_on_disconnect().await?;
    client
        .set_cancel_on_disconnect(&SetCancelOnDisconnectRequest::new(false))
        .await?;
    client
        .set_leverage(&SetLeverageRequest::new(BTC, 2))
        .await?;
    client.get_margin_mode().await?;
    client
        .adjust_margin(&AdjustMarginRequest::new(
            BTC,
            Decimal::ONE,
            MarginDirection::Add,
        ))
        .await?;
    Ok(())
}

async fn funds(client: &Client, sandbox: &Sandbox) -> Result<(), Error> {
    client
        .deposit(&CollateralDepositRequest::new(Decimal::TEN))
        .await?;
    client
        .create_deposit(&DepositRequest::new(Decimal::TEN))
        .await?;
    client.fetch_deposits().await?;
    client.fetch_deposit_target().await?;
    client.credit().await?;
    client.claim_faucet().await?;
    client.fetch_withdrawals().await?;

    client.get_bridge_assets().await?;
    client.fetch_bridge_assets().await?;
    client.list_bridge_deposits().await?;
    let deposit = client.fetch_bridge_deposits().await?.remove(0);
    client.get_bridge_deposit(&deposit.id).await?;
    client.fetch_bridge_deposit(&deposit.id).await?;
    let address = &sandbox.wallet().address;
    let request = CreateBridgeWalletChallengeRequest::new(address);
    let message = client
        .create_bridge_wallet_challenge(&request)
        .await?
        .message;
    let digest = Keccak256::digest(format!(
        "\x19Ethereum Signed Message:\n{}{message}",
        message.len()
    ));
    let proof = RegisterBridgeWalletRequest::new(address, message, sign(sandbox, digest.into()));
    client.register_bridge_wallet(&proof).await?;
    client.list_bridge_wallets().await?;
    Ok(())
}

async fn markets(client: &Client) -> Result<(), Error> {
    client.fetch_markets().await?;
    client.fetch_markets_summary().await?;
    client.fetch_tickers().await?;
    client.fetch_ticker(BTC).await?;
    client.fetch_order_book(BTC).await?;
    client.fetch_trades(BTC).await?;
    client.fetch_ohlcv(BTC).await?;
    client.fetch_funding(BTC).await?;
    client.fetch_funding_samples(BTC).await?;
    client.fetch_market_status(BTC).await?;
    client.fetch_mark_price(BTC).await?;
    client.fetch_market_risk_params(BTC).await?;
    client.fetch_adl_events(BTC).await?;
    client.fetch_stats().await?;
    client.fetch_stats_history().await?;
    client.fetch_referral_stats().await?;
    client.fetch_status().await?;
    Ok(())
}

async fn identity(client: &Client, sandbox: &Sandbox, wallet: &Wallet) -> Result<(), Error> {
    let signature = wallet.login_signature().await?;
    client
        .login(&LoginRequest::new(
            "Sign in to Nexus Exchange",
            signature.as_str(),
        ))
        .await?;
    let key = client.create_api_key().await?;
    assert!(!format!("{key:?}").contains(key.secret.expose()));
    client.list_api_keys().await?;
    client.delete_api_key(&key.key_id).await?;
    client.fetch_whoami().await?;
    client.create_ws_token().await?;
    #[expect(deprecated)]
    client.create_ws_token_legacy().await?;

    let agent = nexus_client::SigningKey::generate()?.address();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let (address, expiry) = (agent.to_string(), now + 7 * 24 * 3_600_000);
    let signature = sign(
        sandbox,
        wallet.registration_digest("local", agent, expiry, now),
    );
    let grant =
        AgentRegistrationRequest::new(&sandbox.wallet().address, &address, now as i64, signature);
    client
        .register_agent(&grant.expires_at(expiry as i64))
        .await?;
    client
        .rename_agent(&address, &RenameAgentRequest::new("quoter"))
        .await?;
    client.list_agents().await?;
    client.revoke_agent(&address).await?;

    client
        .set_tier(&TierAssignment::new(&address, "Pro"))
        .await?;
    client.list_tiers().await?;
    client.delete_tier(&address).await?;
    Ok(())
}

/// The account's wallet's signature of `digest`.
fn sign(sandbox: &Sandbox, digest: [u8; 32]) -> String {
    let key: SecretKey = sandbox.wallet().private_key[2..].parse().unwrap();
    let signature = Secp256k1::new().sign_ecdsa_recoverable(Message::from_digest(digest), &key);
    let (id, compact) = signature.serialize_compact();
    format!("0x{}{:02x}", const_hex::encode(compact), 27 + i32::from(id))
}
