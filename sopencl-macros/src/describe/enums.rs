//! `#[derive(DeviceCopy)]` on an enum. One without fields is a scalar, and one with fields a sum.

use super::derive::repr_hints;
use super::expr::member_name;
use super::front;
use super::standard::lists;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Error, Fields, Result, Variant};

pub fn check_variants(input: &DeriveInput, choice: &DataEnum) -> Result<()> {
    if choice.variants.is_empty() {
        return Err(Error::new_spanned(&input.ident, "an enum in a kernel needs a variant: use `Infallible`"));
    }
    match repr_hints(input).into_iter().find(|hint| hint == "u128" || hint == "i128") {
        Some(hint) => {
            Err(Error::new_spanned(hint, "an enum's tag in a kernel has at most 64 bits: use `u64` or `i64`"))
        }
        None => Ok(()),
    }
}

pub fn has_fields(choice: &DataEnum) -> bool {
    choice.variants.iter().any(|variant| !matches!(variant.fields, Fields::Unit))
}

/// The type that `#[repr]` gives the tag.
fn tag_type(input: &DeriveInput) -> Option<TokenStream> {
    let hints = repr_hints(input);
    let integer = hints.iter().find(|hint| lists("u8 u16 u32 u64 usize i8 i16 i32 i64 isize", &hint.to_string()));
    let of_c = || hints.iter().any(|hint| hint == "C").then(|| quote!(::core::primitive::i32));
    integer.map(|name| quote!(::core::primitive::#name)).or_else(of_c)
}

/// For each variant, an expression of type `i128`.
pub fn discriminants(input: &DeriveInput, choice: &DataEnum) -> Vec<TokenStream> {
    let name = &input.ident;
    if !has_fields(choice) {
        return choice
            .variants
            .iter()
            .map(|Variant { ident, .. }| quote!(#name::#ident as ::core::primitive::i128))
            .collect();
    }
    // No cast gives them. Each is one more than the last, unless it is written out.
    let tag = tag_type(input).unwrap_or_else(|| quote!(::core::primitive::isize));
    let (mut written, mut after) = (quote!(0), 0_i128);
    let discriminant = |variant: &Variant| {
        if let Some((_, value)) = &variant.discriminant {
            (written, after) = (quote!(::core::convert::identity::<#tag>(#value) as ::core::primitive::i128), 0);
        }
        let sum = quote!((#written + #after));
        after += 1;
        sum
    };
    choice.variants.iter().map(discriminant).collect()
}

/// A pattern for a variant of `Self`, and the variables, starting with `prefix`, to which it binds the fields.
pub fn variant_pattern(variant: &Variant, prefix: &str) -> (TokenStream, Vec<Ident>) {
    let (name, members) = (&variant.ident, variant.fields.members());
    let variables: Vec<_> = (0..variant.fields.len()).map(|index| format_ident!("__{prefix}{index}")).collect();
    (quote!(Self::#name { #(#members: #variables),* }), variables)
}

/// The methods of `Data`.
pub fn enum_methods(input: &DeriveInput, choice: &DataEnum, declaration: &TokenStream) -> Result<TokenStream> {
    check_variants(input, choice)?;
    Ok(if has_fields(choice) { sum(input, choice, declaration) } else { scalar(&input.ident, choice, declaration) })
}

fn sum(input: &DeriveInput, choice: &DataEnum, declaration: &TokenStream) -> TokenStream {
    let front = front();
    let tag = super::walker::optional(tag_type(input).map(|tag| quote!(#front::describe::<#tag>())));
    let written = choice.variants.iter().zip(discriminants(input, choice)).map(|(variant, discriminant)| {
        let name = variant.ident.unraw().to_string();
        let names = variant.fields.members().map(|member| member_name(&member));
        let types = variant.fields.iter().map(|field| &field.ty);
        quote!((#name, #discriminant, ::std::vec![#((#names, #front::describe::<#types>())),*]))
    });
    let puts = choice.variants.iter().enumerate().map(|(number, variant)| {
        let (pattern, fields) = variant_pattern(variant, "field");
        quote!(#pattern => #front::put_variant::<Self>(#number, &[#(#front::to_words(#fields)),*], words),)
    });
    let takes = choice.variants.iter().enumerate().map(|(number, variant)| {
        let (name, members) = (&variant.ident, variant.fields.members());
        quote!(#number => Self::#name { #(#members: #front::Data::take_words(&mut __live)),* },)
    });
    quote! {
        fn device_type() -> #front::Type {
            #front::Type::enumeration::<Self>(#declaration, #tag, ::std::vec![#(#written),*])
        }

        fn put_words(&self, words: &mut ::std::vec::Vec<u64>) {
            match self { #(#puts)* }
        }

        fn take_words(words: #front::Words) -> Self {
            let (__number, mut __live) = #front::take_variant::<Self>(words);
            match __number { #(#takes)* _ => ::core::unreachable!() }
        }
    }
}

fn scalar(name: &Ident, choice: &DataEnum, declaration: &TokenStream) -> TokenStream {
    let variants: Vec<_> = choice.variants.iter().map(|variant| &variant.ident).collect();
    let first = variants[0];
    let front = front();
    let text = name.unraw().to_string();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    quote! {
        fn device_type() -> #front::Type {
            static KIND: #front::Enum = #front::Enum {
                name: ::core::concat!(::core::module_path!(), "::", #text),
                path: ::core::any::type_name::<#name>,
                declaration: ::core::option::Option::Some(#declaration),
                host_bytes: ::core::mem::size_of::<#name>(),
                variants: &[#((#names, #name::#variants as i128)),*],
            };
            #front::Type::Scalar(#front::Scalar::Enum(&KIND))
        }

        fn put_words(&self, words: &mut ::std::vec::Vec<u64>) {
            words.push(match self { #(Self::#variants => Self::#variants as u64),* });
        }

        fn take_words(words: #front::Words) -> Self {
            let word = words.next().unwrap_or(0);
            let spare_bits = 64 - 8 * ::core::mem::size_of::<Self>().max(1);
            #(if (word ^ Self::#variants as u64) << spare_bits == 0 { return Self::#variants; })*
            Self::#first
        }
    }
}
