//! Compares operations: their routes, credentials, parameters, bodies and replies.

use std::collections::BTreeSet;

use super::types::describe;
use super::{Comparison, Kind, Paired, pair, pair_again, requirement};
use crate::ir::types::{Direction, Type};
use crate::ir::{Api, Operation, Output, Parameter, Payload, Place, Response, Scheme, Status};

impl Comparison<'_> {
    pub(super) fn servers(&mut self) {
        for paired in pair(&self.old.networks, &self.new.networks, |network| {
            &network.name
        }) {
            match paired {
                Paired::Removed(old) => self.note(Kind::Server, &old.name, "removed", true),
                Paired::Added(new) => self.note(
                    Kind::Server,
                    &new.name,
                    format!("added ({})", new.base_url),
                    false,
                ),
                Paired::Kept(old, new) => {
                    if old.base_url != new.base_url {
                        self.note(
                            Kind::Server,
                            &new.name,
                            format!("{} → {}", old.base_url, new.base_url),
                            true,
                        );
                    }
                    if old.real_funds != new.real_funds {
                        let funds = if new.real_funds { "real" } else { "play" };
                        self.note(
                            Kind::Server,
                            &new.name,
                            format!("now holds {funds} money"),
                            true,
                        );
                    }
                }
            }
        }
        for paired in pair(&self.old.servers, &self.new.servers, |url| *url) {
            match paired {
                Paired::Removed(old) => self.note(Kind::Server, old, "removed", true),
                Paired::Added(new) => self.note(Kind::Server, new, "added", false),
                Paired::Kept(..) => {}
            }
        }
    }

    pub(super) fn operations(&mut self) {
        let same_route = pair(&self.old.operations, &self.new.operations, |operation| {
            (operation.method, shape_of_path(operation))
        });
        for paired in pair_again(same_route, |operation| &operation.id) {
            match paired {
                Paired::Removed(old) => self.note(
                    Kind::Operation,
                    &old.id,
                    format!("removed ({})", route(old)),
                    true,
                ),
                Paired::Added(new) => self.note(
                    Kind::Operation,
                    &new.id,
                    format!("added ({})", route(new)),
                    false,
                ),
                Paired::Kept(old, new) => {
                    self.identity(old, new);
                    self.cost(&new.id, &old.cost, &new.cost);
                    self.security(old, new);
                    self.parameters(old, new);
                    self.argument_order(old, new);
                    self.body(old, new);
                    self.replies(&new.id, &old.successes, &new.successes, true);
                    self.replies(&new.id, &old.failures, &new.failures, false);
                    self.output(old, new);
                    self.events(old, new);
                }
            }
        }
    }

    fn identity(&mut self, old: &Operation, new: &Operation) {
        if old.id != new.id {
            self.note(
                Kind::Operation,
                &old.id,
                format!("renamed to {} ({})", new.id, route(new)),
                old.names.method != new.names.method,
            );
        }
        if (old.method, shape_of_path(old)) != (new.method, shape_of_path(new)) {
            self.note(
                Kind::Operation,
                &new.id,
                format!("moved: {} → {}", route(old), route(new)),
                true,
            );
        }
        if new.deprecated && !old.deprecated {
            self.note(Kind::Operation, &new.id, "is now deprecated", false);
        }
        if old.pagination.is_some() != new.pagination.is_some() {
            let change = if new.pagination.is_some() {
                "is now paged"
            } else {
                "is no longer paged"
            };
            self.note(Kind::Operation, &new.id, change, true);
        }
        let (was, is) = (
            BTreeSet::from_iter(&old.networks),
            BTreeSet::from_iter(&new.networks),
        );
        if was != is {
            let names = |networks: &[String]| {
                if networks.is_empty() {
                    "every network".to_owned()
                } else {
                    networks.join(", ")
                }
            };
            let narrower = !is.is_empty() && (was.is_empty() || !was.is_subset(&is));
            self.note(
                Kind::Server,
                &new.id,
                format!(
                    "served on {} → {}",
                    names(&old.networks),
                    names(&new.networks)
                ),
                narrower,
            );
        }
    }

    fn security(&mut self, old: &Operation, new: &Operation) {
        let (was, is) = (alternatives(old), alternatives(new));
        if was == is {
            return;
        }
        let text = |alternatives: &BTreeSet<BTreeSet<&Scheme>>| {
            let names = |schemes: &BTreeSet<&Scheme>| {
                schemes
                    .iter()
                    .map(|scheme| scheme.name.as_str())
                    .collect::<Vec<_>>()
                    .join(" and ")
            };
            let each = alternatives.iter().map(|schemes| {
                if schemes.is_empty() {
                    "none".to_owned()
                } else {
                    names(schemes)
                }
            });
            each.collect::<Vec<_>>().join(" or ")
        };
        let change = match (text(&was), text(&is)) {
            (was, is) if was == is => format!("{is} is sent differently"),
            (was, is) => format!("{was} → {is}"),
        };
        let locks_out = was
            .iter()
            .any(|held| !is.iter().any(|needed| needed.is_subset(held)));
        self.note(Kind::Auth, &new.id, change, locks_out);
    }

    fn parameters(&mut self, old: &Operation, new: &Operation) {
        // A path parameter is known by its position, since its name is never sent.
        let key = |(position, parameter): &(usize, &Parameter)| match parameter.place {
            Place::Path => (Place::Path, position.to_string()),
            Place::Header => (Place::Header, parameter.wire_name.to_lowercase()),
            place => (place, parameter.wire_name.clone()),
        };
        let subject = |parameter: &Parameter| {
            format!("{} {} `{}`", new.id, parameter.place, parameter.wire_name)
        };
        for paired in pair(
            old.parameters.iter().enumerate(),
            new.parameters.iter().enumerate(),
            key,
        ) {
            match paired {
                Paired::Removed((_, old)) => {
                    self.note(Kind::Parameter, &subject(old), "removed", true)
                }
                Paired::Added((_, new)) => {
                    let change = format!(
                        "added ({}, {})",
                        describe(&self.new.types, &new.ty),
                        requirement(new.required)
                    );
                    self.note(Kind::Parameter, &subject(new), change, new.required);
                }
                Paired::Kept((_, old), (_, new)) => {
                    if old.required != new.required {
                        self.note(
                            Kind::Parameter,
                            &subject(new),
                            format!("is now {}", requirement(new.required)),
                            new.required,
                        );
                    }
                    if old.style != new.style {
                        self.note(
                            Kind::Parameter,
                            &subject(new),
                            format!("style {:?} → {:?}", old.style, new.style),
                            true,
                        );
                    }
                    self.types(
                        Kind::Parameter,
                        &subject(new),
                        &old.ty,
                        &new.ty,
                        Direction::Request,
                    );
                }
            }
        }
    }

    /// Required parameters are positional, so a call that still compiles could swap its values.
    fn argument_order(&mut self, old: &Operation, new: &Operation) {
        let shared = |operation: &Operation, other: &Operation| {
            let others: Vec<_> = arguments(other).collect();
            let kept = arguments(operation).filter(|argument| others.contains(argument));
            kept.map(|(_, name)| name).collect::<Vec<_>>().join(", ")
        };
        let (was, is) = (shared(old, new), shared(new, old));
        if was != is {
            self.note(
                Kind::Parameter,
                &new.id,
                format!("arguments ({was}) → ({is})"),
                true,
            );
        }
    }

    fn events(&mut self, old: &Operation, new: &Operation) {
        let subject = format!("{} events", new.id);
        match (&old.events, &new.events) {
            (Some(old), Some(new)) => self.types(
                Kind::Body,
                &subject,
                &old.item,
                &new.item,
                Direction::Response,
            ),
            (Some(_), None) => self.note(Kind::Body, &subject, "removed", true),
            (None, Some(_)) => self.note(Kind::Body, &subject, "added", false),
            (None, None) => {}
        }
    }

    /// A new success that is unlike the old ones is one that the old client cannot decode.
    fn output(&mut self, old: &Operation, new: &Operation) {
        let is_old = |reply: &&Response| old.successes.iter().any(|was| was.status == reply.status);
        let is_decoded = matches!(
            (old.output(), new.output()),
            (Output::One(Payload::Empty | Payload::Bytes), _)
                | (Output::One(_), Output::One(_))
                | (Output::Optional(_), Output::One(_) | Output::Optional(_))
        );
        for added in new.successes.iter().filter(|reply| !is_old(reply)) {
            self.note(
                Kind::Body,
                &format!("{} reply {}", new.id, added.status),
                "added",
                !is_decoded,
            );
        }
    }

    fn body(&mut self, old: &Operation, new: &Operation) {
        let subject = format!("{} body", new.id);
        let (old, new) = match (&old.body, &new.body) {
            (Some(old), Some(new)) => (old, new),
            (None, None) => return,
            (old, new) => {
                let change = new.as_ref().map_or("removed".to_owned(), |new| {
                    format!("added ({})", requirement(new.required))
                });
                self.note(
                    Kind::Body,
                    &subject,
                    change,
                    old.is_some() || new.as_ref().is_some_and(|new| new.required),
                );
                return;
            }
        };
        if old.required != new.required {
            self.note(
                Kind::Body,
                &subject,
                format!("is now {}", requirement(new.required)),
                new.required,
            );
        }
        for paired in pair(&old.forms, &new.forms, |form| &form.media_type) {
            match paired {
                Paired::Removed(old) => self.note(
                    Kind::Body,
                    &subject,
                    format!("is no longer taken as {}", old.media_type),
                    true,
                ),
                Paired::Added(new) => self.note(
                    Kind::Body,
                    &subject,
                    format!("is also taken as {}", new.media_type),
                    false,
                ),
                Paired::Kept(old, new) => {
                    if let (Some(old), Some(new)) = (old.encoding.ty(), new.encoding.ty()) {
                        self.types(Kind::Body, &subject, old, new, Direction::Request);
                    }
                }
            }
        }
    }

    fn replies(&mut self, id: &str, old: &[Response], new: &[Response], successes: bool) {
        let subject = |status: Status| format!("{id} reply {status}");
        for paired in pair(old, new, |response| response.status) {
            match paired {
                Paired::Removed(old) => {
                    self.note(Kind::Body, &subject(old.status), "removed", successes)
                }
                Paired::Added(new) => self.note(Kind::Body, &subject(new.status), "added", false),
                Paired::Kept(old, new) => {
                    match (json_type(&old.payload), json_type(&new.payload)) {
                        (Some(was), Some(is)) => self.types(
                            Kind::Body,
                            &subject(new.status),
                            was,
                            is,
                            Direction::Response,
                        ),
                        _ if old.payload == new.payload => {}
                        _ => {
                            let change = format!(
                                "{} → {}",
                                payload(self.old, &old.payload),
                                payload(self.new, &new.payload)
                            );
                            self.note(
                                Kind::Body,
                                &subject(new.status),
                                change,
                                old.payload != Payload::Empty,
                            );
                        }
                    }
                }
            }
        }
    }
}

