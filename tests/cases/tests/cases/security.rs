//! Which credentials go with which operation.

use nexusgen_runtime::Credentials;

use crate::mock::connect;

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
