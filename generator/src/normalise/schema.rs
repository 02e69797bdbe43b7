//! One schema of either dialect, in one form.
//!
//! `openapiv3` rejects type lists, boolean schemas and numeric `exclusiveMinimum`, and drops `const`,
//! `prefixItems` and the siblings of `$ref`. So each keyword is read by itself: text stays in the
//! document, and subschemas stay [`Node`]s with their pointers.

use std::borrow::Cow;
use std::ops::{BitAnd, BitOr};

use openapiv3::Discriminator;
use serde_json::Value;

use super::node::{MAX_POINTER, Node};
use super::reference::{MAX_HOPS, Source};
use crate::diagnostic::Diagnostics;

/// Patterns that every name matches.
const ANY_NAME: &[&str] = &["", ".", ".*", ".+", "^.*", "^.+", "^.*$", "^.+$"];

/// A set of JSON types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kinds(u8);

impl Kinds {
    /// No value at all.
    pub const NONE: Self = Self(0);
    /// `true` and `false`.
    pub const BOOLEAN: Self = Self(1);
    /// Whole numbers.
    pub const INTEGER: Self = Self(2);
    /// All numbers, the whole ones among them.
    pub const NUMBER: Self = Self(2 | 4);
    /// Strings.
    pub const STRING: Self = Self(8);
    /// Arrays.
    pub const ARRAY: Self = Self(16);
    /// Objects.
    pub const OBJECT: Self = Self(32);

    /// The narrowest type that holds `value`, and none for `null`.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NONE,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.is_f64() => Self::NUMBER,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// Whether it holds all of `other`.
    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    /// Each type in it.
    pub fn each(self) -> impl Iterator<Item = Self> {
        let number = if self.contains(Self::NUMBER) {
            Self::NUMBER
        } else {
            Self::INTEGER
        };
        let all = [
            Self::STRING,
            number,
            Self::BOOLEAN,
            Self::ARRAY,
            Self::OBJECT,
        ];
        all.into_iter().filter(move |kind| self.contains(*kind))
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The list under a `oneOf` or an `anyOf`.
#[derive(Clone)]
pub struct Branches<'a> {
    /// The list.
    pub node: Node<'a>,
    /// Whether a value may match several of them.
    pub overlapping: bool,
}

/// The keywords of one schema that bear on its Rust type.
pub struct Schema<'a> {
    /// Where it is.
    pub node: Node<'a>,
    /// Its `title`.
    pub title: Option<&'a str>,
    /// Its `description`.
    pub description: Option<&'a str>,
    /// Its `default`.
    pub default: Option<&'a Value>,
    /// Its `format`, or `binary` if another keyword says so.
    pub format: Option<&'a str>,
    /// Whether it says `nullable`, or has `null` among its types or values.
    pub nullable: bool,
    /// Its `readOnly`.
    pub read_only: bool,
    /// Its `writeOnly`.
    pub write_only: bool,
    /// Its `deprecated`.
    pub deprecated: bool,
    /// Its `discriminator`.
    pub discriminator: Option<Box<Discriminator>>,
    /// Its `enum`, or its `const` as a list of one. Empty if `null` is all that it lists.
    pub values: &'a [Value],
    /// The names under `required`.
    pub required: Vec<Cow<'a, str>>,
    /// Its lower bound, which is inclusive.
    pub minimum: Option<f64>,
    /// Its upper bound, which is inclusive.
    pub maximum: Option<f64>,
    /// Its `minItems`.
    pub min_items: Option<usize>,
    /// Its `maxItems`.
    pub max_items: Option<usize>,
    /// The types other than `null` that it allows, if it says.
    pub kinds: Option<Kinds>,
    /// What its `$ref` points to.
    pub target: Option<Node<'a>>,
    /// The members of its `allOf`.
    pub all_of: Vec<Node<'a>>,
    /// Its `oneOf` and `anyOf`.
    pub unions: Vec<Branches<'a>>,
    /// Its `properties`, and any such map that a `$ref` among them stands for.
    property_maps: Vec<Node<'a>>,
    /// Schemas for properties that it does not list: by pattern, and all others.
    pub other_properties: Vec<Node<'a>>,
    /// Whether one of those applies whatever a property's name.
    pub covers_every_name: bool,
    /// Schemas that apply only sometimes: `then`, `else` and `dependentSchemas`.
    pub conditional: Vec<Node<'a>>,
    /// The schema of each leading item.
    pub prefix_items: Vec<Node<'a>>,
    /// The schema of the items after those.
    pub items: Option<Node<'a>>,
}

