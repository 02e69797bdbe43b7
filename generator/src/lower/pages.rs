//! Reads `[pages]`, and checks it against each operation.

use super::expect::expect_among;
use crate::diagnostic::Diagnostics;
use crate::ir::types::{Shape, Type, Types};
use crate::ir::{NextPage, Operation, Output, Pagination, Payload, Place};
use crate::normalise::unescape;
use crate::settings::{Pages, Settings};

/// The key that stands for every operation that fits.
const ANY: &str = "*";
const HELP: &str = "give `cursor` with `next` or `next-header`, `page` with `first`, `offset`, or `link = true`; \
                    `items` and `next` are JSON pointers into the reply, such as `/data`";

/// Gives pages to the `operations` that the settings name. `ids` has those that are not selected too.
pub(super) fn apply(
    operations: &mut [Operation],
    ids: &[String],
    types: &Types,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) {
    for (id, pages) in &settings.pages {
        let at = settings.origin.join("pages").join(id);
        let Some((items, next)) = read(pages) else {
            diagnostics.error(&at, "this is not one way to page", HELP);
            continue;
        };
        if id != ANY {
            expect_among(
                id,
                "operation",
                ids.iter().map(String::as_str),
                &at,
                diagnostics,
            );
        }
        let is_meant = |it: &&mut Operation| {
            it.id == *id || (id == ANY && !settings.pages.contains_key(&it.id))
        };
        let mut fits_any = false;
        for operation in operations.iter_mut().filter(is_meant) {
            match item(operation, &items, &next, types) {
                Ok((item, is_optional)) => {
                    let (items, next) = (items.clone(), next.clone());
                    (operation.pagination, fits_any) = (
                        Some(Pagination {
                            items,
                            is_optional,
                            next,
                            item,
                        }),
                        true,
                    );
                }
                Err(why) if id != ANY => diagnostics.error(&at, why, HELP),
                Err(_) => {}
            }
        }
        if id == ANY && !fits_any {
            diagnostics.warning(
                &at,
                "this fits no operation",
                "name one in place of `*` to see why",
            );
        }
    }
}

fn read(pages: &Pages) -> Option<(Vec<String>, NextPage)> {
    let steps = |pointer: &str| {
        (pointer.is_empty() || pointer.starts_with('/'))
            .then(|| Vec::from_iter(pointer.split('/').skip(1).map(unescape)))
    };
    let Pages {
        items,
        cursor,
        next,
        next_header,
        page,
        first,
        offset,
        link,
    } = pages.clone();
    let next = match (cursor, next, next_header, page, first, offset, link) {
        (Some(name), Some(next), None, None, None, None, false) if !next.is_empty() => {
            NextPage::Member(name, steps(&next)?)
        }
        (Some(name), None, Some(header), None, None, None, false) => {
            NextPage::Header(name, http::HeaderName::try_from(header).ok()?.to_string())
        }
        (None, None, None, Some(name), Some(first), None, false) => NextPage::Page(name, first),
        (None, None, None, None, None, Some(name), false) => NextPage::Offset(name),
        (None, None, None, None, None, None, true) => NextPage::Link,
        _ => return None,
    };
    Some((steps(&items)?, next))
}

/// The type of an item and whether the list may be left out, or why `operation` cannot page so.
fn item(
    operation: &Operation,
    items: &[String],
    next: &NextPage,
    types: &Types,
) -> Result<(Type, bool), String> {
    if let NextPage::Header(name, _)
    | NextPage::Member(name, _)
    | NextPage::Page(name, _)
    | NextPage::Offset(name) = next
        && !(operation.parameters.iter())
            .any(|it| it.place == Place::Query && it.wire_name == *name)
    {
        return Err(format!("the operation has no query parameter `{name}`"));
    }
    let Output::One(Payload::Json(reply)) = operation.output() else {
        return Err("the operation's successes are not all JSON of one type".to_owned());
    };
    if let NextPage::Member(_, path) = next {
        member(reply, path, types)?;
    }
    match member(reply, items, types)? {
        (Type::Array(item), is_optional) => Ok(((**item).clone(), is_optional)),
        (Type::Any, _) => Ok((Type::Any, false)),
        _ => Err("the reply has no list at `items`".to_owned()),
    }
}

/// The type that `path` leads to, and whether a field on the way is optional.
fn member<'t>(ty: &'t Type, path: &[String], types: &'t Types) -> Result<(&'t Type, bool), String> {
    let plain = |ty: &'t Type| types.resolve(types.resolve(ty).non_null());
    let mut is_optional = false;
    let found = path.iter().try_fold(plain(ty), |ty, name| {
        let inner = match (ty, types.shape(ty)) {
            (Type::Any, _) => Some(ty),
            (Type::Map(inner), _) => Some(&**inner),
            (Type::Array(item), _) if name == "-" => Some(&**item),
            (_, Some(Shape::Struct(object))) => {
                (object.fields.iter().find(|field| field.wire_name == *name))
                    .inspect(|field| is_optional |= !field.required)
                    .map(|field| &field.ty)
            }
            _ => None,
        };
        inner
            .map(plain)
            .ok_or_else(|| format!("the reply has no `{name}` there"))
    })?;
    Ok((found, is_optional))
}
