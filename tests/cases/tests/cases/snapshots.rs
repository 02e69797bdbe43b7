//! The text of generated code: a snapshot for each feature, and the committed client.

#[test]
fn generated_files() {
    for file in [
        "body_encodings/ops/posts.rs",
        "empty_bodies/ops/position.rs",
        "error_statuses/ops/balance.rs",
        "multiple_success_statuses/ops/orders.rs",
        "nexus_features/client.rs",
        "nexus_features/mod.rs",
        "nexus_features/ops/cancels.rs",
        "nexus_features/ops/rows.rs",
        "parameter_styles/ops/find.rs",
        "path_encoding/client.rs",
        "security_requirements/ops/feed.rs",
        "warnings.txt",
    ] {
        let text = std::fs::read_to_string(format!("{}/{file}", env!("OUT_DIR"))).unwrap();
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(file.replace('/', "-"), text);
        });
    }
}

#[test]
fn the_committed_client_is_up_to_date() {
    let config =
        nexusgen::Config::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../nexusgen.toml"))
            .unwrap();
    let changes = config.generate().unwrap().files.changes().unwrap();
    let stale: Vec<_> = changes.iter().map(|change| &change.path).collect();
    assert!(
        stale.is_empty(),
        "run `cargo run -- generate`, since these are stale: {stale:?}"
    );
}
