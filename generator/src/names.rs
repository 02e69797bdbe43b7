//! Rust names for whatever a document calls things.

use heck::{ToKebabCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

use crate::hash::{HashMap, HashSet};

/// The identifier for a name made by this module, raw if it is a keyword.
pub fn ident(name: &str) -> Ident {
    let name = name.strip_prefix("r#").unwrap_or(name);
    if is_keyword(name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

/// Whether `name` must be written as a raw identifier.
#[rustfmt::skip]
pub fn is_keyword(name: &str) -> bool {
    matches!(
        name,
        "abstract" | "as" | "async" | "await" | "become" | "box" | "break" | "const" | "continue"
            | "do" | "dyn" | "else" | "enum" | "extern" | "false" | "final" | "fn" | "for" | "gen"
            | "if" | "impl" | "in" | "let" | "loop" | "macro" | "match" | "mod" | "move" | "mut"
            | "override" | "priv" | "pub" | "ref" | "return" | "static" | "struct" | "trait"
            | "true" | "try" | "type" | "typeof" | "unsafe" | "unsized" | "use" | "virtual"
            | "where" | "while" | "yield"
    )
}

/// A name for a field, argument or function: `lotSize` gives `lot_size`, `+1` gives `plus_1`.
pub fn snake(text: &str) -> String {
    let name = match text.split('_').all(is_lower_word) {
        true => text.to_owned(),
        false => words(text).to_snake_case(),
    };
    match name.as_str() {
        "self" | "super" | "crate" => name + "_",
        _ if starts_with_digit(&name) => format!("n{name}"),
        _ => name,
    }
}

/// A name for a type or variant: `GTC` gives `Gtc`, `1m` gives `_1m`.
pub fn pascal(text: &str) -> String {
    let name = pascal_words(text);
    match name.as_str() {
        "Self" => name + "_",
        _ if starts_with_digit(&name) => format!("_{name}"),
        _ => name,
    }
}

/// Like [`pascal`], for the middle or end of a name.
pub fn pascal_words(text: &str) -> String {
    let mut name = String::with_capacity(text.len());
    for word in words(text).split(|c: char| !c.is_ascii_alphanumeric()) {
        // Keeps `1.5` apart from `15`.
        if starts_with_digit(word) && name.ends_with(|c: char| c.is_ascii_digit()) {
            name.push('_');
        }
        if is_lower_word(word) {
            name.push(word.as_bytes()[0].to_ascii_uppercase().into());
            name += &word[1..];
        } else {
            name += &word.to_upper_camel_case();
        }
    }
    name
}

/// The name of the by-value setter for `field`: its own, unless Rust's conventions give that another meaning.
pub fn setter(field: &str) -> String {
    const PREFIXES: &[&str] = &["as_", "from_", "is_", "to_"];
    const METHODS: &[&str] = &[
        "add", "bitand", "bitor", "bitxor", "clone", "default", "div", "into", "mul", "new", "rem",
        "shl", "shr", "sub",
    ];
    if METHODS.contains(&field) || PREFIXES.iter().any(|prefix| field.starts_with(prefix)) {
        format!("with_{field}")
    } else {
        field.to_owned()
    }
}

/// A title as a few lower-case ASCII words with `-` between them.
pub(crate) fn slug(title: &str) -> String {
    let words: String = deunicode::deunicode(title)
        .to_kebab_case()
        .chars()
        .take(40)
        .collect();
    match words.trim_end_matches('-') {
        "" => "api".to_owned(),
        words => words.to_owned(),
    }
}

/// Distinct names for the properties of one object.
pub fn fields<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    distinct(texts, snake, |text| {
        let case = if text.starts_with(char::is_uppercase) {
            " upper"
        } else {
            ""
        };
        snake(&(spell_edges(text) + case))
    })
}

/// Distinct names for the values of one enum.
pub fn variants<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    distinct(texts, pascal, |text| {
        let spelled = spell_edges(text);
        let case = match (
            text.contains(char::is_uppercase),
            text.contains(char::is_lowercase),
        ) {
            _ if spelled != text => "",
            (true, false) => " upper",
            (false, true) => " lower",
            _ => "",
        };
        pascal(&(spelled + case))
    })
}

/// Gives each text its `plain` name. Of several that want the same one, the text that is already
/// closest to it wins, and the others get their `marked` name or else a number.
fn distinct<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    plain: fn(&str) -> String,
    marked: fn(&str) -> String,
) -> Vec<String> {
    let texts: Vec<&str> = texts.into_iter().collect();
    let mut names: Vec<String> = texts.iter().map(|text| plain(text)).collect();
    if names.iter().collect::<HashSet<_>>().len() == names.len() {
        return names;
    }
    let mut order: Vec<usize> = (0..texts.len()).collect();
    order.sort_by_key(|&i| (texts[i] != names[i], spell_edges(texts[i]) != texts[i]));
    let mut scope = Scope::default();
    order.retain(|&i| !scope.reserve(&names[i]));
    for i in order {
        names[i] = scope.claim(&marked(texts[i]));
    }
    names
}

/// The names taken in one namespace.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Each name, with the last number that was tried after it.
    taken: HashMap<String, u32>,
}

