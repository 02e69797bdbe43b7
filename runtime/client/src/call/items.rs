//! Cursor pagination.

use std::collections::HashSet;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::stream::{FusedStream, Stream};

use super::{Call, Pending, Reply, Style, Undecodable};
use crate::{Error, ErrorKind, Outcome, Response};

/// The items of every page of a cursor operation, as a `Stream`.
///
/// A page is requested, signed and charged only when the one before it has been used up. The walk
/// ends when a reply has no cursor, and after an error. A cursor that comes a second time is an error.
#[must_use = "no page is requested until an item is awaited"]
pub struct Items<T> {
    /// The call for the page after `page`, if there is one.
    next_page: Option<Call>,
    pending: Option<(Call, Pending<Vec<T>>)>,
    page: std::vec::IntoIter<T>,
    seen: HashSet<String>,
    cursor: Option<String>,
    parameter: &'static str,
    header: &'static str,
    decode: fn(&Reply) -> Result<Vec<T>, Undecodable>,
}

impl<T> Items<T> {
    pub(super) fn new(
        call: Call,
        parameter: &'static str,
        header: &'static str,
        decode: fn(&Reply) -> Result<Vec<T>, Undecodable>,
    ) -> Self {
        Self {
            seen: call
                .query_text(parameter)
                .map(str::to_owned)
                .into_iter()
                .collect(),
            next_page: Some(call),
            pending: None,
            page: Vec::new().into_iter(),
            cursor: None,
            parameter,
            header,
            decode,
        }
    }

    /// The next item, or `None` at the end. Dropping this future loses no item and repeats no page.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        std::future::poll_fn(|cx| self.poll_item(cx)).await
    }

    /// The cursor that the latest page gave. After an error, a new call can resume from it.
    pub fn cursor(&self) -> Option<&str> {
        self.cursor.as_deref()
    }

    fn poll_item(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<T, Error>>> {
        loop {
            if let Some(item) = self.page.next() {
                return Poll::Ready(Some(Ok(item)));
            }
            if let Some(call) = self.next_page.take() {
                self.pending = Some((call.clone(), call.send(self.decode)));
            }
            let Some((_, pending)) = &mut self.pending else {
                return Poll::Ready(None);
            };
            let response = ready!(pending.poll_response(cx));
            if let Some((call, _)) = self.pending.take() {
                let response = response?;
                self.next_page = self.follow(call, &response)?;
                self.page = response.body.into_iter();
            }
        }
    }

    /// The call for the page after `response`. A page that leads back may be an earlier one again, so it is not used.
    fn follow(&mut self, call: Call, response: &Response<Vec<T>>) -> Result<Option<Call>, Error> {
        let cursor = (response.headers.get(self.header))
            .map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned())
            .filter(|cursor| !cursor.is_empty());
        let next = (cursor.as_ref()).map(|cursor| call.query(self.parameter, Style::Form, cursor));
        if let Some(next) = &next
            && let Some(text) = next.query_text(self.parameter)
            && !self.seen.insert(text.to_owned())
        {
            let why = "the server repeated a cursor, so the rest of the pages cannot be reached";
            let error = Error::new(ErrorKind::Decode, why).with_outcome(Outcome::Accepted);
            return Err(error.during(next.operation()));
        }
        self.cursor = cursor;
        Ok(next)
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
            .field("cursor", &self.cursor)
            .finish_non_exhaustive()
    }
}
