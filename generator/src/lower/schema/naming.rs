//! Gives every type a name of its own.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Schemas;
use crate::ir::types::{BORROWED_NAMES, Shape, TypeId};
use crate::names::{self, Scope};

/// Words that mean too little to name an enum without its owner.
const VAGUE: &[&str] = &[
    "Action",
    "Category",
    "Code",
    "Data",
    "Direction",
    "Error",
    "Event",
    "Field",
    "Format",
    "Item",
    "Key",
    "Kind",
    "Level",
    "Method",
    "Mode",
    "Name",
    "Object",
    "Reason",
    "Result",
    "Source",
    "State",
    "Status",
    "Target",
    "Type",
    "Value",
];

/// The most words in a title that can still serve as a name.
const MAX_LABEL_WORDS: usize = 5;

/// The name that one use suggests for a type.
#[derive(Clone, Debug)]
pub(super) struct Hint {
    /// The name of what it is part of.
    owner: String,
    /// What it is within that, or empty if it is the whole.
    pub word: String,
    /// The schema's title.
    pub title: Option<String>,
    /// Whether the document itself gives the name.
    is_given: bool,
}

impl Hint {
    /// For a schema that the document calls `name`.
    pub fn named(name: &str) -> Self {
        Self {
            is_given: true,
            ..Self::root(name)
        }
    }

    /// For a body or an operation.
    pub fn root(name: &str) -> Self {
        Self {
            owner: type_name(name),
            word: String::new(),
            title: None,
            is_given: false,
        }
    }

    pub fn is_of_body(&self) -> bool {
        !self.is_given && self.word.is_empty() && self.title.is_none()
    }

    /// The name that says where it stands, such as `OrderStatus`.
    pub fn path(&self) -> String {
        [self.owner.as_str(), &self.word].concat()
    }

    fn within(&self, word: String) -> Self {
        Self {
            owner: self.title.clone().unwrap_or_else(|| self.path()),
            word,
            title: None,
            is_given: false,
        }
    }

    pub fn property(&self, name: &str) -> Self {
        self.within(names::pascal_words(name))
    }

    /// For a branch of a union, which may have no name of its own.
    pub fn branch(&self, name: Option<&str>) -> Self {
        self.property(name.unwrap_or("Value"))
    }

    /// For the values of a map.
    pub fn value(&self) -> Self {
        self.singular("Value")
    }

    /// For the items of a list.
    pub fn item(&self) -> Self {
        self.singular("Item")
    }

    fn singular(&self, fallback: &str) -> Self {
        let word = self.word.as_str();
        let word = match (
            word.strip_suffix("ies"),
            word.strip_suffix("es"),
            word.strip_suffix('s'),
        ) {
            (Some(stem), ..) if stem.len() > 2 => format!("{stem}y"),
            (_, Some(stem), _)
                if ["ss", "us", "x", "ch", "sh"]
                    .iter()
                    .any(|end| stem.ends_with(end)) =>
            {
                stem.to_owned()
            }
            (.., Some(stem)) if stem.len() > 1 && !stem.ends_with(['s', 'u', 'i']) => {
                stem.to_owned()
            }
            _ => format!("{word}{fallback}"),
        };
        Self {
            owner: self.owner.clone(),
            word,
            title: None,
            is_given: false,
        }
    }

    /// With the schema's title, unless that only repeats the property's name, as some frameworks do.
    pub fn titled(&self, title: Option<&str>) -> Self {
        let title = title
            .and_then(label)
            .map(type_name)
            .filter(|title| *title != self.word);
        Self {
            title: title.or(self.title.clone()),
            ..self.clone()
        }
    }
}

/// The part of a title or description that can serve as a name, if it is short enough to be one.
pub(super) fn label(text: &str) -> Option<&str> {
    let text = text.split('(').next()?.trim();
    let words = text.split_whitespace().count();
    ((1..=MAX_LABEL_WORDS).contains(&words) && !text.ends_with('.')).then_some(text)
}

/// `name` itself if Rust would take it for a type's, so that a schema `Foo` is `types::Foo`.
fn type_name(name: &str) -> String {
    let is_camel = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && (name.len() <= 2 || !name.chars().all(|c| c.is_ascii_uppercase()));
    if is_camel && name != "Self" {
        name.to_owned()
    } else {
        names::pascal(name)
    }
}

