//! Gives every type a name of its own.

use std::cmp::Reverse;

use super::Schemas;
use super::hint::{Hint, type_name};
use crate::hash::HashMap;
use crate::ir::types::{BORROWED_NAMES, Shape, Type, TypeId};
use crate::names::Scope;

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
                    .filter(|key| *key == this.hints[id.0][0].path())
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
        let mut places: Vec<TypeId> = unnamed
            .extract_if(.., |id| self.places.contains_key(id))
            .collect();
        // A short name goes to the type that callers write most: one that is sent, then the commonest.
        unnamed.sort_by_key(|id| (!self.types[*id].sent, Reverse(self.hints[id.0].len()), *id));
        self.offer(&mut unnamed, &mut scope, |this, id| {
            this.hints[id.0].iter().find_map(|hint| hint.title.clone())
        });
        self.offer(&mut unnamed, &mut scope, Self::bare_name);
        places.sort();
        places.retain(|place| !self.share(*place));
        self.give_shapes_to(&places);
        self.offer(&mut places, &mut scope, |this, id| {
            this.hints[id.0][0].title.clone()
        });
        unnamed.retain(|id| self.types[*id].is_used());
        unnamed.extend(places);
        unnamed.sort_by_key(|id| {
            (
                self.places.contains_key(id) && matches!(self.types[*id].shape, Shape::Alias(_)),
                *id,
            )
        });
        self.offer(&mut unnamed, &mut scope, |this, id| {
            Some(this.hints[id.0][0].path())
        });
        for id in unnamed {
            let shape = self.places.get(&id).map_or(id, |shared| *shared);
            let kind = match self.types[shape].shape {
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

    /// Drops the alias `place` if the type that it shares already has the name that it would take.
    fn share(&mut self, place: TypeId) -> bool {
        let (name, hint) = (
            self.types[self.places[&place]].name.clone(),
            &self.hints[place.0][0],
        );
        let is_same = hint.title.as_ref() == Some(&name) || hint.path() == name;
        if is_same {
            let alias = &mut self.types[place];
            (alias.name, alias.sent, alias.received) = (name, false, false);
        }
        is_same
    }

    /// Moves each shared type that got no name of its own into its `places`. An enum goes to the first
    /// that is in a component, and the others stay aliases. Failing that, each gets a copy.
    fn give_shapes_to(&mut self, places: &[TypeId]) {
        let nameless = places.iter().map(|place| (*place, self.places[place]));
        let nameless: Vec<_> = nameless
            .filter(|(_, shared)| self.types[*shared].name.is_empty())
            .collect();
        let mut homes = HashMap::default();
        for &(place, shared) in &nameless {
            if self.is_list_of_values(shared) && !self.hints[place.0][0].is_in_operation {
                homes.entry(shared).or_insert(place);
            }
        }
        for &(place, shared) in &nameless {
            self.types[place].shape = match homes.get(&shared) {
                Some(&home) if home != place => Shape::Alias(Type::Named(home)),
                _ => self.types[shared].shape.clone(),
            };
            if let Some(&home) = homes.get(&shared) {
                let (sent, received) = (self.types[place].sent, self.types[place].received);
                self.types[home].sent |= sent;
                self.types[home].received |= received;
            }
            (self.types[shared].sent, self.types[shared].received) = (false, false);
        }
    }

    fn is_list_of_values(&self, id: TypeId) -> bool {
        matches!(&self.types[id].shape, Shape::Enum(listed) if listed.values.len() > 1)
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
        if !self.is_list_of_values(id) {
            return None;
        }
        let mut counts = HashMap::<&str, usize>::default();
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
