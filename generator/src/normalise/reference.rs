//! Follows `$ref` to any place in the document or in a file beside it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use elsa::FrozenMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::node::{Node, unescape};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Pointer, closest};
use crate::load::Document;

/// How many references in a row are followed before they are taken for a loop.
const MAX_HOPS: usize = 64;

/// How many dangling references get a guess at what was meant, which takes a search each.
const MAX_GUESSES: usize = 100;

/// A document and the files that it refers to, each read once and only when it is needed.
pub struct Source<'a> {
    main: &'a Document,
    beside: FrozenMap<PathBuf, Box<Result<Document, Diagnostics>>>,
    /// For each file searched, the schemas that name themselves: `#anchor` or an `$id`.
    anchors: RefCell<HashMap<Location, HashMap<String, Pointer>>>,
}

impl<'a> Source<'a> {
    /// Starts from `main`.
    pub fn new(main: &'a Document) -> Self {
        Self {
            main,
            beside: FrozenMap::new(),
            anchors: RefCell::default(),
        }
    }

    /// The top of the main document.
    pub fn root(&self) -> Node<'_> {
        Node::root(self.main)
    }

    pub(super) fn is_3_0(&self) -> bool {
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
        let root = Node::root(reference.document);
        let base = match file {
            "" => root,
            _ => match self.anchor(&root, file) {
                Some(schema) => schema,
                None => Node::root(self.file(reference, file, diagnostics)?),
            },
        };
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let found = if !fragment.is_empty() && !fragment.starts_with('/') {
            self.anchor(&Node::root(base.document), &format!("#{decoded}"))
        } else if file.is_empty() {
            local(reference, &decoded)
        } else {
            descend(&base, &decoded)
        };
        // Documents often leave a `%` in a key as it is.
        let found = found.or_else(|| descend(&base, fragment));
        if found.is_none() {
            let may_guess = diagnostics.iter().nth(MAX_GUESSES).is_none();
            let help = match may_guess.then(|| likely_target(&base, &decoded)).flatten() {
                Some(pointer) => format!("point it at `{file}#{pointer}`, or add what it names"),
                None => "point it at something that exists, or add what it names".to_owned(),
            };
            diagnostics.push(Diagnostic::error(at, format!("`{text}` does not exist")).help(help));
        }
        found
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

    fn anchor<'s>(&self, root: &Node<'s>, name: &str) -> Option<Node<'s>> {
        let mut files = self.anchors.borrow_mut();
        let anchors = files.entry(root.location.clone()).or_insert_with(|| {
            let mut anchors = HashMap::new();
            collect_anchors(root, &mut anchors);
            anchors
        });
        descend(root, anchors.get(name)?.as_str())
    }
}

fn collect_anchors(node: &Node<'_>, anchors: &mut HashMap<String, Pointer>) {
    let mut add = |name: String| {
        anchors
            .entry(name)
            .or_insert_with(|| node.location.pointer.clone());
    };
    for anchor in ["$anchor", "$dynamicAnchor"]
        .into_iter()
        .filter_map(|key| node.text(key))
    {
        add(format!("#{anchor}"));
    }
    if let Some(id) = node.text("$id") {
        // A sibling may name it by the whole id or by the last segment.
        add(id.to_owned());
        add(id.rsplit('/').next().unwrap_or(id).to_owned());
    }
    for child in node.entries().map(|(_, child)| child).chain(node.items()) {
        collect_anchors(&child, anchors);
    }
}

/// The target of `#pointer`. That is relative to the nearest schema with an `$id`, or else to the
/// file; schemas pasted into a document also keep pointing at their own `$defs` without one.
fn local<'a>(reference: &Node<'a>, pointer: &str) -> Option<Node<'a>> {
    let root = Node::root(reference.document);
    if pointer.starts_with("/components/") {
        return descend(&root, pointer);
    }
    let place = reference.location.pointer.as_str();
    let ancestors = || {
        place
            .rmatch_indices('/')
            .filter_map(|(end, _)| descend(&root, &place[..end]))
    };
    let resource = ancestors().find(|ancestor| ancestor.text("$id").is_some());
    let pasted = pointer.starts_with("/$defs/") || pointer.starts_with("/definitions/");
    let bases = resource
        .into_iter()
        .chain([root.clone()])
        .chain(ancestors().filter(|_| pasted));
    bases.into_iter().find_map(|base| descend(&base, pointer))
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
    let (parent, key) = pointer.rsplit_once('/')?;
    let siblings = base.value.pointer(parent).and_then(Value::as_object)?;
    let key = closest(&unescape(key), siblings.keys().map(String::as_str))?;
    Some(Pointer::from_escaped(parent).join(key))
}
