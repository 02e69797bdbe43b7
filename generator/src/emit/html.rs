//! Turns the HTML in a description into the Markdown that means the same.
//!
//! Angle brackets are as often a type or a placeholder, as in `List<Level>` and `/books/<code>`. So a
//! tag counts only if HTML has it and, where it needs an end tag, the description has that too.

use std::collections::HashSet;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// How many lists, or how many styles, are open at most. Any more are left out.
const MAX_OPEN: usize = 8;

/// The longest tag, which bounds the search for its end.
const MAX_TAG_BYTES: usize = 1024;

/// `text` with its HTML rewritten.
pub(super) fn to_markdown(text: &str) -> String {
    if !text.contains('<') {
        return text.to_owned();
    }
    let ends = text
        .match_indices("</")
        .filter_map(|(at, _)| Element::parse(&text[at..]));
    let mut writer = Writer {
        text,
        ended: ends.map(|element| element.name).collect(),
        ..Writer::default()
    };
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Table(_)) => writer.in_cell = true,
            Event::End(TagEnd::Table) => writer.in_cell = false,
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                writer.copy_to(range.start);
                writer.html(range.end);
            }
            _ => {}
        }
    }
    writer.copy_to(text.len());
    writer.output
}

/// At least `least` backticks, and more than any run of them in `code`.
pub(super) fn fence(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A start or end tag.
struct Element<'a> {
    /// In lower case.
    name: String,
    is_end: bool,
    /// All of it, with its brackets.
    text: &'a str,
}

impl<'a> Element<'a> {
    /// The tag that `text` starts with.
    fn parse(text: &'a str) -> Option<Self> {
        let mut brackets = text.bytes().take(MAX_TAG_BYTES).skip(1);
        let end = 1 + brackets.position(|byte| byte == b'>' || byte == b'<')?;
        let inside = text[..=end].strip_prefix('<')?.strip_suffix('>')?;
        let name = inside
            .trim_start_matches('/')
            .split([' ', '\n', '/'])
            .next()?;
        Some(Self {
            name: name.to_ascii_lowercase(),
            is_end: inside.starts_with('/'),
            text: &text[..=end],
        })
    }

    fn address(&self) -> Option<&'a str> {
        let (_, value) = self.text.split_once("href=")?;
        let value = value.trim_start_matches(['"', '\'']);
        value.split(['"', '\'', ' ', '\n', '>']).next()
    }
}

#[derive(Default)]
struct Writer<'a> {
    text: &'a str,
    /// How much of `text` is done.
    position: usize,
    output: String,
    /// The elements that have an end tag somewhere.
    ended: HashSet<String>,
    /// The open styles and links: where each starts in the output, and its marks.
    styles: Vec<(usize, &'static str, String)>,
    /// The marker of each open list.
    lists: Vec<&'static str>,
    in_cell: bool,
    /// How many cells the open table has had, until its first row ends.
    head_cells: Option<usize>,
}

