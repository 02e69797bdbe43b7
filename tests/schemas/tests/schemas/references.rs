//! `$id` and `$anchor` are scoped as JSON Schema says.

use serde_json::json;

use crate::support::components;

#[test]
fn a_reference_is_resolved_against_the_nearest_id() {
    let (v1, v2) = ("https://a.example/v1/packet", "https://a.example/v2/packet");
    for (id, reference, want) in [
        (Some(v1), "seed", Some("Old")),
        (Some(v2), "seed", Some("New")),
        (Some(v2), "../v1/seed", Some("Old")),
        (Some(v1), "/v2/seed", Some("New")),
        (Some(v1), "https://a.example/v2/seed", Some("New")),
        (Some(v2), "seed#part", Some("NewPart")),
        (Some(v2), "../v1/seed#part", Some("OldPart")),
        (Some(v2), "seed#/$defs/NewPart", Some("NewPart")),
        (Some(v2), "husks/dry", Some("Husk")),
        (Some(v2), "#part", Some("Own")),
        (Some(v2), "#/$defs/Own", Some("Own")),
        (Some(v2), "#/components/schemas/Old", Some("Old")),
        (Some("urn:example:packet"), "#part", Some("Own")),
        (None, "#part", Some("Own")),
        (None, "dry", Some("Husk")),
        (Some("https://a.example/v3/packet"), "seed", None),
        (Some(v1), "dry", None),
        (Some(v2), "#only-old", None),
        (None, "#only-old", None),
        (None, "seed", None),
    ] {
        let part = json!({"$anchor": "part", "type": "string"});
        let (api, said) = components(&json!({
            "Decoy": {"examples": [{"$id": "https://a.example/v2/seed"}]},
            "Old": {
                "$id": "https://a.example/v1/seed",
                "$defs": {"OldPart": part, "Other": {"$anchor": "only-old"}},
            },
            "New": {
                "$id": "https://a.example/v2/seed#",
                "$defs": {"NewPart": part, "Husk": {"$id": "husks/dry"}},
            },
            "Packet": {"$id": id, "properties": {"seed": {"$ref": reference}}, "$defs": {"Own": part}},
        }));
        let (_, packet) = api
            .types
            .used()
            .find(|(_, ty)| ty.name == "Packet")
            .unwrap();
        let target = packet.shape.members()[0].definition();
        assert_eq!(
            (
                target.map(|id| api.types[id].name.as_str()),
                said.contains("error")
            ),
            (want, want.is_none()),
            "{reference} in {id:?}: {said}"
        );
    }
}

#[test]
fn properties_that_refer_to_themselves_are_an_error() {
    let (_, said) =
        components(&json!({"A": {"properties": {"$ref": "#/components/schemas/A/properties"}}}));
    assert!(said.contains("leads only to other references"), "{said}");
}

#[test]
fn a_dynamic_reference_has_a_type_only_if_nothing_can_take_its_place() {
    let page = json!({
        "$id": "page",
        "properties": {"item": {"$dynamicRef": "#item"}},
        "$defs": {"Item": {"$dynamicAnchor": "item", "properties": {"id": {"type": "string"}}}},
    });
    let pear = json!({"$dynamicAnchor": "item", "properties": {"kind": {"type": "string"}}});
    let pears = json!({"$id": "pears", "$ref": "page", "$defs": {"Pear": pear}});
    for (schemas, is_loose) in [
        (json!({"Page": page}), false),
        (json!({"Page": page, "Pears": pears}), true),
    ] {
        let (api, said) = components(&schemas);
        let (_, page) = api.types.used().find(|(_, it)| it.name == "Page").unwrap();
        let is_any = page
            .shape
            .members()
            .into_iter()
            .all(|ty| *ty == nexusgen::ir::types::Type::Any);
        assert_eq!(
            (is_any, said.contains("`$dynamicAnchor`")),
            (is_loose, is_loose),
            "{said}"
        );
    }
}
