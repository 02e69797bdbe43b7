//! Lowers parameters.

use openapiv3::{PathStyle, QueryStyle};
use serde::Deserialize;
use serde_json::Value;

use super::expect::expect_list;
use super::media::{Media, MediaKind};
use super::paths::FoundOperation;
use super::route::Placeholder;
use super::security::is_sent_as;
use super::{Lowerer, description};
use crate::ir::types::{Direction, Shape, Type};
use crate::ir::{Parameter, Place, Scheme, Style};
use crate::normalise::Node;

/// Headers that follow from the URL, the body and the reply's type, and are never parameters.
const DERIVED_HEADERS: [&str; 5] = [
    "accept",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
];

/// A parameter whose place and name have been read.
struct Declared<'a> {
    place: Place,
    name: &'a str,
    docs: String,
    node: Node<'a>,
}

impl Declared<'_> {
    fn is(&self, place: Place, name: &str) -> bool {
        self.place == place && place.is_same_name(self.name, name)
    }
}

impl<'a> Lowerer<'a, '_> {
    /// The parameters in the order that arguments take, still without their Rust names.
    pub(super) fn parameters(
        &mut self,
        found: &FoundOperation<'a>,
        owner: &str,
        placeholders: &[Placeholder<'a>],
        security: &[Vec<Scheme>],
    ) -> Vec<Parameter> {
        let mut declared: Vec<Declared> = Vec::new();
        for list in [
            found.shared_parameters.clone(),
            found.node.get("parameters"),
        ] {
            let list = list.and_then(|list| expect_list(list, self.diagnostics));
            for written in list.iter().flat_map(Node::items) {
                let Some(next) = self.declare(&written) else {
                    continue;
                };
                match declared
                    .iter_mut()
                    .find(|earlier| earlier.is(next.place, next.name))
                {
                    Some(earlier) => *earlier = next,
                    None => declared.push(next),
                }
            }
        }

        let mut parameters = Vec::new();
        for &Placeholder { name, query_key } in placeholders {
            if query_key.is_some_and(|key| declared.iter().any(|given| given.is(Place::Query, key)))
            {
                continue;
            }
            let index = declared
                .iter()
                .position(|given| given.is(Place::Path, name));
            let mut parameter = match index {
                Some(index) => self.parameter(declared.remove(index), owner),
                None => self.undeclared(found, name),
            };
            if let Some(key) = query_key {
                (parameter.place, parameter.style) = (Place::Query, Style::Form);
                parameter.wire_name = key.to_owned();
            }
            parameters.push(parameter);
        }
        declared.sort_by_key(|given| given.place);
        for given in declared {
            match why_unsent(&given, security) {
                Some(why) => {
                    let message = format!(
                        "the {} parameter `{}` is ignored: {why}",
                        given.place, given.name
                    );
                    self.diagnostics
                        .warning(&given.node.location, message, "remove it");
                }
                None => parameters.push(self.parameter(given, owner)),
            }
        }
        parameters
    }

    fn declare(&mut self, written: &Node<'a>) -> Option<Declared<'a>> {
        let node = self.resolve(written)?;
        let mut refuse = |message: &str, help: &str| {
            self.diagnostics.error(&node.location, message, help);
            None
        };
        let place = match node.text("in") {
            Some("path") => Place::Path,
            Some("query" | "querystring") => Place::Query,
            Some("header") => Place::Header,
            Some("cookie") => Place::Cookie,
            Some("body" | "formData") => {
                return refuse(
                    "a body is not a parameter in OpenAPI 3",
                    "move it to `requestBody`",
                );
            }
            _ => {
                return refuse(
                    "this parameter has no known place",
                    "set `in` to `path`, `query`, `header` or `cookie`",
                );
            }
        };
        let Some(name) = node.text("name").filter(|name| !name.is_empty()) else {
            let (message, help) = (
                "this parameter has no name",
                "give it a `name`, as a string",
            );
            if node.value["required"] == true {
                return refuse(message, help);
            }
            self.diagnostics
                .warning(&node.location, format!("ignored: {message}"), help);
            return None;
        };
        if place == Place::Header && http::HeaderName::try_from(name).is_err() {
            return refuse(
                &format!("`{name}` is not a valid header name"),
                "use letters, digits and `-`",
            );
        }
        Some(Declared {
            place,
            name,
            docs: description(written, &node),
            node,
        })
    }

    fn parameter(
        &mut self,
        Declared {
            place,
            name,
            docs,
            node,
        }: Declared<'a>,
        owner: &str,
    ) -> Parameter {
        let content = self.media(&node, Direction::Request).into_iter().next();
        let is = |kind| content.as_ref().is_some_and(|media| media.kind == kind);
        let is_whole_query = node.text("in") == Some("querystring");
        let (is_json, is_form) = (is(MediaKind::Json), is_whole_query && is(MediaKind::Form));
        if let Some(media) = content.as_ref().filter(|_| is_form)
            && (self.form_styles(media).iter()).any(|(_, style)| *style != Style::FormExploded)
        {
            self.diagnostics.error(
                &media.node.location.join("encoding"),
                "the properties of a whole query can be sent only in the style `form`, exploded",
                "declare them as query parameters, each with its style",
            );
        }
        let schema = match content {
            Some(Media { schema, .. }) if is_json || is_form => schema,
            Some(_) => None,
            None => node.get("schema").or_else(|| {
                let message = format!("the parameter `{name}` has no schema, so it is a string");
                self.diagnostics
                    .warning(&node.location, message, "give it a `schema`");
                None
            }),
        };
        let default = schema.as_ref().and_then(|schema| schema.get("default"));
        let is_shown = |default: &Node<'a>| {
            !default.value.is_object() && self.repeats.admit(default, self.diagnostics)
        };
        let docs = match default.filter(is_shown) {
            Some(default) => format!("{docs}\n\nThe server's default is `{}`.", default.value),
            None => docs,
        };
        let ty = match schema {
            Some(schema) => self
                .schemas
                .parameter(&schema, owner, name, self.diagnostics),
            None if is_json || is_form => Type::Any,
            None => Type::String,
        };
        let ty = ty.non_null().clone();
        let scalar = self.is_scalar(&ty);
        let style = match place {
            Place::Path | Place::Header if is_json => Style::Json,
            _ if is_form => Style::FormExploded,
            _ if is_whole_query && is_json => Style::Json,
            _ if is_whole_query => Style::Simple,
            _ if is_json => Style::NamedJson,
            _ => self.style(&node, place, scalar),
        };
        Parameter {
            name: String::new(),
            wire_name: name.to_owned(),
            place,
            required: place == Place::Path || self.flag(&node, "required") == Some(true),
            style,
            scalar,
            allow_reserved: place == Place::Query
                && self.flag(&node, "allowReserved") == Some(true),
            ty,
            docs,
        }
    }

    fn undeclared(&mut self, found: &FoundOperation<'a>, name: &str) -> Parameter {
        let message =
            format!("the path has `{{{name}}}` but no parameter for it, so it is a string");
        self.diagnostics
            .warning(&found.node.location, message, "declare it with `in: path`");
        Parameter {
            name: String::new(),
            wire_name: name.to_owned(),
            place: Place::Path,
            required: true,
            style: Style::Simple,
            scalar: true,
            allow_reserved: false,
            ty: Type::String,
            docs: String::new(),
        }
    }

    /// The `style` and `explode` of a parameter, or of a form's property, which has the query's.
    pub(super) fn style(&mut self, node: &Node<'a>, place: Place, is_scalar: bool) -> Style {
        let written = node.value.get("style").filter(|style| !style.is_null());
        let (plain, exploded) = styles(place, written).unwrap_or_else(|| {
            let at = node.location.join("style");
            let message = format!(
                "{} is not a style of {place} parameters",
                node.value["style"]
            );
            let default = styles(place, None).unwrap_or((Style::Form, Style::FormExploded));
            // Where a place has one way to write a single value, the style makes no difference.
            match is_scalar {
                true => self.diagnostics.warning(&at, message, "remove it"),
                false => {
                    self.diagnostics
                        .error(&at, message, "name the style that the server reads")
                }
            }
            default
        });
        match self.flag(node, "explode").unwrap_or(plain == Style::Form) {
            true if !(is_scalar && plain != Style::DeepObject) => exploded,
            _ => plain,
        }
    }

    fn is_scalar(&self, ty: &Type) -> bool {
        let types = self.schemas.types();
        match types.resolve(ty).non_null() {
            Type::Any | Type::Array(_) | Type::Map(_) | Type::Custom(_) => false,
            Type::Named(id) => matches!(types[*id].shape, Shape::Enum(_)),
            _ => true,
        }
    }
}

