//! Random schemas, with names and descriptions that are as awkward as can be.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Named schemas, which refer to each other freely.
const COMPONENTS: &[&str] = &[
    "Option",
    "String",
    "Vec",
    "Box",
    "Some",
    "None",
    "Ok",
    "Result",
    "Default",
    "From",
    "Into",
    "Self",
    "Maybe",
    "Decimal",
    "JsonValue",
    "model",
    "order",
    "Order",
    "order.v2",
    "2fa",
    "ID",
    "S",
    "주문",
];

/// Property names and enum values.
const WORDS: &[&str] = &[
    "id", "ID", "type", "self", "Self", "_", "", "new", "default", "is_open", "from_id", "add",
    "foo", "value", "key", "reader", "extra", "lotSize", "lot_size", "+1", "-1", "1m", "1M",
    "unknown", "a/b~c", "$ref", "a\"b\\", "가격", "\u{202e}",
];

/// Pieces of descriptions.
const PROSE: &[&str] = &[
    "Plain words",
    " ",
    "\n",
    "\n\n",
    "\r",
    "\t",
    "    ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "```",
    "~~~rust",
    "`",
    "*",
    "_",
    "[a]",
    "[a]: b",
    "[a](b)",
    "[a](https://example.com)",
    "https://example.com/a",
    "<b>",
    "</p>",
    "<T>",
    "*/",
    "/*",
    "|a|b|\n|-|-|\n",
    "\\",
    "!",
    "&amp;",
    "[^1]",
    "fn main() {}",
    "\u{202e}",
    "---",
];

/// An OpenAPI 3.1 document in which each `Case<n>` has one random schema, as its property `value`.
pub fn document(seed: u64, cases: u64) -> Value {
    let mut random = Random {
        rng: Rng::with_seed(seed),
        schemas: Map::new(),
    };
    for name in COMPONENTS {
        // A reference is always inside an object or a list, so that no schema is only itself.
        let schema = match random.rng.u8(..5) {
            0 => random.scalar(),
            1 => random.list(2),
            _ => random.object(2, WORDS),
        };
        random.schemas.insert((*name).to_owned(), schema);
    }
    for case in 0..cases {
        let value = random.schema(3);
        let schema =
            json!({"type": "object", "required": ["value"], "properties": {"value": value}});
        random.schemas.insert(format!("Case{case}"), schema);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Random schemas", "version": seed.to_string()},
        "components": {"schemas": random.schemas},
    })
}

struct Random {
    rng: Rng,
    schemas: Map<String, Value>,
}

impl Random {
    fn schema(&mut self, depth: u8) -> Value {
        let mut schema = match self.rng.u8(..if depth == 0 { 5 } else { 17 }) {
            0..=3 => self.scalar(),
            4 => reference(&percent_encoded(self.pick(COMPONENTS))),
            5 | 6 => self.list(depth),
            7..=9 => self.object(depth, WORDS),
            10 => json!({"type": "object", "additionalProperties": self.schema(depth - 1)}),
            11 => json!({"anyOf": [self.schema(depth - 1), {"type": "null"}]}),
            12 => self.extension(depth),
            13 => self.tagged(depth),
            14 => self.choice_of_objects(depth),
            _ => {
                json!({*self.rng.choice(&["oneOf", "anyOf"]).unwrap(): self.several(2..4, |this| this.schema(depth - 1))})
            }
        };
        if let Some(kind) = schema
            .get("type")
            .and_then(Value::as_str)
            .filter(|_| self.rng.u8(..6) == 0)
        {
            schema["type"] = json!([kind, "null"]);
        }
        if schema.is_object() && self.rng.u8(..3) == 0 {
            schema["description"] = self.several(1..12, |this| this.pick(PROSE)).concat().into();
        }
        schema
    }

