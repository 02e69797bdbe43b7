//! OpenAPI's parameter styles, which follow RFC 6570.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, utf8_percent_encode};

use super::data::{Data, NO_VALUE};
use crate::token::RESERVED;

/// How a parameter is written. The examples show `id` as the list `[3, 4]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `3,4`
    Simple,
    /// `3,4`, and `a=1,b=2` for an object.
    SimpleExploded,
    /// `.3,4`
    Label,
    /// `.3.4`
    LabelExploded,
    /// `;id=3,4`
    Matrix,
    /// `;id=3;id=4`
    MatrixExploded,
    /// `id=3,4`
    Form,
    /// `id=3&id=4`
    FormExploded,
    /// `id=3%204`
    SpaceDelimited,
    /// `id=3%7C4`
    PipeDelimited,
    /// `id[]=3&id[]=4`, and `id[a]=1&id[b]=2` for an object, with the brackets percent-encoded.
    DeepObject,
    /// `[3,4]`: JSON, in a path or header.
    Json,
    /// `id=[3,4]`: JSON, in a query, cookie or form.
    NamedJson,
}

/// Which characters of a value are percent-encoded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escape {
    All,
    /// `allowReserved`, short of the characters that would end or split the value.
    KeepReserved,
    /// Only what a cookie's value cannot hold, since servers need not decode cookies.
    Cookie,
    /// For headers.
    None,
}

/// What RFC 6265 bars from a cookie's value, and the escape character.
const COOKIE: &AsciiSet = &percent_encoding::CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b',')
    .add(b';')
    .add(b'\\')
    .add(b'%');

impl Escape {
    fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::All => utf8_percent_encode(text, RESERVED).into(),
            Self::Cookie => utf8_percent_encode(text, COOKIE).into(),
            Self::None => text.into(),
            Self::KeepReserved => {
                let mut out = String::new();
                for (at, c) in text.char_indices() {
                    let (this, rest) = text[at..].split_at(c.len_utf8());
                    let starts_triple = c == '%'
                        && (rest.get(..2))
                            .is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()));
                    if starts_triple || ":/?@!$()*,;".contains(c) {
                        out.push(c);
                    } else {
                        out.extend(utf8_percent_encode(this, RESERVED));
                    }
                }
                out.into()
            }
        }
    }

    /// A name or a map's key, in which `=` is never safe.
    fn key(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::KeepReserved => Self::All.apply(text),
            Self::Cookie if text.contains('=') => Self::All.apply(text),
            _ => self.apply(text),
        }
    }
}

struct Punctuation {
    prefix: &'static str,
    named: bool,
    exploded: bool,
    separator: &'static str,
}

impl Style {
    fn punctuation(self, escape: Escape) -> Punctuation {
        let pairs = if escape == Escape::Cookie { "; " } else { "&" };
        let (prefix, named, exploded, separator) = match self {
            Self::Simple | Self::Json => ("", false, false, ","),
            Self::SimpleExploded => ("", false, true, ","),
            Self::Label => (".", false, false, ","),
            Self::LabelExploded => (".", false, true, "."),
            Self::Matrix => (";", true, false, ","),
            Self::MatrixExploded => (";", true, true, ";"),
            Self::Form | Self::NamedJson => ("", true, false, ","),
            Self::FormExploded | Self::DeepObject => ("", true, true, pairs),
            Self::SpaceDelimited => ("", true, false, "%20"),
            Self::PipeDelimited => ("", true, false, "%7C"),
        };
        Punctuation {
            prefix,
            named,
            exploded,
            separator,
        }
    }
}

/// Writes the parameter `name`, whose value is `json`. An empty list or map gives nothing.
pub(super) fn expand(
    name: &str,
    style: Style,
    escape: Escape,
    json: &str,
) -> Result<String, String> {
    let punctuation = style.punctuation(escape);
    let data = match style {
        Style::Json | Style::NamedJson => Data::Scalar(json.into()),
        Style::DeepObject => {
            let mut out = String::new();
            deep_object(&mut out, name, escape, json)?;
            return Ok(out);
        }
        _ => Data::parse(json)?,
    };
    let mut entries: Vec<(Option<&str>, Cow<str>)> = Vec::new();
    match &data {
        Data::Null => return Err(NO_VALUE.into()),
        Data::Scalar(text) => entries.push((None, Cow::Borrowed(text))),
        Data::List(items) => {
            for item in items {
                entries.push((None, Data::text(item)?));
            }
        }
        Data::Map(members) => {
            for (key, member) in members {
                match Data::parse(member)? {
                    Data::List(items) if style == Style::FormExploded => {
                        for item in items {
                            entries.push((Some(key), Data::text(item)?));
                        }
                    }
                    _ => entries.push((Some(key), Data::text(member)?)),
                }
            }
        }
    }

    let mut out = String::with_capacity(name.len() + json.len());
    for (index, (key, value)) in entries.iter().enumerate() {
        out.push_str(if index == 0 {
            punctuation.prefix
        } else {
            punctuation.separator
        });
        let label = match key {
            Some(key) if punctuation.exploded => Some(*key),
            _ => (punctuation.named && (punctuation.exploded || index == 0)).then_some(name),
        };
        if let Some(label) = label {
            out.extend([&escape.key(label), "="]);
        }
        if let (Some(key), false) = (key, punctuation.exploded) {
            out.extend([&escape.key(key), punctuation.separator]);
        }
        let value = escape.apply(value);
        // These two separators are written escaped, so escaping cannot tell an item's own from them.
        if punctuation.separator.starts_with('%')
            && value.contains(punctuation.separator)
            && !matches!(data, Data::Scalar(_))
        {
            return Err(
                "has an item that holds the separator, so the server would split it".into(),
            );
        }
        out.push_str(&value);
    }
    Ok(out)
}

