//! The official SDK as a second opinion on replies and on every kind of signature.

use nexus_exchange::types::{AmendOrder, OrderRequest, Side, TimeInForce};
use nexus_exchange::{
    AgentSigner, Client, Config, CustomNetwork, EthSigner, ExposeSecret, Funds, Network, Result,
};
use nexusgen_sandbox::{Denial, HmacKey, Sandbox};
use rust_decimal::Decimal;

use crate::client::{BTC, isolate_margin, now_ms, unmetered};

const CHAIN_ID: u64 = 20056;

fn config(sandbox: &Sandbox, domain: Option<&str>) -> Config {
    let mut network = CustomNetwork::new("sandbox", sandbox.url(), Funds::Play)
        .unwrap()
        .with_faucet(true);
    if let Some(domain) = domain {
        network = network.with_deployment_domain(domain);
    }
    Config::new(Network::Custom(network)).without_rate_limiter()
}

fn bid(price: u32) -> OrderRequest {
    OrderRequest::limit(BTC, Side::Buy, price.into(), Decimal::ONE, TimeInForce::Gtc)
}

async fn trade(client: &Client) -> Result<()> {
    let placed = client
        .create_order(&bid(48_000).with_max_slippage_bps(0))
        .await?;
    let amended = client
        .edit_order(
            &placed.order.id,
            BTC,
            &AmendOrder::new().price(48_001.into()),
        )
        .await?;
    client.cancel_order(&amended.id, BTC).await?;
    client.create_orders(&[bid(48_000), bid(51_000)]).await?;
    client.add_margin(BTC, Decimal::TEN).await?;
    client.cancel_all_orders().await.map(drop)
}

#[tokio::test]
async fn it_decodes_the_replies() -> Result<()> {
    let sandbox = Sandbox::with(nexusgen_sandbox::Config {
        prefix: "/v1".into(),
        ..unmetered()
    });
    let client =
        Client::new(config(&sandbox, None).api_key(&sandbox.key().id, &sandbox.key().secret));
    isolate_margin(BTC).call(&sandbox);
    trade(&client).await?;
    assert_eq!(
        client.fetch_positions().await?[0].entry_price.to_string(),
        "50000.5"
    );
    assert_eq!(client.fetch_my_trades(None).await?.len(), 1);
    assert_eq!(client.fetch_orders(None).await?.len(), 4);
    assert_eq!(client.fetch_markets().await?.len(), 3);
    assert_eq!(client.fetch_markets_summary().await?[0].trade_count, 1);
    assert_eq!(client.fetch_order_book(BTC).await?.bids.len(), 20);
    assert_eq!(
        client.fetch_tickers().await?[BTC].mark_price,
        Some(50_000.into())
    );
    assert_eq!(client.fetch_trades(BTC, None).await?.len(), 1);
    assert_eq!(client.fetch_ohlcv(BTC, None, Some(7)).await?.len(), 7);
    assert_eq!(client.fetch_funding_rate_history(BTC, None).await?.len(), 1);
    assert_eq!(client.fetch_funding_history(None).await?.len(), 1);
    assert_eq!(
        client
            .fetch_account_state()
            .await?
            .summary
            .open_positions_count,
        Some(1)
    );
    assert_eq!(client.fetch_balance().await?.positions.len(), 1);
    assert_eq!(client.fetch_trading_fees().await?.taker_fee_bps, 0);
    assert_eq!(
        client
            .fetch_portfolio_history(None, None)
            .await?
            .points
            .len(),
        1
    );
    assert_eq!(
        client.preview_order(&bid(48_000)).await?.accepted,
        Some(true)
    );
    assert_eq!(client.claim_credit(None).await?.amount, 500.into());
    assert_eq!(client.fetch_deposits(None).await?.len(), 1);
    assert_eq!(client.fetch_bridge_deposits().await?.len(), 1);
    assert_eq!(client.fetch_rate_limit_status().await?.tier, "pro");
    Ok(())
}

