//! Sorts types into files by the words that their names start with.

use std::collections::BTreeMap;

use crate::ir::types::{TypeId, Types};
use crate::names;

/// How many types must share a word to get a file of their own.
const MIN_TYPES: usize = 4;

/// How many types make a file worth dividing.
const MAX_TYPES: usize = 80;

/// The file for types that share their first word with too few.
const OTHERS: &str = "others";

/// One file under `types/`.
#[derive(Debug)]
pub struct Module {
    /// The name of the module and its file.
    pub name: String,
    pub(super) members: Vec<TypeId>,
}

/// The files for `members`, each in the order given.
pub(super) fn sort_into_files(types: &Types, members: Vec<TypeId>) -> Vec<Module> {
    let word = |id: TypeId, index| {
        names::snake(&types[id].name)
            .split('_')
            .nth(index)
            .filter(|word| is_plain(word))
            .map(str::to_owned)
    };
    let (mut topics, others) = divide(members, |id| word(id, 0).filter(|word| is_free(word)));
    topics.insert(OTHERS.to_owned(), others);
    let mut modules = Vec::new();
    for (name, mut members) in topics {
        if members.len() > MAX_TYPES {
            let initial = |id: TypeId| {
                Some(types[id].name.get(..1)?.to_lowercase()).filter(|initial| initial != "_")
            };
            let parts;
            (parts, members) = divide(members, |id| {
                if name == OTHERS {
                    initial(id)
                } else {
                    word(id, 1)
                }
            });
            modules.extend(parts.into_iter().map(|(part, members)| Module {
                name: format!("{name}_{part}"),
                members,
            }));
        }
        modules.push(Module { name, members });
    }
    modules.retain(|module| !module.members.is_empty());
    modules.sort_by(|a, b| a.name.cmp(&b.name));
    modules
}

/// The groups of `members` that are large enough for a file, and the members left over.
fn divide(
    members: Vec<TypeId>,
    key: impl Fn(TypeId) -> Option<String>,
) -> (BTreeMap<String, Vec<TypeId>>, Vec<TypeId>) {
    let mut groups = BTreeMap::<String, Vec<TypeId>>::new();
    let keys: Vec<Option<String>> = members.iter().map(|id| key(*id)).collect();
    for (id, key) in members.iter().zip(&keys) {
        if let Some(key) = key {
            groups.entry(key.clone()).or_default().push(*id);
        }
    }
    groups.retain(|_, group| group.len() >= MIN_TYPES);
    let left = members
        .into_iter()
        .zip(keys)
        .filter(|(_, key)| key.as_ref().is_none_or(|key| !groups.contains_key(key)));
    let left = left.map(|(id, _)| id).collect();
    (groups, left)
}

fn is_plain(word: &str) -> bool {
    (2..=32).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Whether a module and its file can have this name on any system without hiding something.
fn is_free(word: &str) -> bool {
    const TAKEN: &[&str] = &[
        "aux", "bool", "con", "core", "lib", "main", "model", "nul", OTHERS, "prn", "std", "str",
        "types",
    ];
    names::snake(word) == word && !names::is_keyword(word) && !TAKEN.contains(&word)
}
