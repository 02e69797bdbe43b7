//! Emits the methods that a call has beside its setters.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::argument::FileContext;
use crate::ir::{NextPage, Operation};
use crate::names::ident;

pub(super) fn emit(context: &FileContext<'_>, operation: &Operation) -> TokenStream {
    let names = &operation.added;
    let weight = names.weight.as_deref().map(ident).map(|name| {
        quote! {
            /// Charges this in place of the declared weight, where the cost depends on the arguments.
            pub fn #name(self, weight: u32) -> Self {
                Self(self.0.weight(weight))
            }
        }
    });
    let items = operation.pagination.as_ref().map(|pages| {
        let (name, item) = (ident(&names.items), context.owned(&pages.item));
        let (items, is_optional, next) = (&pages.items, pages.is_optional, next_page(&pages.next));
        quote! {
            /// The items of this page and all that follow. Each page is charged as one call.
            #[inline]
            pub fn #name(self) -> call::Items<#item> {
                self.0.items(call::Paging { items: &[#(#items),*], is_optional: #is_optional, next: call::Next::#next })
            }
        }
    });
    let bytes_stream = names.bytes_stream.as_deref().map(ident).map(|name| {
        quote! {
            /// Sends the call, and gives the reply's body as it arrives.
            pub fn #name(self) -> call::BytesStream {
                self.0.bytes_stream()
            }
        }
    });
    let events = operation.events.as_ref().map(|events| {
        let (name, item) = (ident(&names.events), context.owned(&events.item));
        let (accept, data) = (
            &events.media_type,
            format_ident!("{}", format!("{:?}", events.data)),
        );
        quote!(call::events_method!(#name, #item, #accept, #data);)
    });
    let renamed = ((&*names.query, &*names.timeout) != ("query", "timeout")).then(|| {
        let (query, timeout) = (ident(&names.query), ident(&names.timeout));
        quote!(#query, #timeout)
    });
    quote! { #weight #items #bytes_stream #events call::methods!(#renamed); }
}

fn next_page(next: &NextPage) -> TokenStream {
    match next {
        NextPage::Header(parameter, header) => quote!(Header(#parameter, #header)),
        NextPage::Member(parameter, path) => quote!(Member(#parameter, &[#(#path),*])),
        NextPage::Page(parameter, first) => {
            let first = Literal::u32_unsuffixed(*first);
            quote!(Page(#parameter, #first))
        }
        NextPage::Offset(parameter) => quote!(Offset(#parameter)),
        NextPage::Link => quote!(Link),
    }
}
