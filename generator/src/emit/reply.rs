//! Emits how an operation's replies are decoded.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::argument::FileContext;
use super::docs::{Docs, code, doc, docs, paragraphs};
use super::print::member;
use crate::ir::types::Shape;
use crate::ir::{Operation, Output, Payload, Response, Status};
use crate::names::ident;

/// The call's `IntoFuture`, and the enum of its successes if they differ.
pub(super) fn future(context: &FileContext<'_>, operation: &Operation) -> TokenStream {
    let call = ident(&operation.names.call);
    let envelope = operation.envelope.as_deref();
    let may_be_text = operation.successes.iter().any(|reply| reply.may_be_text);
    let decoded = |payload| decoded(payload, may_be_text, envelope);
    let mut definition = TokenStream::new();
    let (output, value) = match operation.output() {
        Output::One(payload) => (payload_type(context, payload), decoded(payload)),
        Output::Optional(payload) => {
            let (ty, decoded) = (payload_type(context, payload), decoded(payload));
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
                quote!(match reply.status.as_u16() { #(#arms)* #rest }),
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
                let decoded = decoded(&response.payload);
                match response.payload {
                    Payload::Empty => quote!(#pattern => Ok(#name::#variant),),
                    _ => quote!(#pattern => #decoded.map(#name::#variant),),
                }
            });
            let rest = quote!(_ => Err(call::undeclared_status(reply)),);
            (
                quote!(#name),
                quote!(match reply.status.as_u16() { #(#arms)* #rest }),
            )
        }
    };
    let decode = match (operation.output(), &operation.other_json[..]) {
        (Output::One(payload), [])
            if envelope.is_none() || !matches!(payload, Payload::Json(_)) =>
        {
            decoder(payload, may_be_text)
        }
        (_, []) => quote!(|reply| #value),
        (_, others) => quote!(|reply| {
            call::refuse_media_types(reply, &[#(#others),*])?;
            #value
        }),
    };
    let into_future = member(quote! {
        #[inline]
        fn into_future(self) -> Self::IntoFuture {
            self.0.send(#decode)
        }
    });
    quote! {
        impl std::future::IntoFuture for #call {
            type Output = Result<#output, rt::Error>;
            type IntoFuture = call::Pending<#output>;
            #into_future
        }

        #definition
    }
}

/// The enum of the declared failures.
pub(super) fn errors(context: &FileContext<'_>, operation: &Operation) -> TokenStream {
    let Some(last) = operation.failures.last() else {
        return TokenStream::new();
    };
    let name = ident(&operation.names.error);
    let about = doc(&format!(
        "A failure that [`{}`] declares, by status.",
        operation.names.call
    ));
    let variants = operation.failures.iter().flat_map(|response| {
        let others = response.alternatives.iter().map(|other| {
            let listed = other.media_types.iter().map(|name| code(name));
            let about = format!(
                "[`Self::{}`] as {}.",
                response.variant,
                Vec::from_iter(listed).join(" or ")
            );
            variant_of(context, &other.variant, &other.payload, &doc(&about))
        });
        [variant(context, response)].into_iter().chain(others)
    });
    let value = |variant: &str, payload: &Payload, may_be_text| {
        let (variant, decoded) = (ident(variant), decoded(payload, may_be_text, None));
        match payload {
            Payload::Empty => quote!(Some(Self::#variant)),
            _ => quote!(#decoded.ok().map(Self::#variant)),
        }
    };
    let arms = operation.failures.iter().flat_map(|response| {
        let pattern = pattern(response.status, &operation.failures);
        let usual = (
            pattern.clone(),
            value(&response.variant, &response.payload, response.may_be_text),
        );
        let others = response.alternatives.iter().map(move |other| {
            let media_types = &other.media_types;
            let guard = quote!(#pattern if call::has_media_type(reply, &[#(#media_types),*]));
            (guard, value(&other.variant, &other.payload, false))
        });
        others.chain([usual])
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
    let of = member(quote! {
        /// The reply in `error`, if its status is declared and its body decodes.
        #[inline]
        pub fn of(error: &rt::Error) -> Option<Self> {
            #body
        }
    });
    quote! {
        #about
        #[derive(Debug)]
        pub enum #name { #(#variants,)* }

        impl #name { #of }
    }
}

fn variant(context: &FileContext<'_>, response: &Response) -> TokenStream {
    let about = match response.status {
        Status::Default => paragraphs([doc("Any other status."), docs(&response.docs)]),
        status => docs(&format!("`{status}` {}", response.docs)),
    };
    variant_of(context, &response.variant, &response.payload, &about)
}

/// Structs are boxed, so that the variants stay alike in size.
fn variant_of(
    context: &FileContext<'_>,
    name: &str,
    payload: &Payload,
    about: &Docs,
) -> TokenStream {
    let (name, ty) = (ident(name), payload_type(context, payload));
    let is_large = |ty| !matches!(context.api.types.shape(ty), None | Some(Shape::Enum(_)));
    match payload {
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

fn payload_type(context: &FileContext<'_>, payload: &Payload) -> TokenStream {
    match payload {
        Payload::Empty => quote!(()),
        Payload::Json(ty) => context.owned(ty),
        Payload::SecretJson => quote!(call::SecretJson),
        Payload::Text => quote!(String),
        Payload::Bytes => quote!(rt::Bytes),
    }
}

fn decoder(payload: &Payload, may_be_text: bool) -> TokenStream {
    match payload {
        Payload::Empty => quote!(call::empty),
        Payload::Json(_) if may_be_text => quote!(call::json_or_text),
        Payload::Json(_) | Payload::SecretJson => quote!(call::json),
        Payload::Text => quote!(call::text),
        Payload::Bytes => quote!(call::bytes),
    }
}

/// The expression that decodes `reply`.
fn decoded(payload: &Payload, may_be_text: bool, envelope: Option<&str>) -> TokenStream {
    match (payload, envelope) {
        (Payload::Json(_), Some(name)) => quote!(call::json_or_member(reply, #name)),
        _ => {
            let decoder = decoder(payload, may_be_text);
            quote!(#decoder(reply))
        }
    }
}
