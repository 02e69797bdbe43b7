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

#[cfg(test)]
mod tests {
    use crate::lower::tests::lower_paths;
    use crate::settings::Settings;

    #[test]
    fn settings_select_and_rename() {
        let paths = "/a: {get: {operationId: getA, OK}, put: {operationId: putA, tags: [write], OK}, post: {OK}}";
        let mut settings = Settings::default();
        settings.select.operations.push("getA".into());
        settings.select.tags.push("write".into());
        settings
            .rename
            .operations
            .insert("putA".into(), "get_a".into());
        let (api, diagnostics) = lower_paths("Other", paths, &settings);
        let methods: Vec<_> = api
            .operations
            .iter()
            .map(|operation| &operation.names.method)
            .collect();
        assert_eq!(methods, ["get_a_2", "get_a"]);
        assert_eq!(diagnostics.to_string(), "");

        settings.select.operations.push("getB".into());
        settings.select.tags.push("writes".into());
        settings.rename.operations.extend([
            ("getA".into(), "builder".into()),
            ("lost".into(), "x".into()),
        ]);
        let (_, diagnostics) = lower_paths("Other", paths, &settings);
        let places: Vec<_> = diagnostics
            .iter()
            .map(|found| found.location.pointer.as_str())
            .collect();
        assert_eq!(
            places,
            [
                "/rename/operations/lost",
                "/rename/operations/getA",
                "/select/operations/1",
                "/select/tags/1"
            ]
        );
    }
}
