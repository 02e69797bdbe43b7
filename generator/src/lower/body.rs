//! Lowers request bodies.

use super::markers::MARKER_PREFIX;
use super::media::{Media, MediaKind, essence, is_json};
use super::{Lowerer, description};
use crate::ir::types::{Direction, Shape, Type, Types};
use crate::ir::{Body, BodyForm, Cost, Counted, Encoding, Names, Place, Style};
use crate::names::{self, Scope};
use crate::normalise::Node;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn body(
        &mut self,
        operation: &Node<'a>,
        names: &Names,
        cost: &Cost,
        setters: &mut Scope,
    ) -> Option<Body> {
        let mut body = operation
            .get("requestBody")
            .and_then(|written| self.forms(&written, names, setters));
        let Some(variable) = cost
            .formula
            .as_ref()
            .and_then(|formula| formula.variable.as_ref())
        else {
            return body;
        };
        let forms = body.as_mut().map_or(&mut [][..], |body| &mut body.forms);
        for form in &mut *forms {
            form.counted = form
                .encoding
                .ty()
                .and_then(|ty| counted(ty, self.schemas.types()));
        }
        if forms.is_empty() || forms.iter().any(|form| form.counted.is_none()) {
            self.diagnostics.error(
                &operation
                    .location
                    .join(format_args!("{MARKER_PREFIX}weight-formula")),
                format!("the body has no one list for `{variable}` to count"),
                "make the body an array, or an object with exactly one array property",
            );
        }
        body
    }

    fn forms(&mut self, written: &Node<'a>, names: &Names, setters: &mut Scope) -> Option<Body> {
        let node = self.resolve(written)?;
        let required = self.flag(&node, "required") == Some(true);
        let mut offered: Vec<Media> = Vec::new();
        for media in self.media(&node, Direction::Request) {
            if !offered.iter().any(|earlier| adds_nothing(earlier, &media)) {
                offered.push(media);
            }
        }
        if offered.is_empty() {
            let (at, help) = (
                &node.location,
                "list its media type and schema under `content`",
            );
            match node.get("schema").is_some() {
                true => self
                    .diagnostics
                    .error(at, "this body has no `content`", help),
                false => self.diagnostics.warning(
                    at,
                    "this body has no `content`, so none is sent",
                    help,
                ),
            }
            return None;
        }

        let mut forms = Vec::new();
        for media in &offered {
            let suffix = if forms.is_empty() {
                String::new()
            } else {
                format!("_{}", media.suffix())
            };
            let method = match (required, forms.is_empty()) {
                (true, true) => names.method.clone(),
                (true, false) => self
                    .methods
                    .claim(&names::snake(&format!("{}{suffix}", names.method))),
                (false, _) => setters.claim(&format!("body{suffix}")),
            };
            let owner = if node.identity() == written.identity() {
                &names.call
            } else {
                &node.key()
            };
            let hint = names::pascal(&format!(
                "{}{suffix} request",
                owner.trim_end_matches("Request")
            ));
            let is_merged = |other: &Media<'a>| other.name.contains("merge-patch");
            let encoding = match self.encoding(media, &hint) {
                _ if media.is_misdescribed_patch() && offered.iter().any(is_merged) => {
                    Encoding::Json(Type::Array(Box::new(Type::Any)))
                }
                // Leaving the body out says the same as `null`.
                Encoding::Json(Type::Nullable(ty)) if !required => Encoding::Json(*ty),
                encoding => encoding,
            };
            forms.push(BodyForm {
                method,
                media_type: without_boundary(concrete(media)),
                encoding,
                counted: None,
            });
        }
        Some(Body {
            required,
            docs: description(written, &node),
            forms,
        })
    }

    fn encoding(&mut self, media: &Media<'a>, hint: &str) -> Encoding {
        let mut typed = || {
            let schema = media.schema.as_ref()?;
            Some(
                self.schemas
                    .body(schema, hint, Direction::Request, self.diagnostics),
            )
        };
        match media.kind {
            MediaKind::Json => Encoding::Json(typed().unwrap_or(Type::Any)),
            MediaKind::Form => {
                Encoding::Form(typed().unwrap_or(Type::Any), self.form_styles(media))
            }
            MediaKind::Multipart => match typed() {
                Some(ty) => self.multipart(ty.non_null().clone(), media),
                None => Encoding::Parts,
            },
            MediaKind::Text | MediaKind::Bytes => {
                self.note_untyped(media);
                if media.kind == MediaKind::Text {
                    Encoding::Text
                } else {
                    Encoding::Bytes
                }
            }
        }
    }

    /// The style of an entry of `encoding`, if it states any of it.
    pub(super) fn encoding_style(&mut self, encoding: &Node<'a>) -> Option<Style> {
        let is_stated = |key| encoding.get(key).is_some();
        let has_style = ["style", "explode", "allowReserved"]
            .into_iter()
            .any(is_stated);
        has_style.then(|| self.style(encoding, Place::Query, false))
    }

    /// The styles that `encoding` gives the properties of a form.
    pub(super) fn form_styles(&mut self, media: &Media<'a>) -> Vec<(String, Style)> {
        let encodings = media.node.get("encoding");
        let style = |(name, encoding): (&str, Node<'a>)| {
            let style = self.encoding_style(&encoding).or_else(|| {
                is_json(&essence(encoding.text("contentType")?)).then_some(Style::NamedJson)
            })?;
            Some((name.to_owned(), style))
        };
        encodings
            .iter()
            .flat_map(Node::entries)
            .filter_map(style)
            .collect()
    }
}

