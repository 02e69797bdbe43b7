//! An operation's types keep their names and files, whatever else the document has.

use std::collections::BTreeMap;

use nexusgen::emit::{Layout, emit};
use nexusgen::settings::Settings;
use serde_json::{Value, json};

use crate::support::{components, lowered_with, reference};

/// The text of each file without its header, for a document with a like operation for each fruit.
fn files(fruits: &[&str], selected: &[&str]) -> BTreeMap<String, String> {
    let object =
        json!({"properties": {"after": {"type": "integer"}, "state": {"enum": ["a", "b"]}}});
    let content = |schema: &Value| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let query = |name, schema: &Value| json!({"name": name, "in": "query", "style": "deepObject", "schema": schema});
    let list = |name, values| json!({"name": name, "in": "query", "schema": {"enum": values}});
    let operation = |fruit: &&str| {
        let parameters = json!([
            query("picked", &object),
            query("stored", &reference("Crate/properties/span")),
            list("status", ["ripe", "raw"]),
            list("sortOrder", ["up", "down"]),
            {"$ref": "#/components/parameters/Window"},
        ]);
        let responses = json!({
            "200": content(&json!({"properties": {"rows": {"items": {"prefixItems": [{"type": "string"}]}}}})),
            "404": {"$ref": "#/components/responses/Missing"},
        });
        let get = json!({"operationId": format!("{fruit}List"), "parameters": parameters, "responses": responses});
        (format!("/{fruit}"), json!({"get": get}))
    };
    let components = json!({
        "schemas": {"Crate": {"properties": {"span": object}}},
        "parameters": {"Window": query("during", &object)},
        "responses": {"Missing": content(&json!({"properties": {"why": {"type": "string"}}}))},
    });
    let mut settings = Settings::default();
    settings.select.operations = selected.iter().map(|name| (*name).to_owned()).collect();
    let (api, said) = lowered_with(
        &components,
        &fruits.iter().map(operation).collect(),
        &settings,
    );
    assert_eq!(said, "");
    let files = emit(&api, Layout::Crate).into_iter();
    let items = |text: &str| text.split_once("\n\n").unwrap().1.to_owned();
    files
        .map(|file| (file.path, items(&file.contents)))
        .collect()
}

#[test]
fn another_operation_changes_no_name_and_no_file() {
    let alone = files(&["pears"], &[]);
    for name in [
        "PearsListPicked",
        "PearsListStatus",
        "CrateSpan",
        "WindowDuring",
        "MissingResponse",
    ] {
        assert!(
            alone["ops/pears.rs"].contains(&format!("types::{name}")),
            "{name}"
        );
    }
    assert!(alone["types/pears.rs"].contains("pub type PearsListSortOrder = SortOrder;"));
    for other in [
        files(&["apples", "pears"], &[]),
        files(&["apples", "pears"], &["pearsList"]),
    ] {
        for path in [
            "ops/pears.rs",
            "types/pears.rs",
            "types/missing.rs",
            "types/window.rs",
            "types/sort.rs",
        ] {
            assert_eq!(other[path], alone[path], "{path}");
        }
    }
}

#[test]
fn an_heir_takes_no_name_from_its_parent() {
    let (api, _) = components(&json!({
        "Heir": {"allOf": [reference("Parent")], "properties": {"kind": {"enum": ["a", "b"]}}},
        "Parent": {"properties": {"kind": {"enum": ["a", "b", "c"]}, "more": {"properties": {"a": {}}}}},
    }));
    assert_eq!(
        crate::support::names(&api),
        "Heir HeirKind Parent ParentKind ParentMore"
    );
}

#[test]
fn a_file_hides_neither_a_type_nor_the_users_crate() {
    let object = json!({"properties": {"on": {"type": "string", "format": "date"}}});
    let schemas = json!({"TimeSpan": object, "U64Pair": object, "Con": object, "TypeOf": object, "Order": object});
    let mut settings = Settings::default();
    settings
        .types
        .formats
        .insert("date".into(), "time::Date".into());
    let (api, _) = lowered_with(&json!({"schemas": schemas}), &json!({}), &settings);
    let files = emit(&api, Layout::Crate);
    let names: Vec<_> = files
        .iter()
        .filter_map(|file| file.path.strip_prefix("types/"))
        .collect();
    assert_eq!(
        names.join(" "),
        "con_types.rs mod.rs order.rs time_types.rs type_types.rs u64_types.rs"
    );
}
