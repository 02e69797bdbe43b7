//! Awkward names keep their spelling on the wire.

use nexusgen_cases::keywords::types::Rule;
use nexusgen_cases::operation_names::ops;

use crate::mock::{Mock, connect};

#[tokio::test]
async fn keywords() {
    let (client, mock) = connect!(keywords);
    let rule: Rule = serde_json::from_str(r#"{"type":"fn","self":"a"}"#).unwrap();
    client
        .r#match("t", &rule)
        .self_(true)
        .r#ref("r")
        .await
        .unwrap();
    let seen = mock.seen();
    assert_eq!(
        (&*seen.line, seen.text()),
        (
            "PUT /rules/t?self=true&ref=r",
            r#"{"type":"fn","self":"a"}"#
        )
    );
}

#[tokio::test]
async fn each_operation_reaches_its_own_route() {
    let (client, mock) = connect!(operation_names);
    client.get_users_by_id(7).await.unwrap();
    client.list().await.unwrap();
    client.get_b().await.unwrap();
    client.list_2().await.unwrap();
    client.builder_2().await.unwrap();
    client.client().await.unwrap();
    client.list_error().await.unwrap();
    #[expect(deprecated)]
    client.ok().await.unwrap();
    let verify = client
        .n2fa_verify()
        .header_query("h")
        .max_wait_query(1)
        .with_is_new(true);
    verify.with_sub("s").value("v").await.unwrap();
    client
        .many("1", "2", "3", "4", "5", "6", "7")
        .await
        .unwrap();

    client.from_email().await.unwrap();
    let lines: Vec<_> = mock
        .all()
        .into_iter()
        .map(|seen| seen.line.replace("GET ", ""))
        .collect();
    let verify = "/h?header=h&max_wait=1&is_new=true&sub=s&value=v";
    assert_eq!(
        lines,
        [
            "/users/7",
            "/a",
            "/b",
            "/c",
            "/d",
            "/e",
            "/f",
            "/g",
            verify,
            "/1/2/3/4/5/6/7",
            "/i"
        ]
    );
    assert_eq!(lines.len(), ops::ALL.len());
}

/// Clippy is stricter with names that are not exported, as in a program's own module.
mod client {
    include!(concat!(env!("OUT_DIR"), "/operation_names/mod.rs"));
}

#[tokio::test]
async fn a_client_works_inside_a_private_module() {
    let mock = Mock::start().await;
    let client = client::Client::builder(&mock.url).build().unwrap();
    client.from_email().await.unwrap();
    assert_eq!(mock.seen().line, "GET /i");
}

#[tokio::test]
async fn a_version_in_every_path_names_no_file() {
    let (client, mock) = crate::mock::connect!(version_prefix);
    client.list_oars().await.unwrap();
    assert_eq!(mock.seen().line, "GET /v1/oars");
    let files = std::fs::read_dir(concat!(env!("OUT_DIR"), "/version_prefix/ops")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["boats.rs", "mod.rs", "oars.rs"]);
}
