//! Emits the struct of one operation: its constants, setters and future.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::argument::FileContext;
use super::print::{code, doc, paragraphs};
use super::summary::summary;
use super::{reply, request};
use crate::ir::{Cost, Formula, Method, Operation, Operator, Scheme, SchemeKind, Term};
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
    let settled = super::trading::settled(context.api, operation);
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

        #settled
        #future
        #errors
    }
}

/// The runtime's view of an operation, short of its cost.
pub(super) struct Description<'a> {
    pub id: &'a str,
    pub method: Method,
    pub path: &'a str,
    pub security: &'a [Vec<Scheme>],
    pub networks: &'a [String],
}

impl Description<'_> {
    pub fn emit(&self, weight: TokenStream, bucket: TokenStream) -> TokenStream {
        let Self {
            id, path, networks, ..
        } = self;
        let method = ident(&pascal(self.method.as_str()));
        let security = self.security.iter().map(|alternative| schemes(alternative));
        quote! {
            &rt::Operation {
                id: #id,
                method: rt::Method::#method,
                path: #path,
                weight: #weight,
                bucket: #bucket,
                security: &[#(#security),*],
                networks: &[#(#networks),*],
            }
        }
    }
}

/// The weight and the bucket.
pub(super) fn cost(cost: &Cost) -> (TokenStream, TokenStream) {
    let weight = Literal::u32_unsuffixed(cost.weight);
    let bucket = ident(&pascal(cost.bucket.as_str()));
    (quote!(#weight), quote!(rt::Bucket::#bucket))
}

fn constants(operation: &Operation) -> TokenStream {
    let (servers, (weight, bucket)) = (&operation.servers, cost(&operation.cost));
    let description = Description {
        id: &operation.id,
        method: operation.method,
        path: &operation.route.template,
        security: &operation.security,
        networks: &operation.networks,
    };
    let description = description.emit(quote!(Self::WEIGHT), quote!(Self::BUCKET));
    let (about, formula) = match &operation.cost.formula {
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
        pub const BUCKET: rt::Bucket = #bucket;
        /// Its route, cost and credentials.
        pub const OPERATION: &rt::Operation = #description;
        #servers
        #formula
    }
}

pub(super) fn schemes(schemes: &[Scheme]) -> TokenStream {
    let schemes = schemes.iter().map(scheme);
    quote!(&[#(#schemes),*])
}

fn scheme(Scheme { name: scheme, kind }: &Scheme) -> TokenStream {
    match kind {
        SchemeKind::Hmac => quote!(rt::nexus::HMAC),
        SchemeKind::Agent => quote!(rt::nexus::AGENT),
        SchemeKind::Wallet => quote!(rt::nexus::WALLET),
        SchemeKind::Admin => quote!(rt::nexus::ADMIN),
        SchemeKind::Bearer => quote!(rt::Scheme::Bearer(#scheme)),
        SchemeKind::Basic => quote!(rt::Scheme::Basic(#scheme)),
        SchemeKind::ApiKey(place, name) => {
            let place = ident(&pascal(&place.to_string()));
            quote!(rt::Scheme::ApiKey { scheme: #scheme, place: rt::KeyPlace::#place, name: #name })
        }
    }
}

pub(super) fn formula(formula: &Formula) -> TokenStream {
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
