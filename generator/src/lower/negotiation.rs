//! Chooses among the media types of a reply.

use super::media::{Media, MediaKind, Outline, essence, is_valid};

/// Puts a file first where the JSON beside it says nothing, as frameworks list JSON unasked.
pub(super) fn prefer_file(offered: &mut [Media<'_>]) {
    let says_nothing =
        |media: &Media<'_>| media.kind != MediaKind::Json || media.outline == Outline::Unsaid;
    if offered
        .first()
        .is_some_and(|first| first.kind == MediaKind::Json)
        && offered.iter().all(says_nothing)
        && let Some(file) = offered.iter().position(is_file)
    {
        offered[..=file].rotate_right(1);
    }
}

/// Whether a body is something else than the JSON's value in another notation.
fn is_file(media: &Media<'_>) -> bool {
    const NOTATIONS: [&str; 7] = [
        "*/*",
        "application/*",
        "text/plain",
        "/xml",
        "yaml",
        "cbor",
        "msgpack",
    ];
    let essence = essence(media.name);
    let is_notation = NOTATIONS.iter().any(|end| essence.ends_with(end));
    matches!(media.kind, MediaKind::Text | MediaKind::Bytes) && !media.is_stream() && !is_notation
}

/// What to ask for, so that the reply can be read as the first of `offered`.
pub(super) fn accepted<'a>(offered: &[Media<'a>]) -> Vec<&'a str> {
    let Some(chosen) = offered.first().filter(|chosen| is_valid(chosen.name)) else {
        return Vec::new();
    };
    match chosen.kind {
        MediaKind::Json if chosen.is_range() => vec!["application/json"],
        MediaKind::Bytes => {
            let files = offered
                .iter()
                .filter(|media| media.kind == MediaKind::Bytes);
            files.map(|media| media.name).collect()
        }
        _ => vec![chosen.name],
    }
}

/// Whether a string that is read as JSON may come as plain text too.
pub(super) fn may_be_text(offered: &[Media<'_>]) -> bool {
    let is_text = |media: &Media<'_>| media.kind == MediaKind::Text || essence(media.name) == "*/*";
    offered.iter().any(is_text)
}

/// The media types after the first that a `content-type` can name, and whose body is another one.
pub(super) fn unlike_first<'m, 'a>(
    offered: &'m [Media<'a>],
) -> impl Iterator<Item = &'m Media<'a>> {
    offered.iter().skip(1).filter(|other| {
        let first = &offered[0];
        // ASP.NET lists `text/plain` beside JSON, and sends the same JSON under it.
        let is_json = other.kind == MediaKind::Json
            || (other.is_structured() && essence(other.name) == "text/plain");
        let is_alike = match first.kind {
            MediaKind::Json => is_json && first.has_schema_of(other),
            kind => kind == other.kind,
        };
        // Without parameters, it would match the first one's replies as well.
        let covers_first = other.name.eq_ignore_ascii_case(&essence(first.name));
        !other.is_range() && !is_alike && !covers_first
    })
}
