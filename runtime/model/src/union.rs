//! Chooses the branch of a union: by its tag, or else by which fits best.

use std::cell::Cell;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error as _, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::codec::{AsIs, Codec};
use super::fit::{self, Misfit, Tally};
use super::raw::{self, Text};

/// The same limit as `serde_json`'s, which starts again for each union.
const MAX_DEPTH: usize = 128;

/// Trying branches within branches takes exponential time at worst, so one value may be read over
/// only this many times, plus [`SPARE_BYTES`].
const MAX_READINGS: usize = 256;
const SPARE_BYTES: usize = 1 << 20;

/// What entering a union costs beyond its text, in the same measure.
const ENTRY_BYTES: usize = 32;

/// The longest account of why one branch does not fit.
const MAX_REASON_CHARS: usize = 200;

/// One branch: its name, the values of the tag that choose it, and how to read it from JSON text.
pub type Branch<T> = (
    &'static str,
    &'static [&'static str],
    fn(&str) -> Result<T, String>,
);

/// The name of the tag, and the variant for a value of it that no branch has.
pub type Tag<T> = (&'static str, fn(Value) -> T);

/// The state of the outermost union that this thread is reading.
#[derive(Clone, Copy, Default)]
struct Search {
    depth: usize,
    bytes_left: usize,
    gave_up: bool,
    /// Whether this is the second, slower reading, which finds where the first one failed.
    explaining: bool,
}

thread_local! {
    static SEARCH: Cell<Search> = Cell::default();
}

/// One level of a [`Search`].
struct Level;

impl Level {
    fn enter(json: &str) -> Option<Self> {
        let mut search = SEARCH.get();
        search.depth += 1;
        search.bytes_left = search.bytes_left.saturating_sub(json.len() + ENTRY_BYTES);
        // `serde_json` guards a lone union. One within it is measured once, for all those within that.
        let is_too_deep = search.depth > MAX_DEPTH || (search.depth == 2 && nests_too_deeply(json));
        search.gave_up |= is_too_deep || search.bytes_left == 0;
        SEARCH.set(search);
        Some(Self).filter(|_| !search.gave_up)
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        let search = SEARCH.get();
        SEARCH.set(Search {
            depth: search.depth - 1,
            ..search
        });
    }
}

const TOO_INVOLVED: &str = "the value is nested too deeply";

/// Reads one of `branches`, by the `tag` if one is given. Of those that fit equally well, the first wins.
pub fn read_union<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    tag: &[Tag<T>],
    branches: &[Branch<T>],
) -> Result<T, D::Error> {
    let json = raw::read_json(deserializer)?;
    let attempt = || {
        let _level = Level::enter(&json).ok_or(TOO_INVOLVED)?;
        let chosen = choose(&json, tag, branches);
        if SEARCH.get().gave_up {
            Err(TOO_INVOLVED.to_owned())
        } else {
            chosen
        }
    };
    let search = |explaining| {
        let bytes_left = json
            .len()
            .saturating_mul(MAX_READINGS)
            .saturating_add(SPARE_BYTES);
        SEARCH.set(Search {
            bytes_left,
            explaining,
            ..Search::default()
        });
        attempt()
    };
    let outcome = match SEARCH.get().depth {
        0 => search(false).or_else(|_| search(true)),
        _ => attempt(),
    };
    outcome.map_err(D::Error::custom)
}

