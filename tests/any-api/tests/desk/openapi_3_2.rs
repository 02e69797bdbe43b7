use nexusgen_any_api::types::*;

use crate::network::{Network, answer};

#[tokio::test(start_paused = true)]
async fn query_is_a_read_and_another_method_is_not() {
    let network = Network::script([answer(503), answer(204), answer(503)]);
    network.client().search().await.unwrap();
    network.client().copy().await.unwrap_err();
    assert_eq!(
        network.lines(),
        ["QUERY /book", "QUERY /book", "COPY /book"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_querystring_is_the_whole_query_and_a_media_type_may_be_a_reference() {
    let network = Network::script([answer(200).body(r#"{"kind":"Cat","lives":9}"#)]);
    let pet = network
        .client()
        .find(&FindFilter::new().text("a b").most(2))
        .await
        .unwrap();
    assert!(matches!(pet, Pet::Cat(cat) if cat.lives == Some(9)));
    assert_eq!(network.lines(), ["GET /find?text=a%20b&most=2"]);
}

#[test]
fn the_default_mapping_takes_a_tag_that_is_absent_or_new() {
    for json in ["{}", r#"{"kind":"Newt"}"#] {
        let pet: Pet = serde_json::from_str(json).unwrap();
        assert!(matches!(pet, Pet::Stray(_)), "{pet:?}");
        assert_eq!(serde_json::to_string(&pet).unwrap(), json);
    }
}
