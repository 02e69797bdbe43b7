//! Reads a key of `paths` into the text that is sent.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::MAX_ENTRIES;
use super::paths::Found;
use crate::diagnostic::{Diagnostics, Location};
use crate::ir::{Parameter, Place, Route};

/// What a URL cannot hold, or a URL parser would rewrite. An escape in the key is kept as it is.
const PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'|');
const QUERY: &AsciiSet = &PATH.add(b'\'');

/// The route, and the names of the path's placeholders in order.
pub(super) fn lower<'a>(found: &Found<'a>, diagnostics: &mut Diagnostics) -> (Route, Vec<&'a str>) {
    let at = &found.node.location;
    // Documents add a fragment to give one route several operations. It is never sent.
    let key = found.path.split('#').next().unwrap_or_default();
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    if path.matches('{').count() > MAX_ENTRIES {
        let message = format!("the path has more placeholders than the limit of {MAX_ENTRIES}");
        diagnostics.error(at, message, "remove the operation with an overlay");
        return Default::default();
    }
    let mut template = String::new();
    if path.contains("://") {
        diagnostics.error(at, "the path is a whole URL", "move the host to `servers`");
    } else if !path.starts_with('/') {
        diagnostics.warning(
            at,
            "the path does not start with `/`, so one is added",
            "add it",
        );
        template.push('/');
    }
    let is_dots = |segment| {
        matches!(
            &*percent_decode_str(segment).decode_utf8_lossy(),
            "." | ".."
        )
    };
    if path.split('/').any(is_dots) {
        diagnostics.error(
            at,
            "the path has a `.` or `..` segment",
            "write the path that it leads to",
        );
    }

    let mut placeholders = Vec::new();
    for (index, piece) in path.split('{').enumerate() {
        let (name, literal) = match piece.split_once('}') {
            Some((name, literal)) => (Some(name), literal),
            None => (None, piece),
        };
        if name.is_some() != (index > 0) || name == Some("") || literal.contains('}') {
            let help = "write each placeholder as `{name}`, and a literal brace as `%7B` or `%7D`";
            diagnostics.error(
                at,
                "the path has a brace that is not part of a placeholder",
                help,
            );
        }
        if let Some(name) = name {
            template.extend(["{", name, "}"]);
            if !placeholders.contains(&name) {
                placeholders.push(name);
            }
        }
        template.extend(utf8_percent_encode(literal, PATH));
    }
    let query = utf8_percent_encode(query, QUERY).to_string();
    (Route { template, query }, placeholders)
}

/// Removes from the route's own query each pair that a query parameter writes, as in `/find?q={q}`.
pub(super) fn drop_templated_query(
    route: &mut Route,
    parameters: &[Parameter],
    at: &Location,
    diagnostics: &mut Diagnostics,
) {
    let is_parameter = |pair: &str| {
        let name = pair.split('=').next().unwrap_or_default();
        let mut queries = parameters
            .iter()
            .filter(|given| given.place == Place::Query);
        queries.any(|given| given.wire_name == name && (given.required || pair.contains('{')))
    };
    let fixed = route.query.split('&').filter(|pair| !is_parameter(pair));
    route.query = fixed.collect::<Vec<_>>().join("&");
    if route.query.contains(['{', '}']) {
        let help = "take the query out of the path, and declare its parameters with `in: query`";
        diagnostics.error(at, "the path has a placeholder in its query", help);
    }
}
