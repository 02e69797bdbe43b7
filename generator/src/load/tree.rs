//! Text into a JSON tree: merge keys expanded, repeated keys reported, depth and size bounded.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::text::Text;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};

/// How deep objects and lists may nest.
pub(crate) const MAX_DEPTH: usize = 120;
/// The most that a tree may weigh. A value weighs [`VALUE_WEIGHT`] plus the length of its text.
const MAX_WEIGHT: usize = 128 << 20;
/// What a value weighs apart from its text.
pub(crate) const VALUE_WEIGHT: usize = 32;

/// Every later stage copies the pointer of each value that it visits, so one that is longer than this
/// adds a part of its length to the value's weight.
const FREE_POINTER_BYTES: usize = 1024;
const POINTER_BYTES_PER_WEIGHT: usize = 32;

const MERGE_KEY: &str = "<<";
/// What aliases may add to the weight of a file, whatever its size.
const ALIAS_ALLOWANCE: usize = 16 << 20;
/// The YAML scanner takes quadratic time over open brackets, before any depth is checked.
const MAX_OPEN_BRACKETS: usize = 4096;

/// Parses JSON or YAML, told apart by the content.
pub(super) fn parse(text: &Text) -> Result<Value, Diagnostics> {
    let (at, content) = (&text.location, text.content.as_str());
    let start = content.trim_start();
    if start.is_empty() {
        return Err(Diagnostic::error(at, "the file is empty").into());
    }
    if start.starts_with('<') && !start.starts_with(MERGE_KEY) {
        let help = "a download may have saved an error or login page: fetch the raw file";
        return Err(
            Diagnostic::error(at, "this is an HTML or XML page, not JSON or YAML")
                .help(help)
                .into(),
        );
    }
    // YAML can open with a brace too, but then hardly with a quoted key or a JavaScript comment.
    let unquoted_key = |rest: &str| {
        rest.trim_start()
            .starts_with(|c| !matches!(c, '"' | '}' | '/'))
    };
    let yaml = start.strip_prefix('{').is_none_or(unquoted_key);
    let mut builder = Builder {
        yaml,
        root: at,
        allowance: MAX_WEIGHT.min(ALIAS_ALLOWANCE + content.len() * VALUE_WEIGHT / 2),
        entries: Vec::new(),
        problems: Diagnostics::default(),
    };
    let node = ValueSeed {
        builder: &mut builder,
        path: &Position::Root,
        depth: 0,
        key_bytes: 0,
    };
    let parsed = if yaml {
        check_brackets(text)?;
        check_anchors(text)?;
        node.deserialize(serde_yaml::Deserializer::from_str(content))
            .map_err(|error| yaml_error(text, &error))
    } else {
        let mut json = serde_json::Deserializer::from_str(content);
        let tree = node
            .deserialize(&mut json)
            .and_then(|tree| json.end().map(|()| tree));
        tree.map_err(|error| {
            text.explain(
                Diagnostic::error(at, format!("invalid JSON: {error}")),
                error.line(),
            )
        })
    };
    match parsed {
        Ok(tree) if !builder.problems.has_errors() => return Ok(tree),
        Err(error) if !error.message.contains(STOPPED) => builder.problems.push(error),
        _ => {}
    }
    Err(builder.problems)
}

fn yaml_error(text: &Text, error: &serde_yaml::Error) -> Diagnostic {
    let problem = Diagnostic::error(&text.location, format!("invalid YAML: {error}"));
    match error.location() {
        Some(place) if text.content.as_bytes().get(place.index()) == Some(&b'\t') => {
            problem.help("indent with spaces: YAML forbids tabs")
        }
        Some(place) => text.explain(problem, place.line()),
        None if problem.message.ends_with("repetition limit exceeded") => {
            too_many_values(&text.location)
        }
        None => problem,
    }
}

fn too_many_values(at: &Location) -> Diagnostic {
    Diagnostic::error(
        at,
        "with any aliases expanded, the document is past the limit on its number of values",
    )
    .help("share repeated parts with `$ref`, and shorten any key of over 1,024 bytes")
}

