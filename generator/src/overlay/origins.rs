//! Which part of an overlay is behind a part of the document.

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Location, Pointer};

/// Where the parts of a document that overlays put there were written.
#[derive(Debug, Default)]
pub struct Origins {
    /// From a place in the document to the value in the overlay.
    pub(super) written: BTreeMap<Location, Location>,
    /// From a place that is gone to the action that removed it.
    pub(super) removed: BTreeMap<Location, Location>,
}

impl Origins {
    /// Points a problem with an overlaid part at the overlay, since the document's file lacks that part.
    pub fn relocate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        if let Some(written_at) = self.written_at(&diagnostic.location) {
            diagnostic.location = written_at;
        }
        diagnostic
    }

    fn written_at(&self, place: &Location) -> Option<Location> {
        ancestors(place).find_map(|(ancestor, rest)| {
            let origin = self.written.get(&ancestor)?;
            Some(origin.at(Pointer::from_escaped(format!("{}{rest}", origin.pointer))))
        })
    }

    /// The part of an overlay that changed `place`, or else the nearest thing to it.
    pub(super) fn changed_at(&self, place: &Location) -> Option<Location> {
        let within = |(ancestor, _): (Location, &str)| {
            [&self.written, &self.removed].into_iter().find_map(|all| {
                let below = ancestor.join("");
                let first = all.range(&below..).next();
                let first =
                    first.filter(|(at, _)| at.pointer.as_str().starts_with(below.pointer.as_str()));
                all.get(&ancestor).or(first.map(|(_, origin)| origin))
            })
        };
        self.written_at(place)
            .or_else(|| ancestors(place).find_map(within).cloned())
    }
}

/// `place` and each place above it, with the rest of the pointer.
fn ancestors(place: &Location) -> impl Iterator<Item = (Location, &str)> {
    let pointer = place.pointer.as_str();
    let ends = pointer.match_indices('/').map(|(end, _)| end);
    ends.chain([pointer.len()]).rev().map(|end| {
        let (ancestor, rest) = pointer.split_at(end);
        (place.at(Pointer::from_escaped(ancestor)), rest)
    })
}
