//! Typed calls: what generated operations use to build a request and decode its reply.
//!
//! A generated operation wraps one [`Call`], which is not generic, so an operation costs the
//! compiler a constant and a few one-line methods.

mod builder;
mod data;
#[cfg(feature = "multipart")]
mod file;
mod finite;
#[cfg(feature = "formulas")]
mod formula;
#[cfg(feature = "pages")]
mod items;
#[cfg(feature = "multipart")]
mod multipart;
mod pending;
mod reply;
mod style;

pub use builder::{Call, or_base_path, strs};
pub use data::coded;
#[cfg(feature = "multipart")]
pub use file::{File, Files};
#[cfg(feature = "formulas")]
pub use formula::{Count, Exact};
#[cfg(feature = "pages")]
pub use items::Items;
#[cfg(feature = "multipart")]
pub use multipart::Multipart;
pub use pending::{Pending, WithResponse};
pub use reply::{
    Reply, SecretJson, Undecodable, bytes, empty, failure, has_media_type, json, json_or_member,
    json_or_text, refuse_media_types, text, undeclared_status,
};
pub use serde::Serialize;
pub use style::Style;

pub use crate::call_methods as methods;

/// Expands to the methods that every call has, inside the `impl` of a struct that wraps a [`Call`].
///
/// They are inherent methods so that callers need import no trait.
#[doc(hidden)]
#[macro_export]
macro_rules! call_methods {
    () => {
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
        pub fn with_response(self) -> $crate::call::WithResponse<Self> {
            $crate::call::WithResponse::new(self)
        }

        /// Sends the call, and gives the status, headers and body as they arrived.
        pub fn undecoded(self) -> $crate::BoxFuture<Result<$crate::call::Reply, $crate::Error>> {
            self.0.execute()
        }
    };
}