impl Writer<'_> {
    fn copy_to(&mut self, end: usize) {
        self.output += self.text.get(self.position..end).unwrap_or_default();
        self.position = self.position.max(end);
    }

    /// Rewrites the HTML that runs up to `end`.
    fn html(&mut self, end: usize) {
        let text = self.text;
        while let Some(c) = text
            .get(self.position..end)
            .and_then(|rest| rest.chars().next())
        {
            let rest = &text[self.position..];
            if let Some(comment) = rest.strip_prefix("<!--") {
                let after = comment.split_once("-->").map_or("", |(_, after)| after);
                self.position = text.len() - after.len();
            } else if let Some(element) = (c == '<').then(|| Element::parse(rest)).flatten() {
                self.position += element.text.len();
                if !self.element(&element) {
                    self.output.extend(["\\", element.text]);
                }
            } else {
                self.position += c.len_utf8();
                match c {
                    '\n' if self.position == end || !self.is_inside_item() => self.new_line(),
                    ' ' | '\n' => self.space(),
                    _ => self.output.push(c),
                }
            }
        }
    }

    /// Writes what `element` means, unless it is not HTML.
    fn element(&mut self, element: &Element<'_>) -> bool {
        let (name, is_end) = (element.name.as_str(), element.is_end);
        let is_paired = self.ended.contains(name);
        match name {
            "br" | "hr" | "p" if self.is_inside_item() => self.space(),
            "br" => self.output.push('\n'),
            "hr" | "p" if is_paired || element.text != "<P>" => self.block(""),
            "li" if is_end => {}
            "li" if self.in_cell => self.space(),
            "li" => self.item(),
            "img" | "wbr" => {}
            _ if !is_paired => return false,
            "code" | "kbd" | "pre" | "samp" | "tt" if !is_end => return self.code(name),
            "a" | "b" | "em" | "i" | "strong" if is_end => self.end_style(),
            "a" => match element.address() {
                Some(address) => self.style("[", format!("](<{address}>)")),
                None => self.style("", String::new()),
            },
            "b" | "strong" => self.style("**", "**".to_owned()),
            "em" | "i" => self.style("*", "*".to_owned()),
            "ol" | "ul" if is_end => {
                self.lists.pop();
                self.block("");
            }
            "ol" => self.lists.push("1. "),
            "ul" => self.lists.push("- "),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if !is_end => self.block("# "),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "blockquote" | "dd" | "details" | "div"
            | "dl" | "dt" | "section" | "summary" => self.block(""),
            "table" | "td" | "th" | "tr" => self.table(name, is_end),
            "abbr" | "caption" | "center" | "cite" | "font" | "small" | "span" | "sub" | "sup"
            | "tbody" | "tfoot" | "thead" | "u" | "var" => {}
            _ => return false,
        }
        true
    }

    fn is_inside_item(&self) -> bool {
        self.in_cell || !self.lists.is_empty()
    }

    /// At the start of a line, spaces would make code of the text.
    fn space(&mut self) {
        if !self.output.is_empty() && !self.output.ends_with([' ', '\n']) {
            self.output.push(' ');
        }
    }

    fn new_line(&mut self) {
        if !self.output.ends_with('\n') {
            self.output.push('\n');
        }
    }

    fn block(&mut self, start: &str) {
        if self.is_inside_item() {
            return self.space();
        }
        self.styles.clear();
        self.output.extend(["\n\n", start]);
    }

    fn item(&mut self) {
        let (marker, around) = self.lists.split_last().unwrap_or((&"- ", &[]));
        let indent: usize = around
            .iter()
            .take(MAX_OPEN)
            .map(|marker| marker.len())
            .sum();
        self.styles.clear();
        self.output.extend(["\n", &" ".repeat(indent), marker]);
    }

    fn table(&mut self, name: &str, is_end: bool) {
        match (name, is_end) {
            ("table", _) => {
                self.in_cell = false;
                self.block("");
                (self.in_cell, self.head_cells) = (!is_end, Some(0));
            }
            ("tr", false) => self.output += "\n|",
            ("tr", true) => {
                if let Some(cells) = self.head_cells.take() {
                    self.output.extend(["\n|", &"-|".repeat(cells)]);
                }
            }
            (_, false) => self.head_cells = self.head_cells.map(|cells| cells + 1),
            (_, true) => self.output += " |",
        }
    }

    fn style(&mut self, start: &'static str, end: String) {
        if self.styles.len() < MAX_OPEN {
            self.styles.push((self.output.len(), start, end));
        }
    }

    /// Markdown's marks must touch the words that they are around.
    fn end_style(&mut self) {
        let Some((at, start, end)) = self.styles.pop() else {
            return;
        };
        let inside = self.output.split_off(at);
        match inside.trim() {
            "" => self.output += &inside,
            words => {
                let (before, after) = inside.split_at(inside.len() - inside.trim_start().len());
                self.output
                    .extend([before, start, words, &end, &after[words.len()..]]);
            }
        }
    }

    /// Writes all up to the end tag of `name` as code, if there is one.
    fn code(&mut self, name: &str) -> bool {
        let rest = &self.text[self.position..];
        let mut ends = rest
            .match_indices("</")
            .filter_map(|(at, _)| Some((at, Element::parse(&rest[at..])?)));
        let Some((length, end)) = ends.find(|(_, end)| end.name == name) else {
            self.ended.remove(name);
            return false;
        };
        self.position += length + end.text.len();
        let mut code = String::new();
        for piece in rest[..length].split_inclusive('>') {
            let tag = piece.rfind('<').and_then(|at| Element::parse(&piece[at..]));
            let tag = tag.filter(|tag| self.ended.contains(&tag.name));
            code += &piece[..piece.len() - tag.map_or(0, |tag| tag.text.len())];
        }
        let entities = [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&quot;", "\""),
            ("&#39;", "'"),
            ("&nbsp;", " "),
            ("&amp;", "&"),
        ];
        let code = entities
            .iter()
            .fold(code, |code, (entity, text)| code.replace(entity, text));
        if name == "pre" && !self.is_inside_item() {
            let fence = fence(&code, 3);
            self.block(&format!("{fence}\n{}\n{fence}\n", code.trim_matches('\n')));
        } else if !code.trim().is_empty() {
            let fence = fence(&code, 1);
            self.output
                .extend([&fence, " ", &code.replace('\n', " "), " ", &fence]);
        }
        true
    }
}
