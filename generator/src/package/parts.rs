//! The feature and the files of each optional part of the runtime.

use crate::ir::{Api, RuntimePart};

/// A feature of the runtime, and the files that are compiled only with it.
pub(super) type Part = (&'static str, &'static [&'static str]);

#[rustfmt::skip]
const PARTS: &[(RuntimePart, Part)] = &[
    (RuntimePart::Decimals, ("decimals", &["model/src/decimal.rs", "model/src/decimal_string.rs"])),
    (RuntimePart::Enums, ("enums", &["model/src/enums.rs"])),
    (RuntimePart::Events, ("events", &["client/src/call/events.rs"])),
    (RuntimePart::Forms, ("forms", &["client/src/call/form.rs"])),
    (RuntimePart::Formulas, ("formulas", &["client/src/batches.rs", "client/src/call/formula.rs"])),
    (RuntimePart::Limits, ("limits", &["client/src/plan.rs"])),
    (RuntimePart::MediaTypes, ("media-types", &["client/src/call/media.rs"])),
    (RuntimePart::Multipart, ("multipart", &["client/src/call/file.rs", "client/src/call/multipart.rs"])),
    (RuntimePart::Pages, ("pages", &["client/src/call/items.rs", "client/src/call/paging.rs"])),
    (RuntimePart::Rows, ("rows", &["model/src/row.rs"])),
    (RuntimePart::Secrets, ("secrets", &["client/src/call/secret_json.rs", "model/src/secret.rs"])),
    (RuntimePart::Signer, ("signer", &["client/src/general/provider.rs", "client/src/general/signer.rs"])),
    (RuntimePart::Streams, ("streams", &["client/src/call/download.rs", "client/src/streaming.rs"])),
    (RuntimePart::Unions, ("unions", &["model/src/tag.rs", "model/src/union.rs"])),
];

/// The parts that a client turns on, and those that its copy leaves out. The feature `nexus` chooses its own.
pub(super) fn split(api: &Api) -> (Vec<Part>, Vec<Part>) {
    let (mut used, mut unused) = (Vec::new(), Vec::new());
    for &(part, files) in PARTS.iter().filter(|_| !api.nexus) {
        match api.uses(part) {
            true => used.push(files),
            false => unused.push(files),
        }
    }
    (used, unused)
}
