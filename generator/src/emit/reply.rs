//! Emits how an operation's replies are decoded.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::argument::Context;
use super::print::{doc, paragraphs};
use super::types::docs;
use crate::ir::types::Shape;
use crate::ir::{Operation, Output, Payload, Response, Status};
use crate::names::ident;

/// The call's `IntoFuture`, and the enum of its successes if they differ.
pub(super) fn future(context: &Context<'_>, operation: &Operation) -> TokenStream {
    let call = ident(&operation.names.call);
    let envelope = operation.envelope.as_deref();
    let mut definition = TokenStream::new();
    let (output, decode) = match operation.output() {
        Output::One(payload @ Payload::Json(_)) if envelope.is_some() => {
            let decoded = decoded(payload, envelope);
            (payload_type(context, payload), quote!(|reply| #decoded))
        }
        Output::One(payload) => (payload_type(context, payload), decoder(payload)),
        Output::Optional(payload) => {
            let (ty, decoded) = (payload_type(context, payload), decoded(payload, envelope));
            let arms = operation.successes.iter().map(|response| {
                let pattern = pattern(response.status, &operation.successes);
                match response.payload {
                    Payload::Empty => quote!(#pattern => Ok(None),),
                    _ => quote!(#pattern => #decoded.map(Some),),
                }
            });
            let rest = quote!(_ if reply.body.is_empty() => Ok(None), _ => #decoded.map(Some),);
            (
                quote!(Option<#ty>),
                quote!(|reply| match reply.status.as_u16() { #(#arms)* #rest }),
            )
        }
        Output::Several => {
            let name = ident(&operation.names.reply);
            let about = doc(&format!("A success of [`{call}`], by status."));
            let variants = operation
                .successes
                .iter()
                .map(|response| variant(context, response));
            definition = quote! {
                #about
                #[derive(Clone, Debug)]
                pub enum #name { #(#variants,)* }
            };
            let arms = operation.successes.iter().map(|response| {
                let (pattern, variant) = (
                    pattern(response.status, &operation.successes),
                    ident(&response.variant),
                );
                let decoded = decoded(&response.payload, envelope);
                match response.payload {
                    Payload::Empty => quote!(#pattern => Ok(#name::#variant),),
                    _ => quote!(#pattern => #decoded.map(#name::#variant),),
                }
            });
            let rest = quote!(_ => Err(call::undeclared_status(reply)),);
            (
                quote!(#name),
                quote!(|reply| match reply.status.as_u16() { #(#arms)* #rest }),
            )
        }
    };
    quote! {
        impl std::future::IntoFuture for #call {
            type Output = Result<#output, rt::Error>;
            type IntoFuture = call::Pending<#output>;

            fn into_future(self) -> Self::IntoFuture {
                self.0.send(#decode)
            }
        }

        #definition
    }
}

/// The enum of the declared failures.
pub(super) fn errors(context: &Context<'_>, operation: &Operation) -> TokenStream {
    let Some(last) = operation.failures.last() else {
        return TokenStream::new();
    };
    let name = ident(&operation.names.error);
    let about = doc(&format!(
        "A failure that [`{}`] declares, by status.",
        operation.names.call
    ));
    let variants = operation
        .failures
        .iter()
        .map(|response| variant(context, response));
    let arms = operation.failures.iter().map(|response| {
        let (pattern, variant) = (
            pattern(response.status, &operation.failures),
            ident(&response.variant),
        );
        let decoded = decoded(&response.payload, None);
        match response.payload {
            Payload::Empty => (pattern, quote!(Some(Self::#variant))),
            _ => (pattern, quote!(#decoded.ok().map(Self::#variant))),
        }
    });
    let (patterns, values): (Vec<_>, Vec<_>) = arms.unzip();
    let body = match (&values[..], last.status, &last.payload) {
        ([_], Status::Default, Payload::Empty) => quote!(call::failure(error).map(|_| Self::Other)),
        ([only], Status::Default, _) => quote!(let reply = call::failure(error)?; #only),
        _ => {
            let rest = (last.status != Status::Default).then(|| quote!(_ => None,));
            quote! {
                let reply = call::failure(error)?;
                match reply.status.as_u16() { #(#patterns => #values,)* #rest }
            }
        }
    };
    quote! {
        #about
        #[derive(Debug)]
        pub enum #name { #(#variants,)* }

        impl #name {
            /// The reply in `error`, if its status is declared and its body decodes.
            pub fn of(error: &rt::Error) -> Option<Self> {
                #body
            }
        }
    }
}

/// Structs are boxed, so that the variants stay alike in size.
fn variant(context: &Context<'_>, response: &Response) -> TokenStream {
    let (name, ty) = (
        ident(&response.variant),
        payload_type(context, &response.payload),
    );
    let about = match response.status {
        Status::Default => paragraphs([doc("Any other status."), docs(&response.docs)]),
        status => docs(&format!("`{status}` {}", response.docs)),
    };
    let is_large = |ty| !matches!(context.api.types.shape(ty), None | Some(Shape::Enum(_)));
    match &response.payload {
        Payload::Empty => quote!(#about #name),
        Payload::Json(json) if is_large(json) => quote!(#about #name(Box<#ty>)),
        _ => quote!(#about #name(#ty)),
    }
}

/// A range stops short of the statuses at its ends that `all` declares, or clippy sees an overlap.
fn pattern(status: Status, all: &[Response]) -> TokenStream {
    let number = Literal::u16_unsuffixed;
    match status {
        Status::Code(code) => {
            let code = number(code);
            quote!(#code)
        }
        Status::Range(digit) => {
            let is_free = |code: &u16| all.iter().all(|other| other.status != Status::Code(*code));
            let mut free = (digit * 100..digit * 100 + 100).filter(is_free);
            let first = free.next().unwrap_or(digit * 100);
            let (first, last) = (number(first), number(free.next_back().unwrap_or(first)));
            quote!(#first..=#last)
        }
        Status::Default => quote!(_),
    }
}

fn payload_type(context: &Context<'_>, payload: &Payload) -> TokenStream {
    match payload {
        Payload::Empty => quote!(()),
        Payload::Json(ty) => context.owned(ty),
        Payload::SecretJson => quote!(call::SecretJson),
        Payload::Text => quote!(String),
        Payload::Bytes => quote!(rt::Bytes),
    }
}

fn decoder(payload: &Payload) -> TokenStream {
    match payload {
        Payload::Empty => quote!(call::empty),
        Payload::Json(_) | Payload::SecretJson => quote!(call::json),
        Payload::Text => quote!(call::text),
        Payload::Bytes => quote!(call::bytes),
    }
}

/// The expression that decodes `reply`.
fn decoded(payload: &Payload, envelope: Option<&str>) -> TokenStream {
    match (payload, envelope) {
        (Payload::Json(_), Some(member)) => quote!(call::json_or_member(reply, #member)),
        _ => {
            let decoder = decoder(payload);
            quote!(#decoder(reply))
        }
    }
}