    fn scalar(&mut self) -> Value {
        match self.rng.u8(..12) {
            0 => json!({"type": "string"}),
            1 => {
                json!({"type": "string", "format": self.pick(&["uuid", "decimal", "password", "date-time", "other"])})
            }
            2 => json!({"type": "integer"}),
            3 => json!({"type": "integer", "minimum": 0, "maximum": u64::MAX}),
            4 => json!({"type": "number", "format": self.pick(&["double", "float", "decimal"])}),
            5 => json!({"type": "boolean"}),
            6 | 7 => json!({"enum": self.some(WORDS, 2..6)}),
            8 => {
                json!({"const": self.rng.choice([json!("only"), json!(-3), json!(true), json!(null), json!(1.5)])})
            }
            9 => {
                json!({"enum": self.rng.choice([json!([1, 2, -1]), json!([1, "1", false, null])])})
            }
            10 => {
                json!({"type": self.some(&["string", "integer", "number", "boolean", "array", "object"], 2..4)})
            }
            _ => self.rng.choice([json!({}), json!(true)]).unwrap(),
        }
    }

    fn list(&mut self, depth: u8) -> Value {
        if self.rng.u8(..3) > 0 {
            return json!({"type": "array", "items": self.schema(depth - 1)});
        }
        let positions = self.several(1..4, |this| this.schema(depth - 1));
        let rest = if self.rng.bool() {
            json!(false)
        } else {
            self.schema(0)
        };
        json!({"type": "array", "minItems": self.rng.usize(..=positions.len()), "prefixItems": positions, "items": rest})
    }

    fn object(&mut self, depth: u8, words: &[&'static str]) -> Value {
        let names = self.some(words, 1..5);
        let properties: Map<_, _> = names
            .iter()
            .map(|name| ((*name).to_owned(), self.schema(depth - 1)))
            .collect();
        let required: Vec<_> = names.iter().filter(|_| self.rng.u8(..3) == 0).collect();
        json!({"type": "object", "required": required, "properties": properties})
    }

    /// An object made of parts, each with names of its own.
    fn extension(&mut self, depth: u8) -> Value {
        let (first, second) = WORDS.split_at(WORDS.len() / 2);
        let (mut base, more) = (self.object(depth, first), self.object(depth, second));
        match self.rng.u8(..4) {
            0 => return json!({"allOf": [self.named(base), more]}),
            1 => base["allOf"] = json!([more]),
            2 => base["additionalProperties"] = self.schema(depth - 1),
            _ => (base["if"], base["then"]) = (json!(true), more),
        }
        base
    }

    /// Objects that a property tells apart, with or without a discriminator to say so.
    fn tagged(&mut self, depth: u8) -> Value {
        let mut branches = Vec::new();
        for tag in self.some(WORDS, 2..5) {
            let mut branch = self.object(depth, WORDS);
            branch["properties"]["kind"] = json!({"const": tag});
            branch["required"]
                .as_array_mut()
                .unwrap()
                .push("kind".into());
            branches.push(if self.rng.bool() {
                self.named(branch)
            } else {
                branch
            });
        }
        match self.rng.bool() {
            true => json!({"oneOf": branches, "discriminator": {"propertyName": "kind"}}),
            false => json!({"oneOf": branches}),
        }
    }

    /// Objects that share most of their names, beside properties that they all have.
    fn choice_of_objects(&mut self, depth: u8) -> Value {
        let (few, others) = WORDS.split_at(4);
        let mut schema = if self.rng.bool() {
            self.object(1, others)
        } else {
            json!({})
        };
        schema[self.pick(&["oneOf", "anyOf"])] =
            self.several(2..4, |this| this.object(depth, few)).into();
        schema
    }

    fn named(&mut self, schema: Value) -> Value {
        let name = format!("Part{}", self.schemas.len());
        self.schemas.insert(name.clone(), schema);
        reference(&name)
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }

    fn some(&mut self, words: &[&'static str], count: std::ops::Range<usize>) -> Vec<&'static str> {
        let count = self.rng.usize(count);
        self.rng.choose_multiple(words.iter().copied(), count)
    }

    fn several<T>(
        &mut self,
        count: std::ops::Range<usize>,
        mut one: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.rng.usize(count)).map(|_| one(self)).collect()
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn percent_encoded(name: &str) -> String {
    percent_encoding::utf8_percent_encode(name, percent_encoding::CONTROLS).to_string()
}
