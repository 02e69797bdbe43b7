//! Reads which credentials an operation takes.

use openapiv3::APIKeyLocation;
use serde::Deserialize;

use super::Lowerer;
use super::expect::{expect_list, expect_object};
use crate::diagnostic::{Diagnostic, Severity};
use crate::ir::{Place, Scheme, SchemeKind};
use crate::normalise::Node;

impl<'a> Lowerer<'a, '_> {
    /// The operation's alternatives, or else the document's. One that cannot be met is passed over
    /// as long as another can.
    pub(super) fn security(&mut self, operation: &Node<'a>) -> Vec<Vec<Scheme>> {
        let listed = operation
            .get("security")
            .or_else(|| self.source.root().get("security"));
        let listed = listed.and_then(|listed| expect_list(listed, self.diagnostics));
        let (mut alternatives, mut unmet) = (Vec::new(), Vec::new());
        for alternative in listed.iter().flat_map(Node::items) {
            let Some(alternative) = expect_object(alternative, self.diagnostics) else {
                continue;
            };
            let schemes = alternative.entries().filter_map(|(name, mention)| {
                let kind = self.scheme(name, &mention).transpose()?;
                Some(kind.map(|kind| Scheme {
                    name: name.to_owned(),
                    kind,
                }))
            });
            match schemes.collect() {
                Ok(schemes) if alternatives.contains(&schemes) => {}
                Ok(schemes) => alternatives.push(schemes),
                Err(problem) => unmet.push(problem),
            }
        }
        // Frameworks leave stale defaults behind, and an operation that needs a credential says so.
        let is_stale_default =
            operation.get("security").is_none() && self.vendor.may_have_stale_security();
        let passed_over = match alternatives.is_empty() {
            false => Some(", so this alternative is left out"),
            true => {
                is_stale_default.then_some(", so operations that inherit it send no credential")
            }
        };
        for mut problem in unmet {
            if let Some(effect) = passed_over {
                problem.severity = Severity::Warning;
                problem.message += effect;
            }
            self.diagnostics.push(problem);
        }
        alternatives
    }

    /// How a scheme is sent, or `None` if it adds nothing to a request.
    fn scheme(&mut self, name: &str, mention: &Node<'a>) -> Result<Option<SchemeKind>, Diagnostic> {
        if let Some(kind) = self.vendor.scheme(name) {
            return Ok(Some(kind));
        }
        let components = self.source.root().get("components");
        let written =
            components.and_then(|components| components.get("securitySchemes")?.get(name));
        let scheme = written
            .and_then(|written| self.resolve(&written))
            .ok_or_else(|| {
                Diagnostic::error(
                    &mention.location,
                    format!("the security scheme `{name}` is not defined"),
                )
                .help("define it under `components/securitySchemes`")
            })?;
        let at = &scheme.location;
        let lower_case = |key| scheme.text(key).unwrap_or_default().to_ascii_lowercase();
        Ok(Some(
            match (lower_case("type").as_str(), lower_case("scheme").as_str()) {
                ("oauth2" | "openidconnect", _) | ("http", "bearer") => SchemeKind::Bearer,
                ("http", "basic") => SchemeKind::Basic,
                ("http", other) => {
                    let message = format!("the HTTP scheme `{other}` is not built in");
                    let help = "give the whole `Authorization` header as this scheme's API key";
                    self.diagnostics.warning(at, message, help);
                    SchemeKind::ApiKey(Place::Header, "Authorization".to_owned())
                }
                ("apikey", _) => api_key(&scheme).ok_or_else(|| {
                    Diagnostic::error(at, "this API key has no valid place and name")
                        .help("give it a `name`, and `in: header`, `query` or `cookie`")
                })?,
                ("mutualtls", _) => {
                    let help = "set the certificate in the client's HTTP settings";
                    self.diagnostics.warning(
                        at,
                        "a client certificate is not sent as a credential",
                        help,
                    );
                    return Ok(None);
                }
                _ => {
                    return Err(
                        Diagnostic::error(at, "this security scheme has no known `type`")
                            .help("use `apiKey`, `http`, `oauth2`, `openIdConnect` or `mutualTLS`"),
                    );
                }
            },
        ))
    }
}

fn api_key(scheme: &Node<'_>) -> Option<SchemeKind> {
    let name = scheme.text("name").filter(|name| !name.is_empty())?;
    let place = match APIKeyLocation::deserialize(scheme.value.get("in")?).ok()? {
        APIKeyLocation::Query => Place::Query,
        APIKeyLocation::Header => Place::Header,
        APIKeyLocation::Cookie => Place::Cookie,
    };
    // A cookie's name is a token, as a header's is.
    let is_valid = place == Place::Query || http::HeaderName::try_from(name).is_ok();
    is_valid.then(|| SchemeKind::ApiKey(place, name.to_owned()))
}
