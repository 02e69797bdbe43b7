//! All that the generator knows about the Nexus Exchange and its documents do not say.

pub(crate) mod networks;
#[cfg(feature = "cli")]
pub(crate) mod releases;
#[cfg(feature = "cli")]
pub(crate) mod tiers;

use crate::ir::types::{Type, Types};
use crate::ir::{Bucket, Method, Operation, Output, Pagination, Payload, Place, SchemeKind};
use crate::lower::schema::Options;
use crate::normalise::Node;

/// What the names of the rate-limit extensions start with.
pub(crate) const MARKER_PREFIX: &str = "x-nexus-rate-limit-";

/// Routes whose reply to a `POST` holds a credential.
const SECRET_REPLIES: [&str; 4] = ["/auth/login", "/keys", "/ws/token", "/ws-tokens"];

/// Properties that hold a credential, `*` standing for any schema. The login message has no nonce,
/// so its signature is one.
const SECRET_PROPERTIES: &[(&str, &str)] = &[
    ("*", "secret"),
    ("*", "token"),
    ("LoginRequest", "signature"),
];

/// Whether a document is one of Nexus's. Releases before 0.7.3 show it only by their title.
pub(crate) fn is_nexus(root: &Node<'_>, metered: bool) -> bool {
    let title = root.get("info").and_then(|info| info.text("title"));
    metered
        || root.get(networks::KEY).is_some()
        || title.is_some_and(|title| title.starts_with("Nexus Exchange"))
}

/// How schemas are read.
pub(crate) fn schema_options(nexus: bool) -> Options {
    Options {
        exact_decimals: nexus,
        secrets: if nexus { SECRET_PROPERTIES } else { &[] },
    }
}

/// A path without the prefix under which Nexus serves a twin of it.
fn bare(path: &str) -> &str {
    path.strip_prefix("/api/v1").unwrap_or(path)
}

/// The bucket that a class names. Orders and cancels share a class, and only the method parts them.
pub(crate) fn bucket_of_class(class: &str, method: Method) -> Option<Bucket> {
    match class {
        "trading" if method == Method::Delete => Some(Bucket::Cancel),
        "trading" => Some(Bucket::Order),
        "key" | "owner" => Some(Bucket::Request),
        _ => Bucket::ALL
            .into_iter()
            .find(|bucket| bucket.as_str() == class),
    }
}

/// Whether this is the login, which has a bucket of its own and no marker.
pub(crate) fn is_login(method: Method, path: &str) -> bool {
    (method, bare(path)) == (Method::Post, "/auth/login")
}

/// Whether this is the rate-limit status call, which is free and has no marker.
pub(crate) fn is_free(method: Method, path: &str) -> bool {
    (method, bare(path)) == (Method::Get, "/account/rate-limit")
}

/// Whether this is one of the two sockets that the runtime opens.
pub(crate) fn is_socket(method: Method, path: &str) -> bool {
    method == Method::Get && matches!(bare(path), "/ws" | "/stream")
}

/// Whether the reply holds a credential.
pub(crate) fn has_secret_reply(method: Method, path: &str) -> bool {
    method == Method::Post && SECRET_REPLIES.contains(&bare(path))
}

/// What a security scheme means, where that is more than its definition says.
pub(crate) fn scheme(name: &str) -> Option<SchemeKind> {
    match name {
        "hmacAuth" => Some(SchemeKind::Hmac),
        "agentAuth" => Some(SchemeKind::Agent),
        "walletSignature" => Some(SchemeKind::Wallet),
        "adminAuth" => Some(SchemeKind::Admin),
        _ => None,
    }
}

/// The reply header that gives the next page's cursor.
pub(crate) const CURSOR_HEADER: &str = "x-next-cursor";

/// How to page an operation whose reply declares [`CURSOR_HEADER`], if it takes a cursor and gives a list.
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
        parameter,
        header: CURSOR_HEADER,
        item: (**item).clone(),
    })
}
