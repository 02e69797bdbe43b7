//! Applies OpenAPI Overlays 1.0 and 1.1.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use serde_json_path::{JsonPath, NormalizedPath, PathElement};

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Pointer};
use crate::load::tree::{MAX_DEPTH, VALUE_WEIGHT};
use crate::load::{Document, is_minor_version};

/// The JSONPath parser backtracks, and takes exponential time over nested brackets.
const MAX_QUERY_NESTING: usize = 8;
const MAX_QUERY_BYTES: usize = 4096;
/// The most that one overlay may add, since a `copy` of the root doubles the document.
const MAX_ADDED_WEIGHT: usize = 8 << 20;

/// Where the parts of a document that overlays put there were written.
#[derive(Debug, Default)]
pub struct Origins(BTreeMap<Location, Location>);

impl Origins {
    /// Points a problem with an overlaid part at the overlay, since the document's file lacks that part.
    pub fn relocate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let (at, pointer) = (&diagnostic.location, diagnostic.location.pointer.as_str());
        let ends = pointer
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([pointer.len()]);
        let written_at = ends.rev().find_map(|end| {
            let origin = self.0.get(&at.at(Pointer::from_escaped(&pointer[..end])))?;
            Some(origin.at(Pointer::from_escaped(format!(
                "{}{}",
                origin.pointer,
                &pointer[end..]
            ))))
        });
        if let Some(written_at) = written_at {
            diagnostic.location = written_at;
        }
        diagnostic
    }
}

/// Applies the actions of `overlay` in order, and reports all those that fail.
pub fn apply(
    document: &mut Document,
    overlay: &Document,
    origins: &mut Origins,
) -> Result<(), Diagnostics> {
    let at = &overlay.location;
    let version = &overlay.tree["overlay"];
    let version = version
        .as_str()
        .map_or_else(|| version.to_string(), str::to_owned);
    let strict = is_minor_version(&version, "1.1");
    if !strict && !is_minor_version(&version, "1.0") {
        let problem = Diagnostic::error(at, "this is not an Overlay 1.0 or 1.1 document");
        return Err(problem
            .help("an overlay starts with `overlay: 1.1.0`")
            .into());
    }
    let Some(actions) = overlay.tree["actions"].as_array() else {
        let problem =
            Diagnostic::error(&at.join("actions"), "the overlay has no list of `actions`");
        return Err(problem
            .help("give each action a `target`, and `update`, `copy` or `remove`")
            .into());
    };
    document.overlay_sha256.push(overlay.sha256.clone());
    let mut editor = Editor {
        strict,
        origins,
        allowance: MAX_ADDED_WEIGHT,
    };
    let mut problems = Diagnostics::default();
    problems.extend(unknown_keys(
        &overlay.tree,
        &["overlay", "info", "extends", "actions", "$schema"],
        at,
    ));
    for (index, action) in actions.iter().enumerate() {
        let at = at.join("actions").join(index);
        problems.extend(unknown_keys(
            action,
            &["target", "description", "update", "copy", "remove"],
            &at,
        ));
        problems.extend(editor.act(document, action, &at).err());
    }
    problems.into_result().map(drop)
}

fn unknown_keys(object: &Value, known: &[&str], at: &Location) -> Vec<Diagnostic> {
    let keys = object
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys());
    keys.filter(|key| !known.contains(&key.as_str()) && !key.starts_with("x-"))
        .map(|key| {
            Diagnostic::error(&at.join(key), format!("unknown key `{key}`"))
                .help(format!("the keys here are `{}`", known.join("`, `")))
        })
        .collect()
}

struct Editor<'a> {
    /// Overlay 1.1 forbids merging values of different kinds. In 1.0 the new one replaces the old.
    strict: bool,
    origins: &'a mut Origins,
    allowance: usize,
}

