//! Doc comments, which stay text while the code around them is tokens.

use std::cell::RefCell;

use proc_macro2::TokenStream;
use quote::ToTokens;

use super::{markdown, print};
use crate::hash::HashMap;

thread_local! {
    /// The comment for each description that this thread has met, since most are met again.
    static REWRITTEN: RefCell<HashMap<String, Docs>> = RefCell::default();
}

/// The lines of a doc comment, each with its `///` and its line end.
#[derive(Clone, Default)]
pub(super) struct Docs(String);

impl Docs {
    /// Every line end in `parts` starts another line of the comment, so nothing can leave it.
    fn new<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let lines = parts.into_iter().flat_map(|part| part.split(['\n', '\r']));
        let mut text = String::new();
        for line in lines.map(str::trim_end) {
            text.extend([if line.is_empty() { "///" } else { "/// " }, line, "\n"]);
        }
        Self(text)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds it to `text`, for a member of an item.
    pub fn write_indented(&self, text: &mut String) {
        text.extend(
            self.0
                .split_inclusive('\n')
                .flat_map(|line| [print::INDENT, line]),
        );
    }
}

impl ToTokens for Docs {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        if !self.is_empty() {
            tokens.extend(print::doc_stand_in(&self.0));
        }
    }
}

/// The comment for a document's `description`.
pub(super) fn docs(description: &str) -> Docs {
    REWRITTEN.with_borrow_mut(|known| match known.get(description) {
        Some(docs) => docs.clone(),
        None => {
            let docs = Docs::new(markdown::lines(description).iter().map(String::as_str));
            known.insert(description.to_owned(), docs.clone());
            docs
        }
    })
}

/// Doc lines that are ours. Text from a document goes through [`docs`] or [`code`].
pub(super) fn doc(text: &str) -> Docs {
    Docs::new([text])
}

/// Paragraphs of doc comment, skipping the empty ones.
pub(super) fn paragraphs(parts: impl IntoIterator<Item = Docs>) -> Docs {
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    Docs(Vec::from_iter(parts.map(|part| part.0)).join("///\n"))
}

/// One line of a document's text, without the direction marks that rustc refuses in a comment.
pub(super) fn comment(line: &str) -> String {
    line.replace(
        |c| matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}'),
        "",
    )
}

/// A document's text as a Markdown code span, for a doc line of ours.
pub(super) fn code(text: &str) -> String {
    format!(
        "`{}`",
        comment(text).replace(|c: char| c == '`' || c.is_control(), " ")
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_line_leaves_the_comment_or_reads_as_a_stand_in() {
        assert_eq!(
            super::doc("a\nfn b() {}\r0").0,
            "/// a\n/// fn b() {}\n/// 0\n"
        );
    }
}
