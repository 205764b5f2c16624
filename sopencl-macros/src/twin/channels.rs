//! Names a channel after its receiver, as in `let (_, name) = channel()`, for the errors of the native run.
//!
//! A macro cannot tell which function is called. So any call of that shape tells its frame the name.

use super::scope::plain_name;
use super::watch;
use crate::syntax::is_attribute;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Expr, ExprCall, Pat, parse_quote};

/// Puts an attribute with the name on each call in `value` that `pattern` takes apart into two.
pub fn mark_receivers(pattern: &Pat, value: &mut Expr) {
    match (pattern, value) {
        (Pat::Type(typed), value) => mark_receivers(&typed.pat, value),
        (Pat::Tuple(pattern), Expr::Tuple(tuple)) if pattern.elems.len() == tuple.elems.len() => {
            pattern.elems.iter().zip(&mut tuple.elems).for_each(|(pattern, value)| mark_receivers(pattern, value));
        }
        (Pat::Tuple(pair), Expr::Call(call)) if pair.elems.len() == 2 && call.args.len() <= 1 => {
            let name = plain_name(&pair.elems[1]).map(|name| name.unraw().to_string());
            call.attrs.extend(name.map(|name| parse_quote!(#[receiver = #name])));
        }
        _ => {}
    }
}

/// Turns that attribute into a note for the call's frame.
pub fn take_receiver(call: &mut ExprCall) -> Option<TokenStream> {
    let attribute = call.attrs.pop_if(|attribute| is_attribute(attribute, "receiver"))?;
    let (watch, name) = (watch(), &attribute.meta.require_name_value().ok()?.value);
    Some(quote!(#watch.name_result(#name)))
}
