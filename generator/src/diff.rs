//! What a client would feel between two versions of an API.
//!
//! A difference is breaking if it costs more, if a client of the old version can fail or be refused
//! because of it, or if code that uses the old client stops compiling because a name is gone.

mod costs;
mod operations;
mod types;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Serialize;

use crate::ir::Api;

/// One thing that differs.
#[derive(Debug, Serialize)]
pub(crate) struct Difference {
    pub kind: Kind,
    /// An operation's id, or a type and perhaps its field.
    pub subject: String,
    pub change: String,
    /// For a cost, what it does to the calls per second.
    pub effect: Option<String>,
    pub breaking: bool,
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.subject, self.change)?;
        self.effect
            .iter()
            .try_for_each(|effect| write!(f, ": {effect}"))
    }
}

/// What a difference is about, in the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// Between the new document and the project's overlays or settings.
    Conflict,
    Weight,
    Formula,
    Bucket,
    Operation,
    Server,
    Auth,
    Parameter,
    Body,
    Field,
    EnumValue,
}

impl Kind {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Conflict => "Conflicts with the project, which stop `generate`",
            Self::Weight => "Weights",
            Self::Formula => "Formulas",
            Self::Bucket => "Buckets",
            Self::Operation => "Operations",
            Self::Server => "Servers and networks",
            Self::Auth => "Authentication",
            Self::Parameter => "Parameters",
            Self::Body => "Bodies and replies",
            Self::Field => "Types and fields",
            Self::EnumValue => "Enum values",
        }
    }
}

/// Every difference, costs first.
pub(crate) fn compare(old: &Api, new: &Api) -> Vec<Difference> {
    let mut comparison = Comparison {
        old,
        new,
        found: BTreeMap::new(),
        pairs: types::Pairs::default(),
    };
    comparison.servers();
    comparison.operations();
    comparison.definitions();
    comparison.found.into_values().collect()
}

struct Comparison<'a> {
    old: &'a Api,
    new: &'a Api,
    found: BTreeMap<(Kind, String, String), Difference>,
    pairs: types::Pairs,
}

impl Comparison<'_> {
    fn note(&mut self, kind: Kind, subject: &str, change: impl Display, breaking: bool) {
        self.note_with_effect(kind, subject, change, breaking, None);
    }

    /// Records a difference once, though a type may be reached in both directions.
    fn note_with_effect(
        &mut self,
        kind: Kind,
        subject: &str,
        change: impl Display,
        breaking: bool,
        effect: Option<String>,
    ) {
        let (subject, change) = (subject.to_owned(), change.to_string());
        let entry = self.found.entry((kind, subject.clone(), change.clone()));
        entry
            .or_insert(Difference {
                kind,
                subject,
                change,
                effect,
                breaking,
            })
            .breaking |= breaking;
    }
}

/// An item of the old list, of the new, or of both.
enum Paired<T> {
    Removed(T),
    Kept(T, T),
    Added(T),
}

/// Lines up two lists by a key. Items that share a key pair off in order.
fn pair<T, K: Ord>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Paired<T>> {
    let mut unpaired = BTreeMap::<K, std::collections::VecDeque<T>>::new();
    for item in new {
        unpaired.entry(key(&item)).or_default().push_back(item);
    }
    let mut pairs: Vec<_> = (old.into_iter())
        .map(|old| {
            match unpaired
                .get_mut(&key(&old))
                .and_then(|same| same.pop_front())
            {
                Some(new) => Paired::Kept(old, new),
                None => Paired::Removed(old),
            }
        })
        .collect();
    pairs.extend(unpaired.into_values().flatten().map(Paired::Added));
    pairs
}

/// Lines up by `second` what [`pair`] left over.
fn pair_again<T, K: Ord>(pairs: Vec<Paired<T>>, second: impl Fn(&T) -> K) -> Vec<Paired<T>> {
    let (mut kept, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for paired in pairs {
        match paired {
            Paired::Removed(old) => removed.push(old),
            Paired::Added(new) => added.push(new),
            both => kept.push(both),
        }
    }
    kept.extend(pair(removed, added, second));
    kept
}

fn requirement(required: bool) -> &'static str {
    if required { "required" } else { "optional" }
}
