//! Picks the operations that the settings ask for.

use super::expect::expect_among;
use super::naming::NamedOperation;
use crate::diagnostic::Diagnostics;
use crate::settings::Settings;

/// The operations that the settings select, and the rest.
pub(super) fn select<'a>(
    operations: Vec<NamedOperation<'a>>,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> (Vec<NamedOperation<'a>>, Vec<NamedOperation<'a>>) {
    let select = &settings.select;
    let at = settings.origin.join("select");
    for (index, id) in select.operations.iter().enumerate() {
        let ids = operations.iter().map(|named| named.id.as_str());
        expect_among(
            id,
            "operation",
            ids,
            &at.join("operations").join(index),
            diagnostics,
        );
    }
    for (index, tag) in select.tags.iter().enumerate() {
        let tags = operations.iter().flat_map(|named| named.found.tags());
        expect_among(tag, "tag", tags, &at.join("tags").join(index), diagnostics);
    }
    operations.into_iter().partition(|named| {
        let mut tags = named.found.tags();
        select.is_everything()
            || select.operations.contains(&named.id)
            || tags.any(|tag| select.tags.iter().any(|chosen| chosen == tag))
    })
}
