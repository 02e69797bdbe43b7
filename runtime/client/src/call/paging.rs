//! Where a page has its items, and what leads to the next one.

use std::{cell::OnceCell, collections::HashMap};

use reqwest::Url;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{
    Call, Reply, Undecodable,
    data::Data,
    reply::{decode, utf8},
};
use crate::message::FINAL_URL;

/// How an operation gives its pages.
#[derive(Clone, Copy, Debug)]
pub struct Paging {
    /// The members that lead from the reply to its list.
    pub items: &'static [&'static str],
    /// Whether the document lets a page leave its list out. Otherwise such a reply is an error, and not the end.
    pub is_optional: bool,
    /// What leads to the next page.
    pub next: Next,
}

/// What leads to the next page. The first string of each is a query parameter.
#[derive(Clone, Copy, Debug)]
pub enum Next {
    /// A cursor in this header.
    Header(&'static str, &'static str),
    /// A cursor that these members of the reply lead to. `-` is the last item of a list.
    Member(&'static str, &'static [&'static str]),
    /// A page number, which starts at this.
    Page(&'static str, u64),
    /// The number of items so far.
    Offset(&'static str),
    /// The URL that a `link` header calls `next`.
    Link,
}

impl Paging {
    /// The items of a page, and their JSON. A list that is null is empty.
    pub(super) fn items<'a, T: DeserializeOwned>(
        &self,
        page: &Page<'a>,
    ) -> Result<(Vec<T>, &'a str), Undecodable> {
        let reply = page.reply;
        if self.items.is_empty() {
            return Ok((
                super::json(reply)?,
                str::from_utf8(&reply.body).unwrap_or_default(),
            ));
        }
        let json = match page.member(self.items)? {
            None if !self.is_optional => return Err(Undecodable("the page has no list".into())),
            None | Some("null") => "[]",
            Some(json) => json,
        };
        Ok((decode(json)?, json))
    }
}

impl Next {
    pub(super) fn parameter(self) -> Option<&'static str> {
        match self {
            Self::Header(name, _)
            | Self::Member(name, _)
            | Self::Page(name, _)
            | Self::Offset(name) => Some(name),
            Self::Link => None,
        }
    }

    /// The cursor, number or URL of the page after `page`, which `call` gave with `count` items.
    pub(super) fn after(
        self,
        call: &Call,
        page: &Page<'_>,
        count: usize,
    ) -> Result<Option<String>, Undecodable> {
        let reply = page.reply;
        let advanced = |name, first: u64, step: usize| {
            let given = call.query_text(name).and_then(|text| text.split_once('='));
            let number = given.map_or(Ok(first), |(_, number)| number.parse());
            let number = number.map_err(|_| {
                Undecodable(format!(
                    "`{name}` is not a whole number, so no page follows it"
                ))
            })?;
            Ok((count > 0).then(|| number.saturating_add(step as u64).to_string()))
        };
        let text = |value: &reqwest::header::HeaderValue| {
            String::from_utf8_lossy(value.as_bytes()).trim().to_owned()
        };
        let next = match self {
            Self::Header(_, header) => reply.headers.get(header).map(text),
            Self::Member(_, path) => (page
                .member(path)?
                .filter(|json| *json != "null")
                .map(Data::text)
                .transpose()
                .map_err(Undecodable)?)
            .map(String::from),
            Self::Page(name, first) => advanced(name, first, 1)?,
            Self::Offset(name) => advanced(name, 0, count)?,
            Self::Link => {
                let link =
                    (reply.headers.get_all("link").iter()).find_map(|it| next_link(&text(it)));
                let from = reply.header(FINAL_URL).and_then(|url| Url::parse(url).ok());
                let whole = from
                    .zip(link.as_ref())
                    .and_then(|(from, link)| from.join(link).ok());
                whole.map(String::from).or(link)
            }
        };
        Ok(next.filter(|next| !next.is_empty()))
    }
}

type Members<'a> = HashMap<String, &'a RawValue>;

/// A reply whose list and cursor are looked for. Its top level is read once for both.
pub(super) struct Page<'a> {
    reply: &'a Reply,
    top: OnceCell<Option<Members<'a>>>,
}

impl<'a> Page<'a> {
    pub fn new(reply: &'a Reply) -> Self {
        Self {
            reply,
            top: OnceCell::new(),
        }
    }

    /// The JSON that `path` leads to, unless it is absent or something on the way is null.
    fn member(&self, path: &[&str]) -> Result<Option<&'a str>, Undecodable> {
        let body = utf8(self.reply)?;
        let members = |json: &'a str| serde_json::from_str::<Members<'a>>(json).ok();
        let mut found = None;
        for &name in path {
            let get = |members: &Members<'a>| members.get(name).copied();
            let inner = match (found, name) {
                (Some("null"), _) => return Ok(None),
                (_, "-") => (serde_json::from_str::<Vec<&RawValue>>(found.unwrap_or(body)).ok())
                    .map(|mut all| all.pop()),
                (None, _) => self.top.get_or_init(|| members(body)).as_ref().map(get),
                (Some(json), _) => members(json).as_ref().map(get),
            };
            let unfit = || Undecodable(format!("it is not JSON that could hold `{name}`"));
            let Some(inner) = inner.ok_or_else(unfit)? else {
                return Ok(None);
            };
            found = Some(inner.get());
        }
        Ok(found)
    }
}

/// The target of the link whose relations include `next` (RFC 8288).
fn next_link(mut links: &str) -> Option<String> {
    loop {
        let (target, rest) = links.split_once('<')?.1.split_once('>')?;
        let unquoted = |separator| {
            let mut is_quoted = false;
            move |c| {
                is_quoted ^= c == '"';
                c == separator && !is_quoted
            }
        };
        let (parameters, others) = rest.split_once(unquoted(',')).unwrap_or((rest, ""));
        let mut pairs = parameters
            .split(unquoted(';'))
            .filter_map(|pair| pair.split_once('='));
        let (_, relations) = pairs
            .find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))
            .unwrap_or_default();
        if relations
            .split(['"', ' '])
            .any(|it| it.eq_ignore_ascii_case("next"))
        {
            return Some(target.to_owned());
        }
        links = others;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_next_link_is_found_among_others() {
        for (links, want) in [
            (
                r#"<a>; rel="prev", <b?x=1,2;3>; rel="next""#,
                Some("b?x=1,2;3"),
            ),
            (
                r#"<a>; title="x, <c>; rel=next"; rel=last, <b>;REL=next"#,
                Some("b"),
            ),
            (r#"<a>; rel="last next""#, Some("a")),
            (r#"<a>; rel="next-archive", <b>"#, None),
        ] {
            assert_eq!(super::next_link(links).as_deref(), want, "{links}");
        }
    }
}