impl Editor<'_> {
    fn act(
        &mut self,
        document: &mut Document,
        action: &Value,
        at: &Location,
    ) -> Result<(), Diagnostic> {
        let targets = select(&document.tree, &action["target"], &at.join("target"))?;
        let refuse = |message: &str, help: &str| Err(Diagnostic::error(at, message).help(help));
        let copied;
        let (value, origin) = match (
            action.get("remove"),
            action.get("update"),
            action.get("copy"),
        ) {
            (Some(Value::Bool(true)), ..) if targets.iter().any(|target| target.0.is_empty()) => {
                return refuse(
                    "the root of the document cannot be removed",
                    "narrow the `target`",
                );
            }
            (Some(Value::Bool(true)), ..) => {
                remove(&mut document.tree, targets);
                return Ok(());
            }
            (Some(remove), ..) if !remove.is_boolean() => {
                return refuse(
                    "`remove` is not a boolean",
                    "write `remove: true`, without quotes",
                );
            }
            (_, Some(update), None) => (update, at.join("update")),
            (_, None, Some(query)) => {
                let at = at.join("copy");
                let sources = select(&document.tree, query, &at)?;
                let [source] = sources.as_slice() else {
                    let message = format!("`copy` matches {} nodes", sources.len());
                    return Err(Diagnostic::error(&at, message).help("it must match exactly one"));
                };
                copied = source.find(&mut document.tree).cloned().unwrap_or_default();
                (&copied, source.locate(&document.location))
            }
            (Some(_), None, None) => return Ok(()),
            (None, None, None) => {
                return refuse(
                    "the action does nothing",
                    "give it `update`, `copy` or `remove`",
                );
            }
            (_, Some(_), Some(_)) => {
                return refuse(
                    "the action has both `update` and `copy`",
                    "make it two actions",
                );
            }
        };
        if targets.is_empty() {
            let message = format!(
                "`{}` matches nothing in {}",
                action["target"].as_str().unwrap_or_default(),
                document.location
            );
            return Err(Diagnostic::error(&at.join("target"), message)
                .help("correct the target, or drop the action; to add a key, target its parent"));
        }
        let (weight, depth) = measure(value);
        for target in targets {
            if weight > self.allowance || target.0.len() + depth > MAX_DEPTH {
                return refuse(
                    "the action takes the document past the limit on size or nesting",
                    "share repeated parts with `$ref`",
                );
            }
            self.allowance -= weight;
            let place = target.locate(&document.location);
            match target.find(&mut document.tree) {
                Some(Value::Array(list)) if !value.is_array() => {
                    self.origins
                        .0
                        .insert(place.join(list.len()), origin.clone());
                    list.push(value.clone());
                }
                Some(Value::Object(_)) if !value.is_object() => {
                    return Err(mismatch("an object", value, &place, &origin));
                }
                Some(node) => self.merge(node, value, place, origin.clone())?,
                None => {}
            }
        }
        Ok(())
    }

    fn merge(
        &mut self,
        node: &mut Value,
        value: &Value,
        place: Location,
        origin: Location,
    ) -> Result<(), Diagnostic> {
        match (node, value) {
            (Value::Object(object), Value::Object(entries)) => {
                for (key, value) in entries {
                    let (place, origin) = (place.join(key), origin.join(key));
                    match object.get_mut(key) {
                        Some(node) => self.merge(node, value, place, origin)?,
                        None => {
                            object.insert(key.clone(), value.clone());
                            self.origins.0.insert(place, origin);
                        }
                    }
                }
            }
            (Value::Array(list), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.origins
                        .0
                        .insert(place.join(list.len()), origin.join(index));
                    list.push(item.clone());
                }
            }
            // A YAML key with nothing under it.
            (Value::Object(_) | Value::Array(_), Value::Null) => {}
            (node, _) if self.strict && !node.is_null() && kind(node) != kind(value) => {
                return Err(mismatch(kind(node), value, &place, &origin));
            }
            (node, _) => {
                *node = value.clone();
                self.origins.0.insert(place, origin);
            }
        }
        Ok(())
    }
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Object(_) => "an object",
        Value::Array(_) => "a list",
        _ => "a plain value",
    }
}

