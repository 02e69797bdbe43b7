//! Turns schemas into types.
//!
//! A schema with a name of its own becomes a definition, lowered from a queue so that chains and
//! cycles of references use no stack. Any other schema is merged with all that applies beside it
//! and lowered where it stands, and equal results within one schema or operation become one type.

mod array;
mod boxing;
mod branch;
mod constants;
mod definition;
mod family;
mod finish;
mod hint;
mod limits;
mod merge;
mod merged;
mod naming;
mod object;
mod presets;
mod scalar;
mod tag;
mod union;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use self::constants::UnionFacts;
use self::hint::Hint;
use self::limits::{MAX_DEPTH, SPARE_STEPS};
use self::merged::{Key, Merged};
use self::tag::Closed;
use crate::diagnostic::{Diagnostics, Location};
use crate::hash::{HashMap, HashSet, IndexMap};
use crate::ir::types::{Direction, Shape, Type, TypeId, Types};
use crate::normalise::{Kinds, Node, Schema, Source};
use crate::settings::Settings;

/// Combinations of `allOf` and `oneOf` can multiply without end. There may be this many for each
/// schema in the document, plus [`SPARE_COMBINATIONS`].
const COMBINATIONS_PER_SCHEMA: usize = 8;
const SPARE_COMBINATIONS: usize = 1_000;

/// What is known about an API beyond its schemas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether the server counts in `rust_decimal`, so that every number and decimal string fits one.
    /// The schema named `Decimal` is then that type.
    pub exact_decimals: bool,
    /// The properties that hold secrets, each after the name of its schema, or `*` for text in any.
    pub secrets: &'static [(&'static str, &'static str)],
}

