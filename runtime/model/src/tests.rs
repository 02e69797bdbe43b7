use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::codec::{Codec, With};
use super::{
    self as model, AsNumber, AsString, Decimal, DecimalString, JsonValue, Maybe, Present, Secret,
    Uuid,
};

#[derive(Debug, PartialEq)]
enum Side {
    Buy,
    Sell,
    Unknown(String),
}
model::strings! { Side { Buy: "Buy" | "buy", Sell: "Sell", ..Unknown } }

#[derive(Debug, PartialEq)]
enum Code {
    Low,
    Unknown(i64),
}
model::integers! { Code { Low: -1, ..Unknown } }

#[derive(Debug, PartialEq)]
struct Order {
    market: String,
    price: Option<Decimal>,
    stop: Maybe<Decimal>,
    side: Option<Side>,
    info: Option<JsonValue>,
}
model::object! {
    Order {
        market: required "market_id" | "symbol",
        price: nullable "price" as AsString,
        stop: optional "stop" as AsNumber,
        side: optional "side",
        info: optional "info" as Present,
    }
}

#[derive(Debug, PartialEq)]
struct Labels {
    code: Option<Code>,
    others: BTreeMap<String, Vec<Decimal>>,
}
model::object! { Labels { code: optional "code", ..others as AsNumber } }

#[derive(Debug, PartialEq)]
struct Level(Decimal, Option<i64>, Vec<bool>);
model::row! { Level { 0: required as AsNumber, 1: optional, 2: rest, } }

#[derive(Debug, PartialEq)]
struct Price(Decimal);
model::newtype! { Price(Decimal) as AsString }

#[derive(Debug, PartialEq)]
struct Small {
    market: String,
}
model::object! { Small { market: required "market_id", } }

#[derive(Debug, PartialEq)]
enum Event {
    Order(Order),
    Small(Small),
    Unknown(JsonValue),
}
model::union! { Event by "kind" else Unknown { Order: "new" | "old", Small: "small" + ("kind", "small"), } }

#[derive(Debug, PartialEq)]
enum Tree {
    Small(Small),
    Order(Order),
    Left(Vec<Tree>),
    Right(Vec<Tree>),
}
model::union! { Tree { Small, Order, Left, Right, } }

fn again<T: Serialize + DeserializeOwned>(json: &str) -> String {
    serde_json::to_string(&serde_json::from_str::<T>(json).unwrap()).unwrap()
}

fn failure<T: DeserializeOwned + Debug>(json: &str) -> String {
    let error =
        serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json))
            .unwrap_err();
    error
        .to_string()
        .split(" at line")
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn values_come_back_as_they_went() {
    for json in [
        r#"{"market_id":"a","price":null}"#,
        r#"{"market_id":"a","price":"1.2300","stop":null,"side":"Short","info":null}"#,
        r#"{"market_id":"\n","price":"79228162514264337593543950335","stop":0.1234567890123456789012345678}"#,
    ] {
        assert_eq!(again::<Order>(json), json);
    }
    for json in [r#"{"code":-1,"a":[1,2.5,0.00000001]}"#, r#"{"code":7}"#] {
        assert_eq!(again::<Labels>(json), json);
    }
    for json in ["[1.5]", "[1.50,2]", "[1,2,true,false]"] {
        assert_eq!(again::<Level>(json), json);
    }
}

#[test]
fn other_spellings_are_read_and_the_documents_own_wins() {
    for json in [
        r#"{"symbol":"a","side":"buy","new":[1]}"#,
        r#"{"symbol":"b","market_id":"a","side":"Buy"}"#,
        r#"{"market_id":"a","symbol":"b","side":"Buy","price":null}"#,
    ] {
        assert_eq!(
            again::<Order>(json),
            r#"{"market_id":"a","price":null,"side":"Buy"}"#
        );
    }
}

