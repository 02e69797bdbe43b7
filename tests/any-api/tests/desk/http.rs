use nexusgen_any_api::{Client, Credentials, ErrorKind, Outcome};

use crate::network::{Answer, Network, answer, secs};

fn to(location: &str) -> Answer {
    answer(302).header("location", location)
}

pub fn with_keys(network: &Network) -> Client {
    let builder = network.builder().header("x-desk", "blue");
    let builder = builder.credentials(Credentials::api_key("key", "header-key").unwrap());
    builder
        .credentials(Credentials::api_key("query", "query/key").unwrap())
        .build()
        .unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_read_follows_redirects_and_no_credential_leaves_the_origin_or_comes_back() {
    let network = Network::script([
        to("moved?k=query%2Fkey&v=1"),
        to("https://cdn.example/f?k=query%2Fkey&sig=a%2Bb"),
        to("https://desk.example/back"),
        answer(200).body("file"),
    ]);
    let client = with_keys(&network);
    assert_eq!(
        client
            .download()
            .header("x-own", "mine")
            .header("range", "bytes=0-")
            .await
            .unwrap(),
        "file"
    );
    assert_eq!(
        network.lines(),
        [
            "GET /file?k=query%2Fkey",
            "GET /moved?k=query%2Fkey&v=1",
            "GET https://cdn.example/f?sig=a%2Bb",
            "GET /back"
        ]
    );
    let headers = network.seen().into_iter().map(|it| it.headers.len());
    assert_eq!(Vec::from_iter(headers), [5, 5, 2, 2]);
    assert_eq!(client.budget(nexusgen_any_api::Bucket::Spot).weight_sent, 3);
}

#[tokio::test(start_paused = true)]
async fn some_redirects_are_errors() {
    for (location, is_write, requests) in [
        ("/elsewhere", true, 1),
        ("http://desk.example/file", false, 1),
        (
            "https://cdn.example/?from=%2Ffile%3Fk%3Dquery%252Fkey",
            false,
            1,
        ),
        ("/file", false, 11),
    ] {
        let network = Network::new(move |_| to(location));
        let client = with_keys(&network);
        let call = if is_write {
            client.copy().undecoded()
        } else {
            client.download().undecoded()
        };
        assert_eq!(call.await.unwrap_err().status().unwrap(), 302);
        assert_eq!(network.seen().len(), requests, "{location}");
    }
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_honoured_in_full_or_the_call_fails_with_it() {
    for status in [429, 503] {
        let refusal = || answer(status).header("retry-after", "300");
        let network = Network::script([refusal(), answer(204), refusal()]);
        let client = network.client();
        client.book().max_wait(secs(400)).await.unwrap();
        let error = client.book().await.unwrap_err();
        assert_eq!(
            (network.gaps(), error.retry_after()),
            (vec![300, 0], Some(secs(300)))
        );
        assert!(error.to_string().ends_with("retry after 300 s"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_429_that_names_no_pause_backs_off_exponentially() {
    let network = Network::new(|_| answer(429));
    let error = network.client().copy().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.outcome()),
        (ErrorKind::RateLimited, Outcome::Refused)
    );
    assert_eq!(network.gaps(), [1, 2, 4, 8, 16, 32]);
}

#[tokio::test(start_paused = true)]
async fn a_calls_own_key_in_the_query_replaces_the_clients_and_stays_at_home() {
    let network = Network::script([to("https://cdn.example/f?k=own&v=1")]);
    with_keys(&network)
        .download()
        .query("k", "own")
        .await
        .unwrap();
    assert_eq!(
        network.lines(),
        ["GET /file?k=own", "GET https://cdn.example/f?v=1"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_query_parameter_with_a_secret_name_stays_at_home() {
    let network = Network::script([to("https://cdn.example/f?access_token=a%2Bsecret&v=1")]);
    let call = with_keys(&network)
        .download()
        .query("access_token", "a+secret");
    call.await.unwrap();
    assert_eq!(network.lines()[1], "GET https://cdn.example/f?v=1");
}