impl Scope {
    /// A scope in which `reserved` are already taken.
    pub fn with<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            taken: reserved
                .into_iter()
                .map(|name| (name.to_owned(), 1))
                .collect(),
        }
    }

    /// Whether `name` is taken.
    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains_key(name)
    }

    /// Takes `name` if it is free, and says whether it was.
    pub fn reserve(&mut self, name: &str) -> bool {
        !self.contains(name) && self.taken.insert(name.to_owned(), 1).is_none()
    }

    /// Takes `name`, or else the first free one of `name_2`, `name_3`... (`Name2` for a type).
    pub fn claim(&mut self, name: &str) -> String {
        if self.reserve(name) {
            return name.to_owned();
        }
        let stem = name.trim_end_matches('_');
        let is_snake = stem.starts_with(|c: char| c.is_ascii_lowercase());
        let gap = if is_snake || stem.ends_with(|c: char| c.is_ascii_digit()) {
            "_"
        } else {
            ""
        };
        let mut number = self.taken[name];
        loop {
            number += 1;
            let numbered = format!("{stem}{gap}{number}");
            if self.reserve(&numbered) {
                self.taken.insert(name.to_owned(), number);
                return numbered;
            }
        }
    }

    /// Takes the first free one of `choices`, or else numbers the last.
    pub fn claim_one_of(&mut self, choices: &[&str]) -> String {
        let free = choices.iter().find(|choice| !self.contains(choice));
        self.claim(free.or(choices.last()).unwrap_or(&"Unnamed"))
    }
}

/// Most words are so, and need none of `heck`'s slow work on Unicode.
fn is_lower_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// `text` in ASCII with at least one word in it. Symbols that carry its meaning are spelled out.
fn words(text: &str) -> String {
    let text = deunicode::deunicode_with_tofu_cow(text, " ");
    let mut words = String::with_capacity(text.len());
    let has_word = text.contains(|c: char| c.is_ascii_alphanumeric());
    for (index, c) in text.char_indices() {
        if !has_word || matches!(c, '+' | '<' | '>' | '=' | '!') || (c, index) == ('-', 0) {
            words.extend([" ", symbol(c), " "]);
        } else {
            words.push(c);
        }
    }
    if words.trim().is_empty() {
        "empty".to_owned()
    } else {
        words
    }
}

/// `text` with the symbols before and after its words spelled out: `@id` gives `at id`.
fn spell_edges(text: &str) -> String {
    let is_edge = |c: char| c.is_ascii_punctuation();
    let rest = text.trim_start_matches(is_edge);
    let middle = rest.trim_end_matches(is_edge);
    let spell = |edge: &str| {
        edge.chars()
            .flat_map(|c| [" ", symbol(c), " "])
            .collect::<String>()
    };
    spell(&text[..text.len() - rest.len()]) + middle + &spell(&rest[middle.len()..])
}

fn symbol(c: char) -> &'static str {
    match c {
        '+' => "plus",
        '-' => "minus",
        '<' => "lt",
        '>' => "gt",
        '=' => "eq",
        '!' => "not",
        '*' => "star",
        '/' => "slash",
        '\\' => "backslash",
        '_' => "underscore",
        '.' => "dot",
        ',' => "comma",
        ':' => "colon",
        ';' => "semicolon",
        '@' => "at",
        '#' => "hash",
        '$' => "dollar",
        '%' => "percent",
        '&' => "and",
        '|' => "pipe",
        '^' => "caret",
        '~' => "tilde",
        '?' => "question",
        '"' | '\'' | '`' => "quote",
        '(' | '[' | '{' => "open",
        ')' | ']' | '}' => "close",
        ' ' => "space",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_an_identifier() {
        for (text, field, variant) in [
            ("lotSize", "lot_size", "LotSize"),
            ("GTC", "gtc", "Gtc"),
            ("+1", "plus_1", "Plus1"),
            ("-time", "minus_time", "MinusTime"),
            ("1.5m", "n1_5m", "_1_5m"),
            ("<=", "lt_eq", "LtEq"),
            ("self", "self_", "Self_"),
            ("_", "underscore", "Underscore"),
            ("", "empty", "Empty"),
            ("\u{0}\n", "empty", "Empty"),
            ("größe", "grosse", "Grosse"),
        ] {
            assert_eq!(
                (snake(text).as_str(), pascal(text).as_str()),
                (field, variant),
                "{text:?}"
            );
        }
        assert_eq!(ident("type").to_string(), "r#type");
    }

    #[test]
    fn the_closest_spelling_keeps_the_plain_name() {
        assert_eq!(
            fields(["P", "p", "lotSize", "lot_size", "lot_size_2", "@id", "id"]),
            [
                "p_upper",
                "p",
                "lot_size_3",
                "lot_size",
                "lot_size_2",
                "at_id",
                "id"
            ]
        );
        assert_eq!(
            variants(["1m", "1M", "_time", "time", "buy", "Buy"]),
            [
                "_1m",
                "_1mUpper",
                "UnderscoreTime",
                "Time",
                "BuyLower",
                "Buy"
            ]
        );
    }
}
