//! A document with ten renamed copies of another's paths and components.

use serde_json::{Map, Value};

use crate::Result;

pub fn write(from: &str, to: &str) -> Result {
    let mut document: Value = serde_yaml::from_str(&std::fs::read_to_string(from)?)?;
    copy_entries(&mut document["paths"], |path, suffix| {
        format!("/{suffix}{path}")
    });
    for (kind, section) in document["components"].as_object_mut().into_iter().flatten() {
        if kind != "securitySchemes" {
            copy_entries(section, |name, suffix| format!("{name}{suffix}"));
        }
    }
    Ok(std::fs::write(
        to,
        serde_json::to_string_pretty(&document)?,
    )?)
}

fn copy_entries(section: &mut Value, key: fn(&str, &str) -> String) {
    let mut copies = Map::new();
    for suffix in (0..10).map(|copy| format!("Copy{copy}")) {
        for (name, entry) in section.as_object().into_iter().flatten() {
            let mut entry = entry.clone();
            rename(&mut entry, &suffix);
            copies.insert(key(name, &suffix), entry);
        }
    }
    *section = copies.into();
}

fn rename(value: &mut Value, suffix: &str) {
    match value {
        Value::String(text) if text.starts_with("#/components/") => {
            let end_of_name = text
                .match_indices('/')
                .nth(3)
                .map_or(text.len(), |(at, _)| at);
            text.insert_str(end_of_name, suffix);
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, suffix)),
        Value::Object(members) => {
            if let Some(Value::String(id)) = members.get_mut("operationId") {
                id.push_str(suffix);
            }
            members
                .values_mut()
                .for_each(|member| rename(member, suffix));
        }
        _ => {}
    }
}