/// OpenAPI defines one level only. Deeper ones follow the convention of Rack and PHP.
fn deep_object(out: &mut String, key: &str, escape: Escape, json: &str) -> Result<(), String> {
    match Data::parse(json)? {
        Data::Null => return Err(NO_VALUE.into()),
        Data::Scalar(text) => {
            append(
                out,
                "&",
                &format!("{}={}", escape.key(key), escape.apply(&text)),
            );
        }
        Data::List(items) => {
            for (index, item) in items.into_iter().enumerate() {
                let key = if item.starts_with(['[', '{']) {
                    format!("{key}[{index}]")
                } else {
                    format!("{key}[]")
                };
                deep_object(out, &key, escape, item)?;
            }
        }
        Data::Map(members) => {
            for (member, value) in members {
                deep_object(out, &format!("{key}[{member}]"), escape, value)?;
            }
        }
    }
    Ok(())
}

/// Replaces each `{name}` in `path`, refusing a value that would name another route.
pub(super) fn fill_path(
    path: &mut String,
    name: &str,
    style: Style,
    json: &str,
) -> Result<(), String> {
    let text = expand(name, style, Escape::All, json)?;
    if matches!(json, r#""""# | r#"".""# | r#""..""#) || matches!(&*text, "" | "." | "..") {
        return Err("a path value cannot be empty, `.` or `..`".into());
    }
    // The value's own braces are percent-encoded, so it cannot stand in for another placeholder.
    *path = path.replace(&["{", name, "}"].concat(), &text);
    Ok(())
}

/// Adds `piece` to a list of pieces, unless it is empty.
pub(super) fn append(list: &mut String, separator: &str, piece: &str) {
    if !list.is_empty() && !piece.is_empty() {
        list.push_str(separator);
    }
    list.push_str(piece);
}

#[cfg(test)]
mod tests {
    use super::{Style::*, *};

    const VALUES: [&str; 3] = [r#""x""#, r#"["x","y"]"#, r#"{"b":1,"a":2}"#];

    #[test]
    fn each_style_writes_scalars_lists_and_maps() {
        for (style, want) in [
            (Simple, ["x", "x,y", "b,1,a,2"]),
            (SimpleExploded, ["x", "x,y", "b=1,a=2"]),
            (Label, [".x", ".x,y", ".b,1,a,2"]),
            (LabelExploded, [".x", ".x.y", ".b=1.a=2"]),
            (Matrix, [";p=x", ";p=x,y", ";p=b,1,a,2"]),
            (MatrixExploded, [";p=x", ";p=x;p=y", ";b=1;a=2"]),
            (Form, ["p=x", "p=x,y", "p=b,1,a,2"]),
            (FormExploded, ["p=x", "p=x&p=y", "b=1&a=2"]),
            (SpaceDelimited, ["p=x", "p=x%20y", "p=b%201%20a%202"]),
            (PipeDelimited, ["p=x", "p=x%7Cy", "p=b%7C1%7Ca%7C2"]),
            (
                DeepObject,
                ["p=x", "p%5B%5D=x&p%5B%5D=y", "p%5Bb%5D=1&p%5Ba%5D=2"],
            ),
        ] {
            let got = VALUES.map(|json| expand("p", style, Escape::All, json).unwrap());
            assert_eq!(got, want, "{style:?}");
        }
    }

    #[test]
    fn values_stay_values() {
        let json = r#""a&b=c#d/e?f+g;h%41%zz'\"é""#;
        for (escape, want) in [
            (
                Escape::All,
                "p=a%26b%3Dc%23d%2Fe%3Ff%2Bg%3Bh%2541%25zz%27%22%C3%A9",
            ),
            (
                Escape::KeepReserved,
                "p=a%26b%3Dc%23d/e?f%2Bg;h%41%25zz%27%22%C3%A9",
            ),
            (Escape::Cookie, "p=a&b=c#d/e?f+g%3Bh%2541%25zz'%22%C3%A9"),
        ] {
            assert_eq!(expand("p", Form, escape, json).unwrap(), want);
        }
    }

    #[test]
    fn edge_values() {
        for (case, json, want) in [
            (
                "every digit",
                "0.10000000000000000000000001",
                Ok("p=0.10000000000000000000000001"),
            ),
            ("empty string", r#""""#, Ok("p=")),
            ("empty list", "[]", Ok("")),
            ("null member", r#"{"a":null,"b":[1,2]}"#, Ok("b=1&b=2")),
            ("nested object", r#"[{"a":1}]"#, Ok("p=%7B%22a%22%3A1%7D")),
            ("NaN", "null", Err(NO_VALUE)),
            ("NaN in a list", "[1,null]", Err(NO_VALUE)),
        ] {
            let got = expand("p", FormExploded, Escape::All, json);
            assert_eq!(got.as_deref().map_err(String::as_str), want, "{case}");
        }
    }

    #[test]
    fn a_path_value_cannot_change_the_route() {
        for json in [
            r#""""#,
            r#"".""#,
            r#""..""#,
            "[]",
            r#"[""]"#,
            r#"[".."]"#,
            "null",
        ] {
            assert!(
                fill_path(&mut "/a/{p}".into(), "p", Simple, json).is_err(),
                "{json}"
            );
        }
        let mut path = "/{p}/{q}/{p}".to_owned();
        fill_path(&mut path, "p", Simple, r#""../{q}""#).unwrap();
        fill_path(&mut path, "q", Simple, "7").unwrap();
        assert_eq!(path, "/..%2F%7Bq%7D/7/..%2F%7Bq%7D");
    }
}
