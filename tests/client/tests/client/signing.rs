//! Each way to authenticate, checked by the sandbox.

use std::{future::IntoFuture, time::Duration};

use futures_util::{StreamExt, future::join_all, stream};
use nexus_client::{
    AgentGrant, Client, Credentials, Outcome, SigningKey, TradingActions, Wallet, types::*,
};
use nexusgen_sandbox::{Config, Credential, Delay, Sandbox, Tier};

use crate::support::*;

const DAY: Duration = Duration::from_secs(24 * 3600);

fn with_agents(sandbox: &Sandbox, keys: usize) -> Client {
    let builder = anonymous(sandbox).max_wait(Duration::MAX);
    (0..keys)
        .fold(builder, |builder, _| builder.credentials(agent(sandbox)))
        .build()
        .unwrap()
}

#[tokio::test]
async fn a_new_wallet_gets_a_key_and_an_agent_and_gives_them_up() {
    let sandbox = Sandbox::with(Config {
        prefix: "/v1".into(),
        ..Config::default()
    });
    let connect = |credentials| {
        anonymous(&sandbox)
            .credentials(credentials)
            .build()
            .unwrap()
    };
    let wallet = Wallet::from(SigningKey::generate().unwrap());
    let owner = connect(Credentials::wallet(&wallet));

    let session = connect(owner.sign_in(&wallet).await.unwrap());
    let key = session.create_api_key().await.unwrap();
    let by_key = connect(Credentials::hmac(&key.key_id, key.secret.expose()).unwrap());
    let agents = [DAY, 90 * DAY].map(|valid_for| (SigningKey::generate().unwrap(), valid_for));
    for (agent, valid_for) in &agents {
        owner
            .authorize_agent(
                &wallet,
                &AgentGrant::new(agent.address(), *valid_for).label("bot"),
            )
            .await
            .unwrap();
    }
    let too_long = owner
        .authorize_agent(&wallet, &AgentGrant::new(wallet.address(), 91 * DAY))
        .await;
    assert_eq!(too_long.unwrap_err().outcome(), Outcome::NeverSent);
    assert_eq!(by_key.list_agents().await.unwrap().len(), 2);

    let by_agent = connect(Credentials::agent(&*agents[0].0.expose_hex().unwrap()).unwrap());
    by_agent.create_order(&bid(BTC)).await.unwrap();
    assert_eq!(sandbox.orders()[0].account, wallet.address().to_string());

    let revocations = agents.map(|(agent, _)| {
        owner
            .revoke_agent(&agent.address().to_string())
            .into_future()
    });
    assert!(join_all(revocations).await.iter().all(Result::is_ok));
    session.delete_api_key(&key.key_id).await.unwrap();
    for client in [by_agent, by_key] {
        assert_eq!(
            client
                .fetch_open_orders()
                .await
                .unwrap_err()
                .status()
                .unwrap(),
            401
        );
    }
}

#[tokio::test]
async fn a_grant_accepts_the_terms_where_the_exchange_asks_for_that() {
    let sandbox = Sandbox::with(Config {
        terms_version: Some(2),
        ..Config::default()
    });
    let wallet = Wallet::from_hex(&sandbox.wallet().private_key).unwrap();
    let client = anonymous(&sandbox).build().unwrap();
    let grant = AgentGrant::new(SigningKey::generate().unwrap().address(), DAY);
    let error = client.authorize_agent(&wallet, &grant).await.unwrap_err();
    assert_eq!(error.code(), Some("TermsVersionNotCurrent"));
    client
        .authorize_agent(&wallet, &grant.terms_version(2))
        .await
        .unwrap();
}

#[tokio::test]
async fn each_call_picks_the_credential_that_its_operation_takes() {
    let sandbox = Sandbox::start();
    let client = (anonymous(&sandbox)
        .credentials(agent(&sandbox))
        .credentials(hmac(&sandbox)))
    .credentials(Credentials::bearer(sandbox.new_session()).unwrap())
    .credentials(Credentials::admin(sandbox.admin_secret()).unwrap())
    .build()
    .unwrap();
    client.create_order(&bid(BTC)).await.unwrap();
    client.list_api_keys().await.unwrap();
    client.list_tiers().await.unwrap();
    client.fetch_tickers().await.unwrap();
    let used = ["createOrder", "listApiKeys", "listTiers"]
        .map(|operation| sandbox.arrivals_of(operation).remove(0).credential);
    assert_eq!(
        used,
        [
            Credential::Hmac(sandbox.key().id.clone()),
            Credential::Bearer,
            Credential::Admin
        ]
    );
    assert!(!sandbox.arrivals_of("fetchTickers")[0].signed);
}

