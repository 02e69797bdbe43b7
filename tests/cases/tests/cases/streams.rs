//! Replies that come piece by piece, or from another address.

use nexusgen_cases::{declared_redirect, json_or_event_stream::types::TellStoryRequest};
use nexusgen_runtime::{Credentials, HeaderMap};

use crate::mock::{Mock, connect};

#[tokio::test]
async fn json_or_event_stream() {
    let (client, mock) = connect!(json_or_event_stream);
    let ask = TellStoryRequest::new().live(true);
    mock.reply(200, "", r#"{"story":"All."}"#);
    assert_eq!(
        client.tell_story(&ask).await.unwrap().story.unwrap(),
        "All."
    );
    assert_eq!(mock.seen().header("accept"), Some("application/json"));

    mock.reply(
        200,
        "content-type: text/event-stream\r\n",
        "data: {\"words\":\"Once\"}\n\n",
    );
    let mut events = client.tell_story(&ask).events();
    assert_eq!(events.next().await.unwrap().unwrap().words, "Once");
    assert!(events.next().await.is_none());
    assert_eq!(mock.seen().header("accept"), Some("text/event-stream"));
}

#[tokio::test]
async fn declared_redirect() {
    let (home, away) = (Mock::start().await, Mock::start().await);
    home.reply(302, &format!("location: {}/copy\r\n", away.url), "");
    away.reply(200, "", "sheet");
    let client = declared_redirect::Client::builder(&home.url)
        .credentials(Credentials::bearer("t").unwrap())
        .header("x-key", "k");
    assert_eq!(
        client.build().unwrap().fetch_sheet().await.unwrap(),
        "sheet"
    );
    let (home, away) = (home.seen(), away.seen());
    for name in ["authorization", "x-key"] {
        assert!(
            home.header(name).is_some() && away.header(name).is_none(),
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_redirect_neither_takes_the_users_http_settings_elsewhere_nor_goes_round_them() {
    let (home, away) = (Mock::start().await, Mock::start().await);
    home.reply(302, &format!("location: {}/copy\r\n", away.url), "");
    let defaults = HeaderMap::from_iter([("x-key".parse().unwrap(), "k".parse().unwrap())]);
    let client = declared_redirect::Client::builder(&home.url)
        .http(move |http| http.default_headers(defaults.clone()));
    let error = client.build().unwrap().fetch_sheet().await.unwrap_err();
    assert_eq!(error.status().unwrap(), 302);
    assert!(away.all().is_empty());
}