impl<'a> Schema<'a> {
    /// Reads the schema at `node`. A keyword that makes no sense is passed over with a warning.
    pub fn read(node: &Node<'a>, source: &'a Source<'a>, diagnostics: &mut Diagnostics) -> Self {
        let mut schema = Self {
            node: node.clone(),
            title: None,
            description: None,
            default: None,
            format: None,
            nullable: false,
            read_only: false,
            write_only: false,
            deprecated: false,
            discriminator: None,
            values: &[],
            required: Vec::new(),
            minimum: None,
            maximum: None,
            min_items: None,
            max_items: None,
            kinds: None,
            target: None,
            all_of: Vec::new(),
            unions: Vec::new(),
            property_maps: Vec::new(),
            covers_every_name: false,
            other_properties: Vec::new(),
            conditional: Vec::new(),
            prefix_items: Vec::new(),
            items: None,
        };
        match node.value {
            Value::Object(keywords)
                if node.location.pointer.as_str().len() > MAX_POINTER
                    && keywords
                        .values()
                        .any(|value| value.is_object() || value.is_array()) =>
            {
                diagnostics.error(
                    &node.location,
                    format!(
                        "the pointer to this schema is longer than the limit of {MAX_POINTER} bytes"
                    ),
                    "shorten the names that lead to it, or move it to `components/schemas`",
                )
            }
            Value::Object(keywords) => {
                for (keyword, value) in keywords {
                    if !value.is_null() || matches!(keyword.as_str(), "const" | "type" | "$ref") {
                        schema.read_keyword(node, keyword, value, source, diagnostics);
                    }
                }
            }
            Value::Bool(allows) => schema.kinds = (!allows).then_some(Kinds::NONE),
            _ => diagnostics.warning(
                &node.location,
                "this is not a schema, so it falls back to loose JSON",
                "write an object, such as `{type: string}`",
            ),
        }
        if schema.values.contains(&Value::Null) {
            schema.nullable = true;
            if schema.values.iter().all(Value::is_null) {
                (schema.values, schema.kinds) = (&[], Some(Kinds::NONE));
            }
        }
        schema
    }

    fn read_keyword(
        &mut self,
        own: &Node<'a>,
        keyword: &str,
        value: &'a Value,
        source: &'a Source<'a>,
        found: &mut Diagnostics,
    ) {
        // A node costs a copy of its pointer, which the commonest keywords need only for a warning.
        let node = || own.child(keyword, value);
        let flag = |found| node().parse_or_warn(found).unwrap_or(false);
        let text = |found| {
            if !value.is_string() {
                node().parse_or_warn::<String>(found);
            }
            value.as_str()
        };
        let values = |found| {
            if !value.is_array() {
                node().parse_or_warn::<Vec<Value>>(found);
            }
            value.as_array().map_or(&[][..], Vec::as_slice)
        };
        match keyword {
            "$dynamicRef" if source.is_overridden(&node()) => found.warning(
                &node().location,
                "several schemas have this `$dynamicAnchor`, so this falls back to loose JSON",
                "give each use a schema of its own, with a `$ref`",
            ),
            "$ref" | "$dynamicRef" => self.target = source.follow(&node(), found),
            // 3.0 ignores what stands beside a reference. The rest only adds to it, but this could contradict it.
            "type" if own.value.get("$ref").is_some() && source.is_3_0() => {}
            "type" => self.read_types(value, found),
            "title" => self.title = text(found),
            "description" => self.description = text(found),
            "nullable" | "x-nullable" => self.nullable |= flag(found),
            "readOnly" => self.read_only = flag(found),
            "writeOnly" => self.write_only = flag(found),
            "deprecated" => self.deprecated = flag(found),
            "discriminator" => self.discriminator = node().parse_or_warn(found),
            "default" => self.default = Some(value),
            "format" => self.format = text(found),
            "contentMediaType" if own.get("contentEncoding").is_none() && is_binary(value) => {
                self.format.get_or_insert("binary");
            }
            "contentEncoding" if value == "binary" => {
                self.format.get_or_insert("binary");
            }
            "enum" if own.value.get("const").is_none() => self.values = values(found),
            "const" => self.values = std::slice::from_ref(value),
            "required" if value.is_boolean() => found.warning(
                &node().location,
                "ignored: `required` is not a flag of the property",
                "list the property's name under `required` in the schema of its object",
            ),
            "required" => self.required = values(found).iter().map(property_name).collect(),
            "minimum" => self.minimum = node().parse_or_warn(found),
            "maximum" => self.maximum = node().parse_or_warn(found),
            // In 3.0 these are flags, which change no type.
            "exclusiveMinimum" => {
                self.minimum = value.as_f64().map(|bound| bound + 1.0).or(self.minimum)
            }
            "exclusiveMaximum" => {
                self.maximum = value.as_f64().map(|bound| bound - 1.0).or(self.maximum)
            }
            "minItems" => self.min_items = node().parse_or_warn(found),
            "maxItems" => self.max_items = node().parse_or_warn(found),
            "allOf" => self.all_of = list(&node(), found),
            "oneOf" | "anyOf" if !list(&node(), found).is_empty() => {
                let (node, overlapping) = (node(), keyword == "anyOf");
                self.unions.push(Branches { node, overlapping });
            }
            "properties" if value.is_object() => self.read_properties(node(), source, found),
            "properties" => found.warning(
                &node().location,
                "ignored: not an object",
                "map each name to its schema",
            ),
            "additionalProperties" | "unevaluatedProperties" => {
                self.covers_every_name = true;
                self.other_properties.push(node());
            }
            "patternProperties" => {
                for (pattern, schema) in node().entries() {
                    self.covers_every_name |= ANY_NAME.contains(&pattern);
                    self.other_properties.push(schema);
                }
            }
            "then" | "else" => self.conditional.push(node()),
            "dependentSchemas" => self
                .conditional
                .extend(node().entries().map(|(_, schema)| schema)),
            "prefixItems" => self.prefix_items = list(&node(), found),
            "items" if value.is_array() => self.prefix_items = node().items().collect(),
            "items" => self.items = Some(node()),
            "additionalItems" | "unevaluatedItems" => {
                self.items.get_or_insert_with(node);
            }
            _ => {}
        }
    }

