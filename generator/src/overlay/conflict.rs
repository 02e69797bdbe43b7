//! Finds where overlays hide what a document says and their base did not.
//!
//! As in a three-way merge, a conflict is a place that both sides changed: the document since the
//! base, and the overlays.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::origins::Origins;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};

/// Keys that change no request and no reply.
const PROSE: [&str; 7] = [
    "description",
    "example",
    "examples",
    "externalDocs",
    "summary",
    "tags",
    "title",
];

/// Keys whose entries have names of the author's choosing, and stand each by itself.
const COLLECTIONS: [&str; 6] = [
    "headers",
    "parameters",
    "properties",
    "responses",
    "schemas",
    "securitySchemes",
];

/// Lists whose order and repeats mean nothing.
const SETS: [&str; 4] = ["enum", "required", "security", "type"];

/// How many bytes of a value a message shows.
const SHOWN: usize = 200;

const HELP: &str = "to take the document's, delete that part of the overlay; to keep what the overlay makes of it, run `nexusgen pin --keep-overlays` once the other conflicts are settled";

/// The conflicts among the base, the base with overlays, the document and the document with overlays.
pub(super) fn find(trees: [&Value; 4], root: &Location, origins: &Origins) -> Diagnostics {
    let trees = trees.map(|tree| meaning(tree, ""));
    let [base, base_overlaid, ..] = &trees;
    let accepted = Search::run([None, None, Some(base), Some(base_overlaid)], root);
    let accepted: HashSet<_> = accepted.iter().map(Overruled::change).collect();
    // Where the base had nothing, a wildcard may do what it did to the same value elsewhere.
    let is_accepted = |found: &Overruled<'_>| {
        matches!(found.sides, [None, None, ..]) && accepted.contains(&found.change())
    };
    let found = Search::run(trees.each_ref().map(Some), root);
    let conflicts = found.iter().filter(|found| !is_accepted(found));
    conflicts.map(|found| found.explain(origins)).collect()
}

/// The value under `key` without its prose, and written one way where there are several.
fn meaning(value: &Value, key: &str) -> Value {
    match value {
        Value::Object(object) => {
            let is_kept = |name: &str| COLLECTIONS.contains(&key) || !PROSE.contains(&name);
            let kept = object.iter().filter(|(name, _)| is_kept(name));
            let mut kept: Map<_, _> = kept
                .map(|(name, value)| {
                    // A property may be called `properties`.
                    let key = if COLLECTIONS.contains(&key) { "" } else { name };
                    (name.clone(), meaning(value, key))
                })
                .collect();
            if let Some(Value::Array(all)) = kept.get("allOf")
                && let ([only], 1) = (&all[..], kept.len())
            {
                return only.clone();
            }
            kept.sort_keys();
            Value::Object(kept)
        }
        Value::Array(list) => {
            let mut items: Vec<_> = list.iter().map(|item| meaning(item, "")).collect();
            if SETS.contains(&key) {
                items.sort_by_cached_key(Value::to_string);
                items.dedup();
            }
            Value::Array(items)
        }
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() && float == f64::from(float as i32) => {
                (float as i32).into()
            }
            _ => value.clone(),
        },
        plain => plain.clone(),
    }
}

/// One place in each of the four trees, in the order that [`find`] takes them.
type Sides<'a> = [Option<&'a Value>; 4];

/// A place where the overlays overrule the document.
struct Overruled<'a> {
    sides: Sides<'a>,
    place: Location,
    key: &'a str,
    mixed_into: Option<&'a Value>,
}

struct Search<'a>(Vec<Overruled<'a>>);

