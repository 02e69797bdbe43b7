//! Which media types a call asks for and sends, and how it reads those that come.

use nexusgen_cases::any_media_type::types::GetModeResponse;
use nexusgen_cases::reply_media_types::ops::{ExportReply, GetChartError};
use nexusgen_runtime::ErrorKind;
use serde_json::json;

use crate::mock::{Mock, connect};

fn reply(mock: &Mock, status: u16, media_type: &str, body: impl AsRef<[u8]>) {
    mock.reply(status, &format!("content-type: {media_type}\r\n"), body);
}

#[tokio::test]
async fn a_string_under_any_media_type_is_read_by_the_reply_s_own() {
    let (client, mock) = connect!(any_media_type);
    let key = "0a8b1c2d-3e4f-4a5b-8c6d-7e8f9a0b1c2d";
    for (media_type, quote) in [("application/json", "\""), ("text/plain;charset=UTF-8", "")] {
        reply(&mock, 200, media_type, format!("{quote}DIM{quote}"));
        assert_eq!(client.get_mode().await.unwrap(), GetModeResponse::Dim);
        reply(&mock, 200, media_type, format!("{quote}{key}{quote}"));
        assert_eq!(client.get_key().await.unwrap().to_string(), key);
    }
    for (media_type, body, want) in [
        ("Application/JSON; charset=utf-8", r#""a\nb""#, Some("a\nb")),
        ("application/hal+json", r#""a""#, Some("a")),
        ("text/plain", r#""a\nb""#, Some(r#""a\nb""#)),
        ("text/plain", "", Some("")),
        ("application/json", "bare words", Some("bare words")),
        ("application/json", r#""cut sho"#, None),
        ("application/json", "null", None),
    ] {
        reply(&mock, 200, media_type, body);
        assert_eq!(client.get_motto().await.ok().as_deref(), want, "{body}");
    }
}

#[tokio::test]
async fn a_string_declared_as_both_json_and_text_is_read_as_either() {
    let (client, mock) = connect!(reply_media_types);
    for (media_type, body) in [("application/json", "\"12\""), ("text/plain", "12")] {
        reply(&mock, 200, media_type, body);
        assert_eq!(client.get_depth().await.unwrap(), "12");
    }
}

#[tokio::test]
async fn a_file_wins_over_json_that_says_nothing() {
    let (client, mock) = connect!(file_beside_json);
    reply(&mock, 200, "image/png", b"\x89PNG");
    assert_eq!(client.get_badge("b").await.unwrap(), &b"\x89PNG"[..]);
    assert_eq!(mock.seen().header("accept"), Some("image/png"));

    let (client, mock) = connect!(reply_media_types);
    reply(&mock, 200, "text/csv", "a,b");
    assert!(matches!(client.export().await, Ok(ExportReply::Ok(table)) if table == "a,b"));
    assert_eq!(
        mock.seen().header("accept"),
        Some("text/csv, application/json")
    );
}

#[tokio::test]
async fn a_whole_body_wins_over_a_stream() {
    let (client, mock) = connect!(binary_or_event_stream);
    reply(&mock, 200, "application/octet-stream", [0xff, 0]);
    assert_eq!(client.ring_bell().await.unwrap(), &[0xff, 0][..]);
    assert_eq!(
        mock.seen().header("accept"),
        Some("application/octet-stream")
    );
}

#[tokio::test]
async fn the_only_media_type_is_asked_for_unless_the_caller_asks_for_another() {
    let (client, mock) = connect!(versioned_media_type);
    let versioned = "application/vnd.tides.2024+json";
    reply(
        &mock,
        200,
        versioned,
        r#"{"port":"Leith","x-note":"spring"}"#,
    );
    assert_eq!(client.fetch_tide().await.unwrap().port.unwrap(), "Leith");
    assert_eq!(mock.seen().header("accept"), Some(versioned));
    let call = client.fetch_tide().header("accept", "text/csv");
    call.undecoded().await.unwrap();
    assert_eq!(mock.seen().header("accept"), Some("text/csv"));
}

#[tokio::test]
async fn a_success_in_a_media_type_that_was_not_asked_for_is_not_misread() {
    let (client, mock) = connect!(reply_media_types);
    reply(&mock, 200, "application/json;v=2", r#"{"metres":9}"#);
    assert_eq!(client.get_chart().await.unwrap().metres, Some(9));
    assert_eq!(mock.seen().header("accept"), Some("application/json; v=2"));
    for (media_type, body) in [
        ("application/json; v=1", r#"{"fathoms":5}"#),
        ("application/pdf", "%PDF"),
    ] {
        reply(&mock, 200, media_type, body);
        let error = client.get_chart().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Decode);
        assert!(error.to_string().contains(media_type), "{error}");
    }
}

#[tokio::test]
async fn a_failure_is_read_by_its_media_type() {
    let (client, mock) = connect!(reply_media_types);
    let fits_all = r#"{"code":7,"detail":"d"}"#;
    let failure = async |status, media_type, body| {
        reply(&mock, status, media_type, body);
        GetChartError::of(&client.get_chart().await.unwrap_err()).unwrap()
    };
    let view = failure(400, "application/json", fits_all).await;
    assert!(matches!(view, GetChartError::BadRequest(body) if body.code == Some(7)));
    let view = failure(400, "application/problem+json; charset=utf-8", fits_all).await;
    assert!(
        matches!(view, GetChartError::BadRequestProblemJson(body) if body.detail.as_deref() == Some("d"))
    );
    let view = failure(400, "text/html", "<p>").await;
    assert!(matches!(view, GetChartError::BadRequestText(body) if body == "<p>"));
    for (media_type, body) in [("application/json", "\"gone\""), ("text/plain", "gone")] {
        let view = failure(404, media_type, body).await;
        assert!(matches!(view, GetChartError::NotFound(body) if body == "gone"));
    }
}

#[tokio::test]
async fn an_object_is_sent_as_a_merge_patch_and_a_list_as_a_json_patch() {
    let (client, mock) = connect!(merge_patch);
    let change = serde_json::from_value(json!({"mesh": 4})).unwrap();
    client.mend_net(&change).await.unwrap();
    let steps = [json!({"op": "remove", "path": "/mesh"})];
    client.mend_net_json_patch_json(&steps).await.unwrap();
    let all = mock.all();
    let sent = all
        .iter()
        .map(|seen| (seen.header("content-type").unwrap(), seen.text()));
    assert_eq!(
        sent.collect::<Vec<_>>(),
        [
            ("application/merge-patch+json", r#"{"mesh":4}"#),
            (
                "application/json-patch+json",
                r#"[{"op":"remove","path":"/mesh"}]"#
            ),
        ]
    );
}
