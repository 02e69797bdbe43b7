//! Finds the examples in a document that are valid for their schemas.

use std::collections::HashSet;

use jsonschema::Draft;
use nexusgen::Diagnostics;
use nexusgen::diagnostic::Pointer;
use nexusgen::ir::types::Type;
use nexusgen::ir::{Api, Encoding, Payload};
use nexusgen::load::Document;
use nexusgen::normalise::{Node, Source};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use crate::Result;

const FRAGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'~');

/// A value that a document gives for a schema.
pub struct Example {
    pub schema: Pointer,
    pub ty: Type,
    pub value: Value,
}

/// The examples of components and JSON bodies that `jsonschema` accepts.
pub fn valid(document: &Document, api: &Api) -> Result<Vec<Example>> {
    let source = Source::new(document);
    let mut examples = all(&source, api);
    let mut seen = HashSet::new();
    examples.retain(|example| seen.insert((example.ty.clone(), example.value.to_string())));

    let mut root = document.tree.clone();
    let is_3_0 = root["openapi"]
        .as_str()
        .is_some_and(|version| version.starts_with("3.0"));
    to_json_schema(&mut root);
    let reference = |example: &Example| json!({"$ref": format!("#{}", utf8_percent_encode(example.schema.as_str(), FRAGMENT))});
    root["properties"] = examples
        .iter()
        .map(|example| (example.schema.to_string(), reference(example)))
        .collect();
    let options = jsonschema::options().with_draft(if is_3_0 {
        Draft::Draft4
    } else {
        Draft::Draft202012
    });
    let options = options
        .should_validate_formats(true)
        .with_format("uuid", |text: &str| text.len() == 36);
    let validator = options
        .build(&root)
        .map_err(|error| format!("{}: {error}", document.location))?;
    examples.retain(|example| validator.is_valid(&json!({example.schema.as_str(): example.value})));
    Ok(examples)
}

/// Says `nullable` as JSON Schema does.
fn to_json_schema(value: &mut Value) {
    match value {
        Value::Object(keywords) => {
            keywords.values_mut().for_each(to_json_schema);
            if keywords.get("nullable") == Some(&json!(true))
                && let Some(kind @ Value::String(_)) = keywords.get_mut("type")
            {
                *kind = json!([kind, "null"]);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(to_json_schema),
        _ => {}
    }
}

fn all<'a>(source: &'a Source<'a>, api: &Api) -> Vec<Example> {
    let finder = Finder(source);
    let mut examples = Vec::new();
    let mut add = |schema: &Node<'a>, ty: &Type, values: Vec<Value>| {
        let values = values.into_iter().chain(finder.of_schema(schema));
        examples.extend(values.map(|value| Example {
            schema: schema.location.pointer.clone(),
            ty: ty.clone(),
            value,
        }));
    };
    for (id, definition) in api.types.used() {
        if let Some(schema) = definition
            .component
            .as_ref()
            .and_then(|name| finder.at(&["components", "schemas", name]))
        {
            // A component's `null` is an `Option` where the component is used.
            add(
                &schema,
                &Type::Nullable(Box::new(Type::Named(id))),
                Vec::new(),
            );
        }
    }
    for operation in &api.operations {
        let method = operation.method.as_str().to_lowercase();
        let content = |place: &[&str]| {
            finder.at(&[&["paths", &operation.path, &method], place, &["content"]].concat())
        };
        let mut bodies = Vec::new();
        for form in operation.body.iter().flat_map(|body| &body.forms) {
            if let Encoding::Json(ty) = &form.encoding {
                bodies.push((
                    content(&["requestBody"]).and_then(|content| content.get(&form.media_type)),
                    ty,
                ));
            }
        }
        for response in operation.successes.iter().chain(&operation.failures) {
            if let Payload::Json(ty) = &response.payload {
                let content = content(&["responses", &response.status.to_string()]);
                bodies.push((
                    content.and_then(|content| content.get("application/json")),
                    ty,
                ));
            }
        }
        for (media, ty) in bodies {
            if let Some((media, schema)) =
                media.and_then(|media| media.get("schema").map(|schema| (media, schema)))
            {
                add(&schema, ty, finder.of_media(&media));
            }
        }
    }
    examples
}

struct Finder<'a>(&'a Source<'a>);

impl<'a> Finder<'a> {
    fn resolve(&self, node: &Node<'a>) -> Option<Node<'a>> {
        self.0.resolve(node, &mut Diagnostics::default())
    }

    fn at(&self, keys: &[&str]) -> Option<Node<'a>> {
        keys.iter()
            .try_fold(self.0.root(), |node, key| self.resolve(&node)?.get(key))
    }

    fn of_media(&self, media: &Node<'a>) -> Vec<Value> {
        let named = media
            .get("examples")
            .into_iter()
            .flat_map(|examples| examples.entries());
        let named = named.filter_map(|(_, example)| self.resolve(&example)?.get("value"));
        named
            .chain(media.get("example"))
            .map(|example| example.value.clone())
            .collect()
    }

    /// The schema's own examples, or else one that is put together from those of its parts.
    fn of_schema(&self, schema: &Node<'a>) -> Vec<Value> {
        let own: Vec<Value> = stated(schema).collect();
        if own.is_empty() {
            self.compose(schema, 6).into_iter().collect()
        } else {
            own
        }
    }

    fn compose(&self, schema: &Node<'a>, depth: u8) -> Option<Value> {
        let (depth, target) = (depth.checked_sub(1)?, self.resolve(schema)?);
        if let Some(example) = stated(schema).chain(stated(&target)).next() {
            return Some(example);
        }
        if let Some(items) = target.get("items") {
            return Some(json!([self.compose(&items, depth)?]));
        }
        let properties = target.get("properties")?.entries();
        let parts: Map<_, _> = properties
            .filter_map(|(name, part)| Some((name.to_owned(), self.compose(&part, depth)?)))
            .collect();
        (!parts.is_empty()).then_some(parts.into())
    }
}

fn stated<'a>(schema: &Node<'a>) -> impl Iterator<Item = Value> + use<'a> {
    let listed = ["examples", "x-examples"]
        .map(|keyword| schema.get(keyword))
        .into_iter()
        .flatten();
    listed
        .flat_map(|list| list.items())
        .chain(schema.get("example"))
        .map(|example| example.value.clone())
}
