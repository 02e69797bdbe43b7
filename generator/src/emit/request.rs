//! Emits the methods that put arguments into a request.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::argument::{Argument, FileContext, with_decimals};
use super::docs::{Docs, code, doc, docs, paragraphs};
use super::print::member;
use super::summary::summary;
use crate::ir::{
    Body, BodyForm, Counted, Encoding, Method, Operation, Parameter, Part, PartKind, Place, Style,
};
use crate::names::ident;

/// The most that clippy lets a method take, besides `self`.
const MAX_ARGUMENTS: usize = 6;

/// The methods of `Client` for an operation: one for each way to send a required body.
pub(super) fn methods(context: &FileContext<'_>, operation: &Operation) -> TokenStream {
    match &operation.body {
        Some(body) if body.required => body
            .forms
            .iter()
            .map(|form| method(context, operation, Some((body, form))))
            .collect(),
        _ => method(context, operation, None),
    }
}

fn method(
    context: &FileContext<'_>,
    operation: &Operation,
    body: Option<(&Body, &BodyForm)>,
) -> TokenStream {
    let call = ident(&operation.names.call);
    let name = ident(body.map_or(&operation.names.method, |(_, form)| &form.method));
    let (mut arguments, mut steps, mut described) = (Vec::new(), TokenStream::new(), Vec::new());
    if !operation.servers.is_empty() {
        steps.extend(quote!(.only_at(#call::SERVERS, super::super::SERVERS)));
    }
    let query = &operation.route.query;
    if !query.is_empty() {
        steps.extend(quote!(.fixed_query(#query)));
    }
    if let Some(accept) = &operation.accept {
        steps.extend(quote!(.accept(#accept)));
    }
    for parameter in operation
        .parameters
        .iter()
        .filter(|parameter| parameter.required)
    {
        let name = ident(&parameter.name);
        let Argument { ty, value } = context.parameter(&name, parameter);
        arguments.push(quote!(#name: #ty));
        steps.extend(parameter_step(context, operation, parameter, &value));
        described.push((parameter.name.as_str(), parameter.docs.as_str()));
    }
    if let Some((body, form)) = body {
        let (ty, step) = body_step(context, &call, form);
        arguments.push(quote!(body: #ty));
        steps.extend(step);
        described.push(("body", &body.docs));
    }

    let described = described
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty());
    let about = [
        docs(&operation.docs),
        summary(context.api, operation),
        body.map(media_note).unwrap_or_default(),
    ];
    let about = paragraphs(
        about
            .into_iter()
            .chain(described.map(|(name, text)| docs(&format!("`{name}`: {text}")))),
    );
    let deprecated = operation.deprecated.then(|| quote!(#[deprecated]));
    let many =
        (arguments.len() > MAX_ARGUMENTS).then(|| quote!(#[allow(clippy::too_many_arguments)]));
    quote! {
        #about
        #deprecated
        #many
        pub fn #name(&self, #(#arguments),*) -> #call {
            #call(call::Call::new(self, #call::OPERATION) #steps)
        }
    }
}

/// The setters of a call: its optional parameters and body.
pub(super) fn setters(context: &FileContext<'_>, operation: &Operation) -> TokenStream {
    let mut tokens = TokenStream::new();
    let argument = format_ident!("value");
    for parameter in operation
        .parameters
        .iter()
        .filter(|parameter| !parameter.required)
    {
        let (name, place) = (ident(&parameter.name), parameter.place);
        let Argument { ty, value } = context.parameter(&argument, parameter);
        let step = parameter_step(context, operation, parameter, &value);
        let mut about = docs(&parameter.docs);
        if about.is_empty() {
            about = doc(&format!(
                "Sets the {place} parameter {}.",
                code(&parameter.wire_name)
            ));
        }
        tokens.extend(member(quote! {
            #about
            pub fn #name(self, #argument: #ty) -> Self {
                Self(self.0 #step)
            }
        }));
    }
    for body in operation.body.iter().filter(|body| !body.required) {
        for form in &body.forms {
            let name = ident(&form.method);
            let (ty, step) = body_step(context, &format_ident!("Self"), form);
            let about = [
                doc("Sets the body. Without one, no bytes are sent."),
                media_note((body, form)),
                docs(&body.docs),
            ];
            let about = paragraphs(about);
            tokens.extend(quote! {
                #about
                pub fn #name(self, body: #ty) -> Self {
                    Self(self.0 #step)
                }
            });
        }
    }
    tokens
}

/// Names the media type, unless it is plain JSON with no alternative.
fn media_note((body, form): (&Body, &BodyForm)) -> Docs {
    if body.forms.len() == 1 && matches!(form.encoding, Encoding::Json(_)) {
        return Docs::default();
    }
    doc(&format!("The body is sent as {}.", code(&form.media_type)))
}

fn parameter_step(
    context: &FileContext<'_>,
    operation: &Operation,
    parameter: &Parameter,
    value: &TokenStream,
) -> TokenStream {
    let (name, style) = (&parameter.wire_name, style(parameter.style));
    let method = match parameter.place {
        Place::Path => quote!(path),
        Place::Query if parameter.allow_reserved => quote!(reserved_query),
        Place::Query => quote!(query),
        Place::Header => quote!(styled_header),
        Place::Cookie => quote!(cookie),
    };
    // An empty list is written as nothing, and a delete that has lost its filter takes everything.
    // An object with no member set is a value like any other.
    let is_needed = operation.method == Method::Delete
        || (parameter.required && !context.is_object(&parameter.ty));
    let may_vanish = parameter.place == Place::Query && is_needed && !parameter.scalar;
    let require = may_vanish.then(|| quote!(.require(#name)));
    quote!(.#method(#name, #style, #value) #require)
}

fn style(style: Style) -> TokenStream {
    let variant = format_ident!("{}", format!("{style:?}"));
    quote!(call::Style::#variant)
}

/// The type of the argument `body`, and the step that sends it.
fn body_step(
    context: &FileContext<'_>,
    call: &Ident,
    form: &BodyForm,
) -> (TokenStream, TokenStream) {
    let media_type = &form.media_type;
    let (ty, mut step) = match &form.encoding {
        Encoding::Json(ty) => (context.borrowed(ty), quote!(.json(#media_type, body))),
        Encoding::Form(ty, styles) => {
            let (names, styles): (Vec<_>, Vec<_>) = styles
                .iter()
                .map(|(name, given)| (name, style(*given)))
                .unzip();
            (
                context.borrowed(ty),
                quote!(.form(#media_type, &[#((#names, #styles)),*], body)),
            )
        }
        Encoding::Multipart(ty, parts) if parts.is_empty() => (
            context.borrowed(ty),
            quote!(.multipart(#media_type, call::Multipart::default().parts(body))),
        ),
        Encoding::Multipart(ty, parts) => {
            let parts = parts.iter().map(part_step);
            (
                context.borrowed(ty),
                quote!(.multipart(#media_type, call::Multipart::default() #(#parts)*)),
            )
        }
        Encoding::Parts => (
            quote!(call::Multipart),
            quote!(.multipart(#media_type, body)),
        ),
        Encoding::Text => (
            quote!(impl Into<String>),
            quote!(.bytes(#media_type, body.into().into())),
        ),
        Encoding::Bytes if !context.api.nexus => (
            quote!(impl Into<rt::Upload>),
            quote!(.upload(#media_type, body.into())),
        ),
        Encoding::Bytes => (
            quote!(impl Into<rt::Bytes>),
            quote!(.bytes(#media_type, body.into())),
        ),
    };
    let list = form.counted.as_ref().map(|counted| match counted {
        Counted::Body => quote!(body),
        Counted::Field(name) => {
            let name = ident(name);
            quote!(&body.#name)
        }
    });
    step.extend(list.map(|list| quote!(.weight(#call::weight(call::Count::count(#list))))));
    (ty, step)
}

fn part_step(part: &Part) -> TokenStream {
    match part {
        Part::Field {
            field,
            wire_name,
            media_type,
            kind,
            decimals,
        } => {
            let field = ident(field);
            let value = with_decimals(quote!(&body.#field), *decimals);
            let declared = media_type
                .as_ref()
                .map_or(quote!(None), |name| quote!(Some(#name)));
            match kind {
                PartKind::Files => quote!(.files(#wire_name, #declared, &body.#field)),
                PartKind::Styled(given) => {
                    let style = style(*given);
                    quote!(.styled_parts(#wire_name, #style, #value))
                }
                PartKind::Json => quote!(.json_part(#wire_name, #media_type, #value)),
                PartKind::Value => quote!(.part(#wire_name, #declared, #value)),
            }
        }
        Part::Rest {
            field,
            files,
            decimals,
        } => {
            let (field, method) = (
                ident(field),
                if *files {
                    quote!(file_map)
                } else {
                    quote!(parts)
                },
            );
            let value = with_decimals(quote!(&body.#field), *decimals);
            quote!(.#method(#value))
        }
    }
}
