//! Works out the parts of a multipart body.

use super::Lowerer;
use super::expect::MAX_ENTRIES;
use super::media::{Media, essence, is_json};
use crate::ir::types::{Access, Field, Shape, Type, Types};
use crate::ir::{Encoding, Part, PartKind};

/// How many named types deep a file is looked for: a union, its branch, and a union in a field of that.
const SEARCH_DEPTH: u32 = 3;

impl<'a> Lowerer<'a, '_> {
    pub(super) fn multipart(&mut self, ty: Type, media: &Media<'a>) -> Encoding {
        if let Some(parts) = self.parts(&ty, media) {
            return Encoding::Multipart(ty, parts);
        }
        let message =
            "this is not a plain object of values and files, so the call takes a `Multipart`";
        let help = "add its parts with the methods of `Multipart`";
        self.diagnostics
            .warning(&media.node.location.join("schema"), message, help);
        Encoding::Parts
    }

    /// A part for each field of a struct. A map or union with no files needs no list, since its
    /// JSON says all. `None` if the files cannot be told from the other values.
    fn parts(&mut self, ty: &Type, media: &Media<'a>) -> Option<Vec<Part>> {
        let types = self.schemas.types();
        let object = match (types.resolve(ty), types.shape(ty)) {
            (Type::Named(_), Some(Shape::Struct(object))) if object.fields.len() <= MAX_ENTRIES => {
                object.clone()
            }
            (Type::Map(_), _) | (_, Some(Shape::Union(_))) => {
                let is_plain =
                    !may_hold_file(ty, types, SEARCH_DEPTH) && media.node.get("encoding").is_none();
                return is_plain.then(Vec::new);
            }
            _ => return None,
        };
        let names = object.fields.iter().map(|field| field.wire_name.as_str());
        (self.repeats).admit_names(names, &media.node.location, self.diagnostics);
        let sent = object
            .fields
            .iter()
            .filter(|field| field.access != Access::ReadOnly);
        let mut parts: Vec<Part> = sent
            .map(|field| self.part(field, media))
            .collect::<Option<_>>()?;
        if let Some(rest) = object.rest {
            let files = is_files(&rest.ty, self.schemas.types())?;
            parts.push(Part::Rest {
                decimals: self.schemas.types().decimal_form(&rest.ty),
                field: rest.name,
                files,
            });
        }
        Some(parts)
    }

    fn part(&mut self, field: &Field, media: &Media<'a>) -> Option<Part> {
        let encoding = media
            .node
            .get("encoding")
            .and_then(|all| all.get(&field.wire_name));
        let declared = encoding
            .as_ref()
            .and_then(|encoding| encoding.text("contentType"));
        let media_type = declared.filter(|declared| !declared.contains([',', '*']));
        // OpenAPI 3.0 keeps styles for URL-encoded bodies.
        let style = encoding
            .filter(|_| !self.source.is_3_0())
            .and_then(|encoding| self.encoding_style(&encoding));
        let kind = match (is_files(&field.ty, self.schemas.types())?, style) {
            (true, _) => PartKind::Files,
            (_, Some(style)) => PartKind::Styled(style),
            _ if media_type.is_some_and(|name| is_json(&essence(name))) => PartKind::Json,
            _ => PartKind::Value,
        };
        Some(Part::Field {
            field: field.name.clone(),
            wire_name: field.wire_name.clone(),
            media_type: media_type.map(str::to_owned),
            kind,
            decimals: self.schemas.types().decimal_form(&field.ty),
        })
    }
}

/// Whether a property is a file or a list of them, or `None` if it is a map or union that may hold one.
fn is_files(ty: &Type, types: &Types) -> Option<bool> {
    match types.resolve(ty) {
        Type::File => Some(true),
        Type::Array(inner) | Type::Nullable(inner) => is_files(inner, types),
        other => (!may_hold_file(other, types, 1)).then_some(false),
    }
}

fn may_hold_file(ty: &Type, types: &Types, depth: u32) -> bool {
    match types.resolve(ty) {
        Type::File => true,
        Type::Array(inner) | Type::Map(inner) | Type::Nullable(inner) => {
            may_hold_file(inner, types, depth)
        }
        Type::Named(id) if depth > 0 => {
            let mut members = types[*id].shape.members().into_iter();
            members.any(|member| may_hold_file(member, types, depth - 1))
        }
        _ => false,
    }
}
