//! Typed calls: what generated operations use to build a request and decode its reply.
//!
//! A generated operation wraps one [`Call`], which is not generic, so an operation costs the
//! compiler a constant and a few one-line methods. Those that name a decoder are `#[inline]`, so that
//! a decoder is compiled only if the program makes its call.

mod builder;
mod data;
#[cfg(feature = "streams")]
mod download;
#[cfg(feature = "events")]
mod events;
#[cfg(feature = "multipart")]
mod file;
mod finite;
#[cfg(feature = "forms")]
mod form;
#[cfg(feature = "formulas")]
mod formula;
#[cfg(feature = "pages")]
mod items;
#[cfg(feature = "media-types")]
mod media;
#[cfg(feature = "multipart")]
mod multipart;
#[cfg(feature = "pages")]
mod paging;
mod pending;
mod raw;
mod reply;
#[cfg(feature = "secrets")]
mod secret_json;
mod style;

pub(crate) use builder::insert_header;
pub use builder::{Call, or_base_path, strs};
pub use data::coded;
#[cfg(feature = "streams")]
pub use download::BytesStream;
#[cfg(feature = "events")]
pub use events::{EventData, Events};
#[cfg(feature = "multipart")]
pub use file::{File, Files};
#[cfg(feature = "formulas")]
pub use formula::{Count, Exact};
#[cfg(feature = "pages")]
pub use items::Items;
#[cfg(feature = "media-types")]
pub use media::{has_media_type, json_or_member, json_or_text, refuse_media_types};
#[cfg(feature = "multipart")]
pub use multipart::Multipart;
#[cfg(feature = "pages")]
pub use paging::{Next, Paging};
pub use pending::{Pending, WithResponse};
pub use raw::RawCall;
pub use reply::{Reply, Undecodable, bytes, empty, failure, json, text, undeclared_status};
#[cfg(feature = "secrets")]
pub use secret_json::SecretJson;
pub use serde::Serialize;
pub use style::Style;

pub use crate::{call_events as events_method, call_methods as methods};

/// Expands to the methods that every call has, inside the `impl` of a struct that wraps a [`Call`].
///
/// They are inherent methods so that callers need import no trait. Where a setter is called `query` or `timeout`, the
/// two methods are given their names.
#[doc(hidden)]
#[macro_export]
macro_rules! call_methods {
    () => {
        $crate::call_methods!(query, timeout);
    };
    ($query:ident, $timeout:ident) => {
        /// Adds a query parameter that the document lacks. A list repeats the name.
        pub fn $query(self, name: &str, value: impl $crate::call::Serialize) -> Self {
            Self(self.0.extra_query(name, &value))
        }

        /// Bounds each attempt, from connecting to the end of the reply. In a stream it bounds each silence.
        pub fn $timeout(self, limit: ::std::time::Duration) -> Self {
            Self(self.0.timeout(limit))
        }

        /// Fails as never sent unless the call can be written to a connection within this long.
        pub fn max_wait(self, limit: ::std::time::Duration) -> Self {
            Self(self.0.max_wait(limit))
        }

        /// Fails as never sent unless there is budget right now.
        pub fn no_wait(self) -> Self {
            Self(self.0.max_wait(::std::time::Duration::ZERO))
        }

        /// How long the call would wait for budget if it were awaited now. Reserves nothing.
        pub fn expected_wait(&self) -> ::std::time::Duration {
            self.0.expected_wait()
        }

        /// Sets a request header. An invalid name or value fails the call as never sent.
        pub fn header(self, name: &str, value: &str) -> Self {
            Self(self.0.header(name, value))
        }

        /// Sends the call, and gives the status and headers as well as the decoded body.
        #[inline]
        pub fn with_response(self) -> $crate::call::WithResponse<Self> {
            $crate::call::WithResponse::new(self)
        }

        /// Sends the call, and gives the status, headers and body as they arrived.
        pub fn undecoded(self) -> $crate::BoxFuture<Result<$crate::call::Reply, $crate::Error>> {
            self.0.execute()
        }
    };
}

/// Expands to a call's `events` method if the feature `events` is on.
///
/// Generated code cannot test that feature itself, since under a build script it is part of the user's crate.
#[cfg(not(feature = "events"))]
#[doc(hidden)]
#[macro_export]
macro_rules! call_events {
    ($($unused:tt)*) => {};
}
