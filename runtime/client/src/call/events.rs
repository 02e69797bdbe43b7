//! Server-sent events and JSON lines, as typed values.

use std::{
    fmt, mem,
    num::NonZero,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_core::Stream;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::{BytesStream, Call, Undecodable, has_media_type, reply::decode};
use crate::{Bytes, Error, ErrorKind, Outcome, StatusCode};

const MAX_EVENT_BYTES: usize = 8 << 20;
const SSE: &str = "text/event-stream";
/// Many servers end a stream of JSON with this, which is not JSON.
const DONE: &str = "[DONE]";
/// What `application/json-seq` puts before each value.
const RECORD_SEPARATOR: u8 = 0x1e;

/// Expands to a call's `events` method.
#[doc(hidden)]
#[macro_export]
macro_rules! call_events {
    ($name:ident, $item:ty, $accept:literal, $data:ident) => {
        /// Sends the call, and gives each event of the reply as it arrives.
        #[inline]
        pub fn $name(self) -> $crate::call::Events<$item> {
            self.0.events($accept, $crate::call::EventData::$data)
        }
    };
}

/// What the document's schema describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventData {
    /// The JSON of a line, or in an event's `data`.
    Json,
    /// An event's `data`, as it is.
    Text,
    /// An object of the event's `event`, `data` and `id`.
    Whole,
}

/// The events of a reply as they arrive, as a `Stream`.
///
/// An event that does not decode is an error, and the next one can still be read. Any other error ends the stream.
#[must_use = "nothing is sent until an event is awaited"]
pub struct Events<T> {
    body: BytesStream,
    wants_sse: bool,
    data: EventData,
    decode: fn(&str) -> Result<T, Undecodable>,
    max_bytes: usize,
    /// Chosen by the reply's media type.
    framing: Option<Framing>,
    unread: Bytes,
    position: Position,
    /// Whether the body has ended, and whether this stream has.
    is_at_end: bool,
    is_over: bool,
    latest: Option<MessageEvent>,
}

/// Where the bytes so far stop, as server-sent events.
#[derive(Default)]
struct Position {
    last: u8,
    is_mid_line: bool,
    /// Whether a field has come since the last blank line.
    is_mid_event: bool,
}

impl Position {
    fn advance(&mut self, byte: u8) {
        let ends_line = matches!(byte, b'\n' | b'\r');
        if !self.is_mid_line && byte != b':' && (self.last, byte) != (b'\r', b'\n') {
            self.is_mid_event = !ends_line;
        }
        (self.last, self.is_mid_line) = (byte, !ends_line);
    }
}

enum Framing {
    Sse(SseDecoder),
    /// With the start of a line that earlier pieces hold.
    Lines(Vec<u8>),
}

impl Call {
    /// Sends the call when the first event is awaited, and asks for `accept`.
    pub fn events<T: DeserializeOwned>(self, accept: &'static str, data: EventData) -> Events<T> {
        Events {
            body: self.accept(accept).bytes_stream(),
            wants_sse: accept.to_ascii_lowercase().starts_with(SSE),
            data,
            decode,
            max_bytes: MAX_EVENT_BYTES,
            framing: None,
            unread: Bytes::new(),
            position: Position::default(),
            is_at_end: false,
            is_over: false,
            latest: None,
        }
    }
}