impl<'a> Search<'a> {
    fn run(sides: Sides<'a>, root: &Location) -> Vec<Overruled<'a>> {
        let mut search = Self(Vec::new());
        search.visit(sides, root, "", None);
        search.0
    }

    /// `mixed_into` is the document's value just above, if this is inside something that the overlays
    /// added to the base and that the document now defines too. There even an addition is a conflict.
    fn visit(
        &mut self,
        sides: Sides<'a>,
        place: &Location,
        key: &'a str,
        mixed_into: Option<&'a Value>,
    ) {
        let [base, base_overlaid, document, overlaid] = sides;
        if document == overlaid || (document == base && mixed_into.is_none()) {
            return;
        }
        // A path's methods stand each by itself too.
        let is_collection =
            COLLECTIONS.contains(&key) || place.pointer.as_str().matches('/').count() <= 2;
        let is_mixed =
            mixed_into.is_some() || (base.is_none() && base_overlaid.is_some() && !is_collection);
        let inner = document.filter(|_| is_mixed);
        match (document, overlaid) {
            // Inside something that the overlays remove, the very place that changed is named.
            (Some(Value::Object(own)), Some(Value::Object(_)) | None)
                if overlaid.or(base).is_some_and(Value::is_object) =>
            {
                let names = overlaid
                    .and_then(Value::as_object)
                    .into_iter()
                    .flat_map(Map::keys);
                let added = names.filter(|name| !own.contains_key(*name));
                for name in own.keys().chain(added) {
                    let sides = sides.map(|side| side?.get(name));
                    self.visit(sides, &place.join(name), name, inner);
                }
            }
            (Some(Value::Array(_)), Some(Value::Array(_))) if key == "parameters" => {
                self.visit_parameters(sides, place, inner);
            }
            (Some(Value::Array(_)), Some(Value::Array(_)))
                if !is_mixed && changes_other_items(sides) => {}
            _ => self.0.push(Overruled {
                sides,
                place: place.clone(),
                key,
                mixed_into,
            }),
        }
    }

    /// A parameter is known by its place and name, and the last one of that name counts.
    fn visit_parameters(
        &mut self,
        sides: Sides<'a>,
        list: &Location,
        mixed_into: Option<&'a Value>,
    ) {
        let name = |item: &Value| format!("{}{}{}", item["in"], item["name"], item["$ref"]);
        let by_name = sides.map(|side| {
            let named = items(side).map(|item| (name(item), item));
            named.collect::<HashMap<_, _>>()
        });
        let [.., document, overlaid] = sides;
        let mut seen = HashSet::new();
        let all = items(document)
            .enumerate()
            .chain(items(overlaid).enumerate());
        for (index, name) in all.map(|(index, item)| (index, name(item))) {
            let sides = by_name.each_ref().map(|all| all.get(&name).copied());
            if seen.insert(name) {
                self.visit(sides, &list.join(index), "", mixed_into);
            }
        }
    }
}

impl<'a> Overruled<'a> {
    /// The key, with the value before and after the overlays.
    fn change(&self) -> (&'a str, [Option<&'a Value>; 2]) {
        let [.., document, overlaid] = self.sides;
        (self.key, [document, overlaid])
    }

    fn explain(&self, origins: &Origins) -> Diagnostic {
        let [base, _, document, overlaid] = self.sides;
        let document = match (base.map(shown), document.map(shown), self.mixed_into) {
            (Some(old), Some(new), _) => {
                format!("the document has changed this from {old} to {new}")
            }
            (None, Some(new), _) => format!("the document now has {new} here"),
            (_, None, Some(own)) => format!("the document now has {} without this", shown(own)),
            (_, None, None) => "the document no longer has this".to_owned(),
        };
        let overlay = match origins.changed_at(&self.place) {
            Some(origin) => origin.to_string(),
            None => "an overlay".to_owned(),
        };
        let message = match overlaid {
            Some(value) => format!("{document}, but {overlay} makes it {}", shown(value)),
            None => format!("{document}, but {overlay} removes it"),
        };
        Diagnostic::error(&self.place, message).help(HELP)
    }
}

/// Whether the items that the overlays add to a list or take from it are none that the document has
/// added or taken.
fn changes_other_items(sides: Sides<'_>) -> bool {
    let [base, _, document, overlaid] = sides.map(|side| items(side).collect::<HashSet<_>>());
    let mut changed = document.symmetric_difference(&overlaid);
    changed.all(|item| base.contains(item) == document.contains(item))
}

fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.and_then(Value::as_array).into_iter().flatten()
}

fn shown(value: &Value) -> String {
    // A writer that fills up stops the printing, however large the value is.
    let mut start = [0; SHOWN];
    let mut writer = std::io::Cursor::new(&mut start[..]);
    let is_whole = serde_json::to_writer(&mut writer, value).is_ok();
    let end = writer.position() as usize;
    let text = String::from_utf8_lossy(&start[..end]);
    format!("`{text}{}`", if is_whole { "" } else { "..." })
}
