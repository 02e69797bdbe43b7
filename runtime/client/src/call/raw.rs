//! A call of a route that the document lacks.

use super::{Call, Pending, Serialize, Style};
use crate::{Error, JsonValue};

/// A call with no generated types, sent when it is awaited.
#[derive(Debug)]
#[must_use = "a call does nothing until it is awaited"]
pub struct RawCall(pub(crate) Call);

impl RawCall {
    /// Fills in `{name}` in the path.
    pub fn path(self, name: &str, value: impl Serialize) -> Self {
        Self(self.0.path(name, Style::Simple, &value))
    }

    /// Sets a JSON body.
    pub fn json(self, body: &(impl Serialize + ?Sized)) -> Self {
        Self(self.0.json("application/json", body))
    }

    crate::call_methods!();
}

impl IntoFuture for RawCall {
    type Output = Result<JsonValue, Error>;
    type IntoFuture = Pending<JsonValue>;

    fn into_future(self) -> Self::IntoFuture {
        self.0.send(super::json)
    }
}
