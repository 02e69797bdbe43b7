//! How numbers are written outside JSON.

use nexusgen_cases::numbers_outside_json::types::Lot;
use nexusgen_runtime::model::Decimal;

use crate::mock::connect;

const FEE: &str = "0.123456789012345678901";

fn fee() -> Decimal {
    FEE.parse().unwrap()
}

#[tokio::test]
async fn a_number_in_a_url_is_plain_and_keeps_its_digits() {
    let (client, mock) = connect!(numbers_in_parameters);
    client.weigh(5.0).grams(0.000_008_12).await.unwrap();
    assert_eq!(mock.seen().line, "GET /scales/5?grams=0.00000812");
    client.weigh(1e21).fee(fee()).await.unwrap();
    assert_eq!(
        mock.seen().line,
        format!("GET /scales/1000000000000000000000?fee={FEE}")
    );
    client.weigh(-0.0).fee(-Decimal::new(0, 2)).await.unwrap();
    let line = mock.seen().line;
    let fee = line.strip_prefix("GET /scales/0?fee=").expect(&line);
    assert!(matches!(fee, "0" | "0.00"), "{line}");
}

#[tokio::test]
async fn so_it_is_in_every_other_place() {
    let (client, mock) = connect!(numbers_outside_json);
    let lot = Lot::default().mass(2e-7).fee(fee());
    let call = client
        .find_lots(&Lot::default().mass(3.0))
        .x_mass(1e-7)
        .mass(-0.0);
    let call = call
        .masses(&[1.0, 1e16])
        .fees(&[fee()])
        .range(&lot)
        .exact(fee());
    call.await.unwrap();
    let seen = mock.seen();
    assert_eq!(
        seen.line,
        format!(
            "GET /lots?mass=3&masses=1,10000000000000000&fees={FEE}&range%5Bmass%5D=0.0000002&range%5Bfee%5D={FEE}&exact={FEE}"
        )
    );
    assert_eq!(
        ["x-mass", "cookie"].map(|name| seen.header(name).unwrap()),
        ["0.0000001", "mass=0"]
    );

    client.add_lot(&lot).await.unwrap();
    assert_eq!(mock.seen().text(), format!("mass=0.0000002&fee={FEE}"));
    client.add_lot_multipart(&lot).await.unwrap();
    let seen = mock.seen();
    let values: Vec<_> = seen.text().lines().skip(3).step_by(4).collect();
    assert_eq!(values, ["0.0000002", FEE]);
}

#[tokio::test]
async fn a_required_query_object_may_be_empty_unless_it_filters_a_delete() {
    let (client, mock) = connect!(numbers_outside_json);
    client.find_lots(&Lot::default()).await.unwrap();
    assert_eq!(mock.seen().line, "GET /lots");
    assert!(
        mock.refused(client.drop_lots(&Lot::default()).await)
            .contains("`filter`")
    );
}
