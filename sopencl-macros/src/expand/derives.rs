//! `#[device]` on a struct or an enum. Unlike a derive macro, it sees what else is derived, and tells `DeviceCopy`.

use super::hooked;
use super::namesakes::namesakes;
use crate::describe::{self, check_variants, with_standard_macros};
use crate::syntax::{is_attribute, quiet};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Error, Ident, Meta, Path, Result, Token, parse_quote};

/// The traits whose derived form the compiler knows, each with the method that stands for it.
const KNOWN: [(&str, &str); 4] =
    [("Clone", "clone"), ("PartialEq", "eq"), ("PartialOrd", "partial_cmp"), ("Ord", "cmp")];

pub fn derives(mut input: DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for list in input.attrs.iter_mut().filter(|attribute| is_attribute(attribute, "derive")) {
        let paths = list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
        let kept = paths.iter().filter(|path| !hooked::TRAITS.iter().any(|name| is_named(path, name)));
        if let Meta::List(list) = &mut list.meta {
            list.tokens = quote!(#(#kept),*);
        }
        derived.extend(paths);
    }
    let named = |name: &str| derived.iter().find(|path| is_named(path, name));
    // An enum or a fixed layout suggests a derive further up, which this attribute cannot see.
    let has_layout =
        !matches!(input.data, Data::Struct(_)) || input.attrs.iter().any(|attribute| is_attribute(attribute, "repr"));
    let is_on_chip = named("DeviceCopy").is_none();
    if is_on_chip && has_layout && input.generics.lifetimes().next().is_none() {
        return Err(Error::new(Span::call_site(), "on a type, `#[device]` goes above `#[derive(.., DeviceCopy)]`"));
    }
    if let Data::Enum(choice) = &input.data {
        check_variants(&input, choice)?;
    }
    let known: Vec<_> = KNOWN.iter().filter_map(|(name, _)| named(name)).collect();
    let names: Vec<_> = known.iter().filter_map(|path| path.segments.last()).collect();
    let guards = known.iter().zip(&names).map(|(path, name)| with_standard_macros(path, &quote!(use #name as _;)));
    let quiet = quiet();
    let copy = named("Copy").map(|_| quote!(Copy,));
    let on_chip = is_on_chip.then(|| Ident::new(describe::ON_CHIP, Span::call_site()));
    input.attrs.extend(is_on_chip.then(|| parse_quote!(#[derive(::sopencl::prelude::DeviceCopy)])));
    input.attrs.push(parse_quote!(#[device_derives(#(#names,)* #copy #on_chip)]));
    Ok(quote!(#input #quiet const _: () = { #(#guards)* };))
}

fn is_named(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// `#[derive(DeviceCopy)]`. It also writes the derives that `#[device]` took out, as it sees the fields after `#[cfg]`.
pub fn device_copy(input: &DeriveInput) -> Result<TokenStream> {
    let mut derives = Vec::new();
    for list in input.attrs.iter().filter(|attribute| attribute.path().is_ident("device_derives")) {
        derives.extend(list.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?);
    }
    let description = describe::device_copy(input, &derives).unwrap_or_else(Error::into_compile_error);
    let hooked = hooked::derived(input, &derives);
    let methods = KNOWN.iter().filter(|(of_trait, _)| derives.iter().any(|name| name == of_trait));
    // Every type has `into` and `try_into`, through `From`.
    let methods: Vec<_> = methods.map(|&(_, method)| method).chain(["into", "try_into"]).map(String::from).collect();
    let name = &input.ident;
    let arguments = input.generics.split_for_impl().1;
    let namesakes = namesakes(&parse_quote!(#name #arguments), &input.generics, &methods);
    Ok(quote!(#description #hooked #namesakes))
}
