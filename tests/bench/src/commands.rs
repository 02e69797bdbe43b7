//! For benchmarks that run the `nexusgen` command.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

/// Builds the command with optimisations, and gives its path.
pub fn nexusgen() -> PathBuf {
    let output = Command::new(env!("CARGO"))
        .args([
            "build",
            "--release",
            "--quiet",
            "--message-format=json",
            "--manifest-path",
        ])
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../generator/Cargo.toml"))
        .stderr(Stdio::inherit())
        .output()
        .expect("Cargo runs");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut programs =
        messages.filter_map(|message| Some(message.ok()?["executable"].as_str()?.into()));
    programs.next().expect("the generator builds")
}

/// How long a command takes. Panics unless it exits with `status`.
pub fn time(command: &mut Command, status: i32) -> Duration {
    let start = Instant::now();
    let output = command.output().expect("the command runs");
    let elapsed = start.elapsed();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    elapsed
}

/// An OpenAPI document in JSON, with about 3 kB and one schema for each operation.
pub fn synthetic_document(operations: usize) -> String {
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    let reference = |number: usize| json!({"$ref": format!("#/components/schemas/Thing{number}")});
    for number in 0..operations {
        let docs =
            format!("Part of thing {number}, described at the length that a real document would.");
        let field = |kind: &str| json!({"type": kind, "description": docs});
        let properties = json!({
            "id": field("integer"),
            "name": field("string"),
            "active": field("boolean"),
            format!("score_{number}"): field("number"),
            "labels": {"type": "array", "items": field("string")},
            "state": {"type": "string", "enum": ["open", "closed", format!("stage_{number}")]},
            "parent": reference(number / 2),
        });
        schemas.insert(
            format!("Thing{number}"),
            json!({"type": "object", "required": ["id", "name"], "properties": properties}),
        );
        let content = json!({"application/json": {"schema": reference(number)}});
        let operation = json!({
            "operationId": format!("updateThing{number}"),
            "tags": [format!("group{}", number / 25)],
            "description": docs,
            "parameters": [
                {"name": "id", "in": "path", "required": true, "schema": field("integer")},
                {"name": "reason", "in": "query", "schema": field("string")},
            ],
            "requestBody": {"required": true, "content": content},
            "responses": {"200": {"description": docs, "content": content}, "404": {"description": docs}},
        });
        paths.insert(format!("/things{number}/{{id}}"), json!({"put": operation}));
    }
    let info = json!({"title": "Things", "version": "1.0.0"});
    format!(
        "{:#}",
        json!({"openapi": "3.1.0", "info": info, "paths": paths, "components": {"schemas": schemas}})
    )
}