#[tokio::test]
async fn awkward_text_is_signed_as_it_is_sent() {
    let sandbox = Sandbox::start();
    for client in [client(&sandbox), with_agents(&sandbox, 1)] {
        let awkward = "a b+c/d?e#f%2F'é&=";
        client
            .create_order(&bid(BTC).client_id(awkward))
            .await
            .unwrap();
        client.fetch_fills().cursor(awkward).await.unwrap();
        assert_eq!(
            client
                .get_bridge_deposit(awkward)
                .await
                .unwrap_err()
                .status()
                .unwrap(),
            404
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_agent_writes_under_jitter_are_each_carried_out_once() {
    join_all([1, 8].map(|keys| async move {
        let sandbox = Sandbox::with(Config {
            tier: Tier::MarketMaker,
            delay: Delay::millis(0, 3),
            ..Config::default()
        });
        let client = with_agents(&sandbox, keys);
        let writes = sandbox.rest_orders(100).into_iter().map(|id| {
            let (order, cancel) = (client.create_order(&bid(BTC)), client.cancel_order(id, BTC));
            (
                tokio::spawn(order.into_future()),
                tokio::spawn(cancel.into_future()),
            )
        });
        for (order, cancel) in Vec::from_iter(writes) {
            order.await.unwrap().unwrap();
            cancel.await.unwrap().unwrap();
        }
        // A cancel may overtake an order, which is then signed again.
        assert_eq!(
            (sandbox.orders().len(), sandbox.open_orders().len()),
            (100, 100)
        );
        assert_eq!(sandbox.totals().refused(), 0);
    }))
    .await;
}

#[tokio::test]
async fn a_client_built_again_after_a_burst_is_not_rejected() {
    let sandbox = Sandbox::with(Config {
        metered: false,
        ..Config::default()
    });
    let key = sandbox.new_agent().private_key;
    for _ in 0..5 {
        let client = anonymous(&sandbox)
            .credentials(Credentials::agent(&key).unwrap())
            .build()
            .unwrap();
        for _ in 0..30 {
            client.cancel_all_orders().await.unwrap();
        }
    }
    assert_eq!(sandbox.totals().nonce_rejections, 0);
}

#[tokio::test]
async fn all_eight_actions_verify_by_agent_or_beside_a_key_and_for_a_subaccount() {
    for (with_key, for_subaccount) in [(false, false), (true, false), (false, true), (true, true)] {
        let sandbox = Sandbox::with(Config {
            domain: Some("devnet".into()),
            enforce_actions: true,
            ..Config::default()
        });
        let account = if for_subaccount {
            sandbox.new_subaccount()
        } else {
            sandbox.wallet().address.clone()
        };
        let actions =
            TradingActions::new("devnet", sandbox.wallet().address.parse().unwrap()).unwrap();
        let builder = if with_key {
            builder(&sandbox)
        } else {
            anonymous(&sandbox)
        }
        .credentials(agent(&sandbox));
        let client = builder
            .credentials(Credentials::trading_actions(
                actions.subaccount(account.parse().unwrap()),
            ))
            .build()
            .unwrap();

        let placed = client
            .create_order(&bid(BTC).client_id("é").max_slippage_bps(0))
            .await
            .unwrap();
        client
            .create_orders_batch(&[bid(BTC).reduce_only(false), bid(ETH)])
            .await
            .unwrap();
        let amended = client
            .edit_order(
                placed.order.id,
                BTC,
                &AmendOrderRequest::new().size(Decimal::new(250, 2)),
            )
            .await
            .unwrap();
        client.cancel_order(amended.id, BTC).await.unwrap();
        client.cancel_all_orders().await.unwrap();
        client
            .set_leverage(&SetLeverageRequest::new(BTC, 5))
            .await
            .unwrap();
        client
            .set_margin_mode(&SetMarginModeRequest::new(BTC, "isolated"))
            .await
            .unwrap();
        let no_position = client
            .adjust_margin(&AdjustMarginRequest::new(BTC, Decimal::TEN, "add".into()))
            .await;
        assert!(
            no_position
                .err()
                .is_none_or(|error| error.status().unwrap() != 401)
        );
        client.preview_order(&bid(BTC)).await.unwrap();
        assert_eq!(
            client
                .create_order(&bid(BTC).client_id(""))
                .await
                .unwrap_err()
                .outcome(),
            Outcome::NeverSent
        );

        let proved = Vec::from_iter(
            sandbox
                .arrivals()
                .into_iter()
                .filter_map(|arrival| arrival.action),
        );
        let all = "PlaceOrder PlaceOrders AmendOrder CancelOrder CancelAllOrders SetLeverage SetMarginMode AdjustMargin";
        assert_eq!(proved.join(" "), all);
        assert_eq!(sandbox.orders()[0].account, account);
    }
}

#[tokio::test]
async fn orders_that_nobody_polls_do_not_keep_the_key_from_a_cancel() {
    let sandbox = Sandbox::start();
    let client = with_agents(&sandbox, 1);
    let mut orders = stream::iter(0..8)
        .map(|_| client.create_order(&bid(BTC)).into_future())
        .buffer_unordered(4);
    while let Some(placed) = orders.next().await {
        client
            .cancel_order(placed.unwrap().order.id, BTC)
            .max_wait(Duration::from_secs(20))
            .await
            .unwrap();
    }
    assert_eq!(
        (sandbox.orders().len(), sandbox.open_orders().len()),
        (8, 0)
    );
}

#[tokio::test]
async fn cancels_move_off_a_key_that_the_server_rejects() {
    let sandbox = Sandbox::start();
    let dead = SigningKey::generate().unwrap();
    let builder = anonymous(&sandbox).credentials(agent(&sandbox));
    let client = builder
        .credentials(Credentials::agents([dead.clone()]).unwrap())
        .build()
        .unwrap();
    let error = client.cancel_all_orders().await.unwrap_err();
    assert!(
        error.to_string().contains(&dead.address().to_string()),
        "{error}"
    );
    client.cancel_all_orders().await.unwrap();
}
