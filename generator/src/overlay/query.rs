//! Finds the nodes that an action targets.

use std::collections::HashSet;

use serde_json::Value;
use serde_json_path::{JsonPath, NormalizedPath, PathElement};

use crate::diagnostic::{Diagnostic, Location};

/// The JSONPath parser backtracks, and takes exponential time over nested brackets.
const MAX_QUERY_NESTING: usize = 8;
const MAX_QUERY_BYTES: usize = 4096;
/// The way from the root to a selected node.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Route(pub Vec<Step>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Step {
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

    pub fn find<'a>(&self, tree: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(tree, |node, step| match step {
            Step::Key(key) => node.get_mut(key),
            Step::Index(index) => node.get_mut(index),
        })
    }

    pub fn locate(&self, root: &Location) -> Location {
        self.0.iter().fold(root.clone(), |at, step| match step {
            Step::Key(key) => at.join(key),
            Step::Index(index) => at.join(index),
        })
    }
}

/// The nodes that a JSONPath query selects, each once.
pub(super) fn select(tree: &Value, query: &Value, at: &Location) -> Result<Vec<Route>, Diagnostic> {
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
pub(super) fn remove(tree: &mut Value, mut targets: Vec<Route>) {
    targets.sort_unstable();
    for mut parent in targets.into_iter().rev() {
        match (parent.0.pop(), parent.find(tree)) {
            (Some(Step::Key(key)), Some(Value::Object(object))) => drop(object.shift_remove(&key)),
            (Some(Step::Index(index)), Some(Value::Array(list))) => drop(list.remove(index)),
            _ => {}
        }
    }
}
