//! Emits the methods that stand in for Nexus's two upgrade operations.

use proc_macro2::TokenStream;
use quote::quote;

use crate::ir::Api;
use crate::names::ident;

/// The runtime has the sockets. It only needs the types of the payloads, which are plain JSON where the document,
/// or the selection from it, has no such schema.
pub(super) fn emit(api: &Api) -> TokenStream {
    if !api.operations.iter().any(|operation| operation.socket) {
        return TokenStream::new();
    }
    let [trade, ticker, liquidation] = ["Trade", "Ticker", "LiquidationEvent"].map(|schema| {
        let mut definitions = api.types.used().map(|(_, definition)| definition);
        match definitions.find(|definition| definition.component.as_deref() == Some(schema)) {
            Some(definition) => {
                let name = ident(&definition.name);
                quote!(super::types::#name)
            }
            None => quote!(rt::model::JsonValue),
        }
    });
    quote! {
        rt::sockets! { trade: #trade, ticker: #ticker, liquidation: #liquidation }
    }
}
