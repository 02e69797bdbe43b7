//! Lowers replies.

use indexmap::IndexSet;
use openapiv3::StatusCode;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::expect::{expect_few, expect_object};
use super::media::{Media, MediaKind, Outline, essence, is_valid};
use super::paths::FoundOperation;
use super::{Lowerer, description, negotiation};
use crate::ir::types::{Direction, Shape, Type};
use crate::ir::{Alternative, Events, Method, Payload, Response, Status};
use crate::names::{self, Scope};
use crate::normalise::Node;

/// The replies of an operation.
#[derive(Default)]
pub(super) struct Replies {
    pub successes: Vec<Response>,
    pub failures: Vec<Response>,
    pub accepted: IndexSet<String>,
    pub other_json: IndexSet<String>,
    pub envelope: Option<String>,
    pub has_cursor_header: bool,
    pub events: Option<Events>,
    /// Whether a success may be a file or a text.
    pub has_download: bool,
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn responses(
        &mut self,
        found: &FoundOperation<'a>,
        call: &str,
        socket: bool,
    ) -> Replies {
        let declared = self.statuses(&found.node);
        let has = |class| {
            declared
                .iter()
                .any(|(status, _)| first_digit(*status) == Some(class))
        };
        let mut replies = Replies::default();
        let mut variants = Scope::default();
        for (status, _) in &declared {
            variants.reserve(&variant(*status));
        }
        let mut schemas_seen: Vec<(&serde_json::Value, Payload)> = Vec::new();
        for (status, written) in &declared {
            let status = *status;
            if first_digit(status) == Some(1) {
                if status == Status::Code(101) && !socket {
                    let message = "this operation upgrades to another protocol, but its method makes a plain request";
                    self.diagnostics.warning(
                        &written.location,
                        message,
                        "open it with a WebSocket library",
                    );
                }
                continue;
            }
            let Some(node) = self.resolve(written) else {
                continue;
            };
            let is_success =
                first_digit(status) == Some(2) || (status == Status::Default && !has(2) && !has(3));
            let is_bodiless =
                found.method == Method::Head || matches!(status, Status::Code(204 | 205 | 304));
            let mut offered = if is_bodiless {
                Vec::new()
            } else {
                self.media(&node, Direction::Response)
            };
            if is_success {
                negotiation::prefer_file(&mut offered);
            }
            let variant = variant(status);
            let hint = if node.identity() != written.identity() {
                names::pascal(&format!("{} body", node.key()))
            } else if is_success && replies.successes.is_empty() {
                format!("{call}Response")
            } else {
                format!("{call}{variant}")
            };
            let schema = offered
                .first()
                .filter(|media| media.kind == MediaKind::Json)
                .and_then(|media| media.schema.as_ref());
            // Equal text means an equal schema only within one file.
            let schema = schema.filter(|schema| schema.location.file == found.node.location.file);
            let seen = schemas_seen
                .iter()
                .find(|(seen, _)| schema.is_some_and(|schema| schema.value == *seen));
            let mut payload = match (seen, offered.first()) {
                (Some((_, payload)), _) => payload.clone(),
                (None, Some(media)) => self.payload(media, &hint),
                (None, None) => self.no_content(&node, is_bodiless),
            };
            schemas_seen.extend(schema.map(|schema| (schema.value, payload.clone())));
            if is_success
                && self.vendor.has_secret_reply(found.method, found.path)
                && self.is_loose(&payload)
            {
                payload = Payload::SecretJson;
            }

            let mut response = Response {
                status,
                variant,
                may_be_text: negotiation::may_be_text(&offered) && self.is_single_value(&payload),
                alternatives: Vec::new(),
                payload,
                docs: description(written, &node),
            };
            if is_success {
                let accepted = negotiation::accepted(&offered).into_iter();
                replies.accepted.extend(accepted.map(str::to_owned));
                let is_typed =
                    matches!(response.payload, Payload::Json(ref ty) if *ty != Type::Any);
                let others = negotiation::unlike_first(&offered).filter(|other| {
                    is_typed && other.kind == MediaKind::Json && other.outline != Outline::Unsaid
                });
                replies
                    .other_json
                    .extend(others.map(|other| other.name.to_owned()));
                let envelope = offered
                    .first()
                    .and_then(|media| media.node.text("x-nexusgen-envelope"));
                replies.envelope = replies.envelope.or(envelope.map(str::to_owned));
                let headers = node.get("headers");
                let mut names = headers.iter().flat_map(Node::entries).map(|(name, _)| name);
                replies.has_cursor_header |= names.any(|name| self.vendor.is_cursor_header(name));
                replies.has_download |= offered.iter().any(|it| it.kind == MediaKind::Bytes);
                if let Some(stream) = offered
                    .iter()
                    .find(|media| media.is_stream() && is_valid(media.name))
                    && replies.events.is_none()
                    && self.vendor.has_streams()
                {
                    replies.events = Some(self.events(stream, &format!("{call}Event")));
                }
                replies.successes.push(response.clone());
            }
            if first_digit(status) != Some(2) {
                response.alternatives =
                    self.alternatives(&response, &offered, &hint, &mut variants);
                replies.failures.push(response);
            }
        }
        (replies.other_json).retain(|other| !replies.accepted.contains(other));
        if replies.successes.is_empty() {
            if !has(1) && !has(3) {
                let message = "no success is declared, so a call gives the reply's bytes";
                self.diagnostics
                    .warning(&found.node.location, message, "declare a 2xx response");
            }
            let status = Status::Range(2);
            replies.successes.push(Response {
                status,
                variant: variant(status),
                payload: Payload::Bytes,
                may_be_text: false,
                alternatives: Vec::new(),
                docs: String::new(),
            });
        }
        let is_raw = |reply: &Response| matches!(reply.payload, Payload::Bytes | Payload::Text);
        replies.has_download = self.vendor.has_streams()
            && (replies.has_download || replies.successes.iter().any(is_raw));
        replies
    }

