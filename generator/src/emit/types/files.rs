//! Sorts types into files by the word that their names start with, so that no type moves when another comes or goes.

use std::collections::{BTreeMap, HashSet};

use crate::ir::types::{Type, TypeId, Types};
use crate::names;

/// The most of a word that goes into the name of a file.
const MAX_WORD_BYTES: usize = 32;

/// One file under `types/`.
#[derive(Debug)]
pub struct Module {
    /// The name of the module and its file.
    pub name: String,
    pub(super) members: Vec<TypeId>,
}

/// The files for `members`, each in the order given.
pub(super) fn sort_into_files(types: &Types, members: Vec<TypeId>) -> Vec<Module> {
    let in_paths = words_in_paths(types);
    let mut files = BTreeMap::<String, Vec<TypeId>>::new();
    for id in members {
        let name = names::snake(&types[id].name);
        let word = name
            .split('_')
            .find(|word| !word.is_empty())
            .unwrap_or("any");
        let word = &word[..word.len().min(MAX_WORD_BYTES)];
        let file = match is_free(word) && !in_paths.contains(word) {
            true => word.to_owned(),
            false => format!("{word}_types"),
        };
        files.entry(file).or_default().push(id);
    }
    files
        .into_iter()
        .map(|(name, members)| Module { name, members })
        .collect()
}

/// The words in the paths of the user's own types, such as the crate in `time::Date`.
fn words_in_paths(types: &Types) -> HashSet<&str> {
    let members = types
        .used()
        .flat_map(|(_, definition)| definition.shape.members());
    let paths = members.filter_map(|ty| match ty.innermost() {
        Type::Custom(path) => Some(path),
        _ => None,
    });
    paths
        .flat_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .collect()
}

/// Whether a module and its file can have this name on any system without hiding something.
fn is_free(word: &str) -> bool {
    const TAKEN: &[&str] = &[
        "aux", "bool", "char", "clippy", "con", "core", "crate", "lib", "main", "model", "nul",
        "others", "prn", "rustfmt", "self", "std", "str", "super", "types",
    ];
    // Such as the type `u64` and the device `com1`.
    const NUMBERED: &[&str] = &["com", "f", "i", "lpt", "u"];
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_numbered = stem != word && NUMBERED.contains(&stem);
    !names::is_keyword(word) && !TAKEN.contains(&word) && !is_numbered
}