impl Schemas<'_> {
    /// Names every type that is used. The user's names come first, then the document's, then ours.
    pub(super) fn name_types(&mut self) {
        let mut scope = Scope::default();
        let mut unnamed: Vec<TypeId> = self.types.used().map(|(id, _)| id).collect();
        unnamed.sort_by_key(|id| {
            self.hints[id.0][0]
                .is_given
                .then(|| self.types[*id].location.pointer.clone())
        });
        let rounds: [fn(&Self, TypeId) -> Option<String>; 4] = [
            |this, id| {
                this.settings
                    .rename
                    .schemas
                    .get(this.types[id].component.as_ref()?)
                    .cloned()
            },
            |this, id| {
                this.types[id]
                    .component
                    .clone()
                    .filter(|key| *key == this.hints[id.0][0].owner)
            },
            |this, id| {
                this.types[id]
                    .component
                    .as_ref()
                    .map(|_| this.hints[id.0][0].path())
            },
            |this, id| {
                Some(&this.hints[id.0][0])
                    .filter(|hint| hint.is_given)
                    .map(Hint::path)
            },
        ];
        for round in rounds {
            self.offer(&mut unnamed, &mut scope, round);
        }
        // An inline type must not take the name of a component that happens not to be selected.
        for name in self
            .components
            .values()
            .map(|(key, _)| type_name(key))
            .chain(BORROWED_NAMES.iter().map(|name| (*name).to_owned()))
        {
            scope.reserve(&name);
        }
        // A short name goes to the type that callers write most: one that is sent, then the commonest.
        unnamed.sort_by_key(|id| (!self.types[*id].sent, Reverse(self.hints[id.0].len()), *id));
        self.offer(&mut unnamed, &mut scope, |this, id| {
            this.hints[id.0].iter().find_map(|hint| hint.title.clone())
        });
        self.offer(&mut unnamed, &mut scope, Self::bare_name);
        unnamed.sort();
        self.offer(&mut unnamed, &mut scope, |this, id| {
            Some(this.hints[id.0][0].path())
        });
        for id in unnamed {
            let kind = match self.types[id].shape {
                Shape::Alias(_) | Shape::Newtype(_) => "Value",
                Shape::Struct(_) => "Object",
                Shape::Row(_) => "Row",
                Shape::Enum(_) => "Kind",
                Shape::Union(_) => "Choice",
            };
            let path = self.hints[id.0][0].path();
            self.types[id].name = scope.claim(&format!("{}{kind}", path.trim_end_matches('_')));
        }
    }

    /// Gives each of `unnamed` the name that `wish` picks for it, where that is free.
    fn offer(
        &mut self,
        unnamed: &mut Vec<TypeId>,
        scope: &mut Scope,
        wish: fn(&Self, TypeId) -> Option<String>,
    ) {
        unnamed.retain(
            |&id| match wish(self, id).filter(|name| scope.reserve(name)) {
                Some(name) => {
                    self.types[id].name = name;
                    false
                }
                None => true,
            },
        );
    }

    /// For an enum, what its properties are most often called, if that says enough: `Side`, not `Status`.
    fn bare_name(&self, id: TypeId) -> Option<String> {
        let (definition, hints) = (&self.types[id], &self.hints[id.0]);
        if !matches!(&definition.shape, Shape::Enum(listed) if listed.values.len() > 1) {
            return None;
        }
        let mut counts = HashMap::<&str, usize>::new();
        hints
            .iter()
            .for_each(|hint| *counts.entry(&hint.word).or_default() += 1);
        let word = &hints
            .iter()
            .min_by_key(|hint| Reverse(counts[hint.word.as_str()]))?
            .word;
        let is_phrase = word.matches(char::is_uppercase).count() > 1;
        let is_telling = word.len() > 2
            && word.starts_with(char::is_uppercase)
            && !VAGUE.contains(&word.as_str())
            && word != "Self";
        (is_telling && (is_phrase || definition.sent || hints.len() > 1)).then(|| word.clone())
    }
}
