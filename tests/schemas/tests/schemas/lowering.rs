//! What schemas become, and what is said about those that are flawed.

use nexusgen::Diagnostics;
use nexusgen::emit::types::Printer;
use nexusgen::emit::{Layout, emit};
use nexusgen::ir::types::Shape;
use nexusgen::load::Document;
use nexusgen::lower::lower;
use nexusgen::settings::Settings;
use serde_json::{Map, Value, json};

use crate::support::{components, lowered, names, reference, returning};

#[test]
fn keywords_shape_the_type() {
    let object = reference("Object");
    for (schema, want) in [
        (json!({"type": "integer", "minimum": 0}), "i64"),
        (
            json!({"type": "integer", "format": "uint8", "maximum": 255}),
            "u8",
        ),
        (
            json!({"type": "integer", "format": "int32", "maximum": u32::MAX}),
            "i64",
        ),
        (json!({"type": "integer", "maximum": i64::MAX}), "i64"),
        (
            json!({"type": "integer", "minimum": 0, "maximum": u64::MAX}),
            "u64",
        ),
        (
            json!({"type": "integer", "minimum": -1, "maximum": u64::MAX}),
            "i128",
        ),
        (json!({"type": "integer", "maximum": f64::MAX}), "i64"),
        (json!({"type": "number", "format": "float"}), "f64"),
        (
            json!({"type": ["string", "number"], "format": "decimal"}),
            "types::DecimalString",
        ),
        (json!({"type": "number", "format": "int64"}), "i64"),
        (json!({"format": "uuid"}), "types::Uuid"),
        (
            json!({"type": "string", "contentMediaType": "image/png"}),
            "types::File",
        ),
        (
            json!({"type": "string", "contentMediaType": "image/png", "contentEncoding": "base64"}),
            "String",
        ),
        (
            json!({"type": "string", "nullable": true}),
            "Option<String>",
        ),
        (json!({"const": null}), "()"),
        (json!({"items": {"type": "boolean"}}), "Vec<bool>"),
        (
            json!({"type": "object"}),
            "types::BTreeMap<String,types::JsonValue>",
        ),
        (json!({"not": {"type": "string"}}), "types::JsonValue"),
        (
            json!({"allOf": [object], "nullable": true}),
            "Option<types::Object>",
        ),
        (
            json!({"allOf": [{"type": "object"}, object, {"description": "d"}]}),
            "types::Object",
        ),
        (
            json!({"anyOf": [object, {"nullable": true}]}),
            "Option<types::Object>",
        ),
        (json!({"allOf": [object, reference("Heir")]}), "types::Heir"),
        (
            json!({"allOf": [object], "required": ["a"]}),
            "types::HolderValue",
        ),
        (
            json!({"allOf": [{"type": "number"}, {"type": "integer"}]}),
            "i64",
        ),
        (
            json!({"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]}),
            "String",
        ),
        (
            json!({"$ref": "#/$defs/Own", "$defs": {"Own": {"enum": ["a"]}}}),
            "types::Own",
        ),
    ] {
        let (api, said) = components(&json!({
            "Holder": {"properties": {"value": schema}},
            "Object": {"properties": {"a": {}}},
            "Heir": {"allOf": [object], "properties": {"b": {}}},
        }));
        let (_, holder) = api
            .types
            .used()
            .find(|(_, definition)| definition.name == "Holder")
            .unwrap();
        let got = Printer::new(&api.types)
            .outside(holder.shape.members()[0])
            .to_string()
            .replace(' ', "");
        assert_eq!((got.as_str(), said.as_str()), (want, ""), "{schema}");
    }
}

#[test]
fn in_3_0_a_type_beside_a_reference_is_ignored() {
    let text = "
        openapi: 3.0.3
        info: {title: T, version: '1'}
        components:
          schemas:
            Book: {required: [200], properties: {200: {$ref: '#/components/schemas/Book', type: string}}}";
    let api = lower(
        &Document::parse("api.yaml", text).unwrap(),
        &Settings::default(),
        &mut Diagnostics::default(),
    );
    let (id, book) = api.types.used().next().unwrap();
    let Shape::Struct(book) = &book.shape else {
        panic!("{book:?}")
    };
    assert_eq!(
        (book.fields[0].ty.definition(), book.fields[0].required),
        (Some(id), true)
    );
}

#[test]
fn every_flaw_is_reported_with_its_pointer() {
    let (_, said) = components(&json!({
        "Order": {
            "description": null,
            "properties": {
                "id": {"type": "string", "required": true},
                "size": {"type": "int"},
                "side": "string",
                "leg": reference("Ordr"),
                "file": {"$ref": null},
                "flag": {"type": "string", "enum": ["on", true]},
                "clash": {"allOf": [{"type": "string"}, {"type": "boolean"}]},
                "name": {"type": "string", "x-nexusgen-aliases": ["id"]},
            },
        },
        "Loop": reference("Loop"),
        "Event": {"oneOf": [reference("Order")], "discriminator": {"propertyName": "id", "mapping": {"a": "Gone"}}},
    }));
    insta::assert_snapshot!(said);
}

#[test]
fn a_rename_or_mapping_that_does_nothing_is_an_error() {
    let mut settings = Settings::default();
    let pairs = |pairs: &[(&str, &str)]| {
        pairs
            .iter()
            .map(|(a, b)| ((*a).to_owned(), (*b).to_owned()))
            .collect()
    };
    settings.rename.schemas = pairs(&[("Order", "Same"), ("Fill", "Same"), ("Fil", "Other")]);
    settings.types.schemas = pairs(&[("Nothing", "u8")]);
    settings.types.formats = pairs(&[("datetime", "u8")]);
    let schemas = json!({"Order": {"type": "string", "format": "date-time"}, "Fill": {}});
    insta::assert_snapshot!(lowered(&schemas, &json!({}), &settings).1);
}

#[test]
fn selecting_operations_prunes_the_schemas_that_they_do_not_use() {
    let schemas = json!({
        "Order": {"properties": {"fill": reference("Fill"), "state": {"enum": ["a", "b"]}}},
        "Fill": {"properties": {"id": {}}},
        "OrderState": reference("Gone"),
    });
    let paths = json!({"/a": returning("a", &reference("Order")), "/b": returning("b", &reference("OrderState"))});
    let mut settings = Settings::default();
    settings.select.operations = vec!["a".to_owned()];
    let (api, said) = lowered(&schemas, &paths, &settings);
    assert_eq!(
        (names(&api).as_str(), said.as_str()),
        ("Fill Order OrderStateKind", "")
    );
}

#[test]
fn equal_bodies_are_each_their_own_operations_type() {
    let body = json!({"properties": {"ok": {"type": "boolean"}}});
    let (api, _) = lowered(
        &json!({}),
        &json!({"/a": returning("a", &body), "/b": returning("b", &body)}),
        &Settings::default(),
    );
    assert_eq!(names(&api), "AResponse BResponse");
    assert_eq!(
        api.types
            .used()
            .filter(|(_, definition)| matches!(definition.shape, Shape::Struct(_)))
            .count(),
        2
    );
}

#[test]
fn the_parts_of_a_schema_called_self_have_camel_case_names() {
    let (api, _) =
        components(&json!({"Self": {"properties": {"link": {"properties": {"a": {}}}}}}));
    assert_eq!(names(&api), "SelfLink Self_");
}

#[test]
fn long_chains_and_multiplying_branches_end() {
    let chain = |length: usize, link: fn(Value) -> Value| -> Map<String, Value> {
        let links = (0..length).map(|index| {
            (
                format!("S{index}"),
                link(reference(format!("S{}", index + 1))),
            )
        });
        links
            .chain([(format!("S{length}"), json!({"properties": {"end": {}}}))])
            .collect()
    };
    let union = |index| json!({"oneOf": [{"properties": {format!("a{index}"): {}}}, {"properties": {format!("b{index}"): {}}}]});
    let product = Map::from_iter([(
        "Product".to_owned(),
        json!({"allOf": (0..14).map(union).collect::<Vec<_>>()}),
    )]);
    for (schemas, falls_back) in [
        (
            chain(
                500,
                |next| json!({"required": ["next"], "properties": {"next": next}}),
            ),
            false,
        ),
        (
            chain(300, |next| json!({"oneOf": [next, {"type": "string"}]})),
            false,
        ),
        (chain(100, |next| json!({"allOf": [next, next]})), false),
        (
            chain(
                100,
                |next| json!({"properties": {"next": {"allOf": [next], "required": ["next"]}}}),
            ),
            true,
        ),
        (product, true),
    ] {
        let (api, said) = components(&schemas.into());
        assert!(
            !said.contains("error") && said.contains("loose JSON") == falls_back,
            "{said}"
        );
        assert!(
            emit(&api, Layout::Crate)
                .iter()
                .any(|file| file.path == "types/mod.rs")
        );
    }
}
