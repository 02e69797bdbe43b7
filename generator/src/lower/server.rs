//! Reads `servers`.

use openapiv3::Server;
use serde::Deserialize;
use serde_json::Value;

use super::expect::expect_few;
use crate::diagnostic::Diagnostics;
use crate::normalise::Node;

/// The longest URL, with its variables filled in.
const MAX_URL_BYTES: usize = 8192;

/// The URLs under the `servers` of `holder`, with each variable at its default.
pub(super) fn lower(holder: &Node<'_>, diagnostics: &mut Diagnostics) -> Vec<String> {
    let servers = holder.get("servers");
    let servers = servers.and_then(|servers| expect_few(servers, diagnostics));
    let url = |node: Node<'_>| {
        let server = Server::deserialize(numbers_as_text(node.value));
        let url = server
            .map_err(|why| why.to_string())
            .and_then(|server| url(&server));
        url.map_err(|why| {
            let help = "give it a `url`, and each of its `variables` a `default`";
            diagnostics.warning(
                &node.location,
                format!("this server is ignored: {why}"),
                help,
            );
        })
        .ok()
    };
    servers
        .iter()
        .flat_map(Node::items)
        .filter_map(url)
        .collect()
}

/// All that a server holds is text, but a port is often written without quotes.
fn numbers_as_text(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.to_string().into(),
        Value::Array(list) => list.iter().map(numbers_as_text).collect(),
        Value::Object(object) => (object.iter())
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, numbers_as_text(value)))
            .collect(),
        other => other.clone(),
    }
}

/// Each placeholder is filled once, so a default that holds one stays as it is.
fn url(server: &Server) -> Result<String, String> {
    let mut pieces = server.url.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let default = piece.split_once('}').and_then(|(name, rest)| {
            Some([server.variables.as_ref()?.get(name)?.default.as_str(), rest])
        });
        filled.extend(default.unwrap_or(["{", piece]));
        if filled.len() > MAX_URL_BYTES {
            return Err(format!(
                "its URL is past the limit of {MAX_URL_BYTES} bytes"
            ));
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use crate::lower::tests::lower_text;
    use crate::settings::Settings;

    #[test]
    fn a_flawed_server_is_named_by_its_pointer() {
        let text = "
openapi: 3.1.0
servers:
  - {url: 'http://a:{port}/{v}', variables: {port: {default: 80, enum: [80, 81]}}, description: }
  - {description: Nowhere.}";
        let (api, found) = lower_text(text, &Settings::default());
        assert_eq!(api.servers, ["http://a:80/{v}"]);
        assert_eq!(found.iter().count(), 1);
        assert!(
            found
                .to_string()
                .contains("missing field `url`\n  --> api.yaml#/servers/1\n"),
            "{found}"
        );
    }
}
