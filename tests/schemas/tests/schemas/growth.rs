//! Documents that ask for work or output that grows with their square.
//!
//! Each is large enough that doing so would not finish.

use nexusgen::emit::{Layout, emit};
use serde_json::{Map, Value, json};

use crate::support::{components, reference};

const MANY: usize = 20_000;
const CHAIN: &str = "chain of references longer than the limit of 256";
const REPEATS: &str = "more often than the limit allows";

/// `count` entries, each named by `prefix` and its number.
fn entries(prefix: &str, count: usize, value: impl Fn(usize) -> Value) -> Map<String, Value> {
    (0..count)
        .map(|index| (format!("{prefix}{index}"), value(index)))
        .collect()
}

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

/// `base` as the schema `Base`, and many schemas that each `use` it.
fn users_of(base: Value, using: impl Fn(Value) -> Value) -> Map<String, Value> {
    let mut schemas = entries("S", MANY / 4, |_| using(reference("Base")));
    schemas.insert("Base".into(), base);
    schemas
}

#[test]
fn what_must_grow_with_its_square_is_refused() {
    let chain = |link: fn(Value) -> Value| {
        let mut schemas = entries("S", MANY, |index| {
            link(reference(format!("S{}", index + 1)))
        });
        schemas.insert(format!("S{MANY}"), json!({"type": "string"}));
        schemas
    };
    let heir = |base: Value| json!({"allOf": [base], "properties": {"own": {}}});
    let long = "x".repeat(10 * MANY);
    for (schemas, why) in [
        (chain(|next| next), CHAIN),
        (chain(heir), CHAIN),
        (chain(|next| json!({"items": next})), CHAIN),
        (chain(|next| json!({"oneOf": [next]})), CHAIN),
        (
            users_of(
                json!({"properties": entries("p", 2000, |_| json!({}))}),
                heir,
            ),
            REPEATS,
        ),
        (
            users_of(json!({"properties": {"a": {"description": long}}}), heir),
            REPEATS,
        ),
        (users_of(json!({"required": [long]}), heir), REPEATS),
        (
            users_of(
                json!({"enum": [long, "b"]}),
                |base| json!({"allOf": [base], "enum": ["b"]}),
            ),
            REPEATS,
        ),
        (
            entries(
                &long[..3_000],
                1,
                |_| json!({"allOf": list(100, |_| json!({}))}),
            ),
            "limit of 2048 bytes",
        ),
    ] {
        let (_, said) = components(&schemas.into());
        assert!(
            said.contains(why) && said.matches("error: ").count() == 1,
            "{said:.500}"
        );
    }
}

#[test]
fn what_need_not_is_generated() {
    let values = |from: usize| list(2 * MANY, |index| format!("v{}", from + index).into());
    let few = MANY / 4;
    let branch = |index| json!({"properties": {format!("p{index}"): {"type": "string"}}});
    let mut mapped = entries("S", few, branch);
    let name = |index| format!("S{index}");
    mapped.insert(
        "Any".into(),
        json!({
            "oneOf": list(few, |index| reference(name(index))),
            "discriminator": {"propertyName": "kind", "mapping": entries("k", few, |index| name(index).into())},
        }),
    );
    let required = json!({"required": values(0)});
    let or = |other: Value| move |base| json!({"oneOf": [base, other]});
    for schemas in [
        json!({"Both": {"allOf": [{"enum": values(0)}, {"enum": values(MANY)}]}}),
        json!({"Spelt": {"enum": values(0), "x-nexusgen-aliases": entries("v", MANY, |index| json!([name(index)]))}}),
        json!({"Wide": {"allOf": list(MANY, branch)}}),
        json!({"Either": {"oneOf": [required, required]}}),
        mapped.into(),
        users_of(json!({"enum": values(0)}), or(json!({"type": "null"}))).into(),
        users_of(
            json!({"properties": entries("p", few, |_| json!({}))}),
            or(branch(0)),
        )
        .into(),
        users_of(
            json!({"properties": entries("p", few, |_| json!({}))}),
            |base| json!({"properties": {"a": base}}),
        )
        .into(),
        users_of(
            json!({"oneOf": list(few, branch)}),
            |base| json!({"properties": {"a": base}}),
        )
        .into(),
    ] {
        let (api, said) = components(&schemas);
        assert_eq!(said, "");
        let written: usize = emit(&api, Layout::Crate)
            .iter()
            .map(|file| file.contents.len())
            .sum();
        assert!(written < 40 * schemas.to_string().len(), "{written}");
    }
}