fn choose<T>(json: &str, tag: &[Tag<T>], branches: &[Branch<T>]) -> Result<T, String> {
    if let [(name, unknown)] = tag {
        let value = property(json, name).map(|value| raw::unquoted(value.get()));
        let chosen = (value.as_deref())
            .and_then(|value| branches.iter().find(|(_, tags, _)| tags.contains(&value)));
        // The branch that no value chooses is the default.
        let default = || branches.iter().find(|(_, tags, _)| tags.is_empty());
        if let Some((_, _, read)) = chosen.or_else(default) {
            return read(json);
        } else if value.is_some() {
            fit::note(Misfit::Contradicted);
            return read_branch::<AsIs, _>(json).map(unknown);
        }
    }
    let (mut best, mut reasons) = (None::<(T, Tally)>, Vec::new());
    for (name, _, read) in branches {
        match fit::measure(|| read(json)) {
            (Ok(value), Tally::PERFECT) => return Ok(value),
            (Ok(value), tally) if best.as_ref().is_none_or(|(_, least)| tally < *least) => {
                best = Some((value, tally))
            }
            (Err(reason), _) if !reason.is_empty() => {
                reasons.push(format!("{name}: {reason:.MAX_REASON_CHARS$}"))
            }
            _ => {}
        }
    }
    let (value, tally) = best.ok_or_else(|| format!("no variant fits ({})", reasons.join("; ")))?;
    fit::add(tally);
    Ok(value)
}

/// Reads what one branch holds. The error has a text only when it is going to be shown.
pub fn read_branch<C: Codec<T>, T>(json: &str) -> Result<T, String> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    if !SEARCH.get().explaining {
        return C::read(&mut deserializer).map_err(|_| String::new());
    }
    let mut track = serde_path_to_error::Track::new();
    let outcome = C::read(serde_path_to_error::Deserializer::new(
        &mut deserializer,
        &mut track,
    ));
    outcome.map_err(|error| explain(&error, &track.path()))
}

/// Leaves out the line and column, which count from the start of the union and not of the reply.
fn explain(error: &serde_json::Error, path: &serde_path_to_error::Path) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let cause = message.strip_suffix(&position).unwrap_or(&message);
    match path.iter().len() {
        0 => cause.to_owned(),
        _ => format!("{path}: {cause}"),
    }
}

/// The property `name`, if `json` is an object that has it.
fn property<'a>(json: &'a str, name: &str) -> Option<&'a RawValue> {
    struct Finder<'s, 'a>(&'s str, &'s mut Option<&'a RawValue>);

    impl<'a> Visitor<'a> for Finder<'_, 'a> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key_seed(Text)? {
                if key == self.0 {
                    return map.next_value().map(|value| *self.1 = Some(value));
                }
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut found = None;
    // Stopping before the end of the object counts as an error.
    let _ = serde_json::Deserializer::from_str(json).deserialize_map(Finder(name, &mut found));
    found
}

fn nests_too_deeply(json: &str) -> bool {
    if json.len() <= 2 * MAX_DEPTH {
        return false;
    }
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) if depth == MAX_DEPTH => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Makes an enum travel as whatever its variant holds.
///
/// With `by "tag" else Variant`, the values after each variant choose it. Each `+ (name, value)` is
/// a constant that identifies the variant. Those are written first, and the tag leads them.
#[doc(hidden)]
#[macro_export]
macro_rules! __union {
    ($name:ident $(by $tag:literal else $unknown:ident)? {
        $($variant:ident $(: $($value:literal)|+)? $(+ ($property:literal, $constant:literal))* $(as $codec:ty)?,)*
    }) => {
        $crate::__serde!(
            $name,
            |self, serializer| match self {
                $(Self::$variant(value) => {
                    $crate::support::write_branch::<($($codec,)?), _, _>(
                        value,
                        &[$($($value),+)?],
                        &[$($property),*],
                        &[$(&$constant),*],
                        serializer,
                    )
                })*
                $(Self::$unknown(value) => $crate::support::Serialize::serialize(value, serializer),)?
            },
            |deserializer| $crate::support::read_union::<_, Self>(
                deserializer,
                &[$(($tag, Self::$unknown))?],
                &[$((stringify!($variant), &[$($($value),+)?], |json| {
                    $crate::support::read_branch::<($($codec,)?), _>(json).map(Self::$variant)
                })),*],
            )
        );
    };
}
