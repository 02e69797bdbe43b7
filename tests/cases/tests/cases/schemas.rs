//! Values survive the generated types.

use std::any::TypeId;

use nexusgen_cases::*;
use serde_json::{Value, from_str, json, to_value};

/// Compares integers exactly and other numbers by value, so that `2` equals `2.0`.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

#[test]
fn every_example_survives_a_round_trip() {
    assert_eq!(EXAMPLES.len(), 51);
    for Example {
        source,
        json,
        round_trip,
    } in EXAMPLES
    {
        let text = round_trip(json).unwrap_or_else(|why| panic!("{source}: {json}: {why}"));
        let value: Value = from_str(&text).unwrap();
        assert!(
            same(&value, &from_str(json).unwrap()),
            "{source}: {json} became {text}"
        );
        // Reading JSON keeps one of two equal keys, and reading the text back shows the loss.
        assert_eq!(
            text.matches("\":").count(),
            value.to_string().matches("\":").count(),
            "{source}: {text}"
        );
    }
}

#[test]
fn all_of_is_one_flat_object() {
    use allof_merge::types::Fill;
    let whole = json!({"id": "f", "venue": "v", "size": 3, "fee": "0"});
    let Fill {
        id,
        venue,
        size,
        fee,
        ..
    } = serde_json::from_value(whole.clone()).unwrap();
    let _: (String, String, i64, String) = (id, venue, size, fee);
    for key in ["id", "venue", "size", "fee"] {
        let mut partial = whole.clone();
        partial.as_object_mut().unwrap().remove(key);
        assert!(from_str::<Fill>(&partial.to_string()).is_err(), "{key}");
    }
}

#[test]
fn no_default_is_replaced_by_a_zero_value() {
    use defaults::types::Settings;
    for settings in [
        from_str("{}").unwrap(),
        Settings::default(),
        Settings::new(),
    ] {
        assert_eq!(to_value(settings).unwrap(), json!({}));
    }
}

#[test]
fn a_discriminator_chooses_the_branch() {
    use discriminator_tag::types::Event;
    let event = |kind| {
        from_str(&json!({"event_kind": kind, "amount": "5", "market": "A"}).to_string()).unwrap()
    };
    assert!(matches!(event("funds.in"), Event::Transfer(_)));
    assert!(matches!(event("funds.out"), Event::Transfer(_)));
    assert!(matches!(event("Halt"), Event::Halt(_)));
}

#[test]
fn one_of_takes_the_branch_that_the_value_is_valid_for() {
    use oneof_overlap::types::Ticket;
    assert!(matches!(from_str(r#"{"size":1}"#), Ok(Ticket::Market(_))));
    assert!(matches!(
        from_str(r#"{"size":1,"price":"1","mode":"limit"}"#),
        Ok(Ticket::Limit(_))
    ));
    assert!(matches!(
        from_str(r#"{"size":1,"price":"1","mode":"stop"}"#),
        Ok(Ticket::Stop(_))
    ));
}

#[test]
fn every_listed_enum_value_has_a_variant_of_its_own() {
    use enum_value_collisions::types::{Interval, Sort, Test};
    fn distinct<T: for<'a> From<&'a str>>(values: &[&str]) -> bool {
        let all = values.iter().chain(&["unlisted"]);
        let variants = all.map(|value| std::mem::discriminant(&T::from(value)));
        variants.collect::<std::collections::HashSet<_>>().len() == values.len() + 1
    }
    assert!(distinct::<Interval>(&["1m", "1M", "15m", "1.5m"]));
    assert!(distinct::<Sort>(&[
        "time", "-time", "+time", "TIME", "_time", ""
    ]));
    assert!(distinct::<Test>(&[
        "<", "<=", ">", "==", "±", "a\"b", "a\\b", "{x}"
    ]));
}

#[test]
fn a_row_keeps_the_type_of_each_position() {
    use json_schema_2020::types::Level;
    let level: Level = from_str(r#"["1.5",3]"#).unwrap();
    assert_eq!((level.0.as_str(), level.1), ("1.5", 3));
    assert!(from_str::<Level>(r#"[3,"1.5"]"#).is_err());
}

#[test]
fn absent_and_null_stay_apart() {
    use nullable_vs_optional::types::{Amendment, Maybe};
    let mut amendment: Amendment = from_str(r#"{"expiry":null}"#).unwrap();
    assert_eq!((&amendment.label, &amendment.stop), (&None, &Maybe::Absent));
    amendment.stop = Maybe::Null;
    assert_eq!(
        to_value(amendment).unwrap(),
        json!({"expiry": null, "stop": null})
    );
}

#[test]
fn schemas_that_share_a_name_stay_four_types() {
    fn type_of<T: 'static>(_: &T) -> TypeId {
        TypeId::of::<T>()
    }
    let json = r#"{"state":"open","detail":{"filled":3},"code":7,"history":["new"]}"#;
    let order: type_name_collisions::types::Order = from_str(json).unwrap();
    assert_eq!(
        (order.state.as_str(), order.detail.filled, order.code),
        ("open", 3, 7)
    );
    assert_eq!(order.history, ["new"]);
    assert_ne!(type_of(&order.state), TypeId::of::<String>());
}

#[test]
fn yaml_merges_and_scalars() {
    use yaml_features::{ops::GetReplyError, types::Reply};
    let reply: Reply = from_str(r#"{"id":1,"answer":"no","day":"2020-01-02"}"#).unwrap();
    assert_eq!(
        (reply.id, format!("{:?}", reply.answer)),
        (1, "No".to_owned())
    );
    assert_eq!(format!("{:?}", GetReplyError::NotFound), "NotFound");
}

/// That none of them runs or warns is checked by this crate's doc tests and by `cargo doc`.
#[test]
fn descriptions_reach_the_documentation() {
    let ops = include_str!(concat!(env!("OUT_DIR"), "/doc_comments/ops/quotes.rs"));
    let types = include_str!(concat!(env!("OUT_DIR"), "/doc_comments/types/quote.rs"));
    for text in [
        "GET /quotes -> one quote",
        "spread = ask minus bid",
        "this does not compile",
        "{ \"bid\": ...",
    ] {
        assert!(ops.contains(text), "{text}");
    }
    assert!(types.contains("after a bare return") && types.contains("example.com/book"));
}
