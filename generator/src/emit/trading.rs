//! Emits the typed face of Nexus's trading helpers. Each is left out unless all that it needs is in the client.

use proc_macro2::TokenStream;
use quote::quote;

use crate::ir::types::{Access, Definition, EnumValue, Field, Shape, Type};
use crate::ir::{Api, Operation, Role};
use crate::names::ident;

/// The generated type of the schema `component`, if the client has one.
pub(super) fn schema<'a>(api: &'a Api, component: &str) -> Option<&'a Definition> {
    let mut definitions = api.types.used().map(|(_, definition)| definition);
    definitions.find(|definition| definition.component.as_deref() == Some(component))
}

/// The selected operation that has `role`.
pub(super) fn selected(api: &Api, role: Role) -> Option<&Operation> {
    let call = api.runtime_calls.iter().find(|call| call.role == role)?;
    (api.operations.iter()).find(|it| it.method == call.method && it.path == call.path)
}

/// Whether `Client` can have the method `name`, which calls the operations with these roles.
pub(super) fn can_have(api: &Api, name: &str, roles: &[Role]) -> bool {
    roles.iter().all(|role| selected(api, *role).is_some())
        && api.operations.iter().all(|it| it.names.method != name)
}

/// What goes beside `Client`.
pub(super) fn emit(api: &Api) -> TokenStream {
    let preflight =
        can_have(api, "preflight", &[Role::RateLimitStatus, Role::OpenOrders]).then(|| {
            quote! {
                /// Checks the credentials, the clock, the lag of reads, the API's version and any shared budget, and fails
                /// if it is not safe to trade.
                pub async fn preflight(&self) -> Result<rt::nexus::Preflight, rt::Error> {
                    rt::nexus::Preflight::run(self).await
                }
            }
        });
    let cancel = can_have(
        api,
        "cancel_until_empty",
        &[Role::CancelAll, Role::OpenOrders],
    )
    .then(|| {
        quote! {
            /// Cancels all orders again and again, until none rests and no earlier one can still arrive.
            pub fn cancel_until_empty(&self) -> rt::nexus::CancelUntilEmpty {
                rt::nexus::CancelUntilEmpty::new(self)
            }
        }
    });
    let client = (preflight.is_some() || cancel.is_some())
        .then(|| quote!(impl Client { #preflight #cancel }));
    let (market, position, sides) = (market(api), position(api), sides(api));
    quote!(#client #market #position #sides)
}

/// The method `settled` of a placement or an amend.
pub(super) fn settled(api: &Api, operation: &Operation) -> Option<TokenStream> {
    let has = |role| selected(api, role).is_some_and(|it| std::ptr::eq(it, operation));
    if !(has(Role::PlaceOrder) || has(Role::AmendOrder))
        || operation.parameters.iter().any(|it| it.name == "settled")
    {
        return None;
    }
    selected(api, Role::OpenOrders).and(selected(api, Role::OrderHistory))?;
    let order = schema(api, "Order")?;
    field(order, "clientOrderId").or(field(order, "client_order_id"))?;
    if has(Role::PlaceOrder) {
        field(schema(api, "OrderRequest")?, "client_id")?;
    }
    let (call, order) = (ident(&operation.names.call), ident(&order.name));
    Some(quote! {
        impl #call {
            /// Sends the call, and if the answer is lost finds out what became of it. It takes effect once at most.
            ///
            /// Gives the new order, resting or ended. What cannot be settled in time fails with an unknown outcome.
            #[inline]
            pub fn settled(self) -> call::Pending<super::super::types::#order> {
                self.0.settled().send(|reply| call::json_or_member(reply, "order"))
            }
        }
    })
}

fn field<'a>(owner: &'a Definition, wire_name: &str) -> Option<&'a Field> {
    let Shape::Struct(object) = &owner.shape else {
        return None;
    };
    let is_named = |it: &&Field| {
        it.wire_name == wire_name || it.aliases.iter().any(|alias| alias == wire_name)
    };
    (object.fields.iter().find(is_named))
        .filter(|it| it.access == Access::Both && !it.boxed && !it.deprecated)
}

/// A field that is a plain value or an `Option` of one.
struct Member<'a> {
    place: TokenStream,
    ty: &'a Type,
    is_optional: bool,
}