#[test]
fn decimals_are_exact_or_refused() {
    for (json, want) in [
        ("123456789012345678.9", Some("123456789012345678.9")),
        ("-99999999999999999.9", Some("-99999999999999999.9")),
        ("999999999999999999", Some("999999999999999999")),
        (r#""-0.0500""#, Some("-0.0500")),
        (r#""1.2.3""#, None),
        (r#"".""#, None),
        (r#""-""#, None),
        ("1e-7", Some("0.0000001")),
        ("-1.25E+3", Some("-1250")),
        ("0e99", Some("0")),
        (
            "1.2345678901234567e-20",
            Some("0.0000000000000000000123456789"),
        ),
        ("5e-324", Some("0.0000000000000000000000000000")),
        (r#""-0""#, Some("0")),
        (r#""\u0031.5e1""#, Some("15")),
        (r#""1.000000000000000000000000000000""#, Some("1")),
        (r#""0.00000000000000000000000000001""#, None),
        (r#""123456789012345678.000000000000000001""#, None),
        ("1e29", None),
        (r#""""#, None),
        (r#""NaN""#, None),
        ("true", None),
        ("null", None),
    ] {
        let got = serde_json::from_str::<Price>(json)
            .ok()
            .map(|price| price.to_string());
        assert_eq!(got.as_deref(), want, "{json}");
    }
}

#[test]
fn short_and_long_decimals_are_read_as_the_library_reads_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let alphabet = rng.choice(["0123456789.", "0000.", "99999999.-"]).unwrap();
        let digits =
            (0..rng.usize(1..23)).map(|_| char::from(rng.choice(alphabet.bytes()).unwrap()));
        let digits = String::from_iter(digits);
        let text = format!("{}{digits}", rng.choice(["", "-"]).unwrap());
        let got = serde_json::from_str::<Price>(&format!("{text:?}")).ok();
        let want = Decimal::from_str_exact(&text).ok();
        assert_eq!(
            got.map(|price| price.to_string()),
            want.map(|it| it.to_string()),
            "{text}"
        );
    }
}

#[test]
fn a_decimal_string_keeps_any_number_of_digits() {
    let json = r#""123456789012345678.000000000000000001""#;
    assert_eq!(again::<DecimalString>(json), json);
    assert_eq!(
        serde_json::from_str::<DecimalString>(json)
            .unwrap()
            .to_decimal(),
        None
    );
    assert_eq!(
        DecimalString::from("1.50").to_decimal(),
        Some(Decimal::new(15, 1))
    );
}

#[test]
fn types_work_inside_a_users_own_serde_types() {
    #[derive(Deserialize)]
    #[serde(tag = "type")]
    enum Frame {
        Book { level: Level, tree: Tree },
    }
    let json = r#"{"level":[0.1],"tree":[],"type":"Book"}"#;
    let from_value = serde_json::from_value(json.parse().unwrap());
    for frame in [
        serde_json::from_str(json),
        serde_json::from_reader(json.as_bytes()),
        from_value,
    ] {
        let Frame::Book { level, tree } = frame.unwrap();
        assert_eq!(
            (level.0, tree),
            (Decimal::new(1, 1), Tree::Left(Vec::new()))
        );
    }
}

#[test]
fn errors_name_the_field() {
    assert_eq!(
        failure::<Vec<Order>>("[{}]"),
        "[0]: missing field `market_id`"
    );
    assert_eq!(failure::<Level>("[]"), "missing item `0`");
    assert_eq!(
        failure::<Order>(r#"{"price":"x"}"#),
        "price: expected a decimal of at most 29 digits, 28 of them after the point"
    );
    assert_eq!(
        failure::<Vec<Event>>(r#"[{"kind":"new","side":1}]"#),
        "[0]: side: invalid type: integer `1`, expected a string"
    );
    assert!(
        failure::<Tree>("{}")
            .starts_with("no variant fits (Small: missing field `market_id`; Order: ")
    );
}

#[test]
fn a_tag_chooses_the_branch() {
    let read = |json| serde_json::from_str::<Event>(json).unwrap();
    assert!(matches!(
        read(r#"{"market_id":"a","kind":"old"}"#),
        Event::Order(_)
    ));
    for json in [
        r#"{"kind":"small","market_id":"a"}"#,
        r#"{"kind":"later","n":1}"#,
    ] {
        assert_eq!(again::<Event>(json), json);
    }
}

#[test]
fn without_a_tag_the_branch_that_loses_least_wins() {
    let read = |json| serde_json::from_str::<Tree>(json).unwrap();
    assert!(matches!(
        read(r#"{"market_id":"a","new":1}"#),
        Tree::Small(_)
    ));
    assert!(matches!(
        read(r#"{"market_id":"a","price":"1","new":1}"#),
        Tree::Order(_)
    ));
}

#[test]
fn a_hostile_value_fails_in_bounded_time_and_stack() {
    for depth in [60, 100_000] {
        let json = format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
        assert_eq!(failure::<Tree>(&json), "the value is nested too deeply");
    }
    assert_eq!(again::<Tree>("[[]]"), "[[]]");
}

#[test]
fn an_ambiguous_value_is_not_written() {
    let others = BTreeMap::from([("code".to_owned(), Vec::new())]);
    let twice = serde_json::to_string(&Labels {
        code: Some(Code::Low),
        others,
    });
    assert_eq!(
        twice.unwrap_err().to_string(),
        "`code` has a field of its own: set that instead"
    );
    let gap = serde_json::to_string(&Level(Decimal::ONE, None, vec![true]));
    assert_eq!(
        gap.unwrap_err().to_string(),
        "an item is set after one that is not"
    );
}

#[test]
fn a_secret_shows_in_neither_debug_nor_errors() {
    assert_eq!(format!("{:?}", Secret::from("hunter2")), "Secret(..)");
    assert_eq!(again::<Secret>(r#""hunter2""#), r#""hunter2""#);
    assert_eq!(failure::<Secret>("123456"), "expected a string");
}

#[test]
fn a_float_that_json_cannot_hold_is_not_written_as_null() {
    struct Ratio(f64);
    model::newtype! { Ratio(f64) }
    let error = serde_json::to_string(&Ratio(f64::NAN)).unwrap_err();
    assert_eq!(error.to_string(), "JSON has no number NaN");
}

/// What `json` is written as once it has been read as a field of type `T`.
fn field<T>(json: &str) -> Option<String>
where
    (): Codec<T>,
{
    let value: T = <()>::read(&mut serde_json::Deserializer::from_str(json)).ok()?;
    serde_json::to_string(&With::<(), T>::new(&value)).ok()
}

#[test]
fn a_value_is_read_if_it_has_one_meaning() {
    type Read = fn(&str) -> Option<String>;
    let most = u128::MAX.to_string();
    let rows: &[(Read, &str, Option<&str>)] = &[
        (field::<i64>, "-2.0", Some("-2")),
        (field::<i64>, "1.7e12", Some("1700000000000")),
        (
            field::<i64>,
            r#""9007199254740993""#,
            Some("9007199254740993"),
        ),
        (field::<i64>, r#""2.00""#, Some("2")),
        (field::<i64>, "9007199254740993.0", None),
        (field::<i64>, "4503599627370496.5", None),
        (field::<i64>, r#""2.5""#, None),
        (field::<i64>, r#""""#, None),
        (field::<i64>, "null", None),
        (field::<i64>, "true", None),
        (field::<u8>, "256", None),
        (field::<u8>, "-1.0", None),
        (field::<u128>, &most, Some(&most)),
        (field::<i128>, r#""-5""#, Some("-5")),
        (field::<i128>, "2.5", None),
        (field::<f64>, r#""1.5""#, Some("1.5")),
        (field::<f64>, r#""NaN""#, None),
        (field::<f64>, "-0.0", Some("0.0")),
        (field::<bool>, r#""false""#, Some("false")),
        (field::<bool>, "1", None),
        (field::<Code>, r#""-1""#, Some("-1")),
        (field::<String>, "1", None),
        (field::<Option<String>>, r#""""#, Some(r#""""#)),
        (field::<Option<i64>>, r#""""#, Some("null")),
        (field::<Option<bool>>, r#""""#, Some("null")),
        (field::<Option<DecimalString>>, r#""""#, Some("null")),
        (field::<Maybe<Uuid>>, r#""""#, Some("null")),
        (field::<Option<Uuid>>, r#""x""#, None),
        (
            field::<Vec<Vec<i32>>>,
            r#"[null,["1",2.0]]"#,
            Some("[[],[1,2]]"),
        ),
        (field::<Vec<i32>>, "[null]", None),
        (
            field::<BTreeMap<String, Vec<Small>>>,
            r#"{"a":null}"#,
            Some(r#"{"a":[]}"#),
        ),
        (field::<BTreeMap<String, i32>>, "null", Some("{}")),
    ];
    for (read, json, want) in rows {
        assert_eq!(read(json).as_deref(), *want, "{json}");
    }
}

#[test]
fn a_branch_that_takes_a_value_as_it_is_beats_one_that_bends_it() {
    #[derive(Debug, PartialEq)]
    enum Id {
        Integer(i64),
        Bool(bool),
        Float(f64),
        Text(String),
    }
    model::union! { Id { Integer, Bool, Float, Text, } }
    for json in [r#""5""#, r#""true""#, "5.0", "5", "true"] {
        assert_eq!(again::<Id>(json), json);
    }
}

#[test]
fn zero_is_written_without_a_sign() {
    fn text(value: impl Serialize) -> String {
        serde_json::to_string(&value).unwrap()
    }
    let (zero, cents) = (-Decimal::ZERO, -Decimal::new(0, 2));
    assert_eq!(zero.to_string(), "-0");
    assert_eq!(
        text(With::<AsString, _>::new(&vec![zero, cents])),
        r#"["0","0.00"]"#
    );
    assert_eq!(
        text(With::<AsNumber, _>::new(&vec![zero, cents])),
        "[0,0.00]"
    );
    assert_eq!(DecimalString::from(zero).as_str(), "0");
    let given = ["-0.0", "-0.01", "-10"].map(DecimalString::from);
    assert_eq!(text(given), r#"["0.0","-0.01","-10"]"#);
}
