//! Compares an example with what came back from its type.

use serde_json::{Value, json};

use crate::examples::Example;

/// Whether `again` is the whole example. It may lack only properties that the schema does not declare.
pub fn survived(document: &Value, example: &Example, again: &Value) -> Result<bool, String> {
    let schema = document.pointer(example.schema.as_str());
    compare(
        document,
        schema.into_iter().collect(),
        &example.value,
        again,
    )
}

fn compare<'a>(
    document: &'a Value,
    schemas: Vec<&'a Value>,
    sent: &Value,
    again: &Value,
) -> Result<bool, String> {
    let schemas = with_all_they_combine(document, schemas);
    let mut is_whole = true;
    match (sent, again) {
        (Value::Object(sent), Value::Object(again))
            if again.keys().all(|name| sent.contains_key(name)) =>
        {
            for (name, value) in sent {
                let declares = |schema: &&'a Value| {
                    let other = schema
                        .get("additionalProperties")
                        .filter(|other| **other != false);
                    schema["properties"].get(name).or(other)
                };
                let declared: Vec<&Value> = schemas.iter().filter_map(declares).collect();
                is_whole &= match again.get(name) {
                    Some(again) => compare(document, declared, value, again)
                        .map_err(|why| format!("{name}: {why}"))?,
                    None if declared.is_empty() => false,
                    None => return Err(format!("`{name}` was lost")),
                };
            }
        }
        (Value::Array(sent), Value::Array(again)) if sent.len() == again.len() => {
            for (index, (sent, again)) in sent.iter().zip(again).enumerate() {
                let items = schemas
                    .iter()
                    .filter_map(|schema| schema["prefixItems"].get(index).or(schema.get("items")));
                is_whole &= compare(document, items.collect(), sent, again)?;
            }
        }
        // `const` compares numbers by value.
        _ if jsonschema::is_valid(&json!({"const": sent}), again) => {}
        _ => return Err(format!("{sent} became {again}")),
    }
    Ok(is_whole)
}

fn with_all_they_combine<'a>(document: &'a Value, mut waiting: Vec<&'a Value>) -> Vec<&'a Value> {
    let mut found: Vec<&Value> = Vec::new();
    while let Some(schema) = waiting.pop() {
        if !found.iter().any(|known| std::ptr::eq(*known, schema)) {
            found.push(schema);
            waiting.extend(
                schema["$ref"]
                    .as_str()
                    .and_then(|reference| document.pointer(reference.strip_prefix('#')?)),
            );
            waiting.extend(
                ["allOf", "anyOf", "oneOf"]
                    .iter()
                    .filter_map(|list| schema[list].as_array())
                    .flatten(),
            );
        }
    }
    found
}