fn too_deep(at: &Location) -> Diagnostic {
    Diagnostic::error(
        at,
        format!("nesting is deeper than the limit of {MAX_DEPTH} levels"),
    )
    .help("move the inner part under `components` and point a `$ref` at it")
}

fn check_brackets(text: &Text) -> Result<(), Diagnostic> {
    let mut open = 0_usize;
    for byte in text.content.bytes() {
        match byte {
            b'[' | b'{' if open == MAX_OPEN_BRACKETS => return Err(too_deep(&text.location)),
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// `serde_yaml` can bind the alias of a redefined anchor to an unrelated node.
fn check_anchors(text: &Text) -> Result<(), Diagnostic> {
    let content = text.content.as_str();
    let names_after = |sigil: char| {
        let starts_node = |before: &str| {
            before
                .trim_end_matches(' ')
                .ends_with([':', '-', ',', '[', '{', '\n'])
        };
        let ends_name = |c: char| c.is_whitespace() || matches!(c, ',' | ']' | '}');
        content
            .match_indices(sigil)
            .filter(move |(at, _)| starts_node(&content[..*at]))
            .filter_map(move |(at, _)| {
                let rest = &content[at + 1..];
                let after = rest.trim_start_matches(|c: char| {
                    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
                });
                let name = &rest[..rest.len() - after.len()];
                (!name.is_empty() && after.chars().next().is_none_or(ends_name)).then_some(name)
            })
    };
    let (aliased, mut defined) = (names_after('*').collect::<HashSet<_>>(), HashSet::new());
    match names_after('&').find(|name| aliased.contains(name) && !defined.insert(*name)) {
        Some(name) => Err(Diagnostic::error(
            &text.location,
            format!("the anchor `&{name}` is defined twice"),
        )
        .help("give each anchor its own name")),
        None => Ok(()),
    }
}

/// The parser's error when the builder has stopped it, having recorded why.
const STOPPED: &str = "stopped by nexusgen";

struct Builder<'a> {
    yaml: bool,
    root: &'a Location,
    allowance: usize,
    /// The entries of the objects still open, so that each is allocated once, at its final size.
    entries: Vec<(String, Value)>,
    problems: Diagnostics,
}

impl Builder<'_> {
    fn stop<E: de::Error>(&mut self, why: Diagnostic) -> E {
        self.problems.push(why);
        E::custom(STOPPED)
    }

    fn spend<E: de::Error>(&mut self, weight: usize) -> Result<(), E> {
        if let Some(left) = self.allowance.checked_sub(weight) {
            self.allowance = left;
            return Ok(());
        }
        Err(self.stop(too_many_values(self.root)))
    }

    /// Builds the object from `entries[first..]`.
    fn close_object(&mut self, first: usize, path: &Position) -> Map<String, Value> {
        let mut object = Map::with_capacity(self.entries.len() - first);
        for (key, value) in self.entries.drain(first..) {
            match object.entry(key) {
                Entry::Vacant(entry) => drop(entry.insert(value)),
                Entry::Occupied(entry) => {
                    let (key, at) = (entry.key(), path.locate(self.root));
                    self.problems.error(
                        &at.join(key),
                        format!("the key `{key}` is repeated"),
                        "keep one, or join the two",
                    );
                }
            }
        }
        match self.yaml && object.contains_key(MERGE_KEY) {
            true => self.expand_merge_key(object, path),
            false => object,
        }
    }

    /// The object's own keys win over merged ones, and earlier merged ones over later.
    fn expand_merge_key(
        &mut self,
        object: Map<String, Value>,
        path: &Position,
    ) -> Map<String, Value> {
        let mut expanded = Map::new();
        for (key, value) in object {
            let sources = match value {
                own if key != MERGE_KEY => {
                    expanded.insert(key, own);
                    continue;
                }
                Value::Array(sources) => sources,
                source => vec![source],
            };
            for source in sources {
                let Value::Object(source) = source else {
                    let at = path.locate(self.root).join(MERGE_KEY);
                    self.problems.error(
                        &at,
                        "only mappings can be merged",
                        "point `<<` at a mapping",
                    );
                    continue;
                };
                for (key, value) in source {
                    expanded.entry(key).or_insert(value);
                }
            }
        }
        expanded
    }
}

/// The way down to a node, which becomes a pointer only if there is something to report.
enum Position<'a> {
    Root,
    Key(&'a Position<'a>, &'a str),
    Index(&'a Position<'a>, usize),
}

impl Position<'_> {
    fn locate(&self, root: &Location) -> Location {
        match self {
            Self::Root => root.clone(),
            Self::Key(parent, key) => parent.locate(root).join(key),
            Self::Index(parent, index) => parent.locate(root).join(index),
        }
    }

    /// Whether an unquoted `1.10` here is text, not the number 1.1.
    fn is_version(&self) -> bool {
        matches!(
            self,
            Self::Key(Self::Root, "openapi" | "swagger" | "overlay")
                | Self::Key(Self::Key(Self::Root, "info"), "version")
        )
    }
}

