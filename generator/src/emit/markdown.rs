//! Rewrites a description as a doc comment that rustdoc and clippy have nothing to say about.
//!
//! The Markdown is parsed and written again in one plain form. Code is always fenced as text, so it
//! never runs as a test; HTML becomes Markdown, and other brackets stay text; and only links to the web stay links.

use std::borrow::Cow;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream};

use super::html::{self, fence};

/// How deeply lists and quotations may nest. Every line repeats the indent of those around it.
const MAX_NESTING: usize = 16;

/// How many times longer than a description its rewriting may be, plus [`SPARE_BYTES`].
const MAX_GROWTH: usize = 8;
const SPARE_BYTES: usize = 256;

/// The lines of the comment for `markdown`.
pub(super) fn lines(markdown: &str) -> Vec<String> {
    let markdown = clean(markdown);
    let rewrite = || {
        let limit = MAX_GROWTH * markdown.len() + SPARE_BYTES;
        let markdown = html::to_markdown(shallow(&markdown)?);
        let mut writer = Writer::default();
        for event in
            TextMergeStream::new(Parser::new_ext(shallow(&markdown)?, Options::ENABLE_TABLES))
        {
            match event {
                // An entity such as `&#x202e;` brings back what was just taken out.
                Event::Text(text) if writer.code.is_none() => {
                    writer.text(&clean(&text).replace('\n', " "))
                }
                event => writer.event(event),
            }
            if writer.indents.len() > MAX_NESTING || writer.bytes + writer.line.len() > limit {
                return None;
            }
        }
        writer.end_line();
        Some(writer.lines)
    };
    rewrite().unwrap_or_else(|| {
        let mut writer = Writer::default();
        writer.code_block(&markdown);
        writer.lines
    })
}

/// `text` with plain line ends and spaces, and nothing that cannot be seen.
fn clean(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')) {
        return text.into();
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
    let text = text.replace("\r\n", "\n").replace('\t', "    ");
    text.chars().filter_map(visible).collect()
}

/// `markdown`, unless one of its lines opens too many lists and quotations to parse quickly.
fn shallow(markdown: &str) -> Option<&str> {
    let is_shallow = |line: &str| {
        let text = line.trim_start_matches(|c: char| c.is_ascii_digit() || " >-+*.)".contains(c));
        let start = &line[..line.len() - text.len()];
        let markers = [">", "- ", "+ ", "* ", ". ", ") "]
            .iter()
            .map(|marker| start.matches(marker).count());
        start.len() <= MAX_NESTING || markers.sum::<usize>() <= MAX_NESTING
    };
    markdown.lines().all(is_shallow).then_some(markdown)
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    /// The length of all of those.
    bytes: usize,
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
    /// Whether one of those is kept.
    in_link: bool,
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
            Event::Html(html) | Event::InlineHtml(html) => self.text(&html.replace('\n', " ")),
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
                    && !self.in_link;
                if is_kept {
                    self.line.push('[');
                    self.in_link = true;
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
                    self.in_link = false;
                }
            }
            TagEnd::CodeBlock => {
                let code = self.code.take().unwrap_or_default();
                self.code_block(&code);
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

    fn code_block(&mut self, code: &str) {
        let fence = fence(code, 3);
        self.push(&format!("{fence}text"));
        code.lines().for_each(|line| self.push(line.trim_end()));
        self.push(&fence);
        self.end_block();
    }

    /// Writes `text` so that it means nothing but itself, with any web address as a link.
    fn text(&mut self, mut text: &str) {
        if self.line.is_empty() {
            text = text.trim_start();
        }
        let mut previous = ' ';
        while let Some(c) = text.chars().next() {
            if c == 'h'
                && !self.in_link
                && let Some(address) = web_address(text)
            {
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
                '.' | ')' => {
                    next == ' ' && self.line.bytes().rev().all(|byte| byte.is_ascii_digit())
                }
                _ => false,
            };
            if is_special {
                self.line.push('\\');
            }
            self.line.push(c);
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
        self.bytes += width + text.len();
        self.lines
            .push(format!("{markers:>width$}{text}").trim_end().to_owned());
    }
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
            (
                "<p>Counts the <code>hives</code>.</p>",
                "Counts the `hives`.",
            ),
            (
                "<P>One &amp; two</P>\n    <p>Three<br/>four</p><!-- no -->",
                "One & two\n\nThree\nfour",
            ),
            ("Is <b>bold: </b>or <em>not</em>", "Is **bold:** or *not*"),
            ("<code>a&lt;b&gt;_*c*</code> `<p>`", "`a<b>_*c*` `<p>`"),
            (
                "<a href=\"https://example.com/?a&amp;b\">web</a> <a href='javascript:x'>other</a>",
                "[web](https://example.com/?a&b) other",
            ),
            (
                "<ul>\n <li>a<ol><li><p>b</p></li></ol></li>\n <li>c</li>\n</ul>End",
                "- a\n\n  1. b\n\n- c\n\nEnd",
            ),
            (
                "<pre><code>rm -r\n  /x</code></pre>",
                "```text\nrm -r\n  /x\n```",
            ),
            (
                "<table><tr><th>a</th><th>b</th></tr>\n<tr><td>1<br>2</td><td>3</td></tr></table>",
                "| a | b |\n|---|---|\n| 1 2 | 3 |",
            ),
            ("| a |\n|-|\n| 1<br>2 |", "| a |\n|---|\n| 1 2 |"),
            ("GET /<code> of Map<B>", r"GET /\<code> of Map\<B>"),
            ("<script>x</script>", r"\<script>x\</script>"),
        ] {
            assert_eq!(lines(markdown).join("\n"), want, "{markdown:?}");
        }
    }

    #[test]
    fn what_would_grow_with_its_square_is_shown_as_it_was_written() {
        let many = 20_000;
        for markdown in [
            format!("{}a{}", "- ".repeat(many), "\nb".repeat(many)),
            format!("{}a{}", "> 1. ".repeat(many), "\nb".repeat(many)),
            format!(
                "{}|\n{}|{}",
                "|a".repeat(500),
                "|-".repeat(500),
                "\n|b".repeat(500)
            ),
            format!(
                "[a]: https://example.com/{}\n\n{}",
                "x".repeat(2000),
                "[a] ".repeat(100)
            ),
        ] {
            assert_eq!(
                lines(&markdown).join("\n"),
                format!("```text\n{}\n```", markdown.trim_end())
            );
        }
    }
}
