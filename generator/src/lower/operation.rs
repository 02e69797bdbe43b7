//! Lowers one operation.

use super::naming::NamedOperation;
use super::paths::{FoundOperation, note_incoming};
use super::{Lowerer, cost, limits, route, security, server};
use crate::ir::{AddedMethods, Operation, Parameter, Place, RuntimeCall, Scheme, SchemeKind};
use crate::names::{self, Scope};
use crate::nexus;

/// The methods that every call has, which no setter may take.
const CALL_METHODS: [&str; 7] = [
    "expected_wait",
    "header",
    "into_future",
    "max_wait",
    "no_wait",
    "undecoded",
    "with_response",
];

/// Names that an argument may not take: the body's, and those that clippy takes for placeholders.
const ARGUMENT_NAMES: [&str; 4] = ["body", "baz", "foo", "quux"];

impl<'a> Lowerer<'a, '_> {
    pub(super) fn operation(
        &mut self,
        NamedOperation { found, id, names }: NamedOperation<'a>,
    ) -> Operation {
        let node = &found.node;
        note_incoming(node, "callbacks", self.diagnostics);
        let socket = self.vendor.is_socket(found.method, found.path);
        let security = self.security(node);
        let mut cost = cost::lower(&found, &security, self.vendor, self.diagnostics);
        if let Some(limits) = &self.settings.limits {
            limits::apply(&mut cost, node, limits, self.windows, self.diagnostics);
        }
        let (mut route, placeholders) = route::lower(&found, self.diagnostics);
        let mut parameters = self.parameters(&found, &names.call, &placeholders, &security);
        route::drop_repeated_query(&mut route, &parameters);
        let is_signed = self.leave_to_signer(&mut parameters);
        let replies = self.responses(&found, &names.call, socket);

        let mut setters = Scope::with(CALL_METHODS);
        if cost.formula.is_some() {
            setters.reserve("weight");
        }
        let items = replies.has_cursor_header.then(|| setters.claim("items"));
        let body = self.body(node, &names, &cost, &mut setters);
        let mut arguments = Scope::with(ARGUMENT_NAMES);
        let wanted = names::fields(
            parameters
                .iter()
                .map(|parameter| parameter.wire_name.as_str()),
        );
        for (parameter, name) in parameters.iter_mut().zip(wanted) {
            let placed = format!("{name}_{}", parameter.place);
            parameter.name = match parameter.required {
                true => arguments.claim_one_of(&[&name, &placed]),
                false => setters.claim_one_of(&[&names::setter(&name), &names::setter(&placed)]),
            };
        }

        let mut claim = |name: &str| setters.claim_one_of(&[name, &format!("call_{name}")]);
        let added = AddedMethods {
            query: claim("query"),
            timeout: claim("timeout"),
            items: items.unwrap_or_else(|| claim("items")),
            events: claim("events"),
            weight: (!self.windows.is_empty()).then(|| claim("weight")),
            bytes_stream: replies.has_download.then(|| claim("bytes_stream")),
        };

        let mut security = security::with_unnamed(security, &self.unnamed_schemes, &parameters);
        if is_signed {
            security.resize_with(security.len().max(1), Vec::new);
            for schemes in &mut security {
                schemes.push(Scheme {
                    name: "signer".to_owned(),
                    kind: SchemeKind::Signer,
                });
            }
        }
        let names_of_schemes = security
            .iter()
            .flatten()
            .flat_map(|scheme| match &scheme.kind {
                SchemeKind::ApiKey(_, name) => [&*scheme.name, name],
                _ => [&*scheme.name, ""],
            });
        (self.repeats).admit_names(names_of_schemes, &node.location, self.diagnostics);

        let mut operation = Operation {
            id,
            method: found.method,
            path: found.path.to_owned(),
            route,
            names,
            docs: docs(&found),
            deprecated: node
                .value
                .get("deprecated")
                .is_some_and(|value| value == true),
            cost,
            security,
            networks: nexus::networks::availability(node, self.networks, self.diagnostics),
            servers: self.own_servers(&found),
            parameters,
            body,
            successes: replies.successes,
            failures: replies.failures,
            accept: (!replies.accepted.is_empty())
                .then(|| Vec::from_iter(replies.accepted).join(", "))
                .filter(|accept| accept != "*/*" && !self.vendor.serves_unasked(accept)),
            other_json: replies.other_json.into_iter().collect(),
            envelope: replies.envelope,
            pagination: None,
            events: replies.events,
            added,
            socket,
        };
        if replies.has_cursor_header {
            operation.pagination = nexus::pagination(&operation, self.schemas.types());
        }
        operation
    }

    /// Removes the parameters that the user's signer supplies, and says whether there were any.
    fn leave_to_signer(&mut self, parameters: &mut Vec<Parameter>) -> bool {
        let before = parameters.len();
        parameters.retain(|given| {
            let supplied = self.settings.signed_parameters().iter().find(|name| {
                matches!(given.place, Place::Query | Place::Header)
                    && given.place.is_same_name(name, &given.wire_name)
            });
            self.signed.extend(supplied.map(String::as_str));
            supplied.is_none()
        });
        parameters.len() < before
    }

    /// The operations that the runtime calls, among those that are lowered and those that the settings leave out.
    pub(super) fn runtime_calls(
        &mut self,
        lowered: &[Operation],
        left_out: Vec<NamedOperation<'a>>,
    ) -> Vec<RuntimeCall> {
        let vendor = self.vendor;
        let lowered = lowered.iter().filter_map(|operation| {
            Some(RuntimeCall {
                role: vendor.role(operation.method, &operation.path)?,
                id: operation.id.clone(),
                method: operation.method,
                path: operation.path.clone(),
                cost: operation.cost.clone(),
                security: operation.security.clone(),
            })
        });
        let left_out = left_out.into_iter().filter_map(|named| {
            let (found, role) = (
                &named.found,
                vendor.role(named.found.method, named.found.path)?,
            );
            let security = self.security(&found.node);
            Some(RuntimeCall {
                role,
                method: found.method,
                path: found.path.to_owned(),
                cost: cost::lower(found, &security, vendor, self.diagnostics),
                security,
                id: named.id,
            })
        });
        lowered.chain(left_out).collect()
    }

    /// The servers of an operation that is not served where the others are.
    fn own_servers(&mut self, found: &FoundOperation<'a>) -> Vec<String> {
        let Some(holder) = found
            .with_servers
            .as_ref()
            .filter(|_| self.networks.is_empty())
        else {
            return Vec::new();
        };
        let servers = server::lower(holder, self.diagnostics);
        if servers.iter().all(|server| self.servers.contains(server)) {
            return Vec::new();
        }
        self.diagnostics.warning(
            &holder.location.join("servers"),
            "a client has one base URL, so one that is built on the document's server refuses these calls",
            "make these calls from a client built on one of the operation's `SERVERS`",
        );
        servers
    }
}

fn docs(found: &FoundOperation<'_>) -> String {
    let text = |key| found.node.text(key).unwrap_or_default().trim();
    match (text("summary"), text("description")) {
        (summary, description) if description.starts_with(summary) => description.to_owned(),
        (summary, description) => format!("{summary}\n\n{description}").trim_end().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::{Error, Warning};
    use crate::lower::tests::assert_each_is_reported;

    #[test]
    fn each_flaw_gets_one_message_at_its_place() {
        #[rustfmt::skip]
        let flaws = [
            ("/a", "x-nexus-network-availability: testnet", Error, "-availability", "list of networks"),
            ("/a", "x-nexus-network-availability: [moon]", Warning, "-availability", "not a known network"),
            ("/a", "callbacks: {done: {}}", Warning, "callbacks", "no methods"),
        ];
        assert_each_is_reported(&flaws);
    }
}
