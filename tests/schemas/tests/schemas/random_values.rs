//! Any value that is valid for a random schema survives the type made from it.

use fastrand::Rng;
use nexusgen_schemas::{CASES, DOCUMENT};
use serde_json::{Map, Value, json};

const TRIES_PER_CASE: usize = 40;

#[test]
fn valid_values_survive_a_round_trip() {
    let mut document: Value = serde_json::from_str(DOCUMENT).unwrap();
    let names = (0..CASES.len()).map(|case| format!("Case{case}"));
    document["properties"] = names
        .clone()
        .map(|name| {
            (
                name.clone(),
                json!({"$ref": format!("#/components/schemas/{name}")}),
            )
        })
        .collect();
    let validator = jsonschema::draft202012::new(&document).unwrap();
    let mut values = Values {
        document: &document,
        validator: &validator,
        rng: Rng::with_seed(7),
    };
    let constants = branch_constants(&document, &document);
    let (mut cases_with_values, mut failures) = (0, Vec::new());
    for (name, round_trip) in names.zip(CASES) {
        let valid: Vec<Value> = (0..TRIES_PER_CASE)
            .filter_map(|_| values.valid_for(&name))
            .collect();
        cases_with_values += usize::from(!valid.is_empty());
        let survives = |value: &Value, again: &str| {
            let mut again = again.parse().unwrap();
            remove_added(&mut again, value, &constants);
            jsonschema::is_valid(&json!({"const": value}), &again)
        };
        let failure = valid
            .iter()
            .find_map(|value| match round_trip(&value.to_string()) {
                Ok(again) if survives(value, &again) => None,
                outcome => Some(format!("{name}: {value} gave {outcome:?}")),
            });
        failures.extend(failure);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Some schemas, such as a `oneOf` of two equal branches, have no valid value.
    assert!(
        cases_with_values * 10 >= CASES.len() * 9,
        "only {cases_with_values} cases had a valid value"
    );
}

/// The constant properties of every branch of a union. One that identifies its branch is sent even
/// where the value that was read left it out.
fn branch_constants<'a>(document: &'a Value, schema: &'a Value) -> Vec<(&'a String, &'a Value)> {
    let keyword = |schema: &'a Value, name| target(document, schema).unwrap_or(schema).get(name);
    let branches = list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"]));
    let properties = branches.filter_map(|branch| keyword(branch, "properties")?.as_object());
    let own = (properties.flatten()).filter_map(|(name, it)| Some((name, keyword(it, "const")?)));
    let entries = schema.as_object().into_iter().flat_map(Map::values);
    let inner = (entries.chain(list(schema))).flat_map(|part| branch_constants(document, part));
    own.chain(inner).collect()
}

/// What `schema` refers to, if anything.
fn target<'a>(document: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = percent_encoding::percent_decode_str(&schema["$ref"].as_str()?[1..]);
    document.pointer(&pointer.decode_utf8_lossy())
}

/// Removes from `again` those of `constants` that `value` does not have in the same place.
fn remove_added(again: &mut Value, value: &Value, constants: &[(&String, &Value)]) {
    match again {
        Value::Object(properties) => properties.retain(|name, again| {
            remove_added(again, &value[name], constants);
            value.get(name).is_some() || !constants.contains(&(name, again))
        }),
        Value::Array(items) => (items.iter_mut().zip(list(value)))
            .for_each(|(again, value)| remove_added(again, value, constants)),
        _ => {}
    }
}

/// Makes values that are likely to be valid, with no property that their schema does not speak of.
struct Values<'a> {
    document: &'a Value,
    validator: &'a jsonschema::Validator,
    rng: Rng,
}

impl Values<'_> {
    fn valid_for(&mut self, component: &str) -> Option<Value> {
        let value = self.value(&self.document["components"]["schemas"][component], 8)?;
        self.validator
            .is_valid(&json!({component: value}))
            .then_some(value)
    }

    fn value(&mut self, schema: &Value, depth: u8) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        if let Some(target) = target(self.document, schema) {
            return self.value(target, depth);
        }
        if let Some(constant) = schema
            .get("const")
            .or_else(|| self.rng.choice(schema["enum"].as_array()?))
        {
            return Some(constant.clone());
        }
        let mut parts: Vec<&Value> = list(&schema["allOf"])
            .iter()
            .chain(schema.get("then"))
            .collect();
        parts.extend(self.rng.choice(list(&schema["oneOf"])));
        parts.extend(self.rng.choice(list(&schema["anyOf"])));
        let kind = self
            .rng
            .choice(list(&schema["type"]))
            .unwrap_or(&schema["type"])
            .as_str();
        let mut value = match (kind, parts.is_empty()) {
            (None, false) => json!({}),
            // A part alone in its place could be valid for another branch, which lacks its properties.
            (Some("null"), _) => return Some(Value::Null),
            _ => self.of_kind(kind, schema, depth)?,
        };
        for part in parts {
            match (&mut value, self.value(part, depth + 1)?) {
                (Value::Object(properties), Value::Object(more)) => properties.extend(more),
                (value, other) => *value = other,
            }
        }
        Some(value)
    }

    fn of_kind(&mut self, kind: Option<&str>, schema: &Value, depth: u8) -> Option<Value> {
        let samples = match (kind, schema["format"].as_str()) {
            (Some("object"), _) => return self.object(schema, depth),
            (Some("array"), _) => return self.array(schema, depth),
            (Some("boolean"), _) => json!([true, false]),
            (Some("integer"), _) if schema["maximum"] == u64::MAX => json!([0, u64::MAX]),
            // Beside `number`, which is an `f64`, `integer` adds nothing.
            (Some("integer"), _) if list(&schema["type"]).contains(&json!("number")) => {
                json!([0, -1, 7])
            }
            (Some("integer"), _) => json!([0, -1, 7, i64::MIN, i64::MAX]),
            (Some("number"), _) => json!([0, -2, 0.1, 1e-9, 123_456_789.125]),
            (Some(_), Some("uuid")) => json!(["6f9619ff-8b86-d011-b42d-00cf4fc964ff"]),
            (Some(_), Some("decimal")) => {
                json!(["-0.10", "123456789012345678901234567890.123456789"])
            }
            (Some(_), _) => json!(["", "id", "1", "a\"b\\\n", "가격"]),
            (None, _) => json!([null, 1, "a", [1.5, null], {"a": {"b": null}}]),
        };
        self.rng.choice(list(&samples)).cloned()
    }

    fn object(&mut self, schema: &Value, depth: u8) -> Option<Value> {
        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if list(&schema["required"])
                .iter()
                .any(|required| required == name)
            {
                properties.insert(name.clone(), self.value(property, depth)?);
            } else if self.rng.bool() {
                properties.extend(
                    self.value(property, depth)
                        .map(|value| (name.clone(), value)),
                );
            }
        }
        if let Some(other) = schema.get("additionalProperties") {
            properties.extend(
                self.value(other, depth)
                    .map(|value| ("other".to_owned(), value)),
            );
        }
        Some(properties.into())
    }

    fn array(&mut self, schema: &Value, depth: u8) -> Option<Value> {
        let rest = std::iter::repeat_n(&schema["items"], 2).filter(|items| **items != false);
        let schemas: Vec<&Value> = list(&schema["prefixItems"]).iter().chain(rest).collect();
        let length = self
            .rng
            .usize(schema["minItems"].as_u64().unwrap_or(0) as usize..=schemas.len());
        schemas[..length]
            .iter()
            .map(|item| self.value(item, depth))
            .collect()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
