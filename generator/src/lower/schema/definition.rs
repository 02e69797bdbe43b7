//! Makes definitions: one for each named schema, and one for each distinct inline shape.

use std::rc::Rc;

use super::Schemas;
use super::hint::Hint;
use super::limits::BYTES_PER_STEP;
use super::merged::Merged;
use crate::diagnostic::Location;
use crate::hash::HashMap;
use crate::ir::types::{DecimalForm, Definition, Enum, Shape, Type, TypeId};
use crate::normalise::{Node, Source};

/// How involved clippy lets a type be before it wants an alias, less what a field may wrap it in.
const MAX_COMPLEXITY: usize = 200;

/// How deep a type may stand in its field, as in `BTreeMap<String, Option<T>>`.
const WRAPPED_DEPTH: usize = 3;

/// The entries of `components/schemas`.
pub(super) fn components<'a>(source: &'a Source<'a>) -> impl Iterator<Item = (&'a str, Node<'a>)> {
    let schemas = source
        .root()
        .get("components")
        .and_then(|components| components.get("schemas"));
    schemas.into_iter().flat_map(|schemas| schemas.entries())
}

/// Each component by the identity of its node. One that only points into another file stands for its target.
pub(super) fn index_components<'a>(source: &'a Source<'a>) -> HashMap<usize, (&'a str, Node<'a>)> {
    let mut index: HashMap<_, _> = components(source)
        .map(|(key, node)| (node.identity(), (key, node)))
        .collect();
    for (key, node) in components(source) {
        // A broken reference is reported when the component is lowered.
        if let Some(reference) = node.get("$ref")
            && let Some(target) = source.find(&reference)
            && target.location.file != node.location.file
        {
            index.entry(target.identity()).or_insert((key, node));
        }
    }
    index
}

impl<'a> Schemas<'a> {
    /// The name of the schema at `node`, if it stands in a list of definitions or is a file of its own.
    pub(super) fn name_of(&self, node: &Node<'a>) -> Option<String> {
        if let Some((key, _)) = self.components.get(&node.identity()) {
            return Some((*key).to_owned());
        }
        let parent = node
            .location
            .pointer
            .as_str()
            .rsplit_once('/')
            .map_or("", |(parent, _)| parent);
        let lists = ["/schemas", "/$defs", "/definitions"];
        (parent.is_empty() || lists.iter().any(|list| parent.ends_with(list))).then(|| node.key())
    }

    /// For the named schema `name`, under the name that the user may have given it.
    pub(super) fn hint_of(&self, name: &str) -> Hint {
        Hint::named(
            self.settings
                .rename
                .schemas
                .get(name)
                .map_or(name, String::as_str),
        )
    }

    /// For an inline schema that stands within a component, whoever uses it.
    pub(super) fn home(&self, node: &Node<'a>) -> Option<Hint> {
        Hint::at(node, |name| self.hint_of(name))
    }

    /// The documentation of one more thing that `merged` describes.
    pub(super) fn docs(&mut self, merged: &Merged<'a>) -> String {
        let docs = if self.has_stopped() {
            String::new()
        } else {
            merged.docs()
        };
        self.spend(docs.len() / BYTES_PER_STEP, merged.location());
        docs
    }

    /// Whether `node` is the component that [`super::Options::exact_decimals`] speaks of.
    pub(super) fn is_decimal(&self, node: &Node<'a>) -> bool {
        self.options.exact_decimals
            && matches!(self.components.get(&node.identity()), Some(("Decimal", _)))
    }

    /// The type for the named schema at `node`, which is queued if it is new.
    pub(super) fn reference(&mut self, node: &Node<'a>) -> Type {
        let component = self.components.get(&node.identity()).cloned();
        let node = component.as_ref().map_or(node, |(_, node)| node);
        if let Some(id) = self.named.get(&node.identity()) {
            return Type::Named(*id);
        }
        let key = node.key();
        let mapped = component
            .as_ref()
            .and_then(|_| self.settings.types.schemas.get(&key));
        if mapped.is_none() && self.is_decimal(node) {
            return Type::Decimal(DecimalForm::String);
        }
        let renamed = component
            .as_ref()
            .and_then(|_| self.settings.rename.schemas.get(&key));
        let id = self.reserve(&node.location, Hint::named(renamed.unwrap_or(&key)));
        self.named.insert(node.identity(), id);
        self.types[id].component = component.is_some().then_some(key);
        match mapped {
            Some(path) => self.types[id].shape = Shape::Alias(Type::Custom(path.clone())),
            None => self.queue.push_back((id, node.clone())),
        }
        Type::Named(id)
    }

