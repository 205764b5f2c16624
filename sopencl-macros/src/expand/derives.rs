//! `#[device]` on a struct or an enum. Unlike a derive macro, it sees what else is derived, and tells `DeviceCopy`.

use super::namesakes::namesakes;
use crate::describe::with_standard_macros;
use crate::syntax::{is_attribute, quiet};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, Path, Result, Token, parse_quote};

/// The traits whose derived form the compiler knows, each with the method that stands for it.
const KNOWN: [(&str, &str); 4] =
    [("Clone", "clone"), ("PartialEq", "eq"), ("PartialOrd", "partial_cmp"), ("Ord", "cmp")];

pub fn derives(mut input: DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for list in input.attrs.iter().filter(|attribute| is_attribute(attribute, "derive")) {
        derived.extend(list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?);
    }
    let named = |name: &str| derived.iter().find(|path| path.segments.last().is_some_and(|last| last.ident == name));
    if named("DeviceCopy").is_none() {
        return Err(Error::new(Span::call_site(), "on a type, `#[device]` goes above `#[derive(.., DeviceCopy)]`"));
    }
    let known: Vec<_> = KNOWN.iter().filter_map(|&(name, method)| Some((named(name)?, method.to_owned()))).collect();
    let names: Vec<_> = known.iter().filter_map(|(path, _)| path.segments.last()).collect();
    let guards = known.iter().zip(&names).map(|((path, _), name)| with_standard_macros(path, &quote!(use #name as _;)));
    let methods: Vec<_> = known.iter().map(|(_, method)| method.clone()).collect();
    let (name, arguments) = (&input.ident, input.generics.split_for_impl().1);
    let (quiet, namesakes) = (quiet(), namesakes(&parse_quote!(#name #arguments), &input.generics, &methods));
    input.attrs.push(parse_quote!(#[device_derives(#(#names),*)]));
    Ok(quote!(#input #namesakes #quiet const _: () = { #(#guards)* };))
}
