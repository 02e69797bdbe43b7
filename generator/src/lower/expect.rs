//! Checks that a part of the input has the shape or the name that its place calls for.

use super::repeats::Repeats;
use crate::diagnostic::{Diagnostics, Location, closest};
use crate::normalise::{Node, Source};

/// The most parameters, placeholders, media types, replies or security alternatives that one
/// operation may have. Each becomes a link in a chain of calls or is compared with the others.
pub(super) const MAX_ENTRIES: usize = 2000;

/// The object that `node` is or refers to.
pub(super) fn resolve_object<'a>(
    source: &'a Source<'a>,
    node: &Node<'a>,
    repeats: &mut Repeats<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Node<'a>> {
    let resolved = source.resolve(node, diagnostics)?;
    let is_admitted =
        resolved.identity() == node.identity() || repeats.admit(&resolved, diagnostics);
    expect_object(resolved, diagnostics).filter(|_| is_admitted)
}

pub(super) fn expect_object<'a>(node: Node<'a>, diagnostics: &mut Diagnostics) -> Option<Node<'a>> {
    if !node.value.is_object() {
        diagnostics.error(
            &node.location,
            "this must be an object",
            "check its indentation and brackets",
        );
        return None;
    }
    Some(node)
}

/// `node`, unless it has more than [`MAX_ENTRIES`] items or entries.
pub(super) fn expect_few<'a>(node: Node<'a>, diagnostics: &mut Diagnostics) -> Option<Node<'a>> {
    let entries = node.value.as_object().map(serde_json::Map::len);
    if entries.or(node.value.as_array().map(Vec::len)) > Some(MAX_ENTRIES) {
        let message = format!("this has more entries than the limit of {MAX_ENTRIES}");
        diagnostics.error(
            &node.location,
            message,
            "remove those that you do not use, with an overlay",
        );
        return None;
    }
    Some(node)
}

pub(super) fn expect_list<'a>(node: Node<'a>, diagnostics: &mut Diagnostics) -> Option<Node<'a>> {
    if !node.value.is_array() {
        diagnostics.error(
            &node.location,
            "this must be a list",
            "put it in `[ ]`, or `-` before each entry",
        );
        return None;
    }
    expect_few(node, diagnostics)
}

/// Reports a name in the settings that the document does not have.
pub(super) fn expect_among<'a>(
    name: &str,
    what: &str,
    known: impl Iterator<Item = &'a str>,
    at: &Location,
    diagnostics: &mut Diagnostics,
) {
    let known: Vec<&str> = known.collect();
    if !known.contains(&name) {
        let help = match closest(name, known) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "remove it, or spell it as the document does".to_owned(),
        };
        diagnostics.error(at, format!("the document has no {what} `{name}`"), help);
    }
}

#[cfg(test)]
mod tests {
    use super::MAX_ENTRIES;
    use crate::diagnostic::Severity::Error;
    use crate::lower::tests::lower_paths;
    use crate::settings::Settings;

    #[test]
    fn an_operation_at_the_limits_is_emitted_and_one_past_them_is_refused() {
        for count in [MAX_ENTRIES, MAX_ENTRIES + 1] {
            let each = |entry: fn(usize) -> String| (0..count).map(entry).collect::<String>();
            let placeholders = each(|n| format!("/{{p{n}}}"));
            let shared = each(|n| format!("{{name: h{n}, in: header, required: true}},"));
            let own = each(|n| format!("{{name: q{n}, in: query, required: true, schema: {{}}}},"));
            let paths = format!(
                "? '{placeholders}' : {{parameters: [{shared}], get: {{parameters: [{own}], OK}}}}"
            );
            let (api, diagnostics) = lower_paths("Other", &paths, &Settings::default());
            let errors = diagnostics
                .iter()
                .filter(|found| found.severity == Error)
                .count();
            if count > MAX_ENTRIES {
                assert_eq!(errors, 3);
            } else {
                let files = crate::emit::emit(&api, crate::emit::Layout::Crate);
                assert!(
                    errors == 0
                        && files
                            .iter()
                            .any(|file| file.contents.contains("h1999: &str"))
                );
            }
        }
    }
}
