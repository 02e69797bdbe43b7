//! What the tests of lowering share.

use super::lower;
use crate::diagnostic::{Diagnostics, Severity};
use crate::ir::Api;
use crate::load::Document;
use crate::settings::Settings;

pub const NEXUS: &str = "Nexus Exchange API";

pub fn lower_text(text: &str, settings: &Settings) -> (Api, Diagnostics) {
    let (document, mut found) = (
        Document::parse("api.yaml", text).unwrap(),
        Diagnostics::default(),
    );
    (lower(&document, settings, &mut found), found)
}

/// In `paths`, `OK` stands for a reply and `X-` for the start of a rate-limit marker.
pub fn lower_paths(title: &str, paths: &str, settings: &Settings) -> (Api, Diagnostics) {
    // A marker, without which a Nexus document gets a warning.
    let marked = if title == NEXUS {
        ", /z: {get: {X-weight: 1, OK}}"
    } else {
        ""
    };
    let text = format!(
        "openapi: 3.1.0\ninfo: {{title: {title}, version: '1'}}\npaths: {{{paths}{marked}}}\n\
         components: {{securitySchemes: {{key: {{type: apiKey, in: query, name: key}}}}}}"
    );
    let text = text
        .replace("OK", "responses: {'204': {}}")
        .replace("X-", "x-nexus-rate-limit-");
    lower_text(&text, settings)
}

/// Each flaw is a path and the fields of its operation, and then its one message: the severity, the
/// end of the pointer and some of the words.
pub fn assert_each_is_reported(flaws: &[(&str, &str, Severity, &str, &str)]) {
    for &(path, fields, severity, place, words) in flaws {
        let paths = format!("'{path}': {{post: {{{fields}, OK}}}}");
        let (_, diagnostics) = lower_paths(NEXUS, &paths, &Settings::default());
        let [found] = diagnostics.iter().collect::<Vec<_>>()[..] else {
            panic!("{paths}: {diagnostics:?}");
        };
        let is_placed = found.location.pointer.as_str().ends_with(place);
        assert!(
            found.severity == severity && is_placed && found.message.contains(words),
            "{paths}: {found}"
        );
    }
}
