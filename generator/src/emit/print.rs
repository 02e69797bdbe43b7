//! Turns tokens into readable text.
//!
//! Parsing and printing tokens is most of the cost of a run. So comments, and methods that repeat,
//! pass through as short stand-ins, and the two commonest members are written as text.

use std::cell::RefCell;
use std::fmt;

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

use crate::hash::{HashMap, IndexSet};

pub(super) const INDENT: &str = "    ";

/// The longest line that prettyplease leaves whole.
const MARGIN: usize = 89;

thread_local! {
    /// The text for each stand-in, which is `///N` or `member!(N);` with an index here.
    static TEXTS: RefCell<IndexSet<String>> = RefCell::default();
    /// The index for each member that has been printed, by its tokens.
    static MEMBERS: RefCell<HashMap<String, usize>> = RefCell::default();
}

/// Prints items, with a blank line between those that are not one-line declarations.
pub(super) fn items(tokens: TokenStream) -> String {
    let file = syn::parse2(tokens).expect("emitters write valid Rust");
    let dense = prettyplease::unparse(&file);
    let (mut text, mut after_item) = (String::with_capacity(2 * dense.len()), false);
    let mut push = |indent: &str, line: &str| {
        let code = line.trim_start();
        if after_item && starts_item(code) {
            text.push('\n');
        }
        text.extend([indent, line, "\n"]);
        after_item = code.ends_with([';', '}']) && !code.starts_with("//");
    };
    for line in dense.lines() {
        let (indent, code) = line.split_at(line.len() - line.trim_start().len());
        let index = (code.strip_prefix("///"))
            .or_else(|| code.strip_prefix("member!(")?.strip_suffix(");"));
        match index.and_then(|index| index.parse::<usize>().ok()) {
            Some(index) => {
                TEXTS.with_borrow(|all| all[index].lines().for_each(|line| push(indent, line)))
            }
            None => push(indent, code),
        }
    }
    text
}

fn starts_item(code: &str) -> bool {
    const ITEMS: [&str; 7] = [
        "///",
        "#[",
        "impl",
        "fn ",
        "pub fn ",
        "pub struct ",
        "pub enum ",
    ];
    ITEMS.iter().any(|start| code.starts_with(start))
}

/// What [`items`] prints as the comment `text`.
pub(super) fn doc_stand_in(text: &str) -> TokenStream {
    let index = keep(text.to_owned()).to_string();
    quote! { #[doc = #index] }
}

/// What [`items`] prints as `tokens`, which are members of an `impl` that others may have too.
pub(super) fn member(tokens: TokenStream) -> TokenStream {
    let index = MEMBERS.with_borrow_mut(|known| {
        *known.entry(tokens.to_string()).or_insert_with(|| {
            let text = inside(quote!(impl T), tokens);
            let lines = text.split_inclusive('\n');
            keep(lines.filter_map(|line| line.strip_prefix(INDENT)).collect())
        })
    });
    let index = Literal::usize_unsuffixed(index);
    quote! { member!(#index); }
}

fn keep(text: String) -> usize {
    TEXTS.with_borrow_mut(|all| all.insert_full(text).0)
}

/// `member` as it stands in an item such as `struct T`, with any line that is too long broken.
pub(super) fn fitted(item: &str, member: String) -> String {
    match member.lines().all(|line| line.len() <= MARGIN) {
        true => member,
        false => inside(lex(item), lex(&member)),
    }
}

/// The printed `item`, which ends in a brace, with the text of more members before that.
pub(super) fn with_members(item: String, members: &str) -> String {
    match item.strip_suffix("}\n").filter(|_| !members.is_empty()) {
        Some(open) => [open.trim_end(), "\n", members, "}\n"].concat(),
        None => item,
    }
}

/// The lines between the braces of an item.
fn inside(head: TokenStream, members: TokenStream) -> String {
    let block = items(quote! { #head { #members } });
    let (_, rest) = block.split_once('\n').unwrap_or_default();
    rest.strip_suffix("}\n").unwrap_or(rest).to_owned()
}

/// A type or an expression on one line, which can stand in text and in tokens.
pub(super) struct Inline(pub String);

impl Inline {
    /// A type of the user's, spaced as ours are.
    pub fn of_type(written: &str) -> Self {
        let ty = lex(written);
        let alias = items(quote! { type T = #ty; });
        let words = alias.trim_end_matches(";\n").split_whitespace().skip(3);
        Self(Vec::from_iter(words).join(" "))
    }
}

impl fmt::Display for Inline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ToTokens for Inline {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(lex(&self.0));
    }
}

fn lex(code: &str) -> TokenStream {
    code.parse().expect("emitters write valid Rust")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_is_fitted_as_prettyplease_would_print_it() {
        for length in 30..100 {
            let name = "T".repeat(length);
            let field = format!("    pub id: Option<{name}>,\n");
            let setter = format!(
                "    pub fn id(mut self, value: {name}) -> Self {{\n        self\n    }}\n"
            );
            for (item, member) in [("struct T", field), ("impl T", setter)] {
                let printed = inside(lex(item), lex(&member));
                assert_eq!(fitted(item, member), printed);
            }
        }
    }

    #[test]
    fn a_users_type_takes_one_line_and_no_comment() {
        let ty = Inline::of_type("a :: B<\n[u8 ; 4] ,C> // note");
        assert_eq!(ty.0, "a::B<[u8; 4], C>");
    }
}
