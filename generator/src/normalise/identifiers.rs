//! The schemas of one file that name themselves, with `$id` or `$anchor`.

use std::collections::HashMap;

use oxiri::Iri;
use serde_json::Value;

use super::node::{MAX_POINTER, address, unescape};
use crate::diagnostic::Pointer;

/// The URI of a file that gives itself none.
const FILE: &str = "nexusgen:/file";

/// Keywords that hold data, in which `$id` is just a key.
const DATA: &[&str] = &["const", "default", "enum", "example", "examples"];

/// Keywords whose keys are names, which may well be one of [`DATA`].
const NAMES: &[&str] = &[
    "$defs",
    "definitions",
    "headers",
    "parameters",
    "properties",
    "requestBodies",
    "responses",
    "schemas",
];

/// Every `$id` and `$anchor` of a file, and its `$self`.
#[derive(Default)]
pub(super) struct Identifiers {
    /// The place of each absolute URI. That of an anchor ends in `#name`.
    places: HashMap<String, Pointer>,
    /// The URI of each schema that has an `$id`, by the address of its value.
    bases: HashMap<usize, String>,
    /// The URI that ends in each segment, unless several do.
    last_segments: HashMap<String, Option<String>>,
    /// How many schemas have each `$dynamicAnchor`.
    pub dynamic_anchors: HashMap<String, usize>,
}

impl Identifiers {
    pub fn new(root: &Value) -> Self {
        let mut identifiers = Self::default();
        identifiers.collect(root, FILE, &mut Vec::new(), false);
        identifiers
    }

    fn collect<'a>(
        &mut self,
        value: &'a Value,
        base: &str,
        steps: &mut Vec<Step<'a>>,
        holds_names: bool,
    ) {
        let text = |key| value.get(key).and_then(Value::as_str);
        let id = text("$id")
            .or(text("$self").filter(|_| steps.is_empty()))
            .map(|id| id.split_once('#').unwrap_or((id, "")));
        let (path, fragment) = id.unwrap_or_default();
        let own = join(base, path).filter(|_| !path.is_empty());
        if let Some(uri) = &own {
            self.add(uri.clone(), steps);
            self.bases.insert(address(value), uri.clone());
            let segment = uri.rsplit('/').next().unwrap_or(uri);
            self.last_segments
                .entry(segment.to_owned())
                .and_modify(|known| *known = known.take().filter(|known| known == uri))
                .or_insert_with(|| Some(uri.clone()));
        }
        let base = own.as_deref().unwrap_or(base);
        if let Some(name) = text("$dynamicAnchor") {
            *self.dynamic_anchors.entry(name.to_owned()).or_default() += 1;
        }
        // Before `$anchor`, one was written as the fragment of an `$id`.
        let anchors = [text("$anchor"), text("$dynamicAnchor"), Some(fragment)];
        for anchor in anchors
            .into_iter()
            .flatten()
            .filter(|name| !name.is_empty())
        {
            self.add(format!("{base}#{anchor}"), steps);
        }
        for (key, child) in value.as_object().into_iter().flatten() {
            if holds_names || !DATA.contains(&key.as_str()) {
                steps.push(Step::Key(key));
                self.collect(
                    child,
                    base,
                    steps,
                    !holds_names && NAMES.contains(&key.as_str()),
                );
                steps.pop();
            }
        }
        for (index, child) in value.as_array().into_iter().flatten().enumerate() {
            steps.push(Step::Index(index));
            self.collect(child, base, steps, false);
            steps.pop();
        }
    }

    fn add(&mut self, uri: String, steps: &[Step<'_>]) {
        let pointer = steps
            .iter()
            .try_fold(Pointer::default(), |at, step| match step {
                Step::Key(key) if at.as_str().len() + key.len() > MAX_POINTER => None,
                Step::Key(key) => Some(at.join(key)),
                Step::Index(index) => Some(at.join(index)),
            });
        if let Some(pointer) = pointer {
            self.places.entry(uri).or_insert(pointer);
        }
    }

    /// The `$id` of the nearest schema around `place`, or of the one at it.
    pub fn base(&self, root: &Value, place: &Pointer) -> &str {
        let (mut base, mut steps) = (FILE, place.as_str().split('/').skip(1));
        let mut next = Some(root).filter(|_| !self.bases.is_empty());
        while let Some(value) = next {
            base = self.bases.get(&address(value)).map_or(base, String::as_str);
            next = steps.next().and_then(|step| match value {
                Value::Array(items) => items.get(step.parse::<usize>().ok()?),
                _ => value.get(unescape(step)),
            });
        }
        base
    }

    /// The schema that `uri` names where `base` applies. Outside any `$id`, the last segment of one
    /// will do if no other ends the same.
    pub fn schema(&self, base: &str, uri: &str) -> Option<&Pointer> {
        let exact = join(base, uri).and_then(|uri| self.places.get(&uri));
        exact.or_else(|| {
            let whole = self.last_segments.get(uri).filter(|_| base == FILE)?;
            self.places.get(whole.as_ref()?)
        })
    }

    /// The schema that has the anchor `name` under `base`.
    pub fn anchor(&self, base: &str, name: &str) -> Option<&Pointer> {
        self.places.get(&format!("{base}#{name}"))
    }
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// `reference` as an absolute URI.
fn join(base: &str, reference: &str) -> Option<String> {
    if reference.is_empty() {
        return Some(base.to_owned());
    }
    let uri = Iri::parse_unchecked(base).resolve_unchecked(reference);
    Some(uri.into_inner()).filter(|uri| uri.len() <= MAX_POINTER)
}
