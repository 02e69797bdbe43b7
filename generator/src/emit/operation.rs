//! Emits the struct of one operation: its constants, setters and future.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::argument::FileContext;
use super::docs::{code, doc, paragraphs};
use super::print::member;
use super::summary::summary;
use super::{reply, request};
use crate::ir::{Bucket, Cost, Formula, Method, Operation, Operator, Scheme, SchemeKind, Term};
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
    let added = super::added::emit(context, operation);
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
            #added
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
        let method = match self.method {
            Method::Other(name) => {
                let name = name.as_str();
                quote!(Other(#name))
            }
            usual => ident(&pascal(usual.as_str())).into_token_stream(),
        };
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
    let (ty, bucket) = (bucket_type(cost), ident(&pascal(cost.bucket.as_str())));
    (quote!(#weight), quote!(#ty::#bucket))
}

/// With `[limits]`, a client has a `Bucket` of its own.
fn bucket_type(cost: &Cost) -> TokenStream {
    match cost.bucket {
        Bucket::Named(_) => quote!(super::super::Bucket),
        _ => quote!(rt::Bucket),
    }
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
    let charged = match operation.cost.bucket {
        Bucket::Named(_) => quote!(rt::Bucket::Named(Self::BUCKET.window())),
        _ => quote!(Self::BUCKET),
    };
    let description = description.emit(quote!(Self::WEIGHT), charged);
    let bucket_type = bucket_type(&operation.cost);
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
    let cost = member(quote! {
        #about
        pub const WEIGHT: u32 = #weight;
        /// The budget that pays for it.
        pub const BUCKET: #bucket_type = #bucket;
    });
    quote! {
        #cost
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
        SchemeKind::Signer => quote!(rt::Scheme::Signed(#scheme)),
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
