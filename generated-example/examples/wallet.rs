//! From a new wallet to a trading agent and back, against the sandbox.
//!
//! `cargo run -p nexus-client --features wallet --example wallet`

mod prices;

use std::time::Duration;

use nexus_client::{AgentGrant, Client, Credentials, Error, Network, SigningKey, Wallet, types::*};
use nexusgen_sandbox::Sandbox;

const MARKET: &str = "BTC-USDX-PERP";

#[tokio::main]
async fn main() -> Result<(), Error> {
    let sandbox = Sandbox::start();
    let connect = |credentials| {
        Client::builder(Network::Local)
            .base_url(sandbox.url())
            .credentials(credentials)
            .build()
    };

    let wallet = Wallet::from(SigningKey::generate()?);
    let owner = connect(Credentials::wallet(&wallet))?;
    let session = connect(owner.sign_in(&wallet).await?)?;
    println!("signed in as {}", wallet.address());

    let key = session.create_api_key().await?;
    let by_key = connect(Credentials::hmac(&key.key_id, key.secret.expose())?)?;
    println!("created API key {}", key.key_id);

    let agent = SigningKey::generate()?;
    let grant =
        AgentGrant::new(agent.address(), Duration::from_secs(30 * 24 * 3600)).label("quotes");
    owner.authorize_agent(&wallet, &grant).await?;
    println!(
        "registered agent {}; the account has {}",
        agent.address(),
        by_key.list_agents().await?.len()
    );

    let bot = connect(Credentials::agents([agent.clone()])?)?;
    let market = prices::market(&bot, MARKET).await?;
    let price = prices::from_mark(&bot, &market, -100).await?;
    let order = OrderRequest::new(
        MARKET,
        Side::Buy,
        OrderType::Limit,
        Decimal::new(1, 2),
        TimeInForce::Gtc,
    );
    let placed = bot.create_order(&order.price(price)).await?;
    println!("the agent placed order {}", placed.order.id);
    bot.cancel_all_orders().await?;

    owner.revoke_agent(&agent.address().to_string()).await?;
    session.delete_api_key(&key.key_id).await?;
    match bot.fetch_open_orders().await {
        Err(error) => println!("after revocation: {error}"),
        Ok(_) => panic!("a revoked agent was let in"),
    }
    Ok(())
}