/// Whether `later` can send nothing that `earlier` cannot. Text and bytes take any `content-type`
/// that the caller sets.
fn adds_nothing<'a>(earlier: &Media<'a>, later: &Media<'a>) -> bool {
    match later.kind {
        MediaKind::Text | MediaKind::Bytes if earlier.kind == later.kind => true,
        MediaKind::Multipart | MediaKind::Bytes if earlier.kind != later.kind => false,
        MediaKind::Json if earlier.name != later.name && later.name.contains("patch") => false,
        _ => (later.is_structured() || earlier.kind == later.kind) && earlier.has_schema_of(later),
    }
}

/// The `content-type` to send, which cannot be a range such as `image/*`.
fn concrete<'a>(media: &Media<'a>) -> &'a str {
    match media.kind {
        _ if !media.is_range() => media.name,
        MediaKind::Json => "application/json",
        MediaKind::Multipart => "multipart/form-data",
        MediaKind::Form | MediaKind::Text => "text/plain",
        MediaKind::Bytes => "application/octet-stream",
    }
}

/// Documents made from captured traffic keep that request's boundary, and each call has its own.
fn without_boundary(media_type: &str) -> String {
    let pieces = media_type.split(';');
    let kept = pieces.filter(|piece| {
        !piece
            .trim_start()
            .to_ascii_lowercase()
            .starts_with("boundary=")
    });
    kept.collect::<Vec<_>>().join(";")
}

/// The body if it is a list, or else its only list property.
fn counted(ty: &Type, types: &Types) -> Option<Counted> {
    let is_list = |ty: &Type| matches!(types.resolve(ty.non_null()).non_null(), Type::Array(_));
    if is_list(ty) {
        return Some(Counted::Body);
    }
    let (Type::Named(_), Shape::Struct(object)) = (types.resolve(ty), types.shape(ty)?) else {
        return None;
    };
    let mut lists = object.fields.iter().filter(|field| is_list(&field.ty));
    let only = lists.next().filter(|_| lists.next().is_none())?;
    Some(Counted::Field(only.name.clone()))
}

#[cfg(test)]
mod tests {
    use crate::diagnostic::Severity::{Error, Warning};
    use crate::lower::tests::assert_each_is_reported;

    #[test]
    fn each_flaw_gets_one_message_at_its_place() {
        let two_lists = "X-weight-formula: n_count, requestBody: {content: {application/json: {schema: \
                {type: object, properties: {a: {type: array, items: {type: string}}, b: {type: array, items: {type: string}}}}}}}";
        #[rustfmt::skip]
        let flaws = [
            ("/a", "X-weight-formula: n_count", Error, "-formula", "no one list"),
            ("/a", two_lists, Error, "-formula", "no one list"),
            ("/a", "requestBody: {schema: {}}", Error, "requestBody", "no `content`"),
            ("/a", "requestBody: {content: {json: {}}}", Error, "content/json", "not a media type"),
            ("/a", "requestBody: {content: {text/xml: {schema: {type: object}}}}", Warning, "schema", "not applied"),
        ];
        assert_each_is_reported(&flaws);
    }
}
