//! Strings, numbers, booleans and enums of them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Schemas;
use super::constants::Listed;
use super::merged::Merged;
use crate::hash::HashSet;
use crate::ir::types::{Constant, DecimalForm, Enum, EnumValue, Integer, Shape, Type};
use crate::names::{self, Scope};
use crate::normalise::Kinds;

impl<'a> Schemas<'a> {
    /// The user's own type for the format of `merged`.
    pub(super) fn mapped_format(&mut self, merged: &Merged<'a>) -> Option<Type> {
        let (format, path) = self
            .settings
            .types
            .formats
            .get_key_value(merged.format()?)?;
        if !self.mapped_formats.contains(&format.as_str()) {
            self.mapped_formats.push(format);
        }
        Some(Type::Custom(path.clone()))
    }

    /// The shape of a scalar, or `None` if `kinds` needs a union.
    pub(super) fn scalar(
        &mut self,
        merged: &Merged<'a>,
        kinds: Kinds,
        constants: &[Listed<'a>],
    ) -> Option<Shape> {
        if let Some(listed) = self.enumeration(merged, kinds, constants) {
            return Some(Shape::Enum(listed));
        }
        let (format, exact) = (merged.format(), self.options.exact_decimals);
        let is_decimal = format == Some("decimal")
            || merged.schemas().any(|schema| self.is_decimal(&schema.node));
        let is_decimal_string = is_decimal
            && kinds.contains(Kinds::STRING)
            && (Kinds::STRING | Kinds::NUMBER).contains(kinds);
        Some(Shape::Alias(match kinds {
            _ if is_decimal_string && exact => Type::Decimal(DecimalForm::String),
            _ if is_decimal_string => Type::DecimalString,
            Kinds::BOOLEAN => Type::Bool,
            Kinds::INTEGER => Type::Integer(integer(merged)),
            Kinds::NUMBER if matches!(format, Some("int32" | "int64" | "uint32" | "uint64")) => {
                Type::Integer(integer(merged))
            }
            Kinds::NUMBER if is_decimal || exact => Type::Decimal(DecimalForm::Number),
            Kinds::NUMBER => Type::Float,
            Kinds::STRING => match format {
                Some("uuid") => Type::Uuid,
                Some("password") => Type::Secret,
                Some("binary") => Type::File,
                _ => Type::String,
            },
            _ => return None,
        }))
    }

    fn enumeration(
        &mut self,
        merged: &Merged<'a>,
        kinds: Kinds,
        constants: &[Listed<'a>],
    ) -> Option<Enum> {
        let mut listed: Vec<(Constant, &Listed<'a>)> = Vec::new();
        let texts: HashSet<&str> = constants
            .iter()
            .filter_map(|constant| constant.value.as_str())
            .collect();
        let is_text = merged.only.is_none() && merged.stated_kinds().0 == Some(Kinds::STRING);
        for constant in constants {
            let value = match (kinds, constant.value) {
                (Kinds::STRING, Value::String(text)) => Constant::String(text.clone()),
                // YAML makes numbers and booleans of what its author forgot to quote.
                (Kinds::STRING, other @ (Value::Number(_) | Value::Bool(_))) if is_text => {
                    let message =
                        format!("the value {other} is not a string, so it is read as \"{other}\"");
                    self.diagnostics
                        .warning(merged.location(), message, "quote it");
                    let text = other.to_string();
                    if texts.contains(text.as_str()) {
                        continue;
                    }
                    Constant::String(text)
                }
                (Kinds::INTEGER, Value::Number(number)) if !number.is_f64() => {
                    Constant::Integer(number.as_i64()?)
                }
                _ => continue,
            };
            listed.push((value, constant));
        }
        if listed.is_empty() {
            return None;
        }
        let labels: Vec<String> = listed
            .iter()
            .map(|(value, constant)| {
                constant
                    .name
                    .map_or_else(|| value.to_string(), str::to_owned)
            })
            .collect();
        let names = names::variants(labels.iter().map(String::as_str));
        let unknown = unknown_variant(&mut Scope::with(names.iter().map(String::as_str)));
        let is_single = listed.len() == 1;
        let values = listed
            .into_iter()
            .zip(names)
            .map(|((value, constant), name)| EnumValue {
                name,
                value,
                aliases: Vec::new(),
                docs: constant
                    .docs
                    .filter(|_| !is_single)
                    .unwrap_or_default()
                    .to_owned(),
            });
        let mut listed = Enum {
            values: values.collect(),
            unknown,
        };
        let aliases = merged
            .schemas()
            .filter_map(|schema| schema.node.get(ALIASES));
        let mut spelt = Vec::new();
        // A list here gives other names for the property, not for its values.
        for node in aliases.filter(|node| node.value.is_object()) {
            let aliases: BTreeMap<String, Vec<String>> = node
                .parse_or_warn(&mut self.diagnostics)
                .unwrap_or_default();
            for (value, spellings) in aliases {
                let pair = |alias| (Constant::String(value.clone()), alias);
                spelt.extend(spellings.into_iter().map(pair));
            }
        }
        self.spend(spelt.len(), merged.location());
        listed.add_aliases(spelt);
        Some(listed)
    }
}

/// The extension that gives other spellings of a property's name, or of an enum's values.
pub(super) const ALIASES: &str = "x-nexusgen-aliases";

/// The name of the variant for whatever the document does not list.
pub(super) fn unknown_variant(scope: &mut Scope) -> String {
    scope.claim_one_of(&["Unknown", "Unlisted"])
}

/// The integer of the stated format, or `i64`, widened until the stated bounds fit.
fn integer(merged: &Merged<'_>) -> Integer {
    let format = merged.format().unwrap_or_default();
    let width = format
        .strip_prefix('u')
        .unwrap_or(format)
        .strip_prefix("int");
    let stated = Integer {
        signed: width.is_none() || !format.starts_with('u'),
        bits: width
            .and_then(|bits| bits.parse().ok())
            .filter(|bits| [8, 16, 32, 128].contains(bits))
            .unwrap_or(64),
    };
    let minimum = merged
        .schemas()
        .filter_map(|schema| schema.minimum)
        .reduce(f64::max);
    let maximum = merged
        .schemas()
        .filter_map(|schema| schema.maximum)
        .reduce(f64::min);
    let fits = |integer: &Integer| {
        let range = 2_f64.powi(i32::from(integer.bits) - i32::from(integer.signed));
        let lowest = if integer.signed { -range } else { 0.0 };
        // A float cannot tell the largest 64-bit integers from the next one up.
        let highest = range - 1.0;
        minimum.map_or(integer.signed || !stated.signed, |minimum| {
            minimum >= lowest
        }) && maximum.is_none_or(|maximum| maximum <= highest)
    };
    let wider = [
        Integer::I64,
        Integer {
            signed: false,
            bits: 64,
        },
        Integer {
            signed: true,
            bits: 128,
        },
    ];
    // A bound beyond all of those, such as the largest float, is a way to say that there is none.
    std::iter::once(stated)
        .chain(wider)
        .find(fits)
        .unwrap_or(stated)
}
