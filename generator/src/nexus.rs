//! All that the generator knows about the Nexus Exchange and its documents do not say.

pub(crate) mod networks;
#[cfg(feature = "cli")]
pub(crate) mod releases;
mod roles;
#[cfg(feature = "cli")]
pub(crate) mod tiers;

use crate::diagnostic::Diagnostics;
use crate::ir::types::{Type, Types};
use crate::ir::{
    Bucket, Method, Network, NextPage, Operation, Output, Pagination, Payload, Place, Role,
    SchemeKind,
};
use crate::normalise::Node;
use crate::settings::Settings;

/// Routes whose reply to a `POST` holds a credential.
const SECRET_REPLIES: [&str; 4] = ["/auth/login", "/keys", "/ws/token", "/ws-tokens"];

/// Properties that hold a credential, `*` standing for any schema. The login message has no nonce,
/// so its signature is one.
const SECRET_PROPERTIES: &[(&str, &str)] = &[
    ("*", "secret"),
    ("*", "token"),
    ("LoginRequest", "signature"),
];

/// The reply header that gives the next page's cursor.
const CURSOR_HEADER: &str = "x-next-cursor";

/// Whose API a document describes. Each method answers for both, so that lowering never asks which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nexus,
    Other,
}

impl Vendor {
    /// Nexus's documents list its networks. Releases before 0.7.3 have only their title and `servers`
    /// to show it. A weight says nothing, since any API may have them.
    pub fn of(root: &Node<'_>) -> Self {
        let title = root.get("info").and_then(|info| info.text("title"));
        let has_title = title.is_some_and(|title| title.starts_with("Nexus Exchange"));
        match root.get(networks::KEY).is_some() || (has_title && !networks::is_elsewhere(root)) {
            true => Self::Nexus,
            false => Self::Other,
        }
    }

    pub fn is_nexus(self) -> bool {
        self == Self::Nexus
    }

    /// The networks that take the place of every `servers` in the document, or none.
    pub fn networks(self, root: &Node<'_>, diagnostics: &mut Diagnostics) -> Vec<Network> {
        match self {
            Self::Nexus => networks::lower(root, diagnostics),
            Self::Other => Vec::new(),
        }
    }

    /// Says what follows from a document with no rate-limit markers.
    pub fn note_unmetered(self, root: &Node<'_>, diagnostics: &mut Diagnostics) {
        if self.is_nexus() {
            diagnostics.warning(
                &root.location,
                "this Nexus document has no rate-limit markers, so calls are not paced by default",
                "use release 0.8.1 or later, or set limits with `ClientBuilder::limit`",
            );
        }
    }

    /// Whether every number and decimal string of the server fits a `rust_decimal`.
    pub fn has_exact_decimals(self) -> bool {
        self.is_nexus()
    }

