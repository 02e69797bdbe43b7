//! Reads show the owner's orders, so a helper that acts for a subaccount must not take them for its own.

use nexus_client::{Client, Credentials, ErrorKind, Outcome, TradingActions, types::*};
use nexusgen_sandbox::{Config, Fault, Sandbox};

use crate::support::*;

/// Clients of the owner and of a subaccount.
fn start() -> (Sandbox, Client, Client) {
    let sandbox = Sandbox::with(Config {
        domain: Some("devnet".into()),
        enforce_actions: true,
        ..Config::default()
    });
    let owner = &sandbox.wallet().address;
    let [owner, subaccount] = [owner, &sandbox.new_subaccount()].map(|account| {
        let actions = TradingActions::new("devnet", owner.parse().unwrap()).unwrap();
        let actions = Credentials::trading_actions(actions.subaccount(account.parse().unwrap()));
        let builder = anonymous(&sandbox).credentials(agent(&sandbox));
        builder.credentials(actions).build().unwrap()
    });
    (sandbox, owner, subaccount)
}

#[track_caller]
fn assert_no_order_was_read(sandbox: &Sandbox) {
    for read in ["fetchOpenOrders", "fetchOrderHistory", "fetchOrder"] {
        assert_eq!(sandbox.arrivals_of(read), []);
    }
}

#[tokio::test]
async fn cancelling_until_empty_cancels_and_says_that_it_cannot_confirm() {
    let (sandbox, _, subaccount) = start();
    subaccount.create_order(&bid(BTC)).await.unwrap();
    let error = subaccount.cancel_until_empty().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::OrderMayRest, Outcome::Unknown)
    );
    assert!(error.to_string().contains("subaccount"), "{error}");
    assert_eq!(subaccount.cancel_all_orders().await.unwrap(), []);
    assert_no_order_was_read(&sandbox);
}

#[tokio::test]
async fn a_settled_order_is_sent_again_but_never_looked_for() {
    let (sandbox, owner, subaccount) = start();
    sandbox.inject("createOrder", Fault::ResetAfter);
    let order = subaccount.create_order(&bid(BTC)).settled().await.unwrap();
    assert_eq!(sandbox.orders().len(), 1);

    // The second attempt finds the order replaced, which does not say by what.
    sandbox.inject("editOrder", Fault::ResetAfter);
    let change = AmendOrderRequest::new().price(48_001.into());
    let amended = subaccount
        .edit_order(order.id, BTC, &change)
        .settled()
        .await;
    assert_eq!(amended.unwrap_err().outcome(), Outcome::Unknown);

    // A search would find the owner's order of the same name.
    let namesake = bid(BTC).client_id("same");
    owner.create_order(&namesake).await.unwrap();
    sandbox.inject("createOrder", Fault::ResetBefore);
    sandbox.inject("createOrder", Fault::reply(400, &[], "{}"));
    let error = subaccount
        .create_order(&namesake)
        .settled()
        .await
        .unwrap_err();
    assert_eq!(error.outcome(), Outcome::Unknown);
    assert!(error.to_string().contains("\"same\""), "{error}");
    assert_no_order_was_read(&sandbox);
}
