//! References lead where JSON Schema says, and values that have one meaning are read.

use nexusgen::load::Document;
use serde_json::json;

use crate::mock::connect;

const JSON: &str = "content-type: application/json\r\n";

#[tokio::test]
async fn a_reference_is_relative_to_the_nearest_id() {
    use nexusgen_cases::scoped_ids::types::{NewSeed, Packet};
    let (client, mock) = connect!(scoped_ids);
    let (packet, json) = (
        Packet::new().seed(NewSeed::new().days(12)),
        r#"{"seed":{"days":12}}"#,
    );
    mock.reply(200, JSON, json);
    assert_eq!(client.store_packet(&packet).await.unwrap(), packet);
    assert_eq!(mock.seen().text(), json);
}

#[tokio::test]
async fn a_reference_can_stand_for_the_properties() {
    use nexusgen_cases::ref_as_properties_map::types::Kiln;
    let (client, mock) = connect!(ref_as_properties_map);
    mock.reply(200, JSON, r#"{"heat":2}"#);
    let Kiln { heat } = client.store_kiln(&Kiln::new().heat(1)).await.unwrap();
    assert_eq!((mock.seen().text(), heat), (r#"{"heat":1}"#, Some(2)));
}

#[tokio::test]
async fn a_property_that_matches_no_pattern_is_free() {
    let (client, mock) = connect!(versioned_media_type);
    let tide = json!({"port": "Leith", "x-note": "spring", "height": 5});
    mock.reply(
        200,
        "content-type: application/vnd.tides.2024+json\r\n",
        tide.to_string(),
    );
    let read = client.fetch_tide().await.unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), tide);
}

#[tokio::test]
async fn a_value_with_one_meaning_is_read_and_sent_as_its_schema_says() {
    use nexusgen_cases::lossless_readings::types::Sale;
    let (client, mock) = connect!(lossless_readings);
    let document = Document::read("documents/lossless-readings.yaml").unwrap();
    let listed = |key| {
        document.tree["components"]["schemas"]["Sale"][key]
            .as_array()
            .unwrap()
    };
    let sale = Sale::new(2, 1_700_000_000_000, Vec::new());
    let mut read = sale.clone();
    for bent in listed("x-reads").iter().chain(listed("examples")) {
        mock.reply(200, JSON, bent.to_string());
        read = client.store_sale(&read).await.unwrap();
        assert_eq!(read, sale, "{bent}");
        assert_eq!(
            mock.seen().text(),
            r#"{"count":2,"at":1700000000000,"tags":[]}"#
        );
    }
    for (wrong, field) in listed("x-refuses")
        .iter()
        .zip(["`count`", "`count`", "`fee`"])
    {
        mock.reply(200, JSON, wrong.to_string());
        let error = client.store_sale(&sale).await.unwrap_err().to_string();
        assert!(error.contains(field), "{error}");
    }
}
