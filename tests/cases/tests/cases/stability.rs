//! What is generated for one schema reads well, and does not depend on the others.

use crate::mock::connect;

#[tokio::test]
async fn an_inline_type_is_named_after_its_own_operation() {
    use nexusgen_cases::stable_inline_names::types::ListPearsPicked;
    let (client, mock) = connect!(stable_inline_names);
    client
        .list_pears()
        .picked(&ListPearsPicked::new().after(3))
        .await
        .unwrap();
    assert_eq!(mock.seen().line, "GET /pears?picked%5Bafter%5D=3");
    let ops = include_str!(concat!(
        env!("OUT_DIR"),
        "/stable_inline_names/ops/pears.rs"
    ));
    assert!(!ops.contains("Apples"), "{ops}");
}

#[tokio::test]
async fn html_in_a_description_becomes_markdown() {
    let (client, mock) = connect!(html_in_descriptions);
    client.count_hives().await.unwrap();
    assert_eq!(mock.seen().line, "GET /hives");
    let ops = include_str!(concat!(
        env!("OUT_DIR"),
        "/html_in_descriptions/ops/hives.rs"
    ));
    assert!(ops.contains("/// Counts the `hives`.\n"), "{ops}");
}