impl<T> Events<T> {
    /// The largest event that is read. The default is 8 MiB. Set it before the first event is awaited.
    pub fn max_event_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// The next event, or `None` at the end. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        StreamExt::next(self).await
    }

    /// The name of the latest server-sent event.
    pub fn name(&self) -> Option<&str> {
        Some(&self.latest.as_ref()?.event)
    }

    /// The latest `id`. A new call resumes from it with the header `last-event-id`.
    pub fn last_id(&self) -> Option<&str> {
        self.latest.as_ref()?.last_event_id.as_deref()
    }

    fn error(&self, kind: ErrorKind, why: impl fmt::Display) -> Error {
        let outcome = if kind == ErrorKind::Decode {
            Outcome::Accepted
        } else {
            Outcome::Unknown
        };
        Error::new(kind, why)
            .with_outcome(outcome)
            .during(self.body.operation)
    }

    fn choose_framing(&self) -> Result<Framing, Error> {
        let head = self
            .body
            .response()
            .filter(|head| head.status != StatusCode::NO_CONTENT);
        match head.map(|head| has_media_type(head, &[SSE])) {
            Some(true) => Ok(Framing::Sse(SseDecoder::with_limit(
                NonZero::new(self.max_bytes).unwrap_or(NonZero::<usize>::MIN),
            ))),
            // As events, any other text would be none at all.
            Some(false) if self.wants_sse => {
                Err(self.error(ErrorKind::Decode, format_args!("the reply is not `{SSE}`")))
            }
            _ => Ok(Framing::Lines(Vec::new())),
        }
    }

    /// The JSON of the next event, or `None` at the end.
    fn poll_json(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Bytes>, Error>> {
        loop {
            if let Some(json) = self.take_json()? {
                return Poll::Ready(Ok(Some(json)));
            } else if self.is_over || self.is_at_end {
                return Poll::Ready(Ok(None));
            }
            let piece = ready!(self.body.poll_next_unpin(cx)).transpose()?;
            if self.framing.is_none() {
                self.framing = Some(self.choose_framing()?);
            }
            self.is_at_end = piece.is_none();
            if matches!(self.framing, Some(Framing::Sse(_))) {
                (piece.iter().flatten()).for_each(|&byte| self.position.advance(byte));
            }
            // Blank lines bring out whatever the body stopped within.
            self.unread = piece.unwrap_or(Bytes::from_static(b"\n\n\n"));
        }
    }

    /// The next event that `unread` completes.
    fn take_json(&mut self) -> Result<Option<Bytes>, Error> {
        let max_bytes = self.max_bytes;
        let too_large = |this: &Self| {
            let why =
                format!("an event is over {max_bytes} bytes; raise `max_event_bytes` to read it");
            Err(this.error(ErrorKind::Decode, why))
        };
        let cut =
            |this: &Self| Err(this.error(ErrorKind::Transport, "the stream ended within an event"));
        while !self.unread.is_empty() {
            match &mut self.framing {
                Some(Framing::Sse(decoder)) => match decoder.next(&mut self.unread) {
                    Some(Ok(SseEvent::Message(event)))
                        if self.data == EventData::Json && event.data.trim() == DONE =>
                    {
                        self.is_over = true;
                        break;
                    }
                    Some(Err(_)) => return too_large(self),
                    _ if self.is_at_end && self.position.is_mid_event => return cut(self),
                    Some(Ok(SseEvent::Message(event))) => match self.json_of(event) {
                        json if json.trim().is_empty() => {}
                        json => return Ok(Some(json.into())),
                    },
                    Some(Ok(SseEvent::Retry(_))) | None => {}
                },
                Some(Framing::Lines(start)) => {
                    let end = memchr::memchr(b'\n', &self.unread);
                    if start.len() + end.unwrap_or(self.unread.len()) > max_bytes {
                        return too_large(self);
                    }
                    let Some(end) = end else {
                        start.extend_from_slice(&mem::take(&mut self.unread));
                        break;
                    };
                    let mut line = self.unread.split_to(end + 1);
                    if !start.is_empty() {
                        start.extend_from_slice(&line);
                        line = mem::take(start).into();
                    }
                    let is_blank =
                        |&byte: &u8| byte.is_ascii_whitespace() || byte == RECORD_SEPARATOR;
                    let json = line.split_off(line.iter().take_while(|it| is_blank(it)).count());
                    // A number may have lost its last digits.
                    let is_whole =
                        || serde_json::from_slice(&json).is_ok_and(|it: Value| !it.is_number());
                    match json.is_empty() {
                        true => {}
                        false if self.is_at_end && !is_whole() => return cut(self),
                        false => return Ok(Some(json)),
                    }
                }
                None => break,
            }
        }
        Ok(None)
    }

    fn json_of(&mut self, mut event: MessageEvent) -> String {
        let data = mem::take(&mut event.data);
        let event = self.latest.insert(event);
        match self.data {
            EventData::Json => data,
            EventData::Text => Value::from(data).to_string(),
            EventData::Whole => {
                let mut whole = json!({ "event": event.event, "data": data });
                if let Some(id) = &event.last_event_id {
                    whole["id"] = (**id).into();
                }
                whole.to_string()
            }
        }
    }
}

impl<T> Stream for Events<T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.is_over {
            return Poll::Ready(None);
        }
        let json = ready!(self.poll_json(cx));
        self.is_over = !matches!(json, Ok(Some(_)));
        let failed = |why: &dyn fmt::Display| {
            self.error(
                ErrorKind::Decode,
                format_args!("cannot decode an event: {why}"),
            )
        };
        Poll::Ready(json.transpose().map(|json| {
            let json = json?;
            let json = str::from_utf8(&json).map_err(|why| failed(&why))?;
            (self.decode)(json).map_err(|why| failed(&why))
        }))
    }
}

impl<T> fmt::Debug for Events<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Events")
            .field(&self.body.operation.id)
            .finish()
    }
}