    /// Properties that hold a credential, each after the name of its schema.
    pub fn secret_properties(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Nexus => SECRET_PROPERTIES,
            Self::Other => &[],
        }
    }

    /// The weight of an operation that has no marker. The rate-limit status is free.
    pub fn unmarked_weight(self, method: Method, path: &str) -> u32 {
        u32::from(!self.is_route(method, path, Method::Get, &["/account/rate-limit"]))
    }

    /// The bucket of an operation that has one of its own and no marker: the login.
    pub fn unmarked_bucket(self, method: Method, path: &str) -> Option<Bucket> {
        self.is_route(method, path, Method::Post, &["/auth/login"])
            .then_some(Bucket::Login)
    }

    /// Whether this is one of the two sockets that the runtime opens.
    pub fn is_socket(self, method: Method, path: &str) -> bool {
        self.is_route(method, path, Method::Get, &["/ws", "/stream"])
    }

    /// What the runtime uses this operation for, if anything.
    pub fn role(self, method: Method, path: &str) -> Option<Role> {
        roles::role(method, path).filter(|_| self.is_nexus())
    }

    /// Whether the reply holds a credential.
    pub fn has_secret_reply(self, method: Method, path: &str) -> bool {
        self.is_route(method, path, Method::Post, &SECRET_REPLIES)
    }

    /// Nexus serves a twin of most routes under `/api/v1`.
    fn is_route(self, method: Method, path: &str, wanted: Method, paths: &[&str]) -> bool {
        let bare = path.strip_prefix("/api/v1").unwrap_or(path);
        self.is_nexus() && method == wanted && paths.contains(&bare)
    }

    /// What a security scheme means, where that is more than its definition says.
    pub fn scheme(self, name: &str) -> Option<SchemeKind> {
        match (self, name) {
            (Self::Nexus, "hmacAuth") => Some(SchemeKind::Hmac),
            (Self::Nexus, "agentAuth") => Some(SchemeKind::Agent),
            (Self::Nexus, "walletSignature") => Some(SchemeKind::Wallet),
            (Self::Nexus, "adminAuth") => Some(SchemeKind::Admin),
            _ => None,
        }
    }

    /// Whether the document's own `security` may name a scheme that does not exist, as frameworks
    /// leave behind. For Nexus that would be an order with no signature.
    pub fn may_have_stale_security(self) -> bool {
        !self.is_nexus()
    }

    /// Whether a scheme that no operation names is meant for all of them. Nexus says for each
    /// operation what it takes, and a second credential would change whose budget pays.
    pub fn may_omit_security(self) -> bool {
        !self.is_nexus()
    }

    /// Whether the server gives `accept` unasked, so that a call can spare the header.
    pub fn serves_unasked(self, accept: &str) -> bool {
        self.is_nexus() && accept == "application/json"
    }

    /// Whether bodies may be streamed. A Nexus signature covers the whole body, and a bot should compile no parser.
    pub fn has_streams(self) -> bool {
        !self.is_nexus()
    }

    /// Reports the settings that describe what the runtime knows of Nexus already.
    pub fn refuse_settings(self, settings: &Settings, diagnostics: &mut Diagnostics) {
        for (key, is_set) in [
            ("limits", settings.limits.is_some()),
            ("signer", settings.signer.is_some()),
            ("pages", !settings.pages.is_empty()),
        ] {
            if is_set && self.is_nexus() {
                let message = format!("`[{key}]` is for other APIs than Nexus");
                diagnostics.error(&settings.origin.join(key), message, "remove it");
            }
        }
    }

    /// Whether a reply header of this name gives the next page's cursor.
    pub fn is_cursor_header(self, name: &str) -> bool {
        self.is_nexus() && name.eq_ignore_ascii_case(CURSOR_HEADER)
    }
}

/// How to page an operation whose reply has the cursor header, if it takes a cursor and gives a list.
pub(crate) fn pagination(operation: &Operation, types: &Types) -> Option<Pagination> {
    let parameter = "cursor";
    let mut parameters = operation.parameters.iter();
    parameters.find(|given| given.place == Place::Query && given.wire_name == parameter)?;
    let Output::One(Payload::Json(reply)) = operation.output() else {
        return None;
    };
    let Type::Array(item) = types.resolve(reply) else {
        return None;
    };
    Some(Pagination {
        items: Vec::new(),
        is_optional: false,
        next: NextPage::Header(parameter.to_owned(), CURSOR_HEADER.to_owned()),
        item: (**item).clone(),
    })
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Diagnostics;
    use crate::load::Document;
    use crate::lower::lower;
    use crate::settings::Settings;

    const NEXUS: &str = "Nexus Exchange API";

    #[test]
    fn only_its_networks_or_its_title_and_hosts_make_a_document_nexus() {
        let servers = |urls: &[&str]| {
            let listed = urls.iter().map(|url| format!("{{url: '{url}'}},"));
            format!("servers: [{}]", listed.collect::<String>())
        };
        let (local, other) = ("http://localhost:9090", "https://nexus.xyz.example/v1");
        for (title, more, nexus) in [
            ("Ferry", servers(&[]), false),
            ("Ferry", servers(&["https://api.nexus.xyz"]), false),
            ("Ferry", "x-nexus-networks: {networks: {}}".to_owned(), true),
            (NEXUS, servers(&[]), true),
            (NEXUS, servers(&[local, "/v1"]), true),
            (NEXUS, servers(&[other, "https://api.nexus.xyz"]), true),
            ("Nexus Exchange Rates", servers(&[other, local]), false),
        ] {
            let text = format!(
                "{{openapi: 3.1.0, info: {{title: {title}}}, {more}, paths: {{/a: {{get: {{x-nexus-rate-limit-weight: 2}}}}}}}}"
            );
            let document = Document::parse("api.yaml", &text).unwrap();
            let api = lower(&document, &Settings::default(), &mut Diagnostics::default());
            let got = (api.nexus, !api.networks.is_empty(), api.metered);
            assert_eq!(got, (nexus, nexus, true), "{text}");
        }
    }
}
