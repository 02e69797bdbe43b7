//! Reads a key of `paths` into the text that is sent.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::expect::MAX_ENTRIES;
use super::paths::FoundOperation;
use crate::diagnostic::Diagnostics;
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

/// A `{name}` in a key of `paths`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Placeholder<'a> {
    pub name: &'a str,
    /// The `key` of `?key={name}`, which OpenAPI does not allow but documents have.
    pub query_key: Option<&'a str>,
}

/// The route, and its placeholders in order.
pub(super) fn lower<'a>(
    found: &FoundOperation<'a>,
    diagnostics: &mut Diagnostics,
) -> (Route, Vec<Placeholder<'a>>) {
    let at = &found.node.location;
    // Documents add a fragment to give one route several operations. It is never sent.
    let key = found.path.split('#').next().unwrap_or_default();
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    if key.matches('{').count() > MAX_ENTRIES {
        let message = format!("the path has more placeholders than the limit of {MAX_ENTRIES}");
        diagnostics.error(at, message, "remove the operation with an overlay");
        return Default::default();
    }
    let mut template = String::new();
    if path.contains("://") && !path.starts_with('/') {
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
            let placeholder = Placeholder {
                name,
                query_key: None,
            };
            if !placeholders.contains(&placeholder) {
                placeholders.push(placeholder);
            }
        }
        template.extend(utf8_percent_encode(literal, PATH));
    }
    let query = fixed_query(query, &mut placeholders);
    if query.contains(['{', '}']) {
        let help = "take the query out of the path, and declare its parameters with `in: query`";
        diagnostics.error(
            at,
            "the path has a placeholder inside a value of its query",
            help,
        );
    }
    (Route { template, query }, placeholders)
}

/// The pairs of `query` that are constants. The others are added to `placeholders`.
fn fixed_query<'a>(query: &'a str, placeholders: &mut Vec<Placeholder<'a>>) -> String {
    let placeholder = |pair: &'a str| {
        let (key, name) = pair.strip_suffix('}')?.split_once("={")?;
        let is_plain = |text: &str| !text.is_empty() && !text.contains(['{', '}']);
        (is_plain(key) && is_plain(name)).then_some(Placeholder {
            name,
            query_key: Some(key),
        })
    };
    placeholders.extend(query.split('&').filter_map(placeholder));
    let fixed: Vec<_> = query
        .split('&')
        .filter(|pair| placeholder(pair).is_none())
        .collect();
    utf8_percent_encode(&fixed.join("&"), QUERY).to_string()
}

/// Removes from the route's own query each pair that a required parameter also writes.
pub(super) fn drop_repeated_query(route: &mut Route, parameters: &[Parameter]) {
    let is_repeated = |pair: &str| {
        let name = pair.split('=').next().unwrap_or_default();
        let mut required = parameters.iter().filter(|given| given.required);
        required.any(|given| given.place == Place::Query && given.wire_name == name)
    };
    let kept: Vec<_> = route
        .query
        .split('&')
        .filter(|pair| !is_repeated(pair))
        .collect();
    route.query = kept.join("&");
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::{Error, Warning};
    use crate::lower::tests::assert_each_is_reported;

    #[test]
    fn each_flaw_gets_one_message_at_its_place() {
        #[rustfmt::skip]
        let flaws = [
            ("/{id}", "tags: []", Warning, "post", "no parameter"),
            ("/{id", "tags: []", Error, "post", "brace"),
            ("/a/%2E./b", "tags: []", Error, "post", "`..` segment"),
            ("/a?q=x{q}", "tags: []", Error, "post", "of its query"),
            ("http://h/a", "tags: []", Error, "post", "whole URL"),
            ("a", "tags: []", Warning, "post", "start with `/`"),
        ];
        assert_each_is_reported(&flaws);
    }
}