    /// The bodies that a failure has under its other media types.
    fn alternatives(
        &mut self,
        failure: &Response,
        offered: &[Media<'a>],
        hint: &str,
        variants: &mut Scope,
    ) -> Vec<Alternative> {
        let mut alternatives: Vec<Alternative> = Vec::new();
        for media in negotiation::unlike_first(offered) {
            let suffix = names::pascal(&media.suffix());
            let payload = match media.kind {
                MediaKind::Json => self.payload(media, &format!("{hint}{suffix}")),
                _ => untyped(media),
            };
            let is_read = payload == failure.payload
                || (failure.may_be_text && essence(media.name) == "text/plain");
            match alternatives.iter_mut().find(|same| same.payload == payload) {
                _ if is_read => {}
                Some(same) => same.media_types.push(media.name.to_owned()),
                None => alternatives.push(Alternative {
                    media_types: vec![media.name.to_owned()],
                    variant: variants.claim(&format!("{}{suffix}", failure.variant)),
                    payload,
                }),
            }
        }
        alternatives
    }

    /// The entries of `responses`, in the order that they are matched.
    fn statuses(&mut self, operation: &Node<'a>) -> Vec<(Status, Node<'a>)> {
        let responses = operation
            .get("responses")
            .and_then(|node| expect_few(expect_object(node, self.diagnostics)?, self.diagnostics));
        let mut declared = Vec::new();
        for (key, node) in responses
            .iter()
            .flat_map(Node::entries)
            .filter(|(key, _)| !key.starts_with("x-"))
        {
            match status(key) {
                Some(status) if !node.value.is_null() => declared.push((status, node)),
                _ => {
                    let help = "describe a response under a status such as `200`, a range such as `4XX`, or `default`";
                    self.diagnostics.warning(
                        &node.location,
                        format!("ignored: `{key}` is not a response"),
                        help,
                    );
                }
            }
        }
        declared.sort_by_key(|(status, _)| *status);
        declared.dedup_by_key(|(status, _)| *status);
        declared
    }

    fn payload(&mut self, media: &Media<'a>, hint: &str) -> Payload {
        // Under `*/*` a string may come as JSON, with its quotes.
        let is_any_string = media.outline == Outline::String && essence(media.name) == "*/*";
        if media.kind == MediaKind::Json || is_any_string {
            let typed = |schema| {
                self.schemas
                    .body(schema, hint, Direction::Response, self.diagnostics)
            };
            return Payload::Json(media.schema.as_ref().map_or(Type::Any, typed));
        }
        if !(media.is_stream() && self.vendor.has_streams()) {
            self.note_untyped(media);
        }
        untyped(media)
    }

    /// A `schema` straight under a response is Swagger's way, and shows that there is a body.
    fn no_content(&mut self, response: &Node<'a>, is_bodiless: bool) -> Payload {
        let Some(schema) = response.get("schema").filter(|_| !is_bodiless) else {
            return Payload::Empty;
        };
        let message = "this schema has no media type, so the reply is given as bytes";
        self.diagnostics.warning(
            &schema.location,
            message,
            "move it under `content` and its media type",
        );
        Payload::Bytes
    }

    /// Whether a payload is JSON that need not be an object or a list.
    fn is_single_value(&self, payload: &Payload) -> bool {
        let (Payload::Json(ty), types) = (payload, self.schemas.types()) else {
            return false;
        };
        !matches!(types.resolve(ty).non_null(), Type::Array(_) | Type::Map(_))
            && !matches!(types.shape(ty.non_null()), Some(Shape::Struct(_)))
    }

    /// Whether a payload is JSON with no fields of its own, of which one could be marked secret.
    fn is_loose(&self, payload: &Payload) -> bool {
        matches!(payload, Payload::Json(ty) if self.schemas.types().shape(ty).is_none())
    }
}

fn untyped(media: &Media<'_>) -> Payload {
    match media.kind {
        MediaKind::Form | MediaKind::Text => Payload::Text,
        _ => Payload::Bytes,
    }
}

fn status(key: &str) -> Option<Status> {
    if key == "default" {
        return Some(Status::Default);
    }
    // `StatusCode` slices its input by bytes.
    let key = StrDeserializer::<Error>::new(key.is_ascii().then_some(key)?);
    match StatusCode::deserialize(key).ok()? {
        StatusCode::Code(code @ 100..1000) => Some(Status::Code(code)),
        StatusCode::Range(digit @ 1..=5) => Some(Status::Range(digit)),
        _ => None,
    }
}

fn first_digit(status: Status) -> Option<u16> {
    match status {
        Status::Code(code) => Some(code / 100),
        Status::Range(digit) => Some(digit),
        Status::Default => None,
    }
}

fn variant(status: Status) -> String {
    match status {
        Status::Code(code) => {
            let reason = http::StatusCode::from_u16(code)
                .ok()
                .and_then(|code| code.canonical_reason());
            reason.map_or_else(|| format!("Status{code}"), names::pascal)
        }
        Status::Range(2) => "Success".to_owned(),
        Status::Range(3) => "Redirect".to_owned(),
        Status::Range(4) => "ClientError".to_owned(),
        Status::Range(_) => "ServerError".to_owned(),
        Status::Default => "Other".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use crate::lower::tests::{NEXUS, lower_paths};
    use crate::settings::Settings;

    #[test]
    fn only_nexus_sockets_go_without_a_method() {
        let paths = "/ws: {get: {responses: {'101': {}}}}";
        for (title, socket, warnings) in [(NEXUS, true, 0), ("Other", false, 1)] {
            let (api, diagnostics) = lower_paths(title, paths, &Settings::default());
            assert_eq!(
                (api.operations[0].socket, diagnostics.iter().count()),
                (socket, warnings)
            );
        }
    }
}