#[tokio::test]
async fn it_goes_from_a_wallet_to_an_agent_and_revokes_it() -> Result<()> {
    let sandbox = Sandbox::with(unmetered());
    let (wallet, agent_key) = (EthSigner::from_hex("01".repeat(32))?, "02".repeat(32));
    let public = Client::new(config(&sandbox, None));
    let session = public.login(&wallet.sign_in()?.signature).await?;
    assert_eq!(session.address, wallet.address());
    let key = Client::new(config(&sandbox, None).session_token(session.token.expose_secret()))
        .create_api_key()
        .await?;
    let key = HmacKey {
        id: key.key_id,
        secret: key.secret.expose_secret().to_owned(),
    };
    let owner = Client::new(config(&sandbox, None).api_key(&key.id, &key.secret));
    isolate_margin(BTC).hmac(&key).send(&sandbox);

    let agent = AgentSigner::from_hex(agent_key)?;
    let address = agent.address();
    let register = |network| {
        wallet.register_agent(
            &address,
            now_ms() + 7 * 86_400_000,
            now_ms(),
            CHAIN_ID,
            network,
            None,
        )
    };
    assert!(
        public
            .register_agent(&register(&Network::Testnet)?)
            .await
            .is_err(),
        "another network's salt"
    );
    public.register_agent(&register(&Network::Local)?).await?;
    assert_eq!(owner.fetch_agents().await?[0].address, address);

    let bot = Client::new(config(&sandbox, None).agent_key(agent));
    trade(&bot).await?;
    assert_eq!(sandbox.orders()[0].account, wallet.address());

    let revocation = wallet.revoke_agent(&address, now_ms(), CHAIN_ID, &Network::Local)?;
    public.revoke_agent(&revocation).await?;
    assert!(bot.fetch_open_orders().await.is_err());
    assert!(public.revoke_agent(&revocation).await.is_err());
    assert!(
        public
            .register_agent(&register(&Network::Local)?)
            .await
            .is_err()
    );
    let refusals: Vec<_> = sandbox
        .arrivals()
        .iter()
        .rev()
        .take(3)
        .map(|arrival| (arrival.status, arrival.denial))
        .collect();
    assert_eq!(
        refusals,
        [
            (Some(409), None),
            (Some(401), Some(Denial::Nonce)),
            (Some(401), Some(Denial::Unknown))
        ]
    );
    Ok(())
}

#[tokio::test]
async fn its_trading_actions_are_verified_and_enforced() -> Result<()> {
    let sandbox = Sandbox::with(unmetered());
    let signer = || {
        AgentSigner::from_hex(sandbox.new_agent().private_key)?
            .with_account(&sandbox.wallet().address)
    };
    let with_domain = |domain| config(&sandbox, Some(domain));
    let keyed = |config: Config| config.api_key(&sandbox.key().id, &sandbox.key().secret);
    let refusal = async |config| {
        assert!(
            Client::new(config)
                .create_order(&bid(48_000))
                .await
                .is_err()
        );
        let arrival = sandbox.arrivals().pop().unwrap();
        (arrival.status.unwrap(), arrival.denial)
    };
    assert_eq!(
        refusal(with_domain("devnet").agent_key(signer()?)).await,
        (401, Some(Denial::Action))
    );

    sandbox.configure(|config| config.domain = Some("devnet".into()));
    isolate_margin(BTC).call(&sandbox);
    sandbox.clear_ledger();
    trade(&Client::new(with_domain("devnet").agent_key(signer()?))).await?;
    trade(&Client::new(
        keyed(with_domain("devnet")).with_action_signer(signer()?),
    ))
    .await?;
    let actions: Vec<_> = sandbox
        .arrivals()
        .into_iter()
        .filter_map(|arrival| arrival.action)
        .collect();
    assert_eq!(
        actions,
        [
            "PlaceOrder",
            "AmendOrder",
            "CancelOrder",
            "PlaceOrders",
            "AdjustMargin",
            "CancelAllOrders"
        ]
        .repeat(2)
    );
    assert_eq!(
        refusal(with_domain("other").agent_key(signer()?)).await,
        (401, Some(Denial::Signature))
    );

    let subaccount = sandbox.new_subaccount();
    let acting = |account| {
        Result::Ok(with_domain("devnet").agent_key(signer()?.with_acting_account(account)?))
    };
    assert_eq!(refusal(acting(&subaccount)?).await, (403, None));
    sandbox.configure(|config| config.enforce_actions = true);
    assert_eq!(
        Client::new(acting(&subaccount)?)
            .create_order(&bid(48_000))
            .await?
            .order
            .account_id,
        subaccount
    );
    assert_eq!(
        refusal(acting(&format!("0x{}", "11".repeat(20)))?).await,
        (403, None)
    );
    assert_eq!(
        refusal(keyed(config(&sandbox, None))).await,
        (401, Some(Denial::Action))
    );
    Ok(())
}