/// The positional parameters, in order.
fn arguments(operation: &Operation) -> impl Iterator<Item = (Place, &str)> {
    let required = operation.parameters.iter().filter(|given| given.required);
    required.map(|given| (given.place, given.wire_name.as_str()))
}

fn route(operation: &Operation) -> String {
    format!("{} {}", operation.method, operation.path)
}

/// The path without the names of its parameters.
fn shape_of_path(operation: &Operation) -> Vec<&str> {
    operation.path.split(['{', '}']).step_by(2).collect()
}

/// The sets of credentials that are each enough, with the empty set for a public operation.
fn alternatives(operation: &Operation) -> BTreeSet<BTreeSet<&Scheme>> {
    match operation.security.as_slice() {
        [] => BTreeSet::from([BTreeSet::new()]),
        security => security.iter().map(BTreeSet::from_iter).collect(),
    }
}

fn json_type(payload: &Payload) -> Option<&Type> {
    match payload {
        Payload::Json(ty) => Some(ty),
        Payload::SecretJson => Some(&Type::Any),
        _ => None,
    }
}

fn payload(api: &Api, payload: &Payload) -> String {
    match payload {
        Payload::Json(ty) => describe(&api.types, ty),
        Payload::SecretJson => describe(&api.types, &Type::Any),
        Payload::Empty => "no body".to_owned(),
        Payload::Text => "text".to_owned(),
        Payload::Bytes => "bytes".to_owned(),
    }
}
