//! Writes the macro call that gives a type its JSON form.
//!
//! prettyplease runs the tokens of a macro call together like prose, so these are laid out here, an entry to a line.

use std::fmt::Write;

use proc_macro2::Literal;

use super::Printer;
use super::path::{Place, literal};
use crate::ir::types::{
    Constant, DecimalForm, Definition, Enum, Field, Shape, Struct, Tag, Type, Union, Variant,
};
use crate::names::ident;

impl Printer<'_> {
    /// The macro call for `definition`, or nothing if it is an alias.
    pub(super) fn table(&self, definition: &Definition) -> String {
        let name = ident(&definition.name);
        let (kind, choice, entries) = match &definition.shape {
            Shape::Alias(_) => return String::new(),
            Shape::Newtype(ty) => {
                let inner = self.path(ty, Place::Inside);
                return format!(
                    "\nmodel::newtype! {{ {name}({inner}){} }}\n",
                    self.codec(ty)
                );
            }
            Shape::Struct(object) => ("object", String::new(), self.properties(object)),
            Shape::Row(row) => ("row", String::new(), self.positions(row)),
            Shape::Enum(listed) => match listed.values[0].value {
                Constant::String(_) => ("strings", String::new(), constants(listed)),
                Constant::Integer(_) => ("integers", String::new(), constants(listed)),
            },
            Shape::Union(union) => {
                let by = |tag: &Tag| {
                    format!(
                        " by {} else {}",
                        Literal::string(&tag.property),
                        tag.unknown
                    )
                };
                (
                    "union",
                    union.tag.as_ref().map(by).unwrap_or_default(),
                    self.branches(union),
                )
            }
        };
        let mut text = format!("\nmodel::{kind}! {{ {name}{choice} {{\n");
        for entry in entries {
            writeln!(text, "    {entry}").expect("a string takes any write");
        }
        text + "} }\n"
    }

    fn properties(&self, object: &Struct) -> Vec<String> {
        let property = |field: &Field| {
            let holds_null = matches!(self.types.resolve(&field.ty), Type::Any | Type::Null);
            let (presence, codec) = match (field.required, &field.ty) {
                (true, Type::Nullable(_)) => ("nullable", self.codec(&field.ty)),
                (true, _) => ("required", self.codec(&field.ty)),
                (false, _) if holds_null => ("optional", " as model::Present"),
                (false, _) => ("optional", self.codec(&field.ty)),
            };
            let spellings = any_of([&field.wire_name].into_iter().chain(&field.aliases));
            format!("{}: {presence} {spellings}{codec},", ident(&field.name))
        };
        let rest = object
            .rest
            .iter()
            .map(|rest| format!("..{}{}", rest.name, self.codec(&rest.ty)));
        object.fields.iter().map(property).chain(rest).collect()
    }

    fn positions(&self, row: &Struct) -> Vec<String> {
        let position = |field: &Field| {
            let name = if row.is_numbered() {
                field.name.clone()
            } else {
                ident(&field.name).to_string()
            };
            let presence = if field.required {
                "required"
            } else {
                "optional"
            };
            format!("{name}: {presence}{},", self.codec(&field.ty))
        };
        let rest = row
            .rest
            .iter()
            .map(|rest| format!("{}: rest{},", rest.name, self.codec(&rest.ty)));
        row.fields.iter().map(position).chain(rest).collect()
    }

    fn branches(&self, union: &Union) -> Vec<String> {
        let mut in_trial_order: Vec<&Variant> = union.variants.iter().collect();
        in_trial_order.sort_by_key(|variant| self.breadth(&variant.ty));
        let branch = |variant: &Variant| {
            let mut entry = variant.name.clone();
            if !variant.tags.is_empty() {
                entry.extend([": ", &any_of(&variant.tags)]);
            }
            for (property, value) in &variant.constants {
                entry += &format!(" + ({}, {})", Literal::string(property), literal(value));
            }
            entry + self.codec(&variant.ty) + ","
        };
        in_trial_order.into_iter().map(branch).collect()
    }

    /// Of variants that fit equally well the first wins, so those that take the most come last.
    fn breadth(&self, ty: &Type) -> u8 {
        match self.types.core(ty) {
            Type::Any => 2,
            Type::Float | Type::String | Type::File => 1,
            _ => 0,
        }
    }

    fn codec(&self, ty: &Type) -> &'static str {
        match self.types.core(ty) {
            Type::Decimal(DecimalForm::String) => " as model::AsString",
            Type::Decimal(DecimalForm::Number) => " as model::AsNumber",
            Type::Custom(_) | Type::File => " as model::AsIs",
            _ => "",
        }
    }
}

fn constants(listed: &Enum) -> Vec<String> {
    let values = listed.values.iter().map(|value| match &value.value {
        Constant::String(text) => format!(
            "{}: {},",
            value.name,
            any_of([text].into_iter().chain(&value.aliases))
        ),
        Constant::Integer(number) => format!("{}: {number},", value.name),
    });
    values.chain([format!("..{}", listed.unknown)]).collect()
}

/// String literals with `|` between them.
fn any_of<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    let literals: Vec<String> = texts
        .into_iter()
        .map(|text| Literal::string(text).to_string())
        .collect();
    literals.join(" | ")
}
