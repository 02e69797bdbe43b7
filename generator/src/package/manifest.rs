//! Merges and prints Cargo manifests.

use toml::{Table, Value};

/// Adds `extra` to `manifest`, table by table. Any other value in `extra` replaces the old one.
pub(super) fn merge(manifest: &mut Table, extra: &Table) {
    for (key, value) in extra {
        match (manifest.get_mut(key), value) {
            (Some(Value::Table(table)), Value::Table(extra)) => merge(table, extra),
            _ => drop(manifest.insert(key.clone(), value.clone())),
        }
    }
}

/// Prints a manifest as people write one: a section for each table, and a line for each dependency.
pub(super) fn print(manifest: &Table) -> String {
    let (mut plain, mut sections) = (String::new(), String::new());
    for (name, value) in manifest {
        match value {
            Value::Table(table) => sections += &format!("\n[{}]\n{}", key(name), lines(table)),
            Value::Array(tables) if tables.iter().all(Value::is_table) => {
                for table in tables.iter().filter_map(Value::as_table) {
                    sections += &format!("\n[[{}]]\n{}", key(name), lines(table));
                }
            }
            value => plain += &format!("{} = {value}\n", key(name)),
        }
    }
    plain + &sections
}

fn lines(table: &Table) -> String {
    table
        .iter()
        .map(|(name, value)| format!("{} = {value}\n", key(name)))
        .collect()
}

fn key(name: &str) -> String {
    toml_writer::ToTomlKey::to_toml_key(name)
}
