//! Reads `servers`.

use serde_json::Value;

use crate::diagnostic::Diagnostics;
use crate::normalise::Node;

/// The URLs under the `servers` of `holder`, with each variable at its default.
pub(super) fn lower(holder: &Node<'_>, diagnostics: &mut Diagnostics) -> Vec<String> {
    let servers = holder.get("servers");
    let url = |server: Node<'_>| {
        let Some(url) = server.text("url") else {
            diagnostics.warning(
                &server.location,
                "ignored: this server has no `url`",
                "add one",
            );
            return None;
        };
        let variables = server.get("variables");
        // Each placeholder is filled once, so a default that holds one cannot make the URL grow.
        let mut pieces = url.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let default = piece.split_once('}').and_then(|(name, rest)| {
                Some((variables.as_ref()?.value.get(name)?.get("default")?, rest))
            });
            match default {
                Some((Value::String(text), rest)) => filled.extend([text, rest]),
                Some((Value::Number(number), rest)) => filled.extend([&number.to_string(), rest]),
                _ => filled.extend(["{", piece]),
            }
        }
        Some(filled)
    };
    servers
        .iter()
        .flat_map(Node::items)
        .filter_map(url)
        .collect()
}