    /// A `$ref` in place of the names is not valid, but bundlers resolve it and documents rely on that.
    fn read_properties(&mut self, map: Node<'a>, source: &'a Source<'a>, found: &mut Diagnostics) {
        let mut next = Some(map);
        while let Some(map) = next {
            let reference = map
                .get("$ref")
                .filter(|reference| reference.value.is_string());
            if self.property_maps.len() == MAX_HOPS {
                let message = "this reference leads only to other references";
                return found.error(&map.location, message, "point it at a map of properties");
            }
            next = reference.and_then(|reference| source.follow(&reference, found));
            self.property_maps.insert(0, map);
        }
    }

    /// Whether it has the keyword `properties`.
    pub fn has_properties(&self) -> bool {
        !self.property_maps.is_empty()
    }

    /// The name and schema of each property.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        let entries = self.property_maps.iter().flat_map(Node::entries);
        entries.filter(|(name, schema)| is_property(name, schema))
    }

    /// The schemas that it gives for the property `name`.
    pub fn property(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        let given = self.property_maps.iter().filter_map(|map| map.get(name));
        given.filter(|schema| is_property(name, schema))
    }

    fn read_types(&mut self, value: &Value, diagnostics: &mut Diagnostics) {
        let names = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let mut kinds = Kinds::NONE;
        for name in names {
            kinds = kinds
                | match name.as_str() {
                    Some("boolean") => Kinds::BOOLEAN,
                    Some("integer") => Kinds::INTEGER,
                    Some("number") => Kinds::NUMBER,
                    Some("string") => Kinds::STRING,
                    Some("array") => Kinds::ARRAY,
                    Some("object") => Kinds::OBJECT,
                    // Swagger's name for a binary string.
                    Some("file") => {
                        self.format = Some("binary");
                        Kinds::STRING
                    }
                    // YAML reads an unquoted `null` as the value.
                    _ if name == "null" || name.is_null() => {
                        self.nullable = true;
                        Kinds::NONE
                    }
                    _ => {
                        return diagnostics.warning(
                            &self.node.location.join("type"),
                            format!("{name} is not a type: unless other keywords show one, this falls back to loose JSON"),
                            "use `string`, `number`, `integer`, `boolean`, `array`, `object` or `null`",
                        );
                    }
                };
        }
        self.kinds = Some(kinds);
    }

    /// Whether it says more about the Rust type than which JSON types and branches are allowed.
    pub fn has_structure(&self) -> bool {
        self.describes_object()
            || self.describes_array()
            || !self.values.is_empty()
            || self.format.is_some()
    }

    /// Whether it says what a value is, beyond which JSON types it may have.
    pub fn shapes_a_type(&self) -> bool {
        self.has_structure()
            || self.target.is_some()
            || !self.all_of.is_empty()
            || !self.unions.is_empty()
    }

    /// Whether it has a keyword that gives an object fields.
    pub fn describes_object(&self) -> bool {
        self.has_properties()
            || !self.required.is_empty()
            || !self.conditional.is_empty()
            || self
                .other_properties
                .iter()
                .any(|schema| schema.value != false)
    }

    /// Whether it has a keyword that gives items a type.
    pub fn describes_array(&self) -> bool {
        self.items.is_some() || !self.prefix_items.is_empty()
    }
}

fn is_property(name: &str, schema: &Node<'_>) -> bool {
    name != "$ref" || !schema.value.is_string()
}

fn list<'a>(node: &Node<'a>, diagnostics: &mut Diagnostics) -> Vec<Node<'a>> {
    if !node.value.is_array() {
        let message = "ignored: not a list, so what it describes falls back to loose JSON";
        diagnostics.warning(&node.location, message, "write a list of schemas");
    }
    node.items().collect()
}

/// YAML makes a number of a name such as `200`, which is a string again as a key of `properties`.
fn property_name(name: &Value) -> Cow<'_, str> {
    name.as_str()
        .map_or_else(|| name.to_string().into(), Cow::from)
}

/// Whether a `contentMediaType` is of bytes, which a JSON string cannot hold as they are.
fn is_binary(media_type: &Value) -> bool {
    let is_text = |name: &str| {
        name.starts_with("text/")
            || ["json", "xml", "yaml", "jwt"]
                .iter()
                .any(|end| name.ends_with(end))
    };
    media_type.as_str().is_some_and(|name| !is_text(name))
}
