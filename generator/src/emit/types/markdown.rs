//! Rewrites a description as a doc comment that rustdoc and clippy have nothing to say about.
//!
//! The Markdown is parsed and written again in one plain form. Code is always fenced as text, so it
//! never runs as a test; HTML and brackets stay text; and only links to the web stay links.

use proc_macro2::TokenStream;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream};
use quote::quote;

/// The `#[doc]` attributes for `markdown`.
pub fn docs(markdown: &str) -> TokenStream {
    let lines = lines(markdown).into_iter().map(|line| {
        if line.is_empty() {
            line
        } else {
            format!(" {line}")
        }
    });
    quote! { #(#[doc = #lines])* }
}

fn lines(markdown: &str) -> Vec<String> {
    if markdown.is_empty() {
        return Vec::new();
    }
    let visible = |c: char| match c {
        '\n' => Some(c),
        '\r' => Some('\n'),
        // Zero-width and bidirectional marks, which can make code read as other than it is.
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => None,
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => Some(' '),
        _ => Some(c),
    };
    let clean = |text: &str| {
        text.replace("\r\n", "\n")
            .replace('\t', "    ")
            .chars()
            .filter_map(visible)
            .collect::<String>()
    };
    let (markdown, mut writer) = (clean(markdown), Writer::default());
    for event in TextMergeStream::new(Parser::new_ext(&markdown, Options::ENABLE_TABLES)) {
        match event {
            // An entity such as `&#x202e;` brings back what was just taken out.
            Event::Text(text) if writer.code.is_none() => {
                writer.text(&clean(&text).replace('\n', " "))
            }
            event => writer.event(event),
        }
    }
    writer.end_line();
    writer.lines
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    /// The text of the line being written.
    line: String,
    /// For each open list, the number of its next item if it has numbers.
    lists: Vec<Option<u64>>,
    /// For each open item, how far its content is indented.
    indents: Vec<usize>,
    /// The markers of the items that start on this line.
    markers: String,
    /// Whether a blank line must come before the next text.
    wants_gap: bool,
    /// The text of the open code block.
    code: Option<String>,
    /// For each open link, its address if it is kept.
    links: Vec<Option<String>>,
    columns: usize,
}

impl Writer {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) => self.code.get_or_insert_default().push_str(&text),
            Event::Code(code) => {
                let code = if self.columns > 0 {
                    code.replace('|', "\\|")
                } else {
                    code.into_string()
                };
                let (ticks, pad) = (fence(&code, 1), if code.contains('`') { " " } else { "" });
                let gap = if self.line.ends_with('`') { " " } else { "" };
                self.line.extend([gap, &ticks, pad, &code, pad, &ticks]);
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                let is_break = ["<br>", "<br/>", "<br />"].contains(&html.trim());
                self.text(&if is_break {
                    " ".to_owned()
                } else {
                    html.replace('\n', " ")
                });
            }
            Event::SoftBreak | Event::HardBreak if self.links.is_empty() => self.end_line(),
            Event::SoftBreak | Event::HardBreak => self.line.push(' '),
            _ => self.end_block(),
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => self.line.push('*'),
            Tag::Strong => self.line.push_str("**"),
            Tag::Link {
                dest_url,
                link_type,
                ..
            }
            | Tag::Image {
                dest_url,
                link_type,
                ..
            } => {
                let is_plain = dest_url
                    .bytes()
                    .all(|byte| byte.is_ascii_graphic() && !b"<>()\\|`".contains(&byte));
                let is_kept = web_address(&dest_url).is_some()
                    && is_plain
                    && link_type != LinkType::Autolink
                    && !self.in_link();
                if is_kept {
                    self.line.push('[');
                }
                self.links.push(is_kept.then(|| dest_url.into_string()));
            }
            Tag::CodeBlock(_) => {
                self.end_block();
                self.code = Some(String::new());
            }
            Tag::List(first) => {
                self.end_block();
                self.lists.push(first.map(|_| 1));
            }
            Tag::Item => {
                self.end_line();
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "- ".to_owned(),
                };
                self.indents.push(marker.len());
                self.markers += &marker;
            }
            Tag::Table(columns) => {
                self.end_block();
                self.columns = columns.len();
            }
            Tag::TableHead | Tag::TableRow => self.line.push('|'),
            Tag::TableCell => self.line.push(' '),
            Tag::Heading { .. } => {
                self.end_block();
                self.line.push_str("#### ");
            }
            _ => self.end_block(),
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis => self.line.push('*'),
            TagEnd::Strong => self.line.push_str("**"),
            TagEnd::Link | TagEnd::Image => {
                if let Some(address) = self.links.pop().flatten() {
                    self.line.extend(["](", &address, ")"]);
                }
            }
            TagEnd::CodeBlock => {
                let code = self.code.take().unwrap_or_default();
                let fence = fence(&code, 3);
                self.push(&format!("{fence}text"));
                code.lines().for_each(|line| self.push(line.trim_end()));
                self.push(&fence);
                self.end_block();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.end_block();
            }
            TagEnd::Item => {
                self.end_line();
                let width = self.indents.pop().unwrap_or_default();
                // An item with nothing in it is left out.
                self.markers
                    .truncate(self.markers.len().saturating_sub(width));
            }
            TagEnd::TableCell => self.line.push_str(" |"),
            TagEnd::TableRow => self.end_line(),
            TagEnd::TableHead => {
                self.end_line();
                self.push(&format!("|{}", "---|".repeat(self.columns)));
            }
            TagEnd::Table => {
                self.columns = 0;
                self.end_block();
            }
            _ => self.end_block(),
        }
    }

    fn in_link(&self) -> bool {
        self.links.iter().any(Option::is_some)
    }

    /// Writes `text` so that it means nothing but itself, with any web address as a link.
    fn text(&mut self, mut text: &str) {
        if self.line.is_empty() {
            text = text.trim_start();
        }
        let mut previous = ' ';
        while let Some(c) = text.chars().next() {
            if let Some(address) = web_address(text).filter(|_| !self.in_link()) {
                self.line.extend(["<", address, ">"]);
                text = &text[address.len()..];
                continue;
            }
            text = &text[c.len_utf8()..];
            let next = text.chars().next().unwrap_or(' ');
            let is_special = match c {
                '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' => true,
                '_' => !(previous.is_alphanumeric() && next.is_alphanumeric()),
                '&' => next != ' ',
                '!' => text.is_empty(),
                '#' | '-' | '+' | '>' | '=' | ':' => self.line.is_empty(),
                '.' | ')' => next == ' ' && self.line.bytes().all(|byte| byte.is_ascii_digit()),
                _ => false,
            };
            self.line
                .extend(is_special.then_some('\\').into_iter().chain([c]));
            previous = c;
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        if !line.trim().is_empty() {
            self.push(line.trim());
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.wants_gap = !self.lines.is_empty();
    }

    fn push(&mut self, text: &str) {
        if std::mem::take(&mut self.wants_gap) {
            self.lines.push(String::new());
        }
        let (width, markers) = (self.indents.iter().sum(), std::mem::take(&mut self.markers));
        self.lines
            .push(format!("{markers:>width$}{text}").trim_end().to_owned());
    }
}

/// At least `least` backticks, and more than any run of them in `code`.
fn fence(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// The web address that `text` starts with.
fn web_address(text: &str) -> Option<&str> {
    let rest = text
        .strip_prefix("https://")
        .or_else(|| text.strip_prefix("http://"))?;
    let length = rest
        .find(|c: char| c.is_whitespace() || "<>\"`|\\".contains(c))
        .unwrap_or(rest.len());
    let rest_of_address =
        rest[..length].trim_end_matches(['.', ',', ';', ':', ')', ']', '!', '?', '\'', '*']);
    (!rest_of_address.is_empty()).then(|| &text[..text.len() - rest.len() + rest_of_address.len()])
}

#[cfg(test)]
mod tests {
    use super::lines;

    #[test]
    fn nothing_in_a_description_is_run_or_resolved() {
        for (markdown, want) in [
            ("A List<Level>, see [Book]", r"A List\<Level>, see \[Book\]"),
            (
                "At https://example.com/a_b.",
                "At <https://example.com/a_b>.",
            ),
            (
                "[web](https://example.com) [local](#tag/x)",
                "[web](https://example.com) local",
            ),
            ("One\r\ntwo\rthree\u{202e}&#x202e;", "One\ntwo\nthree"),
            (
                "Run:\n\n    rm -r\n\n~~~rust\n```\n~~~",
                "Run:\n\n```text\nrm -r\n```\n\n````text\n```\n````",
            ),
            ("```\nnever closed", "```text\nnever closed\n```"),
            (
                "Kinds:\n* a\nlazy\n    * b\n\nEnd",
                "Kinds:\n\n- a\n  lazy\n\n  - b\n\nEnd",
            ),
            (
                "| a | b |\n|--|--|\n| `1` | 2 |",
                "| a | b |\n|---|---|\n| `1` | 2 |",
            ),
            (
                "Default `` \"a`\" ``, snake_case",
                "Default `` \"a`\" ``, snake_case",
            ),
            (" \n", ""),
        ] {
            assert_eq!(lines(markdown).join("\n"), want, "{markdown:?}");
        }
    }
}