struct ValueSeed<'a, 'b> {
    builder: &'a mut Builder<'b>,
    path: &'a Position<'a>,
    depth: usize,
    /// The length of the keys on the way here.
    key_bytes: usize,
}

impl<'b> ValueSeed<'_, 'b> {
    fn child<'a>(&'a mut self, path: &'a Position<'a>) -> ValueSeed<'a, 'b> {
        let key = match path {
            Position::Key(_, key) => key.len(),
            _ => 0,
        };
        ValueSeed {
            key_bytes: self.key_bytes + key,
            builder: self.builder,
            path,
            depth: self.depth + 1,
        }
    }
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(self
                .builder
                .stop(too_deep(&self.path.locate(self.builder.root))));
        }
        let excess = self.key_bytes.saturating_sub(FREE_POINTER_BYTES);
        self.builder
            .spend(VALUE_WEIGHT + excess / POINTER_BYTES_PER_WEIGHT)?;
        match self.builder.yaml && self.path.is_version() {
            true => parser.deserialize_str(self),
            false => parser.deserialize_any(self),
        }
    }
}

macro_rules! scalars {
    ($($visit:ident($scalar:ty) as $held:ty;)*) => {$(
        fn $visit<E>(self, value: $scalar) -> Result<Value, E> {
            Ok(Value::from(value as $held))
        }
    )*};
}

impl<'de> Visitor<'de> for ValueSeed<'_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    scalars! {
        visit_bool(bool) as bool;
        visit_i64(i64) as i64;
        visit_u64(u64) as u64;
        visit_f64(f64) as f64;
        visit_i128(i128) as f64;
        visit_u128(u128) as f64;
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.builder.spend(text.len())?;
        Ok(Value::from(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Value, A::Error> {
        let (mut list, parent) = (Vec::new(), self.path);
        while let Some(item) =
            items.next_element_seed(self.child(&Position::Index(parent, list.len())))?
        {
            list.push(item);
        }
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        let (first, parent) = (self.builder.entries.len(), self.path);
        while let Some(key) = entries.next_key::<String>()? {
            self.builder.spend(key.len())?;
            let value = entries.next_value_seed(self.child(&Position::Key(parent, &key)))?;
            self.builder.entries.push((key, value));
        }
        Ok(Value::Object(self.builder.close_object(first, parent)))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        let (tag, _) = tagged.variant::<String>()?;
        let at = self.path.locate(self.builder.root);
        let problem = Diagnostic::error(
            &at,
            format!("the YAML tag `!{tag}` has no meaning in OpenAPI"),
        );
        Err(self
            .builder
            .stop(problem.help("quote the value, or use `$ref` to include a file")))
    }
}

/// The weight and the depth of a tree.
pub(crate) fn measure(value: &Value) -> (usize, usize) {
    let add = |(weight, depth): (usize, usize), (key, child): (usize, &Value)| {
        let (child_weight, child_depth) = measure(child);
        (weight + key + child_weight, depth.max(child_depth + 1))
    };
    match value {
        Value::Object(object) => object
            .iter()
            .map(|(key, child)| (key.len(), child))
            .fold((VALUE_WEIGHT, 0), add),
        Value::Array(list) => list
            .iter()
            .map(|child| (0, child))
            .fold((VALUE_WEIGHT, 0), add),
        _ => (VALUE_WEIGHT + value.as_str().map_or(0, str::len), 0),
    }
}
