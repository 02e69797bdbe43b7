use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::UNIX_EPOCH,
};

use futures_util::future::join_all;
use nexusgen_any_api::{BoxError, Client, Credentials, ErrorKind, Outcome, Signing};
use tokio::time::sleep;

use crate::network::{Network, answer, secs};

pub async fn sign(mut request: Signing) -> Result<Signing, BoxError> {
    request.set_query(
        "timestamp",
        request.now().duration_since(UNIX_EPOCH)?.as_secs(),
    );
    tokio::task::yield_now().await;
    request.set_header("x-signed", request.query().to_owned())?;
    request.set_query("signature", "a-signature-of-some-length");
    Ok(request)
}

#[tokio::test(start_paused = true)]
async fn the_signer_runs_after_the_wait_on_every_attempt_of_a_signed_operation() {
    let network = Network::script([answer(204), answer(429).header("retry-after", "30")]);
    let client = network.builder().signer(sign).build().unwrap();
    client.place(1).weight(10).await.unwrap();
    client.place(2).await.unwrap();
    client.book().await.unwrap();
    let signed = |size, at| {
        format!("POST /orders?size={size}&timestamp={at}&signature=a-signature-of-some-length")
    };
    assert_eq!(
        network.lines(),
        [
            signed(1, 0),
            signed(2, 10),
            signed(2, 40),
            "GET /book".into()
        ]
    );
    assert_eq!(network.seen()[2].headers["x-signed"], "size=2&timestamp=40");
}

#[tokio::test(start_paused = true)]
async fn a_signer_that_is_missing_or_fails_sends_nothing_and_costs_nothing() {
    let network = Network::script([]);
    let failing = network.builder().signer(|_| async { Err("locked".into()) });
    for (client, cause) in [
        (network.client(), "ClientBuilder::signer"),
        (failing.build().unwrap(), "locked"),
    ] {
        let error = client.place(1).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.outcome()),
            (ErrorKind::Credentials, Outcome::NeverSent)
        );
        assert!(format!("{error:?}").contains(cause), "{error:?}");
        assert_eq!(
            client.budget(nexusgen_any_api::Bucket::Orders).available,
            Some(10)
        );
    }
    assert!(network.seen().is_empty());
}

/// A client whose provider gives `token-1`, `token-2`..., or fails on the runs in `failing`.
fn provided(network: &Network, failing: &'static [u32]) -> (Client, Arc<AtomicU32>) {
    let runs = Arc::new(AtomicU32::new(0));
    let counted = runs.clone();
    let builder = network.builder().token_provider(move || {
        let run = counted.fetch_add(1, Relaxed) + 1;
        async move {
            sleep(secs(1)).await;
            if failing.contains(&run) {
                Err("down".into())
            } else {
                Ok(format!("token-{run}"))
            }
        }
    });
    (builder.build().unwrap(), runs)
}

async fn volley(client: &Client) -> usize {
    let results = join_all((0..50).map(|_| client.copy().into_future())).await;
    results.iter().filter(|it| it.is_ok()).count()
}

#[tokio::test(start_paused = true)]
async fn a_token_is_refreshed_once_however_many_calls_are_rejected() {
    let mut late = 0;
    let network = Network::new(move |seen| {
        late = (late + 1) % 4;
        let is_fresh = seen.headers["authorization"] == "Bearer token-2";
        answer(if is_fresh { 204 } else { 401 }).after(secs(late))
    });
    let (client, runs) = provided(&network, &[]);
    assert_eq!((volley(&client).await, runs.load(Relaxed)), (50, 2));
}

#[tokio::test(start_paused = true)]
async fn a_second_401_is_final_and_a_failed_provider_is_asked_again_only_by_later_calls() {
    let network =
        Network::new(|seen| answer(401).body(seen.headers["authorization"].to_str().unwrap()));
    let (client, runs) = provided(&network, &[1]);
    assert_eq!(
        (
            volley(&client).await,
            runs.load(Relaxed),
            network.seen().len()
        ),
        (0, 1, 0)
    );
    assert_eq!(
        (
            volley(&client).await,
            runs.load(Relaxed),
            network.seen().len()
        ),
        (0, 3, 100)
    );
    let error = client.book().await.unwrap_err().to_string();
    assert!(
        error.ends_with("401 Unauthorized: Bearer [secret]"),
        "{error}"
    );
}

#[test]
fn credentials_go_over_plain_http_only_to_a_host_that_is_named() {
    let builder = || Client::builder("http://desk.example").transport(Network::script([]));
    let with_token = || builder().credentials(Credentials::bearer("t").unwrap());
    for (builder, is_allowed) in [
        (with_token(), false),
        (builder().signer(sign), false),
        (builder().header("authorization", "Bearer t"), false),
        (with_token().allow_plain_http("other.example"), false),
        (with_token().allow_plain_http("desk.example"), true),
    ] {
        assert_eq!(builder.build().is_ok(), is_allowed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_signer_that_never_returns_holds_a_call_for_its_max_wait() {
    let network = Network::script([]);
    let client = network.builder().signer(|_| std::future::pending());
    let (client, began) = (client.build().unwrap(), tokio::time::Instant::now());
    let error = client.place(1).max_wait(secs(30)).await.unwrap_err();
    assert_eq!(
        (error.outcome(), began.elapsed().as_secs()),
        (Outcome::NeverSent, 30)
    );
}

#[tokio::test(start_paused = true)]
async fn no_spelling_of_a_secret_that_the_server_repeats_is_shown() {
    let echo =
        "hidden-header hidden-bearer-of-some-length hidden%2Bsignature-of-some-length hidden-query";
    let refusal = answer(400)
        .header("set-cookie", "id=hidden")
        .header("location", "/?k=hidden");
    let network = Network::script([refusal.body(&format!(r#"{{"message":"saw {echo}"}}"#))]);
    let client =
        network
            .builder()
            .header("x-key", "hidden-header")
            .signer(async |mut it: Signing| {
                it.set_header("x-auth", "Bearer hidden-bearer-of-some-length")?;
                it.set_query("signature", "hidden+signature-of-some-length");
                Ok(it)
            });
    let call = client
        .build()
        .unwrap()
        .place(1)
        .query("access_token", "hidden-query");
    let error = call.await.unwrap_err();
    let shown = format!("{error} {error:?} {:?}", error.response());
    assert!(
        shown.contains("saw") && !shown.contains("hidden"),
        "{shown}"
    );
}