fn mismatch(old: &str, new: &Value, place: &Location, origin: &Location) -> Diagnostic {
    Diagnostic::error(
        origin,
        format!("{} cannot be merged into {old}, at {place}", kind(new)),
    )
    .help("`remove` the old value in an earlier action")
}

/// The weight and the depth of a tree.
fn measure(value: &Value) -> (usize, usize) {
    let add = |(weight, depth): (usize, usize), (key, child): (usize, &Value)| {
        let (child_weight, child_depth) = measure(child);
        (weight + key + child_weight, depth.max(child_depth + 1))
    };
    match value {
        Value::Object(object) => object
            .iter()
            .map(|(key, child)| (key.len(), child))
            .fold((VALUE_WEIGHT, 0), add),
        Value::Array(list) => list
            .iter()
            .map(|child| (0, child))
            .fold((VALUE_WEIGHT, 0), add),
        _ => (VALUE_WEIGHT + value.as_str().map_or(0, str::len), 0),
    }
}

/// The way from the root to a selected node.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Route(Vec<Step>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Step {
    Key(String),
    Index(usize),
}

impl Route {
    fn new(path: &NormalizedPath) -> Self {
        let step = |element: &PathElement| match element {
            PathElement::Name(key) => Step::Key((*key).to_owned()),
            PathElement::Index(index) => Step::Index(*index),
        };
        Self(path.iter().map(step).collect())
    }

    fn find<'a>(&self, tree: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(tree, |node, step| match step {
            Step::Key(key) => node.get_mut(key),
            Step::Index(index) => node.get_mut(index),
        })
    }

    fn locate(&self, root: &Location) -> Location {
        self.0.iter().fold(root.clone(), |at, step| match step {
            Step::Key(key) => at.join(key),
            Step::Index(index) => at.join(index),
        })
    }
}

/// The nodes that a JSONPath query selects, each once.
fn select(tree: &Value, query: &Value, at: &Location) -> Result<Vec<Route>, Diagnostic> {
    let help = "write an RFC 9535 query such as `$.paths['/orders'].post`; a name with `-` or `/` needs `['...']`";
    let Some(query) = query.as_str() else {
        return Err(Diagnostic::error(at, "a JSONPath query is missing").help(help));
    };
    let nesting = query.chars().scan(0_usize, |open, c| {
        *open = open
            .saturating_add_signed(isize::from("([".contains(c)) - isize::from(")]".contains(c)));
        Some(*open)
    });
    if query.len() > MAX_QUERY_BYTES || nesting.max() > Some(MAX_QUERY_NESTING) {
        let message = format!(
            "the query is past the limit of {MAX_QUERY_BYTES} bytes or {MAX_QUERY_NESTING} nested brackets"
        );
        return Err(Diagnostic::error(at, message).help("split it over several actions"));
    }
    let path = JsonPath::parse(query.trim()).map_err(|error| {
        Diagnostic::error(at, format!("`{query}` is not JSONPath: {error}")).help(help)
    })?;
    let mut seen = HashSet::new();
    let nodes = path.query_located(tree);
    Ok(nodes
        .iter()
        .filter(|found| seen.insert(std::ptr::from_ref(found.node())))
        .map(|found| Route::new(found.location()))
        .collect())
}

/// Removes from the back, so that no removal moves a node that is still to go.
fn remove(tree: &mut Value, mut targets: Vec<Route>) {
    targets.sort_unstable();
    for mut parent in targets.into_iter().rev() {
        match (parent.0.pop(), parent.find(tree)) {
            (Some(Step::Key(key)), Some(Value::Object(object))) => drop(object.shift_remove(&key)),
            (Some(Step::Index(index)), Some(Value::Array(list))) => drop(list.remove(index)),
            _ => {}
        }
    }
}
