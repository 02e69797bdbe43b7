//! Finds the nodes that an action targets.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use serde_json_path::{JsonPath, NormalizedPath, PathElement};

use crate::diagnostic::{Diagnostic, Location};
use crate::load::tree::{MAX_DEPTH, measure};

/// The JSONPath parser backtracks, and takes exponential time over nested brackets.
const MAX_QUERY_NESTING: usize = 8;
const MAX_QUERY_BYTES: usize = 4096;
/// The queries of one overlay may visit this many values, and go through the document so many times besides.
const FREE_VISITS: usize = 2_000_000;
const MAX_PASSES: usize = 100;

/// The most values that the queries of one overlay may visit in `tree`.
pub(super) fn max_visits(tree: &Value) -> usize {
    FREE_VISITS + MAX_PASSES * count(tree, MAX_DEPTH)
}

/// The way from the root to a selected node.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodePath(pub Vec<Step>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl NodePath {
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

/// The nodes that a JSONPath query selects, each once. What it may visit is taken from `visits_left`.
pub(super) fn select(
    tree: &Value,
    query: &Value,
    at: &Location,
    visits_left: &mut usize,
) -> Result<Vec<NodePath>, Diagnostic> {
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
    let Some(visits) = reach(tree, query.trim(), *visits_left) else {
        // This ends the overlay, since sizing up the next query would be a search too.
        *visits_left = 0;
        let message = format!(
            "with this query, the overlay may visit more values than the limit of {FREE_VISITS} plus {MAX_PASSES} times the document"
        );
        return Err(Diagnostic::error(at, message)
            .help("start each query with the names that lead to its target, and use `..` less"));
    };
    *visits_left -= visits;
    let mut seen = HashSet::new();
    let nodes = path.query_located(tree);
    Ok(nodes
        .iter()
        .filter(|found| seen.insert(std::ptr::from_ref(found.node())))
        .map(|found| NodePath::new(found.location()))
        .collect())
}

/// An upper bound on the values that `query` visits, or `None` if that is not below `most`.
///
/// Names and indices lead straight to a node. From the first selector that can match several, all below
/// may be visited: once for each entry of a list of selectors, and again for each further `..` or `$`.
fn reach(tree: &Value, query: &str, most: usize) -> Option<usize> {
    let syntax = without_strings(query);
    let Some(wide) = [syntax.find(".."), syntax.find(['*', '?', ',', ':'])]
        .into_iter()
        .flatten()
        .min()
    else {
        return (most > 1).then_some(1);
    };
    let start = syntax[..=wide].rfind(['.', '[']).unwrap_or(0);
    let narrow = JsonPath::parse(query[..start].trim_end()).ok();
    let below = narrow.map_or(Some(tree), |narrow| narrow.query(tree).first());
    let rest = &syntax[start..];
    let descents = rest.matches("..").count();
    let levels = if descents > 0 {
        MAX_DEPTH
    } else {
        rest.matches(['.', '[']).count()
    };
    let mut reach = below.map_or(1, |below| count(below, levels));
    for selectors in rest.split('[') {
        reach = reach.checked_mul(selectors.matches(',').count() + 1)?;
    }
    if descents > 1 {
        let (_, depth) = measure(below.unwrap_or(&Value::Null));
        reach = reach.checked_mul(depth.max(1).checked_pow(descents as u32 - 1)?)?;
    }
    let is_wide = |inner: &&str| inner.contains("..") || inner.contains(['*', '?', ':']);
    for _ in rest.split('$').skip(1).filter(is_wide) {
        reach = reach.checked_mul(count(tree, MAX_DEPTH))?;
    }
    (reach < most).then_some(reach)
}

/// `query` with every byte of its quoted strings replaced, so that only its syntax is left.
fn without_strings(query: &str) -> String {
    let (mut quote, mut is_escaped) = (None, false);
    let hide = |byte: u8| {
        let was_quoted = quote.is_some();
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            _ => {}
        }
        if was_quoted || !byte.is_ascii() {
            '_'
        } else {
            char::from(byte)
        }
    };
    query.bytes().map(hide).collect()
}

/// The values in `tree`, down to `levels` below it.
fn count(tree: &Value, levels: usize) -> usize {
    let below = |child| count(child, levels - 1);
    match tree {
        Value::Object(object) if levels > 0 => 1 + object.values().map(below).sum::<usize>(),
        Value::Array(list) if levels > 0 => 1 + list.iter().map(below).sum::<usize>(),
        _ => 1,
    }
}

/// Removes the targets, and says how many entries stood beside them.
///
/// Each parent is gone through once, and inner ones first, so that no removal moves a node that is still to go.
pub(super) fn remove(tree: &mut Value, targets: Vec<NodePath>) -> usize {
    let mut by_parent = BTreeMap::<NodePath, HashSet<Step>>::new();
    for mut route in targets {
        let last = route.0.pop();
        by_parent.entry(route).or_default().extend(last);
    }
    let mut entries = 0;
    for (parent, gone) in by_parent.into_iter().rev() {
        let mut is_kept = |step| {
            entries += 1;
            !gone.contains(&step)
        };
        let mut indices = 0..;
        match parent.find(tree) {
            Some(Value::Object(object)) => object.retain(|key, _| is_kept(Step::Key(key.clone()))),
            Some(Value::Array(list)) => list.retain(|_| {
                indices
                    .next()
                    .is_some_and(|index| is_kept(Step::Index(index)))
            }),
            _ => {}
        }
    }
    entries
}
