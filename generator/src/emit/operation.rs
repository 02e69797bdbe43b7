//! Emits the struct of one operation: its constants, setters and future.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::argument::FileContext;
use super::print::{code, doc, paragraphs};
use super::summary::summary;
use super::{reply, request};
use crate::ir::{Formula, Operation, Operator, Scheme, SchemeKind, Term};
use crate::names::{ident, pascal};

pub(super) fn emit(context: &FileContext<'_>, operation: &Operation) -> TokenStream {
    let call = ident(&operation.names.call);
    let (constants, summary) = (constants(operation), summary(context.api, operation));
    if operation.socket {
        let about = paragraphs([
            doc("A socket. It has no method, since the `ws` feature opens it."),
            summary,
        ]);
        return quote! {
            #about
            #[derive(Debug)]
            pub struct #call;

            impl #call { #constants }
        };
    }
    let method = &operation.names.method;
    let about = paragraphs([
        doc(&format!(
            "A call of [`Client::{method}`], sent when it is awaited."
        )),
        summary,
    ]);
    let setters = request::setters(context, operation);
    let items = operation.pagination.as_ref().map(|pagination| {
        let (item, parameter, header) = (
            context.owned(&pagination.item),
            pagination.parameter,
            pagination.header,
        );
        quote! {
            /// The items of this page and all that follow. Each page is charged as one call.
            pub fn items(self) -> call::Items<#item> {
                self.0.items(#parameter, #header)
            }
        }
    });
    let (future, errors) = (
        reply::future(context, operation),
        reply::errors(context, operation),
    );
    quote! {
        #about
        #[derive(Debug)]
        #[must_use = "a call does nothing until it is awaited"]
        pub struct #call(call::Call);

        impl #call {
            #constants
            #setters
            #items
            call::methods!();
        }

        #future
        #errors
    }
}

fn constants(operation: &Operation) -> TokenStream {
    let Operation {
        id,
        networks,
        servers,
        cost,
        ..
    } = operation;
    let (weight, path) = (
        Literal::u32_unsuffixed(cost.weight),
        &operation.route.template,
    );
    let (bucket, method) = (
        ident(&pascal(cost.bucket.as_str())),
        ident(&pascal(operation.method.as_str())),
    );
    let security = operation.security.iter().map(|alternative| {
        let schemes = alternative.iter().map(scheme);
        quote!(&[#(#schemes),*])
    });
    let (about, formula) = match &cost.formula {
        Some(given) => (
            "The declared weight. A call is charged [`Self::weight`].",
            Some(formula(given)),
        ),
        None => ("What one call is charged.", None),
    };
    let about = doc(about);
    let servers = (!servers.is_empty()).then(|| {
        quote! {
            /// The servers of this operation, which are not those of the others.
            pub const SERVERS: &[&str] = &[#(#servers),*];
        }
    });
    quote! {
        #about
        pub const WEIGHT: u32 = #weight;
        /// The budget that pays for it.
        pub const BUCKET: rt::Bucket = rt::Bucket::#bucket;
        /// Its route, cost and credentials.
        pub const OPERATION: &rt::Operation = &rt::Operation {
            id: #id,
            method: rt::Method::#method,
            path: #path,
            weight: Self::WEIGHT,
            bucket: Self::BUCKET,
            security: &[#(#security),*],
            networks: &[#(#networks),*],
        };
        #servers
        #formula
    }
}

fn scheme(Scheme { name: scheme, kind }: &Scheme) -> TokenStream {
    match kind {
        SchemeKind::Hmac => quote!(rt::Scheme::Hmac),
        SchemeKind::Agent => quote!(rt::Scheme::Agent),
        SchemeKind::Wallet => quote!(rt::Scheme::Wallet),
        SchemeKind::Admin => quote!(rt::Scheme::Admin),
        SchemeKind::Bearer => quote!(rt::Scheme::Bearer(#scheme)),
        SchemeKind::Basic => quote!(rt::Scheme::Basic(#scheme)),
        SchemeKind::ApiKey(place, name) => {
            let place = ident(&pascal(&place.to_string()));
            quote!(rt::Scheme::ApiKey { scheme: #scheme, place: rt::KeyPlace::#place, name: #name })
        }
    }
}

fn formula(formula: &Formula) -> TokenStream {
    let about = doc(&format!(
        "What a call is charged: {}, rounded up.",
        code(&formula.source)
    ));
    let count = match &formula.variable {
        Some(name) => ident(&crate::names::snake(name)),
        None => format_ident!("_count"),
    };
    let value = term(&formula.term, &count);
    quote! {
        #about
        pub const fn weight(#count: usize) -> u32 {
            #value.weight()
        }
    }
}

fn term(given: &Term, count: &proc_macro2::Ident) -> TokenStream {
    let (subject, method, other) = match given {
        Term::Int(value) => {
            let value = Literal::u32_unsuffixed(*value);
            return quote!(rt::call::Exact::int(#value));
        }
        Term::Count => return quote!(rt::call::Exact::count(#count)),
        Term::Floor(inner) => (inner, "floor", None),
        Term::Ceil(inner) => (inner, "ceil", None),
        Term::Binary(operator, left, right) => {
            let method = match operator {
                Operator::Plus => "plus",
                Operator::Minus => "minus",
                Operator::Times => "times",
                Operator::Over => "over",
                Operator::Min => "min",
                Operator::Max => "max",
            };
            (left, method, Some(term(right, count)))
        }
    };
    let (subject, method) = (term(subject, count), ident(method));
    quote!(#subject.#method(#other))
}
