//! Which credentials go with which operation.

use nexusgen_runtime::{Bucket, Credentials};

use crate::mock::{Mock, connect};

#[tokio::test]
async fn each_operation_sends_only_what_it_requires() {
    let (client, mock) = connect!(
        security_requirements,
        Credentials::bearer("hidden-token"),
        Credentials::api_key("keyId", "hidden-id"),
        Credentials::api_key("keyPhrase", "hidden-phrase"),
        Credentials::api_key("queryKey", "hidden key")
    );
    client.get_time().await.unwrap();
    client.get_account().await.unwrap();
    client.place_order().await.unwrap();
    client.get_feed().await.unwrap();
    let all = mock.all();
    let headers = ["authorization", "x-key-id", "x-key-phrase"];
    let sent = all
        .iter()
        .map(|seen| (&*seen.line, headers.map(|name| seen.header(name))));
    assert_eq!(
        sent.collect::<Vec<_>>(),
        [
            ("GET /time", [None, None, None]),
            ("GET /account", [Some("Bearer hidden-token"), None, None]),
            (
                "POST /orders",
                [None, Some("hidden-id"), Some("hidden-phrase")]
            ),
            ("GET /feed?key=hidden%20key", [None, None, None]),
        ]
    );

    mock.reply(401, "", "no");
    let error = client.get_feed().await.unwrap_err();
    let shown = format!("{client:?} {:?} {error} {error:?}", client.get_feed());
    assert!(!shown.contains("hidden"), "{shown}");
}

#[tokio::test]
async fn an_alternative_is_used_only_when_it_is_complete() {
    let (client, mock) = connect!(
        security_requirements,
        Credentials::bearer("token"),
        Credentials::api_key("keyId", "id")
    );
    client.get_feed().await.unwrap();
    let seen = mock.seen();
    assert_eq!(
        (&*seen.line, seen.header("authorization")),
        ("GET /feed", Some("Bearer token"))
    );
    assert!(client.place_order().await.is_err());
    assert!(mock.all().is_empty());
}

#[tokio::test]
async fn basic_and_cookie_credentials_join_the_parameters() {
    let (client, mock) = connect!(
        parameter_styles,
        Credentials::basic("user", "pass"),
        Credentials::api_key("crumb", "c1")
    );
    client.measure().theme("dark").await.unwrap();
    let seen = mock.seen();
    assert_eq!(seen.line, "GET /gr%C3%B6%C3%9Fe%20m%C2%B2");
    assert_eq!(seen.header("authorization"), Some("Basic dXNlcjpwYXNz"));
    assert_eq!(seen.header("cookie"), Some("theme=dark; crumb=c1"));
}

#[tokio::test]
async fn a_scheme_that_no_operation_names_is_sent_when_it_is_held() {
    use nexusgen_cases::scheme_without_security::ops::ListPlots;
    let (client, mock) = connect!(
        scheme_without_security,
        Credentials::api_key("gateKey", "k1")
    );
    client.list_plots().await.unwrap();
    assert_eq!(mock.seen().header("authorization"), Some("k1"));

    let (client, mock) = connect!(scheme_without_security);
    client.list_plots().await.unwrap();
    assert_eq!(mock.seen().header("authorization"), None);
    assert_eq!(ListPlots::BUCKET, Bucket::Ip);
}