    pub(super) fn drain_queue(&mut self) {
        while let Some((id, node)) = self.queue.pop_front()
            && !self.has_stopped()
        {
            let hint = self.hints[id.0][0].clone();
            let mut merged = self.merge(std::slice::from_ref(&node));
            let stands_for = |target: &Node<'a>| {
                self.components
                    .get(&target.identity())
                    .map(|(_, of)| of.identity())
            };
            let is_stand_in = merged.references.iter().any(|target| {
                target.identity() != node.identity() && stands_for(target) == Some(node.identity())
            });
            if is_stand_in || merged.extends_a_family() {
                merged.references.clear();
            }
            let shape = match self.sole_reference(&merged) {
                Some(target) => Shape::Alias(self.reference(&target)),
                None => match self.family(&node, &merged, &hint) {
                    Some(family) => family,
                    None => self.shape(&merged, &hint),
                },
            };
            self.settle(id, shape, &merged);
        }
        let unchecked = self.checked..self.types.len();
        self.checked = unchecked.end;
        for index in unchecked {
            self.limit_aliases(TypeId(index));
        }
    }

    /// A definition whose shape is still to come.
    pub(super) fn reserve(&mut self, location: &Location, hint: Hint) -> TypeId {
        self.hints.push(vec![hint]);
        self.types.push(Definition {
            name: String::new(),
            component: None,
            location: location.clone(),
            docs: String::new(),
            deprecated: false,
            sent: false,
            received: false,
            shape: Shape::Alias(Type::Any),
        })
    }

    /// Gives a reserved definition its shape. Rust forbids an alias that contains itself.
    pub(super) fn settle(&mut self, id: TypeId, shape: Shape, merged: &Merged<'a>) {
        let shape = match shape {
            Shape::Alias(ty)
                if *self.types.resolve(&ty) == Type::Any && self.types.leads_to(&ty, id) =>
            {
                self.diagnostics.error(
                    &self.types[id].location,
                    "this schema is only a reference to itself",
                    "point the reference at a schema that says what the value is",
                );
                Shape::Alias(Type::Any)
            }
            Shape::Alias(ty) if self.types.leads_to(&ty, id) => Shape::Newtype(ty),
            shape => shape,
        };
        let docs = self.docs(merged);
        let definition = &mut self.types[id];
        definition.shape = shape;
        definition.docs = docs;
        definition.deprecated = merged.is_deprecated();
        self.limit_aliases(id);
    }

    /// The type for an inline `shape`.
    ///
    /// Enums with the same values are one type throughout the document, and so are equal shapes with
    /// one title. Each place knows that type by an alias, whose name no other place can change.
    pub(super) fn intern(&mut self, shape: Shape, merged: &Merged<'a>, hint: &Hint) -> Type {
        let key = match &shape {
            Shape::Alias(ty) if complexity(ty, WRAPPED_DEPTH) <= MAX_COMPLEXITY => {
                return ty.clone();
            }
            Shape::Enum(listed) => (Rc::default(), String::new(), Shape::Enum(essence(listed))),
            _ if hint.title.is_some() => (hint.scope(), String::new(), shape.clone()),
            Shape::Row(_) => (hint.scope(), String::new(), shape.clone()),
            // Objects that go by different names are different things, however alike.
            _ => (hint.scope(), hint.word.clone(), shape.clone()),
        };
        let is_shared = hint.title.is_some() || matches!(shape, Shape::Enum(_));
        let id = self.define(key, shape, merged, hint);
        if !is_shared {
            return Type::Named(id);
        }
        let alias = Shape::Alias(Type::Named(id));
        let key = (hint.root(), hint.word.clone(), alias.clone());
        let place = self.define(key, alias, merged, hint);
        self.places.insert(place, id);
        Type::Named(place)
    }

    /// The definition of `shape`: an earlier one if it has the same `key`.
    fn define(
        &mut self,
        key: (Rc<str>, String, Shape),
        shape: Shape,
        merged: &Merged<'a>,
        hint: &Hint,
    ) -> TypeId {
        let Some(&id) = self.interned.get(&key) else {
            let id = self.reserve(merged.location(), hint.clone());
            self.settle(id, shape, merged);
            self.interned.insert(key, id);
            return id;
        };
        self.hints[id.0].push(hint.clone());
        let docs = self.docs(merged);
        let definition = &mut self.types[id];
        definition.deprecated &= merged.is_deprecated();
        if definition.docs != docs {
            definition.docs.clear();
        }
        if let (Shape::Enum(known), Shape::Enum(new)) = (&mut definition.shape, shape) {
            let pairs = new.values.into_iter().flat_map(|new| {
                new.aliases
                    .into_iter()
                    .map(move |alias| (new.value.clone(), alias))
            });
            known.add_aliases(pairs.collect());
        }
        id
    }
}

/// What makes two enums the same: their values and the names of those, in any order.
fn essence(listed: &Enum) -> Enum {
    let mut essence = listed.clone();
    essence.values.sort_by(|a, b| a.value.cmp(&b.value));
    for value in &mut essence.values {
        value.aliases.clear();
        value.docs.clear();
    }
    essence
}

/// Clippy's measure of `ty` where it stands `depth` deep.
fn complexity(ty: &Type, depth: usize) -> usize {
    10 * depth
        + match ty {
            Type::Array(inner) | Type::Nullable(inner) => complexity(inner, depth + 1),
            Type::Map(inner) => 10 * (depth + 1) + complexity(inner, depth + 1),
            _ => 0,
        }
}
