//! Turns tokens into readable text.

use proc_macro2::TokenStream;
use quote::quote;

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
        text.extend([line, "\n"]);
        previous = line;
    }
    text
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

/// Doc lines that are ours. Text from a document goes through `types::docs`.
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
