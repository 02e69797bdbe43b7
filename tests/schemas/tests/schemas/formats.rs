//! Generated types in formats other than JSON, and inside a user's own types.

use std::collections::BTreeMap;
use std::fmt::Debug;

use nexus_client::types::Fill;
use nexusgen_schemas::shapes::types::{Decimal, JsonValue, Payment, Quote, Wire};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

const ID: &str = "6f9619ff-8b86-d011-b42d-00cf4fc964ff";
const LONG: &str = "12345678901234567890.1230";

fn fill(fee: &str, liquidity: Option<&str>) -> Fill {
    let fill = json!({
        "id": ID, "order_id": ID, "market_id": "7", "side": "buy", "price": LONG, "size": "0.10",
        "fee": fee, "taker_or_maker": liquidity, "timestamp": 5, "is_liquidation": false,
    });
    serde_json::from_value(fill).unwrap()
}

fn quote() -> Quote {
    serde_json::from_str(&format!(r#"{{"id":1,"levels":[[{LONG},2],[0.5]]}}"#)).unwrap()
}

fn payment() -> Payment {
    Wire::new().iban("X").into()
}

fn to_csv<T: Serialize>(rows: &[T]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().for_each(|row| writer.serialize(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

#[test]
fn csv_has_a_column_for_every_field() {
    let fills = [fill("", Some("maker")), fill("0.010", None)];
    let text = to_csv(&fills);
    assert_eq!(
        text,
        format!(
            "id,order_id,market_id,side,price,size,fee,taker_or_maker,timestamp,is_liquidation\n\
             {ID},{ID},7,buy,{LONG},0.10,,maker,5,false\n\
             {ID},{ID},7,buy,{LONG},0.10,0.010,,5,false\n"
        )
    );
    let read: Result<Vec<Fill>, _> = csv::Reader::from_reader(text.as_bytes())
        .deserialize()
        .collect();
    assert_eq!(to_csv(&read.unwrap()), text);
    assert_eq!(to_csv(&[payment()]), "by,iban\nWire,X\n");
}

#[test]
fn toml_and_yaml_keep_every_digit_and_show_nothing_private() {
    fn check<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T, holds: &str) {
        let (toml, yaml) = (
            toml::to_string(value).unwrap(),
            serde_yaml::to_string(value).unwrap(),
        );
        for text in [&toml, &yaml] {
            assert!(text.contains(holds) && !text.contains("private"), "{text}");
        }
        assert_eq!(toml::from_str::<T>(&toml).unwrap(), *value);
        assert_eq!(serde_yaml::from_str::<T>(&yaml).unwrap(), *value);
    }
    check(&fill("", None), LONG);
    check(&quote(), LONG);
    check(&payment(), "Wire");
    check(
        &Noted {
            inner: quote(),
            rest: note(),
        },
        LONG,
    );
    check(
        &Noted {
            inner: fill("1", None),
            rest: note(),
        },
        LONG,
    );
    let by_hand: Quote = toml::from_str("id = 1\nlevels = [[0.1]]").unwrap();
    assert_eq!(by_hand.levels[0].price, Decimal::new(1, 1));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Noted<T> {
    #[serde(flatten)]
    inner: T,
    #[serde(flatten)]
    rest: BTreeMap<String, JsonValue>,
}

fn note() -> BTreeMap<String, JsonValue> {
    BTreeMap::from([("note".to_owned(), "n".into())])
}

#[test]
fn a_flattened_type_takes_its_own_properties_and_no_others() {
    let noted = Noted {
        inner: fill("1", None),
        rest: note(),
    };
    let text = serde_json::to_string(&noted).unwrap();
    assert_eq!(serde_json::from_str::<Noted<Fill>>(&text).unwrap(), noted);

    let text = serde_json::to_string(&Noted {
        inner: payment(),
        rest: note(),
    })
    .unwrap();
    assert_eq!(text, r#"{"by":"Wire","iban":"X","note":"n"}"#);
    assert_eq!(
        serde_json::from_str::<Noted<Payment>>(&text).unwrap().inner,
        payment()
    );
}

#[test]
fn a_binary_format_holds_structs_and_says_why_it_cannot_read_a_union() {
    let fills = vec![fill("", Some("maker")), fill("0.010", None)];
    let bytes = postcard::to_allocvec(&fills).unwrap();
    assert_eq!(postcard::from_bytes::<Vec<Fill>>(&bytes).unwrap(), fills);

    // Postcard drops the text of an error, so the failure is shown with a format that keeps it.
    struct Untyped;
    impl<'de> serde::Deserializer<'de> for Untyped {
        type Error = serde::de::value::Error;

        fn is_human_readable(&self) -> bool {
            false
        }

        fn deserialize_any<V: serde::de::Visitor<'de>>(
            self,
            _: V,
        ) -> Result<V::Value, Self::Error> {
            Err(serde::de::Error::custom("no types"))
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
        }
    }
    assert_eq!(
        Payment::deserialize(Untyped).unwrap_err().to_string(),
        "a union needs a format that stores the type of each value: no types"
    );
}
