//! Our description and the official one give the same client, prose and `/api/v1` twins aside.

use std::collections::BTreeSet;

use nexusgen::Config;
use nexusgen::ir::types::{Shape, Type};
use nexusgen::ir::{Api, Operation, Payload};

use crate::{lower, official, ours, with_overlay};

#[test]
fn both_agree_as_published() {
    assert_agree(&ours(), &official("0.8.1"), 68);
}

#[test]
fn both_agree_with_the_overlay() {
    assert_agree(&with_overlay(ours()), &with_overlay(official("0.8.1")), 78);
}

#[test]
fn the_overlay_changes_a_twin_as_it_does_the_bare_route() {
    let api = lower(&with_overlay(official("0.8.1")));
    let twins: Vec<_> = api
        .operations
        .iter()
        .filter(|operation| is_twin(operation))
        .collect();
    for twin in &twins {
        let bare = api
            .operations
            .iter()
            .find(|bare| format!("{}V1", bare.id) == twin.id)
            .unwrap();
        assert_eq!(
            operation_facts(&api, twin),
            operation_facts(&api, bare),
            "{}",
            twin.id
        );
    }
    assert_eq!(twins.len(), 33);
}

fn assert_agree(ours: &Config, official: &Config, operations: usize) {
    let (ours, official) = (lower(ours), lower(official));
    assert_eq!(ours.operations.len(), operations);
    assert_eq!(
        (&ours.version, &ours.networks),
        (&official.version, &official.networks)
    );
    let (ours, official) = (facts(&ours), facts(&official));
    let only_ours: Vec<_> = ours.difference(&official).collect();
    let only_official: Vec<_> = official.difference(&ours).collect();
    assert!(
        ours == official,
        "only ours: {only_ours:#?}\nonly the official: {only_official:#?}"
    );
}

fn is_twin(operation: &Operation) -> bool {
    operation.id.ends_with("V1")
}

/// All that shapes the client, a line for each fact.
fn facts(api: &Api) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for operation in api
        .operations
        .iter()
        .filter(|operation| !is_twin(operation))
    {
        let route = format!(
            "{} {} {} in {}",
            operation.id, operation.method, operation.path, operation.names.module
        );
        facts.extend(
            operation_facts(api, operation)
                .iter()
                .map(|fact| format!("{route}: {fact}")),
        );
    }
    for (_, definition) in api.types.used() {
        // A twin's inline types are its own.
        let pointer = definition.location.pointer.as_str();
        if pointer.starts_with("/paths/~1api~1v1~1") && definition.name.contains("v1") {
            continue;
        }
        let members = shape_facts(api, &definition.shape).into_iter().enumerate();
        facts.insert(definition.name.clone());
        facts.extend(members.map(|(place, fact)| format!("{} {place}: {fact}", definition.name)));
    }
    facts
}

fn operation_facts(api: &Api, operation: &Operation) -> Vec<String> {
    let Operation {
        cost,
        security,
        networks,
        deprecated,
        envelope,
        socket,
        ..
    } = operation;
    let mut facts = vec![
        format!("costs {cost:?}"),
        format!("takes {security:?}"),
        format!("on {networks:?}, deprecated {deprecated}, in {envelope:?}, socket {socket}"),
        format!(
            "pages of {:?}",
            operation
                .pagination
                .as_ref()
                .map(|pages| name(api, &pages.item))
        ),
    ];
    for (place, it) in operation.parameters.iter().enumerate() {
        let ty = name(api, api.types.resolve(&it.ty));
        facts.push(format!(
            "parameter {place} {} in {}: {ty}, required {}",
            it.wire_name, it.place, it.required
        ));
    }
    if let Some(body) = &operation.body {
        let types: Vec<_> = body
            .forms
            .iter()
            .map(|form| form.encoding.ty().map(|ty| name(api, ty)))
            .collect();
        facts.push(format!("body {types:?}, required {}", body.required));
    }
    for reply in operation.successes.iter().chain(&operation.failures) {
        facts.push(match &reply.payload {
            Payload::Json(ty) => format!("{} {}", reply.status, name(api, ty)),
            other => format!("{} {other:?}", reply.status),
        });
    }
    facts
}

fn shape_facts(api: &Api, shape: &Shape) -> Vec<String> {
    match shape {
        Shape::Alias(ty) | Shape::Newtype(ty) => vec![name(api, ty)],
        Shape::Struct(object) | Shape::Row(object) => {
            let fields = object.fields.iter().map(|it| {
                let (ty, flags) = (name(api, &it.ty), (it.required, it.deprecated, it.access));
                format!(
                    "{} from {} or {:?}: {ty} {flags:?}",
                    it.name, it.wire_name, it.aliases
                )
            });
            fields
                .chain(
                    object
                        .rest
                        .iter()
                        .map(|rest| format!("the rest: {}", name(api, &rest.ty))),
                )
                .collect()
        }
        Shape::Enum(list) => list
            .values
            .iter()
            .map(|it| format!("{} is {} or {:?}", it.name, it.value, it.aliases))
            .collect(),
        Shape::Union(union) => {
            let tag = union.tag.as_ref().map(|tag| &tag.property);
            union
                .variants
                .iter()
                .map(|it| {
                    format!(
                        "{}({}) if {tag:?} in {:?}",
                        it.name,
                        name(api, &it.ty),
                        it.tags
                    )
                })
                .collect()
        }
    }
}

/// A type as text, since ids differ from one document to the next.
fn name(api: &Api, ty: &Type) -> String {
    match ty {
        Type::Named(id) => api.types[*id].name.clone(),
        Type::Array(item) => format!("[{}]", name(api, item)),
        Type::Map(value) => format!("{{{}}}", name(api, value)),
        Type::Nullable(inner) => format!("{}?", name(api, inner)),
        other => format!("{other:?}"),
    }
}
