//! The parts of the runtime that only some documents need.

use super::types::{Shape, Type};
use super::{Api, Encoding, Operation, Payload};

/// An optional part of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the runtime's features")]
pub enum RuntimePart {
    Decimals,
    Enums,
    Events,
    Forms,
    Formulas,
    Limits,
    MediaTypes,
    Multipart,
    Pages,
    Rows,
    Secrets,
    Signer,
    Streams,
    Unions,
}

impl Api {
    /// Whether the generated code uses `part`.
    pub fn uses(&self, part: RuntimePart) -> bool {
        let shapes = || self.types.used().map(|(_, definition)| &definition.shape);
        let has_type = |test: fn(&Type) -> bool| {
            let of_calls = self.operations.iter().flat_map(Operation::types);
            let mut all = shapes().flat_map(Shape::members).chain(of_calls);
            all.any(|ty| test(ty.innermost()))
        };
        let has_call = |test: fn(&Operation) -> bool| self.operations.iter().any(test);
        let has_body = |test: fn(&Encoding) -> bool| {
            self.operations
                .iter()
                .flat_map(Operation::encodings)
                .any(test)
        };
        match part {
            RuntimePart::Decimals => {
                has_type(|ty| matches!(ty, Type::Decimal(_) | Type::DecimalString))
            }
            RuntimePart::Formulas => has_call(|call| call.cost.formula.is_some()),
            RuntimePart::Multipart => {
                has_type(|ty| *ty == Type::File)
                    || has_body(|body| matches!(body, Encoding::Multipart(..) | Encoding::Parts))
            }
            RuntimePart::Pages => has_call(|call| call.pagination.is_some()),
            RuntimePart::Events => has_call(|call| call.events.is_some()),
            RuntimePart::Limits => !self.windows.is_empty(),
            RuntimePart::Streams => {
                has_call(|call| call.events.is_some() || call.added.bytes_stream.is_some())
                    || has_body(|body| matches!(body, Encoding::Bytes))
            }
            RuntimePart::Enums => shapes().any(|shape| matches!(shape, Shape::Enum(_))),
            RuntimePart::Forms => has_body(|body| matches!(body, Encoding::Form(..))),
            RuntimePart::MediaTypes => has_call(Operation::reads_media_types),
            RuntimePart::Secrets => has_type(|ty| *ty == Type::Secret),
            RuntimePart::Signer => self.may_sign,
            RuntimePart::Rows => shapes().any(|shape| matches!(shape, Shape::Row(_))),
            RuntimePart::Unions => shapes().any(|shape| matches!(shape, Shape::Union(_))),
        }
    }
}

impl Operation {
    fn encodings(&self) -> impl Iterator<Item = &Encoding> {
        (self.body.iter().flat_map(|body| &body.forms)).map(|form| &form.encoding)
    }

    /// Whether a reply may come in more than one form.
    fn reads_media_types(&self) -> bool {
        let mut replies = self.successes.iter().chain(&self.failures);
        replies.any(|reply| reply.may_be_text || !reply.alternatives.is_empty())
            || !self.other_json.is_empty()
            || self.envelope.is_some()
            || self.events.is_some()
    }

    /// The types of its arguments and replies.
    pub(crate) fn types(&self) -> impl Iterator<Item = &Type> {
        let payloads = self
            .successes
            .iter()
            .chain(&self.failures)
            .flat_map(|reply| {
                let others = reply.alternatives.iter().map(|other| &other.payload);
                others.chain([&reply.payload])
            });
        let replies = payloads.filter_map(|payload| match payload {
            Payload::Json(ty) => Some(ty),
            _ => None,
        });
        (self.parameters.iter().map(|parameter| &parameter.ty))
            .chain(self.encodings().filter_map(Encoding::ty))
            .chain(replies)
            .chain(self.events.as_ref().map(|events| &events.item))
    }
}
