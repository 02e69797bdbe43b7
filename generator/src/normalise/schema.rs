//! One schema of either dialect, in the 3.0 form that `openapiv3` models.
//!
//! `openapiv3` rejects type lists, boolean schemas and numeric `exclusiveMinimum`, and drops `const`,
//! `prefixItems` and the siblings of `$ref`. So each keyword is parsed by itself: what 3.0 can say
//! goes into its types, the rest is kept beside them, and subschemas stay [`Node`]s with their pointers.

use std::ops::{BitAnd, BitOr};

use openapiv3::{AnySchema, SchemaData};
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
    /// Annotations. A `null` among the types or values sets `nullable`.
    pub data: SchemaData,
    /// Constraints other than types and subschemas. A `const` is an `enum` of one, and bounds are inclusive.
    pub rules: AnySchema,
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
            data: SchemaData::default(),
            rules: AnySchema::default(),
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
                        schema.read_keyword(
                            keyword,
                            node.child(keyword, value),
                            source,
                            diagnostics,
                        );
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
        let values = &mut schema.rules.enumeration;
        if values.contains(&Value::Null) {
            values.retain(|value| !value.is_null());
            schema.data.nullable = true;
            if values.is_empty() {
                schema.kinds = Some(Kinds::NONE);
            }
        }
        schema
    }

    fn read_keyword(
        &mut self,
        keyword: &str,
        node: Node<'a>,
        source: &'a Source<'a>,
        found: &mut Diagnostics,
    ) {
        let (data, rules) = (&mut self.data, &mut self.rules);
        match keyword {
            "$ref" | "$dynamicRef" => self.target = source.follow(&node, found),
            // 3.0 ignores what stands beside a reference. The rest only adds to it, but this could contradict it.
            "type" if source.is_3_0() && self.node.value.get("$ref").is_some() => {}
            "type" => self.read_types(&node, found),
            "title" => data.title = node.parse_or_warn(found),
            "description" => data.description = node.parse_or_warn(found),
            "nullable" | "x-nullable" => {
                data.nullable |= node.parse_or_warn(found).unwrap_or(false)
            }
            "readOnly" => data.read_only = node.parse_or_warn(found).unwrap_or(false),
            "writeOnly" => data.write_only = node.parse_or_warn(found).unwrap_or(false),
            "deprecated" => data.deprecated = node.parse_or_warn(found).unwrap_or(false),
            "discriminator" => data.discriminator = node.parse_or_warn(found),
            "default" => data.default = Some(node.value.clone()),
            "format" => rules.format = node.parse_or_warn(found),
            "contentMediaType"
                if self.node.get("contentEncoding").is_none() && is_binary(node.value) =>
            {
                rules.format.get_or_insert_with(|| "binary".to_owned());
            }
            "contentEncoding" if node.value == "binary" => {
                rules.format.get_or_insert_with(|| "binary".to_owned());
            }
            "enum" if self.node.value.get("const").is_none() => {
                rules.enumeration = node.parse_or_warn(found).unwrap_or_default();
            }
            "const" => rules.enumeration = vec![node.value.clone()],
            "required" if node.value.is_boolean() => found.warning(
                &node.location,
                "ignored: `required` is not a flag of the property",
                "list the property's name under `required` in the schema of its object",
            ),
            "required" => rules.required = property_names(&node, found),
            "minimum" => rules.minimum = node.parse_or_warn(found),
            "maximum" => rules.maximum = node.parse_or_warn(found),
            // In 3.0 these are flags, which change no type.
            "exclusiveMinimum" => {
                rules.minimum = node
                    .value
                    .as_f64()
                    .map(|bound| bound + 1.0)
                    .or(rules.minimum)
            }
            "exclusiveMaximum" => {
                rules.maximum = node
                    .value
                    .as_f64()
                    .map(|bound| bound - 1.0)
                    .or(rules.maximum)
            }
            "minItems" => rules.min_items = node.parse_or_warn(found),
            "maxItems" => rules.max_items = node.parse_or_warn(found),
            "allOf" => self.all_of = list(&node, found),
            "oneOf" | "anyOf" if !list(&node, found).is_empty() => {
                let overlapping = keyword == "anyOf";
                self.unions.push(Branches { node, overlapping });
            }
            "properties" if node.value.is_object() => self.read_properties(node, source, found),
            "properties" => found.warning(
                &node.location,
                "ignored: not an object",
                "map each name to its schema",
            ),
            "additionalProperties" | "unevaluatedProperties" => {
                self.covers_every_name = true;
                self.other_properties.push(node);
            }
            "patternProperties" => {
                for (pattern, schema) in node.entries() {
                    self.covers_every_name |= ANY_NAME.contains(&pattern);
                    self.other_properties.push(schema);
                }
            }
            "then" | "else" => self.conditional.push(node),
            "dependentSchemas" => self
                .conditional
                .extend(node.entries().map(|(_, schema)| schema)),
            "prefixItems" => self.prefix_items = list(&node, found),
            "items" if node.value.is_array() => self.prefix_items = node.items().collect(),
            "items" => self.items = Some(node),
            "additionalItems" | "unevaluatedItems" => self.items = self.items.take().or(Some(node)),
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

    fn read_types(&mut self, node: &Node<'a>, diagnostics: &mut Diagnostics) {
        let names = node
            .value
            .as_array()
            .map_or(std::slice::from_ref(node.value), Vec::as_slice);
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
                        self.rules.format = Some("binary".to_owned());
                        Kinds::STRING
                    }
                    // YAML reads an unquoted `null` as the value.
                    _ if name == "null" || name.is_null() => {
                        self.data.nullable = true;
                        Kinds::NONE
                    }
                    _ => {
                        return diagnostics.warning(
                            &node.location,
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
            || !self.rules.enumeration.is_empty()
            || self.rules.format.is_some()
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
            || !self.rules.required.is_empty()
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
fn property_names(node: &Node<'_>, diagnostics: &mut Diagnostics) -> Vec<String> {
    let names: Vec<Value> = node.parse_or_warn(diagnostics).unwrap_or_default();
    let text = |name: Value| match name {
        Value::String(name) => name,
        other => other.to_string(),
    };
    names.into_iter().map(text).collect()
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
