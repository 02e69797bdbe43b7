//! Applies OpenAPI Overlays 1.0 and 1.1.

pub(crate) mod base;
mod conflict;
mod origins;
mod query;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::load::tree::{MAX_DEPTH, measure};
use crate::load::{Document, is_minor_version};
pub use origins::Origins;
use query::{max_visits, remove, select};

/// The most that one overlay may add, since a `copy` of the root doubles the document.
const MAX_ADDED_WEIGHT: usize = 8 << 20;

/// What came of applying a client's overlays.
#[derive(Default)]
pub(crate) struct Applied {
    pub origins: Origins,
    /// The actions that failed.
    pub failures: Diagnostics,
    /// Where the overlays hide what the document says and their base did not.
    pub conflicts: Diagnostics,
}

/// Applies `overlays` in order. `base` is the document that they were last checked against.
pub(crate) fn apply_all(
    document: &mut Document,
    overlays: &[Document],
    base: Option<&Document>,
) -> Applied {
    let base = base.filter(|base| base::is_superseded_by(base, document));
    let before = base.map(|base| (base, document.tree.clone()));
    let mut applied = Applied::default();
    for overlay in overlays {
        let failures = apply(document, overlay, &mut applied.origins).err();
        applied.failures.extend(failures.into_iter().flatten());
    }
    if let Some((base, before)) = before {
        // An action that is written for the newer document alone may well fail on the base.
        let mut base_overlaid = base.clone();
        apply_all(&mut base_overlaid, overlays, None);
        let trees = [&base.tree, &base_overlaid.tree, &before, &document.tree];
        applied.conflicts = conflict::find(trees, &document.location, &applied.origins);
    }
    applied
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
        visits_left: max_visits(&document.tree),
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
        if editor.visits_left == 0 {
            break;
        }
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
    /// Zero once a limit is passed, which ends the overlay.
    visits_left: usize,
}

impl Editor<'_> {
    fn act(
        &mut self,
        document: &mut Document,
        action: &Value,
        at: &Location,
    ) -> Result<(), Diagnostic> {
        let targets = select(
            &document.tree,
            &action["target"],
            &at.join("target"),
            &mut self.visits_left,
        )?;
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
                let places = targets.iter().map(|gone| gone.locate(&document.location));
                (self.origins.removed).extend(places.map(|place| (place, at.clone())));
                let visits = remove(&mut document.tree, targets);
                self.visits_left = self.visits_left.saturating_sub(visits).max(1);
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
                let sources = select(&document.tree, query, &at, &mut self.visits_left)?;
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
                // Each further action could copy as much before it is refused.
                self.visits_left = 0;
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
                        .written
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
                            self.origins.written.insert(place, origin);
                        }
                    }
                }
            }
            (Value::Array(list), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.origins
                        .written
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
                self.origins.written.insert(place, origin);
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
