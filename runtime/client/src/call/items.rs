//! Walks the pages of an operation.

use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::stream::{FusedStream, Stream};
use serde::de::DeserializeOwned;

use super::{Call, Next, Paging, Reply, Style, Undecodable, paging::Page};
use crate::{BoxFuture, Error};

type Read<T> = for<'a> fn(&Paging, &Page<'a>) -> Result<(Vec<T>, &'a str), Undecodable>;

/// The items of every page of an operation, as a `Stream`.
///
/// A page is requested, signed and charged only when the one before it has been used up. The walk ends when a reply
/// leads to no other, and after an error. A cursor, a link or a numbered page that comes a second time is an error.
#[must_use = "no page is requested until an item is awaited"]
pub struct Items<T> {
    /// The call for the page after `page`, if there is one.
    next_page: Option<Call>,
    pending: Option<(Call, BoxFuture<Result<Reply, Error>>)>,
    page: std::vec::IntoIter<T>,
    /// Hashes of the cursors so far, or of the numbered pages.
    seen: HashSet<u64>,
    hasher: RandomState,
    cursor: Option<String>,
    paging: Paging,
    read: Read<T>,
}

impl Call {
    /// Walks this page and all that follow.
    pub fn items<T: DeserializeOwned>(mut self, paging: Paging) -> Items<T> {
        // The server's default may be another page than the one that is counted from.
        if let Next::Page(name, first) = paging.next
            && self.query_text(name).is_none()
        {
            self = self.query(name, Style::Form, &first);
        }
        let hasher = RandomState::new();
        let given = paging
            .next
            .parameter()
            .and_then(|name| self.query_text(name));
        Items {
            seen: given
                .map(|text| hasher.hash_one(text))
                .into_iter()
                .collect(),
            hasher,
            next_page: Some(self),
            pending: None,
            page: Vec::new().into_iter(),
            cursor: None,
            paging,
            read: Paging::items,
        }
    }
}

impl<T> Items<T> {
    /// The next item, or `None` at the end. Dropping this future loses no item and repeats no page.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        std::future::poll_fn(|cx| self.poll_item(cx)).await
    }

    /// The cursor, number or link that the latest page led to. After an error, a new call can resume from a cursor or a
    /// number.
    pub fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref()
    }

    fn poll_item(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<T, Error>>> {
        loop {
            if let Some(item) = self.page.next() {
                return Poll::Ready(Some(Ok(item)));
            }
            if let Some(call) = self.next_page.take() {
                self.pending = Some((call.clone(), call.execute()));
            }
            let Some((_, pending)) = &mut self.pending else {
                return Poll::Ready(None);
            };
            let reply = ready!(pending.as_mut().poll(cx));
            if let Some((call, _)) = self.pending.take() {
                let (operation, reply) = (call.operation(), reply?);
                self.turn(call, &reply)
                    .map_err(|why| Error::decode(operation, reply, why))?;
            }
        }
    }

    /// Takes in the page that `call` gave. One that leads back may be an earlier one again, so it is not used.
    fn turn(&mut self, mut call: Call, reply: &Reply) -> Result<(), Undecodable> {
        let page = Page::new(reply);
        let (items, json) = (self.read)(&self.paging, &page)?;
        let next = self.paging.next;
        let cursor = next.after(&call, &page, items.len())?;
        if let Some(cursor) = &cursor {
            match next.parameter() {
                Some(name) => call = call.query(name, Style::Form, cursor),
                None => call.request.location = Some(cursor.clone()),
            }
            let (what, mark) = match next {
                Next::Page(..) | Next::Offset(_) => ("page", json),
                Next::Link => ("link", &**cursor),
                Next::Header(name, _) | Next::Member(name, _) => {
                    ("cursor", call.query_text(name).unwrap_or_default())
                }
            };
            if !self.seen.insert(self.hasher.hash_one(mark)) {
                return Err(Undecodable(format!(
                    "the server repeated a {what}, so the rest of the pages cannot be reached"
                )));
            }
            self.next_page = Some(call);
        }
        (self.cursor, self.page) = (cursor, items.into_iter());
        Ok(())
    }
}

// Items are moved out whole and never pinned.
impl<T> Unpin for Items<T> {}

impl<T> Stream for Items<T> {
    type Item = Result<T, Error>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.get_mut().poll_item(cx)
    }
}

impl<T> FusedStream for Items<T> {
    fn is_terminated(&self) -> bool {
        self.page.len() == 0 && self.next_page.is_none() && self.pending.is_none()
    }
}

impl<T> fmt::Debug for Items<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items")
            .field("buffered", &self.page.len())
            .finish_non_exhaustive()
    }
}
