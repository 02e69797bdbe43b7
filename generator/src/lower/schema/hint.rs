//! The name that a type's place in the document suggests.

use std::borrow::Cow;
use std::rc::Rc;

use crate::names;
use crate::normalise::{Node, unescape};

/// The most words in a title that can still serve as a name.
const MAX_LABEL_WORDS: usize = 5;
const MAX_LABEL_BYTES: usize = 128;

/// The name that one use suggests for a type.
#[derive(Clone, Debug)]
pub(super) struct Hint {
    /// The name of the schema, title or operation that all of it is within.
    root: Rc<str>,
    /// The name of what it is part of.
    owner: String,
    /// What it is within that, or empty if it is the whole.
    pub word: String,
    /// The schema's title.
    pub title: Option<String>,
    /// Whether the document itself gives the name.
    pub is_given: bool,
    /// Whether the name starts with that of an operation.
    pub is_in_operation: bool,
}

impl Hint {
    /// For a schema that the document calls `name`.
    pub fn named(name: &str) -> Self {
        Self {
            is_given: true,
            ..Self::whole(name)
        }
    }

    /// For an operation, or one of its bodies.
    pub fn operation(name: &str) -> Self {
        Self {
            is_in_operation: true,
            ..Self::whole(name)
        }
    }

    /// For something called `name` that is part of nothing else.
    pub fn whole(name: &str) -> Self {
        let owner = type_name(name);
        Self {
            root: owner.as_str().into(),
            owner,
            word: String::new(),
            title: None,
            is_given: false,
            is_in_operation: false,
        }
    }

    /// For the schema of the parameter `name`, if that is a component.
    pub fn of_shared_parameter(schema: &Node<'_>, name: &str) -> Option<Self> {
        let ("parameters", key, _) = component(schema)? else {
            return None;
        };
        let is_repeat = names::pascal_words(&key) == names::pascal_words(name);
        let hint = Self::whole(if is_repeat { "Parameter" } else { &key }).property(name);
        Some(Self {
            root: hint.path().into(),
            ..hint
        })
    }

    /// For a schema within a component, where `named` gives the hint for one of `components/schemas`.
    pub fn at(schema: &Node<'_>, named: impl Fn(&str) -> Self) -> Option<Self> {
        let (list, key, mut steps) = component(schema)?;
        let ending_in = |word: &str| {
            let name = type_name(&key);
            Self::whole(&[name.strip_suffix(word).unwrap_or(&name), word].concat())
        };
        let mut hint = match list {
            "schemas" => named(&key),
            "responses" => ending_in("Response"),
            "requestBodies" => ending_in("Request"),
            "parameters" => ending_in("Parameter"),
            _ => return None,
        };
        while let Some(step) = steps.next() {
            hint = match step {
                "properties" => hint.property(&unescape(steps.next()?)),
                "items" => hint.item(),
                "additionalProperties" => hint.value(),
                "oneOf" | "anyOf" | "prefixItems" => hint.branch(None),
                _ => hint,
            };
        }
        Some(Self {
            is_given: false,
            ..hint
        })
    }

    /// The name of the schema, title or operation that it is part of.
    pub fn root(&self) -> Rc<str> {
        Rc::clone(&self.root)
    }

    /// The name that those of its parts start with. Types are shared only within one.
    pub fn scope(&self) -> Rc<str> {
        self.title.as_deref().map_or_else(|| self.root(), Rc::from)
    }

    /// The name that says where it stands, such as `OrderStatus`.
    pub fn path(&self) -> String {
        // The `_` of `Self_` is needed only at the end of a name.
        match self.word.is_empty() {
            true => self.owner.clone(),
            false => [self.owner.trim_end_matches('_'), &self.word].concat(),
        }
    }

    fn within(&self, word: String) -> Self {
        Self {
            root: self.scope(),
            is_in_operation: self.is_in_operation && self.title.is_none(),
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
            word,
            title: None,
            is_given: false,
            ..self.clone()
        }
    }

    /// With the schema's title, unless that only repeats the property's name, as some frameworks do.
    pub fn titled(&self, title: Option<&str>) -> Cow<'_, Self> {
        match title.and_then(label).map(type_name) {
            Some(title) if title != self.word => Cow::Owned(Self {
                title: Some(title),
                ..self.clone()
            }),
            _ => Cow::Borrowed(self),
        }
    }
}

/// The list and the key of the component that `node` is within, and the steps from there.
fn component<'n>(node: &'n Node<'_>) -> Option<(&'n str, String, impl Iterator<Item = &'n str>)> {
    let mut steps = node
        .location
        .pointer
        .as_str()
        .strip_prefix("/components/")?
        .split('/');
    Some((steps.next()?, unescape(steps.next()?), steps))
}

/// The part of a title or description that can serve as a name, if it is short enough to be one.
pub(super) fn label(text: &str) -> Option<&str> {
    let end = text
        .bytes()
        .take(MAX_LABEL_BYTES + 1)
        .position(|byte| byte == b'(');
    let text = Some(&text[..end.unwrap_or(text.len())])
        .filter(|text| text.len() <= MAX_LABEL_BYTES)?
        .trim();
    let words = text.split_whitespace().count();
    ((1..=MAX_LABEL_WORDS).contains(&words) && !text.ends_with('.')).then_some(text)
}

/// `name` itself if Rust would take it for a type's, so that a schema `Foo` is `types::Foo`.
pub(super) fn type_name(name: &str) -> String {
    let is_camel = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && (name.len() <= 2 || !name.chars().all(|c| c.is_ascii_uppercase()));
    if is_camel && name != "Self" {
        name.to_owned()
    } else {
        names::pascal(name)
    }
}
