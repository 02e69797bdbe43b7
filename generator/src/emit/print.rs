//! Turns tokens into readable text.

use std::cell::RefCell;

use proc_macro2::TokenStream;
use quote::quote;

use super::markdown;
use crate::hash::IndexMap;

thread_local! {
    /// Each description that this thread has met, with the lines of its comment.
    ///
    /// Descriptions repeat, and long literals are slow to parse and print. So [`docs`] gives only the
    /// comment `///N`, where `N` is an index here, and [`items`] puts the lines in its place.
    static DESCRIPTIONS: RefCell<IndexMap<String, Vec<String>>> = RefCell::default();
}

/// Prints items, with a blank line between those that are not one-line declarations.
pub(super) fn items(tokens: TokenStream) -> String {
    let file = syn::parse2(tokens).expect("emitters write valid Rust");
    let dense = prettyplease::unparse(&file);
    let mut text = String::with_capacity(dense.len() + dense.len() / 16);
    let mut previous = "";
    for line in dense.lines() {
        if needs_gap(previous, line) {
            text.push('\n');
        }
        let code = line.trim_start();
        match code
            .strip_prefix("///")
            .and_then(|it| it.parse::<usize>().ok())
        {
            Some(index) => DESCRIPTIONS.with_borrow(|all| {
                let indent = &line[..line.len() - code.len()];
                for line in &all[index] {
                    let start = if line.is_empty() { "///" } else { "/// " };
                    text.extend([indent, start, line, "\n"]);
                }
            }),
            None => text.extend([line, "\n"]),
        }
        previous = line;
    }
    text
}

/// Prints one method as it stands in an `impl`, for [`with_methods`].
pub(super) fn method(tokens: TokenStream) -> String {
    let block = items(quote! { impl T { #tokens } });
    block["impl T {\n".len()..block.len() - "}\n".len()].to_owned()
}

/// Prints an `impl` that has a method, with the printed `methods` after it.
pub(super) fn with_methods(block: TokenStream, methods: &str) -> String {
    let block = items(block);
    [&block[..block.len() - "}\n".len()], methods, "}\n"].concat()
}

fn needs_gap(previous: &str, line: &str) -> bool {
    const ITEMS: [&str; 7] = [
        "///",
        "#[",
        "impl",
        "fn ",
        "pub fn ",
        "pub struct ",
        "pub enum ",
    ];
    let (code, previous) = (line.trim_start(), previous.trim_start());
    let ends_item = previous.ends_with([';', '}']) && !previous.starts_with("//");
    ends_item && ITEMS.iter().any(|start| code.starts_with(start))
}

/// The doc comment for a document's `description`, or nothing if that says nothing.
pub(super) fn docs(description: &str) -> TokenStream {
    DESCRIPTIONS.with_borrow_mut(|all| {
        let index = all.get_index_of(description).unwrap_or_else(|| {
            let lines = markdown::lines(description);
            all.insert_full(description.to_owned(), lines).0
        });
        let label = (!all[index].is_empty())
            .then(|| index.to_string())
            .into_iter();
        quote! { #(#[doc = #label])* }
    })
}

/// Doc lines that are ours. Text from a document goes through [`docs`].
pub(super) fn doc(text: &str) -> TokenStream {
    let lines = text
        .split('\n')
        .map(|line| format!(" {line}").trim_end().to_owned());
    quote! { #(#[doc = #lines])* }
}

/// Paragraphs of doc comment, skipping the empty ones.
pub(super) fn paragraphs(parts: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let mut tokens = TokenStream::new();
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        if !tokens.is_empty() {
            tokens.extend(doc(""));
        }
        tokens.extend(part);
    }
    tokens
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