/// The style without and with `explode`, if `place` has one of that name.
fn styles(place: Place, name: Option<&Value>) -> Option<(Style, Style)> {
    fn read<'v, T: Deserialize<'v> + Default>(name: Option<&'v Value>) -> Option<T> {
        name.map_or(Some(T::default()), |name| T::deserialize(name).ok())
    }
    match place {
        Place::Path | Place::Header => match (read(name)?, place) {
            (PathStyle::Simple, _) => Some((Style::Simple, Style::SimpleExploded)),
            (PathStyle::Label, Place::Path) => Some((Style::Label, Style::LabelExploded)),
            (PathStyle::Matrix, Place::Path) => Some((Style::Matrix, Style::MatrixExploded)),
            _ => None,
        },
        Place::Cookie if name.is_some_and(|name| name == "cookie") => styles(place, None),
        Place::Query | Place::Cookie => match (read(name)?, place) {
            (QueryStyle::Form, _) => Some((Style::Form, Style::FormExploded)),
            (QueryStyle::SpaceDelimited, Place::Query) => {
                Some((Style::SpaceDelimited, Style::FormExploded))
            }
            (QueryStyle::PipeDelimited, Place::Query) => {
                Some((Style::PipeDelimited, Style::FormExploded))
            }
            (QueryStyle::DeepObject, Place::Query) => Some((Style::DeepObject, Style::DeepObject)),
            _ => None,
        },
    }
}

