//! Reads the security schemes that a document defines.

use indexmap::IndexMap;
use openapiv3::{APIKeyLocation, SecurityScheme};
use serde::Deserialize;
use serde_json::Value;

use super::expect::expect_object;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::ir::{Place, Scheme, SchemeKind};
use crate::nexus::Vendor;
use crate::normalise::{Node, Source};

/// How a scheme is sent, or `None` if it adds nothing to a request, or what is wrong with it.
type Reading = Result<Option<SchemeKind>, Diagnostic>;

/// The entries of `components/securitySchemes`.
pub(super) struct Schemes<'a> {
    vendor: Vendor,
    defined: IndexMap<&'a str, Reading>,
}

impl<'a> Schemes<'a> {
    /// A flaw in a scheme is kept until it is known whether an operation needs that scheme.
    pub fn read(source: &'a Source<'a>, vendor: Vendor, diagnostics: &mut Diagnostics) -> Self {
        let listed = (source.root().get("components")).and_then(|all| all.get("securitySchemes"));
        let read = |(name, written): (&'a str, Node<'a>)| {
            if let Some(kind) = vendor.scheme(name) {
                return (name, Ok(Some(kind)));
            }
            let mut flaws = Diagnostics::default();
            let node = source.resolve(&written, &mut flaws);
            let node = node.and_then(|node| expect_object(node, &mut flaws));
            let reading = node.map(|node| kind(&node, diagnostics));
            (
                name,
                flaws
                    .into_iter()
                    .next()
                    .map(Err)
                    .or(reading)
                    .unwrap_or(Ok(None)),
            )
        };
        let defined = listed.iter().flat_map(Node::entries).map(read).collect();
        Self { vendor, defined }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.defined.keys().copied()
    }

    /// Those that a client can send.
    pub fn usable(&self) -> impl Iterator<Item = Scheme> {
        self.defined.iter().filter_map(|(name, reading)| {
            let kind = reading.clone().ok()??;
            Some(Scheme {
                name: (*name).to_owned(),
                kind,
            })
        })
    }

    /// The scheme that `mention` names, or `None` if it adds nothing to a request.
    pub fn get(&self, name: &str, mention: &Node<'_>) -> Result<Option<Scheme>, Diagnostic> {
        let kind = match (self.defined.get(name), self.vendor.scheme(name)) {
            (Some(reading), _) => reading.clone()?,
            (None, Some(kind)) => Some(kind),
            (None, None) => {
                let message = format!("the security scheme `{name}` is not defined");
                return Err(Diagnostic::error(&mention.location, message)
                    .help("define it under `components/securitySchemes`"));
            }
        };
        Ok(kind.map(|kind| Scheme {
            name: name.to_owned(),
            kind,
        }))
    }
}

fn kind(node: &Node<'_>, diagnostics: &mut Diagnostics) -> Reading {
    let at = &node.location;
    let refuse = |message: String, help: &str| Diagnostic::error(at, message).help(help);
    let written = node.text("type").unwrap_or_default();
    // Documents vary the case. `openapiv3` has no `mutualTLS`, and wants flows that no client reads.
    let (spelling, help) = match written.to_ascii_lowercase().as_str() {
        "apikey" => (
            "apiKey",
            "give it a `name`, and `in: header`, `query` or `cookie`",
        ),
        "http" => ("http", "give it a `scheme`, such as `bearer` or `basic`"),
        "oauth2" | "openidconnect" => return Ok(Some(SchemeKind::Bearer)),
        "mutualtls" => {
            let help = "set the certificate in the client's HTTP settings";
            diagnostics.warning(at, "a client certificate is not sent as a credential", help);
            return Ok(None);
        }
        _ => {
            return Err(refuse(
                "this security scheme has no known `type`".to_owned(),
                "use `apiKey`, `http`, `oauth2`, `openIdConnect` or `mutualTLS`",
            ));
        }
    };
    let mut value = node.value.clone();
    value["type"] = Value::from(spelling);
    let scheme = SecurityScheme::deserialize(value)
        .map_err(|why| refuse(format!("this security scheme is not valid: {why}"), help))?;
    Ok(Some(match scheme {
        SecurityScheme::APIKey { location, name, .. } => api_key(&location, name)
            .ok_or_else(|| refuse("this API key has no valid name".to_owned(), help))?,
        SecurityScheme::HTTP { scheme, .. } => match scheme.to_ascii_lowercase().as_str() {
            "bearer" => SchemeKind::Bearer,
            "basic" => SchemeKind::Basic,
            other => {
                let message = format!("the HTTP scheme `{other}` is not built in");
                let help = "give the whole `Authorization` header as this scheme's API key";
                diagnostics.warning(at, message, help);
                SchemeKind::ApiKey(Place::Header, "Authorization".to_owned())
            }
        },
        SecurityScheme::OAuth2 { .. } | SecurityScheme::OpenIDConnect { .. } => SchemeKind::Bearer,
    }))
}

fn api_key(location: &APIKeyLocation, name: String) -> Option<SchemeKind> {
    let place = match location {
        APIKeyLocation::Query => Place::Query,
        APIKeyLocation::Header => Place::Header,
        APIKeyLocation::Cookie => Place::Cookie,
    };
    // A cookie's name is a token, as a header's is.
    let is_token = http::HeaderName::try_from(&name).is_ok();
    let is_valid = is_token || (place == Place::Query && !name.is_empty());
    is_valid.then_some(SchemeKind::ApiKey(place, name))
}

#[cfg(test)]
mod tests {
    use crate::lower::tests::lower_text;
    use crate::settings::Settings;

    #[test]
    fn a_flawed_scheme_is_named_by_its_pointer() {
        let text = "{openapi: 3.1.0, components: {securitySchemes: {key: {type: apiKey, in: body, name: key}}}}";
        let (_, found) = lower_text(text, &Settings::default());
        assert_eq!(found.iter().count(), 1);
        let found = found.to_string();
        assert!(
            found.contains("`body`") && found.contains("securitySchemes/key\n"),
            "{found}"
        );
    }
}
