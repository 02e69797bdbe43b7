//! Follows `$ref` to any place in the document or in a file beside it.

use std::cell::Cell;
use std::path::PathBuf;

use elsa::FrozenMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::identifiers::Identifiers;
use super::node::{Node, address, unescape};
use crate::diagnostic::{Diagnostic, Diagnostics, Pointer, closest};
use crate::load::Document;

/// How many references in a row are followed before they are taken for a loop.
pub(super) const MAX_HOPS: usize = 64;

/// How many dangling references get a guess at what was meant, which takes a search each.
const MAX_GUESSES: usize = 100;

/// The longest name that is guessed at, since comparing two takes the product of their lengths.
const MAX_GUESSED_BYTES: usize = 128;

/// A document and the files that it refers to, each read once and only when it is needed.
pub struct Source<'a> {
    main: &'a Document,
    beside: FrozenMap<PathBuf, Box<Result<Document, Diagnostics>>>,
    /// Those of each file searched, by the address of its tree.
    identifiers: FrozenMap<usize, Box<Identifiers>>,
    guesses: Cell<usize>,
}

impl<'a> Source<'a> {
    /// Starts from `main`.
    pub fn new(main: &'a Document) -> Self {
        Self {
            main,
            beside: FrozenMap::new(),
            identifiers: FrozenMap::new(),
            guesses: Cell::new(0),
        }
    }

    /// The top of the main document.
    pub fn root(&self) -> Node<'_> {
        Node::root(self.main)
    }

    pub(crate) fn is_3_0(&self) -> bool {
        self.main.tree["openapi"]
            .as_str()
            .is_some_and(|version| version.starts_with("3.0"))
    }

    /// `node` itself or, if it is a reference, what it leads to. Reports one that leads nowhere.
    pub fn resolve<'s>(
        &'s self,
        node: &Node<'s>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Node<'s>> {
        let mut current = node.clone();
        for _ in 0..MAX_HOPS {
            match current.get("$ref") {
                Some(reference) => current = self.follow(&reference, diagnostics)?,
                None => return Some(current),
            }
        }
        diagnostics.error(
            &node.location.join("$ref"),
            "this reference leads only to other references",
            "point one of them at a definition",
        );
        None
    }

    /// What the string at `reference` points to, one step away. Reports it if that is nothing.
    pub fn follow<'s>(
        &'s self,
        reference: &Node<'s>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Node<'s>> {
        let at = &reference.location;
        let Some(text) = reference.value.as_str() else {
            let help = "quote it: in YAML, an unquoted `#` starts a comment";
            diagnostics.error(at, "a reference must be a string", help);
            return None;
        };
        let (file, fragment) = text.split_once('#').unwrap_or((text, ""));
        let base = self.whole(reference, file, diagnostics)?;
        let found = self.part(reference, file, &base, fragment);
        if found.is_none() {
            let may_guess = self.guesses.replace(self.guesses.get() + 1) < MAX_GUESSES;
            let decoded = percent_decode_str(fragment).decode_utf8_lossy();
            let help = match may_guess.then(|| likely_target(&base, &decoded)).flatten() {
                Some(pointer) => format!("point it at `{file}#{pointer}`, or add what it names"),
                None => "point it at something that exists, or add what it names".to_owned(),
            };
            diagnostics.push(Diagnostic::error(at, format!("`{text}` does not exist")).help(help));
        }
        found
    }

    /// Whether what a `$dynamicRef` means depends on the way to it, because several schemas have its anchor.
    pub(super) fn is_overridden(&self, reference: &Node<'_>) -> bool {
        let (_, name) = (reference.value.as_str())
            .and_then(|text| text.split_once('#'))
            .unwrap_or_default();
        let count = |document| {
            self.identifiers(document)
                .dynamic_anchors
                .get(name)
                .copied()
        };
        let elsewhere = !std::ptr::eq(reference.document, self.main);
        count(reference.document) > Some(1) || (elsewhere && count(self.main).is_some())
    }

    /// The same as [`Self::follow`], for a reference that is reported elsewhere if it is broken.
    pub fn find<'s>(&'s self, reference: &Node<'s>) -> Option<Node<'s>> {
        let text = reference.value.as_str()?;
        let (file, fragment) = text.split_once('#').unwrap_or((text, ""));
        let base = self.whole(reference, file, &mut Diagnostics::default())?;
        self.part(reference, file, &base, fragment)
    }

    /// The schema or file that the part of a reference before its `#` names.
    fn whole<'s>(
        &'s self,
        reference: &Node<'s>,
        file: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<Node<'s>> {
        if file.is_empty() {
            return Some(Node::root(reference.document));
        }
        let base = self.base(reference);
        let by_id = |document| {
            let place = self.identifiers(document).schema(base, file)?;
            descend(&Node::root(document), place.as_str())
        };
        let in_main = || by_id(self.main);
        let mut problems = Diagnostics::default();
        let found = by_id(reference.document)
            .or_else(|| self.file(reference, file, &mut problems).map(Node::root))
            .or_else(in_main);
        if found.is_none() {
            diagnostics.extend(problems);
        }
        found
    }

    /// What the `fragment` of a reference names in `whole`, which is what its `file` names.
    fn part<'s>(
        &'s self,
        reference: &Node<'s>,
        file: &str,
        whole: &Node<'s>,
        fragment: &str,
    ) -> Option<Node<'s>> {
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        if !fragment.is_empty() && !fragment.starts_with('/') {
            let base = self.base(if file.is_empty() { reference } else { whole });
            let place = self.identifiers(whole.document).anchor(base, &decoded)?;
            return descend(&Node::root(whole.document), place.as_str());
        }
        let find = |pointer: &str| match file {
            "" => local(reference, pointer),
            _ => descend(whole, pointer),
        };
        // Documents often leave a `%` in a key as it is.
        find(&decoded).or_else(|| find(fragment))
    }

    fn file<'s>(
        &'s self,
        reference: &Node<'s>,
        file: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<&'s Document> {
        let (from, at) = (reference.document, &reference.location);
        let path = from
            .path_beside(file, at)
            .map_err(|error| diagnostics.push(error))
            .ok()?;
        if self.main.path.as_ref() == Some(&path) {
            return Some(self.main);
        }
        let loaded = match self.beside.get(&path) {
            Some(loaded) => loaded,
            None => self
                .beside
                .insert(path, Box::new(from.load_beside(file, at))),
        };
        loaded
            .as_ref()
            .map_err(|errors| diagnostics.extend(errors.clone()))
            .ok()
    }

    fn identifiers(&self, document: &Document) -> &Identifiers {
        let key = address(&document.tree);
        self.identifiers.get(&key).unwrap_or_else(|| {
            self.identifiers
                .insert(key, Box::new(Identifiers::new(&document.tree)))
        })
    }

    /// The URI that references at `node` are relative to.
    fn base(&self, node: &Node<'_>) -> &str {
        self.identifiers(node.document)
            .base(&node.document.tree, &node.location.pointer)
    }
}