/// Why a parameter other than a placeholder's takes no value from the caller, if it does not.
///
/// OpenAPI ignores an `Authorization` parameter outright. It is kept where the operation declares
/// no security, since it is then the document's only word on the credential.
fn why_unsent(given: &Declared<'_>, security: &[Vec<Scheme>]) -> Option<&'static str> {
    let is_credential = |scheme| is_sent_as(scheme, given.place, given.name);
    if given.place == Place::Path {
        Some("the path has no placeholder for it")
    } else if DERIVED_HEADERS
        .iter()
        .any(|header| given.is(Place::Header, header))
    {
        Some("the client sets that header")
    } else if security.iter().flatten().any(is_credential) {
        Some("the client's credentials supply it")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::{Error, Warning};
    use crate::lower::tests::assert_each_is_reported;

    #[test]
    fn each_flaw_gets_one_message_at_its_place() {
        let piped_query = "parameters: [{name: q, in: querystring, content: {application/x-www-form-urlencoded: \
            {schema: {type: object}, encoding: {a: {style: pipeDelimited}}}}}]";
        #[rustfmt::skip]
        let flaws = [
            ("/a", "parameters: [{name: b, in: body}]", Error, "parameters/0", "not a parameter"),
            ("/a", "parameters: [{in: query, required: true}]", Error, "parameters/0", "no name"),
            ("/a", "parameters: [{name: a b, in: header}]", Error, "parameters/0", "header name"),
            ("/a", "parameters: [{$ref: '#/lost'}]", Error, "0/$ref", "does not exist"),
            ("/a", "parameters: [{name: q, in: query}]", Warning, "parameters/0", "no schema"),
            ("/a", "parameters: [{name: q, in: query, schema: {}, required: 'yes'}]", Error, "required", "boolean"),
            ("/a", "parameters: [{name: q, in: query, schema: {}, style: label}]", Error, "style", "not a style"),
            ("/a", "parameters: [{name: q, in: query, schema: {type: string}, style: simple}]", Warning, "style", "not a style"),
            ("/a", piped_query, Error, "encoding", "only in the style"),
            ("/a", "parameters: [{name: id, in: path}]", Warning, "parameters/0", "no placeholder"),
            ("/a", "parameters: [{name: Accept, in: header}]", Warning, "parameters/0", "sets that header"),
            ("/a", "parameters: [{name: key, in: query}], security: [{key: []}]", Warning, "parameters/0", "credentials"),
        ];
        assert_each_is_reported(&flaws);
    }
}