/// Lowers the schemas of one document.
pub struct Schemas<'a> {
    source: &'a Source<'a>,
    settings: &'a Settings,
    options: Options,
    diagnostics: Diagnostics,
    types: Types,
    /// For each definition, the names that its uses suggest.
    hints: Vec<Vec<Hint>>,
    /// The types that operations use.
    roots: Vec<(Type, Direction)>,
    /// The entry of `components/schemas` for each node that is one, or that one stands for.
    components: HashMap<usize, (&'a str, Node<'a>)>,
    /// The components that extend each schema through `allOf`.
    heirs: Option<HashMap<usize, Vec<Node<'a>>>>,
    read: HashMap<usize, Rc<Schema<'a>>>,
    union_facts: HashMap<usize, Rc<UnionFacts<'a>>>,
    closed: HashMap<Key, Rc<[Closed<'a>]>>,
    named: HashMap<usize, TypeId>,
    queue: VecDeque<(TypeId, Node<'a>)>,
    /// The struct of each parent's own properties.
    bases: HashMap<usize, TypeId>,
    /// Each inline schema, by the scope of its name.
    inline: IndexMap<(Rc<str>, Key), Progress>,
    combinations: HashSet<Key>,
    /// Each inline shape, by the scope and the word of its name. An `IndexMap` grows without hashing again.
    interned: IndexMap<(Rc<str>, String, Shape), TypeId>,
    /// The alias by which one place knows a type that others may share, and that type.
    places: BTreeMap<TypeId, TypeId>,
    bodies: HashMap<(Rc<str>, usize), Type>,
    /// The mapped formats that some schema has.
    mapped_formats: Vec<&'a str>,
    depth: usize,
    /// `None` once a limit is passed.
    steps_left: Option<usize>,
    /// How many definitions are known to start no endless chain.
    checked: usize,
}

/// How far the lowering of an inline schema has come.
enum Progress {
    /// Under way, with a definition set aside if it has met itself.
    Started(Option<TypeId>),
    Done(Type),
}

impl<'a> Schemas<'a> {
    /// Prepares to lower the schemas of `source`.
    pub fn new(source: &'a Source<'a>, settings: &'a Settings, options: Options) -> Self {
        Self {
            source,
            settings,
            options,
            diagnostics: Diagnostics::default(),
            types: Types::default(),
            hints: Vec::new(),
            roots: Vec::new(),
            components: definition::index_components(source),
            heirs: None,
            read: HashMap::default(),
            union_facts: HashMap::default(),
            closed: HashMap::default(),
            named: HashMap::default(),
            queue: VecDeque::new(),
            inline: IndexMap::default(),
            bases: HashMap::default(),
            combinations: HashSet::default(),
            places: BTreeMap::new(),
            interned: IndexMap::default(),
            bodies: HashMap::default(),
            mapped_formats: Vec::new(),
            depth: 0,
            steps_left: Some(SPARE_STEPS),
            checked: 0,
        }
    }

    /// The type of a whole body, which plain serde reads and writes. It is called `name` if it needs one.
    pub fn body(
        &mut self,
        node: &Node<'a>,
        name: &str,
        direction: Direction,
        diagnostics: &mut Diagnostics,
    ) -> Type {
        let hint = self.home(node).unwrap_or_else(|| Hint::operation(name));
        let key = (hint.scope(), node.identity());
        let ty = match self.bodies.get(&key) {
            Some(ty) => ty.clone(),
            None => {
                let ty = self.lower_body(node, &hint);
                self.bodies.insert(key, ty.clone());
                ty
            }
        };
        self.add_root(ty, direction, diagnostics)
    }

    /// The type of the parameter `name` of the operation `owner`.
    pub fn parameter(
        &mut self,
        node: &Node<'a>,
        owner: &str,
        name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Type {
        let hint = Hint::of_shared_parameter(node, name).or_else(|| self.home(node));
        let ty = self.lower(
            node,
            &hint.unwrap_or_else(|| Hint::operation(owner).property(name)),
        );
        self.add_root(ty, Direction::Request, diagnostics)
    }

    /// The types so far. Their names are settled only by [`Self::finish`].
    pub fn types(&self) -> &Types {
        &self.types
    }

    fn add_root(&mut self, ty: Type, direction: Direction, diagnostics: &mut Diagnostics) -> Type {
        self.drain_queue();
        diagnostics.extend(std::mem::take(&mut self.diagnostics));
        self.roots.push((ty.clone(), direction));
        ty
    }

    fn lower_body(&mut self, node: &Node<'a>, hint: &Hint) -> Type {
        let ty = self.lower(node, hint);
        self.drain_queue();
        if self.types.decimal_form(&ty).is_none() {
            return ty;
        }
        let id = self.reserve(&node.location, hint.clone());
        self.types[id].shape = Shape::Newtype(ty);
        Type::Named(id)
    }

    fn lower(&mut self, node: &Node<'a>, hint: &Hint) -> Type {
        let merged = self.merge(std::slice::from_ref(node));
        self.lower_merged(&merged, hint)
    }

    fn lower_merged(&mut self, merged: &Merged<'a>, hint: &Hint) -> Type {
        match self.lower_non_null(merged, hint) {
            ty @ (Type::Any | Type::Null) => ty,
            ty if merged.nullable => Type::Nullable(Box::new(ty)),
            ty => ty,
        }
    }

    fn lower_non_null(&mut self, merged: &Merged<'a>, hint: &Hint) -> Type {
        if self.has_stopped() {
            return Type::Any;
        }
        if let Some(target) = self.sole_reference(merged) {
            return self.reference(&target);
        }
        let home = merged.pointed_at().and_then(|target| self.home(target));
        let hint = &*home.as_ref().unwrap_or(hint).titled(merged.title());
        if !merged.has_members() {
            let shape = self.shape(merged, hint);
            return self.intern(shape, merged, hint);
        }
        let key = (hint.scope(), merged.key());
        match self.inline.get(&key) {
            Some(Progress::Done(ty)) => return ty.clone(),
            Some(Progress::Started(Some(id))) => return Type::Named(*id),
            Some(Progress::Started(None)) => {
                let id = self.reserve(merged.location(), hint.clone());
                self.inline.insert(key, Progress::Started(Some(id)));
                return Type::Named(id);
            }
            None if self.depth >= MAX_DEPTH => {
                return self.fall_back(merged.location(), "is nested too deeply");
            }
            None if self.combinations.len()
                > self.read.len() * COMBINATIONS_PER_SCHEMA + SPARE_COMBINATIONS =>
            {
                return self.fall_back(merged.location(), "has too many combinations of branches");
            }
            None => self.inline.insert(key.clone(), Progress::Started(None)),
        };
        self.combinations.insert(key.1.clone());
        self.depth += 1;
        let shape = self.shape(merged, hint);
        self.depth -= 1;
        let ty = match self.inline[&key] {
            Progress::Started(Some(id)) => {
                self.hints[id.0] = vec![hint.clone()];
                self.settle(id, shape, merged);
                Type::Named(id)
            }
            _ => self.intern(shape, merged, hint),
        };
        self.inline.insert(key, Progress::Done(ty.clone()));
        ty
    }

    /// What `merged` is, leaving `null` aside. A type that needs no definition comes as an alias.
    fn shape(&mut self, merged: &Merged<'a>, hint: &Hint) -> Shape {
        if let Some(ty) = self.mapped_format(merged) {
            return Shape::Alias(ty);
        }
        if !self.spend(merged.parts.len(), merged.location()) {
            return Shape::Alias(Type::Any);
        }
        let constants = self.constants(merged);
        if constants.is_none() && !merged.unions.is_empty() {
            return self.union(merged, hint);
        }
        let constants = constants.unwrap_or_default();
        match self.kinds(merged, &constants) {
            None => Shape::Alias(Type::Any),
            Some(Kinds::NONE) => Shape::Alias(Type::Null),
            Some(Kinds::OBJECT) => self.object(merged, &[], hint),
            Some(Kinds::ARRAY) => self.array(merged, hint),
            Some(kinds) => match self.scalar(merged, kinds, &constants) {
                Some(shape) => shape,
                None => self.union_of_kinds(merged, kinds, hint),
            },
        }
    }

    fn fall_back(&mut self, at: &Location, why: &str) -> Type {
        self.diagnostics.warning(
            at,
            format!("this schema {why}, so it falls back to loose JSON"),
            "give its parts names of their own under `components/schemas`",
        );
        Type::Any
    }
}