impl<'a> Member<'a> {
    fn of(
        api: &'a Api,
        owner: &'a Definition,
        variable: TokenStream,
        wire_name: &str,
    ) -> Option<Self> {
        let field = field(owner, wire_name)?;
        let (name, ty) = (ident(&field.name), api.types.resolve(&field.ty));
        let is_nullable = matches!(ty, Type::Nullable(_));
        // That would be a `Maybe`, or an `Option` of an alias of one.
        if is_nullable && !field.required && (owner.sent || *ty != field.ty) {
            return None;
        }
        Some(Self {
            place: quote!(#variable.#name),
            ty: api.types.resolve(ty.non_null()),
            is_optional: is_nullable || !field.required,
        })
    }

    fn decimal(self) -> Option<Self> {
        matches!(self.ty, Type::Decimal(_)).then_some(self)
    }

    fn optional(self) -> TokenStream {
        let place = self.place;
        if self.is_optional {
            place
        } else {
            quote!(Some(#place))
        }
    }

    fn required(self) -> Option<TokenStream> {
        (!self.is_optional).then_some(self.place)
    }

    /// Its value, in a function that returns an `Option`. `borrow` is how to get at an optional one.
    fn or_return(self, borrow: TokenStream) -> TokenStream {
        let place = self.place;
        if self.is_optional {
            quote!(#place #borrow?)
        } else {
            place
        }
    }
}

fn market(api: &Api) -> Option<TokenStream> {
    let market = schema(api, "Market")?;
    let own = |name| Member::of(api, market, quote!(self), name);
    let rule = |name| Some(own(name)?.decimal()?.optional());
    let (name, tick, lot) = (ident(&market.name), rule("tick_size")?, rule("lot_size")?);
    let check = schema(api, "OrderRequest").and_then(|order| {
        let its = |name| Member::of(api, order, quote!(order), name);
        let (price, size) = (its("price")?.decimal()?.optional(), its("quantity")?.decimal()?.required()?);
        let [least, most, band] = ["min_order_size", "max_order_size", "price_band_bps"].map(|name| rule(name).unwrap_or(quote!(None)));
        let ids = [own("market_id"), its("market_id")].map(|id| id.filter(|it| *it.ty == Type::String)?.required());
        let same_market = match ids {
            [Some(ours), Some(its)] => quote!(if #its != #ours { return Err(rt::nexus::BrokenRule::Market); }),
            _ => quote!(),
        };
        let order = ident(&order.name);
        Some(quote! {
            /// Fails with the first rule of this market that `order` breaks. `mark` is the centre of the price band.
            pub fn check(&self, order: &super::types::#order, mark: rt::Decimal) -> Result<(), rt::nexus::BrokenRule> {
                #same_market
                let rules = rt::nexus::Rules {
                    tick_size: #tick,
                    lot_size: #lot,
                    min_order_size: #least,
                    max_order_size: #most,
                    price_band_bps: #band,
                };
                rules.check(#price, #size, mark)
            }
        })
    });
    Some(quote! {
        impl super::types::#name {
            /// `price` as a multiple of the tick.
            pub fn round_price(&self, price: rt::Decimal, rounding: rt::nexus::Rounding) -> rt::Decimal {
                rounding.apply(price, #tick)
            }

            /// `size` as a multiple of the lot.
            pub fn round_size(&self, size: rt::Decimal, rounding: rt::nexus::Rounding) -> rt::Decimal {
                rounding.apply(size, #lot)
            }

            #check
        }
    })
}

/// The paths of the enum that `side` holds, and of its variants for these values in any case.
fn variants(api: &Api, side: &Member<'_>, values: [&str; 2]) -> Option<[TokenStream; 3]> {
    let Type::Named(id) = side.ty else {
        return None;
    };
    let Shape::Enum(known) = &api.types[*id].shape else {
        return None;
    };
    let name = ident(&api.types[*id].name);
    let [first, second] = values.map(|wanted| {
        let is_wanted = |it: &&EnumValue| it.value.to_string().eq_ignore_ascii_case(wanted);
        let variant = ident(&known.values.iter().find(is_wanted)?.name);
        Some(quote!(super::types::#name::#variant))
    });
    Some([quote!(super::types::#name), first?, second?])
}

fn position(api: &Api) -> Option<TokenStream> {
    let position = schema(api, "Position")?;
    let own = |name| Member::of(api, position, quote!(self), name);
    let (side, size) = (own("side")?, own("size")?.decimal()?.or_return(quote!()));
    let [_, long, short] = variants(api, &side, ["long", "short"])?;
    let (name, side) = (ident(&position.name), side.or_return(quote!(.as_ref())));
    Some(quote! {
        impl super::types::#name {
            /// The size, negative if it is short. `None` if the side is not one that this client knows.
            pub fn signed_size(&self) -> Option<rt::Decimal> {
                match #side {
                    #long => Some(#size.abs()),
                    #short => Some(-#size.abs()),
                    _ => None,
                }
            }
        }
    })
}

/// Lets a fill's side, which is spelt in lower case, be compared with an order's.
fn sides(api: &Api) -> Option<TokenStream> {
    let [fill, order] =
        ["Fill", "Order"].map(|owner| Member::of(api, schema(api, owner)?, quote!(), "side"));
    let (fill, order) = (fill?, order?);
    if fill.ty == order.ty {
        return None;
    }
    let [fill, bought, sold] = variants(api, &fill, ["buy", "sell"])?;
    let [order, buy, sell] = variants(api, &order, ["buy", "sell"])?;
    Some(quote! {
        impl PartialEq<#order> for #fill {
            fn eq(&self, other: &#order) -> bool {
                match self {
                    #bought => *other == #buy,
                    #sold => *other == #sell,
                    _ => false,
                }
            }
        }

        impl PartialEq<#fill> for #order {
            fn eq(&self, other: &#fill) -> bool {
                other == self
            }
        }
    })
}
