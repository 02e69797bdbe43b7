//! Settles what depends on all the types at once: which are used and how, their names and their boxes.

use super::definition::components;
use super::{Schemas, boxing, presets};
use crate::diagnostic::{Diagnostics, Location, closest};
use crate::hash::HashMap;
use crate::ir::types::{Access, Direction, Shape, Type, TypeId, Types};

impl Schemas<'_> {
    /// Every type that the lowered bodies and parameters use, and all other components unless
    /// operations are selected.
    pub fn finish(mut self, diagnostics: &mut Diagnostics) -> Types {
        let mut all = Vec::new();
        if self.settings.select.is_everything() {
            all.extend(components(self.source).map(|(_, node)| self.reference(&node)));
            self.drain_queue();
        }
        for (ty, direction) in &self.roots {
            mark(&mut self.types, ty, *direction, |_| true);
        }
        // Nothing says which way the rest travel, and they must not change how the others are used.
        let unused: Vec<bool> = self
            .types
            .iter()
            .map(|(_, definition)| !definition.is_used())
            .collect();
        for ty in &all {
            mark(&mut self.types, ty, Direction::Request, |id| unused[id.0]);
            mark(&mut self.types, ty, Direction::Response, |id| unused[id.0]);
        }
        relax_one_way_fields(&mut self.types);
        let (mut types, root) = (std::mem::take(&mut self.types), self.source.root());
        presets::join_nested_tags(&mut types, |steps| self.spend(steps, &root.location));
        presets::add_presets(&mut types, &self.roots);
        self.types = types;
        self.name_types();
        boxing::add_boxes(&mut self.types);
        self.check_settings();
        diagnostics.extend(self.diagnostics);
        self.types
    }

    /// Reports a rename or mapping that has no effect, which is most likely a slip.
    fn check_settings(&mut self) {
        let settings = self.settings;
        let names: Vec<&str> = components(self.source).map(|(name, _)| name).collect();
        let at =
            |table: &str, list: &str, key: &str| settings.origin.join(table).join(list).join(key);
        for (table, entries) in [
            ("rename", &settings.rename.schemas),
            ("types", &settings.types.schemas),
        ] {
            for key in entries.keys().filter(|key| !names.contains(&key.as_str())) {
                let message = format!("the document has no schema named `{key}`");
                self.report_slip(
                    &at(table, "schemas", key),
                    message,
                    closest(key, names.iter().copied()),
                );
            }
        }
        let mut renamed = HashMap::default();
        for (key, name) in &settings.rename.schemas {
            if let Some(other) = renamed.insert(name, key) {
                let message = format!("`{other}` is also renamed to `{name}`");
                self.diagnostics.error(
                    &at("rename", "schemas", key),
                    message,
                    "give each its own name",
                );
            }
        }
        let is_whole = settings.select.is_everything() && !self.has_stopped();
        // With operations selected, a format may well occur only in what was left out.
        for format in settings.types.formats.keys().filter(|_| is_whole) {
            if !self.mapped_formats.contains(&format.as_str()) {
                let formats = self.read.values().filter_map(|schema| schema.format);
                let formats: std::collections::BTreeSet<&str> = formats.collect();
                let message = format!("no schema has the format `{format}`");
                self.report_slip(
                    &at("types", "formats", format),
                    message,
                    closest(format, formats),
                );
            }
        }
    }

    fn report_slip(&mut self, at: &Location, message: String, likely: Option<&str>) {
        let help = likely.map_or("remove the entry".to_owned(), |likely| {
            format!("did you mean `{likely}`?")
        });
        self.diagnostics.error(at, message, help);
    }
}

/// Notes that `root`, and all in it that is `within` bounds, travels in `direction`.
fn mark(types: &mut Types, root: &Type, direction: Direction, within: impl Fn(TypeId) -> bool) {
    let mut stack: Vec<TypeId> = root.definition().into_iter().collect();
    while let Some(id) = stack.pop() {
        let definition = &mut types[id];
        let flag = match direction {
            Direction::Request => &mut definition.sent,
            Direction::Response => &mut definition.received,
        };
        if within(id) && !std::mem::replace(flag, true) {
            stack.extend(
                definition
                    .shape
                    .members()
                    .into_iter()
                    .filter_map(Type::definition),
            );
        }
    }
}

/// A required property that travels one way is absent on the other.
fn relax_one_way_fields(types: &mut Types) {
    for id in (0..types.len()).map(TypeId) {
        let definition = &mut types[id];
        let Shape::Struct(object) = &mut definition.shape else {
            continue;
        };
        for field in &mut object.fields {
            field.required &= match field.access {
                Access::Both => true,
                Access::ReadOnly => !definition.sent,
                Access::WriteOnly { .. } => !definition.received,
            };
        }
    }
}
