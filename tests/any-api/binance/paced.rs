//! Paces and signs calls of Binance's spot API against a mock, for two minutes of virtual time.

mod mock;

use std::time::{Duration, UNIX_EPOCH};

use binance::{BoxError, Bucket, Client, Credentials, Polling, Signing, ops::GetApiV3Account};
use hmac::{Hmac, KeyInit, Mac};
use tokio::{task::JoinSet, time::Instant};

const KEY: &str = "example-key";
const SECRET: &str = "example-secret";

const ACCOUNT: Polling = Polling::new(
    GetApiV3Account::BUCKET,
    GetApiV3Account::WEIGHT,
    Duration::from_millis(200),
);
const _: () = assert!(Bucket::fits(&[ACCOUNT]));

async fn sign(mut request: Signing) -> Result<Signing, BoxError> {
    request.set_query(
        "timestamp",
        request.now().duration_since(UNIX_EPOCH)?.as_millis(),
    );
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(SECRET.as_bytes())?;
    mac.update(request.query().as_bytes());
    mac.update(request.body());
    request.set_query("signature", const_hex::encode(mac.finalize().into_bytes()));
    Ok(request)
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    let mock = mock::Mock::default();
    let client = Client::builder("http://127.0.0.1")
        .transport(mock.clone())
        .credentials(Credentials::api_key("ApiKeyAuth", KEY)?)
        .signer(sign)
        .build()?;

    // Together these want two and a half minutes' budget at once.
    let (start, mut tasks) = (Instant::now(), JoinSet::new());
    for _ in 0..20 {
        let client = client.clone();
        tasks.spawn(async move {
            for _ in 0..15 {
                client.get_api_v3_account().undecoded().await?;
                client
                    .get_api_v3_order("BNBUSDT")
                    .order_id(7)
                    .undecoded()
                    .await?;
                client
                    .get_api_v3_depth("BNBUSDT")
                    .limit(500)
                    .weight(25)
                    .await?;
            }
            Ok::<_, BoxError>(())
        });
    }
    tasks.join_all().await.into_iter().try_for_each(|it| it)?;

    // The last burst has only begun its minute, so it is left out.
    let ledger = mock.0.lock().unwrap();
    let last_burst = start.elapsed() - Duration::from_secs(30);
    let earlier = ledger
        .served
        .iter()
        .filter(|(at, _)| *at - start < last_burst);
    let used =
        f64::from(earlier.map(|(_, weight)| weight).sum::<u32>()) / start.elapsed().as_secs_f64();
    println!(
        "{} calls, {} refusals, {used:.1}% of the budget",
        ledger.served.len(),
        ledger.refusals
    );
    assert!(ledger.served.len() == 900 && ledger.refusals == 0 && used >= 95.0);
    Ok(())
}
