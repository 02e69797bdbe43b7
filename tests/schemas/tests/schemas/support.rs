//! Makes small documents and lowers them.

use nexusgen::Diagnostics;
use nexusgen::ir::Api;
use nexusgen::load::Document;
use nexusgen::lower::lower;
use nexusgen::settings::Settings;
use serde_json::{Value, json};

pub fn lowered(schemas: &Value, paths: &Value, settings: &Settings) -> (Api, String) {
    lowered_with(&json!({"schemas": schemas}), paths, settings)
}

pub fn lowered_with(components: &Value, paths: &Value, settings: &Settings) -> (Api, String) {
    let info = json!({"title": "T", "version": "1"});
    let tree = json!({"openapi": "3.1.0", "info": info, "paths": paths, "components": components});
    let mut diagnostics = Diagnostics::default();
    let api = lower(
        &Document::parse("api.json", &tree.to_string()).unwrap(),
        settings,
        &mut diagnostics,
    );
    (api, diagnostics.to_string())
}

pub fn components(schemas: &Value) -> (Api, String) {
    lowered(schemas, &json!({}), &Settings::default())
}

pub fn names(api: &Api) -> String {
    let mut names: Vec<&str> = api
        .types
        .used()
        .map(|(_, definition)| definition.name.as_str())
        .collect();
    names.sort_unstable();
    names.join(" ")
}

pub fn reference(name: impl std::fmt::Display) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

pub fn returning(id: &str, schema: &Value) -> Value {
    let reply = json!({"description": "", "content": {"application/json": {"schema": schema}}});
    json!({"get": {"operationId": id, "responses": {"200": reply}}})
}