#[test]
fn a_credential_that_would_never_be_sent_fails_the_build_and_names_the_schemes() {
    use nexusgen_cases::scheme_without_security::Client;
    for credential in [
        Credentials::api_key("misspelt", "k1"),
        Credentials::bearer("k1"),
    ] {
        let builder = Client::builder("http://127.0.0.1:1").credentials(credential.unwrap());
        let error = builder.build().unwrap_err().to_string();
        assert!(
            error.contains("\"gateKey\"") && !error.contains("k1"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_token_goes_with_every_call_where_the_document_defines_no_scheme() {
    let (client, mock) = connect!(version_prefix, Credentials::bearer("t1"));
    nexusgen_runtime::call::Call::new(&client, nexusgen_cases::version_prefix::ops::ALL[0])
        .execute()
        .await
        .unwrap();
    assert_eq!(mock.seen().header("authorization"), Some("Bearer t1"));
}

#[tokio::test]
async fn a_calls_own_credential_is_sent_in_place_of_the_clients_and_never_shown() {
    let (holder, mock) = connect!(
        weight_on_another_api,
        Credentials::api_key("ticketKey", "k1")
    );
    let empty_handed = nexusgen_cases::weight_on_another_api::Client::builder(&mock.url);
    for client in [holder, empty_handed.build().unwrap()] {
        mock.reply(403, "", "own-key is not allowed");
        let error = client
            .list_sailings()
            .header("x-ticket-key", "own-key")
            .await
            .unwrap_err();
        assert_eq!(mock.seen().header("x-ticket-key"), Some("own-key"));
        assert!(!format!("{error:?}").contains("own-key"), "{error:?}");
    }
    let (client, mock) = connect!(
        scheme_without_security,
        Credentials::api_key("gateKey", "k1")
    );
    client
        .list_plots()
        .header("authorization", "mine")
        .await
        .unwrap();
    assert_eq!(mock.seen().header("authorization"), Some("mine"));
}

#[tokio::test]
async fn a_weight_sends_no_key_to_nexus() {
    use nexusgen_cases::weight_on_another_api::{Client, SERVERS, ops::ListSailings};
    assert_eq!(
        (SERVERS, ListSailings::WEIGHT),
        (&["https://ferry.example/api"][..], 20)
    );
    let mock = Mock::start().await;
    let key = Credentials::api_key("ticketKey", "k1").unwrap();
    let builder = Client::builder(&mock.url).credentials(key);
    let client = builder.limit(Bucket::Request, 100).build().unwrap();
    // A limit of 100 pays for five calls at once.
    let calls = [(); 6].map(|()| {
        mock.reply(200, "", "{}");
        client.list_sailings().no_wait().into_future()
    });
    let results = futures_util::future::join_all(calls).await;
    assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 5);
    for seen in mock.all() {
        let headers = ["x-ticket-key", "x-nexus-api-version"].map(|name| seen.header(name));
        assert_eq!(headers, [Some("k1"), None]);
    }
}

#[tokio::test]
async fn a_call_with_its_own_server_never_goes_to_the_documents() {
    use nexusgen_cases::own_servers::Client;
    let mock = Mock::start().await;
    let on = |path| {
        Client::builder(format!("{}{path}", mock.url))
            .build()
            .unwrap()
    };
    for path in ["", "/v1", "/v1/"] {
        let error = on(path).lend().await.unwrap_err().to_string();
        assert!(
            error.contains("never sent") && error.ends_with("built on /desk"),
            "{error}"
        );
    }
    for path in ["/desk", "/proxy"] {
        mock.reply(204, "", "");
        on(path).lend().await.unwrap();
    }
    assert_eq!(mock.all().len(), 2);
}

#[tokio::test]
async fn an_operations_own_server_does_not_get_the_documents_path() {
    use nexusgen_cases::own_servers::{Client, ops::Scan};
    use nexusgen_runtime::{BoxFuture, Error, ErrorKind, reqwest, send};

    /// Sends nothing, and fails with the URL.
    struct Nowhere;

    impl send::Transport for Nowhere {
        fn send(
            &self,
            request: reqwest::Request,
            _: send::Pool,
        ) -> BoxFuture<Result<reqwest::Response, Error>> {
            Box::pin(async move { Err(Error::new(ErrorKind::Transport, request.url())) })
        }
    }

    let client = Client::builder(Scan::SERVERS[0]).transport(Nowhere);
    let error = client.build().unwrap().scan().no_wait().await.unwrap_err();
    assert!(
        error.to_string().ends_with(": https://scans.example/scans"),
        "{error}"
    );
}
