//! How replies are decoded.

use nexusgen_cases::error_statuses::ops::GetBalanceError;
use nexusgen_cases::multiple_success_statuses::ops::PutOrderReply;
use nexusgen_runtime::{ErrorKind, Outcome};

use crate::mock::connect;

#[tokio::test]
async fn bodiless_successes_are_not_parsed() {
    let (client, mock) = connect!(empty_bodies);
    mock.reply(200, "", "7");
    assert_eq!(client.get_position().await.unwrap(), Some(7));
    assert_eq!(client.get_position().await.unwrap(), None);
    mock.reply(200, "content-type: application/json\r\nx-size: 7\r\n", "");
    let probed = client.probe_position().with_response().await.unwrap();
    assert_eq!(
        (probed.status.as_u16(), probed.header("x-size"), probed.body),
        (200, Some("7"), ())
    );
}

#[tokio::test]
async fn each_success_has_its_own_variant() {
    let (client, mock) = connect!(multiple_success_statuses);
    mock.reply(200, "", r#"{"id":"a"}"#);
    mock.reply(201, "", r#"{"id":"b"}"#);
    mock.reply(202, "", r#"{"position":4}"#);
    let put = || client.put_order("o");
    assert!(matches!(put().await, Ok(PutOrderReply::Ok(order)) if order.id == "a"));
    assert!(matches!(put().await, Ok(PutOrderReply::Created(order)) if order.id == "b"));
    assert!(matches!(put().await, Ok(PutOrderReply::Accepted(receipt)) if receipt.position == 4));
}

#[tokio::test]
async fn a_success_that_does_not_decode_was_still_accepted() {
    let (client, mock) = connect!(multiple_success_statuses);
    for (status, body, cause) in [
        (200, r#"{"id":7}"#, "`id`"),
        (203, r#"{"id":"a"}"#, "status 203"),
    ] {
        mock.reply(status, "", body);
        let error = client.put_order("o").await.unwrap_err();
        assert_eq!(
            (error.kind(), error.outcome()),
            (ErrorKind::Decode, Outcome::Accepted)
        );
        assert_eq!(error.body(), Some(body.as_bytes()));
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn errors_are_chosen_by_status_not_by_shape() {
    let (client, mock) = connect!(error_statuses);
    let fits_all = r#"{"reason":"r","wait_ms":1,"trace":"t"}"#;
    for (status, want) in [
        (404, "Some(NotFound)"),
        (429, "Some(TooManyRequests("),
        (400, "Some(ClientError("),
        (499, "Some(ClientError("),
        (501, "Some(Other("),
        (302, "Some(Other("),
    ] {
        // A pause longer than the call may wait ends it with this reply.
        mock.reply(status, "retry-after: 1\r\n", fits_all);
        let client = nexusgen_cases::error_statuses::Client::builder(&mock.url)
            .build()
            .unwrap();
        let error = client.get_balance().no_wait().await.unwrap_err();
        let view = format!("{:?}", GetBalanceError::of(&error));
        assert!(view.starts_with(want), "{status}: {view}");
    }

    mock.reply(200, "", "{}");
    assert!(GetBalanceError::of(&client.get_balance().await.unwrap_err()).is_none());
}

#[tokio::test]
async fn an_error_that_does_not_decode_keeps_its_reply() {
    let (client, mock) = connect!(error_statuses);
    // A read is tried again after a 502.
    for _ in 0..10 {
        mock.reply(502, "x-edge: e1\r\n", "<html>Bad gateway</html>");
    }
    let error = client.get_balance().await.unwrap_err();
    assert!(GetBalanceError::of(&error).is_none());
    let reply = error.response().unwrap();
    assert_eq!(
        (reply.status.as_u16(), reply.header("x-edge")),
        (502, Some("e1"))
    );
    assert_eq!(reply.body, "<html>Bad gateway</html>");
}

#[tokio::test]
async fn a_body_that_the_document_leaves_out_can_still_be_read() {
    let (client, mock) = connect!(empty_bodies);
    mock.reply(200, "", "closed");
    assert_eq!(
        client.close_position().undecoded().await.unwrap().body,
        "closed"
    );
}

#[tokio::test]
async fn calls_can_be_spawned() {
    let (client, mock) = connect!(empty_bodies);
    let (plain, full) = (
        client.get_position().into_future(),
        client.get_position().with_response(),
    );
    drop(client);
    assert_eq!(tokio::spawn(plain).await.unwrap().unwrap(), None);
    assert_eq!(tokio::spawn(full).await.unwrap().unwrap().status, 204);
    assert_eq!(mock.all().len(), 2);
}