/// The target of `#pointer`. That is relative to the nearest schema with an `$id`, or else to the
/// file; schemas pasted into a document also keep pointing at their own `$defs` without one.
fn local<'s>(reference: &Node<'s>, pointer: &str) -> Option<Node<'s>> {
    let root = Node::root(reference.document);
    if pointer.starts_with("/components/") {
        return descend(&root, pointer);
    }
    let place = reference.location.pointer.as_str();
    let ancestors = place
        .rmatch_indices('/')
        .filter_map(|(end, _)| descend(&root, &place[..end]));
    let has_id = |node: &Node<'_>| node.text("$id").is_some_and(|id| !id.starts_with('#'));
    let pasted = pointer.starts_with("/$defs/") || pointer.starts_with("/definitions/");
    let resource = ancestors.clone().find(has_id);
    let mut bases = resource
        .into_iter()
        .chain([root.clone()])
        .chain(ancestors.filter(|_| pasted));
    bases.find_map(|base| descend(&base, pointer))
}

fn descend<'a>(base: &Node<'a>, pointer: &str) -> Option<Node<'a>> {
    let whole = format!("{}{pointer}", base.location.pointer);
    Some(Node {
        value: base.value.pointer(pointer)?,
        location: base.location.at(Pointer::from_escaped(whole)),
        document: base.document,
    })
}

fn likely_target(base: &Node<'_>, pointer: &str) -> Option<Pointer> {
    let (parent, key) = pointer
        .rsplit_once('/')
        .filter(|(_, key)| key.len() <= MAX_GUESSED_BYTES)?;
    let siblings = base.value.pointer(parent).and_then(Value::as_object)?;
    let key = closest(
        &unescape(key),
        siblings
            .keys()
            .map(String::as_str)
            .filter(|key| key.len() <= MAX_GUESSED_BYTES),
    )?;
    Some(Pointer::from_escaped(parent).join(key))
}
